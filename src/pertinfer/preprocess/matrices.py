"""What the preprocessing steps share: matching genes by name, and medians of large matrices."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.blocks import Floats
from pertinfer.data.cohort import Cohort
from pertinfer.data.types import Assay, Scale
from pertinfer.errors import InputError, examples
from pertinfer.stats.scaling import fit_scaling

# New data must hold half of the fitted genes, or this many.
ENOUGH_SHARED_GENES = 200
POWER_ITERATIONS = 4
# These many samples give a gene's mean within 0.02 of its deviation, and a correlation as closely.
MOST_FITTED_SAMPLES = 2500


def check_kind(cohort: Cohort, assay: Assay, scale: Scale) -> None:
    """Refuse new data of another kind than a model was fitted on."""
    for setting, given, fitted in (("assay", cohort.assay, assay), ("scale", cohort.scale, scale)):
        if given != fitted:
            raise InputError(
                f"The expression of {cohort.name!r} has {setting} {given!r}, but the model was "
                f"fitted on {fitted!r}. Give it with that {setting}, or fit a new model."
            )


def gene_positions(fitted: list[str], present: pd.Index, data: str) -> NDArray[np.intp]:
    """Where each fitted gene stands in `present`, or -1. Too few matches are an error."""
    positions = present.get_indexer(fitted)
    shared = int((positions >= 0).sum())
    needed = min(ENOUGH_SHARED_GENES, (len(fitted) + 1) // 2)
    if shared < needed:
        raise InputError(
            f"The {data} has {shared:,} of the model's {len(fitted):,} genes, and {needed:,} are "
            f"needed. The model has {examples(fitted)}; the data have {examples(present)}. "
            "Name genes the same way in both, if need be with --gene-map."
        )
    return positions


def fitted_samples(names: pd.Index) -> NDArray[np.intp]:
    """The places of the samples to fit on, by name: all, or a fixed random choice of very many."""
    order = np.argsort(names.astype(str).to_numpy(str), kind="stable")
    return order[np.random.default_rng(0).permutation(len(order)) < MOST_FITTED_SAMPLES]


def fitted_rows(frame: pd.DataFrame, fitted: list[str], data: str) -> Floats:
    """A copy of the rows of the fitted genes, in their order; NaN for a gene that is absent."""
    positions = gene_positions(fitted, frame.index, data)
    values = frame.to_numpy()
    rows = values[positions].astype(np.result_type(values, np.float32), copy=False)
    rows[positions < 0] = np.nan
    return rows


def measured_per_row(values: Floats) -> NDArray[np.intp]:
    return values.shape[1] - np.isnan(values).sum(axis=1)


def varying_rows(values: Floats) -> NDArray[np.bool_]:
    return np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)


def row_medians(values: Floats) -> Floats:
    """Medians of the measured values, NaN where there are none. Sorting beats `np.nanmedian`."""
    ordered = np.array(values, order="C")
    ordered.sort(axis=1)
    rows, measured = np.arange(len(ordered)), measured_per_row(ordered)
    return (ordered[rows, (measured - 1) // 2] + ordered[rows, measured // 2]) / 2


def row_means(values: Floats) -> Floats:
    """Means of the measured values, zero where there are none."""
    sums = values.sum(axis=1, where=~np.isnan(values), dtype=np.float64)
    return sums / np.maximum(measured_per_row(values), 1)


def row_deviations(values: Floats) -> Floats:
    """Standard deviations of the measured values, zero where there are fewer than two."""
    return fit_scaling(values, ddof=1).deviation


def leading_components(scores: Floats, rank: int) -> Floats:
    """Genes by orthonormal principal components of centred genes by samples, by subspace iteration.

    It starts from fixed loadings, so the order of the samples has no say.
    """
    shape = len(scores), min(rank, *scores.shape)
    loadings = np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
    for _ in range(POWER_ITERATIONS):
        loadings = scores @ np.linalg.qr(scores.T @ loadings)[0]
    return np.linalg.qr(loadings)[0]
