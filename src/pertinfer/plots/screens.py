"""The figures of a screen. Of many targets they show the strongest, and say so."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import bdtrik

from pertinfer.errors import counted
from pertinfer.plots.heat_maps import clustered, draw_matrix
from pertinfer.plots.screen_designs import OF_TABLES, size_of
from pertinfer.plots.style import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    SIGNED_COLOURS,
    Plot,
    notice,
    plain_log_ticks,
    shortened,
)
from pertinfer.screen.discoveries import Q_LEVEL
from pertinfer.screen.verdicts import SHARES
from pertinfer.stats.false_discovery import SMALLEST_P

if TYPE_CHECKING:
    from pertinfer.screen import Result

_PANELS, _ACROSS = 16, 4
_ROWS, _MAP_GENES = 40, 60
_NAMED_GENES, _BINS = 5, 30
_Z_95 = 1.96
_CHANGE = "shrunk_log2_fold_change"


def strongest_first(targets: pd.DataFrame) -> pd.DataFrame:
    by = ["changed_genes", "share_responding"]
    return targets.sort_values(by, ascending=False, kind="stable")


def _chosen(
    result: "Result", fit: pd.Series | None, most: int, which: str, target: str | None
) -> tuple[pd.Index, str]:
    """The targets to draw, of those that are `fit` for it, and words for the title."""
    names = strongest_first(result.targets if fit is None else result.targets[fit]).index
    if target is not None:
        return names[names == target], target
    among = f"{counted(len(names), 'target')} {which}".strip()
    if len(names) > most:
        return names[:most], f"the {most} that change most genes, of {among}"
    return names, among


def _plot(
    result: "Result", draw: Callable[[pd.DataFrame], Figure], table: pd.DataFrame, title: str
) -> Plot:
    return Plot(draw, table, title, size_of(result))


def _panels(table: pd.DataFrame, x: str, y: str) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    groups = list(table.groupby("gene", sort=False))
    across = min(len(groups), _ACROSS)
    down = -(-len(groups) // across)
    figure = Figure((max(2.4 * across, 6), max(1.2 + 1.9 * down, 4.2)))
    panels = []
    for number, (gene, rows) in enumerate(groups):
        axes = figure.add_subplot(down, across, number + 1)
        axes.set_title(shortened(str(gene), 28))
        axes.locator_params(nbins=4)
        if number + across >= len(groups):
            axes.set_xlabel(x)
        if not number % across:
            axes.set_ylabel(y)
        panels.append((axes, rows))
    return figure, panels


def _legend(figure: Figure) -> None:
    """One for all panels."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=len(entries))


def knock_down_plot(result: "Result", target: str | None = None) -> Plot:
    is_measured = result.targets["knock_down"].notna()
    names, which = _chosen(result, is_measured, _ROWS, "whose transcript is measured", target)
    guides = result.guides[result.guides["gene"].isin(names)].dropna(subset="knock_down")
    whole = result.targets.loc[names].reset_index().assign(guide="", flag="")
    columns = ["gene", "guide", "cells", "knock_down", "knock_down_error", "flag"]
    table = pd.concat([whole[columns], *[guides[columns]] * bool(len(guides))], ignore_index=True)
    table = table.sort_values("knock_down", kind="stable").fillna({"flag": ""})
    return _plot(result, draw_knock_down, table, f"Change of the target's own transcript: {which}")


def draw_knock_down(table: pd.DataFrame) -> Figure:
    """A row without a `guide` is of all the target's cells. One target gets a line per guide."""
    if table.empty:
        return notice("No target's own transcript is measured here.")
    is_whole = table["guide"] == ""
    if is_whole.sum() == 1:
        names = table["guide"].mask(is_whole, "all its cells").tolist()
        heights = pd.Series(np.arange(len(table)), table.index)
    else:
        names = table["gene"][is_whole].tolist()
        guides = table[~is_whole].groupby("gene")["guide"]
        offsets = 0.7 * ((guides.cumcount() + 0.5) / guides.transform("size") - 0.5)
        heights = table["gene"].map({name: row for row, name in enumerate(names)})
        heights = heights + offsets.reindex(table.index, fill_value=0)
    figure = Figure((7, 2.2 + 0.28 * len(names)))
    axes = figure.subplots()
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.95", linewidth=0)
    is_flagged = table["flag"] != ""
    for rows, style, colour, label in (
        (~is_whole & ~is_flagged, "o", BLUE, "a guide"),
        (is_flagged, "s", RED, "a flagged guide"),
        (is_whole, "D", "black", "all the target's cells"),
    ):
        if rows.any():
            x, reach = table["knock_down"][rows], _Z_95 * table["knock_down_error"][rows]
            axes.errorbar(x, heights[rows], None, reach, style, c=colour, ms=3, lw=0.6, label=label)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(range(len(names)), [shortened(name, 28) for name in names])
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel="log2 fold change (-1: halved), 95% interval")
    _legend(figure)
    return figure


