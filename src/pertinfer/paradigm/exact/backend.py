"""Run a plan forwards for ln Z and backwards for the marginals, eight samples at a time.

The marginal of a variable is its evidence times the derivative of ln Z by that evidence. On the
way back, each tensor that holds a wanted variable is overwritten by its derivative. Those that hold
neither a wanted nor an observed one are the same for all samples, and are computed once. Every
result is divided by its sum when it is used, which keeps all numbers in range.
"""

import threading
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pertinfer.kernels import inlined, kernel
from pertinfer.paradigm.exact.network import build_network
from pertinfer.paradigm.exact.plan import (
    LEFT,
    LEFT_STATES,
    RESULT,
    RIGHT,
    RIGHT_STATES,
    TABLE,
    TERMS,
    Plan,
    build_plan,
)
from pertinfer.paradigm.exact.search import find_tree, total_cost
from pertinfer.paradigm.graph import Beliefs, FactorGraph, Variables
from pertinfer.paradigm.lanes import (
    Lanes,
    aligned_empty,
    any_above,
    if_above,
    lanes_of,
    larger,
    log,
    store,
)

LANES = 8  # samples that one instruction works on
load, broadcast = lanes_of(LANES, fused=True)

MAX_ENTRIES = 20_000_000  # multiplications per sample; beyond them, belief propagation serves
LARGEST_PRODUCT = 1e30  # a running product beyond this, or its inverse, moves into ln Z

_thread = threading.local()


@dataclass(frozen=True)
class ExactBackend:
    plan: Plan
    observed: NDArray[np.int64]
    variables: int
    scratch_rows: int
    cost: float  # multiplications per sample

    def infer(self, likelihood: NDArray[np.float64], wanted: Variables | None = None) -> Beliefs:
        wanted = np.arange(self.variables) if wanted is None else wanted.astype(np.int64)
        samples, tensors = likelihood.shape[2], len(self.plan.first_row)
        padded = -samples % LANES + samples
        if padded > samples:  # spare lanes run without evidence
            likelihood = np.pad(
                likelihood, ((0, 0), (0, 0), (0, padded - samples)), constant_values=1
            )
        likelihood = np.require(likelihood, np.float64, ["C", "W"])
        marginals, log_z = np.empty((len(wanted), 3, padded)), np.empty(padded)
        scratch = _scratch(tensors + self.scratch_rows)
        rows, sums = scratch[tensors:], scratch[:tensors]
        _infer(self.plan, self.observed, likelihood, wanted, rows, sums, marginals, log_z)
        return Beliefs(marginals[..., :samples], log_z[:samples], np.ones(samples, np.bool_))


def compile_exact(
    graph: FactorGraph, observed: NDArray[np.int32], max_entries: int = MAX_ENTRIES
) -> ExactBackend | None:
    """Plan exact inference, or return None if its cost would be above `max_entries`."""
    network = build_network(graph)
    tree = find_tree(network, max_entries)
    if tree is None:
        return None
    plan = build_plan(network, tree)
    operand_rows = plan.row_count[plan.steps[:, LEFT]] + plan.row_count[plan.steps[:, RIGHT]]
    rows = int(plan.row_count.sum() + operand_rows.max())
    return ExactBackend(plan, observed.astype(np.int64), graph.size, rows, total_cost(tree))


def _scratch(rows: int) -> NDArray[np.float64]:
    """This thread's working memory, kept between calls."""
    if len(getattr(_thread, "scratch", ())) < rows:
        _thread.scratch = aligned_empty((rows, LANES))
    return _thread.scratch


@kernel
def _infer(
    plan: Plan,
    observed: NDArray[np.int64],
    likelihood: NDArray[np.float64],
    wanted: NDArray[np.int64],
    rows: NDArray[np.float64],
    sums: NDArray[np.float64],
    marginals: NDArray[np.float64],
    log_z: NDArray[np.float64],
) -> None:
    """Variable v's evidence is in the three rows from 3 v. The samples fill whole lanes."""
    is_needed, varies = np.zeros(len(sums), np.bool_), np.zeros(len(sums), np.bool_)
    slots, blocks = np.full(len(sums), -1), len(log_z) // LANES
    for variable in wanted:
        is_needed[variable] = varies[variable] = True
    for position, variable in enumerate(observed):
        slots[variable], varies[variable] = position, True
    for step in range(len(plan.steps)):
        result, left, right, _, _ = _operands(plan.steps, step)
        is_needed[result] = is_needed[left] or is_needed[right]
        varies[result] = varies[left] or varies[right]
    for row, value in enumerate(plan.leaf_values):
        store(rows, row, broadcast(value))
    for leaf in range(len(plan.steps) + 1):
        store(sums, leaf, broadcast(1.0))
    everything = np.ones(len(sums), np.bool_)
    for block in range(blocks):
        for position, variable in enumerate(observed):
            for state in range(3):
                evidence = load(likelihood, (3 * position + state) * blocks + block)
                store(rows, 3 * variable + state, evidence)
        _forward(plan, varies if block else everything, rows, sums)
        store(log_z, block, _log_product(sums))
        _backward(plan, is_needed, rows, sums)
        for position, variable in enumerate(wanted):
            for state in range(3):
                marginal = load(rows, 3 * variable + state)
                if slots[variable] >= 0:
                    marginal = marginal * load(
                        likelihood, (3 * slots[variable] + state) * blocks + block
                    )
                store(marginals, (3 * position + state) * blocks + block, marginal)
        for variable in wanted:
            for state in range(3):
                store(rows, 3 * variable + state, broadcast(1.0))


