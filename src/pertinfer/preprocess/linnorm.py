"""Linnorm (Yip and others, 2017) with its default settings, after the paper's median filter.

A gene's share x of a cell's counts becomes ln(1 + λx), with the λ that leaves the stable genes most
nearly normal and of equal variance. Each cell is then moved towards those genes' means.
Zeros stay zero and enter no mean or moment: here they are NaN. Matrices are genes by cells.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from pertinfer.data.blocks import block_slices
from pertinfer.data.cohort import Cohort
from pertinfer.data.schema import stored
from pertinfer.data.types import Scale
from pertinfer.errors import InputError
from pertinfer.preprocess.cells import dense_cells
from pertinfer.preprocess.matrices import (
    Floats,
    check_kind,
    gene_positions,
    measured_per_row,
    row_means,
)
from pertinfer.preprocess.stable_genes import line, stable_genes
from pertinfer.settings import Recipe
from pertinfer.threads import blocks, in_threads

# The fewest genes and cells that Linnorm takes.
MIN_GENES, MIN_CELLS = 500, 3
# A stable gene is detected in over this percentage of the cells, or as near to that as genes allow.
DETECTED_PERCENT = 75
# The mean of this share of the least abundant genes bounds λ.
LOWEST_SHARE = 0.05
# This share of the most abundant genes, and up to this percentage of the least, are never stable.
HIGHEST_SHARE, MAX_LOW_CUT_PERCENT = 0.01, 75
# How often the bound on λ is raised tenfold while the best λ lies on it.
MAX_WIDENINGS = 4
GENES_PER_BLOCK = 64


@stored("linnorm", "recipe scale genes mean_shares factor stable stable_means")
@dataclass(frozen=True)
class Linnorm:
    """A fitted Linnorm. A cell's result does not depend on the others given with it."""

    recipe: Recipe
    scale: Scale
    genes: list[str]
    # Each gene's mean share of a cell, to allow for the genes that new data lack.
    mean_shares: Floats
    # λ, by which shares are multiplied.
    factor: float
    # The stable genes' positions, and their means of ln(λ × share).
    stable: NDArray[np.intp]
    stable_means: Floats

    def transform(self, cohort: Cohort, threads: int = 1) -> pd.DataFrame:
        """The fitted genes by all cells, in single precision; NaN where not measured."""
        check_kind(cohort, "single-cell", self.scale)
        positions = gene_positions(self.genes, cohort.genes, f"expression of {cohort.name!r}")
        normalised = np.empty((len(cohort.samples), len(self.genes)), np.float32)

        def fill(block: slice) -> None:
            normalised[block] = self._normalise(dense_cells(cohort, block, positions))

        list(in_threads(fill, block_slices(len(normalised), len(cohort.genes)), threads))
        genes = pd.Index(self.genes, name="gene")
        return pd.DataFrame(normalised.T, genes, cohort.samples.index, copy=False)

    def _normalise(self, counts: Floats) -> Floats:
        """Move each cell halfway to the line that maps its stable genes to their means."""
        totals = np.maximum(np.nansum(counts, axis=1), 1) / (~np.isnan(counts) @ self.mean_shares)
        logs = np.log(self.factor * np.where(counts > 0, counts, np.nan) / totals[:, None])
        own = logs[:, self.stable]
        usual = np.where(np.isnan(own), np.nan, self.stable_means)
        own_mean, usual_mean = row_means(own), row_means(usual)
        centred = own - own_mean[:, None]
        variance = row_means(centred**2)
        slope = np.divide(
            row_means(centred * usual), variance, np.ones(len(own)), where=variance > 1e-12
        )
        power = (slope + 1) / 2
        shift = (usual_mean - power * own_mean) / 2
        return np.where(counts == 0, 0, np.log1p(np.exp(shift[:, None] + power[:, None] * logs)))


class _Moments(NamedTuple):
    means: Floats
    deviations: Floats
    skews: Floats


