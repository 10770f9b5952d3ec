"""Checks of PARADIGM: correlations along edges, decoy pathways, and IPAs against null samples."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pertinfer.plots.style import BLUE, GREY, RED, shortened

MOST_ENTITIES = 120  # whose names fit along the axis
_MEASURES = {
    "E2E": "E2E: expression of the activator",
    "C2E": "C2E: copy number of the activator",
}


def draw_correlations(table: pd.DataFrame) -> Figure:
    measures = table.groupby("measure", sort=False)
    figure = Figure((1.5 + 3.3 * len(measures), 3.7))
    panels = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    bins = np.linspace(-1, 1, 41).tolist()
    for axes, (measure, rows) in zip(panels, measures, strict=True):
        real, shuffled = rows["correlation"].dropna(), rows["shuffled"].dropna()
        axes.hist(shuffled, bins, color=GREY, alpha=0.5, label="targets shuffled")
        axes.hist(real, bins, color=RED, histtype="step", linewidth=1.5, label="activating edges")
        axes.axvline(0, color="black", linewidth=0.5)
        axes.set_title(f"{_MEASURES[measure]}\n{len(real):,} pairs, mean {real.mean():.3f}")
        axes.set(xlabel="Correlation with the target's expression", xticks=bins[::10])
    panels[0].set_ylabel("Pairs")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def draw_decoys(table: pd.DataFrame) -> Figure:
    from sklearn.metrics import auc, roc_curve

    figure = Figure((5, 5))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    for (method, rows), colour in zip(table.groupby("method"), (RED, BLUE), strict=False):
        decoys, real, _ = roc_curve(rows["real"], rows["score"])
        axes.plot(decoys, real, color=colour, label=f"{method}, area {auc(decoys, real):.2f}")
    axes.set(xlabel="Share of decoys ranked as high", ylabel="Share of real pathways", aspect=1)
    axes.legend(loc="lower right")
    return figure


def draw_significance(table: pd.DataFrame) -> Figure:
    """Mean and standard deviation of each entity's IPA, in patients and "within" null samples."""
    figure = Figure((max(6.5, 1.2 + 0.125 * len(table)), 6))
    axes = figure.subplots()
    places = np.arange(len(table))
    series = (("within", "null samples (within)", GREY, -0.16), ("real", "patients", RED, 0.16))
    for name, label, colour, offset in series:
        mean, deviation = table[f"{name}_mean"], table[f"{name}_sd"]
        axes.errorbar(places + offset, mean, deviation, fmt="o", ms=3, color=colour, label=label)
    axes.axhline(0, color="black", linewidth=0.5, zorder=0)
    axes.set_xticks(places, [shortened(name, 28) for name in table.index], rotation=90, size=7)
    axes.set(ylabel="IPA, mean ± standard deviation", xlim=(-1, len(table)))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure
