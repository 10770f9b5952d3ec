"""Each P-gene's signed effects on the E-genes with the confounders held fixed, and their test."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array
from scipy.special import stdtr

from pertinfer.data.blocks import BlockedMatrix
from pertinfer.data.cohort import SMALLEST_GROUP
from pertinfer.nempi.effects.features import TINY, Matrix
from pertinfer.nempi.effects.shrinkage import shrunken_effects
from pertinfer.nempi.screened import EffectTests
from pertinfer.preprocess.confounders import Confounders
from pertinfer.preprocess.matrices import Floats
from pertinfer.stats.regression import orthonormal_basis

# In samples: keeps P-genes that always occur together, or have no baseline, estimable.
RIDGE = 0.5
EFFECT_LEVEL = 0.01  # a P-gene has effects below this p-value
LEAST_SIZE = 1.5  # samples' worth of a label that the confounders must leave, for a test
# Labels that correlate this much take away each other's effects, so finding none says nothing.
ENTANGLED = 0.5
LEAST_FOR_MEDIAN = 5  # P-genes whose median can stand in for controls


class Regression:
    """Every E-gene on all the labels at once, in some of the samples, from one pass over them.

    weights: the labels, those samples by P-genes. They stay sparse: the confounders are taken out
        of their sums, not out of them.
    """

    def __init__(
        self, scores: Matrix, samples: NDArray[np.intp], weights: csr_array, held: Confounders
    ) -> None:
        self._scores, self._samples, self.weights, self.held = scores, samples, weights, held
        self.is_baseline = weights.sum(axis=1) == 0
        self._basis = basis = orthonormal_basis(held.design)
        self._along = along = weights.T @ basis
        products = (weights.T @ weights).toarray() - along @ along.T
        self._inverse = inverse = np.linalg.inv(products + RIDGE * np.eye(len(products)))
        self.variances = (inverse @ products * inverse).sum(axis=1)
        self.freedom = max(len(samples) - len(products) - basis.shape[1], 1)
        self.is_testable = np.diag(products) >= LEAST_SIZE - 1e-9
        lengths = np.sqrt(np.diag(products).clip(1e-9))
        overlap = products / np.outer(lengths, lengths) - np.eye(len(lengths))
        self.is_entangled = overlap.max(axis=1) > ENTANGLED
        # Sources by samples, 0 or 1.
        codes, sizes = np.unique(held.sources, return_inverse=True, return_counts=True)[1:]
        members = csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
        self.sources = sources = csc_array(members[sizes >= SMALLEST_GROUP])
        self.source_sizes = sizes[sizes >= SMALLEST_GROUP]

        by_label, by_basis, by_source = (
            np.zeros((rows, len(scores))) for rows in (*along.shape, len(self.source_sizes))
        )
        squares = np.zeros(len(scores))
        for block, part in BlockedMatrix(scores, axis=1).blocks(samples, "Measuring effects"):
            values = part.T.astype(float)
            by_label += weights[block].T @ values
            by_basis += basis[block].T @ values
            by_source += sources[:, block] @ values
            squares += np.einsum("ij,ij->j", values, values)
        by_label -= along @ by_basis
        # P-genes by E-genes; and per E-gene, its summed squared residuals.
        self.slopes = slopes = inverse @ by_label
        squares -= np.square(by_basis).sum(axis=0)
        self.squares = squares - (slopes * (2 * by_label - products @ slopes)).sum(axis=0)
        self._levels = by_basis - along.T @ slopes
        # Sums over each source's samples: of their labels, residuals and influence.
        self.source_labels, source_basis = sources @ weights, sources @ basis
        self.source_sums = by_source - source_basis @ self._levels - self.source_labels @ slopes
        self.source_influence = (self.source_labels.toarray() - source_basis @ along.T) @ inverse

    def residuals(self, places: NDArray[np.intp], rows: NDArray[np.intp]) -> Floats:
        """The samples at these places by these E-genes."""
        values = (
            BlockedMatrix(self._scores, axis=1).read(self._samples[places]).T.take(rows, axis=1)
        )
        fitted = self._basis[places] @ self._levels[:, rows]
        return values - fitted - self.weights[places] @ self.slopes[:, rows]

    def influence(self, places: NDArray[np.intp], genes: NDArray[np.intp]) -> Floats:
        """Those samples by these P-genes: a slope is this weighted sum of the samples' values."""
        inverse = self._inverse[:, genes]
        return self.weights[places] @ inverse - self._basis[places] @ (self._along.T @ inverse)


class Signatures(NamedTuple):
    # P-genes by E-genes: shrunken effects in the units of the scores, and z-scores.
    effects: Floats
    z: Floats
    # Per E-gene, the residual deviation; per P-gene, an effect's standard error in those units.
    noise: Floats
    errors: Floats
    tests: EffectTests


def fit_signatures(regression: Regression, own: NDArray[np.intp]) -> Signatures:
    """own: the row of each P-gene's transcript among the E-genes, or -1."""
    slopes = regression.slopes
    # One more sample of unit variance steadies the estimate.
    noise = np.sqrt((regression.squares + 1) / (regression.freedom + 1))
    variances = np.where(regression.is_testable, regression.variances, 1 / RIDGE)
    if not regression.is_baseline.any() and len(own) >= LEAST_FOR_MEDIAN:
        slopes = slopes - np.median(slopes, axis=0)
        variances += np.pi / 2 * variances.mean() / len(own)
    shared = _shared_variance(regression, np.square(regression.source_sums / noise).mean(axis=1))
    of_sources = np.square(regression.source_influence).sum(axis=0)
    errors = np.sqrt(variances + shared * of_sources)
    z = slopes / noise / errors[:, None]
    shrunken = np.array(list(map(shrunken_effects, z, errors)))
    p_values = _any_effect(z, own, regression.freedom)
    p_values[~regression.is_testable | (regression.is_entangled & (p_values >= EFFECT_LEVEL))] = (
        np.nan
    )
    has_effects = p_values < EFFECT_LEVEL
    tests = EffectTests(p_values, has_effects, has_effects)
    return Signatures(shrunken * noise, z, noise, errors, tests)


def _shared_variance(regression: Regression, squares: Floats) -> float:
    """Of noise common to a source's cells, from the sources that have no perturbation.

    squares: per source, the mean square of its cells' summed standard residuals.
    """
    plain = regression.sources @ ~regression.is_baseline == 0
    if plain.sum() < 2:
        return 0.0
    sizes = regression.source_sizes[plain]
    excess = squares[plain] / sizes - (1 - sizes / regression.is_baseline.sum())
    return max(float(excess.sum() / (sizes * (1 - sizes / sizes.sum())).sum()), 0)


def _any_effect(z: Floats, own: NDArray[np.intp], freedom: int) -> Floats:
    """Simes's rule, which holds for co-expressed genes. An own transcript gets half the level."""
    p_values = 2 * stdtr(freedom, -np.abs(z))
    combined = (np.sort(p_values) * z.shape[1] / np.arange(1, z.shape[1] + 1)).min(axis=1)
    with_own = 2 * np.minimum(combined, p_values[np.arange(len(z)), own])
    return np.where(own >= 0, with_own, combined).clip(TINY**20, 1)
