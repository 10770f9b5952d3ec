"""What the baselines share: training labels, folds and scaling."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.stats.scaling import fit_scaling

Matrix = NDArray[np.floating]
Mask = NDArray[np.bool_]

# Smaller than this, relative to the largest eigenvalue, is rounding error.
_NEGLIGIBLE = 1e-12
# In standard deviations. A discriminant that fails on held-out samples still ranks, faintly.
_LEAST_SEPARATION = 0.05


class Training(NamedTuple):
    """The labelled rows of the features, and their labels: those rows by P-genes."""

    rows: NDArray[np.intp]
    targets: Mask
    # All samples by P-genes by standardised features that are likelier than a gene to matter.
    favoured: Matrix | None = None

    def favoured_features(self, samples: int) -> Matrix:
        none = np.zeros((samples, self.targets.shape[1], 0))
        return none if self.favoured is None else self.favoured

    def label_sets(self) -> tuple[Mask, NDArray[np.intp]]:
        """The distinct rows of the targets, and which of them each sample has."""
        return np.unique(self.targets, axis=0, return_inverse=True)


def each_gene(training: Training, samples: int, score: Callable[[Mask], Matrix]) -> Matrix:
    """Fit one binary model per P-gene. Where all labels agree, that label is the answer."""
    return np.column_stack(
        [
            score(target) if 0 < target.sum() < len(target) else np.full(samples, float(target[0]))
            for target in training.targets.T
        ]
    )


def standardise(features: Matrix, reference: Matrix) -> Matrix:
    """Scale by each gene's mean and deviation in `reference`; constant genes become zero."""
    return fit_scaling(reference.T, ddof=1).apply(features.T).T


def principal_components(features: Matrix, rows: NDArray[np.intp]) -> Matrix:
    """All samples, standardised, on all principal axes of `rows`.

    An L2-penalised linear model predicts the same from these as from the genes, and they are no
    more than there are training samples.
    """
    scaled = standardise(features, features)
    scaled -= scaled[rows].mean(axis=0)
    train = scaled[rows]
    if train.shape[1] <= len(train):
        return scaled @ np.linalg.eigh(train.T @ train)[1]
    products = scaled @ train.T
    squares, axes = np.linalg.eigh(products[rows])
    return products @ (
        axes / np.sqrt(np.where(squares > _NEGLIGIBLE * squares[-1], squares, np.inf))
    )


def best_settings(losses: Matrix) -> NDArray[np.intp]:
    """Each P-gene's best row of settings by P-genes.

    The mean over P-genes counts as much as its own loss, which steadies those with few labels.
    """
    return (losses + losses.mean(axis=1, keepdims=True)).argmin(axis=0)


def calibrated_losses(held_out: Matrix, targets: Mask) -> Matrix:
    """Settings by P-genes: the log loss of held-out scores, settings by samples by P-genes."""
    signs = np.where(targets, -1, 1)
    margins = (signs * calibrated(scores, targets, scores) for scores in held_out)
    return np.array([np.logaddexp(0, margin).sum(axis=0) for margin in margins])


def calibrated(held_out: Matrix, targets: Mask, scores: Matrix) -> Matrix:
    """Log odds of `scores` under two normal densities of one width, fitted to held-out scores."""
    positives, negatives = targets.sum(axis=0), (~targets).sum(axis=0)
    high = (held_out * targets).sum(axis=0) / np.maximum(positives, 1)
    low = (held_out * ~targets).sum(axis=0) / np.maximum(negatives, 1)
    # One pseudo-sample with the spread of all keeps the width above zero.
    within = ((held_out - np.where(targets, high, low)) ** 2).sum(axis=0) + held_out.var(axis=0)
    variance = within / len(targets)
    spread = np.sqrt(np.where(variance > _NEGLIGIBLE**2, variance, np.inf))
    separation = np.maximum((high - low) / spread, _LEAST_SEPARATION)
    prior = np.log((positives + 0.5) / (negatives + 0.5))
    return separation * (scores - (high + low) / 2) / spread + prior
