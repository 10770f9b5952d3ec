"""The comparisons of methods on a data set, from files to files."""

from pathlib import Path

import pandas as pd

from pertinfer.data.cohort import Cohort
from pertinfer.nempi.data import as_labelled, read_data, with_current_names
from pertinfer.preprocess.stages import Stages
from pertinfer.results.tables import write_table
from pertinfer.settings import BaselineSettings, NempiSettings
from pertinfer.studies.hidden_labels import compare_briefly, compare_on_cohort

_SCORES = {"ap_hidden_direct": "Direct scores", "ap_hidden_propagated": "With network propagation"}


def run_baselines(
    stages: Stages, comparison: BaselineSettings, settings: NempiSettings, out: Path
) -> None:
    settings = with_current_names(settings, stages)
    data = read_data(stages, settings, as_log_odds=True)
    splits = compare_on_cohort(data, comparison, as_labelled(settings), stages.threads)
    write_comparison(stages.cohort, splits, out)


def run_brief_comparison(
    stages: Stages, settings: NempiSettings, out_of_fold: pd.DataFrame, out: Path
) -> None:
    """`out_of_fold` is of a cross-validated fit with these settings."""
    settings = with_current_names(settings, stages)
    data = read_data(stages, settings)
    write_table(compare_briefly(data, out_of_fold, as_labelled(settings)), out)


def write_comparison(cohort: Cohort, splits: pd.DataFrame, folder: Path) -> None:
    """Write `splits.tsv`, their means as `summary.tsv`, and the figure `comparison`."""
    from pertinfer.plots.comparison import Layout, save_comparison
    from pertinfer.plots.style import describe

    measures = [*_SCORES, "chance", "paper_score"]
    write_table(splits, folder / "splits.tsv")
    write_table(splits.groupby("method", sort=False)[measures].mean(), folder / "summary.tsv")
    table = splits.rename(columns=_SCORES).melt(
        ["method", "repeat", "fold"], list(_SCORES.values()), "scores", "average_precision"
    )
    layout = Layout("average_precision", "Average precision", column="scores")
    chance, p_genes = splits["chance"].mean(), splits["p_genes"].max()
    title = f"Recovery of hidden labels of {p_genes} P-genes; chance is {chance:.2f}"
    count = len(splits.groupby(["repeat", "fold"]))
    data = f"{describe(cohort)}, {count} splits"
    save_comparison(table, layout, folder / "comparison", title, data)
