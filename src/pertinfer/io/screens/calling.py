"""Which guides a cell carries, from their UMIs.

A count is background or signal. Background is negative binomial, and its mean is the guide's
ambient level times the cell's. Signal is log-normal around the guide's own level. EM fits both,
with one pseudo-observation in each estimate. Guides do not compete, so a cell may carry any number.
Only counts above zero are visited.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_matrix, csr_matrix
from scipy.special import expit, gammaln

Floats = NDArray[np.float64]

# A call needs so many UMIs, and this probability of being signal.
MIN_UMIS = 3
MIN_PROBABILITY = 0.9
# EM starts from the counts that reach this share of their cell's highest, and of that of a cell at
# this quantile. It runs for so many rounds.
_FIRST_SHARE, _HIGH_QUANTILE = 0.1, 0.9
_ROUNDS = 30
# A wider background would swallow weak guides.
_LARGEST_DISPERSION = 2.0
# Signal is so many times the background, lest it take over the tail of a heavy one.
_LEAST_RATIO = 5


def call_guides(counts: csr_matrix) -> coo_matrix:
    """Keep the counts of cells by guides that are signal. A matrix of 0 and 1 is kept whole."""
    entries = coo_matrix(counts, dtype=float, copy=True)
    entries.eliminate_zeros()
    if (entries.data == 1).all():
        return entries
    top = entries.max(axis=1).toarray().ravel()
    enough = entries.data >= MIN_UMIS
    # In a cell without a guide the highest count is background.
    high = np.maximum(top[entries.row], np.quantile(top[top > 0], _HIGH_QUANTILE))
    signal = (enough & (entries.data >= _FIRST_SHARE * high)).astype(float)
    for _ in range(_ROUNDS if signal.any() else 0):
        background, expected = _log_background(entries, 1 - signal)
        signal = expit(_log_signal(entries, signal) - background)
        signal *= enough & (entries.data >= _LEAST_RATIO * expected)
    called = signal >= MIN_PROBABILITY
    return coo_matrix(
        (entries.data[called], (entries.row[called], entries.col[called])), entries.shape
    )


def _log_signal(entries: coo_matrix, weights: Floats) -> Floats:
    """Return each count's log density as signal, plus the prior log odds of its guide."""
    cells, guides = entries.shape
    logs, guide = np.log(entries.data), entries.col
    carriers = np.bincount(guide, weights, guides)
    total = weights.sum() + np.finfo(float).tiny
    sums = np.bincount(guide, weights * logs, guides) + (weights @ logs) / total
    residuals = logs - (sums / (carriers + 1))[guide]
    spread = np.sqrt((weights @ residuals**2 + 1) / (total + 1))
    odds = np.log((carriers + 1) / (cells - carriers + 1))
    return odds[guide] - (residuals / spread) ** 2 / 2 - logs - np.log(spread * np.sqrt(2 * np.pi))


def _log_background(entries: coo_matrix, weights: Floats) -> tuple[Floats, Floats]:
    """Return each count's log probability as background, and its mean from the other counts."""
    cells, guides = entries.shape
    counts, cell, guide = entries.data, entries.row, entries.col
    ambient = weights * counts
    of_guide = np.bincount(guide, ambient, guides) + 1
    of_cell = np.bincount(cell, ambient, cells) + 1
    usual = of_guide.sum() / cells + 1
    rates = (of_guide[guide] - ambient) / cells
    means = rates * (of_cell[cell] - ambient) / (usual - of_guide[guide] / cells)
    # By the second factorial moment, to which zeros add nothing.
    squares = ((of_guide / cells) ** 2).sum() * ((of_cell / usual) ** 2).sum()
    size = 1 / np.clip(ambient @ (counts - 1) / squares - 1, 1 / cells, _LARGEST_DISPERSION)
    choices = gammaln(counts + size) - gammaln(size) - gammaln(counts + 1)
    odds = means / size
    return choices + counts * np.log(odds) - (counts + size) * np.log1p(odds), means
