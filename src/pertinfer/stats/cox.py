"""Cox's proportional hazards model, for many variables at once.

A patient with the variable x and the confounders z has the hazard h₀(t) exp(βx + γᵀz). Each
variable gets a model of its own, whose partial likelihood is maximised by Newton's method. Ties
follow Efron (1977): after j of d tied events, the risk set has lost j/d of each of those patients.
"""

from typing import NamedTuple

import numpy as np

from pertinfer.data.blocks import Floats, block_slices
from pertinfer.stats.regression import Estimates

_MOST_STEPS, _TOLERANCE = 25, 1e-6  # Newton's method stops once β moves by less than this
_RIDGE = 1e-3  # keeps the hazard finite in a group without events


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
    gone = ((events - start) / (stop - start))[:, None]

    def over_risk_sets(values: Floats) -> Floats:
        sums = values.cumsum(axis=1)
        return (1 - gone) * sums[:, stop - 1] + gone * (start > 0)[:, None] * sums[:, start - 1]

    def cumulative_hazards(at_risk: Floats) -> Floats:
        """Sum the baseline hazard over the events for which each patient is at risk."""
        steps = np.zeros((len(at_risk), len(time) + 1, 1))
        np.add.at(steps, (slice(None), stop), (1 - gone) / at_risk)
        np.add.at(steps, (slice(None), start), gone / at_risk)
        return steps[:, :0:-1].cumsum(axis=1)[:, ::-1]

    held = (basis - basis.mean(axis=0))[order] * np.sqrt(len(time))
    rows = variables[:, order] - variables.mean(axis=1, keepdims=True)
    (effects, variances, log_likelihoods), width = np.empty((3, len(rows))), held.shape[1] + 1
    for block in block_slices(len(rows), len(time) * width):
        own = rows[block, :, None]
        design = np.concatenate([own, np.broadcast_to(held, (len(own), *held.shape))], axis=2)
        slopes = np.zeros((len(own), width, 1))
        for _ in range(_MOST_STEPS):
            risk = np.exp(design @ slopes)
            at_risk = over_risk_sets(risk)
            means = over_risk_sets(risk * design) / at_risk
            expected = risk * cumulative_hazards(at_risk)
            information = design.mT @ (expected * design) - means.mT @ means
            information += _RIDGE * np.eye(width)
            gradient = design.mT @ (event[:, None] - expected) - _RIDGE * slopes
            step = np.linalg.solve(information, gradient)
            slopes += step / np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
            if np.abs(step[:, 0]).max() < _TOLERANCE:
                break
        effects[block], variances[block] = slopes[:, 0, 0], np.linalg.inv(information)[:, 0, 0]
        log_likelihoods[block] = np.log(risk[:, events] / at_risk).sum(axis=(1, 2))
    return CoxFit(Estimates(effects, np.sqrt(variances), np.inf), log_likelihoods)
