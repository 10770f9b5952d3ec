"""A vote as a trellis: an automaton that reads the parents' states one after another.

A node is a state of the `tally` of the parents read so far, so k signed parents take about k²/2
nodes and k components 3k.
"""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.kernels import kernel
from pertinfer.paradigm.tally import (
    ROLE_PART,
    combine,
    expected_level,
    parent_tally,
    state_count,
    state_of,
    tally_of,
)

Roles = tuple[int, ...]  # all roles of one parent in one vote


class Trellis(NamedTuple):
    """Node 0 is the start. The three nodes after the last layer are the expected states."""

    successor: NDArray[np.uint32]  # nodes × the parent's 3 states
    layer_end: list[int]  # per parent: the end of the nodes that read it


@cache
def build_trellis(parents: tuple[Roles, ...]) -> Trellis:
    """The trellis of a vote. It is smallest if components and members come first."""
    parts = np.cumsum([0, *(sum(ROLE_PART[role] for role in roles) for roles in parents)]).tolist()
    successor, layer_end = [np.empty((0, 3), np.intp)], [0]
    for roles, (part, larger) in zip(parents, pairwise(parts), strict=True):
        following = _transitions(sum(1 << role for role in roles), part, larger, parts[-1])
        layer_end.append(layer_end[-1] + len(following))
        successor.append(layer_end[-1] + following)
    return Trellis(np.concatenate(successor).astype(np.uint32), layer_end[1:])


@kernel
def _transitions(roles: int, part: int, larger: int, whole: int) -> NDArray[np.intp]:
    """For each state of `part` and each level of the next parent, the state of the `larger` part.

    After the last parent, it is the expected state of the variable that is voted on.
    """
    following = np.empty((state_count(part, whole), 3), np.intp)
    for state in range(len(following)):
        for level in range(-1, 2):
            tally = combine(tally_of(state, part, whole), parent_tally(level, roles))
            found = state_of(tally, larger, whole)
            if larger == whole:
                found = expected_level(found, whole) + 1
            following[state, level + 1] = found
    return following
