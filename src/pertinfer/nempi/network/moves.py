"""Moves on the network, with the attachments of the E-genes summed out.

The prior puts the nodes in a random order, draws each forward edge with one probability ρ, and
closes the result. Given the order, a closed network then has probability
ρ^(edges that no path implies) · (1 - ρ)^(unrelated pairs). A move adds or removes one relation
and keeps the network closed, so it changes the state of a single node.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pertinfer.kernels import inlined, kernel, reordering_kernel
from pertinfer.nempi.network.closure import Network
from pertinfer.nempi.network.draws import decay, log_add, thresholds
from pertinfer.nempi.network.tally import Table, Tally
from pertinfer.nempi.sums import Matrix, Places

# Beforehand, ρ is about this many edges per node over the number of nodes.
_EDGES_PER_NODE = 4
# So many factors of at most two cannot overflow.
_FACTORS = 1000


class Graph(NamedTuple):
    phi: Network
    # The nodes, every ancestor before its descendants.
    order: Places


class Score(NamedTuple):
    """The log odds of a parent against none: per E-gene, a polynomial in the parent's tally.

    With s the sum and c the number of the E-gene's values where the parent is perturbed, it is
    slope · s + linear · c + quadratic · c² + constant, plus the parent's prior log odds.
    """

    slope: Matrix
    linear: Matrix
    quadratic: Matrix
    constant: Matrix
    prior: Matrix


class Carriers(NamedTuple):
    """Who is perturbed directly: each sample's set, and the same as samples by nodes."""

    members: Places
    sizes: Places
    direct: NDArray[np.bool_]


class _Scan(NamedTuple):
    """The chances of one pass over the pairs of nodes."""

    log_edge: float
    log_gaps: Matrix
    downwards: bool
    thresholds: Matrix


def empty_graph(nodes: int, rng: Generator) -> Graph:
    """No edges, in a random order."""
    return Graph(np.eye(nodes, dtype=bool), rng.permutation(nodes))


def move_network(
    graph: Graph,
    carriers: Carriers,
    data: tuple[Table, Tally],
    score: Score,
    rng: Generator,
    ancestor_bonus: Matrix | float = 0.0,
) -> Matrix:
    """Offer each relation a change. Updates graph and tally, and returns `parent_odds`.

    ancestor_bonus: per node, log odds added for each of its ancestors while a chain anneals.
    """
    nodes = len(graph.phi)
    _reorder(graph, rng.random(nodes))
    unrelated = nodes * (nodes + 1) // 2 - np.count_nonzero(graph.phi)
    edge = rng.beta(1 + _count_covers(graph.phi), 1 + nodes / _EDGES_PER_NODE + unrelated)
    limits = thresholds((nodes, nodes), rng)
    scan = _Scan(
        math.log(edge),
        np.full(nodes, math.log1p(-edge)) - ancestor_bonus,
        rng.random() < 0.5,
        limits,
    )
    odds = parent_odds(data[1], score)
    _scan(graph, carriers, *data, score, scan, odds)
    return odds


@kernel
def parent_odds(tally: Tally, score: Score) -> Matrix:
    """Parents by E-genes: log odds against no parent, whose row of zeros comes last."""
    odds = np.zeros((len(tally.sums) + 1, len(score.slope)))
    for node in range(len(tally.sums)):
        _fill_odds(odds[node], tally.sums[node], tally.samples[node], score, node)
    return odds


@kernel
def _fill_odds(odds: Matrix, sums: Matrix, samples: float, score: Score, node: int) -> None:
    slope, linear, quadratic, constant, prior = score
    e_genes, shift = len(odds), prior[node]
    for k in range(e_genes):
        count = samples - sums[np.uintp(e_genes + k)] if len(sums) > e_genes else samples
        odds[k] = (
            slope[k] * sums[k] + (linear[k] + quadratic[k] * count) * count + constant[k] + shift
        )


@kernel
def _reorder(graph: Graph, uniforms: Matrix) -> None:
    """Put each node anywhere between its last ancestor and its first descendant."""
    phi, order = graph
    for node in range(len(order)):
        place = 0
        while order[place] != node:
            place += 1
        low = high = place
        while low > 0 and not phi[order[low - 1], node]:
            low -= 1
        while high < len(order) - 1 and not phi[node, order[high + 1]]:
            high += 1
        target = low + int(uniforms[node] * (high - low + 1))
        step = 1 if target > place else -1
        for at in range(place, target, step):
            order[at] = order[at + step]
        order[target] = node


@kernel
def _between(phi: Network, a: int, b: int, ignored: int) -> bool:
    """Whether a path leads from a to b through a third node."""
    for via in range(len(phi)):
        if phi[a, via] and phi[via, b] and via != a and via != b and via != ignored:
            return True
    return False


@kernel
def _count_covers(phi: Network) -> int:
    """The number of edges that no path implies."""
    count = 0
    for a in range(len(phi)):
        for b in range(len(phi)):
            count += a != b and phi[a, b] and not _between(phi, a, b, a)
    return count


