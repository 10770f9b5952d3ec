"""The paper's EM: an M-step for φ and θ, then an E-step for Γ and π, until ℓ stops rising."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.nempi.inputs import Problem
from pertinfer.nempi.network.closure import Network
from pertinfer.nempi.paper.model import expect
from pertinfer.nempi.paper.search import attach, best_network
from pertinfer.nempi.sums import Matrix, sum_over_children, sum_over_samples
from pertinfer.settings import NempiSettings


class State(NamedTuple):
    """The parameters after an iteration."""

    gamma: Matrix
    weights: Matrix
    parents: NDArray[np.intp]
    phi: Network


class Step(NamedTuple):
    """A row of the trace. Changes are sums of absolute differences, or counts for θ and φ."""

    iteration: int
    log_likelihood: float
    gamma_change: float
    pi_change: float
    theta_change: int
    phi_change: int


class Run(NamedTuple):
    """The outcome of one EM."""

    state: State
    # The π from which the final Γ was computed.
    weights_used: Matrix
    trace: list[Step]
    converged: bool


def run_em(problem: Problem, options: NempiSettings, threads: int) -> Run:
    """Iterate from the labels. The last iterate is returned, also when ℓ has fallen."""
    state = start = _start(problem)
    fixed = (start.gamma.any(axis=0) | problem.is_control) & bool(options.fixed_labels)
    child_sums = np.zeros_like(start.gamma)
    trace: list[Step] = []
    while True:
        evidence = sum_over_samples(problem.log_odds, state.gamma, threads)
        phi = problem.network
        if phi is None:
            phi = best_network(evidence, state.phi, options.search, threads)
        parents, _ = attach(evidence, phi)
        child_sums += sum_over_children(problem.log_odds, parents, state.parents, len(phi), threads)
        shares, terms = expect(child_sums, phi, state.weights, threads)
        weights = state.weights if fixed.all() else shares.mean(axis=1, where=~fixed)
        np.copyto(shares[1:], start.gamma, where=fixed)
        before, state = state, State(shares[1:], weights, parents, phi)
        trace.append(_step(len(trace) + 1, float(terms[~fixed].sum()), before, state))
        converged = _has_converged(trace, options.tolerance)
        if converged or len(trace) == options.max_iterations:
            return Run(state, before.weights, trace, converged)


def _start(problem: Problem) -> State:
    """Γ holds the label weights, scaled down where a sample's add up to more than one."""
    size = len(problem.p_genes)
    return State(
        gamma=(labelled := problem.label_weights) / np.maximum(labelled.sum(axis=0), 1),
        weights=np.full(size + 1, 1 / (size + 1)),
        parents=np.full(len(problem.log_odds), -1),
        phi=np.ones((size, size), dtype=bool) if problem.network is None else problem.network,
    )


def _step(iteration: int, log_likelihood: float, before: State, after: State) -> Step:
    return Step(
        iteration,
        log_likelihood,
        float(np.abs(after.gamma - before.gamma).sum()),
        float(np.abs(after.weights - before.weights).sum()),
        int(np.count_nonzero(after.parents != before.parents)),
        int(np.count_nonzero(after.phi != before.phi)),
    )


def _has_converged(trace: list[Step], tolerance: float) -> bool:
    if len(trace) < 2:
        return False
    last = trace[-1]
    moved = last.gamma_change or last.pi_change or last.theta_change or last.phi_change
    rise = last.log_likelihood - trace[-2].log_likelihood if moved else 0.0
    return rise <= tolerance
