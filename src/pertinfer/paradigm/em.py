"""Estimate the observation tables by expectation-maximisation, over a cohort and its pathways.

The table of a data type is θ(o | h), the probability of observing the state o where the hidden
state is h. The E-step sums the posterior probability of h over all genes and patients in which o
was observed. The M-step sets θ(· | h) in proportion to those sums plus a pseudo-count, under the
constraint θ(o | o) ≥ θ(o | h), so that no observation comes to mean another state.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pertinfer.data.types import DATA_TYPES
from pertinfer.paradigm.engine import CompiledPathway, over_cohort
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.tables import Tables
from pertinfer.progress import with_progress
from pertinfer.settings import ParadigmSettings
from pertinfer.threads import in_threads

_PSEUDO_COUNT = 1.0  # added to each expected count, so that no probability becomes zero
# Expected counts are sums over thousands of genes: they need no tighter messages than this.
_MESSAGE_TOLERANCE = 1e-3


@dataclass(frozen=True)
class EmSettings:
    tolerance: float = ParadigmSettings.tolerance  # on the relative gain in log-likelihood
    max_iterations: int = ParadigmSettings.max_iterations
    # As in the original program: messages converge fully, and on little data an observed "up"
    # may come to mean "down".
    as_original: bool = False
    fixed: tuple[str, ...] = ()  # data types whose tables are not learned


@dataclass(frozen=True)
class EmFit:
    tables: Tables
    log_likelihoods: list[float]  # per iteration, before its update
    converged: bool
    constrained: tuple[str, ...] = ()  # data types whose table was kept from reversing


def learn_tables(
    compiled: Sequence[CompiledPathway],
    evidence: Evidence,
    tables: Tables,
    settings: EmSettings,
    threads: int = 1,
) -> EmFit:
    """Run EM from these tables. From the third iteration on, a fall or a small gain ends it."""
    if not settings.as_original:
        narrow = partial(CompiledPathway.observed_part, tolerance=_MESSAGE_TOLERANCE)
        compiled = list(in_threads(narrow, compiled, threads))
    trace: list[float] = []
    constrained: list[str] = []
    converged = False
    most = settings.max_iterations
    for _ in with_progress(range(most), most, f"EM, if it takes all {most} iterations"):
        counts = np.full((len(evidence.data_types), 3, 3), _PSEUDO_COUNT)
        trace.append(0.0)
        expect = partial(_expected_counts, tables=tables)
        results = over_cohort(expect, compiled, evidence, threads, f"EM, iteration {len(trace)}")
        for _, _, (expected, log_likelihood) in results:
            counts += expected
            trace[-1] += log_likelihood
        pairs = zip(evidence.data_types, counts, strict=True)
        learned, constrained = _maximise(
            {name: expected for name, expected in pairs if name not in settings.fixed},
            settings.as_original,
        )
        tables = tables | learned
        converged = len(trace) > 2 and trace[-1] - trace[-2] <= settings.tolerance * abs(trace[-2])
        if converged:
            break
    return EmFit(tables, trace, converged or not trace, tuple(constrained))


def _maximise(counts: Tables, allow_reversal: bool) -> tuple[Tables, list[str]]:
    """The likeliest tables, and the data types for which the constraint was needed."""
    tables, constrained = {}, []
    for name, expected in counts.items():
        tables[name] = expected / expected.sum(axis=1, keepdims=True)
        if allow_reversal:
            continue
        sign = DATA_TYPES[name].sign
        if is_reversed(tables[name][:, ::sign]):
            tables[name] = constrained_table(expected[:, ::sign])[:, ::sign].copy()
            constrained.append(name)
    return tables, constrained


def is_reversed(table: NDArray[np.float64]) -> bool:
    """Whether some observation favours another hidden state over its own."""
    return bool((table > table.diagonal()).any())


def constrained_table(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """The likeliest table in which no observation favours another hidden state over its own.

    Where the counts say otherwise, the observation ends up favouring neither.
    """
    from scipy.optimize import minimize

    weights = (counts / counts.sum()).ravel()
    off_diagonal = ~np.eye(3, dtype=bool)

    def margins(logs: NDArray[np.float64]) -> NDArray[np.float64]:
        return (logs.reshape(3, 3).diagonal() - logs.reshape(3, 3))[off_diagonal]

    best = minimize(
        lambda logs: -weights @ logs,
        np.log(np.tile(counts.sum(axis=0) / counts.sum(), 3)),  # the table that says nothing
        method="SLSQP",
        constraints=[
            {"type": "ineq", "fun": margins},
            {"type": "eq", "fun": lambda logs: np.exp(logs).reshape(3, 3).sum(axis=1) - 1},
        ],
        options={"ftol": 1e-13, "maxiter": 500},
    )
    table = np.exp(best.x).reshape(3, 3)
    return np.minimum(table, table.diagonal())  # the solver leaves rounding errors


def _expected_counts(
    pathway: CompiledPathway, states: NDArray[np.int8], tables: Tables
) -> tuple[NDArray[np.float64], float]:
    """The expected counts as data types × hidden × observed, and the samples' log-likelihood."""
    piece = pathway.pieces[0]  # each has all observed variables
    beliefs = piece.backend.infer(pathway.likelihood(states, tables), piece.observed)
    counts = np.empty((len(states), 3, 3))
    for position, (slots, observations) in enumerate(zip(pathway.slots, states, strict=True)):
        hidden = beliefs.marginals[slots]
        for state in range(3):
            seen = (observations == state - 1).astype(float)
            counts[position, :, state] = np.einsum("ghs,gs->h", hidden, seen)
    return counts, float((beliefs.log_z - piece.prior.log_z).sum())
