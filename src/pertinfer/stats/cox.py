"""Cox's proportional hazards model, for many variables at once.

A patient with the variable x and the confounders z has the hazard h₀(t) exp(βx + γᵀz). Each
variable gets a model of its own, whose partial likelihood is maximised by Newton's method. Ties
follow Efron (1977): after j of d tied events, the risk set has lost j/d of each of those patients.

Newton's equations are solved by conjugate gradients, which need only products with the information.
The confounders' own model, fitted once, gives the start and the preconditioner. The work therefore
grows with the number of confounders, and not with its square.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pertinfer.data.blocks import Floats, block_slices
from pertinfer.stats.regression import Estimates

_MOST_STEPS, _TOLERANCE = 25, 1e-6  # Newton's method stops once no slope moves by this much
_RESIDUAL = 1e-4  # conjugate gradients stop at this share of the first residual
_RIDGE = 1e-3  # keeps the hazard finite in a group without events
_TINY = np.finfo(float).tiny
_WORKING_ROWS = 32  # a block is cut so that its arrays of patients stay in the cache


class CoxFit(NamedTuple):
    log_hazard_ratios: Estimates
    log_likelihoods: Floats


def fit_cox(variables: Floats, time: Floats, event: Floats, basis: Floats) -> CoxFit:
    """Fit each row of `variables`. `basis` holds orthonormal confounders, patients by columns."""
    # With the longest times first, and the censored first among ties, each risk set is a prefix.
    order = np.lexsort((event, -time))
    keys, event = -time[order], event[order]
    events = np.flatnonzero(event)
    # Each event's tied events are the patients from `start` up to, but not including, `stop`.
    start = events[np.searchsorted(keys[events], keys[events])]
    stop = np.searchsorted(keys, keys[events], side="right")
    gone = (events - start) / (stop - start)
    shares = np.concatenate([1 - gone, gone * (start > 0)])
    places = np.tile(np.arange(len(events)), 2), np.concatenate([stop, start.clip(1)]) - 1
    held = (basis - basis.mean(axis=0))[order] * np.sqrt(len(time))
    patients = _Patients(event, held, csr_array((shares, places), (len(events), len(time))))

    unit = np.eye(held.shape[1] + 1)
    null = _Models(patients, np.zeros((1, len(time))), np.zeros((1, len(unit))))
    null = null.fitted(unit[None])
    shared = null.information_times(unit)
    rows = variables[:, order] - variables.mean(axis=1, keepdims=True)
    effects, variances, log_likelihoods = np.empty((3, len(rows)))
    for block in block_slices(len(rows), _WORKING_ROWS * len(time)):
        first = np.tile(unit[0], (len(rows[block]), 1))
        models = _Models(patients, rows[block], null.slopes)
        information = np.tile(shared, (len(first), 1, 1))
        information[:, 0] = information[:, :, 0] = models.information_times(first)
        models = models.fitted(inverse := np.linalg.inv(information))
        effects[block], variances[block] = models.slopes[:, 0], models.solve(first, inverse)[:, 0]
        log_likelihoods[block] = np.log(models.risk[:, events] / models.at_risk).sum(axis=1)
    return CoxFit(Estimates(effects, np.sqrt(variances), np.inf), log_likelihoods)


class _Patients(NamedTuple):
    """The patients, with the longest times first."""

    event: Floats
    held: Floats
    # Events by patients: each risk set is a weighted sum of the prefixes that end at two patients.
    ends: csr_array

    def over_risk_sets(self, values: Floats) -> Floats:
        """Sum values of the patients over each event's risk set."""
        return values.cumsum(axis=1) @ self.ends.T

    def while_at_risk(self, values: Floats) -> Floats:
        """Sum values of the events over those for which each patient is at risk."""
        return (values @ self.ends)[:, ::-1].cumsum(axis=1)[:, ::-1]


class _Models:
    """A model for each row of `variables`, at its row of `slopes`, which holds β and then γ."""

    def __init__(self, patients: _Patients, variables: Floats, slopes: Floats) -> None:
        self.patients, self.variables, self.slopes = patients, variables, slopes
        self.risk = np.exp(self._design_times(slopes))
        self.at_risk = patients.over_risk_sets(self.risk)
        self.hazards = patients.while_at_risk(1 / self.at_risk)

    def _design_times(self, slopes: Floats) -> Floats:
        return slopes[:, :1] * self.variables + slopes[:, 1:] @ self.patients.held.T

    def _times_design(self, weights: Floats) -> Floats:
        return np.column_stack([np.vecdot(weights, self.variables), weights @ self.patients.held])

    def information_times(self, directions: Floats) -> Floats:
        change = self._design_times(directions)
        sums = self.patients.over_risk_sets(self.risk * change)
        centred = self.hazards * change - self.patients.while_at_risk(sums / self.at_risk**2)
        return self._times_design(self.risk * centred) + _RIDGE * directions

    def solve(self, right: Floats, rough_inverse: Floats) -> Floats:
        """Multiply by the inverse of the information, by preconditioned conjugate gradients."""
        solution, direction = np.zeros_like(right), np.vecdot(rough_inverse, right[:, None])
        size = first_size = np.vecdot(right, direction)[:, None]
        for _ in range(2 * right.shape[1]):
            product = self.information_times(direction)
            length = size / (np.vecdot(direction, product)[:, None] + _TINY)
            solution, right = solution + length * direction, right - length * product
            rough = np.vecdot(rough_inverse, right[:, None])
            before, size = size, np.vecdot(right, rough)[:, None]
            if (size <= _RESIDUAL**2 * first_size).all():
                break
            direction = rough + size / (before + _TINY) * direction
        return solution

    def fitted(self, rough_inverse: Floats) -> "_Models":
        models = self
        for _ in range(_MOST_STEPS):
            unexpected = self.patients.event - models.risk * models.hazards
            gradient = models._times_design(unexpected) - _RIDGE * models.slopes
            step = models.solve(gradient, rough_inverse)
            step /= np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
            models = _Models(self.patients, self.variables, models.slopes + step)
            if np.abs(step).max() < _TOLERANCE:
                break
        return models
