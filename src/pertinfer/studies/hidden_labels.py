"""Comparisons on a data set: hide labels, refit, and score their recovery."""

import logging
from dataclasses import replace
from warnings import catch_warnings, filterwarnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pertinfer.data.blocks import has_values
from pertinfer.data.genotypes import unknown_matrix
from pertinfer.data.p_genes import own_transcripts
from pertinfer.nempi.data import Data, given_network
from pertinfer.nempi.estimators import ESTIMATORS, choose_estimator
from pertinfer.nempi.inputs import align
from pertinfer.preprocess.confounders import confounders_of
from pertinfer.progress import with_progress
from pertinfer.settings import BaselineSettings, NempiSettings
from pertinfer.stats.folds import hidden_samples, label_matrix, random_ranks
from pertinfer.studies.compare import Truth, compare
from pertinfer.studies.methods import NEMPI, Task, direct_scores
from pertinfer.studies.metrics import average_precision
from pertinfer.threads import in_threads

logger = logging.getLogger(__name__)

BRIEF_BASELINE = "lda"
# These bound the cost of the brief comparison, whatever the size of the data set.
MOST_OTHER_SAMPLES, MOST_FEATURES = 2000, 2000


def compare_on_cohort(
    data: Data, comparison: BaselineSettings, settings: NempiSettings, threads: int = 1
) -> pd.DataFrame:
    """A row per split and method. The truth is the labels that were hidden.

    `data` holds the log odds, which use no label but `control`, and controls are never hidden.
    The options in `settings` apply to the estimator that it names.
    """
    task, observed, units = _whole_task(data, settings, comparison.most_genes)
    own = ESTIMATORS[choose_estimator(settings, not settings.reads_log_odds)].options
    options = {NEMPI + settings.method: {name: getattr(settings, name) for name in own}}
    at_once = data.fits_at_once(threads)
    task = replace(task, network=given_network(settings), threads=threads // at_once)

    def run(split: tuple[int, tuple[int, int, pd.Index]]) -> pd.DataFrame:
        number, (repeat, fold, hidden) = split
        truth = Truth(_known(observed[hidden], task), hidden)
        seed = settings.seed + number
        scores = compare(comparison.methods, _without(task, hidden), truth, seed, options)
        for method, seconds in zip(scores["method"], scores["cpu_seconds"], strict=True):
            logger.info("split %d, %s: %.1f CPU s", number + 1, method, seconds)
        return scores[["method", "ap_hidden_direct", "ap_hidden_propagated", "paper_score"]].assign(
            repeat=repeat,
            fold=fold,
            p_genes=len(observed),
            hidden=len(hidden),
            chance=truth.perturbed.mean(axis=None),
        )

    splits = [*hidden_samples(observed, comparison.folds, comparison.repeats, settings.seed, units)]
    # Both are set for the whole process, so that no split restores them under another.
    with threadpool_limits(1), catch_warnings():
        filterwarnings("ignore", module="sklearn.neural_network")
        tables = in_threads(run, enumerate(splits), at_once)
        return pd.concat(with_progress(tables, len(splits), "Comparing methods"), ignore_index=True)


def compare_briefly(data: Data, out_of_fold: pd.DataFrame, settings: NempiSettings) -> pd.DataFrame:
    """A fit's `out_of_fold` scores beside one baseline's, by method, pooled over the folds.

    NEMπ is not fitted again, and nothing reads log odds.
    """
    task, observed, units = _whole_task(data, settings, BaselineSettings.most_genes)
    observed = _with_few_others(observed, settings.seed)
    task = replace(task, features=_few_features(task.features[observed.columns], task.genes))
    splits = [
        part for *_, part in hidden_samples(observed, settings.folds, 1, settings.seed, units)
    ]
    held_out = [
        direct_scores(BRIEF_BASELINE, _without(task, hidden), settings.seed)[hidden]
        for hidden in with_progress(splits, len(splits), "Fitting the baseline")
    ]
    baseline = pd.concat(held_out, axis=1)
    own = out_of_fold.reindex_like(baseline)
    truth = _known(observed[baseline.columns], task).where(own.notna())
    scores = {NEMPI + settings.method: own.fillna(0), BRIEF_BASELINE: baseline}
    precisions = {method: average_precision(truth, values) for method, values in scores.items()}
    table = pd.Series(precisions).rename_axis("method").to_frame("ap_hidden_direct")
    return table.assign(chance=truth.mean(axis=None), p_genes=len(truth), hidden=truth.shape[1])


def _whole_task(
    data: Data, settings: NempiSettings, most_genes: int
) -> tuple[Task, pd.DataFrame, pd.Series]:
    """The task with all labels visible; those labels as a matrix; and what is hidden together."""
    normalised, cohort, preparation = data.normalised, data.cohort, data.preparation
    assert normalised is not None
    assert preparation is not None
    assert cohort is not None
    features = normalised if data.is_expression else normalised[data.values.columns]
    genes = align(features, data.labels, settings.genes, None, "expression").p_genes.tolist()
    observed = label_matrix(data.labels, genes, features.columns[has_values(features.to_numpy())])
    observed = observed[observed.index.isin(observed.sum(axis=1).nlargest(most_genes).index)]
    genes = observed.index.tolist()
    confounders = confounders_of(normalised, data.labels, cohort.samples, cohort.assay, genes)
    units = pd.Series(confounders.units, normalised.columns)
    expression = None
    if not NempiSettings(recipe=preparation.normaliser.recipe).reads_log_odds:
        expression = replace(
            data, values=normalised, preparation=replace(preparation, log_odds=None)
        )
    patients = units if cohort.assay == "bulk" else None
    task = Task(features, data.values, data.labels, genes, expression=expression, units=patients)
    return task, observed, units


def _without(task: Task, hidden: pd.Index) -> Task:
    return replace(task, labels=task.labels[~task.labels["sample"].isin(hidden)])


def _known(observed: pd.DataFrame, task: Task) -> pd.DataFrame:
    return observed.mask(unknown_matrix(task.labels, task.genes, observed.columns))


def _with_few_others(observed: pd.DataFrame, seed: int) -> pd.DataFrame:
    """All samples with a compared P-gene, and a random part of the others."""
    others = observed.columns[~observed.any()]
    return observed.drop(columns=others[random_ranks(others, seed) >= MOST_OTHER_SAMPLES])


def _few_features(features: pd.DataFrame, genes: list[str]) -> pd.DataFrame:
    """Keep the most variable genes and the P-genes' transcripts, if genes and samples are many."""
    if min(features.shape) <= MOST_FEATURES:
        return features
    is_kept = features.var(axis=1).rank(method="first", ascending=False) <= MOST_FEATURES
    own = own_transcripts(pd.Index(genes), features.index)
    return features[is_kept | np.isin(np.arange(len(features)), own)]
