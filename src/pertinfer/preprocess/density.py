"""Binned Gaussian kernel estimates of each row's distribution, as R's ks 1.14 makes them.

The bandwidth is the two-stage plug-in choice for a distribution function (Polansky and Baker).
Rows are genes; NaN is ignored.
"""

import math
from dataclasses import dataclass

import numpy as np

from pertinfer.data.schema import stored
from pertinfer.kernels import inlined, kernel, reordering_kernel
from pertinfer.preprocess.matrices import Floats, measured_per_row, row_deviations, varying_rows

# The points at which an estimate is tabulated.
GRID_POINTS = 401
# How many bandwidths the grid of an estimate extends beyond the data.
GRID_MARGIN = 3.7
# How many bandwidths a kernel reaches; its derivatives reach one more per order.
KERNEL_REACH = 4.0
ROOT_PI = math.sqrt(math.pi)
ROOT_TWO_PI = math.sqrt(2 * math.pi)


@stored("curves", "start step heights")
@dataclass(frozen=True)
class Curves:
    """A function per row, tabulated at `start + step * column`. NaN where it is undefined."""

    start: Floats
    step: Floats
    heights: Floats

    def __getitem__(self, rows: slice | np.ndarray) -> "Curves":
        return Curves(self.start[rows], self.step[rows], self.heights[rows])

    def at(self, values: Floats) -> Floats:
        """Each row's function at the grid points nearest to that row of `values`."""
        values = np.ascontiguousarray(values, dtype=np.float64)
        return _read_nearest(self.start, self.step, self.heights, values)


def join_curves(parts: list[Curves]) -> Curves:
    return Curves(
        np.concatenate([part.start for part in parts]),
        np.concatenate([part.step for part in parts]),
        np.concatenate([part.heights for part in parts]),
    )


def plug_in_bandwidths(values: Floats) -> Floats:
    """A bandwidth per row; NaN for a row without two different values."""
    values = np.ascontiguousarray(values, dtype=np.float64)
    deviations = np.where(varying_rows(values), row_deviations(values), np.nan)
    measured = measured_per_row(values)
    psi = -15 / (16 * ROOT_PI * deviations**7)
    for order, kernel_at_zero in ((4, 3 / ROOT_TWO_PI), (2, -1 / ROOT_TWO_PI)):
        pilots = (-2 * kernel_at_zero / (psi * measured)) ** (1 / (order + 3))
        shares = _binned(values, (KERNEL_REACH + order) * pilots)
        psi = _pair_means(shares.heights, shares.step, pilots, order)
    return (-1 / (ROOT_PI * psi * measured)) ** (1 / 3)


def tail_probabilities(values: Floats, bandwidths: Floats) -> Curves:
    """min(F, 1 − F) of each row's estimate F. It is zero at both ends of the grid."""
    shares = _binned(np.ascontiguousarray(values, dtype=np.float64), GRID_MARGIN * bandwidths)
    distribution = _smooth(shares.heights, shares.step, bandwidths).cumsum(axis=1)
    distribution[:, 0] = 0
    distribution /= distribution[:, -1:]
    tails = np.minimum(distribution, 1 - distribution).astype(np.float32)
    return Curves(shares.start, shares.step, tails)


def grid(values: Floats, margins: Floats) -> tuple[Floats, Floats]:
    """Start and step of each row's grid, which reaches `margins` beyond its values."""
    start = np.fmin.reduce(values, axis=1) - margins
    return start, (np.fmax.reduce(values, axis=1) + margins - start) / (GRID_POINTS - 1)


def _binned(values: Floats, margins: Floats) -> Curves:
    start, step = grid(values, margins)
    weights = _bin_linearly(values, start, step)
    return Curves(start, step, weights / np.maximum(weights.sum(axis=1, keepdims=True), 1))


@kernel
def _bin_linearly(values: Floats, start: Floats, step: Floats) -> Floats:
    """Split each value's unit weight between the two grid points around it."""
    weights = np.zeros((len(values), GRID_POINTS))
    for row in range(len(values)):
        for value in values[row]:
            position = (value - start[row]) / step[row]
            if 0 <= position <= GRID_POINTS - 1:
                left = min(int(position), GRID_POINTS - 2)
                weights[row, left] += left + 1 - position
                weights[row, left + 1] += position - left
    return weights


@inlined
def _offsets(bandwidth: float, step: float, order: int) -> int:
    """How many grid offsets, from zero, the kernel covers."""
    return math.ceil(min((KERNEL_REACH + order) * bandwidth / step, GRID_POINTS - 1))


@reordering_kernel
def _pair_means(shares: Floats, step: Floats, bandwidths: Floats, order: int) -> Floats:
    """The mean, over all pairs of values, of the kernel's second or fourth derivative."""
    means = np.empty(len(shares))
    for row in range(len(shares)):
        total = 0.0 if step[row] > 0 else np.nan
        for offset in range(_offsets(bandwidths[row], step[row], order) if step[row] > 0 else 0):
            near, far = shares[row], shares[row, offset:]
            pairs = 0.0
            for point in range(len(far)):
                pairs += near[point] * far[point]
            square = (offset * step[row] / bandwidths[row]) ** 2
            hermite = square - 1 if order == 2 else square * square - 6 * square + 3
            total += (2 if offset else 1) * pairs * hermite * math.exp(-square / 2)
        means[row] = total / (ROOT_TWO_PI * bandwidths[row] ** (order + 1.0))
    return means


@kernel
def _smooth(shares: Floats, step: Floats, bandwidths: Floats) -> Floats:
    """The density on the grid, up to a factor per row."""
    density = np.zeros(shares.shape)
    for row in range(len(shares)):
        if not step[row] > 0:
            density[row, -1] = np.nan
            continue
        for offset in range(_offsets(bandwidths[row], step[row], 0)):
            weight = math.exp(-((offset * step[row] / bandwidths[row]) ** 2) / 2)
            _add_scaled(density[row, offset:], shares[row], weight)
            if offset:
                _add_scaled(density[row], shares[row, offset:], weight)
    return density


@inlined
def _add_scaled(target: Floats, source: Floats, weight: float) -> None:
    for point in range(min(len(target), len(source))):
        target[point] += weight * source[point]


@kernel
def _read_nearest(start: Floats, step: Floats, heights: Floats, values: Floats) -> Floats:
    read = np.empty(values.shape)
    last = heights.shape[1] - 1.0
    for row in range(len(values)):
        for column in range(values.shape[1]):
            position = (values[row, column] - start[row]) / step[row]
            if math.isnan(position):
                read[row, column] = np.nan
            else:
                read[row, column] = heights[row, int(min(max(position, 0.0), last) + 0.5)]
    return read
