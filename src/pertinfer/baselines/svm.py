"""A support vector machine per P-gene, on standardised genes.

The kernel is exp(−|x − x'|² / genes), and the cost of the hinge loss is 1. The probability is a
sigmoid of the margin, fitted to held-out margins as Platt (1999) describes.
"""

import numpy as np

from pertinfer.baselines.training import Mask, Matrix, Training, each_gene, standardise
from pertinfer.stats.folds import FOLDS, stratified_folds


def predict(features: Matrix, training: Training, seed: int) -> Matrix:
    from sklearn.metrics.pairwise import rbf_kernel

    scaled = standardise(features, features[training.rows])
    kernel = rbf_kernel(scaled, scaled[training.rows])
    among_training = kernel[training.rows]
    rng = np.random.default_rng(seed)

    def score(target: Mask) -> Matrix:
        held_out = np.empty(len(target))
        for fold in stratified_folds(target[:, None], FOLDS, rng):
            held_out[fold] = _margins(among_training, target, ~fold, among_training)[fold]
        everyone = np.ones(len(target), dtype=bool)
        return _platt(held_out, target, _margins(among_training, target, everyone, kernel))

    return each_gene(training, len(features), score)


def _margins(among_training: Matrix, target: Mask, used: Mask, to_training: Matrix) -> Matrix:
    """The margins of a machine that is fitted to the `used` training samples."""
    from sklearn import config_context
    from sklearn.svm import SVC

    rows, target = np.flatnonzero(used), target[used]
    if target.all() or not target.any():
        return np.full(len(to_training), 1.0 if target[0] else -1.0)
    kernel = among_training if used.all() else among_training[np.ix_(rows, rows)]
    with config_context(assume_finite=True):
        machine = SVC(kernel="precomputed").fit(kernel, target)
    weights = np.zeros(len(used))
    weights[rows[machine.support_]] = machine.dual_coef_[0]
    return to_training @ weights + machine.intercept_


def _platt(held_out: Matrix, target: Mask, margins: Matrix) -> Matrix:
    """A sigmoid fitted to held-out margins, with Platt's (1999) softened labels."""
    from sklearn.linear_model import LogisticRegression

    soft = np.where(target, 1 - 1 / (target.sum() + 2), 1 / ((~target).sum() + 2))
    sigmoid = LogisticRegression(C=np.inf).fit(
        np.tile(held_out, 2)[:, None], np.repeat([1, 0], len(soft)), np.append(soft, 1 - soft)
    )
    return sigmoid.predict_proba(margins[:, None])[:, 1]
