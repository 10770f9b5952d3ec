"""An elastic net per P-gene on standardised genes, tuned and calibrated by cross-validation.

For the labels y of n samples, it minimises |y − a − Xw|² / 2n + λ (ρ |w|₁ + (1 − ρ) |w|² / 2). The
squared error, as in `lda`, makes this a sparse discriminant. Its whole path by coordinate descent
costs less than one logistic fit by scikit-learn's `saga`.
"""

from itertools import product

import numpy as np

from pertinfer.baselines.training import (
    Mask,
    Matrix,
    Training,
    calibrated,
    calibrated_losses,
    standardise,
)
from pertinfer.stats.folds import FOLDS, stratified_folds

_L1_RATIOS = (0.9, 0.1)  # nearly the lasso, and nearly ridge regression
# As shares of the least penalty that leaves every slope zero.
_PENALTIES = np.geomspace(0.8, 0.05, 9)
# A favoured feature is multiplied by one of these, which lowers its penalty.
_FAVOURS = (1.0, 4.0)
# Each fit sees the genes that correlate most with its own training labels.
_MOST_GENES = 500
_TOLERANCE, _MOST_SWEEPS = 3e-3, 10_000  # of coordinate descent


def predict(features: Matrix, training: Training, seed: int) -> Matrix:
    from scipy.special import expit

    scaled, targets = standardise(features, features), training.targets
    favoured = training.favoured_features(len(features))
    favours = _FAVOURS if favoured.any() else _FAVOURS[:1]
    settings = list(product(favours, _L1_RATIOS))
    held_out = np.zeros((len(settings), len(_PENALTIES), *targets.shape))
    for fold in stratified_folds(targets, FOLDS, np.random.default_rng(seed)):
        fits = _Fits(scaled, favoured, training.rows[~fold], targets[~fold])
        for gene in range(targets.shape[1]):
            held_out[:, :, fold, gene] = fits.scores(gene, settings, training.rows[fold])
    losses = np.array([calibrated_losses(paths, targets) for paths in held_out])
    fits, everyone = _Fits(scaled, favoured, training.rows, targets), np.arange(len(scaled))
    scores, chosen = np.empty((len(scaled), targets.shape[1])), np.empty(targets.shape)
    for gene in range(targets.shape[1]):
        setting, penalty = np.unravel_index(losses[..., gene].argmin(), losses.shape[:2])
        scores[:, gene] = fits.scores(gene, [settings[setting]], everyone)[0, penalty]
        chosen[:, gene] = held_out[setting, penalty, :, gene]
    return expit(calibrated(chosen, targets, scores))


class _Fits:
    """Paths of penalties on one set of training samples."""

    def __init__(self, scaled: Matrix, favoured: Matrix, rows: np.ndarray, targets: Mask) -> None:
        self._scaled, self._favoured, self._rows = scaled, favoured, rows
        self._labels = targets - targets.mean(axis=0)
        self._strengths = np.abs(self._labels.T @ scaled[rows])

    def scores(self, gene: int, settings: list[tuple[float, float]], rows: np.ndarray) -> Matrix:
        """The scores without the intercept, as settings by penalties by `rows`."""
        from sklearn.linear_model import enet_path

        kept = np.argsort(-self._strengths[gene], kind="stable")[:_MOST_GENES]
        train, new = (
            np.hstack([self._favoured[part, gene], self._scaled[np.ix_(part, kept)]])
            for part in (self._rows, rows)
        )
        centre, labels = train.mean(axis=0), self._labels[:, gene].copy()
        train, new = np.asfortranarray(train - centre), new - centre
        gram, sums = train.T @ train, labels @ train
        scores = np.zeros((len(settings), len(_PENALTIES), len(rows)))
        if not (highest := np.abs(sums).max() / len(train)) > 1e-12:
            return scores
        for own, (favour, ratio) in zip(scores, settings, strict=True):
            weights = np.where(np.arange(len(sums)) < self._favoured.shape[2], favour, 1)
            slopes = enet_path(
                train * weights,
                labels,
                l1_ratio=ratio,
                alphas=_PENALTIES * highest / ratio,
                precompute=gram * weights * weights[:, None],
                Xy=sums * weights,
                check_input=False,
                tol=_TOLERANCE,
                max_iter=_MOST_SWEEPS,
            )[1]
            own[:] = (slopes.T * weights) @ new.T
        return scores
