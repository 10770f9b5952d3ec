"""Which genes are expressed, on each scale. Matrices are samples by genes; no label is used."""

import numpy as np
from numpy.typing import NDArray

from pertinfer.preprocess.matrices import (
    Floats,
    measured_per_row,
    row_means,
    row_medians,
    varying_rows,
)

# The count from which a gene is detected in a sample, as in edgeR and the NEMπ paper.
MIN_COUNT = 10
# A gene must be detected in this share of its samples, so that markers of a subtype stay.
MIN_SHARE_DETECTED = 0.25
# A value that this share of a log-scale matrix holds can be its floor: the log of nothing.
MIN_SHARE_AT_FLOOR = 0.005


def _often(detected: NDArray[np.bool_], values: Floats) -> NDArray[np.bool_]:
    return detected.sum(axis=0) >= np.maximum(MIN_SHARE_DETECTED * measured_per_row(values.T), 1)


def _high_level(values: Floats) -> float:
    """The level of a well expressed gene."""
    return float(np.quantile(row_means(values.T), 0.9))


def by_median_count(counts: Floats) -> NDArray[np.bool_]:
    return row_medians(counts.T) >= MIN_COUNT


def by_count(counts: Floats) -> NDArray[np.bool_]:
    """Genes that often reach MIN_COUNT, with every sample brought to the median depth."""
    depths = counts.sum(axis=1, where=counts > 0, dtype=np.float64)
    if not depths.any():
        return np.zeros(counts.shape[1], dtype=bool)
    limits = np.where(depths > 0, MIN_COUNT * depths / np.median(depths[depths > 0]), np.inf)
    return _often(counts >= limits.astype(np.float32)[:, None], counts)


def detection_limit(linear: Floats) -> float:
    """The least value that counts as detected: 1, as suits TPM, or less if all values are low."""
    return min(1.0, _high_level(linear) / 10) or 1.0


def by_level(values: Floats, limit: float) -> NDArray[np.bool_]:
    return _often(values >= limit, values)


def by_log_level(logs: Floats, floor: float | None) -> NDArray[np.bool_]:
    """Genes that vary and often rise above the floor. Log ratios have no floor."""
    varying = varying_rows(logs.T)
    if not varying.any() or floor is None:
        return varying
    return varying & by_level(logs, floor + min(1.0, (_high_level(logs) - floor) / 4))


def log_floor(logs: Floats) -> float | None:
    """The logarithm of nothing: the commonest low value, if more lie on it than below it."""
    ordered = np.sort(logs[~np.isnan(logs)])
    if not len(ordered):
        return None
    levels, below, counts = np.unique(
        ordered[: len(ordered) // 10 + 1], return_index=True, return_counts=True
    )
    top = counts.argmax()
    piled_up = counts[top] > max(below[top], MIN_SHARE_AT_FLOOR * len(ordered), 1)
    return float(levels[top]) if piled_up else None
