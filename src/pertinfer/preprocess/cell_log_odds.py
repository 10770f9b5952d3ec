"""Log odds of single cells. Of the labels, only which cells are controls is used.

Without an effect, a gene's standard score z follows the controls' distribution f. An effect of
size d tilts that to f(z) exp(d z) / M(d), which for a normal f is a shift by d. Each size gets a
weight by how well it explains the pooled other cells, if a part of them show it. The odds are the
weighted mean of exp(d z) / M(d). Their mean under f is one, so their logarithm's is negative.
"""

import numpy as np
from scipy.special import logsumexp, softmax

from pertinfer.data.cohort import LEAST_CONTROLS
from pertinfer.preprocess.density import Curves
from pertinfer.preprocess.matrices import Floats, row_deviations, row_means, varying_rows

# Standard scores are rounded to this grid, and cut off at its ends.
SCORES = np.linspace(-4, 4, 81)
# The sizes d of an effect in standard deviations, and the shares of the cells that may show it.
EFFECT_SIZES = np.array([-1.5, -1.0, -0.5, 0.5, 1.0, 1.5])
AFFECTED_SHARES = np.array([0.05, 0.1, 0.2, 0.4, 0.8])
# The controls' histogram gains this many cells' worth of all cells', so that it has no gaps.
PRIOR_CELLS = 10
_STEP = SCORES[1] - SCORES[0]


def tabulate_log_odds(others: Floats, controls: Floats) -> Curves:
    """Base-2 log odds over each row's values; the step is NaN for a constant row."""
    everyone = np.hstack([others, controls])
    has_controls = controls.shape[1] >= LEAST_CONTROLS
    baseline = controls if has_controls else everyone
    # A gene that is silent in the controls takes its spread from all cells.
    spreads = np.maximum(row_deviations(baseline), row_deviations(everyone) / 2)
    varies = varying_rows(everyone)
    spreads = np.where(varies & ~np.isnan(baseline).all(axis=1), spreads, np.nan)
    start, step = row_means(baseline) + SCORES[0] * spreads, _STEP * spreads
    in_others, in_baseline = _histograms(others, start, step), _histograms(baseline, start, step)
    null = _shares(in_baseline + PRIOR_CELLS * _shares(in_others + in_baseline))
    tilts = np.outer(EFFECT_SIZES, SCORES)
    # Genes by effect sizes by scores.
    ratios = np.exp(tilts) / np.maximum(null @ np.exp(tilts).T, 1e-12)[:, :, None]
    weights = np.full(ratios.shape[:2], 1 / len(EFFECT_SIZES))
    if has_controls:
        weights = _weights(ratios, in_others, controls.shape[1])
    return Curves(start, step, np.log2(np.einsum("gd,gdz->gz", weights, ratios)))


def _histograms(values: Floats, start: Floats, step: Floats) -> Floats:
    counts = np.zeros((len(values), len(SCORES)))
    for row in np.flatnonzero(step > 0):
        measured = values[row][~np.isnan(values[row])]
        bins = ((measured - start[row]) / step[row]).clip(0, len(SCORES) - 1) + 0.5
        counts[row] = np.bincount(bins.astype(np.intp), minlength=len(SCORES))
    return counts


def _shares(counts: Floats) -> Floats:
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def _weights(ratios: Floats, in_others: Floats, controls: int) -> Floats:
    """Each effect size's posterior. The likelihood is tempered, since f is itself an estimate."""
    counts = in_others * controls / (controls + in_others.sum(axis=1, keepdims=True))
    by_share = [
        np.einsum("gz,gdz->gd", counts, np.log1p(share * (ratios - 1))) for share in AFFECTED_SHARES
    ]
    return softmax(logsumexp(by_share, axis=0), axis=1)
