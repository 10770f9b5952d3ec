"""The NEMπ paper's simulation figures, from the runs of their studies."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pertinfer.errors import InputError
from pertinfer.papers.nempi.comparison import PAPER_SCORE, save_fair_comparison
from pertinfer.papers.nempi.simulation_studies import GIVEN_NETWORK, LEARNED
from pertinfer.plots.comparison import Layout, save_comparison
from pertinfer.studies.methods import NEMPI


class _Figure(NamedTuple):
    title: str
    measure: Layout = PAPER_SCORE
    column: str = "unlabelled"
    network: str = LEARNED


_FEWER_SAMPLES = _Figure("Unknown P-genes and fewer samples")
_FIGURES = {
    "fig3": _Figure("Recovering unobserved perturbations"),
    "fig4": _Figure("Recovering perturbations despite wrong labels", column="wrong"),
    "fig5": _Figure("Recovering perturbations beside unknown P-genes"),
    "figS1": _Figure("Accuracy of the network", Layout("network_accuracy", "Network accuracy")),
    "figS2": _Figure(
        "Accuracy of the E-genes' attachments", Layout("attachment_accuracy", "Attachment accuracy")
    ),
    "figS3": _Figure("NEMπ given a network with false edges", network="false edges"),
    "figS4": _Figure("NEMπ given a network with missing edges", network="missing edges"),
    "figS5": _FEWER_SAMPLES,
    "figS6": _FEWER_SAMPLES,
}


def plot_simulation(name: str, runs: pd.DataFrame, folder: Path) -> None:
    """Write the figure `name` and its `_fair` version, from rows of `run_grid`."""
    figure = _FIGURES[name]
    table = _with_network(runs, figure.network)
    table = table.sort_values(["p_genes", figure.column, "sigma", "run"], kind="stable")
    known = table["known"].astype(str) + " of " if "known" in table else ""
    table = table.assign(
        panel_row=known + table["p_genes"].astype(str) + " P-genes",
        panel_column=[f"{100 * share:g}% {figure.column}" for share in table[figure.column]],
    )
    layout = figure.measure._replace(
        x="sigma", x_label="Noise σ", row="panel_row", column="panel_column"
    )
    stem, title, data = folder / name, figure.title, _describe(table, figure)
    if figure.measure == PAPER_SCORE:
        save_comparison(table, layout, stem, title, data)
        save_fair_comparison(table, layout, stem, title, data)
    else:
        save_comparison(table[table["method"].str.startswith(NEMPI)], layout, stem, title, data)
        title += "; for each baseline, of a plain NEM fitted to its scores"
        save_comparison(table, layout, folder / f"{name}_fair", title, data)


def _with_network(runs: pd.DataFrame, network: str) -> pd.DataFrame:
    """NEMπ's runs with that network, and the baselines' on the same data."""
    chosen = runs["network"] == network
    if not chosen.any():
        raise InputError(
            f"No run has a network with {network}. Under nempi_paper, list a NEMπ estimator in "
            f"`methods`, and set simulations.unlabelled.{GIVEN_NETWORK} to one of its `p_genes`."
        )
    same_data = runs["p_genes"].isin(runs["p_genes"][chosen])
    return runs[chosen | (same_data & ~runs["method"].str.startswith(NEMPI))]


def _describe(table: pd.DataFrame, figure: _Figure) -> str:
    sizes = " or ".join(f"{size:,}" for size in table["all_samples"].unique())
    text = f"Simulated data: {sizes} samples; runs per box: {table['run'].nunique()}"
    if figure.column != "unlabelled":
        text += f"; {100 * table['unlabelled'].iloc[0]:g}% unlabelled"
    return text