def fit_linnorm(cohort: Cohort) -> Linnorm:
    """Fit on the genes whose median count is above zero."""
    positions, shares = _shares(cohort)
    means = row_means(shares)
    lowest = np.argsort(means, kind="stable")[: int(LOWEST_SHARE * len(means)) + 1]
    upper = 1 / float(np.nanmean(shares[lowest], dtype=float))
    detected = _detected(shares)
    cut = _low_cut(_moments(shares, detected, upper))
    moments = _moments(shares, detected, None)
    order = np.argsort(moments.means, kind="stable")
    order = order[int(cut * len(order)) : len(order) - int(HIGHEST_SHARE * len(order))]
    order = order[stable_genes(*(values[order] for values in moments))]
    factor = _best_factor(shares, detected[order], upper)
    mean_shares = means * measured_per_row(shares)
    return Linnorm(
        *("paper", "counts", cohort.genes[positions].tolist(), mean_shares / mean_shares.sum()),
        *(factor, detected[order], moments.means[order] + np.log(factor)),
    )


def _shares(cohort: Cohort) -> tuple[NDArray[np.intp], Floats]:
    """The kept genes' positions, and their shares of each cell's counts."""
    cells = len(cohort.samples)
    pieces = list(block_slices(cells, len(cohort.genes)))
    nonzero = sum((csr_matrix(cohort.expression[piece]) > 0).getnnz(axis=0) for piece in pieces)
    positions = np.flatnonzero(2 * nonzero >= cells)
    if len(positions) < MIN_GENES or cells < MIN_CELLS:
        raise InputError(
            f"Linnorm needs {MIN_CELLS} cells and {MIN_GENES} genes with a median count above "
            f"zero; {cohort.name!r} has {cells:,} and {len(positions):,}. Use the default recipe."
        )
    shares = np.empty((len(positions), cells), np.float32)
    for piece in pieces:
        counts = dense_cells(cohort, piece, positions).T
        shares[:, piece] = np.where(counts > 0, counts, np.nan) / np.nansum(counts, axis=0)
    return positions, shares


def _detected(shares: Floats) -> NDArray[np.intp]:
    percents = 100 * measured_per_row(shares) / shares.shape[1]
    least = next(p for p in range(DETECTED_PERCENT, -1, -1) if (percents > p).sum() >= MIN_GENES)
    return np.flatnonzero(percents > least)


def _moments(shares: Floats, rows: NDArray[np.intp], factor: float | None) -> _Moments:
    """The moments of ln(1 + factor × share), or else of ln(share) with n the number of cells."""
    parts = []
    for block in blocks(len(rows), GENES_PER_BLOCK):
        values = shares[rows[block]]
        values = np.log(values) if factor is None else np.log1p(np.float32(factor) * values)
        size = np.full(len(values), values.shape[1]) if factor is None else measured_per_row(values)
        means = row_means(values)
        centred = np.nan_to_num(values - means[:, None].astype(np.float32), copy=False)
        squared = centred * centred
        squares, cubes = squared.sum(axis=1, dtype=float), (squared * centred).sum(1, dtype=float)
        parts.append([means, np.sqrt(squares / (size - 1)), np.sqrt(size) * cubes / squares**1.5])
    return _Moments(*np.hstack(parts))


def _low_cut(moments: _Moments) -> float:
    """The least share of low genes to drop, for deviations to fall with means three times over."""
    order = np.argsort(moments.means, kind="stable")
    falling = 0
    for percent in range(1, MAX_LOW_CUT_PERCENT + 3):
        rest = order[len(order) * percent // 100 :]
        third = rest[: len(rest) // 3 + 1]
        falling = falling + 1 if line(moments.means[third], moments.deviations[third])[1] < 0 else 0
        if falling == 3:
            return (percent - 2) / 100
    return MAX_LOW_CUT_PERCENT / 100


def _best_factor(shares: Floats, stable: NDArray[np.intp], upper: float) -> float:
    """The λ that leaves the least trend in deviations and the least skew."""
    from scipy.optimize import minimize_scalar

    def loss(factor: float) -> float:
        means, deviations, skews = _moments(shares, stable, factor)
        trend = abs(line(means, deviations)[1])
        intercept, slope = line(means, skews)
        skew = np.abs(intercept + slope * np.linspace(means[0], means[-1], 1001)).mean()
        return float((1 + np.log1p(trend)) ** 2 + (1 + np.log1p(skew)) ** 2)

    for widening in range(MAX_WIDENINGS + 1):
        highest = upper * 10**widening
        best = minimize_scalar(loss, bounds=(1, highest), options={"xatol": 0.5}).x
        if 2 < best < highest * 0.999:
            return float(round(best))
    return upper
