"""TMM scaling (Robinson and Oshlack, 2010) with edgeR's defaults, against a stored reference.

A sample's factor is 2 to the power of its mean log2 ratio to the reference sample. Genes with
extreme ratios or abundances are trimmed, and the others are weighed by their precision.
rnanorm's TMM imports scikit-learn and scipy.stats, and has no place for missing values.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pertinfer.data.schema import stored
from pertinfer.preprocess.matrices import Floats, measured_per_row, row_means

# The shares of genes that are trimmed at either end of the log ratios, and of the abundances.
RATIO_TRIM, ABUNDANCE_TRIM = 0.3, 0.05


@stored("tmm", "mean_counts reference mean_factor mean_size")
@dataclass(frozen=True)
class Tmm:
    """What scaling one more sample takes. Arrays run over genes."""

    mean_counts: Floats
    reference: Floats
    # Of the fitted samples: the geometric mean of raw factors, and the mean effective size.
    mean_factor: float = 1.0
    mean_size: float = 1.0

    def library_size(self, counts: Floats) -> float:
        """A sample's total, scaled up by the share that its missing genes usually hold."""
        missing = np.isnan(counts)
        if not missing.any():
            return float(counts.sum())
        share = self.mean_counts[~missing].sum() / self.mean_counts.sum()
        return float(counts[~missing].sum() / share) if share else np.nan

    def factor(self, counts: Floats) -> float:
        """A sample's TMM factor; those of the fitted samples have geometric mean one."""
        size, reference_size = self.library_size(counts), self.library_size(self.reference)
        both = (counts > 0) & (self.reference > 0)
        if not both.any():
            return 1 / self.mean_factor
        own, reference = counts[both], self.reference[both]
        own_share, reference_share = own / size, reference / reference_size
        # Trimming goes by rank, so only what it keeps needs a logarithm.
        ratios, abundances = own_share / reference_share, own_share * reference_share
        kept = _untrimmed(ratios, RATIO_TRIM) & _untrimmed(abundances, ABUNDANCE_TRIM)
        variances = (1 - own_share) / own + (1 - reference_share) / reference
        rows = np.flatnonzero(kept & (variances > 0))
        if not len(rows):
            return 1 / self.mean_factor
        mean = np.average(np.log2(ratios[rows]), weights=1 / variances[rows])
        return float(2**mean) / self.mean_factor


def _untrimmed(values: Floats, trim: float) -> NDArray[np.bool_]:
    """Which values have an average rank outside the lowest and the highest share `trim`."""
    first = int(len(values) * trim) + 1
    last = len(values) + 1 - first
    bounds = [np.partition(values, rank - 1)[rank - 1] for rank in (first, last)]
    # Only the values tied with a bound can fall on either side of it.
    ranks = [(np.count_nonzero(values < b) + np.count_nonzero(values <= b) + 1) / 2 for b in bounds]
    above = values >= bounds[0] if ranks[0] >= first else values > bounds[0]
    below = values <= bounds[1] if ranks[1] <= last else values < bounds[1]
    return above & below


def _upper_quartile(counts: Floats) -> float:
    ordered = np.sort(counts[~np.isnan(counts)])
    return float(np.interp(0.75 * (len(ordered) - 1), np.arange(len(ordered)), ordered))


def fit_tmm(counts: Floats) -> Tmm:
    """Fit on samples by genes. Every sample needs a count, and every gene."""
    counts = counts.astype(np.float64, copy=False)
    mean_counts = row_means(counts.T)
    tmm = Tmm(mean_counts, reference=mean_counts)
    sizes = np.array([tmm.library_size(sample) for sample in counts])
    quartiles = np.array([_upper_quartile(sample) for sample in counts]) / sizes
    distances = np.abs(quartiles - quartiles.mean())
    measured = measured_per_row(counts)
    distances[measured < np.median(measured)] = np.inf
    # Of two samples, both are as close to their mean. Their values decide, and not their order.
    closest = np.flatnonzero(distances <= distances.min() + 1e-9 * quartiles.mean())
    chosen = max(closest, key=lambda row: (sizes[row], counts[row].tobytes()))
    tmm = replace(tmm, reference=counts[chosen].copy())
    factors = np.array([tmm.factor(sample) for sample in counts])
    mean_factor = float(np.exp(np.log(factors).mean()))
    mean_size = float((sizes * factors).mean() / mean_factor)
    return replace(tmm, mean_factor=mean_factor, mean_size=mean_size)
