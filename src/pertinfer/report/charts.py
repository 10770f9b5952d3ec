"""Each gene's variants and survival curves, as shapes that the page draws in SVG.

They show the tables of `plots/drivers.py`. Matplotlib would take ten seconds for twenty genes.
"""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from matplotlib.ticker import MaxNLocator

from pertinfer.drivers import Result
from pertinfer.errors import counted
from pertinfer.plots import drivers as figures

WIDTH, HEIGHT = 640, 200  # between the axes' ends, in pixels
_STEM = "#cccccc"
_ROUND, _POINTED, _SQUARE = "m-4 0a4 4 0 1 0 0-.1z", "m-4.5-4h9l-4.5 8z", "m-4-4h8v8h-8z"


@dataclass
class Chart:
    """Both axes run from zero to their ends. Paths are in pixels, from the top left."""

    x_label: str
    x_end: float
    y_label: str
    y_end: float
    lines: list[tuple[str, str]] = field(default_factory=list)  # path and colour
    marks: list[tuple[str, str, str]] = field(default_factory=list)  # and what a pointer shows
    names: list[tuple[float, float, str]] = field(default_factory=list)
    key: list[tuple[str, str, str]] = field(default_factory=list)  # shape, colour and meaning

    def x(self, value: float) -> float:
        return round(WIDTH * value / self.x_end, 1)

    def y(self, value: float) -> float:
        return round(HEIGHT * (1 - value / self.y_end), 1)

    @staticmethod
    def ticks(end: float) -> list[float]:
        found = MaxNLocator(6, steps=[1, 2, 5, 10], integer=end > 1).tick_values(0, end)
        return [tick for tick in found if 0 <= tick <= end]


def gene_charts(result: Result | None) -> dict[str, dict[str, list[Chart]]]:
    """By kind and gene. A group of genes has a chart of variants for each of its proteins."""
    if result is None:
        return {}
    time, genes = str(result.follow_up.get("time")), result.genes.index
    variants = {gene: figures.variant_table(result, gene).groupby("mutated_gene") for gene in genes}
    curves = {gene: figures.curve_table(result, gene) for gene in genes}
    return {
        "variants": {gene: [_variants(*each) for each in own] for gene, own in variants.items()},
        "survival": {gene: [_survival(own, time)] for gene, own in curves.items() if len(own)},
    }


def _variants(protein: Any, rows: pd.DataFrame) -> Chart:
    ends = figures.variant_limits(rows)
    chart = Chart(figures.CODONS.format(protein), ends[0], "Patients", ends[1])
    stems = []
    for row, colour, truncates in zip(
        rows.itertuples(), *figures.variant_styles(rows), strict=True
    ):
        top = f"M{chart.x(row.position)} {chart.y(row.carriers)}"
        stems.append(f"{top}V{HEIGHT}")
        words = f"{row.protein_change}: {counted(row.carriers, 'patient')}"
        chart.marks.append((top + (_POINTED if truncates else _ROUND), colour, words))
    chart.lines = [("".join(stems), _STEM)]
    chart.names = [(chart.x(x), chart.y(y), name) for x, y, name in figures.named_variants(rows)]
    chart.key = [(_SQUARE, colour, word) for word, colour in figures.STATE_COLOURS.items()]
    chart.key += [(_POINTED, "black", "truncating"), (_ROUND, "black", "other")]
    return chart


def _survival(curves: pd.DataFrame, time: str) -> Chart:
    chart = Chart(time, curves["time"].max() * 1.05 or 1, figures.SURVIVING, 1)
    for curve, colour, label in figures.group_curves(curves):
        points = curve[["time", "survival"]].to_numpy(float)
        steps = "".join(f"H{chart.x(x)}V{chart.y(y)}" for x, y in points)
        chart.lines.append((f"M0 0{steps}", colour))
        chart.key.append((_SQUARE, colour, label))
    return chart
