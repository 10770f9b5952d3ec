"""The default normalisation of single cells: Pearson residuals, less depth and batch.

A count x with expectation m = depth × the gene's rate has the residual (x − m) / √(m + m² / 100)
(Lause, Berens and Kobak, 2021). These are scanpy's, in a form that can be applied to new cells.
Each gene's residuals then lose a slope on log depth and an offset per batch, by least squares.
Nothing here knows which cell has which target.
"""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, eye, hstack

from pertinfer.data.blocks import BlockedMatrix
from pertinfer.data.cohort import LEAST_CONTROLS, Cohort
from pertinfer.data.schema import stored
from pertinfer.data.scratch import scratch_matrix
from pertinfer.data.types import Scale
from pertinfer.errors import InputError, examples
from pertinfer.preprocess.depth import (
    MIN_GENES_FOR_LEVELS,
    OVERDISPERSION,
    CellDepth,
    Mask,
    cell_totals,
    fit_cell_depth,
    is_blank,
)
from pertinfer.preprocess.matrices import Floats, check_kind, gene_positions
from pertinfer.settings import Recipe
from pertinfer.threads import in_threads

# Residuals are cut off here, so that one count of a rare gene does not decide about a cell.
MAX_RESIDUAL = 10.0
# A gene must be detected in this share of the cells, and in this many.
MIN_DETECTED_SHARE, MIN_DETECTED_CELLS = 0.01, 3
# Of those genes, this many of the most variable are kept.
MAX_GENES = 2000
# Counts this far from their expectation show that depths are in another unit than the fitted ones.
MAX_DEPTH_MISMATCH = 3.0
# A cell has too little data below this share of the usual depth, unless it has this many counts.
SHALLOW_DEPTH, ENOUGH_COUNTS = 0.05, 1000
# So has one without a count where this many are expected.
COUNTS_NEVER_MISSED = 10
# Depths are the cells' own totals if the logarithm of their ratio deviates by less than this.
SAME_AS_TOTALS = 0.05


@stored(
    "cell_normaliser",
    "recipe scale genes rates mean_log_depth depth_slopes batches offsets",
    added={"depth": None},
)
@dataclass(frozen=True)
class CellNormaliser:
    """A fitted normalisation. A cell's result does not depend on the others given with it."""

    recipe: Recipe
    scale: Scale
    genes: list[str]
    # Counts per unit of depth.
    rates: Floats
    mean_log_depth: float
    depth_slopes: Floats
    batches: list[str]
    # A row per batch, and a last one for any other batch.
    offsets: Floats
    # Where depths were not given, or were the totals of the values.
    depth: CellDepth | None = None

    def transform(self, cohort: Cohort, threads: int = 1) -> pd.DataFrame:
        """The fitted genes by all cells, in single precision; NaN where not measured or shallow."""
        check_kind(cohort, "single-cell", self.scale)
        positions = gene_positions(self.genes, cohort.genes, f"expression of {cohort.name!r}")
        depths, batches = _depths(cohort, self.depth), _batches(cohort)
        rows = pd.Index(self.batches).get_indexer(batches)
        if len(self.batches) > 1 and (rows < 0).any():
            logging.getLogger("pertinfer").warning(
                "%s: the batches %s were not fitted, and are not corrected.",
                *(cohort.name, examples(np.unique(batches[rows < 0]))),
            )
        log_depths = np.nan_to_num(np.log(depths) - self.mean_log_depth).astype(np.float32)
        normalised = scratch_matrix(len(self.genes), len(depths))

        def fill(block: slice) -> Floats:
            values = dense_cells(cohort, block, positions)
            counts = np.nansum(values, axis=1)
            expected = ~np.isnan(values) @ self.rates * depths[block]
            residuals = self.residuals(values, depths[block]) - self.offsets[rows[block]]
            residuals -= np.outer(log_depths[block], self.depth_slopes)
            residuals[self.too_shallow(values, depths[block])] = np.nan
            BlockedMatrix(normalised, axis=1).write(block, residuals.T)
            return np.array([counts.sum(), expected[counts > 0].sum()])

        cuts = BlockedMatrix(cohort.expression).slices(None, "Normalising", len(positions))
        totals = np.sum(list(in_threads(fill, cuts, threads)), 0)
        if self.scale == "counts" and totals[0]:
            _check_depth_unit(totals[0] / totals[1], cohort.name)
        genes = pd.Index(self.genes, name="gene")
        return pd.DataFrame(normalised, genes, cohort.samples.index, copy=False)

    def too_shallow(self, values: Floats, depths: Floats) -> Mask:
        """Whether each row of cells by genes has too little data to be evidence."""
        shallow = np.log(depths) < self.mean_log_depth + np.log(SHALLOW_DEPTH)
        if self.scale != "counts":
            return shallow | is_blank(values)
        counts, expected = np.nansum(values, axis=1), ~np.isnan(values) @ self.rates * depths
        empty = (counts == 0) & (expected >= COUNTS_NEVER_MISSED)
        return empty | (shallow & (counts < ENOUGH_COUNTS))

    def residuals(self, values: Floats, depths: Floats) -> Floats:
        """The Pearson residuals of cells by genes. Scales other than counts are only logged."""
        if self.scale != "counts":
            return values if self.scale == "log" else np.log1p(values)
        means = np.outer(depths.astype(np.float32), self.rates)
        residuals = (values - means) / np.sqrt(means + OVERDISPERSION * means**2)
        return residuals.clip(-MAX_RESIDUAL, MAX_RESIDUAL)


