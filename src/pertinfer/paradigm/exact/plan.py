"""Write a contraction tree as flat arrays of rows and offsets.

Each tensor takes consecutive rows of a scratch array. It is laid out for the step that consumes
it, as a matrix of shared states by private states. A step is then

    result[offset + left_offset[m] + right_offset[n]] += left[l + m] * right[r + n]

over all private states m and n, and over the step's *terms* (l, r, offset): the combinations of
shared states that variables and tallies allow.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.kernels import kernel
from pertinfer.paradigm.exact.network import (
    ENTRY_COST,
    HELD,
    INDEX,
    MAX_RANK,
    STATES,
    Network,
    Tree,
    leaf_entry,
    leaf_levels,
    leaf_slots,
    open_states,
)
from pertinfer.paradigm.tally import CHILD, combine, counted_part, state_of, tally_of

# A step's table holds its left offsets, its right offsets and its terms, from TABLE on.
RESULT, LEFT, RIGHT, TABLE, LEFT_STATES, RIGHT_STATES, TERMS = range(7)


class Plan(NamedTuple):
    # Steps × 7, operands before results. The left operand has fewer private states.
    steps: NDArray[np.int64]
    tables: NDArray[np.int32]
    first_row: NDArray[np.int64]  # per tensor; variable v's evidence is tensor v
    row_count: NDArray[np.int64]  # per tensor
    leaf_values: NDArray[np.float64]  # the first rows, without evidence


def build_plan(network: Network, tree: Tree) -> Plan:
    leaves = len(network.variable)
    row_count = tree.size[:-1].astype(np.int64)
    steps = np.zeros((leaves - 1, 7), np.int64)
    strides = np.zeros((len(row_count), MAX_RANK), np.int64)
    _lay_out(tree, steps, strides)
    products = (tree.cost - ENTRY_COST * tree.size)[steps[:, RESULT]].astype(np.int64)
    steps[:, TERMS] = products // (steps[:, LEFT_STATES] * steps[:, RIGHT_STATES])
    lengths = steps[:, LEFT_STATES] + steps[:, RIGHT_STATES] + 3 * steps[:, TERMS]
    steps[:, TABLE] = np.cumsum(lengths) - lengths
    order = np.concatenate([np.arange(leaves), steps[:, RESULT]])
    first_row = np.empty_like(row_count)
    first_row[order] = np.cumsum(row_count[order]) - row_count[order]
    tables, leaf_values = np.zeros(lengths.sum(), np.int32), np.zeros(row_count[:leaves].sum())
    plan = Plan(steps, tables, first_row, row_count, leaf_values)
    _write_tables(plan, tree, network.whole, strides)
    _write_leaves(plan, network, strides)
    return plan


@kernel
def _slot(tree: Tree, tensor: int, index: int) -> int:
    """Where an index stands in a tensor's scope, or -1."""
    for slot in range(tree.rank[tensor]):
        if tree.scope[tensor, slot, INDEX] == index:
            return slot
    return -1


@kernel
def _set_strides(tree: Tree, tensor: int, partner: int, strides: NDArray[np.int64]) -> int:
    """Let the private indices run fastest; return the number of their states."""
    stride = private_states = 1
    for shared in (False, True):
        private_states = stride
        for slot in range(tree.rank[tensor]):
            if (_slot(tree, partner, tree.scope[tensor, slot, INDEX]) >= 0) == shared:
                strides[tensor, slot] = stride
                stride *= tree.scope[tensor, slot, STATES]
    return private_states


