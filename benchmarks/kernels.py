"""Each hot kernel against the limit that arithmetic or memory sets for it on one core.

A kernel's calls are timed within a real piece of work. Its limit is the longer of two times:
its operations at the peak rate, and its arrays passing once at the bandwidth for their size.
A division, an exponential or an integer comparison counts as one operation. Vector instructions
are counted among the arithmetic of the innermost loops, with a loop's scalar copy for its last
elements. A kernel that reads or writes at computed places has none.
"""

import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks import calls, inputs, machine
from benchmarks.inputs import BRCA_SHAPE, SCREEN_SHAPE, Shape
from benchmarks.measure import Work

_MAIN_MEMORY, _SECOND_CACHE = 1 << 28, 1 << 18


class Kernel(NamedTuple):
    caller: str  # the module, within pertinfer, that calls it
    name: str
    operations: Callable[..., float]  # from its arguments
    # Bytes, where it reads only a part of its arguments.
    traffic: Callable[..., float] | None = None


def survey(seed: int) -> list[tuple[str, dict[str, Any]]]:
    """Rows for the tables of the machine and of the kernels."""
    peak = machine.peak_operations()
    core = {
        "Multiply-add, GFLOP/s": peak / 1e9,
        "Read 256 kB, GB/s": machine.bandwidth(_SECOND_CACHE) / 1e9,
        "Read 268 MB, GB/s": machine.bandwidth(_MAIN_MEMORY) / 1e9,
    }
    arithmetic, reading = machine.two_thread_gains(_MAIN_MEMORY)
    gains = {"Multiply-add": arithmetic, "Read 268 MB": reading}
    rows = [("One core", core), ("Two threads against one", gains)]
    for prepare, kernels in _workloads(seed):
        work = prepare()
        work()
        rows += [("Kernels", _against_limit(kernel, work, peak)) for kernel in kernels]
    return rows


def _against_limit(kernel: Kernel, work: Work, peak: float) -> dict[str, Any]:
    module = import_module(f"pertinfer.{kernel.caller}")
    compiled, timed = getattr(module, kernel.name), []

    def timing(*arguments: Any) -> Any:
        start = time.thread_time()
        result = compiled(*arguments)
        seconds = time.thread_time() - start
        size = kernel.traffic(*arguments) if kernel.traffic else _size((arguments, result))
        timed.append((seconds, kernel.operations(*arguments), size))
        return result

    with patch.object(module, kernel.name, timing):
        work()
    seconds, operations, traffic = np.sum(timed, axis=0)
    # Pieces of a matrix come from wherever the whole of it fits.
    resident = _MAIN_MEMORY if kernel.caller == "nempi.sums" else int(traffic / len(timed))
    limits = {"arithmetic": operations / peak, "memory": traffic / machine.bandwidth(resident)}
    return {
        "Kernel": f"`{compiled.__module__.removeprefix('pertinfer.')}.{kernel.name}`",
        "Vector instructions": machine.inner_loop_arithmetic(compiled),
        "G operations/s": operations / seconds / 1e9,
        "GB/s": traffic / seconds / 1e9,
        "Limit": max(limits, key=limits.__getitem__),
        "Times the limit": seconds / max(limits.values()),
    }


def _size(value: Any) -> int:
    return sum(map(_size, value)) if isinstance(value, tuple) else getattr(value, "nbytes", 0)


def _workloads(seed: int) -> list[tuple[Callable[[], Work], list[Kernel]]]:
    sums, density = partial(Kernel, "nempi.sums"), partial(Kernel, "preprocess.density")
    by_gene = [
        sums("_dot_rows", lambda stored, weights: 2 * stored.size * len(weights)),
        sums("_add_rows", lambda *call: 2 * _added(*call), lambda *call: 8 * _added(*call)),
    ]
    by_sample = [
        sums(
            "_combine_rows",
            lambda stored, rows, _: 4 * stored[0].size * len(rows),  # two P-genes at the least
            lambda stored, rows, _: stored[0].nbytes * len(rows),
        ),
        sums(
            "add_columns",
            lambda _, stored, terms: 2 * len(stored) * _terms(terms),
            lambda _, stored, terms: 8 * len(stored) * min(_terms(terms), stored.shape[1]),
        ),
    ]
    sampler = [Kernel("nempi.sampler.chain", "draw_sets", _set_operations)]
    densities = [
        density("_bin_linearly", lambda values, *_: 6 * values.size),
        density("_pair_means", _convolution),
        density("_smooth", lambda *call: 2 * _convolution(*call, 0)),
        density("_read_nearest", lambda *call: 5 * call[-1].size),
    ]
    return [
        (partial(calls.paper_iterations, SCREEN_SHAPE, seed), by_gene),
        (_neighbour_scores, [Kernel("nempi.paper.scoring", "score", _comparisons)]),
        (partial(calls.paper_iterations, BRCA_SHAPE, seed, order="F"), by_sample),
        (partial(calls.nempi, "fit", "posterior", Shape(10, 110, 1000), seed), sampler),
        (partial(calls.log_odds, inputs.LUSC, "paper"), densities),
        (
            partial(calls.paradigm_on_states, 64, seed),
            [Kernel("paradigm.exact.backend", "_infer", _products, _rows)],
        ),
        (_full_sweeps, [Kernel("paradigm.loopy.strategy", "sweep", _message_operations)]),
    ]