def _effects_of(result: "Result", names: pd.Index) -> pd.DataFrame:
    effects = result.effects[result.effects["gene"].isin(names)].dropna(subset="p_value")
    effects = effects.astype({"gene": str, "e_gene": str})
    effects[_CHANGE] = effects[_CHANGE].fillna(effects["log2_fold_change"])  # if none is stored
    places = names.get_indexer(effects["gene"])
    return effects.iloc[np.lexsort((effects["p_value"], places))].reset_index(drop=True)


def volcano_plot(result: "Result", target: str | None = None) -> Plot:
    names, which = _chosen(result, None, _PANELS, "", target)
    table = _effects_of(result, names).drop(columns="standard_error")
    return _plot(result, draw_volcanoes, table, f"Changed genes: {which}")


def draw_volcanoes(table: pd.DataFrame) -> Figure:
    if table.empty:
        return notice("No gene could be tested.")
    figure, panels = _panels(table, "Shrunken log2 fold change", "-log10 p-value")
    for axes, rows in panels:
        x = rows[_CHANGE]
        y = -np.log10(rows["p_value"].astype(float).clip(SMALLEST_P))
        changed = rows["q_value"] < Q_LEVEL
        own = rows["e_gene"].isin(rows["gene"].iloc[0].split("+"))
        for shown, style, colour, label in (
            (~changed & ~own, ".", GREY, "no clear change"),
            (changed & ~own & (x < 0), ".", BLUE, f"down (q < {Q_LEVEL})"),
            (changed & ~own & (x > 0), ".", RED, f"up (q < {Q_LEVEL})"),
            (own, "D", "black", "the target itself"),
        ):
            axes.plot(x[shown], y[shown], style, c=colour, ms=3.5, label=label, rasterized=True)
        reach, top = max(x.abs().max(), 0.5), max(y.max(), 4)
        axes.set(xlim=(-2 * reach, 2 * reach), ylim=(-0.03 * top, 1.1 * top))
        named = y[changed].nlargest(_NAMED_GENES * (1 + (len(panels) == 1))).index
        gap = top * (0.05 if len(panels) == 1 else 0.09)
        for side in (-1, 1):
            for row, height in _stacked(y[named][x[named] * side > 0], gap):
                axes.annotate(
                    shortened(rows["e_gene"][row], 11),
                    (x[row], y[row]),
                    (x[row] + 0.15 * side * reach, height),
                    ha="left" if side > 0 else "right",
                    va="center",
                    size=6.5,
                    arrowprops={"arrowstyle": "-", "lw": 0.3, "shrinkA": 0, "patchA": None}
                    | {"relpos": (side < 0, 0.5)},
                ).set_in_layout(False)
    _legend(figure)
    return figure


def _stacked(heights: pd.Series, gap: float) -> Iterator[tuple[int, float]]:
    """Falling heights for labels, at least `gap` apart and above zero."""
    last = np.inf
    for left, (row, height) in zip(range(len(heights), 0, -1), heights.items(), strict=True):
        last = max(min(height, last - gap), (left - 0.5) * gap)
        yield row, last


def responses_plot(result: "Result", target: str | None = None) -> Plot:
    responds = pd.Series(
        result.targets.index.isin(result.control_strengths.index), result.targets.index
    )
    names, which = _chosen(result, responds, _PANELS, "with responding cells", target)
    parts = []
    for name in names:
        own = result.cells["strength"][result.cells["gene"] == name].to_numpy(float)
        plain = result.control_strengths.loc[name].to_numpy(float)
        low, high = np.nanquantile([*own, *plain], [0.002, 0.998])
        edges = np.linspace(low, high, _BINS + 1)
        shares = {
            key: np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / len(values)
            for key, values in (("share_of_cells", own), ("share_of_unperturbed", plain))
        }
        facts = result.targets.loc[name, ["cells", *SHARES]].to_dict()
        bins = {"strength_from": edges[:-1], "strength_to": edges[1:]}
        parts.append(pd.DataFrame({"gene": name, **facts, **bins, **shares}))
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["gene"])
    return _plot(result, draw_responses, table, f"Responses of single cells: {which}")


