"""Depth where nothing states it, and what is too shallow to be evidence. No label is used.

A total of counts is no depth: silencing an abundant gene lowers it, and so raises all others.

In bulk samples, a gene's logarithm is taken to be its usual value, plus the sample's level, plus
biology that leaves most genes alone. The level is estimated by the median difference.

In single cells, a count x is negative binomial with the mean s r and the overdispersion φ, for the
cell's depth s and the gene's rate r. Then Σ w x / Σ w r estimates s, with w = 1 / (1 + mean × φ).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from pertinfer.data.blocks import BlockedMatrix
from pertinfer.data.cohort import Cohort
from pertinfer.data.schema import stored
from pertinfer.preprocess.expressed import MIN_COUNT
from pertinfer.preprocess.matrices import Floats, row_deviations, row_medians

Mask = NDArray[np.bool_]

# Among fewer genes, a change of all may be biology; and ties may be chance.
MIN_GENES_FOR_LEVELS, MIN_GENES_FOR_BLANKS = 30, 3
# Logarithms are not normalised if their levels spread by this share of a typical gene's deviation,
# and this share of the genes follows them.
UNEVEN_LEVELS, FOLLOWING = 0.3, 0.9
# Among normalised samples, one that lies this far off was not normalised with them.
STRAY_LEVEL = 1.0
# Outside these slopes on the fitted profile, a sample differs in platform or base, not in depth.
SAME_UNIT = (0.8, 1.25)
# A shallow sample has this share of the usual counts, or of the genes that are usually detected.
SHALLOW_SIZE, SHALLOW_DETECTION = 0.1, 0.75
# It keeps its most abundant genes, as far as it fails to detect at most this share of them.
MOST_DROPOUTS = 0.02
# It is no evidence at all if it measures less than this share of the genes.
LEAST_SHARE_MEASURED = 0.25
# φ of a gene that has only technical noise (Lause, Berens and Kobak, 2021).
OVERDISPERSION = 0.01
# A gene with this share of the counts, and this many times the average one's, tells no depth.
DOMINANT_SHARE, DOMINANT_RATIO = 0.05, 5
# Depths and overdispersions are estimated from each other this many times.
WEIGHTING_ROUNDS = 3


def is_blank(values: Floats) -> Mask:
    """Whether each row of samples by genes has one value throughout, or none."""
    varies = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    measured = values.shape[1] - np.isnan(values).sum(axis=1)
    return (measured == 0) | (~varies & (measured >= MIN_GENES_FOR_BLANKS))


def counted_genes(counts: Floats, mean_counts: Floats) -> Mask:
    """The genes that a library is deep enough for: all, unless it is far below the usual size.

    This goes by the count that is expected, since keeping the high ones would bias them.
    """
    measured = ~np.isnan(counts)
    total = counts[measured].sum()
    if not total:
        return np.zeros_like(measured)
    size = total / mean_counts[measured].sum()
    if size >= SHALLOW_SIZE:
        return measured
    return _if_enough(measured & (size * mean_counts >= MIN_COUNT), measured)


def _if_enough(kept: Mask, measured: Mask) -> Mask:
    """The kept genes, or none if they are too small a share of the measured ones."""
    return kept & (kept.sum() >= LEAST_SHARE_MEASURED * measured.sum())


def _detection(logs: Floats) -> float:
    """The share of a sample's values above its lowest."""
    return float(np.mean(logs[~np.isnan(logs)] > np.nanmin(logs)))


@stored("levels", "profile detection floor tolerance")
@dataclass(frozen=True)
class Levels:
    """The usual logarithms of bulk samples, against which one sample's depth shows."""

    profile: Floats  # each gene's median
    detection: float  # the share of genes that three in four samples detect
    floor: float  # the logarithm of nothing, or NaN
    tolerance: float  # a level within it is left alone

    def detected_genes(self, logs: Floats) -> Mask:
        """The genes that count as measured. A shallow sample keeps only its abundant ones."""
        measured = ~np.isnan(logs)
        if measured.sum() < MIN_GENES_FOR_LEVELS:
            return measured
        if _detection(logs) >= SHALLOW_DETECTION * self.detection:
            return measured
        order = np.flatnonzero(measured)[np.argsort(-self.profile[measured], kind="stable")]
        dropouts = np.cumsum(logs[order] == np.nanmin(logs)) / np.arange(1, len(order) + 1)
        kept = np.zeros_like(measured)
        kept[order[: np.flatnonzero(dropouts <= MOST_DROPOUTS).max(initial=-1) + 1]] = True
        return _if_enough(kept, measured)

    def level(self, logs: Floats) -> float:
        """The median distance from the profile, over the more abundant half of the genes."""
        chosen = self._abundant(logs)
        return float(np.median(logs[chosen] - self.profile[chosen]))

    def levelled(self, logs: Floats) -> Floats:
        """One sample's logarithms without its level, unless that is within the tolerance."""
        if np.count_nonzero(~np.isnan(logs)) < MIN_GENES_FOR_LEVELS:
            return logs
        level = self.level(logs)
        if abs(level) <= self.tolerance or (self.tolerance and not self._in_same_unit(logs)):
            return logs
        if not np.nanmin(logs) >= self.floor - 1e-3:
            return logs - level
        # Depth scales the values and not the pseudocount, so nothing stays nothing.
        amounts = np.maximum(np.exp2(logs - self.floor) - 1, 0)
        usual = np.exp2(self.profile - self.floor) - 1
        chosen = self._abundant(logs) & (usual > 0)
        size = np.median(amounts[chosen] / usual[chosen]) if chosen.any() else 0
        return self.floor + np.log2(amounts / (size or 2**level) + 1)

    def _abundant(self, logs: Floats) -> Mask:
        measured = ~np.isnan(logs)
        return measured & (self.profile >= np.median(self.profile[measured]))

    def _in_same_unit(self, logs: Floats) -> bool:
        chosen = self._abundant(logs)
        usual = self.profile[chosen] - self.profile[chosen].mean()
        low, high = np.multiply(SAME_UNIT, usual @ usual)
        return bool(low < usual @ logs[chosen] < high)


