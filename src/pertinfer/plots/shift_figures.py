"""PARADIGM-SHIFT's figures."""

from typing import TYPE_CHECKING
from urllib.parse import quote

import pandas as pd

from pertinfer.data.genotypes import MUTANT, WILD_TYPE
from pertinfer.data.p_genes import gene_of
from pertinfer.data.pathway import Interaction
from pertinfer.errors import InputError
from pertinfer.paradigm.shifts.calls import REGULONS
from pertinfer.plots.circle_map import circle_table, draw_circle_map
from pertinfer.plots.shifts import (
    TRACKS,
    draw_ranking,
    draw_separation,
    draw_tracks,
    separation_table,
)
from pertinfer.plots.style import Plot, describe

if TYPE_CHECKING:
    from pertinfer.paradigm.shifts.result import ShiftResult

MOST_GENES_DRAWN = 10


def shift_plots(result: "ShiftResult") -> dict[str, Plot]:
    """By file name: the ranking, and three figures for the genes with the smallest p-values."""
    plots = {"ranking": ranking_plot(result)}
    for gene in _drawn_genes(result):
        plots |= {figure_name(gene, kind): plot for kind, plot in gene_plots(result, gene).items()}
    return plots


def called_circle_maps(result: "ShiftResult") -> dict[str, Plot]:
    """The CircleMaps among those figures that are of genes with a call."""
    called = [gene for gene in _drawn_genes(result) if result.shift["call"][gene] != "none"]
    plots = {figure_name(gene, "circlemap"): gene_plots(result, gene) for gene in called}
    return {name: own["circlemap"] for name, own in plots.items() if "circlemap" in own}


def _drawn_genes(result: "ShiftResult") -> pd.Index:
    return result.shift["p_value"].dropna().sort_values(kind="stable").index[:MOST_GENES_DRAWN]


def figure_name(gene: str, kind: str) -> str:
    """Quoting keeps any gene's name one file name, and the kind keeps it from being `..`."""
    return f"{quote(gene, safe='')[:100]}_{kind}"


def ranking_plot(result: "ShiftResult") -> Plot:
    title = "PARADIGM-SHIFT: mutated genes by m-separation"
    data = describe(result.run.samples, held_fixed=result.held_fixed)
    return Plot(draw_ranking, result.shift, title, data)


def gene_plots(result: "ShiftResult", gene: str) -> dict[str, Plot]:
    """Tracks and separation of a gene that was scored, and its CircleMap if it has neighbours."""
    cohort, row = result.run.samples, result.shift.loc[gene]
    if pd.isna(row["p_value"]):
        raise InputError(
            f"{gene} cannot be scored in {cohort.name!r}: {row['reason']}. "
            "Choose another data set, collection or gene."
        )
    expression = cohort.expression_frame().loc[:, ~cohort.is_control]
    title = (
        f"{gene}: m-separation {row['m_separation']:.2f}, q = {row['q_value']:.2g}, "
        f"background p = {row['background_p']:.2g}; call: {row['call']}"
    )
    scores = pd.DataFrame(result.scores.loc[gene])
    scores["expression"] = expression.reindex([gene_of(gene)]).iloc[0]
    scores = scores.sort_values("shift", kind="stable")
    scores = scores.sort_values("status", key=_known_status, kind="stable")
    background = pd.DataFrame(result.background.loc[gene])
    figures = {
        "tracks": (draw_tracks, scores),
        "separation": (draw_separation, separation_table(scores, background, row["m_separation"])),
    }
    if (result.activities.loc[gene].index.get_level_values("entity") != gene).any():
        figures["circlemap"] = draw_circle_map, _circles(result, gene, scores, expression)
    data = describe(cohort, held_fixed=result.held_fixed)
    return {name: Plot(*figure, title, data) for name, figure in figures.items()}


def _known_status(status: pd.Series) -> pd.Series:
    known = [MUTANT, WILD_TYPE]
    return status.where(status.isin(known)).astype(pd.CategoricalDtype(known))


def _circles(
    result: "ShiftResult", gene: str, scores: pd.DataFrame, expression: pd.DataFrame
) -> pd.DataFrame:
    """An entity that takes part in both runs shows its activity in the targets' run."""
    activities = pd.DataFrame(result.activities.loc[gene]).droplevel("run")
    activities = activities.drop(gene, errors="ignore")
    activities = activities[~activities.index.duplicated(keep="last")]
    kind = "Activity" if result.method == REGULONS else "IPA"
    rings = {"Expression": expression[expression.index.isin(activities.index)], kind: activities}
    edges = [Interaction(*edge) for edge in result.neighbourhoods.loc[[gene]].to_numpy()]
    edges = [edge for edge in edges if result.method != REGULONS or edge.source != edge.target]
    own = scores[list(TRACKS)[::-1]].rename(columns=TRACKS).T
    status = _known_status(scores["status"]).rename(f"{gene} mutation")
    return circle_table(status, rings, edges, (gene, own))
