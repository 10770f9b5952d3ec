"""Standard scores: each row's values less its mean, divided by its standard deviation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.data.blocks import BlockedMatrix, Floats
from pertinfer.data.schema import stored

# A deviation below this share of the mean is the rounding of single precision.
_CONSTANT = 1e-6
# The standard deviation of a normal distribution over its median absolute deviation.
MAD_TO_DEVIATION = 1.4826


@stored("effects_scaling", "mean deviation")
class Scaling(NamedTuple):
    """Each row's mean and deviation. The deviation is zero for a row that does not vary."""

    mean: Floats
    deviation: Floats

    def apply(self, values: Floats) -> Floats:
        """The standard scores, which are zero for a missing value and in a constant row."""
        scores = values - self.mean[:, None]
        scores[~np.isfinite(scores)] = 0
        scores /= np.where(self.deviation > 0, self.deviation, np.inf)[:, None]
        return scores


def fit_scaling(values: Floats, samples: NDArray[np.intp] | None = None, ddof: int = 0) -> Scaling:
    """Fit each row on its finite values in the chosen columns, or in all."""
    matrix, (measured, sums, squares) = BlockedMatrix(values, axis=1), np.zeros((3, len(values)))
    for _, part in matrix.blocks(samples):
        finite = np.isfinite(part)
        measured += finite.sum(axis=1)
        sums += np.where(finite, part, 0).sum(axis=1, dtype=float)
    mean = sums / np.maximum(measured, 1)
    for _, part in matrix.blocks(samples):
        centred = part - mean[:, None]
        centred[~np.isfinite(centred)] = 0
        squares += np.einsum("ij,ij->i", centred, centred)
    deviation = np.sqrt(squares / np.maximum(measured - ddof, 1))
    deviation[deviation <= _CONSTANT * np.abs(mean)] = 0
    return Scaling(mean, deviation)


def standardised(values: Floats, ddof: int = 0) -> Floats:
    """The standard scores of the values along their last axis, by their own mean and deviation."""
    rows = values.reshape(-1, values.shape[-1])
    return fit_scaling(rows, ddof=ddof).apply(rows).reshape(values.shape)
