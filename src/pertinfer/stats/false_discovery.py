"""The control of the false discovery rate (Benjamini and Hochberg, 1995).

Of m p-values in rising order, the i-th has the q-value min(m p_j / j) over all j ≥ i.
"""

import numpy as np
from numpy.typing import NDArray

SMALLEST_P = 1e-300  # stands for a p-value that was rounded to zero, which has no logarithm


def rounded_up(p_values: NDArray[np.floating]) -> NDArray[np.float64]:
    """To three significant digits, so that none passes a level. Further ones only fill files."""
    scale = 10.0 ** (2 - np.floor(np.log10(np.clip(p_values, SMALLEST_P, None, dtype=float))))
    # In single precision 0.05 is a little larger, and should not become 0.0501.
    return np.ceil(p_values * scale * (1 - 1e-6)) / scale


def benjamini_hochberg(p_values: NDArray[np.floating]) -> NDArray[np.float64]:
    """The q-values along the first axis. NaN is no test, and stays NaN."""
    order = np.argsort(p_values, axis=0)
    ranks = np.arange(1, len(p_values) + 1).reshape(-1, *[1] * (p_values.ndim - 1))
    scaled = np.take_along_axis(p_values, order, axis=0) * (
        (p_values == p_values).sum(axis=0) / ranks
    )
    q_values = np.empty(p_values.shape)
    np.put_along_axis(q_values, order, np.fmin.accumulate(scaled[::-1])[::-1], axis=0)
    return q_values
