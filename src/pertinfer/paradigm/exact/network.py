"""A factor graph as a network of small tensors, and what contracting two of them costs.

Each variable and each vote of several parents is an *index*. The leaves are a variable's evidence,
its factor (a uniform prior, a noisy copy of a single parent, or the noise of its vote), and one
matrix per parent of a vote. Each leaf holds a share of its indices, and an index is summed out when
one tensor holds the whole of it. Two tensors that share a variable agree on its state; two that
share a vote add their tallies. So the order of contraction decides how a vote is split into
counters.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.kernels import kernel
from pertinfer.paradigm import tally
from pertinfer.paradigm.exact.sharing import share_parents
from pertinfer.paradigm.graph import NEGATIVE, VOTE_NOISE, FactorGraph
from pertinfer.paradigm.tally import CHILD, counted_part, state_count

MAX_RANK = 28  # indices of a tensor; one with more could never be afforded
INDEX, HELD, STATES = range(3)
# Writing, summing and copying an entry of a result, in multiplications.
ENTRY_COST = 4.0


class Network(NamedTuple):
    """The first leaves are the evidence on each variable; vote v has the index `variables + v`."""

    whole: NDArray[np.int64]  # per index: the sum of all shares; at least CHILD for a vote
    variable: NDArray[np.int64]  # per leaf
    vote: NDArray[np.int64]  # per leaf: a vote, a single parent, or -1 for evidence or a prior
    share: NDArray[np.int64]  # per leaf: what it holds of the vote
    roles: NDArray[np.int64]  # per leaf: a bit for each role of a parent
    part: NDArray[np.int64]  # per leaf: what its variable counts if that is a shared tally, or 0


class Tree(NamedTuple):
    """Leaves, then contractions, then the root, and a spare tensor for trying moves."""

    operands: NDArray[np.int64]  # tensors × 2; -1 for a leaf
    rank: NDArray[np.int64]
    scope: NDArray[np.int64]  # tensors × MAX_RANK × (INDEX, HELD, STATES), sorted by index
    size: NDArray[np.float64]
    cost: NDArray[np.float64]  # of making the tensor from its operands


def build_network(original: FactorGraph) -> Network:
    """A shared tally's vote counts its part twice, so that no sum of its parents saturates."""
    graph, parts = share_parents(original)
    size, child, in_degree = graph.size, graph.child, np.diff(graph.start)
    part = np.array([0] * original.size + parts, np.int64)
    is_copy = (in_degree[child] == 1) & (part[graph.parent] == 0)
    pairs, pair_of_edge = np.unique((child * size + graph.parent)[~is_copy], return_inverse=True)
    factors = original.size + np.arange(size)
    variable = np.concatenate([np.arange(original.size), np.arange(size), pairs % size])
    vote = np.concatenate(
        [np.full(original.size, -1), size + np.arange(size), size + pairs // size]
    )
    vote[factors[in_degree == 0]] = -1
    share, roles = np.zeros_like(vote), np.zeros_like(vote)
    share[factors] = CHILD + part
    bits, copies = 1 << graph.role.astype(np.int64), factors[child[is_copy]]
    vote[copies], share[copies], roles[copies] = graph.parent[is_copy], 1, bits[is_copy]
    counted = np.where(part[graph.parent], part[graph.parent], np.take(tally.ROLE_PART, graph.role))
    voters = original.size + size + pair_of_edge
    np.add.at(share, voters, counted[~is_copy])
    np.add.at(roles, voters, bits[~is_copy])
    whole = np.bincount(variable, minlength=2 * size)
    np.add.at(whole, vote[vote >= 0], share[vote >= 0])
    return Network(whole, variable, vote, share, roles, part[variable])


def unjoined_tree(network: Network) -> Tree:
    """The leaves of a network, with room for the contractions."""
    leaves = len(network.variable)
    tensors = 2 * leaves
    tree = Tree(
        np.full((tensors, 2), -1),
        np.zeros(tensors, np.int64),
        np.zeros((tensors, MAX_RANK, 3), np.int64),
        np.zeros(tensors),
        np.zeros(tensors),
    )
    _describe_leaves(network, tree)
    return tree


@kernel
def _describe_leaves(network: Network, tree: Tree) -> None:
    for leaf, vote in enumerate(network.vote):
        own, other = leaf_slots(network, leaf)
        scope, levels = tree.scope[leaf], leaf_levels(network, leaf)
        scope[own, INDEX], scope[own, HELD], scope[own, STATES] = network.variable[leaf], 1, levels
        tree.rank[leaf], tree.size[leaf] = 1, levels
        if vote >= 0:
            held = network.share[leaf]
            states = open_states(held, network.whole[vote], 3)
            scope[other, INDEX], scope[other, HELD], scope[other, STATES] = vote, held, states
            tree.rank[leaf], tree.size[leaf] = 2, levels * states


@kernel
def leaf_levels(network: Network, leaf: int) -> int:
    """The number of states of a leaf's variable."""
    part = network.part[leaf]
    return state_count(part, 2 * part) if part else 3


@kernel
def leaf_slots(network: Network, leaf: int) -> tuple[int, int]:
    """Where its variable and its vote stand in a leaf's scope."""
    return (1, 0) if 0 <= network.vote[leaf] < network.variable[leaf] else (0, 1)


@kernel
def open_states(held: int, whole: int, levels: int) -> int:
    """The length of an index in a tensor that holds so much of it; `levels` is a variable's."""
    if held == whole:
        return 1
    return levels if whole < CHILD else state_count(counted_part(held, whole), whole)


@kernel
def leaf_entry(network: Network, leaf: int, own: int, state: int) -> float:
    """The entry of a leaf for one state of its variable and one of its vote."""
    share, part, level = network.share[leaf], network.part[leaf], own - 1
    if network.vote[leaf] < 0:
        return 1 / 3 if share == CHILD else 1.0
    whole = network.whole[network.vote[leaf]]
    if whole < CHILD:
        expected = 1 - state if network.roles[leaf] == 1 << NEGATIVE else state - 1
        return 1 - VOTE_NOISE if level == expected else VOTE_NOISE / 2
    if share == CHILD:
        return 1 - VOTE_NOISE if level == tally.expected_level(state, whole) else VOTE_NOISE / 2
    if share > CHILD:  # a shared tally has no noise
        return 1.0 if own == state else 0.0
    roles = network.roles[leaf]
    cast = tally.tally_of(own, part, 2 * part) if part else tally.parent_tally(level, roles)
    return 1.0 if tally.state_of(cast, share, whole) == state else 0.0


@kernel
def contract(tree: Tree, whole: NDArray[np.int64], left: int, right: int, result: int) -> float:
    """Describe `result` as the contraction of two tensors. Return its cost, or infinity."""
    scope, left_rank, right_rank = tree.scope, tree.rank[left], tree.rank[right]
    i = j = rank = 0
    size = products = 1.0
    while i < left_rank or j < right_rank:
        left_index = scope[left, i, INDEX] if i < left_rank else len(whole)
        right_index = scope[right, j, INDEX] if j < right_rank else len(whole)
        index = min(left_index, right_index)
        if left_index != right_index:
            source, slot = (left, i) if left_index < right_index else (right, j)
            held, states = scope[source, slot, HELD], scope[source, slot, STATES]
            products *= states
        else:
            held = scope[left, i, HELD] + scope[right, j, HELD]
            states = open_states(held, whole[index], scope[left, i, STATES])
            if whole[index] < CHILD:
                products *= scope[left, i, STATES]
            else:  # every pair of tallies of the two sides without the child
                products *= states if scope[left, i, HELD] >= CHILD else scope[left, i, STATES]
                products *= states if scope[right, j, HELD] >= CHILD else scope[right, j, STATES]
        i += left_index == index
        j += right_index == index
        if held != whole[index]:
            if rank == MAX_RANK:
                return np.inf
            scope[result, rank, INDEX], scope[result, rank, HELD] = index, held
            scope[result, rank, STATES] = states
            size *= states
            rank += 1
    tree.operands[result, 0], tree.operands[result, 1] = left, right
    tree.rank[result], tree.size[result] = rank, size
    tree.cost[result] = products + ENTRY_COST * size
    return tree.cost[result]
