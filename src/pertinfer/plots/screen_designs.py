"""The figures of a screen's quality, and of its pairs, conditions and cell states."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pertinfer.errors import counted
from pertinfer.plots.style import BLUE, GREY, ORANGE, RED, Plot, describe, notice, shortened
from pertinfer.screen.composition import COMPOSITION_LEVEL
from pertinfer.screen.discoveries import Q_LEVEL

if TYPE_CHECKING:
    from pertinfer.screen import Result

_ROWS, _BINS, _MOST_POINTS = 40, 40, 20_000
_GUIDES, _LEFT_OUT = "Guides called in a cell", "Share of a target's cells that are left out"
_MEASURES = {
    "total_counts": "Counts in a cell (log10)",
    "n_genes_by_counts": "Genes detected in a cell",
    "pct_counts_mt": "Mitochondrial counts (%)",
    "guides": _GUIDES,
}
_CELLS_OF_GUIDE = "Cells of a guide"


def size_of(result: "Result") -> str:
    cohort = result.run.samples
    return f"{describe(cohort, len(cohort.samples))}, {counted(len(result.targets), 'target')}"


def quality_plot(result: "Result", cells: pd.DataFrame) -> Plot:
    cells, targets = cells.assign(total_counts=np.log10(cells["total_counts"])), result.targets
    lost = targets["broken_cells"] / (targets["broken_cells"] + targets["cells"])
    parts = [
        *(_binned(name, cells[key], cells["is_broken"]) for key, name in _MEASURES.items()),
        _binned(_CELLS_OF_GUIDE, result.guides["cells"]),
        _binned(_LEFT_OUT, lost),
    ]
    title = f"Quality and guide calls: {counted(int(cells['is_broken'].sum()), 'cell')} left out"
    table = pd.concat([part for part in parts if len(part)], ignore_index=True)
    return Plot(draw_quality, table, title, size_of(result))


def _binned(measure: str, values: pd.Series, is_broken: pd.Series | bool = False) -> pd.DataFrame:
    is_known = np.isfinite(values := values.astype(float))
    if not is_known.any():
        return pd.DataFrame()
    low, high = values[is_known].min(), values[is_known].max()
    edges = np.linspace(low, max(high, low + 0.01), _BINS + 1)
    if measure != _LEFT_OUT and (values[is_known] % 1 == 0).all():
        step = (high - low) // _BINS + 1
        edges = np.arange(low - 0.5, high + step, step)
    whole, broken = (np.histogram(values[is_known & own], edges)[0] for own in (True, is_broken))
    bins = {"from": edges[:-1], "to": edges[1:], "kept": whole - broken, "left_out": broken}
    return pd.DataFrame({"measure": measure, **bins})


def draw_quality(table: pd.DataFrame) -> Figure:
    figure = Figure((9, 5.6))
    for number, (measure, rows) in enumerate(table.groupby("measure", sort=False)):
        axes, edges = figure.add_subplot(2, 3, number + 1), [*rows["from"], rows["to"].iloc[-1]]
        axes.stairs(rows["kept"], edges, fill=True, fc="0.7", label="kept")
        axes.stairs(rows["left_out"], edges, fill=True, fc=RED, alpha=0.7, label="left out")
        unit = {_CELLS_OF_GUIDE: "Guides", _LEFT_OUT: "Targets"}.get(str(measure), "Cells")
        axes.set(xlabel=measure, ylabel=unit, yscale="symlog")
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.locator_params(axis="x", nbins=4, integer=measure == _GUIDES)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def pairs_plot(result: "Result", pairs: pd.DataFrame) -> Plot:
    tested = pairs.dropna(subset="p_value")
    table = tested.nsmallest(_ROWS, "p_value").sort_values("log2_fold_change", kind="stable")
    title = f"The {len(table)} clearest of {counted(len(tested), 'pair')}"
    return Plot(draw_pairs, table.reset_index(drop=True), title, size_of(result))


def draw_pairs(table: pd.DataFrame) -> Figure:
    figure = Figure((7, 2.2 + 0.2 * len(table)))
    axes, is_found = figure.subplots(), table["q_value"] < Q_LEVEL
    for rows, colour, label in ((is_found, BLUE, f"q < {Q_LEVEL}"), (~is_found, GREY, "not clear")):
        change = table["log2_fold_change"][rows]
        reach = table["upper_95"][rows] - change
        axes.errorbar(change, np.flatnonzero(rows), None, reach, "o", c=colour, ms=3, label=label)
    names = [
        f"{shortened(row.gene, 24)} on {shortened(row.e_gene, 14)}" for row in table.itertuples()
    ]
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(range(len(table)), names)
    axes.set(ylim=(len(table), -1), xlabel="log2 fold change (-1: halved), 95% interval")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def interactions_plot(result: "Result", differences: pd.DataFrame) -> Plot:
    """Of the two conditions that differ most often: the effects that are clear in any way."""
    within = result.condition_effects
    assert within is not None
    differs = differences["q_value"] < Q_LEVEL
    sizes = differs.groupby(
        [differences["reference"], differences["condition"]], observed=True
    ).sum()
    keys, (first, second) = ["gene", "e_gene"], sizes.idxmax()
    table = differences[(differences["reference"] == first) & (differences["condition"] == second)]
    is_clear = table["q_value"].to_numpy() < Q_LEVEL
    for role, name in (("reference", first), ("condition", second)):
        own = table[keys].merge(within[within["condition"] == name], "left", keys)
        table = table.assign(**{f"in_{role}": own["log2_fold_change"].to_numpy()})
        is_clear |= own["q_value"].to_numpy() < Q_LEVEL
    table = table[is_clear].nsmallest(_MOST_POINTS, "p_value").reset_index(drop=True)
    title = f"Effects in {shortened(second, 24)} against {shortened(first, 24)}"
    return Plot(draw_interactions, table, title, size_of(result))


def draw_interactions(table: pd.DataFrame) -> Figure:
    if table.empty:
        return notice("No effect is clear in either condition.")
    figure = Figure((5.8, 5.8))
    axes, differs = figure.subplots(), table["q_value"] < Q_LEVEL
    axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
    for rows, colour, label in (
        (table[~differs], GREY, "an effect without a clear difference"),
        (table[differs], ORANGE, f"it differs (q < {Q_LEVEL})"),
    ):
        axes.plot(
            rows["in_reference"], rows["in_condition"], ".", c=colour, label=label, rasterized=True
        )
    x, y = (
        f"log2 fold change in {shortened(table[key][0], 24)}" for key in ("reference", "condition")
    )
    axes.set(xlabel=x, ylabel=y)
    axes.set_aspect("equal", "datalim")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def states_plot(result: "Result", states: pd.DataFrame) -> Plot:
    table = states.nsmallest(_ROWS, "p_value").reset_index(drop=True)
    title = f"The {len(table)} clearest shifts in a state's share of a target's cells"
    return Plot(draw_states, table, title, size_of(result))


def draw_states(table: pd.DataFrame) -> Figure:
    figure = Figure((7, 2.2 + 0.2 * len(table)))
    axes, rows, is_found = figure.subplots(), table.index, table["q_value"] < COMPOSITION_LEVEL
    axes.hlines(rows, table["expected_share"], table["share"], GREY, linewidth=0.8)
    axes.plot(table["expected_share"], rows, "|", c="black", label="expected")
    axes.plot(
        table["share"][is_found], rows[is_found], "o", c=ORANGE, label=f"q < {COMPOSITION_LEVEL}"
    )
    axes.plot(table["share"][~is_found], rows[~is_found], "o", c=GREY, label="not clear")
    axes.set_yticks(
        rows,
        [f"{shortened(row.gene, 22)}: {shortened(row.state, 16)}" for row in table.itertuples()],
    )
    axes.set(xlim=(0, 1), ylim=(len(table), -1), xlabel="Share of the target's cells")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


# By the name of the result's table that each is drawn from.
OF_TABLES = {
    "quality": quality_plot,
    "pairs": pairs_plot,
    "interactions": interactions_plot,
    "states": states_plot,
}
