"""Run samples through the lanes, refilling each lane as soon as its sample has converged."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pertinfer.paradigm.graph import Beliefs, FactorGraph, Variables
from pertinfer.paradigm.loopy.messages import RESIDUAL, sweep
from pertinfer.paradigm.loopy.plan import Indices, Schedule, Wiring, make_plan
from pertinfer.paradigm.loopy.state import (
    LANES,
    Floats,
    State,
    allocate_state,
    bethe_log_z,
    read_marginals,
    restart_lane,
)
from pertinfer.paradigm.loopy.strategy import LaneSolver, sweep_lanes

MAX_SWEEPS = 3000  # then a sample is reported as unconverged


class _Run:
    """The count of one sample's sweeps, and the settings of its next one."""

    def __init__(self, sample: int, solver: LaneSolver) -> None:
        self.sample, self.solver, self.sweeps, self.converged = sample, solver, 0, False
        self._sweeps = solver.sweeps()
        self.threshold, self.step = next(self._sweeps)

    def ends_with(self, residual: float) -> bool:
        """Take a sweep's residual and, unless that was the last sweep, prepare the next."""
        self.sweeps += 1
        # Factors that were passed over may hide residuals up to the threshold.
        self.converged = (
            residual < self.solver.tolerance and self.threshold <= self.solver.tolerance
        )
        if self.converged or self.sweeps == MAX_SWEEPS:
            return True
        self.threshold, self.step = self._sweeps.send(residual)
        return False


@dataclass(frozen=True)
class LoopyBackend:
    """Belief propagation, with the Bethe estimate of ln Z.

    A sample has converged when, throughout a sweep, no undamped update would change the odds
    within any message by more than the fraction `tolerance`.
    """

    wiring: Wiring
    schedule: Schedule
    observed: NDArray[np.int32]
    tolerance: float

    def infer(self, likelihood: Floats, wanted: Variables | None = None) -> Beliefs:
        samples, size = likelihood.shape[2], len(self.wiring.in_logs)
        beliefs = Beliefs(np.empty((size, 3, samples)), np.empty(samples), np.empty(samples, bool))
        state = allocate_state(self.wiring)
        waiting = list(range(samples))
        runs: dict[int, _Run] = {}
        while waiting or runs:
            free = [lane for lane in range(LANES) if lane not in runs][: len(waiting)]
            for lane in free:
                sample = waiting.pop()
                runs[lane] = _Run(sample, self._start(state, lane, likelihood[..., sample]))
            self._pass_once(state, self.schedule.inward, free)
            ended = self._sweep_until_one_ends(state, runs)
            self._pass_once(state, self.schedule.outward, ended)
            for lane in ended:
                self._record(runs.pop(lane), beliefs)
        return beliefs if wanted is None else beliefs._replace(marginals=beliefs.marginals[wanted])

    def _start(self, state: State, lane: int, likelihood: Floats) -> LaneSolver:
        evidence = np.ones((len(self.wiring.in_logs), 3))
        evidence[self.observed] = likelihood
        state.message[..., lane] = 1 / 3
        restart_lane(self.wiring, state, lane, evidence)
        return LaneSolver(self.wiring, self.schedule.loops, state, lane, evidence, self.tolerance)

    def _pass_once(self, state: State, factors: Indices, lanes: list[int]) -> None:
        sweep_lanes(self.wiring, state, factors, lanes, threshold=-np.inf, step=1.0)

    def _sweep_until_one_ends(self, state: State, runs: dict[int, _Run]) -> list[int]:
        control = np.full((3, LANES), np.inf)
        while True:
            for lane, run in runs.items():
                control[:RESIDUAL, lane] = run.threshold, run.step
            state.residuals.fill(0)
            sweep(self.wiring, state, self.schedule.loops, control)
            residuals = control[RESIDUAL].tolist()
            if ended := [lane for lane, run in runs.items() if run.ends_with(residuals[lane])]:
                return ended

    def _record(self, run: _Run, beliefs: Beliefs) -> None:
        state, lane = run.solver.state, run.solver.lane
        marginals = read_marginals(self.wiring, state, lane)
        beliefs.marginals[..., run.sample] = marginals
        beliefs.log_z[run.sample] = bethe_log_z(
            self.wiring, state.message[..., lane], run.solver.evidence, marginals
        )
        beliefs.converged[run.sample] = run.converged


def compile_loopy(
    graph: FactorGraph, observed: NDArray[np.int32], tolerance: float = 1e-6
) -> LoopyBackend:
    """Plan belief propagation for evidence on the sorted variables `observed`."""
    return LoopyBackend(*make_plan(graph), observed, tolerance)
