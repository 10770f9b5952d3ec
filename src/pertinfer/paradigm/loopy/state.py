"""The messages and beliefs of the samples now in the lanes, and a sample's way in and out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.kernels import kernel
from pertinfer.paradigm.lanes import aligned_empty
from pertinfer.paradigm.loopy.plan import Wiring

Floats = NDArray[np.float64]

LANES = 4  # samples that one instruction works on


class State(NamedTuple):
    """The arrays that the sweeps work on. The last axis of each is the lanes."""

    message: Floats  # messages × 3, each summing to one
    belief: Floats  # variables × 3, up to a scale; logarithms where `Wiring.in_logs`
    drift: Floats  # per variable: the summed changes of the messages to it
    absorbed: Floats  # per factor: how much of its variables' drift its messages reflect
    residuals: Floats  # per factor: the summed residuals of its updates, until cleared
    cavity: Floats  # scratch for one factor: its variables × 3
    proposal: Floats  # likewise: its undamped messages
    forward: Floats  # scratch per trellis node: the probability of passing through it
    backward: Floats  # likewise: the factor's expected value from there on


def allocate_state(wiring: Wiring) -> State:
    variables, messages = len(wiring.in_logs), len(wiring.target)
    widest = int(np.diff(wiring.start).max(initial=0))
    nodes = int(wiring.layer_end.max(initial=0)) + 3
    return State(
        message=_aligned_ones(messages, 3),
        belief=_aligned_ones(variables, 3),
        drift=_aligned_ones(variables),
        absorbed=_aligned_ones(variables),
        residuals=_aligned_ones(variables),
        cavity=_aligned_ones(widest, 3),
        proposal=_aligned_ones(widest, 3),
        forward=_aligned_ones(nodes),
        backward=_aligned_ones(nodes),
    )


def _aligned_ones(*shape: int) -> Floats:
    array = aligned_empty((*shape, LANES))
    array.fill(1)
    return array


@kernel
def restart_lane(wiring: Wiring, state: State, lane: int, evidence: Floats) -> None:
    """Rebuild a lane's beliefs from its messages, and make every factor due for an update."""
    for variable in range(len(evidence)):
        state.drift[variable, lane], state.absorbed[variable, lane] = 0.0, -1.0
        for own in range(3):
            weight = evidence[variable, own]
            in_logs = wiring.in_logs[variable]
            state.belief[variable, own, lane] = np.log(weight) if in_logs else weight
    for message, variable in enumerate(wiring.target):
        for own in range(3):
            if wiring.in_logs[variable]:
                state.belief[variable, own, lane] += np.log(state.message[message, own, lane])
            else:
                state.belief[variable, own, lane] *= state.message[message, own, lane]


def read_marginals(wiring: Wiring, state: State, lane: int) -> Floats:
    """The normalised beliefs of one lane, as variables × 3."""
    belief = state.belief[..., lane].copy()
    logarithms = belief[wiring.in_logs]
    belief[wiring.in_logs] = np.exp(logarithms - logarithms.max(axis=1, keepdims=True))
    return belief / np.einsum("vs->v", belief)[:, None]


@kernel
def bethe_log_z(wiring: Wiring, messages: Floats, evidence: Floats, marginals: Floats) -> float:
    """The sum of ln Z over factors and variables, less that over edges, at a fixed point.

    There a factor's Z equals that of the edge to its child, so both are left out. A variable's
    Z is its evidence times its messages over its marginal, in any state: the likeliest is used.
    An edge's Z is 1 / Σ (marginal / message).
    """
    log_z = 0.0
    for factor in range(len(evidence)):
        for message in range(wiring.start[factor], wiring.start[factor + 1]):
            variable = wiring.target[message]
            likeliest, inverse_edge_z = 0, 0.0
            for own in range(3):
                inverse_edge_z += marginals[variable, own] / messages[message, own]
                if marginals[variable, own] > marginals[variable, likeliest]:
                    likeliest = own
            if variable == factor:
                weight = evidence[variable, likeliest] / marginals[variable, likeliest]
            else:
                weight = inverse_edge_z
            log_z += np.log(weight * messages[message, likeliest])
    return log_z
