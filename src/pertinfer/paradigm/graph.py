"""A pathway as a factor graph over three-state variables.

States 0, 1 and 2 stand for -1, 0 and +1. Each variable has one factor. Without parents it is
uniform. Otherwise the parents vote: a positive parent with its state, a negative one with the
opposite, all components together with their minimum, all members together with their maximum.
With u votes of +1 and d of -1, the expected state is +1 if u > d, 0 if u = d = 0, and else -1.
The factor is 1 - VOTE_NOISE for the expected state and VOTE_NOISE / 2 for each of the others.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pertinfer.data.pathway import PROTEIN, Pathway

Variables = NDArray[np.integer]

VOTE_NOISE = 0.001
POSITIVE, NEGATIVE, COMPONENT, MEMBER = range(4)
GENE_NODES = ("genome", "mRNA", "protein", "active")

# Per interaction symbol: the node of a protein at which it ends, and its role in that vote.
_ENDS = {
    "-t>": ("mRNA", POSITIVE),
    "-t|": ("mRNA", NEGATIVE),
    "-a>": ("active", POSITIVE),
    "-a|": ("active", NEGATIVE),
    "-ap>": ("active", POSITIVE),
    "-ap|": ("active", NEGATIVE),
    "component>": ("active", COMPONENT),
    "member>": ("active", MEMBER),
}


@dataclass(frozen=True)
class FactorGraph:
    """Variable v has the parents `parent[start[v]:start[v + 1]]`, sorted, with their roles.

    A parent occurs once for each role that it has. No variable is its own parent.
    """

    start: NDArray[np.int32]
    parent: NDArray[np.int32]
    role: NDArray[np.int8]

    @property
    def size(self) -> int:
        return len(self.start) - 1

    @classmethod
    def from_edges(cls, size: int, edges: set[tuple[int, int, int]]) -> "FactorGraph":
        """Build from (child, parent, role) triples."""
        child, parent, role = np.array(sorted(edges), dtype=np.int32).reshape(-1, 3).T
        start = np.searchsorted(child, np.arange(size + 1)).astype(np.int32)
        return cls(start, np.ascontiguousarray(parent), role.astype(np.int8))

    @property
    def child(self) -> NDArray[np.intp]:
        """The variable that each entry of `parent` votes on."""
        return np.repeat(np.arange(self.size), np.diff(self.start))

    def upstream_of(self, variables: Variables) -> tuple["FactorGraph", NDArray[np.intp]]:
        """The graph of these variables, the cycles and their ancestors; and its former numbers.

        Any other factor sums to one over its variable, so without evidence on that variable it
        changes neither the likelihood nor a marginal of those that are kept.
        """
        child, is_kept = self.child, np.ones(self.size, bool)
        while True:
            needed = np.concatenate([variables, self.parent[is_kept[child]]])
            is_needed = np.bincount(needed, minlength=self.size) > 0
            if (is_needed == is_kept).all():
                break
            is_kept = is_needed
        kept, edges = np.flatnonzero(is_kept), is_kept[child]
        start = np.searchsorted(child[edges], [*kept, self.size]).astype(np.int32)
        parent = np.searchsorted(kept, self.parent[edges]).astype(np.int32)
        return FactorGraph(start, parent, self.role[edges]), kept


class Beliefs(NamedTuple):
    marginals: NDArray[np.float64]  # wanted variables × 3 × samples
    log_z: NDArray[np.float64]  # per sample: ln Z, up to a constant of the graph
    converged: NDArray[np.bool_]  # per sample


class Backend(Protocol):
    """A graph compiled for evidence on a fixed, sorted list of observed variables."""

    def infer(self, likelihood: NDArray[np.float64], wanted: Variables | None = None) -> Beliefs:
        """Infer from positive likelihoods, observed variables × 3 × samples. Thread-safe.

        The marginals are those of the `wanted` variables, by default of all.
        """
        ...


def expand(pathway: Pathway) -> tuple[FactorGraph, dict[tuple[str, str], int]]:
    """Give each protein its four nodes; return the graph and each (entity, node)'s variable."""
    variables: dict[tuple[str, str], int] = {}
    edges: set[tuple[int, int, int]] = set()
    for name, kind in pathway.entities.items():
        nodes = GENE_NODES if kind == PROTEIN else ("active",)
        first = len(variables)
        variables.update({(name, node): first + step for step, node in enumerate(nodes)})
        edges.update((child, child - 1, POSITIVE) for child in range(first + 1, len(variables)))
    for source, target, symbol in pathway.interactions:
        node, role = _ENDS[symbol]
        child = variables.get((target, node), variables[target, "active"])
        parent = variables[source, "active"]
        if child != parent:
            edges.add((child, parent, role))
    return FactorGraph.from_edges(len(variables), edges), variables