@inlined
def _can_toggle(phi: Network, a: int, b: int) -> bool:
    """Whether the network is closed both with and without a → b."""
    for x in range(len(phi)):
        if x != a and x != b:
            if phi[a, x] and phi[x, b]:
                return False
            if (phi[x, a] and not phi[x, b]) or (phi[b, x] and not phi[a, x]):
                return False
    return True


@kernel
def _covers_gained(phi: Network, a: int, b: int) -> int:
    """How many more edges no path implies with a → b than without."""
    gained = 1
    for x in range(len(phi)):
        if x != a and x != b:
            gained -= phi[x, a] and not _between(phi, x, b, a)
            gained -= phi[b, x] and not _between(phi, a, x, b)
    return gained


@inlined
def _by_node(direct: NDArray[np.bool_]) -> tuple[Places, Places]:
    """The samples that perturb each node directly, node after node; and where each node starts."""
    starts, total = np.zeros(direct.shape[1] + 1, np.intp), 0
    for is_direct in direct.ravel():
        total += int(is_direct)
    samples, count = np.empty(total + 1, np.intp), 0
    for node in range(direct.shape[1]):
        for sample in range(len(direct)):
            samples[count] = sample
            count += direct[sample, node]
        starts[node + 1] = count
    return samples, starts


@inlined
def _find_affected(
    phi: Network, carriers: Carriers, of_a: Places, a: int, b: int, found: Places
) -> int:
    """List the samples of a in which only a → b can perturb b, and return their number."""
    members, sizes, count = carriers.members, carriers.sizes, 0
    for sample in of_a:
        alone = True
        for slot in range(sizes[sample]):
            if members[sample, slot] != a and phi[members[sample, slot], b]:
                alone = False
        if alone:
            found[count] = sample
            count += 1
    return count


@reordering_kernel
def _summed_out(odds: Matrix, others: Matrix) -> float:
    """Σ log(1 + exp(odds - others)): what one parent adds to the log-likelihood."""
    total = 0.0
    for start in range(0, len(odds), _FACTORS):
        product = 1.0
        for k in range(np.uintp(start), np.uintp(min(start + _FACTORS, len(odds)))):
            gap = odds[k] - others[k]
            total += gap if gap > 0 else 0.0
            product *= 1.0 + decay(abs(gap))
        total += math.log(product)
    return total


@reordering_kernel
def _log_add_rows(result: Matrix, first: Matrix, second: Matrix) -> None:
    for k in range(len(result)):
        result[k] = log_add(first[k], second[k])


@kernel
def _scan(
    graph: Graph,
    carriers: Carriers,
    table: Table,
    tally: Tally,
    score: Score,
    scan: _Scan,
    odds: Matrix,
) -> None:
    """Visit the nodes so that one pass can build, or take apart, a whole chain of relations."""
    phi, order = graph
    nodes, e_genes = len(phi), odds.shape[1]
    # The odds of the parents still to come, and of those already visited, summed.
    later, earlier = np.zeros((nodes, e_genes)), np.empty(e_genes)
    for k in range(e_genes):
        earlier[k] = -np.inf
    for step in range(nodes - 1, 0, -1):
        node = order[step if scan.downwards else nodes - 1 - step]
        _log_add_rows(later[step - 1], later[step], odds[node])
    others, trial, sums = np.empty(e_genes), np.empty(e_genes), np.empty(table.shape[1])
    affected = np.empty(len(table), dtype=np.intp)
    samples, starts = _by_node(carriers.direct)
    for step in range(nodes):
        place = step if scan.downwards else nodes - 1 - step
        b = order[place]
        _log_add_rows(others, earlier, later[step])
        current = _summed_out(odds[b], others)
        for before in range(place):
            a = order[place - 1 - before if scan.downwards else before]
            if not _can_toggle(phi, a, b):
                continue
            sign = -1.0 if phi[a, b] else 1.0
            count = _find_affected(
                phi, carriers, samples[starts[a] : starts[a + 1]], a, b, affected
            )
            _shift(sums, tally.sums[b], table, affected[:count], sign)
            _fill_odds(trial, sums, tally.samples[b] + sign * count, score, b)
            proposed = _summed_out(trial, others)
            prior = sign * (_covers_gained(phi, a, b) * scan.log_edge - scan.log_gaps[b])
            if proposed - current + prior > scan.thresholds[a, b]:
                phi[a, b], current = sign > 0, proposed
                tally.samples[b] += sign * count
                for entry in range(count):
                    tally.counted[affected[entry], b] = sign > 0
                for k in range(len(sums)):
                    tally.sums[b, k] = sums[k]
                for k in range(e_genes):
                    odds[b, k] = trial[k]
        _log_add_rows(trial, earlier, odds[b])
        earlier, trial = trial, earlier


@kernel
def _shift(result: Matrix, sums: Matrix, table: Table, samples: Places, sign: float) -> None:
    """result = sums + sign · Σ table[samples]."""
    for k in range(len(sums)):
        result[k] = sums[k]
    for sample in samples:
        for k in range(len(sums)):
            result[k] += sign * table[sample, k]