def fit_levels(logs: Floats, floor: float | None) -> Levels:
    """Fit the profile of samples by genes, and decide whether all samples need levelling."""
    detection = float(np.quantile([_detection(sample) for sample in logs], 0.25))
    profile = np.nan_to_num(row_medians(logs.T)).astype(np.float64)
    fitted = Levels(profile, detection, np.nan if floor is None else floor, STRAY_LEVEL)
    if logs.shape[1] < MIN_GENES_FOR_LEVELS or len(logs) < 2:
        return fitted
    levels = np.array([fitted.level(sample) for sample in logs])
    levels -= levels.mean()
    abundant = profile >= np.median(profile)
    changes = logs[:, abundant] - profile[abundant]
    uneven = levels.std(ddof=1) > UNEVEN_LEVELS * np.median(row_deviations(changes.T))
    common = np.mean(levels @ np.nan_to_num(changes) > 0) >= FOLLOWING
    return replace(fitted, tolerance=0.0) if uneven and common else fitted


@stored("cell_depth", "genes weights rates")
@dataclass(frozen=True)
class CellDepth:
    """A cell's depth as a weighted sum, in which abundant and variable genes count for little."""

    genes: list[str]
    weights: Floats
    rates: Floats  # per unit of depth

    def of(self, cohort: Cohort) -> Floats:
        """Each cell's depth, from those of the genes that it has."""
        places = pd.Index(self.genes).get_indexer(cohort.genes)
        weights, rates = (np.append(part, 0)[places] for part in (self.weights, self.rates))
        return _weighted_depths(cohort, weights, rates)


def _weighted_depths(cohort: Cohort, weights: Floats, rates: Floats) -> Floats:
    depths = np.empty(len(cohort.samples))
    for block, values, missing in _known_and_missing(cohort):
        # Half a count keeps the depth above zero.
        found = np.maximum(values @ weights, weights.max() / 2)
        expected = weights @ rates - missing @ (weights * rates)
        depths[block] = found / np.where(expected > 1e-12, expected, np.nan)
    return depths


def _known_and_missing(cohort: Cohort) -> Iterator[tuple[slice, csr_matrix, csr_matrix]]:
    for block, part in BlockedMatrix(cohort.expression).blocks(step="Depths of the cells"):
        values = csr_matrix(part)
        layout, missing = (values.indices, values.indptr), csr_matrix(values.shape)
        numbers = values.data.astype(float)
        if (is_missing := np.isnan(numbers)).any():
            numbers[is_missing] = 0
            missing = csr_matrix((is_missing.astype(float), *layout), values.shape)
        yield block, csr_matrix((numbers, *layout), values.shape), missing


def cell_totals(cohort: Cohort) -> Floats:
    ones = np.ones(len(cohort.genes))
    return np.concatenate([values @ ones for _, values, _ in _known_and_missing(cohort)])


def fit_cell_depth(cohort: Cohort, totals: Floats) -> CellDepth:
    """Fit each gene's weight and rate, starting from the cells' totals as their depths.

    Perturbations add to a gene's overdispersion, so what exceeds that of the steadiest genes
    lowers the weight further. Depths come out in the unit of `totals`.
    """
    depths = np.maximum(totals, 1e-12)
    for done in range(WEIGHTING_ROUNDS):
        sums, squares, products, sizes, squared_sizes = _moments(cohort, depths)
        rates = sums / np.maximum(sizes, 1e-12)
        expected = np.maximum(rates**2 * squared_sizes, 1e-12)
        excess = (squares - 2 * rates * products + expected - sums) / expected
        means = rates * depths.mean()
        # An abundant gene follows the totals closely, since it makes them: at first all are alike.
        excess = excess if done else np.ones(len(excess))
        steady = np.quantile(excess[means >= np.median(means[means > 0])], 0.25)
        excess = np.maximum(excess, max(steady, OVERDISPERSION))
        weights = (excess.min() / excess) ** 2 / (1 + means * excess)
        limit = max(DOMINANT_SHARE * means.sum(), DOMINANT_RATIO * means[means > 0].mean())
        weights[(means <= 0) | (means > limit)] = 0
        depths = np.nan_to_num(_weighted_depths(cohort, weights, rates))
    kept = weights > 0
    rates = rates * depths.sum() / totals.sum()
    return CellDepth(cohort.genes[kept].tolist(), weights[kept], rates[kept])


def _moments(cohort: Cohort, depths: Floats) -> Floats:
    """Per gene, over the cells that have it: the sums of x, x², x × depth, depth and depth²."""
    moments = np.zeros((5, len(cohort.genes)))
    for block, values, missing in _known_and_missing(cohort):
        own, ones = depths[block], np.ones(values.shape[0])
        moments[[0, 2]] += np.array([ones, own]) @ values
        values.data **= 2
        moments[1] += ones @ values
        moments[3:] += own.sum() - own @ missing, own @ own - own**2 @ missing
    return moments
