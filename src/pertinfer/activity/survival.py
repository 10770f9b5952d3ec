"""Cox's proportional hazards, for many activities at once. Ties follow Breslow."""

import numpy as np

from pertinfer.preprocess.matrices import Floats
from pertinfer.threads import blocks

_STEPS, _TOLERANCE = 25, 1e-6
_RIDGE = 1e-3  # keeps the hazard finite in a group without events
_NUMBERS_AT_ONCE = 4_000_000


def cox_effects(
    activities: Floats, time: Floats, event: Floats, basis: Floats
) -> tuple[Floats, Floats]:
    """Per row: the log hazard ratio per standard deviation, and its standard error.

    basis: of the confounders, samples by columns. Each row gets a model of its own with them.
    """
    order = np.argsort(-time, kind="stable")
    # With the longest times first, those at risk at a time are all up to its last tie.
    last = np.searchsorted(-time[order], -time[order], side="right") - 1
    first = np.searchsorted(-time[order], -time[order], side="left")
    event, held = event[order], (basis - basis.mean(axis=0))[order] * np.sqrt(len(time))
    rows = activities[:, order] - activities.mean(axis=1, keepdims=True)
    rows /= rows.std(axis=1, keepdims=True) + 1e-12
    effects, errors, width = np.empty(len(rows)), np.empty(len(rows)), held.shape[1] + 1
    for block in blocks(len(rows), max(_NUMBERS_AT_ONCE // (len(time) * width), 1)):
        own = rows[block, :, None]
        design = np.concatenate([own, np.broadcast_to(held, (len(own), *held.shape))], axis=2)
        slopes = np.zeros((len(own), width, 1))
        for _ in range(_STEPS):
            risk = np.exp(design @ slopes)
            at_risk = risk.cumsum(axis=1)[:, last]
            means = ((risk * design).cumsum(axis=1)[:, last] / at_risk)[:, event > 0]
            expected = risk * (event[:, None] / at_risk)[:, ::-1].cumsum(axis=1)[:, ::-1][:, first]
            transposed = design.transpose(0, 2, 1)
            information = transposed @ (expected * design) - means.transpose(0, 2, 1) @ means
            information += _RIDGE * np.eye(width)
            step = np.linalg.solve(
                information, transposed @ (event[:, None] - expected) - _RIDGE * slopes
            )
            slopes += step / np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
            if np.abs(step[:, 0]).max() < _TOLERANCE:
                break
        effects[block], errors[block] = (
            slopes[:, 0, 0],
            np.sqrt(np.linalg.inv(information)[:, 0, 0]),
        )
    return effects, errors
