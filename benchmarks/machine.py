"""What the cores can do, and what instructions a compiled kernel holds (x86-64)."""

import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import njit

from pertinfer.paradigm.exact.backend import LANES, broadcast, load
from pertinfer.paradigm.lanes import aligned_empty, store
from pertinfer.threads import in_threads

_CHAINS = 6  # of eight numbers: enough to hide the latency, few enough for 16 registers
_STEPS, _BYTES_READ, _TRIES = 2_000_000, 1 << 28, 5
_PACKED = re.compile(
    r"^\s*v?(?:(?:add|sub|mul|div|max|min|fn?m(?:add|sub)\d+)p[sd]|p(?:add|sub|max|min|mul)\w+)\s.*"
    r"%([xyz])mm",
    re.MULTILINE,
)
_SCALAR = re.compile(r"^\s*v?(?:add|sub|mul|div|max|min|fn?m(?:add|sub)\d+)s[sd]\s", re.MULTILINE)
_LABEL_OR_JUMP = re.compile(r"^(\.LBB\w+):|^\s*j\w+\s+(\.LBB\w+)", re.MULTILINE)
_BITS = {"x": 128, "y": 256, "z": 512}


def least_seconds(work: Callable[[], object], clock: Callable = time.thread_time) -> float:
    times = []
    for _ in range(_TRIES):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def peak_operations() -> float:
    """Double-precision operations a second, a fused multiply-add being two."""
    rows = np.ones((_CHAINS, LANES))
    return 2 * rows.size * _STEPS / least_seconds(lambda: _multiply_add(rows, 0.5, _STEPS))


def bandwidth(size: int) -> float:
    """Bytes a second when so many are read over and over, from whichever cache holds them."""
    rows = _ones(size)
    passes = max(1, _BYTES_READ // rows.nbytes)
    return passes * rows.nbytes / least_seconds(lambda: _read(rows, passes))


def two_thread_gains(size: int) -> tuple[float, float]:
    """How much faster two threads are than one: at arithmetic, and at reading so many bytes."""

    def gain(work: Callable[[np.ndarray], None], halves: list[np.ndarray]) -> float:
        runs = (partial(in_threads, work, halves, threads) for threads in (1, 2))
        one, two = (least_seconds(lambda run=run: list(run()), time.perf_counter) for run in runs)
        return one / two

    halves = [_ones(size // 2) for _ in range(2)]
    arithmetic = gain(lambda rows: _multiply_add(rows, 0.5, 10 * _STEPS), halves)
    return arithmetic, gain(lambda rows: _read(rows, 10), halves)


def _ones(size: int) -> np.ndarray:
    """About so many bytes."""
    rows = aligned_empty((-(-size // (8 * _CHAINS * LANES)) * _CHAINS, LANES))
    rows.fill(1)
    return rows


@njit(nogil=True)
def _multiply_add(rows: np.ndarray, factor: float, steps: int) -> None:
    a, b, c, d, e, f = _six(rows, 0, 1)
    x = broadcast(factor)
    for _ in range(steps):
        a, b, c, d, e, f = a * x + x, b * x + x, c * x + x, d * x + x, e * x + x, f * x + x
    store(rows, 0, a + b + c + d + e + f)


@njit(nogil=True)
def _read(rows: np.ndarray, passes: int) -> None:
    """Six streams side by side, which memory delivers faster than one."""
    a = b = c = broadcast(0.0)
    length = len(rows) // _CHAINS
    for _ in range(passes):
        for row in range(length):
            u, v, w, x, y, z = _six(rows, row, length)
            a, b, c = a + (u + v), b + (w + x), c + (y + z)
    store(rows, 0, a + b + c)


@njit(inline="always")
def _six(rows: np.ndarray, first: int, step: int) -> tuple[Any, ...]:
    one = load(rows, first), load(rows, first + step), load(rows, first + 2 * step)
    first += 3 * step
    return (*one, load(rows, first), load(rows, first + step), load(rows, first + 2 * step))


def inner_loop_arithmetic(kernel: Any) -> str:
    """How many arithmetic instructions of the innermost loops are vector ones, and how wide.

    A vectorised loop keeps a scalar copy for its last few elements, which is counted too.
    """
    library = next(iter(kernel.overloads.values())).library
    # `inspect_asm` is empty for a kernel from the cache, which keeps the optimised module.
    assembly = library.codegen._tm.emit_assembly(library._get_module_for_linking())
    loops = "\n".join(_innermost_loops(assembly))
    packed, scalar = _PACKED.findall(loops), _SCALAR.findall(loops)
    width = f", {_BITS[max(packed)]} bits" if packed else ""
    return f"{len(packed)} of {len(packed) + len(scalar)}{width}"


def _innermost_loops(assembly: str) -> list[str]:
    """From a label to a jump back to it, with no other such stretch inside."""
    labels, loops, end = {}, [], 0
    for found in _LABEL_OR_JUMP.finditer(assembly):
        label, target = found.groups()
        if label:
            labels[label] = found.start()
        elif labels.get(target, -1) >= end:
            end = found.end()
            loops.append(assembly[labels[target] : end])
    return loops