@inlined
def _log_product(sums: NDArray[np.float64]) -> Lanes:
    """ln Z, which is the product of the sums of all results."""
    product, total = broadcast(1.0), broadcast(0.0)
    for tensor in range(len(sums) // 2 + 1, len(sums)):
        product = product * load(sums, tensor)
        if any_above(product, LARGEST_PRODUCT) or any_above(1 / LARGEST_PRODUCT, product):
            extent = larger(product, 1.0 / product)
            total = total + if_above(extent, LARGEST_PRODUCT, log(product), 0.0)
            product = if_above(extent, LARGEST_PRODUCT, 1.0, product)
    return total + log(product)


@kernel
def _forward(
    plan: Plan, is_due: NDArray[np.bool_], rows: NDArray[np.float64], sums: NDArray[np.float64]
) -> None:
    steps, tables, first_row, row_count, _ = plan
    for step in range(len(steps)):
        result, left, right, left_states, right_states = _operands(steps, step)
        if not is_due[result]:
            continue
        left_row, right_row, result_row = first_row[left], first_row[right], first_row[result]
        left_table, right_table, term_table, end = _tables(steps, step)
        scale = 1.0 / (load(sums, left) * load(sums, right))
        for row in range(result_row, result_row + row_count[result]):
            store(rows, row, broadcast(0.0))
        for term in range(term_table, end, 3):
            a, b, c = _at(tables, term), _at(tables, term + 1), _at(tables, term + 2)
            for m in range(left_states):
                factor = load(rows, left_row + a + m)
                if not any_above(factor, 0.0):
                    continue
                factor = factor * scale
                base = result_row + c + _at(tables, left_table + m)
                for n in range(right_states):
                    row = base + _at(tables, right_table + n)
                    store(rows, row, load(rows, row) + factor * load(rows, right_row + b + n))
        total = broadcast(0.0)
        for row in range(result_row, result_row + row_count[result]):
            total = total + load(rows, row)
        store(sums, result, total)


@kernel
def _backward(
    plan: Plan, is_needed: NDArray[np.bool_], rows: NDArray[np.float64], sums: NDArray[np.float64]
) -> None:
    """The derivative by an entry that is zero reaches no marginal, and may be left out."""
    steps, tables, first_row, row_count, _ = plan
    root = first_row[-1]
    store(rows, root, 1.0 / load(rows, root))
    for step in range(len(steps) - 1, -1, -1):
        result, left, right, left_states, right_states = _operands(steps, step)
        if not is_needed[result]:
            continue
        left_row, right_row, result_row = first_row[left], first_row[right], first_row[result]
        left_table, right_table, term_table, end = _tables(steps, step)
        by_left = root + 1  # the derivatives gather behind the last tensor
        by_right = by_left + row_count[left]
        for row in range(by_left, by_right + row_count[right]):
            store(rows, row, broadcast(0.0))
        for term in range(term_table, end, 3):
            a, b, c = _at(tables, term), _at(tables, term + 1), _at(tables, term + 2)
            for m in range(left_states):
                factor = load(rows, left_row + a + m)
                if not any_above(factor, 0.0):
                    continue
                total = load(rows, by_left + a + m)
                base = result_row + c + _at(tables, left_table + m)
                for n in range(right_states):
                    slope, row = load(rows, base + _at(tables, right_table + n)), by_right + b + n
                    total = total + slope * load(rows, right_row + b + n)
                    store(rows, row, load(rows, row) + slope * factor)
                store(rows, by_left + a + m, total)
        scale = 1.0 / (load(sums, left) * load(sums, right))
        for row in range(row_count[left] * is_needed[left]):
            store(rows, left_row + row, load(rows, by_left + row) * scale)
        for row in range(row_count[right] * is_needed[right]):
            store(rows, right_row + row, load(rows, by_right + row) * scale)


@inlined
def _operands(steps: NDArray[np.int64], step: int) -> tuple[int, ...]:
    tensors = steps[step, RESULT], steps[step, LEFT], steps[step, RIGHT]
    return (*tensors, steps[step, LEFT_STATES], steps[step, RIGHT_STATES])


@inlined
def _tables(steps: NDArray[np.int64], step: int) -> tuple[int, ...]:
    """Where a step's left offsets, right offsets and terms start, and where the terms end."""
    right = steps[step, TABLE] + steps[step, LEFT_STATES]
    terms = right + steps[step, RIGHT_STATES]
    return steps[step, TABLE], right, terms, terms + 3 * steps[step, TERMS]


@inlined
def _at(tables: NDArray[np.int32], position: int) -> int:
    """An unsigned position spares the test for a negative one."""
    return tables[np.uint64(position)]
