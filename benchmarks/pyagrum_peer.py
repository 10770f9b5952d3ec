"""A pathway's marginals by pyAgrum's junction tree."""

import itertools
import time
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import pyagrum

from pertinfer.paradigm.graph import VOTE_NOISE, FactorGraph
from pertinfer.paradigm.tally import NO_MAXIMUM, NO_MINIMUM, Tally, combine, parent_tally

_WIDEST_VOTE = 4  # pyAgrum needs full tables, so a wider vote is summed up parent by parent


def marginals_by_pyagrum(
    graph: FactorGraph, observed: np.ndarray, likelihood: np.ndarray
) -> tuple[np.ndarray, float]:
    """Variables × 3 × patients, and the seconds for the fastest patient."""
    engine = pyagrum.ShaferShenoyMRFInference(_markov_field(graph))
    engine.setNumberOfThreads(1)
    marginals, seconds = [], []
    for patient in likelihood.transpose(2, 0, 1):
        start = time.process_time()
        engine.updateEvidence(dict(zip(observed.tolist(), patient.tolist(), strict=True)))
        engine.makeInference()
        marginals.append([engine.posterior(variable).tolist() for variable in range(graph.size)])
        seconds.append(time.process_time() - start)
    return np.stack(marginals, axis=2), min(seconds)


def _markov_field(graph: FactorGraph) -> Any:
    """The same distribution in tables. A counter's states are the tallies that can occur."""
    field = pyagrum.MarkovRandomField()
    for variable in range(graph.size):
        field.add(f"v{variable}", 3)
    factors: dict[tuple[int, ...], np.ndarray] = {}

    def add_factor(scope: list[int], table: np.ndarray) -> None:
        key = tuple(sorted(scope))
        factors[key] = factors.get(key, 1) * table.transpose(np.argsort(scope))

    for child in range(graph.size):
        edges = slice(graph.start[child], graph.start[child + 1])
        votes = pd.Series(graph.role[edges]).groupby(graph.parent[edges]).agg(tuple)
        waiting = [
            (parent, [_tally(roles, level) for level in (-1, 0, 1)])
            for parent, roles in votes.items()
        ]
        while len(waiting) > _WIDEST_VOTE:
            (one, left), (other, right) = waiting[:2]
            sums = [_joined(pair) for pair in itertools.product(left, right)]
            tallies = sorted(set(sums))
            counter = field.add(f"c{field.size()}", len(tallies))
            table = np.eye(len(tallies))[[tallies.index(tally) for tally in sums]]
            add_factor([one, other, counter], table.reshape(len(left), len(right), -1))
            waiting[:2] = [(counter, tallies)]
        outcomes = itertools.product(*(tallies for _, tallies in waiting))
        expected = np.eye(3)[[_expected_state(_joined(tallies)) for tallies in outcomes]]
        table = np.where(expected, 1 - VOTE_NOISE, VOTE_NOISE / 2) if waiting else np.ones(3)
        shape = [*(len(tallies) for _, tallies in waiting), 3]
        add_factor([*(int(parent) for parent, _ in waiting), child], table.reshape(shape))
    for scope, table in factors.items():
        names = [field.variable(variable).name() for variable in scope]
        field.addFactor(names).fillWith(table.ravel("F").tolist())
    return field


def _tally(roles: tuple[int, ...], level: int) -> Tally:
    return _joined(tuple(parent_tally(level, 1 << int(role)) for role in roles))


def _joined(tallies: tuple[Tally, ...]) -> Tally:
    return reduce(combine, tallies, (0, False, NO_MINIMUM, NO_MAXIMUM))


def _expected_state(tally: Tally) -> int:
    net, cast, *extremes = tally
    votes = [vote for vote in extremes if abs(vote) == 1]
    return 2 if net + sum(votes) > 0 else 0 if cast or votes else 1
