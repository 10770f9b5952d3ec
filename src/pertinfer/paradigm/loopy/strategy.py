"""Which updates lead one sample's messages to a fixed point. Nothing depends on the other lanes.

Plain damped sweeps fail in two ways. Small loops of positive feedback take thousands of sweeps to
settle, so the factors with the largest residuals get extra updates. Negative feedback can circle a
fixed point whatever the damping, so a sample whose residual stops falling goes on to Anderson
acceleration.
"""

from collections.abc import Generator
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from pertinfer.paradigm.graph import VOTE_NOISE
from pertinfer.paradigm.loopy.anderson import Anderson
from pertinfer.paradigm.loopy.messages import STEP, THRESHOLD, sweep
from pertinfer.paradigm.loopy.plan import Indices, Wiring
from pertinfer.paradigm.loopy.state import LANES, Floats, State, restart_lane

# Yields the threshold and the step of the next sweep, and is sent that sweep's residual.
Sweeps = Generator[tuple[float, float], float, None]

# A step is one minus the damping. These are for the plain and for the accelerated sweeps, in
# successive attempts.
ATTEMPTS = ((0.9, 0.5), (0.3, 0.25), (0.6, 0.4), (0.15, 0.15))
SWEEPS_PER_ROUND = 3  # between two extrapolations, or two bouts of extra updates
PATIENCE = 12  # rounds within which the residual must halve, or the other kind of sweep is tried
NEGLIGIBLE_SHARE = 0.05  # a factor can wait if its inputs moved by less than this of the residual
CALM_RESIDUAL = 0.1  # above this the whole graph still moves, and extra updates would bias it
# This many updates of a sweep, those with the largest residuals, are repeated this often.
REPEATED_UPDATES, REPEATS = 300, 80
_LEAST_LOG_MESSAGE = np.log(VOTE_NOISE / 4)  # no vote sends less


def sweep_lanes(
    wiring: Wiring, state: State, factors: Indices, lanes: list[int], threshold: float, step: float
) -> None:
    """One sweep that leaves all other lanes as they are."""
    control = np.full((3, LANES), np.inf)
    control[THRESHOLD, lanes], control[STEP] = threshold, step
    sweep(wiring, state, factors, control)


class _Progress:
    """Tells when the residual has gone too long without halving."""

    def __init__(self) -> None:
        self._waited, self._mark = 0, np.inf

    def continues(self, residual: float) -> bool:
        self._waited += 1
        if residual < self._mark / 2:
            self._waited, self._mark = 0, residual
        return self._waited < PATIENCE


@dataclass(frozen=True)
class LaneSolver:
    """Chooses the updates of the sample in one lane. The sweeps are shared by all lanes."""

    wiring: Wiring
    loops: Indices
    state: State
    lane: int
    evidence: Floats  # variables × 3
    tolerance: float

    def sweeps(self) -> Sweeps:
        """Yield the threshold and step of each next sweep, until the caller stops asking."""
        for plain_step, accelerated_step in cycle(ATTEMPTS):
            yield from self._plain(plain_step)
            yield from self._accelerate(accelerated_step)

    def _plain(self, step: float) -> Sweeps:
        progress, residual, threshold = _Progress(), 1.0, self.tolerance
        while progress.continues(residual):
            if residual < CALM_RESIDUAL:
                self._repeat_largest(threshold, step)
            for _ in range(SWEEPS_PER_ROUND):
                residual = yield threshold, step
                threshold = max(self.tolerance, NEGLIGIBLE_SHARE * residual)

    def _repeat_largest(self, threshold: float, step: float) -> None:
        """Update over and over the factors that moved most in the last sweep."""
        residuals = self.state.residuals[self.loops, self.lane]
        cut = (
            np.partition(residuals, -REPEATED_UPDATES)[-REPEATED_UPDATES]
            if len(residuals) > REPEATED_UPDATES
            else 0
        )
        factors = np.tile(self.loops[residuals >= max(cut, threshold)], REPEATS)
        sweep_lanes(self.wiring, self.state, factors, [self.lane], threshold, step)

    def _accelerate(self, step: float) -> Sweeps:
        """Extrapolate the logarithms of the messages within the loops."""
        in_loops = np.isin(np.arange(len(self.evidence)), self.loops)
        rows = np.flatnonzero(np.repeat(in_loops, np.diff(self.wiring.start)))
        messages = self.state.message[..., self.lane]
        anderson, progress, residual = Anderson(3 * len(rows)), _Progress(), 1.0
        start = messages[rows]
        while progress.continues(residual):
            for _ in range(SWEEPS_PER_ROUND):
                residual = yield self.tolerance, step
            guess = anderson.extrapolate(np.log(start).ravel(), np.log(messages[rows]).ravel())
            start = np.exp(guess.clip(_LEAST_LOG_MESSAGE, 0)).reshape(-1, 3)
            start /= np.einsum("ms->m", start)[:, None]
            messages[rows] = start
            restart_lane(self.wiring, self.state, self.lane, self.evidence)
