"""The figures of results, as the workflow, the report and Python users get them."""

from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pertinfer.errors import InputError, check_choice, examples
from pertinfer.plots.activities import activity_plots
from pertinfer.plots.convergence import draw_convergence
from pertinfer.plots.heat_maps import draw_gamma, draw_ipa, gamma_table, ipa_table
from pertinfer.plots.network import draw_network
from pertinfer.plots.screens import OF_TARGETS, OF_THE_WHOLE
from pertinfer.plots.shift_figures import gene_plots, ranking_plot
from pertinfer.plots.style import Plot, describe
from pertinfer.preprocess.reference import by_name

if TYPE_CHECKING:
    from pertinfer import activity, nempi, paradigm, screen

Stem = str | PathLike[str] | None
_FAINTEST_EDGE = 0.01  # an edge of φ is drawn however improbable it is by itself
_MOST_P_GENES, _MOST_VALUES = 100, 1_000_000  # that a figure shows


def nempi_plots(result: "nempi.Result") -> dict[str, Plot]:
    cohort = result.run.samples
    data = describe(cohort, result.gamma.shape[1])
    # Without cross-validation, the test of effects ranks the genes.
    measures = result.accuracy.reindex(columns=["average_precision", "effects_p_value"])
    clearness = measures["average_precision"].fillna(-measures["effects_p_value"])
    genes, of_genes = _first_genes(clearness.reindex(result.gamma.index), "clearest")
    cells = np.sort(by_name(result.gamma.columns, _MOST_VALUES // len(genes)))
    of_genes += f", in {len(cells):,} {cohort.unit}" * (len(cells) < result.gamma.shape[1])
    gamma = gamma_table(result.gamma.iloc[genes, cells].rename(columns=str), cohort.labels)
    gamma = gamma.join(result.accuracy[["has_effects", "trust"]], on="gene")
    adjusted = describe(cohort, result.gamma.shape[1], result.held_fixed)
    nodes, of_nodes = _first_genes((result.phi | result.phi.T).sum(), "most connected")
    network = (result.phi * result.edges.clip(lower=_FAINTEST_EDGE)).iloc[nodes, nodes]
    return {
        "gamma": Plot(draw_gamma, gamma, f"Direct perturbations (Γ){of_genes}", data),
        "network": Plot(draw_network, network, f"Network of the P-genes (φ){of_nodes}", adjusted),
        "convergence": Plot(draw_convergence, result.trace, "Convergence of NEMπ", data),
    }


def _first_genes(merits: pd.Series, kind: str) -> tuple[np.ndarray, str]:
    """The places of the P-genes to show, and what the title says if they are not all."""
    places = np.sort(np.argsort(-merits.to_numpy(float), kind="stable")[:_MOST_P_GENES])
    return places, f": the {len(places)} {kind} of {len(merits):,}" * (len(places) < len(merits))


def ipa_plot(result: "paradigm.Result") -> Plot:
    table, titles = ipa_table(result.ipa), result.pathways["title"]
    names = table.index.get_level_values("pathway")
    table = table.set_index(pd.Index([titles[n] or n for n in names], name="title"), append=True)
    title = f"Pathway activities in {result.collection}: {len(table)} of the most variable entities"
    return Plot(draw_ipa, table, title, describe(result.run.samples, result.ipa.shape[1]))


def plot_gamma(result: "nempi.Result", *, save: Stem = None) -> Figure:
    """Draw each sample's probabilities of direct perturbation, with its labels.

    Parameters
    ----------
    result
        A NEMπ fit.
    save
        A path without its ending. The figure is written there as .pdf and .png, beside the
        table that it is drawn from.

    Returns
    -------
    A Matplotlib figure, which a notebook shows.

    Examples
    --------
    >>> figure = plots.plot_gamma(nempi.fit(expression=screen), save="gamma")
    """
    return _shown(nempi_plots(result)["gamma"], save)


def plot_network(result: "nempi.Result", *, save: Stem = None) -> Figure:
    """Draw the network of the P-genes, ancestors above their descendants.

    Parameters
    ----------
    result, save
        As in `plot_gamma`.

    Examples
    --------
    >>> figure = plots.plot_network(nempi.fit(expression=screen))
    """
    return _shown(nempi_plots(result)["network"], save)


def plot_convergence(result: "nempi.Result", *, save: Stem = None) -> Figure:
    """Draw how a fit settled, iteration by iteration.

    Parameters
    ----------
    result, save
        As in `plot_gamma`.

    Examples
    --------
    >>> figure = plots.plot_convergence(nempi.fit(expression=screen))
    """
    return _shown(nempi_plots(result)["convergence"], save)


def plot_ipa(result: "paradigm.Result", *, save: Stem = None) -> Figure:
    """Draw the most variable pathway activities as a heat map.

    Parameters
    ----------
    result
        A PARADIGM fit or prediction.
    save
        As in `plot_gamma`.

    Examples
    --------
    >>> figure = plots.plot_ipa(paradigm.fit(pathways, counts, nulls=0))
    """
    return _shown(ipa_plot(result), save)


def plot_shift(
    result: "paradigm.ShiftResult",
    gene: str | None = None,
    kind: Literal["tracks", "separation", "circlemap"] = "tracks",
    *,
    save: Stem = None,
) -> Figure:
    """Draw the ranking of all genes by PARADIGM-SHIFT, or the evidence for one.

    Parameters
    ----------
    result
        What `paradigm.shift` returned.
    gene
        A scored gene. Without one, the ranking is drawn.
    kind
        The gene's scores per sample, the separation of its mutants, or its CircleMap.
    save
        As in `plot_gamma`.

    Examples
    --------
    >>> result = paradigm.shift(pathways, counts, mutations=maf, genes="simGUARD", backgrounds=99)
    >>> figure = plots.plot_shift(result, "simGUARD", "circlemap")
    """
    check_choice("kind", kind, ("tracks", "separation", "circlemap"))
    if gene is not None and gene not in result.shift.index:
        raise InputError(f"The result has no gene {gene!r}. Name it in `genes` to score it.")
    return _shown(ranking_plot(result) if gene is None else gene_plots(result, gene)[kind], save)


def plot_screen(
    result: "screen.Result",
    kind: Literal["effects", "knock_down", "volcano", "responses", "calibration"] = "effects",
    target: str | None = None,
    *,
    save: Stem = None,
) -> Figure:
    """Draw what a screen's targets did, or the check of its p-values.

    Parameters
    ----------
    result
        What `screen.fit` returned.
    kind
        The clustered map of effects, the knock-down per guide, a volcano per target, the cells'
        responses beside those of unperturbed cells, or the calibration on control guides.
    target
        For `knock_down`, `volcano` and `responses`: this one alone, in place of the strongest.
    save
        As in `plot_gamma`.

    Examples
    --------
    >>> from pertinfer.screen import fit
    >>> figure = plots.plot_screen(fit(screen), "volcano", "simIDLE")
    """
    check_choice("kind", kind, (*OF_THE_WHOLE, *OF_TARGETS))
    if kind in OF_THE_WHOLE:
        if target is not None:
            raise InputError(f"{kind!r} is of the whole screen. For one target, draw 'volcano'.")
        return _shown(OF_THE_WHOLE[kind](result), save)
    if target is not None and target not in (names := result.targets.index.tolist()):
        close = get_close_matches(str(target), names) or names
        raise InputError(f"The screen has no target {target!r}. It has {examples(close)}.")
    return _shown(OF_TARGETS[kind](result, target), save)


def plot_activities(result: "activity.Result", *, save: Stem = None) -> Figure:
    """Draw the pathways and the most supported and variable regulators as a heat map.

    Parameters
    ----------
    result
        What `activity.fit` or its `predict` returned.
    save
        As in `plot_gamma`.

    Examples
    --------
    >>> figure = plots.plot_activities(activity.fit(counts, regulons=regulons))
    """
    return _shown(activity_plots(result)["activities"], save)


def plot_associations(result: "activity.Result", *, save: Stem = None) -> Figure:
    """Draw the activities that differ most with each lesion, clinical column and outcome.

    Parameters
    ----------
    result, save
        As in `plot_activities`.

    Examples
    --------
    >>> result = activity.fit(counts, regulons=regulons, mutations=maf, genes=["simGUARD"])
    >>> figure = plots.plot_associations(result)
    """
    if result.associations is None:
        raise InputError("The fit has no associations. Give it `genes`, `associate` or `survival`.")
    return _shown(activity_plots(result)["associations"], save)


def _shown(plot: Plot, stem: Stem) -> Figure:
    if stem is None:
        return plot.figure()
    path = Path(stem)
    return plot.save(path.with_suffix("") if path.suffix in (".png", ".pdf") else path)
