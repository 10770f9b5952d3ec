"""Methods side by side: a grid of grouped box plots, with one colour per method."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from pertinfer.plots.methods import method_styles
from pertinfer.plots.style import TITLE_CHARACTERS_PER_INCH, plain_log_ticks, save_figure

_GROUP_WIDTH = 0.84
_DARK = 0.4  # the brightness below which a median is drawn in white
_MARK: dict[str, Any] = {
    "marker": "D",
    "markersize": 2.6,
    "color": "black",
    "markerfacecolor": "white",
    "markeredgewidth": 0.6,
    "linestyle": "none",
    "zorder": 5,
}


class Layout(NamedTuple):
    """Which columns of a table go where. Panels and groups keep their order in the table."""

    value: str
    value_label: str
    # Groups of boxes along the x axis; without them, the axis names the methods.
    x: str | None = None
    x_label: str = ""
    # The columns whose values are the titles of the panels' rows and columns.
    row: str | None = None
    column: str | None = None
    # A second measure, whose median is marked beside each box, and its label.
    mark: tuple[str, str] | None = None
    # A logarithmic axis, in place of one from 0 to 1.
    log: bool = False


def draw_comparison(table: pd.DataFrame, layout: Layout) -> Figure:
    """`table` has a row per run and `method`. Boxes span the quartiles, whiskers 1.5 times that."""
    styles = method_styles(table["method"])
    rows, columns, groups = (_levels(table, key) for key in (layout.row, layout.column, layout.x))
    panel_width = max(2.2, 0.1 * (len(styles) + 1) * len(groups))
    width = max(6.0, 0.8 + panel_width * len(columns))
    figure = Figure((width, 1.9 + 1.8 * len(rows)))
    grid = figure.subplots(len(rows), len(columns), sharex=True, sharey=True, squeeze=False)
    for (down, across), axes in np.ndenumerate(grid):
        panel = _where(_where(table, layout.row, rows[down]), layout.column, columns[across])
        for place, group in enumerate(groups):
            _draw_group(axes, _where(panel, layout.x, group), place, styles, layout)
        parts = [str(part) for part in (rows[down], columns[across]) if part]
        fits = sum(map(len, parts)) < TITLE_CHARACTERS_PER_INCH * panel_width
        axes.set_title((", " if fits else "\n").join(parts))
        _dress(axes, groups, styles, layout)
    _add_legend(figure, styles, layout)
    return figure


def _levels(table: pd.DataFrame, key: str | None) -> list:
    return [None] if key is None else list(table[key].unique())


def _where(table: pd.DataFrame, key: str | None, level: object) -> pd.DataFrame:
    return table if key is None else table[table[key] == level]


def _offsets(count: int) -> np.ndarray:
    return (np.arange(count) - (count - 1) / 2) * _GROUP_WIDTH / count


def _draw_group(
    axes: Axes,
    runs: pd.DataFrame,
    place: int,
    styles: Mapping[str, tuple[str, str]],
    layout: Layout,
) -> None:
    for x, (method, (_, colour)) in zip(place + _offsets(len(styles)), styles.items(), strict=True):
        own = runs[runs["method"] == method].dropna(subset=layout.value)
        if own.empty:
            continue
        is_dark = np.dot(to_rgb(colour), (0.3, 0.59, 0.11)) < _DARK
        line = {"color": colour, "linewidth": 0.9}
        axes.boxplot(
            own[layout.value],
            positions=[x],
            widths=0.7 * _GROUP_WIDTH / max(len(styles), 3),
            patch_artist=True,
            showcaps=False,
            manage_ticks=False,
            boxprops={"facecolor": colour, "edgecolor": colour, "linewidth": 1.6, "zorder": 3},
            whiskerprops=line,
            medianprops={"color": "white" if is_dark else "black", "linewidth": 0.5, "zorder": 4},
            flierprops={"marker": ".", "markersize": 3.5, "mfc": colour, "mec": "none"},
        )
        if layout.mark:
            axes.plot(x, own[layout.mark[0]].median(), **_MARK)


def _dress(axes: Axes, groups: list, styles: Mapping[str, tuple[str, str]], layout: Layout) -> None:
    if layout.x:
        axes.set_xticks(range(len(groups)), map(str, groups))
    else:
        labels = [label for label, _ in styles.values()]
        axes.set_xticks(_offsets(len(styles)), labels, rotation=40, ha="right")
    for between in range(1, len(groups)):
        axes.axvline(between - 0.5, color="#DDDDDD", linewidth=0.6)
    axes.set(xlim=(-0.5, len(groups) - 0.5), xlabel=layout.x_label, ylabel=layout.value_label)
    if layout.log:
        axes.set_yscale("log")
        plain_log_ticks(axes)
    else:
        axes.set_ylim(-0.02, 1.02)
    axes.grid(axis="y", color="#EEEEEE", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.label_outer()


def _add_legend(figure: Figure, styles: Mapping[str, tuple[str, str]], layout: Layout) -> None:
    named = styles.values() if layout.x else []
    handles: list = [Patch(color=colour, label=label) for label, colour in named]
    if layout.mark:
        handles.append(Line2D([], [], **_MARK, label=layout.mark[1]))
    if handles:
        across = int(figure.get_figwidth() / 1.7)
        figure.legend(handles=handles, loc="outside lower center", ncols=across, markerscale=1.6)


def save_comparison(table: pd.DataFrame, layout: Layout, stem: Path, title: str, data: str) -> None:
    """Draw rows of `studies.compare.compare` by one of their scores."""
    save_figure(partial(draw_comparison, layout=layout), table, stem, title, data)
