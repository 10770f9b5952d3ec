"""Run a plan forwards for ln Z and backwards for the marginals, eight samples at a time.

The marginal of a variable is its evidence times the derivative of ln Z by that evidence. On the
way back, each tensor is overwritten by its derivative. Every result is divided by its sum when it
is used, which keeps all numbers in range.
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
from pertinfer.paradigm.exact.search import find_tree
from pertinfer.paradigm.graph import Beliefs, FactorGraph, Variables
from pertinfer.paradigm.lanes import (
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

    def infer(self, likelihood: NDArray[np.float64], wanted: Variables | None = None) -> Beliefs:
        wanted = np.arange(self.variables) if wanted is None else wanted.astype(np.int64)
        samples, tensors = likelihood.shape[2], len(self.plan.first_row)
        beliefs = Beliefs(
            np.empty((len(wanted), 3, samples)), np.zeros(samples), np.ones(samples, np.bool_)
        )
        scratch = _scratch(tensors + self.scratch_rows)
        likelihood = np.require(likelihood, np.float64, ["C", "W"])
        rows, sums = scratch[tensors:], scratch[:tensors]
        _infer(self.plan, self.observed, likelihood, wanted, rows, sums, beliefs)
        return beliefs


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
    return ExactBackend(plan, observed.astype(np.int64), graph.size, rows)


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
    beliefs: Beliefs,
) -> None:
    """Variable v's evidence is in the three rows from 3 v. Unused lanes run without evidence."""
    marginals, samples = beliefs.marginals, likelihood.shape[2]
    is_needed, slots = np.zeros(len(sums), np.bool_), np.full(len(sums), -1)
    for variable in wanted:
        is_needed[variable] = True
    for step in plan.steps:
        is_needed[step[RESULT]] = is_needed[step[LEFT]] or is_needed[step[RIGHT]]
    for position, variable in enumerate(observed):
        slots[variable] = position
    for first in range(0, samples, LANES):
        used = min(LANES, samples - first)
        for row, value in enumerate(plan.leaf_values):
            store(rows, row, broadcast(value))
        for position, variable in enumerate(observed):
            for state in range(3):
                _copy(likelihood[position, state, first:], rows[3 * variable + state], used)
        _forward(plan, rows, sums)
        _add_log_z(sums, beliefs.log_z[first : first + used])
        _backward(plan, is_needed, rows, sums)
        for position, variable in enumerate(wanted):
            for state in range(3):
                marginal = marginals[position, state, first:]
                _copy(rows[3 * variable + state], marginal, used)
                if slots[variable] >= 0:
                    for lane in range(used):
                        marginal[lane] *= likelihood[slots[variable], state, first + lane]


@inlined
def _copy(source: NDArray[np.float64], target: NDArray[np.float64], lanes: int) -> None:
    if lanes == LANES:
        store(target, 0, load(source, 0))
    else:
        for lane in range(lanes):
            target[lane] = source[lane]


@inlined
def _add_log_z(sums: NDArray[np.float64], log_z: NDArray[np.float64]) -> None:
    """The first row of `sums`, a leaf's, serves as scratch and is restored."""
    product, total = broadcast(1.0), broadcast(0.0)
    for tensor in range(len(sums) // 2 + 1, len(sums)):
        product = product * load(sums, tensor)
        if any_above(product, LARGEST_PRODUCT) or any_above(1 / LARGEST_PRODUCT, product):
            extent = larger(product, 1.0 / product)
            total = total + if_above(extent, LARGEST_PRODUCT, log(product), 0.0)
            product = if_above(extent, LARGEST_PRODUCT, 1.0, product)
    store(sums, 0, total + log(product))
    _copy(sums[0], log_z, len(log_z))
    store(sums, 0, broadcast(1.0))


@kernel
def _forward(plan: Plan, rows: NDArray[np.float64], sums: NDArray[np.float64]) -> None:
    steps, tables, first_row, row_count, _ = plan
    for leaf in range(len(steps) + 1):
        store(sums, leaf, broadcast(1.0))
    for step in range(len(steps)):
        result, left, right, left_states, right_states = _operands(steps, step)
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
        for row in range(row_count[left]):
            store(rows, left_row + row, load(rows, by_left + row) * scale)
        for row in range(row_count[right]):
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
