"""The figures of `drivers`: the roles, and each gene's variants and survival."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from pertinfer.data.mutations import TRUNCATING
from pertinfer.drivers.roles import CONFLICT, GAIN, LINES, LOSS, NONE
from pertinfer.drivers.survival import GROUPS
from pertinfer.drivers.variants import ACTS, CANNOT_TELL, EVEN_ODDS, PASSENGER
from pertinfer.plots.shift_figures import figure_name
from pertinfer.plots.style import BLUE, GREY, ORANGE, PURPLE, RED, Plot, describe, shortened

if TYPE_CHECKING:
    from pertinfer.drivers.result import Result

MOST_GENES_DRAWN = 20
_ROLES = {LOSS: BLUE, GAIN: RED, CONFLICT: PURPLE, NONE: "#eeeeee"}
_HEADINGS = ["Role", "Spectrum", "SHIFT", "Copy number", "Own mRNA"]
CODONS, SURVIVING = "Codon of {}, up to its last mutation", "Share without the event"
STATE_COLOURS = {ACTS: RED, PASSENGER: BLUE, CANNOT_TELL: GREY}
_MOST_NAMED = 5  # of a gene's variants


def driver_plots(result: "Result") -> dict[str, Plot]:
    """By file name: the roles, and two figures for each of the genes that look most selected."""
    cohort, genes = result.run.samples, result.genes[:MOST_GENES_DRAWN]
    title = "Each gene's role, and the evidence behind it"
    plots = {"roles": Plot(draw_roles, genes[["role", *LINES]], title, describe(cohort))}
    for gene in genes.index:
        if len(variants := variant_table(result, gene)):
            title = f"{gene}: its variants along the protein"
            plot = Plot(draw_variants, variants, title, describe(cohort))
            plots[figure_name(gene, "variants")] = plot
        if len(curves := curve_table(result, gene)):
            draw = partial(draw_survival, time=str(result.follow_up["time"]))
            title = f"{gene}: survival ({result.follow_up['event']}), with nothing held fixed"
            plots[figure_name(gene, "survival")] = Plot(draw, curves, title, describe(cohort))
    return plots


def draw_roles(table: pd.DataFrame) -> Figure:
    figure = Figure((6, 1.2 + 0.24 * len(table)))
    axes = figure.subplots()
    for (row, column), word in np.ndenumerate(table.to_numpy(object)):
        axes.barh(row, 0.94, 0.86, column - 0.47, color=_ROLES.get(word, "white"))
        ink = "white" if word in (LOSS, GAIN, CONFLICT) else "#555555"
        axes.text(column, row, word, ha="center", va="center", color=ink)
    axes.axvline(0.5, color="black", linewidth=0.8)
    axes.set_xticks(range(len(_HEADINGS)), _HEADINGS)
    axes.set_yticks(range(len(table)), map(shortened, table.index))
    axes.set_ylim(len(table) - 0.5, -0.5)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    return figure


def variant_table(result: "Result", gene: str) -> pd.DataFrame:
    """A row per variant of the gene that has a place in its protein."""
    calls = result.variants[result.variants["gene"] == gene]
    keys = ["mutated_gene", "protein_change", "class", "position", "carriers"]
    return calls.groupby(keys, as_index=False)["variant_probability"].max()


def variant_styles(rows: pd.DataFrame) -> tuple[np.ndarray, pd.Series]:
    """Each variant's colour, and whether it truncates."""
    works = rows["variant_probability"]
    colours = np.select([works >= EVEN_ODDS, works < EVEN_ODDS], [RED, BLUE], GREY)
    return colours, rows["class"].isin(TRUNCATING)


def variant_limits(rows: pd.DataFrame) -> tuple[float, float]:
    return rows["position"].max() * 1.05, rows["carriers"].max() * 1.2


def named_variants(rows: pd.DataFrame) -> Iterator[tuple[float, float, str]]:
    """The codon, carriers and name of the commonest variants, as far as the names have room."""
    named: list[np.ndarray] = []
    for row in rows[rows["carriers"] > 1].nlargest(_MOST_NAMED, "carriers").itertuples():
        place = np.array([row.position, row.carriers]) / variant_limits(rows)
        if all(np.abs(place - other).max() > 0.1 for other in named):
            named.append(place)
            yield row.position, row.carriers, shortened(row.protein_change[2:], 14)


def draw_variants(table: pd.DataFrame) -> Figure:
    """Draw a panel per protein. A stem's height is the number of patients with that variant."""
    proteins = table.groupby("mutated_gene")
    figure = Figure((7, 1.2 + 1.9 * len(proteins)))
    panels = figure.subplots(len(proteins), squeeze=False)[:, 0]
    for axes, (protein, rows) in zip(panels, proteins, strict=True):
        colours, truncates = variant_styles(rows)
        axes.vlines(rows["position"], 0, rows["carriers"], color="#cccccc", linewidth=0.7)
        for marker, chosen in (("v", truncates), ("o", ~truncates)):
            places = rows["position"][chosen], rows["carriers"][chosen]
            axes.scatter(*places, 22, colours[chosen], marker=marker, zorder=3, linewidths=0)
        for x, y, name in named_variants(rows):
            axes.annotate(name, (x, y), (0, 4), textcoords="offset points", ha="center", size=8)
        right, top = variant_limits(rows)
        axes.set(xlim=(0, right), ylim=(0, top), xlabel=CODONS.format(protein), ylabel="Patients")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    handles = [
        Line2D([], [], color=c, marker="s", ls="", label=w) for w, c in STATE_COLOURS.items()
    ]
    for marker, label in (("v", "truncating"), ("o", "other")):
        handles.append(Line2D([], [], color="black", marker=marker, ls="", label=label))
    figure.legend(handles=handles, loc="outside lower center", ncols=5, handletextpad=0)
    return figure


def curve_table(result: "Result", gene: str) -> pd.DataFrame:
    """The gene's survival curves; none unless there are two to compare."""
    curves = result.curves[result.curves["gene"] == gene]
    return curves if curves["group"].nunique() > 1 else curves[:0]


def group_curves(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, str, str]]:
    """Each group's curve, colour and label."""
    for group, colour in zip(GROUPS, (RED, ORANGE, BLUE), strict=True):
        if len(curve := table[table["group"] == group]):
            yield curve, colour, f"{group} ({curve['at_risk'].iat[0]:,})"


def draw_survival(table: pd.DataFrame, time: str) -> Figure:
    figure = Figure((5.5, 3.4))
    axes = figure.subplots()
    for curve, colour, label in group_curves(table):
        axes.step(curve["time"], curve["survival"], where="post", color=colour, label=label)
    axes.set(xlabel=time, ylabel=SURVIVING, xlim=(0, None), ylim=(0, 1.02))
    figure.legend(loc="outside lower center", ncols=len(GROUPS))
    return figure
