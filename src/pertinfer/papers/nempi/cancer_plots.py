"""Figures of the NEMπ paper's cancer study."""

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pertinfer.plots.comparison import Layout, draw_comparison
from pertinfer.plots.convergence import draw_convergence
from pertinfer.plots.heat_maps import clustered, draw_matrix
from pertinfer.plots.methods import method_styles
from pertinfer.plots.style import BLUE, PROBABILITY_COLOURS, RED, plain_log_ticks, shortened

# At the place 2 × predicted + measured.
_OUTCOMES = {
    "neither": "white",
    "only measured": RED,
    "only predicted": "#A6D5F2",
    "predicted and measured": BLUE,
}
_BINS = 60  # of a histogram


def outcome_table(predicted: pd.DataFrame, measured: pd.DataFrame) -> pd.DataFrame:
    """P-genes by samples, clustered: whether a perturbation is predicted, measured, or both."""
    codes = clustered(2 * predicted.astype(int) + measured.astype(int).reindex_like(predicted))
    return codes.map(list(_OUTCOMES).__getitem__).rename_axis(index="gene")


def draw_outcomes(table: pd.DataFrame) -> Figure:
    codes = table.map(list(_OUTCOMES).index).to_numpy()
    figure = Figure((8, 2 + 0.3 * len(table)))
    axes = figure.subplots()
    colours = ListedColormap(list(_OUTCOMES.values()))
    axes.imshow(codes, colours, aspect="auto", interpolation="nearest", vmin=0, vmax=colours.N - 1)
    axes.set_yticks(range(len(table)), [shortened(name) for name in table.index])
    axes.set(xticks=[], xlabel="Samples", ylabel="P-genes")
    axes.spines[:].set(visible=True, linewidth=0.5)
    handles = [
        Patch(fc=colour, ec="black", lw=0.5, label=f"{name} ({np.mean(codes == code):.0%})")
        for code, (name, colour) in enumerate(_OUTCOMES.items())
    ]
    figure.legend(handles=handles[::-1], loc="outside lower center", ncols=len(handles))
    return figure


def histogram(values: pd.DataFrame) -> pd.DataFrame:
    density, edges = np.histogram(values.to_numpy(), _BINS, density=True)
    return pd.DataFrame({"left": edges[:-1], "width": np.diff(edges), "density": density})


def draw_log_odds(table: pd.DataFrame) -> Figure:
    """A panel for the `histogram` of each `source`."""
    sources = table.groupby("source", sort=False)
    figure = Figure((2.2 * len(sources), 2.9))
    for axes, (source, bins) in zip(figure.subplots(1, len(sources)), sources, strict=True):
        axes.bar(bins["left"], bins["density"], bins["width"], align="edge")
        axes.set(title=source, xlabel="Log odds")
    figure.axes[0].set_ylabel("Density")
    return figure


def draw_fit(table: pd.DataFrame) -> Figure:
    """The rows of a trace, and those of a `histogram` of Γ."""
    figure = draw_convergence(table.dropna(subset="iteration"))
    figure.set_size_inches(7.5, 5)
    grid = figure.add_gridspec(2, 3)
    for place, axes in enumerate(figure.axes):
        axes.set_subplotspec(grid[place])
        axes.ticklabel_format(axis="y", style="plain", useOffset=False)
    bins, axes = table.dropna(subset="density"), figure.add_subplot(grid[-1])
    axes.bar(bins["left"], bins["density"], bins["width"], align="edge", log=True)
    axes.set(title="Entries of Γ", xlabel="Probability", ylabel="Density")
    plain_log_ticks(axes)
    return figure


def draw_times(table: pd.DataFrame) -> Figure:
    return draw_comparison(table, Layout("cpu_seconds", "CPU seconds", log=True))


def draw_noted_comparison(table: pd.DataFrame, layout: Layout, note: str) -> Figure:
    """One row of panels, with each method's value in the column `note` above its box."""
    figure = draw_comparison(table, layout)
    methods = method_styles(table["method"])
    panels = (
        [rows for _, rows in table.groupby(layout.column, sort=False)] if layout.column else [table]
    )
    figure.set_size_inches(max(6, 1 + 0.42 * len(methods) * len(panels)), 4.2)
    for axes, panel in zip(figure.axes, panels, strict=True):
        values = panel.groupby("method")[note].first().dropna()
        for x, method in zip(axes.get_xticks(), methods, strict=True):
            if method in values:
                axes.text(x, 1.04, f"{values[method]:.2g}", ha="center", size=7)
        axes.set_ylim(top=1.1)
    return figure


def draw_percentiles(table: pd.DataFrame) -> Figure:
    figure = Figure((8, 1.8 + 0.3 * len(table)))
    axes = figure.subplots()
    image = draw_matrix(axes, 100 * table, PROBABILITY_COLOURS, 0, 100)
    axes.set(xlabel="Samples with a mutation in a P-gene", ylabel="P-genes")
    figure.colorbar(image, label="Percentile", pad=0.02)
    return figure