@kernel
def _lay_out(tree: Tree, steps: NDArray[np.int64], strides: NDArray[np.int64]) -> None:
    """Order the steps depth first, so that results are used while they are in the cache."""
    pending = [len(strides) - 1]
    for position in range(len(steps) - 1, -1, -1):
        step, result = steps[position], pending.pop()
        left, right = tree.operands[result, 0], tree.operands[result, 1]
        left_states = _set_strides(tree, left, right, strides)
        right_states = _set_strides(tree, right, left, strides)
        if left_states > right_states:
            left, right, left_states, right_states = right, left, right_states, left_states
        step[RESULT], step[LEFT], step[RIGHT] = result, left, right
        step[LEFT_STATES], step[RIGHT_STATES] = left_states, right_states
        for operand in (left, right):
            if tree.operands[operand, 0] >= 0:
                pending.append(operand)


@kernel
def _allowed_states(
    left_held: int, right_held: int, whole: int, levels: int
) -> list[tuple[int, int, int]]:
    """The states of a shared index that go together: in the left, the right and the result."""
    held = left_held + right_held
    if whole < CHILD:
        return [(state, state, state) for state in range(levels)]
    # Of the three, the one on the child's side has the sum of the two other tallies.
    one = held if left_held >= CHILD else left_held
    other = held if right_held >= CHILD else right_held
    one_part, other_part = counted_part(one, whole), counted_part(other, whole)
    allowed = []
    for i in range(open_states(one, whole, levels)):
        for j in range(open_states(other, whole, levels)):
            tally = combine(tally_of(i, one_part, whole), tally_of(j, other_part, whole))
            k = state_of(tally, one_part + other_part, whole)
            allowed.append(
                (k, j, i) if left_held >= CHILD else (i, k, j) if right_held >= CHILD else (i, j, k)
            )
    return allowed


@kernel
def _write_offsets(
    offsets: NDArray[np.int32], tree: Tree, tensor: int, result: int, strides: NDArray[np.int64]
) -> None:
    """Where each private state of an operand lies in the result."""
    for slot in range(tree.rank[tensor]):
        known = strides[tensor, slot]
        if known < len(offsets):
            stride = strides[result, _slot(tree, result, tree.scope[tensor, slot, INDEX])]
            for state in range(known, known * tree.scope[tensor, slot, STATES]):
                offsets[state] = offsets[state - known] + stride


@kernel
def _write_tables(
    plan: Plan, tree: Tree, whole: NDArray[np.int64], strides: NDArray[np.int64]
) -> None:
    for step in plan.steps:
        result, left, right = step[RESULT], step[LEFT], step[RIGHT]
        table, middle = plan.tables[step[TABLE] :], step[LEFT_STATES]
        end = middle + step[RIGHT_STATES]
        _write_offsets(table[:middle], tree, left, result, strides)
        _write_offsets(table[middle:end], tree, right, result, strides)
        terms, known = table[end:], 3
        for i in range(tree.rank[left]):
            index = tree.scope[left, i, INDEX]
            j, k = _slot(tree, right, index), _slot(tree, result, index)
            if j < 0:
                continue
            allowed = _allowed_states(
                tree.scope[left, i, HELD],
                tree.scope[right, j, HELD],
                whole[index],
                tree.scope[left, i, STATES],
            )
            result_stride = strides[result, k] if k >= 0 else 0
            for choice in range(len(allowed) - 1, -1, -1):  # the first overwrites its source
                left_state, right_state, result_state = allowed[choice]
                for source in range(0, known, 3):
                    target = choice * known + source
                    terms[target] = terms[source] + left_state * strides[left, i]
                    terms[target + 1] = terms[source + 1] + right_state * strides[right, j]
                    terms[target + 2] = terms[source + 2] + result_state * result_stride
            known *= len(allowed)


@kernel
def _write_leaves(plan: Plan, network: Network, strides: NDArray[np.int64]) -> None:
    for leaf in range(len(network.variable)):
        own, other = leaf_slots(network, leaf)
        levels = leaf_levels(network, leaf)
        for level in range(levels):
            for state in range(plan.row_count[leaf] // levels):
                row = level * strides[leaf, own] + state * strides[leaf, other]
                plan.leaf_values[plan.first_row[leaf] + row] = leaf_entry(
                    network, leaf, level, state
                )
