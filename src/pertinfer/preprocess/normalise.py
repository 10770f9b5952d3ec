"""Expression of any scale to comparable values of the expressed genes.

A bulk sample's value of a gene is taken to be the gene's amount times a factor of the sample, which
is estimated on the assumption that most genes do not change. Counts, and linear values of many
genes, are divided by their TMM factor and library size (`tmm.py`), and become log2(x + offset).
Other values are logged and levelled (`depth.py`). Single cells are normalised in `cells.py`.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pertinfer.data.blocks import BlockedMatrix, submatrix
from pertinfer.data.cohort import Cohort
from pertinfer.data.schema import stored
from pertinfer.data.scratch import scratch_matrix
from pertinfer.data.types import Scale
from pertinfer.errors import InputError
from pertinfer.preprocess import expressed
from pertinfer.preprocess.cells import CellNormaliser, fit_cell_normaliser
from pertinfer.preprocess.depth import Levels, Mask, counted_genes, fit_levels, is_blank
from pertinfer.preprocess.linnorm import Linnorm, fit_linnorm
from pertinfer.preprocess.matrices import Floats, check_kind, fitted_samples, gene_positions
from pertinfer.preprocess.tmm import Tmm, fit_tmm
from pertinfer.settings import Recipe
from pertinfer.threads import blocks, in_threads

# The offset of counts, as in edgeR.
PRIOR_COUNT = 2.0
# Linear values come normalised; TMM improves on that only if it has many genes to go by.
MIN_GENES_TO_RESCALE = 500
SAMPLES_PER_BLOCK = 32


@stored("bulk_normaliser", "recipe scale genes tmm offset", added={"levels": None})
@dataclass(frozen=True)
class BulkNormaliser:
    """A fitted normalisation. A sample's result does not depend on the others given with it."""

    recipe: Recipe
    scale: Scale
    genes: list[str]
    tmm: Tmm | None
    # Added to counts or linear values before the logarithm.
    offset: float
    # Of other scales than counts.
    levels: Levels | None = None

    def transform(self, cohort: Cohort, threads: int = 1) -> pd.DataFrame:
        """The fitted genes by all the cohort's samples; NaN where not measured, or too shallow."""
        check_kind(cohort, "bulk", self.scale)
        expression = BlockedMatrix(np.asarray(cohort.expression))
        positions = gene_positions(self.genes, cohort.genes, f"expression of {cohort.name!r}")
        normalised = scratch_matrix(len(self.genes), len(cohort.samples), float)

        def fill(block: slice) -> None:
            values = expression.read(block).take(positions, axis=1).astype(float, copy=False)
            values[:, positions < 0] = np.nan
            for sample in values:
                sample[~self.usable_genes(sample)] = np.nan
                if not np.isnan(sample).all():
                    sample[:] = self._normalise(sample)
            BlockedMatrix(normalised.T).write(block, values)

        list(in_threads(fill, blocks(len(cohort.samples), SAMPLES_PER_BLOCK), threads))
        genes = pd.Index(self.genes, name="gene")
        return pd.DataFrame(normalised, genes, cohort.samples.index, copy=False)

    def usable_genes(self, sample: Floats) -> Mask:
        """The genes of which a sample has enough data. A failed library has none."""
        measured = ~np.isnan(sample)
        if self.scale == "counts":
            assert self.tmm
            kept = counted_genes(sample, self.tmm.mean_counts)
            return measured & kept.any() if self.recipe == "paper" else kept
        if is_blank(sample[None])[0]:
            return np.zeros_like(measured)
        return self.levels.detected_genes(sample) if self.levels else measured

    def logged(self, values: Floats) -> Floats:
        return values if self.scale == "log" else np.log2(values + self.offset)

    def _normalise(self, sample: Floats) -> Floats:
        if self.tmm is None:
            logs = self.logged(sample)
            return self.levels.levelled(logs) if self.levels else logs
        factor = self.tmm.factor(sample)
        if self.scale == "counts" and self.recipe == "paper":
            return sample / factor
        to_mean_size = self.tmm.mean_size / (factor * self.tmm.library_size(sample))
        logs = np.log2(sample * to_mean_size + self.offset)
        if self.scale == "linear":
            return logs
        return logs + np.log2(1e6 / (self.tmm.mean_size + 2 * self.offset))


Normaliser = BulkNormaliser | CellNormaliser | Linnorm


def fit_normaliser(cohort: Cohort, recipe: Recipe = "default") -> Normaliser:
    """Choose the expressed genes and fit their scaling. The recipes differ only for counts."""
    if cohort.assay == "bulk":
        return _fit_bulk(cohort, recipe)
    if recipe == "paper" and cohort.scale == "counts":
        return fit_linnorm(cohort)
    return fit_cell_normaliser(cohort)


def _fit_bulk(cohort: Cohort, recipe: Recipe) -> BulkNormaliser:
    """Fit, and fit again without the samples that this shows to have too little data."""
    values, chosen = np.asarray(cohort.expression), np.sort(fitted_samples(cohort.samples.index))
    if len(chosen) < len(values):
        values = submatrix(values.T, np.arange(values.shape[1]), chosen).T
    if cohort.scale != "counts":
        values = _samples(values, ~is_blank(values))
    first = _fit_samples(values, cohort, recipe)
    genes = cohort.genes.isin(first.genes)
    usable = np.array([first.usable_genes(sample[genes].astype(float)).any() for sample in values])
    return first if usable.all() else _fit_samples(_samples(values, usable), cohort, recipe)


def _samples(values: Floats, chosen: Mask) -> Floats:
    """The chosen rows. If there are none, all are kept, and no gene will count as expressed."""
    return values[chosen] if chosen.any() and not chosen.all() else values


def _fit_samples(values: Floats, cohort: Cohort, recipe: Recipe) -> BulkNormaliser:
    floor = None
    if cohort.scale == "counts":
        offset = PRIOR_COUNT
        kept = (expressed.by_median_count if recipe == "paper" else expressed.by_count)(values)
    elif cohort.scale == "linear":
        offset = expressed.detection_limit(values)
        floor = float(np.log2(offset))
        kept = expressed.by_level(values, offset)
    else:
        offset, floor = 0.0, expressed.log_floor(values)
        kept = expressed.by_log_level(values, floor)
    # Scaling would make a lone gene's counts equal.
    if kept.sum() < (2 if cohort.scale == "counts" else 1):
        raise InputError(
            f"Only {kept.sum()} of the {len(kept):,} genes of {cohort.name!r} are expressed and "
            f"can be compared between samples. Check that its scale is {cohort.scale!r} (--scale), "
            "and give the whole matrix, with several samples."
        )
    fitted = BulkNormaliser(recipe, cohort.scale, cohort.genes[kept].tolist(), None, offset)
    values = values.compress(kept, axis=1)
    if cohort.scale != "counts":
        values = _samples(values, ~is_blank(values))
        fitted = replace(fitted, levels=fit_levels(fitted.logged(values), floor))
    if cohort.scale == "counts" or (
        cohort.scale == "linear" and kept.sum() >= MIN_GENES_TO_RESCALE
    ):
        fitted = replace(fitted, tmm=fit_tmm(_samples(values, np.fmax.reduce(values, axis=1) > 0)))
    return fitted