def _neighbour_scores() -> Work:
    """Steps of the paper's search from a random network, on a screen's shape."""
    from pertinfer.nempi.paper import moves, scoring, search
    from pertinfer.studies.simulate import random_network

    rng, size = np.random.default_rng(0), SCREEN_SHAPE.p_genes
    table = scoring.tabulate(rng.normal(size=(size, SCREEN_SHAPE.e_genes)))
    candidates = moves.neighbours(search.to_masks(random_network(size, rng)))
    return lambda: [scoring.score(table, candidates) for _ in range(200)]


def _full_sweeps() -> Work:
    """Sweeps of global_v1 that pass over no factor, in all lanes."""
    from pertinfer.io.pathways import read_pathways
    from pertinfer.paradigm.graph import expand
    from pertinfer.paradigm.loopy import plan, state, strategy

    wiring, schedule = plan.make_plan(expand(read_pathways(inputs.GLOBAL_V1)[0])[0])
    messages, every_lane = state.allocate_state(wiring), list(range(state.LANES))
    factors = np.flatnonzero(np.diff(wiring.start) > 1).astype(schedule.loops.dtype)
    sweep = partial(strategy.sweep_lanes, wiring, messages, factors, every_lane, -np.inf, 0.5)
    return lambda: [sweep() for _ in range(20)]


def _terms(terms: Any) -> int:
    return terms.starts[-1] - terms.starts[0]


def _added(stored: np.ndarray, terms: Any, parent: int) -> int:
    return stored.shape[1] * (terms.starts[parent + 1] - terms.starts[parent])


def _comparisons(table: np.ndarray, candidates: Any) -> float:
    """Per E-gene: three sums a mask, a comparison per listed mask, and a sum a candidate."""
    from pertinfer.nempi.paper.scoring import _plan

    masks, _, lengths = _plan(candidates)
    return table[:, 0, 0].size * (3 * len(masks) + lengths.clip(0).sum() + len(lengths))


def _set_operations(sets: Any, nodes: Any, *_: Any) -> float:
    """Two steps a sample, each a product of the network with a vector."""
    return 2 * len(sets.sizes) * 2 * nodes.phi.size


def _convolution(shares: np.ndarray, step: np.ndarray, widths: np.ndarray, order: int) -> float:
    from pertinfer.preprocess.density import GRID_POINTS, KERNEL_REACH

    offsets = np.minimum((KERNEL_REACH + order) * widths / step, GRID_POINTS)
    return np.nansum(2 * offsets * (GRID_POINTS - offsets / 2))


def _products(plan: Any, _: Any, likelihood: np.ndarray, *rest: Any) -> float:
    """A multiply-add forwards and two backwards, those that a zero spares included."""
    from pertinfer.paradigm.exact.plan import LEFT_STATES, RIGHT_STATES, TERMS

    products = plan.steps[:, [LEFT_STATES, RIGHT_STATES, TERMS]].prod(axis=1).sum()
    return 6 * products * likelihood.shape[2]


def _rows(plan: Any, _: Any, likelihood: np.ndarray, *rest: Any) -> float:
    """Every tensor is written, and then replaced by its derivative."""
    return 2 * 8 * plan.row_count.sum() * likelihood.shape[2]


def _message_operations(wiring: Any, state: Any, factors: np.ndarray, _: Any) -> float:
    """Counted in the source: 17 per trellis node, and 50 per message."""
    nodes = np.maximum.reduceat(wiring.layer_end, wiring.start[:-1])[factors].sum()
    return state.drift.shape[1] * (17 * nodes + 50 * np.diff(wiring.start)[factors].sum())
