"""The factor graph as flat arrays, and the order in which its factors are updated."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.paradigm.graph import FactorGraph
from pertinfer.paradigm.loopy.trellis import Roles, build_trellis

Indices = NDArray[np.uint32]  # unsigned, which spares kernels the test for a negative index

# No message favours a state by more than 2 / VOTE_NOISE, so this many multiply without underflow.
MOST_MESSAGES_IN_PRODUCT = 64


class Wiring(NamedTuple):
    """Factor f sends the messages `start[f]:start[f + 1]`: one to each parent, the last to f."""

    start: Indices
    target: Indices  # per message: its variable
    in_logs: NDArray[np.bool_]  # per variable: whether its belief is kept as logarithms
    first_node: Indices  # per factor: where its trellis starts in `successor`
    layer_end: Indices  # per message: where its layer ends; 0 for a factor's last
    successor: Indices  # the distinct trellises, one after another


class Schedule(NamedTuple):
    """Lists of factors. Trees that hang off the loops need only one pass in and one out."""

    inward: Indices
    loops: Indices  # one sweep: from parents to children, and back
    outward: Indices


def make_plan(graph: FactorGraph) -> tuple[Wiring, Schedule]:
    votes = _votes(graph)
    scopes = [[*vote, child] for child, vote in enumerate(votes)]
    fringe = _peel_trees(scopes)
    peeled = set(fringe)
    loops = [factor for factor in _parents_first(scopes) if votes[factor] and factor not in peeled]
    passes = (fringe, loops + loops[::-1], fringe[::-1])
    return _wire(votes, scopes), Schedule(*map(_indices, passes))


def _indices(values: object) -> Indices:
    return np.array(values, dtype=np.uint32)


def _votes(graph: FactorGraph) -> list[dict[int, Roles]]:
    """Each variable's distinct parents and their roles, with members and components first."""
    parent, role = graph.parent.tolist(), graph.role.tolist()
    votes = []
    for start, end in pairwise(graph.start.tolist()):
        vote: dict[int, Roles] = {}
        for edge in sorted(range(start, end), key=role.__getitem__, reverse=True):
            vote[parent[edge]] = (*vote.get(parent[edge], ()), role[edge])
        votes.append(vote)
    return votes


def _wire(votes: list[dict[int, Roles]], scopes: list[list[int]]) -> Wiring:
    kinds = [tuple(vote.values()) for vote in votes]
    trellises = {kind: build_trellis(kind) for kind in dict.fromkeys([(), *kinds])}
    tables = [trellis.successor for trellis in trellises.values()]
    first_node = dict(zip(trellises, np.cumsum([0, *map(len, tables)]), strict=False))
    target = _indices([variable for scope in scopes for variable in scope])
    return Wiring(
        start=_indices(np.cumsum([0, *map(len, scopes)])),
        target=target,
        in_logs=np.bincount(target) > MOST_MESSAGES_IN_PRODUCT,
        first_node=_indices([first_node[kind] for kind in kinds]),
        layer_end=_indices([end for kind in kinds for end in (*trellises[kind].layer_end, 0)]),
        successor=np.concatenate(tables),
    )


def _peel_trees(scopes: list[list[int]]) -> list[int]:
    """Remove, again and again, a vote that shares at most one variable with the remaining votes."""
    factors_of: list[set[int]] = [set() for _ in scopes]
    waiting = [factor for factor, scope in enumerate(scopes) if len(scope) > 1]
    for factor in waiting:
        for variable in scopes[factor]:
            factors_of[variable].add(factor)
    peeled = []
    while waiting:
        factor = waiting.pop()
        sharing = [factors_of[variable] for variable in scopes[factor]]
        if factor in factors_of[factor] and sum(len(factors) > 1 for factors in sharing) <= 1:
            peeled.append(factor)
            for factors in sharing:
                factors.remove(factor)
                if len(factors) == 1:
                    waiting.extend(factors)
    return peeled


def _parents_first(scopes: list[list[int]]) -> list[int]:
    """Depth-first post-order: topological, but for the edges that close directed cycles."""
    order, seen = [], set()
    stack = [(-1, iter(range(len(scopes))))]
    while stack:
        parent = next((other for other in stack[-1][1] if other not in seen), None)
        if parent is None:
            order.append(stack.pop()[0])
        else:
            seen.add(parent)
            stack.append((parent, iter(scopes[parent])))
    return order[:-1]
