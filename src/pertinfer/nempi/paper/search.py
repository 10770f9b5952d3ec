"""The M-step: the best closed network for the evidence, and the E-genes' parents in it."""

import itertools
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pertinfer.errors import InputError, examples
from pertinfer.kernels import kernel
from pertinfer.nempi.network.closure import Network, sum_over_ancestors
from pertinfer.nempi.paper.moves import Masks, neighbours
from pertinfer.nempi.paper.scoring import Table, score, score_whole, tabulate
from pertinfer.threads import in_threads

# The greedy search's table doubles with every four P-genes; five have 6,942 closed networks.
MOST_P_GENES = {"greedy": 32, "exhaustive": 4}
# With fewer E-genes a step is so short that threads would only wait for each other.
_THREADED_E_GENES = 1000


def check_search(search: str, size: int) -> None:
    """Refuse an unknown search, or more P-genes than it takes."""
    if search not in MOST_P_GENES:
        raise InputError(f"Unknown search {search!r}. Choose from {examples(MOST_P_GENES)}.")
    if size > MOST_P_GENES[search]:
        raise InputError(
            f"The {search} search takes at most {MOST_P_GENES[search]} P-genes, not {size:,}. "
            "Choose fewer genes."
        )


def best_network(
    evidence: NDArray[np.float64], previous: Network, search: str, threads: int
) -> Network:
    """Try all networks, or climb from the previous, the empty and the complete one."""
    size, e_genes = evidence.shape
    table = tabulate(evidence)
    if search == "exhaustive":
        networks = _all_networks(size)
        return from_masks(networks[_best(networks, score_whole(table, networks))])
    starts = [previous, np.eye(size, dtype=bool), np.ones((size, size), dtype=bool)]
    distinct = {start.tobytes(): to_masks(start) for start in starts}.values()
    threads = threads if e_genes >= _THREADED_E_GENES else 1
    summits = np.array(list(in_threads(lambda start: climb(table, start), distinct, threads)))
    return from_masks(summits[score_whole(table, summits).argmax()])


def attach(evidence: NDArray[np.float64], phi: Network) -> tuple[NDArray[np.intp], float]:
    """Each E-gene's best parent, and the score. Ties go to the null parent (-1), then the first."""
    support = sum_over_ancestors(phi, evidence)
    best = support.max(axis=0)
    return np.where(best > 0, support.argmax(axis=0), -1), float(best[best > 0].sum())


def climb(table: Table, network: Masks) -> Masks:
    """Steepest ascent: take the best neighbour if it scores higher, or equal with fewer edges."""
    return _ascend(table, network, score_whole(table, network[None])[0])


@kernel
def _ascend(table: Table, network: Masks, height: int) -> Masks:
    while True:
        candidates = neighbours(network)
        if not len(candidates.networks):
            return network
        scores = score(table, candidates)
        best = _best(candidates.networks, scores)
        step = candidates.networks[best]
        if scores[best] < height or (scores[best] == height and _edges(step) >= _edges(network)):
            return network
        network, height = step, scores[best]


def to_masks(phi: Network) -> Masks:
    """Each P-gene's ancestors as a bit mask."""
    return (1 << np.arange(len(phi))) @ phi


def from_masks(ancestors: Masks) -> Network:
    """The inverse of `to_masks`."""
    return (ancestors >> np.arange(len(ancestors))[:, None] & 1).astype(bool)


@kernel
def _edges(network: Masks) -> int:
    count = 0
    for ancestors in network:
        for gene in range(len(network)):
            count += ancestors >> gene & 1
    return count


@kernel
def _best(networks: Masks, scores: NDArray[np.int64]) -> int:
    """The highest score; among equals the fewest edges, then the first."""
    best = 0
    for row, height in enumerate(scores):
        is_tied = height == scores[best]
        if height > scores[best] or (is_tied and _edges(networks[row]) < _edges(networks[best])):
            best = row
    return best


@cache
def _all_networks(size: int) -> Masks:
    """Every closed network, cycles included, found by adding one edge after another."""
    found = [np.eye(size, dtype=bool)]
    seen = {found[0].tobytes()}
    for network in found:
        for parent, child in itertools.permutations(range(size), 2):
            grown = network | np.outer(network[:, parent], network[child])
            if grown.tobytes() not in seen:
                seen.add(grown.tobytes())
                found.append(grown)
    return np.array([to_masks(network) for network in found])