def fit_cell_normaliser(cohort: Cohort) -> CellNormaliser:
    """Choose the genes, and fit each one's dependence on depth and batch."""
    depth = depth_from_values(cohort)
    depths = _depths(cohort, depth)
    positions, rates = _choose_genes(cohort, depths)
    nothing = np.zeros(len(positions), np.float32)
    genes = cohort.genes[positions].tolist()
    usual = float(np.nanmedian(np.log(depths))) if np.isfinite(depths).any() else np.nan
    plain = CellNormaliser(
        "default", cohort.scale, genes, rates, usual, nothing, [], nothing, depth
    )
    matrix = BlockedMatrix(cohort.expression)
    shallow = np.concatenate(
        [
            plain.too_shallow(dense_cells(cohort, block, positions), depths[block])
            for block in matrix.slices(None, "Finding shallow cells", len(positions))
        ]
    )
    # In the order of their names, so that sums in single precision round alike.
    cells = np.argsort(cohort.samples.index.to_numpy(str), kind="stable")
    cells = cells if shallow.all() else cells[~shallow[cells]]
    codes, batches = pd.factorize(_batches(cohort)[cells], sort=True)
    is_control = cohort.is_control[cells]
    # With enough of them in every batch, controls alone show the effects of depth and batch.
    if np.bincount(codes, is_control).min() >= LEAST_CONTROLS:
        cells, codes = cells[is_control], codes[is_control]
    log_depths = np.log(depths[cells])
    centre = float(np.nanmean(log_depths)) if np.isfinite(log_depths).any() else np.nan
    residuals = (
        (block, plain.residuals(dense_cells(cohort, cells[block], positions), depths[cells[block]]))
        for block in matrix.slices(len(cells), "Fitting depth and batch", len(positions))
    )
    slopes, offsets = _fit_effects(residuals, np.nan_to_num(log_depths - centre), codes)
    return replace(
        plain, mean_log_depth=centre, depth_slopes=slopes, batches=batches.tolist(), offsets=offsets
    )


def dense_cells(
    cohort: Cohort, cells: slice | NDArray[np.intp], positions: NDArray[np.intp]
) -> Floats:
    """Some cells by the genes at `positions`; NaN for a gene at -1."""
    values = csr_matrix(cohort.expression[cells])[:, positions].toarray().astype(np.float32)
    values[:, positions < 0] = np.nan
    return values


def depth_from_values(cohort: Cohort) -> CellDepth | None:
    """Fit depths to the values; None if the given ones know more, or the values cannot tell."""
    given, totals = _depths(cohort, None), cell_totals(cohort)
    if not (totals > 0).any():
        return None
    known = (totals > 0) & (given > 0)
    if known.any() and np.log(totals[known] / given[known]).std() > SAME_AS_TOTALS:
        return None
    if cohort.scale != "counts" and (
        len(cohort.genes) < MIN_GENES_FOR_LEVELS
        or any(
            (csr_matrix(part).data < 0).any()
            for _, part in BlockedMatrix(cohort.expression).blocks(step="Checking the values")
        )
    ):
        return None
    return fit_cell_depth(cohort, totals)


def _depths(cohort: Cohort, fitted: CellDepth | None) -> Floats:
    """Each cell's fitted or given depth. Without either, it is the total of counts, or NaN."""
    if fitted:
        return fitted.of(cohort)
    if "depth" in cohort.samples:
        depths = cohort.samples["depth"].to_numpy(float)
        return np.where(depths > 0, depths, np.nan)
    if cohort.scale == "counts":
        return np.maximum(cell_totals(cohort), 1)
    return np.full(len(cohort.samples), np.nan)


