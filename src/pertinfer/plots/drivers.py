"""The figures of `drivers`: the roles, and each gene's variants and survival."""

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
_STATES = {ACTS: RED, PASSENGER: BLUE, CANNOT_TELL: GREY}
_MOST_NAMED = 5  # of a gene's variants


def driver_plots(result: "Result") -> dict[str, Plot]:
    """By file name: the roles, and two figures for each of the genes that look most selected."""
    cohort, genes = result.run.samples, result.genes[:MOST_GENES_DRAWN]
    title = "Each gene's role, and the evidence behind it"
    plots = {"roles": Plot(draw_roles, genes[["role", *LINES]], title, describe(cohort))}
    for gene in genes.index:
        calls = result.variants[result.variants["gene"] == gene].dropna(subset="position")
        if len(calls):
            title = f"{gene}: its variants along the protein"
            plot = Plot(draw_variants, _variants(calls), title, describe(cohort))
            plots[figure_name(gene, "variants")] = plot
        curves = result.curves[result.curves["gene"] == gene]
        if curves["group"].nunique() > 1:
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


def _variants(calls: pd.DataFrame) -> pd.DataFrame:
    keys = ["mutated_gene", "protein_change", "class", "position", "carriers"]
    return calls.groupby(keys, as_index=False)["variant_probability"].max()


def draw_variants(table: pd.DataFrame) -> Figure:
    """Draw a panel per protein. A stem's height is the number of patients with that variant."""
    proteins = table.groupby("mutated_gene")
    figure = Figure((7, 1.2 + 1.9 * len(proteins)))
    panels = figure.subplots(len(proteins), squeeze=False)[:, 0]
    for axes, (protein, rows) in zip(panels, proteins, strict=True):
        works, truncates = rows["variant_probability"], rows["class"].isin(TRUNCATING)
        colours = np.select([works >= EVEN_ODDS, works < EVEN_ODDS], [RED, BLUE], GREY)
        axes.vlines(rows["position"], 0, rows["carriers"], color="#cccccc", linewidth=0.7)
        for marker, chosen in (("v", truncates), ("o", ~truncates)):
            places = rows["position"][chosen], rows["carriers"][chosen]
            axes.scatter(*places, 22, colours[chosen], marker=marker, zorder=3, linewidths=0)
        end, named = rows["position"].max(), []
        for row in rows[rows["carriers"] > 1].nlargest(_MOST_NAMED, "carriers").itertuples():
            place = np.array([row.position / end, row.carriers / rows["carriers"].max()])
            if all(np.abs(place - other).max() > 0.1 for other in named):
                named.append(place)
                text, point = shortened(row.protein_change[2:], 14), (row.position, row.carriers)
                axes.annotate(text, point, (0, 4), textcoords="offset points", ha="center", size=8)
        axes.set(xlim=(0, end * 1.05), ylim=(0, rows["carriers"].max() * 1.2), ylabel="Patients")
        axes.set_xlabel(f"Codon of {protein}, up to its last mutation")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    handles = [Line2D([], [], color=c, marker="s", ls="", label=w) for w, c in _STATES.items()]
    for marker, label in (("v", "truncating"), ("o", "other")):
        handles.append(Line2D([], [], color="black", marker=marker, ls="", label=label))
    figure.legend(handles=handles, loc="outside lower center", ncols=5, handletextpad=0)
    return figure


def draw_survival(table: pd.DataFrame, time: str) -> Figure:
    figure = Figure((5.5, 3.4))
    axes = figure.subplots()
    for group, colour in zip(GROUPS, (RED, ORANGE, BLUE), strict=True):
        if len(curve := table[table["group"] == group]):
            label = f"{group} ({curve['at_risk'].iat[0]:,})"
            axes.step(curve["time"], curve["survival"], where="post", color=colour, label=label)
    axes.set(xlabel=time, ylabel="Share without the event", xlim=(0, None), ylim=(0, 1.02))
    figure.legend(loc="outside lower center", ncols=len(GROUPS))
    return figure
