"""Regression on one variable of interest, with confounders held fixed.

For a response y, a variable x and a design Z of confounders that includes the intercept,

    y = βx + Zγ + ε.

By the Frisch-Waugh-Lovell theorem, the least-squares β is the slope of y on x once both have lost
their projections on Z. So Z is decomposed once, and serves any number of responses and variables.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, stdtr, stdtrit

from pertinfer.data.blocks import Floats

ROUNDING = 1e-10  # what a projection may leave of a vector that lies in its span
_RIDGE = 1e-2  # keeps the odds finite in a group without the label


class Estimates(NamedTuple):
    """Effects with their standard errors, and the degrees of freedom of their t statistics."""

    effects: Floats
    errors: Floats
    freedom: float | Floats

    def t_values(self) -> Floats:
        return self.effects / self.errors

    def p_values(self) -> Floats:
        return 2 * stdtr(self.freedom, -np.abs(self.t_values()))

    def columns(self) -> dict[str, Floats]:
        margin = self.errors * stdtrit(self.freedom, 0.975)
        bounds = {"lower_95": self.effects - margin, "upper_95": self.effects + margin}
        return {"effect": self.effects, **bounds, "p_value": self.p_values()}


def orthonormal_basis(design: Floats) -> Floats:
    """Orthonormal columns that span those of the design, which may be collinear."""
    vectors, lengths, _ = np.linalg.svd(design, full_matrices=False)
    return vectors[:, lengths > 1e-8 * lengths[0]]


def residuals(values: NDArray, basis: Floats) -> Floats:
    """What the confounders leave of `values`, whose last axis is the samples."""
    return values - values @ basis @ basis.T


def adjusted_slopes(
    responses: Floats, variable: NDArray, basis: Floats, *, robust: bool = False
) -> Estimates:
    """Estimate β. The samples lie along the last axis, and the other axes are broadcast.

    basis: the `orthonormal_basis` of the confounders.
    robust: whether each sample has a variance of its own (the HC2 standard error). For two groups
        and no confounder but the intercept, t is then Welch's and not Student's.
    """
    y, x = residuals(responses, basis), residuals(variable, basis)
    y[np.abs(y) < ROUNDING] = 0
    freedom = max(len(basis) - basis.shape[1] - 1, 1)
    x_squares = np.maximum(np.vecdot(x, x), ROUNDING)
    slopes = np.vecdot(x, y) / x_squares
    if robust:
        one_less_leverage = 1 - np.square(basis).sum(axis=1) - x * x / x_squares[..., None]
        terms = x * (y - slopes[..., None] * x)
        variances = np.vecdot(terms, terms / np.maximum(one_less_leverage, ROUNDING)) / x_squares**2
    else:
        variances = (np.vecdot(y, y) / x_squares - slopes**2) / freedom
    return Estimates(slopes, np.sqrt(np.maximum(variances, ROUNDING**2)), freedom)


def welch_t(values: Floats, group: NDArray[np.bool_]) -> Floats:
    """The robust t of `adjusted_slopes` for a group and no confounder, in a quicker closed form."""
    values = values - values.mean(axis=-1, keepdims=True)
    means, variances = [], []
    for members in (group, ~group):
        size = members.sum(axis=-1)
        means.append(np.einsum("...s,...s->...", values, members) / size)
        squares = np.einsum("...s,...s->...", values**2, members) / size
        variances.append((squares - means[-1] ** 2) / (size - 1))
    return (means[0] - means[1]) / np.sqrt(np.maximum(variances[0] + variances[1], ROUNDING))


def label_log_odds(design: Floats, label: NDArray, new: Floats | None = None) -> Floats:
    """The log odds of a label from the confounders alone, by logistic regression.

    They are those of the fitted samples, or of the rows of the `new` design.
    """
    slopes, ridge = np.zeros(design.shape[1]), np.full(design.shape[1], _RIDGE)
    for _ in range(30):
        chance = expit(design @ slopes)
        curvature = (design.T * chance * (1 - chance)) @ design + np.diag(ridge)
        step = np.linalg.solve(curvature, design.T @ (label - chance) - ridge * slopes)
        slopes += step / max(1, np.abs(design @ step).max() / 4)
        if np.abs(step).max() < 1e-6:
            break
    return (design if new is None else new) @ slopes