def _batches(cohort: Cohort) -> NDArray[np.object_]:
    batches = cohort.samples.reindex(columns=["batch"])["batch"].astype(object)
    return np.where(batches.isna(), "", batches.astype(str))


def _choose_genes(cohort: Cohort, depths: Floats) -> tuple[NDArray[np.intp], Floats]:
    """The positions and rates of the detected genes: the most variable ones, and the targets."""
    sizes = depths if cohort.scale == "counts" else np.ones(len(depths))
    detected, sums, squares, unmeasured = np.zeros((4, len(cohort.genes)))
    for block, part in BlockedMatrix(cohort.expression).blocks(step="Choosing genes"):
        entries = csr_matrix(part).tocoo()
        values, of_cell = np.nan_to_num(entries.data), sizes[block][entries.row]
        for total, weights in (
            (detected, values != 0),
            (sums, values),
            (squares, values**2 / of_cell),
            (unmeasured, np.isnan(entries.data) * of_cell),
        ):
            total += np.bincount(entries.col, weights, len(total))
    kept = np.flatnonzero(detected >= max(MIN_DETECTED_SHARE * len(sizes), MIN_DETECTED_CELLS))
    if len(kept) < 2:
        raise InputError(
            f"Only {len(kept)} of the {len(detected):,} genes of {cohort.name!r} are detected in "
            f"{MIN_DETECTED_SHARE:.0%} of the cells, and in {MIN_DETECTED_CELLS} or more. Give "
            "the filtered matrix, without empty droplets."
        )
    rates = sums[kept] / (sizes.sum() - unmeasured[kept])
    # The sum of squared deviations; for counts, over their Poisson variances.
    spread = squares[kept] - rates * sums[kept]
    spread = spread / rates if cohort.scale != "log" else spread
    chosen = cohort.genes[kept].isin(cohort.labels["gene"])
    # Equal spreads stay equal, in whatever order they were summed.
    chosen[np.argsort(-spread.astype(np.float32), kind="stable")[:MAX_GENES]] = True
    return kept[chosen], rates[chosen].astype(np.float32)


def _fit_effects(
    residuals: Iterable[tuple[slice, Floats]], log_depths: Floats, batches: NDArray[np.intp]
) -> tuple[Floats, Floats]:
    """Slopes on log depth within batches, and offsets of batches. The cells come in blocks.

    Both are shrunk by the share of their spread over genes that is noise, so that a small batch
    adds none.
    """
    sizes = np.bincount(batches)
    batch_depths = np.bincount(batches, log_depths) / sizes
    within = log_depths - batch_depths[batches]
    # A column per batch, and a last one for the depth.
    design = hstack([eye(len(sizes), format="csr")[batches], within[:, None]], "csr")
    sums = measured = squares = np.zeros(1)
    for block, part in residuals:
        known = ~np.isnan(part)
        values = np.where(known, part, 0).astype(float)
        sums, measured = sums + design[block].T @ values, measured + design[block].T @ known
        squares = squares + np.einsum("ij,ij->j", values, values)
    count = measured[:-1].sum(axis=0)
    mean = sums[:-1].sum(axis=0) / np.maximum(count, 1)
    sums -= measured * mean
    variances = np.maximum((squares - count * mean**2) / len(batches), 1e-12)
    information = max(float(within @ within), 1e-6)
    slopes = _shrunk(sums[-1] / information, variances / information)
    offsets = [
        _shrunk(total / size - depth * slopes, variances / size)
        for total, size, depth in zip(sums[:-1], sizes, batch_depths, strict=True)
    ]
    return slopes.astype(np.float32), (mean + np.vstack([*offsets, 0 * mean])).astype(np.float32)


def _shrunk(estimates: Floats, variances: Floats) -> Floats:
    """Shrink estimates towards zero by one common factor, as James and Stein do."""
    return estimates * (1 - 1 / max(float(np.mean(estimates**2 / variances)), 1))


def _check_depth_unit(ratio: float, name: str) -> None:
    if not 1 / MAX_DEPTH_MISMATCH < ratio < MAX_DEPTH_MISMATCH:
        raise InputError(
            f"The cells of {name!r} have {ratio:.3g} times the counts that the model "
            "expects at their depths. Give depths in the unit of the fitted cells."
        )
