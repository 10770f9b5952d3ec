"""The figures of the NEMπ paper's CRISPR study, from its runs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pertinfer.papers.nempi.comparison import PAPER_SCORE, save_fair_comparison
from pertinfer.plots.comparison import Layout, save_comparison
from pertinfer.results.tables import read_table
from pertinfer.studies.methods import NEMPI

_TITLE = "Recovering hidden CRISPR guides"
_BY_SCREEN = PAPER_SCORE._replace(x="screen", row="share")


def read_runs(paths: Sequence[str], screens: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """The runs in the order of `screens`, the config's entries by the names that runs carry."""
    runs = pd.concat([read_table(path, text=["screen", "dataset"]) for path in paths])
    parts = [
        runs[runs["screen"] == name].assign(
            screen=screen.get("title", name), drawn="p_genes" in screen
        )
        for name, screen in screens.items()
    ]
    table = pd.concat(parts, ignore_index=True).sort_values("unlabelled", kind="stable")
    return table.assign(share=[f"{100 * share:g}% unlabelled" for share in table["unlabelled"]])


def plot_crispr(runs: pd.DataFrame, folder: Path) -> None:
    """Write fig6 and its `_fair` version."""
    _save_both(runs, _BY_SCREEN, folder / "fig6", _TITLE)


def plot_supplement(runs: pd.DataFrame, main_share: float, folder: Path) -> None:
    """Write figS7, figS8 and figS9, each with its `_fair` version."""
    is_main = runs["unlabelled"] == main_share
    _save_both(runs if is_main.all() else runs[~is_main], _BY_SCREEN, folder / "figS8", _TITLE)

    layout = Layout("network_accuracy", "Network accuracy", x="screen", row="share")
    title, data = "Agreement with the network fitted to all labels", _describe(runs)
    estimators = runs[runs["method"].str.startswith(NEMPI)]
    save_comparison(estimators if len(estimators) else runs, layout, folder / "figS7", title, data)
    title += "; for each baseline, of a plain NEM fitted to its scores"
    save_comparison(runs, layout, folder / "figS7_fair", title, data)

    drawn = runs[runs["drawn"]] if runs["drawn"].any() else runs
    is_dense = drawn["density"] > drawn.groupby("screen")["density"].transform("median")
    split = drawn.assign(network=np.where(is_dense, "dense", "sparse"))
    layout = PAPER_SCORE._replace(x="network", row="share", column="screen")
    _save_both(split, layout, folder / "figS9", f"{_TITLE}, by the density of the true network")


def plot_leakage(runs: pd.DataFrame, folder: Path) -> None:
    """Write `crispr_leakage` by the paper's score, and its `_fair` version for the hidden cells."""
    title = f"Label leakage in the published CRISPR benchmark, {runs['share'].iloc[0]}"
    layout, data = _BY_SCREEN._replace(row="log_odds"), _describe(runs)
    save_comparison(runs, layout, folder / "crispr_leakage", title, data)
    layout = layout._replace(value="ap_hidden_direct", value_label="Average precision")
    title += "; hidden cells, direct scores"
    save_comparison(runs, layout, folder / "crispr_leakage_fair", title, data)


def _save_both(runs: pd.DataFrame, layout: Layout, stem: Path, title: str) -> None:
    save_comparison(runs, layout, stem, title, _describe(runs))
    save_fair_comparison(runs, layout, stem, title, _describe(runs))


def _describe(runs: pd.DataFrame) -> str:
    sizes = [
        f"{name}: {own['cells'].max():,} {'simulated ' * bool(own['simulated'].any())}cells"
        for name, own in runs.groupby("dataset", sort=False)
    ]
    return f"{'; '.join(sizes)} (the most in a run); runs: {runs['run'].nunique()}"