def draw_responses(table: pd.DataFrame) -> Figure:
    if table.empty:
        return notice("No response shows in single cells.")
    figure, panels = _panels(table, "Strength of response", "Share of cells")
    for axes, rows in panels:
        edges, first = [*rows["strength_from"], rows["strength_to"].iloc[-1]], rows.iloc[0]
        axes.stairs(rows["share_of_unperturbed"], edges, fill=True, fc="0.8", label="unperturbed")
        axes.stairs(
            rows["share_of_cells"], edges, ec=ORANGE, lw=1.5, label="with the target's guides"
        )
        interval = first[SHARES[1:]].dropna().tolist() or [first[SHARES[0]]]
        ends = " to ".join(f"{end:.0%}" for end in interval)
        share = f"{ends} of {int(first['cells']):,} respond"
        axes.set_title(f"{axes.get_title()}\n{share}")
    _legend(figure)
    return figure


def effects_plot(result: "Result") -> Plot:
    acts = result.targets["changed_genes"] > 0
    names, which = _chosen(result, acts, _ROWS, "with changed genes", None)
    effects = _effects_of(result, names)
    changed = effects[(effects["q_value"] < Q_LEVEL) & (effects["gene"] != effects["e_gene"])]
    # Each target's best gene, then each one's second, and so on.
    turns = changed.groupby("gene").cumcount().sort_values(kind="stable").index
    genes = changed["e_gene"][turns].unique()[:_MAP_GENES]
    table = effects[effects["e_gene"].isin(genes)].set_index(["e_gene", "gene"])
    table = table[[_CHANGE, "q_value"]]
    if len(table):
        ordered = clustered(table[_CHANGE].unstack().fillna(0))
        table = table.reindex(pd.MultiIndex.from_product(ordered.axes))
    title = f"Effects on their {counted(len(genes), 'clearest gene')}: {which}"
    return _plot(result, draw_effects, table, title)


def draw_effects(table: pd.DataFrame) -> Figure:
    if table.empty:
        return notice("No target changes another gene.")
    genes, targets = table.index.unique("e_gene"), table.index.unique("gene")
    changes, q_values = (table[name].unstack().loc[genes, targets] for name in table)
    figure = Figure((max(6, 3 + 0.17 * len(targets)), 2.6 + 0.125 * len(genes)))
    axes = figure.subplots()
    limit = float(np.nanquantile(np.abs(changes.to_numpy()), 0.98)) or 1.0
    image = draw_matrix(axes, changes, SIGNED_COLOURS, -limit, limit)
    rows, columns = np.nonzero(q_values.to_numpy() < Q_LEVEL)
    axes.plot(columns, rows, "o", c="black", mec="white", mew=0.3, ms=2.5, label=f"q < {Q_LEVEL}")
    _legend(figure)
    axes.tick_params(labelsize=7)
    axes.set(xlabel="Targets", ylabel="Measured genes")
    figure.colorbar(image, label="Shrunken log2 fold change", shrink=0.4, pad=0.02, extend="both")
    return figure


def calibration_plot(result: "Result") -> Plot:
    title = "Calibration: control guides, tested as if they were targets"
    return _plot(result, draw_calibration, result.calibration, title)


def draw_calibration(table: pd.DataFrame) -> Figure:
    if table.empty:
        return notice("The controls give too few tests to check the p-values on.")
    figure = Figure((5.5, 4.8))
    axes = figure.subplots()
    levels, tests = table["level"].to_numpy(), int(table["tests"].iloc[0])
    # The binomial's quantiles, without the import of scipy.stats.
    ends = (np.ceil(bdtrik(share, tests, levels)) for share in (0.025, 0.975))
    low, high = (np.fmax(end, 0.5) / tests for end in ends)
    axes.fill_between(levels, low, high, color="0.88", label="expected of independent tests (95%)")
    axes.plot(levels, levels, color=GREY, linewidth=0.8)
    found = table[table["share_below"] > 0]
    axes.plot(found["level"], found["share_below"], "o", c=BLUE, label=f"found in {tests:,} tests")
    if len(none := table["level"][table["share_below"] == 0]):
        axes.plot(none, [0.5 / tests] * len(none), "v", c=BLUE, mfc="white", label="none found")
    axes.set(xscale="log", yscale="log", xlabel="Level", ylabel="Share of p-values below the level")
    plain_log_ticks(axes)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.legend(loc="upper left")
    return figure


OF_TARGETS = {"knock_down": knock_down_plot, "volcano": volcano_plot, "responses": responses_plot}
OF_THE_WHOLE = {"effects": effects_plot, "calibration": calibration_plot}


def screen_plots(result: "Result") -> dict[str, Plot]:
    """With listed pairs, the figures of all genes and of single cells have nothing to show."""
    usual = OF_TARGETS | OF_THE_WHOLE
    names = usual if result.pairs is None else ("knock_down", "calibration")
    return {name: usual[name](result) for name in names} | {
        name: plot(result, table)
        for name, plot in OF_TABLES.items()
        if (table := getattr(result, name)) is not None
    }
