"""Sum-product updates of vote factors, for LANES samples at once.

A triple is a function of a variable's three states. A belief is the product of a variable's
likelihood and all messages to it; a cavity is a belief without one of those messages.
"""

from typing import Any

import numpy as np

from pertinfer.kernels import inlined, kernel
from pertinfer.paradigm.graph import VOTE_NOISE
from pertinfer.paradigm.lanes import (
    Lanes,
    any_above,
    exp,
    if_above,
    lanes_of,
    larger,
    log,
    smaller,
    store,
)
from pertinfer.paradigm.loopy.plan import Indices, Wiring
from pertinfer.paradigm.loopy.state import LANES, Floats, State

Triple = tuple[Lanes, Lanes, Lanes]

load, broadcast = lanes_of(LANES, fused=False)

_FLOOR = VOTE_NOISE / 2  # a vote factor is _FLOOR, plus _EXCESS at the expected state
_EXCESS = 1 - VOTE_NOISE - _FLOOR

# Rows of a sweep's `control`, each with one number per lane.
THRESHOLD = 0  # a factor is passed over unless its inputs have drifted by more than this
STEP = 1  # one minus the damping
RESIDUAL = 2  # written by the sweep: the largest undamped residual that it met


@inlined
def _read(array: Floats, row: int) -> Triple:
    return load(array, 3 * row), load(array, 3 * row + 1), load(array, 3 * row + 2)


@inlined
def _write(array: Floats, row: int, triple: Triple) -> None:
    store(array, 3 * row, triple[0])
    store(array, 3 * row + 1, triple[1])
    store(array, 3 * row + 2, triple[2])


@inlined
def _normalised(triple: Triple) -> Triple:
    scale = 1.0 / (triple[0] + triple[1] + triple[2])
    return triple[0] * scale, triple[1] * scale, triple[2] * scale


@inlined
def _quotient(a: Triple, b: Triple) -> Triple:
    """a / b up to a scale, without dividing."""
    return a[0] * (b[1] * b[2]), a[1] * (b[0] * b[2]), a[2] * (b[0] * b[1])


@inlined
def _distance(a: Triple, b: Triple) -> Lanes:
    """The largest relative change in the odds of two states. It is at least max |a - b|."""
    down, level, up = _quotient(a, b)
    return 1.0 - smaller(smaller(down, level), up) / larger(larger(down, level), up)


@inlined
def _gather_cavities(wiring: Wiring, state: State, first: int, count: int) -> None:
    for place in range(count):
        variable = wiring.target[first + place]
        belief = _read(state.belief, variable)
        if wiring.in_logs[variable]:
            top = larger(larger(belief[0], belief[1]), belief[2])
            belief = exp(belief[0] - top), exp(belief[1] - top), exp(belief[2] - top)
        cavity = _quotient(belief, _read(state.message, first + place))
        _write(state.cavity, place, _normalised(cavity))


@inlined
def _propose(wiring: Wiring, state: State, factor: int, first: int, parents: int) -> None:
    """All of a factor's messages from its cavities, by a pass down its trellis and one back.

    A layer starts where the one before ends; for the first, that is the previous factor's 0.
    """
    successor, offset = wiring.successor, wiring.first_node[factor]
    forward, backward, zero = state.forward, state.backward, broadcast(0.0)
    outcome = np.int64(wiring.layer_end[first + parents - 1])
    for node in range(outcome + 3):
        store(forward, node, zero)
    store(forward, 0, broadcast(1.0))
    for place in range(parents):
        cavity = _read(state.cavity, place)
        for node in range(wiring.layer_end[first + place - 1], wiring.layer_end[first + place]):
            here, row = load(forward, node), np.uint64(offset + node)
            down, level, up = successor[row, 0], successor[row, 1], successor[row, 2]
            store(forward, down, load(forward, down) + here * cavity[0])
            store(forward, level, load(forward, level) + here * cavity[1])
            store(forward, up, load(forward, up) + here * cavity[2])
    for own in range(3):
        store(state.proposal, 3 * parents + own, _FLOOR + _EXCESS * load(forward, outcome + own))
        store(backward, outcome + own, _FLOOR + _EXCESS * load(state.cavity, 3 * parents + own))
    for place in range(parents - 1, -1, -1):
        cavity, total = _read(state.cavity, place), (zero, zero, zero)
        for node in range(wiring.layer_end[first + place - 1], wiring.layer_end[first + place]):
            here, row = load(forward, node), np.uint64(offset + node)
            down = load(backward, successor[row, 0])
            level = load(backward, successor[row, 1])
            up = load(backward, successor[row, 2])
            store(backward, node, down * cavity[0] + level * cavity[1] + up * cavity[2])
            total = total[0] + here * down, total[1] + here * level, total[2] + here * up
        _write(state.proposal, place, _normalised(total))


@inlined
def _send(wiring: Wiring, state: State, first: int, place: int, step: Lanes) -> Lanes:
    """Move one message by `step` of the way to its proposal. Return the undamped residual.

    A lane whose step is zero keeps every bit.
    """
    variable, row = wiring.target[first + place], 3 * (first + place)
    residual = _distance(_read(state.proposal, place), _read(state.message, first + place))
    for own in range(3):
        old, belief = load(state.message, row + own), load(state.belief, 3 * variable + own)
        new = old + step * (load(state.proposal, 3 * place + own) - old)
        if wiring.in_logs[variable]:
            updated = belief + log(new / old)
        else:
            updated = load(state.cavity, 3 * place + own) * new
        store(state.message, row + own, new)
        store(state.belief, 3 * variable + own, if_above(step, 0.0, updated, belief))
    store(state.drift, variable, load(state.drift, variable) + step * residual)
    return if_above(step, 0.0, residual, 0.0)


@kernel
def sweep(wiring: Wiring, state: State, factors: Indices, control: Floats) -> None:
    """Update factors in turn, each in those lanes where its inputs have moved enough.

    A factor never amplifies a change of odds, so the drift of its inputs bounds its residual.
    """
    threshold, largest = load(control, THRESHOLD), broadcast(0.0)
    for factor in factors:
        first: Any = np.int64(wiring.start[factor])  # signed, for the arithmetic on it
        count = wiring.start[factor + 1] - first
        drift, absorbed = broadcast(0.0), load(state.absorbed, factor)
        for place in range(count):
            drift = drift + load(state.drift, wiring.target[first + place])
        if not any_above(drift - absorbed, threshold):
            continue
        step = if_above(drift - absorbed, threshold, load(control, STEP), 0.0)
        _gather_cavities(wiring, state, first, count)
        _propose(wiring, state, factor, first, count - 1)
        worst = broadcast(0.0)
        for place in range(count):
            residual = _send(wiring, state, first, place, step)
            worst = larger(worst, residual)
            # A factor's own message does not change its inputs, but the damped part remains.
            drift = drift + step * residual - (1.0 - step) * residual
        store(state.absorbed, factor, if_above(step, 0.0, drift, absorbed))
        store(state.residuals, factor, load(state.residuals, factor) + worst)
        largest = larger(largest, worst)
    store(control, RESIDUAL, largest)
