"""The baselines by name, and the one entry point that aligns their inputs."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pertinfer.baselines import (
    elastic_net,
    guess,
    knn,
    lda,
    logistic,
    mice,
    missforest,
    neural_net,
    random_forest,
    svm,
)
from pertinfer.baselines.training import Matrix, Training
from pertinfer.data.p_genes import own_transcripts
from pertinfer.errors import InputError, examples
from pertinfer.preprocess.matrices import row_means
from pertinfer.stats.scaling import standardised

# Each takes features (samples by genes), the training labels and a seed, and gives samples by
# P-genes.
_CLASSIFIERS: dict[str, Callable[..., Matrix]] = {
    "svm": svm.predict,
    "neural_net": neural_net.predict,
    "random_forest": random_forest.predict,
    "logistic": logistic.predict,
    "lda": lda.predict,
    "elastic_net": elastic_net.predict,
}
_IMPUTERS: dict[str, Callable[..., Matrix]] = {
    "missforest": missforest.predict,
    "mice": mice.predict,
    "knn": knn.predict,
    "random": guess.predict,
}
METHODS = (*_CLASSIFIERS, *_IMPUTERS)
# These answer 0 or 1 and keep the training labels; the others give probabilities throughout.
HARD_LABELS = tuple(_IMPUTERS)


def predict(
    method: str,
    features: pd.DataFrame,
    labels: pd.DataFrame,
    seed: int = 0,
    *,
    depths: pd.Series | None = None,
    transcripts: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Scores in [0, 1] that each P-gene is perturbed directly: all samples by P-genes.

    Parameters
    ----------
    method
        One of `METHODS`, such as `logistic`; see docs/baselines.md.
    features
        Samples by genes. A missing value counts as the gene's mean.
    labels
        Training samples by P-genes, 0 or 1. A row may hold several ones, or none.
    seed
        The seed of every random draw.
    depths
        By sample. Their logarithm is a further feature.
    transcripts
        Whether a feature that is named as a P-gene is its transcript. The linear methods penalise
        depth and a P-gene's own transcript less, if that predicts better.
    **options
        The method's own settings.
    """
    if method not in METHODS:
        raise InputError(f"Unknown baseline {method!r}. Choose from {', '.join(METHODS)}.")
    training = _training(features.index, labels)
    values = features.to_numpy(dtype=float)
    places = [own_transcripts(labels.columns, features.columns)] if transcripts else []
    if depths is not None:
        places.append(np.full(labels.shape[1], values.shape[1]))
        values = np.column_stack([values, np.log(depths.where(depths > 0).reindex(features.index))])
    if np.isinf(values).any():
        raise InputError("features: some values are infinite. Cap them, or mark them as missing.")
    if np.isnan(values).any():
        values = np.where(np.isnan(values), np.nan_to_num(row_means(values.T)), values)
    if places and (np.array(places) >= 0).any():
        columns = np.transpose(places)
        favoured = standardised(values.T[columns], ddof=1).transpose(2, 0, 1)
        training = training._replace(favoured=favoured * (columns >= 0))
    scores = (_CLASSIFIERS | _IMPUTERS)[method](values, training, seed, **options).astype(float)
    if method in HARD_LABELS:
        scores[training.rows] = training.targets
    return pd.DataFrame(scores, features.index, labels.columns)


def _training(samples: pd.Index, labels: pd.DataFrame) -> Training:
    if not (samples.is_unique and labels.index.is_unique):
        raise InputError("A sample name is repeated in the features or labels. Merge or rename it.")
    if len(absent := labels.index.difference(samples)):
        raise InputError(f"labels: {examples(absent)} have no features. Give samples as rows.")
    if len(labels) < 2 or labels.empty or not labels.isin([0, 1]).all(axis=None):
        raise InputError("labels: expected at least two samples by P-genes, holding 0 or 1.")
    rows = samples.get_indexer(labels.index)
    return Training(np.sort(rows), labels.to_numpy(dtype=bool)[np.argsort(rows)])
