"""A graph cut into pieces that are inferred one by one, where that is cheaper than the whole.

An entity's posterior rests only on the observed variables, the cycles, and what lies upstream of
these and of itself. Many complexes downstream of the same proteins make a graph wide, but no
entity needs them all. So each piece has all the evidence and only some of the sinks, and gives
exactly the marginals that the whole would.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.paradigm.exact import ExactBackend, compile_exact
from pertinfer.paradigm.graph import Backend, Beliefs, FactorGraph, Variables

Planner = Callable[[FactorGraph, NDArray[np.int32]], Backend | None]

_WIDE = 1000  # multiplications per variable above which a cut is tried; a tree takes a tenth


class Piece(NamedTuple):
    """Its variables are numbered anew."""

    backend: Backend
    observed: Variables  # in the order of the whole graph's
    entities: NDArray[np.intp]  # the positions of those entities for which this piece answers
    active: Variables  # their variables
    prior: Beliefs  # of those, without any observation


class _Cut(NamedTuple):
    backend: Backend | None
    kept: Variables

    @property
    def cost(self) -> float:
        return self.backend.cost if isinstance(self.backend, ExactBackend) else math.inf


def make_pieces(
    graph: FactorGraph, observed: Variables, active: Variables, plan: Planner
) -> list[Piece]:
    """Pieces that answer for each of the `active` variables once. Only exact plans are cut."""

    def cut(wanted: Variables, plan: Planner = compile_exact) -> _Cut:
        part, kept = graph.upstream_of(np.concatenate([observed, wanted]))
        return _Cut(plan(part, np.searchsorted(kept, observed).astype(np.int32)), kept)

    def narrowed(whole: _Cut, sinks: Variables) -> list[_Cut]:
        if len(sinks) < 2 or not _WIDE * len(whole.kept) < whole.cost < math.inf:
            return [whole]
        halves = [(cut(half), half) for half in np.array_split(sinks, 2)]
        if (
            min(half.cost for half, _ in halves) > whole.cost / 2
        ):  # the width lies in what they share
            return [whole]
        cuts = [one for half in halves for one in narrowed(*half)]
        return cuts if sum(one.cost for one in cuts) < whole.cost else [whole]

    pieces, waiting = [], np.arange(len(active))
    for backend, kept in narrowed(cut(active, plan), np.setdiff1d(active, graph.parent)):
        assert backend
        is_held = np.isin(active[waiting], kept)
        entities, waiting = waiting[is_held], waiting[~is_held]
        own = np.searchsorted(kept, active[entities])
        prior = backend.infer(np.ones((len(observed), 3, 1)), own)
        pieces.append(Piece(backend, np.searchsorted(kept, observed), entities, own, prior))
    return pieces
