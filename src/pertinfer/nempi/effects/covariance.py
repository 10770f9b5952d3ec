"""The covariance of the genes, as the linear discriminants use it. No label enters it.

The centred samples X, with each gene multiplied by its prior deviation, are scaled to a mean
squared length of one. Their scatter XᵀX is approximated by its leading principal components and
one common variance for the rest of their span (probabilistic PCA). The precision is
Ω = (XᵀX + penalty · I)⁻¹, as in ridge regression.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.nempi.effects.features import TINY, Matrix
from pertinfer.preprocess.matrices import Floats, leading_components

# Up to so many samples all principal components are kept, and beyond that RANK of them.
MOST_EXACT_SAMPLES, RANK = 1200, 100
NEGLIGIBLE_VARIANCE = 1e-3  # of a component, in units of a sample's squared length
MOST_LEVERAGE = 0.9  # h can reach one in a sample that is only a relative of a fitted one


class Precision(NamedTuple):
    """Ω, up to a factor."""

    scale: Matrix  # per gene, its prior deviation
    components: Matrix  # genes by orthonormal components
    # Per component: the share of it that Ω removes, and the leverage of a unit step along it.
    damping: Matrix
    leverage: Matrix
    spread: Matrix  # the standard deviation of each gene of Ωx, in the fitted samples

    def times(self, rows: Matrix) -> Matrix:
        """Multiply each row by Ω."""
        return self.held_out(rows, False)

    def held_out(self, rows: Matrix, is_fitted: NDArray[np.bool_] | bool) -> Matrix:
        """Multiply each sample by the Ω of the other samples.

        By Sherman and Morrison's formula that is Ωx / (1 - h) for a fitted sample of leverage h.
        Such a sample has also tilted each component towards its own part outside the components.
        That is undone to first order; otherwise new samples would score higher than fitted ones.
        """
        scaled = rows * self.scale
        along = scaled @ self.components
        outside = np.einsum("ij,ij->i", scaled, scaled) - np.square(along).sum(axis=1)
        tilt = np.outer(outside * is_fitted, self.leverage)
        scaled -= along * (self.damping - tilt) @ self.components.T
        scaled *= self.scale
        scaled /= 1 - (np.square(along) @ self.leverage * is_fitted).clip(0, MOST_LEVERAGE)[:, None]
        return scaled


def fit_precision(centred: Matrix, samples: int, prior: Floats, penalty: float) -> Precision:
    """Estimate Ω of so many `samples` from some or all of them, given as samples by genes."""
    variances = mean_squares(centred)
    scale = prior / np.sqrt(np.maximum(np.square(prior) @ variances, TINY))
    scaled = centred * (scale * np.sqrt(samples / len(centred))).astype(np.float32)
    values, components = _principal_components(scaled)
    rest = max(samples - values.sum(), 0) / max(min(samples, len(prior)) - len(values), 1)
    damping = np.maximum(values - rest, 0) / (values + penalty)
    removed = np.square(components) @ (values * damping * (2 - damping) / samples)
    left = np.maximum(variances * scale**2 - removed, 0)
    parts = scale, components, damping, 1 / (values + penalty), scale * np.sqrt(left) + TINY
    return Precision(*(part.astype(np.float32) for part in parts))


def mean_squares(centred: Matrix) -> Matrix:
    return np.einsum("ij,ij->j", centred, centred) / np.float32(len(centred))


def _principal_components(rows: Matrix) -> tuple[Floats, Matrix]:
    """The eigenvalues of the scatter that are not rounding noise, and their vectors as columns."""
    if len(rows) <= MOST_EXACT_SAMPLES:
        values, vectors = np.linalg.eigh(rows @ rows.T)
        kept = values > NEGLIGIBLE_VARIANCE
        return values[kept].astype(float), rows.T @ (vectors[:, kept] / np.sqrt(values[kept]))
    basis = leading_components(rows.T, RANK)
    along = rows @ basis
    values, vectors = np.linalg.eigh(along.T @ along)
    kept = values > NEGLIGIBLE_VARIANCE
    return values[kept].astype(float), basis @ vectors[:, kept]
