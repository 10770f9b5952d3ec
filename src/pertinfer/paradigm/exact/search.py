"""Find a cheap contraction tree: greedy elimination, then annealing where it pays."""

import heapq

import numpy as np
from numpy.typing import NDArray

from pertinfer.kernels import kernel
from pertinfer.paradigm.exact.network import (
    HELD,
    INDEX,
    STATES,
    Network,
    Tree,
    contract,
    open_states,
    unjoined_tree,
)

# Annealing is worth the more, the more the tree costs: a move for so many multiplications. More
# moves than the most found no cheaper trees for real pathways.
COST_PER_MOVE, MOST_MOVES = 10, 200_000
HOPELESS = 1e5  # a tree this many times too costly is not annealed
SMALL_TENSOR = 9  # subtrees of tensors up to this size are left as they are
FIRST_BETA, LAST_BETA = 3.0, 30.0  # the inverse temperature at either end of the annealing


def find_tree(network: Network, max_cost: float) -> Tree | None:
    """The cheapest tree found, if within `max_cost`. The same network gives the same tree."""
    tree = unjoined_tree(network)
    is_joined = _eliminate(tree, network.whole, *_leaves_by_index(network))
    if not is_joined or total_cost(tree) > HOPELESS * max_cost:
        return None
    _anneal(tree, network.whole, int(min(total_cost(tree) / COST_PER_MOVE, MOST_MOVES)))
    return tree if total_cost(tree) <= max_cost else None


def total_cost(tree: Tree) -> float:
    return float(tree.cost[:-1].sum())


def _leaves_by_index(network: Network) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Index i occurs in the leaves `leaves[start[i]:start[i + 1]]`.

    They are shuffled. In file order, a hundred targets of one regulator that are all up could
    push its other states below the smallest float, before the targets that are down are heard.
    """
    indices = np.concatenate([network.variable, network.vote])
    order = np.lexsort((np.random.default_rng(0).random(len(indices)), indices))
    start = np.searchsorted(indices[order], np.arange(len(network.whole) + 1))
    return start, order % len(network.variable)


@kernel
def _holders(leaves: NDArray[np.int64], consumer: NDArray[np.int64], tree: Tree) -> list[int]:
    """The distinct tensors that have absorbed these leaves, smallest first."""
    holders = [leaves[0] for _ in range(0)]
    for position, tensor in enumerate(leaves):
        while consumer[tensor] >= 0:
            tensor = consumer[tensor]
        leaves[position] = tensor  # a shortcut for the next time
        if tensor not in holders:
            place = len(holders)
            while place > 0 and tree.size[holders[place - 1]] > tree.size[tensor]:
                place -= 1
            holders.insert(place, tensor)
    return holders


@kernel
def _growth(
    tree: Tree, whole: NDArray[np.int64], holders: list[int], held: NDArray[np.int64]
) -> float:
    """The size of the holders' product over the root of their own. `held` is zeroed scratch."""
    removed, size = 0.0, 1.0
    for tensor in holders:
        removed += tree.size[tensor]
        for slot in range(tree.rank[tensor]):
            held[tree.scope[tensor, slot, INDEX]] += tree.scope[tensor, slot, HELD]
    for tensor in holders:
        for slot in range(tree.rank[tensor]):
            index = tree.scope[tensor, slot, INDEX]
            if held[index]:
                size *= open_states(held[index], whole[index], tree.scope[tensor, slot, STATES])
                held[index] = 0
    return size / np.sqrt(removed)


@kernel
def _eliminate(
    tree: Tree,
    whole: NDArray[np.int64],
    start: NDArray[np.int64],
    leaves: NDArray[np.int64],
) -> bool:
    """Join the tensors around one index after another, least growth first. False if too wide."""
    root = len(tree.rank) - 2
    made = root // 2 + 1
    consumer, held = np.full(root + 1, -1), np.zeros(len(whole), np.int64)
    growth = np.zeros(len(whole))  # zero while an index waits to be scored
    queue = [(0.0, index) for index in range(len(whole))]
    while queue:
        score, index = heapq.heappop(queue)
        if score != growth[index]:
            continue
        holders = _holders(leaves[start[index] : start[index + 1]], consumer, tree)
        if len(holders) < 2:
            continue
        if score == 0:
            growth[index] = _growth(tree, whole, holders, held)
            heapq.heappush(queue, (growth[index], index))
            continue
        product = holders[0]
        for tensor in holders[1:]:
            if contract(tree, whole, product, tensor, made) == np.inf:
                return False
            consumer[product] = consumer[tensor] = made
            product = made
            made += 1
        for slot in range(tree.rank[product]):
            neighbour = tree.scope[product, slot, INDEX]
            growth[neighbour] = 0
            heapq.heappush(queue, (0.0, neighbour))
    for tensor in range(made - 1):  # one number is left of each connected component
        if consumer[tensor] < 0:
            contract(tree, whole, tensor, made - 1, made)
            made += 1
    return True


@kernel
def _anneal(tree: Tree, whole: NDArray[np.int64], moves: int) -> None:
    """Turn (a b) c into (a c) b, always if that is cheaper and ever more rarely if not."""
    operands, spare = tree.operands, len(tree.rank) - 1
    movable = np.zeros(spare, np.bool_)
    for tensor in range(len(tree.rank) // 2, spare):
        inherited = movable[operands[tensor, 0]] or movable[operands[tensor, 1]]
        movable[tensor] = inherited or tree.size[tensor] > SMALL_TENSOR
    candidates = [tensor for tensor in range(spare) if movable[tensor]]
    sweeps = moves // max(len(candidates), 1)
    random = np.uint64(0)
    for sweep in range(sweeps):
        beta = FIRST_BETA * (LAST_BETA / FIRST_BETA) ** (sweep / sweeps)
        for outer in candidates:
            # Knuth's linear congruential generator; only its high bits are used.
            random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            bits = np.int64(random >> np.uint64(32))
            side = bits & 1 if movable[operands[outer, bits & 1]] else 1 - (bits & 1)
            inner, c = operands[outer, side], operands[outer, 1 - side]
            if not movable[inner]:
                continue
            a, b = operands[inner, bits >> 1 & 1], operands[inner, 1 - (bits >> 1 & 1)]
            leeway = (2.0**32 / (bits + 1)) ** (1 / beta)
            allowed = (tree.cost[inner] + tree.cost[outer]) * leeway
            first = contract(tree, whole, a, c, spare)
            if first > allowed:
                continue
            if first + contract(tree, whole, spare, b, outer) <= allowed:
                contract(tree, whole, a, c, inner)
                operands[outer, 0] = inner
            else:
                contract(tree, whole, inner, c, outer)
