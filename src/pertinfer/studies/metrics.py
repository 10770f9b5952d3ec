"""Scores of a prediction against the truth. Tables are matched by name, on the truth's entries."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.errors import InputError, examples
from pertinfer.nempi import ranking
from pertinfer.nempi.estimate import NULL_PARENT
from pertinfer.nempi.network.closure import close

# The authors' curve has these thresholds, and this precision where nothing is called.
_PAPER_THRESHOLDS = np.concatenate([[2], np.linspace(0, 1, 100)[::-1], [-1]])
_PRECISION_OF_NO_CALLS = 0.5


def average_precision(truth: pd.DataFrame, scores: pd.DataFrame) -> float:
    """Average precision over all entries pooled, tied scores together; NaN without a positive."""
    return ranking.average_precision(*_pooled(truth, scores))


def paper_area(truth: pd.DataFrame, scores: pd.DataFrame) -> float:
    """The paper's area under the precision-recall curve; NaN without a positive.

    It takes precision as 0.5 where nothing is called, so a perfect 0/1 prediction scores 0.75,
    unless rounding lifts an entry above one. Use it only to set results beside the paper's.
    """
    positive, values = _pooled(truth, scores)
    if not positive.any():
        return np.nan
    hits = ranking.count_above(values[positive], _PAPER_THRESHOLDS, inclusive=False)
    calls = ranking.count_above(values, _PAPER_THRESHOLDS, inclusive=False)
    precision = np.where(calls > 0, hits / np.maximum(calls, 1), _PRECISION_OF_NO_CALLS)
    return float(np.trapezoid(precision, hits / positive.sum()))


def network_accuracy(truth: pd.DataFrame, phi: pd.DataFrame) -> float:
    """The share of ordered pairs of P-genes on which the two closures agree."""
    truth = truth[truth.index]
    size = len(truth)
    differing = np.count_nonzero(close(truth.to_numpy()) != close(_aligned(truth, phi)))
    return 1 - differing / max(size * (size - 1), 1)


def attachment_accuracy(truth: pd.Series, theta: pd.Series, p_genes: pd.Index) -> float:
    """The share of E-genes with the right parent: the null one, if theirs is not in `p_genes`."""
    _require(truth.index, theta.index)
    expected = truth.where(truth.isin(p_genes), NULL_PARENT)
    return float((expected == theta.reindex(truth.index)).mean())


def _require(names: pd.Index, available: pd.Index) -> None:
    if len(absent := names.difference(available)):
        raise InputError(f"The prediction lacks {examples(absent)}. Cut the truth to its entries.")


def _aligned(truth: pd.DataFrame, prediction: pd.DataFrame) -> NDArray[np.float64]:
    _require(truth.index, prediction.index)
    _require(truth.columns, prediction.columns)
    values = prediction.reindex_like(truth).to_numpy(dtype=float)
    if np.isnan(values).any():
        raise InputError("The prediction has missing values. Fill them, or cut the truth.")
    return values


def _pooled(truth: pd.DataFrame, scores: pd.DataFrame) -> tuple[NDArray[np.bool_], NDArray]:
    known = truth.notna().to_numpy(bool)
    return truth.to_numpy()[known] > 0, _aligned(truth, scores)[known]
