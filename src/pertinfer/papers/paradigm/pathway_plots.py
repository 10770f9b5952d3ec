"""One pathway in a cohort: among all others, and as a network."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from pertinfer.data.pathway import Pathway
from pertinfer.papers.paradigm.subtype_plots import draw_cohort
from pertinfer.plots.style import GREY, SIGNED_COLOURS, shortened

MOST_ENTITIES = 70  # that the drawing of a network has room for
_INK = "#555555"
# By the first two characters of a symbol.
_LINES = {"-t": ("transcription", "-"), "-a": ("activity", "--")}
_PART = ("part of", ":")


def draw_overview(table: pd.DataFrame, pathway: str) -> Figure:
    """All altered entities, with a mark beside those of one pathway."""
    figure = Figure((7.5, 7))
    axes = figure.subplots()
    draw_cohort(axes, table)
    rows = np.flatnonzero(table.index.get_level_values("pathway") == pathway)
    axes.set_yticks(rows, [""] * len(rows))
    axes.tick_params(axis="y", length=10, width=0.8)
    axes.set_ylabel(f"{len(table):,} entities; ticks mark the {len(rows)} of this pathway")
    return figure


def network_table(pathway: Pathway, ipa: pd.DataFrame, least_ipa: float) -> pd.DataFrame:
    """The entities in `ipa` with their places, on a row for each edge that leaves them."""
    edges = pd.DataFrame(pathway.interactions, columns=["entity", "target", "symbol"])
    edges = edges[edges[["entity", "target"]].isin(set(ipa.index)).all(axis=1)]
    nodes = pd.DataFrame(
        {"mean_ipa": ipa.mean(axis=1), "altered": (ipa.abs() > least_ipa).mean(axis=1)}
    )
    graph = nx.Graph(zip(edges["entity"], edges["target"], strict=True))
    graph.add_nodes_from(nodes.index)
    # Unconnected parts lie just beyond the longest path, not at infinity.
    steps = nx.floyd_warshall_numpy(graph, list(nodes.index))
    steps[np.isinf(steps)] = steps[np.isfinite(steps)].max() + 1
    places = nx.kamada_kawai_layout(graph, pd.DataFrame(steps, nodes.index, nodes.index).to_dict())
    nodes[["x", "y"]] = [places[name] for name in nodes.index]
    return nodes.reset_index().merge(edges, how="left")


def draw_pathway(table: pd.DataFrame) -> Figure:
    nodes = table.drop_duplicates("entity").set_index("entity")
    figure = Figure((10, 9.5))
    axes = figure.subplots()
    areas = _area(nodes["altered"])
    limit = nodes["mean_ipa"].abs().max() or 1.0
    style: Any = {"cmap": SIGNED_COLOURS, "vmin": -limit, "vmax": limit, "edgecolors": _INK}
    discs = axes.scatter(nodes["x"], nodes["y"], areas, nodes["mean_ipa"], zorder=3, **style)
    for edge in table.dropna(subset="target").itertuples():
        arrow = {
            "arrowstyle": "-[,widthB=0.3,lengthB=0" if edge.symbol.endswith("|") else "-|>",
            "linestyle": _LINES.get(edge.symbol[:2], _PART)[1],
            "shrinkB": np.sqrt(areas[edge.target]) / 2 + 2,
            "color": GREY,
            "linewidth": 0.8,
        }
        end = nodes.at[edge.target, "x"], nodes.at[edge.target, "y"]
        axes.annotate("", end, (edge.x, edge.y), arrowprops=arrow, zorder=2)
    for node in nodes.itertuples():
        axes.annotate(
            shortened(node.Index, 20),
            (node.x, node.y),
            (0, -np.sqrt(areas[node.Index]) / 2 - 8),
            textcoords="offset points",
            ha="center",
            size=7,
            zorder=4,
            path_effects=[withStroke(linewidth=2, foreground="white")],
        )
    axes.set_axis_off()
    figure.colorbar(discs, label="Mean IPA", shrink=0.3, pad=0.01)
    figure.legend(handles=_key(), loc="outside lower center", ncols=5, borderpad=1)
    return figure


def _area(altered: pd.Series | float) -> pd.Series:
    return 30 + 270 * altered


def _key() -> list[Line2D]:
    lines = [
        Line2D([], [], color=GREY, ls=ls, label=name) for name, ls in (*_LINES.values(), _PART)
    ]
    return lines + [
        Line2D([], [], ls="", marker="o", ms=_area(share) ** 0.5, mfc="white", mec=_INK, label=name)
        for share, name in ((0.0, "altered in no sample"), (1.0, "in all"))
    ]
