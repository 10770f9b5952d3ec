"""L2-penalised logistic regression per P-gene on standardised genes, tuned by cross-validation.

The model is logit P(perturbed | x) = a + wᵀx, fitted with the penalty λ|w|² / 2. The P-gene's own
transcript and the depth, the *favoured* features, have a λ of their own.

This is scikit-learn's `LogisticRegression`, with its solver, SciPy's L-BFGS. All P-genes are fitted
in one call, along a path of penalties, since tuning takes some fifty fits of each. With a warm-
started `LogisticRegression` for each fit, the method takes 8 to 27 times as long on the paper's
simulations, 2 to 7 times on the default run's data and 2.6 times on BRCA.
"""

from collections.abc import Callable

import numpy as np

from pertinfer.baselines.training import (
    Mask,
    Matrix,
    Training,
    best_settings,
    principal_components,
)
from pertinfer.stats.folds import FOLDS, stratified_folds

# Per gene in the features, strongest first.
_PENALTIES = np.logspace(2, -4, 13)
# Of favoured features. The first is used along the path, and the last leaves them ordinary.
_FAVOURED_PENALTIES = np.array([4.0, 40.0, 1e9])
# The path ends once no P-gene's best penalty is among this many last ones.
_PATIENCE = 2
# A positive and a negative sample of this weight stand at the mean, so that the intercept is
# finite in a fold without positives.
PSEUDO_WEIGHT = 0.5
_GRADIENT_TOLERANCE = 1e-3  # at which L-BFGS stops


def predict(features: Matrix, training: Training, seed: int) -> Matrix:
    from scipy.special import expit

    components = principal_components(features, training.rows)
    favoured = training.favoured_features(len(features))
    favoured = favoured - favoured[training.rows].mean(axis=0)
    _, genes, each = favoured.shape
    shared = np.column_stack([np.ones(len(components)), components])
    design = np.hstack([shared, favoured.reshape(len(shared), -1)])
    is_own = np.eye(genes, dtype=bool).repeat(each, axis=0)

    def ridge(penalty: Matrix | float, lower: Matrix | float) -> Matrix:
        of_genes = np.broadcast_to(penalty, (shared.shape[1], genes))
        return np.vstack([of_genes, np.where(is_own, lower, _FAVOURED_PENALTIES[-1])])

    train, targets = design[training.rows], training.targets
    loss = _held_out_loss(train, targets, seed)
    path, losses = _PENALTIES * features.shape[1], []
    for penalty in path:
        losses.append(loss(ridge(penalty, _FAVOURED_PENALTIES[0])))
        best = best_settings(np.array(losses))
        if best.max() < len(losses) - _PATIENCE:
            break
    lower = _FAVOURED_PENALTIES[:1]
    if each:
        weaker = [loss(ridge(path[best], other)) for other in _FAVOURED_PENALTIES[1:]]
        lower = _FAVOURED_PENALTIES[best_settings(np.array([np.choose(best, losses), *weaker]))]
    start = np.zeros((design.shape[1], genes))
    return expit(design @ fit(train, targets, ridge(path[best], lower), start))


def _held_out_loss(design: Matrix, targets: Mask, seed: int) -> Callable[[Matrix], Matrix]:
    """A function from penalties to each P-gene's log loss, which starts from its last fit."""
    folds = stratified_folds(targets, FOLDS, np.random.default_rng(seed))
    weights = np.zeros((len(folds), design.shape[1], targets.shape[1]))

    def loss(penalty: Matrix) -> Matrix:
        margins = np.empty(targets.shape)
        for fold, warm in zip(folds, weights, strict=True):
            warm[:] = fit(design[~fold], targets[~fold], penalty, warm)
            margins[fold] = design[fold] @ warm
        return np.logaddexp(0, np.where(targets, -margins, margins)).sum(axis=0)

    return loss


def fit(design: Matrix, targets: Mask, penalty: Matrix | float, start: Matrix) -> Matrix:
    """Fit the weights, columns of `design` by P-genes. The first is the unpenalised intercept."""
    from scipy.optimize import minimize

    origin = np.eye(1, design.shape[1])
    design = np.vstack([design, origin, origin])
    genes = targets.shape[1]
    signs = np.vstack([np.where(targets, -1.0, 1.0), -np.ones(genes), np.ones(genes)])
    counts = np.append(np.ones(len(targets)), [PSEUDO_WEIGHT] * 2)
    ridge = (1 - origin.T) * penalty
    # The columns are nearly orthogonal, so scaling by the Hessian's diagonal nearly whitens it.
    rate = (targets.sum(axis=0) + PSEUDO_WEIGHT) / counts.sum()
    scale = (np.outer((design**2).sum(axis=0), rate * (1 - rate)) + ridge) ** -0.5

    def loss_and_gradient(scaled: Matrix) -> tuple[float, Matrix]:
        weights = scaled.reshape(scale.shape) * scale
        errors = signs * (design @ weights)
        losses = np.maximum(errors, 0) + np.log1p(np.exp(-np.abs(errors)))
        slopes = counts[:, None] * signs * np.exp(errors - losses)
        loss = (counts @ losses).sum() + (ridge * weights**2).sum() / 2
        return loss, (scale * (design.T @ slopes + ridge * weights)).ravel()

    options = {"gtol": _GRADIENT_TOLERANCE, "maxcor": 5}
    found = minimize(
        loss_and_gradient, (start / scale).ravel(), jac=True, method="L-BFGS-B", options=options
    )
    return found.x.reshape(scale.shape) * scale
