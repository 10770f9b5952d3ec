"""Linnorm's stable genes: those whose deviation and skew are usual for their mean."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, stdtr

from pertinfer.preprocess.matrices import Floats

# The share of the genes in each local regression, and its passes against outliers.
SPAN, LOWESS_PASSES = 0.3, 4
# The two-sided p-value of one standard deviation.
MIN_P_VALUE = 0.3173
# The fewest stable genes, whatever their p-values.
MIN_STABLE = 100


def line(x: Floats, y: Floats) -> Floats:
    """The intercept and slope of y on x, by least squares."""
    return np.polynomial.polynomial.polyfit(x, y, 1)


def stable_genes(means: Floats, deviations: Floats, skews: Floats) -> NDArray[np.intp]:
    """The positions of the stable genes, in rising order, among genes sorted by their means."""
    usual = _lowess(means, deviations, deviations**-2)
    kept = np.flatnonzero(usual > 0)
    means, deviations, skews = means[kept], deviations[kept], skews[kept]
    excess = np.log(deviations / usual[kept])
    intercept, slope = line(means, excess)
    intercept, slope = line(means, np.abs(excess - intercept - slope * means))
    excess *= (intercept + slope * means[0]) / (intercept + slope * means)
    excess_skew = skews - _lowess(means, skews, np.ones(len(means)))
    # Brown's method allows for the dependence of the two p-values.
    variance = max(8 + 2 * np.cov(_log_ranks(deviations), _log_ranks(skews))[0, 1], 8)
    statistic = -2 * np.log(_p_values(excess) * _p_values(excess_skew))
    p_values = chdtrc(32 / variance, statistic * 8 / variance)
    number = max(int((p_values > MIN_P_VALUE).sum()), MIN_STABLE)
    return kept[np.sort(np.argsort(-p_values, kind="stable")[:number])]


def _lowess(x: Floats, y: Floats, prior: Floats) -> Floats:
    """Robust local lines, each over the nearest SPAN of the prior weight."""
    reaches = np.empty(len(x))
    for point, centre in enumerate(x):
        distances = np.abs(x - centre)
        order = np.argsort(distances)
        reaches[point] = distances[order[prior[order].cumsum().searchsorted(SPAN * prior.sum())]]
    robustness, fitted = np.ones(len(x)), np.empty(len(x))
    for _ in range(LOWESS_PASSES):
        for point, (centre, reach) in enumerate(zip(x, reaches, strict=True)):
            near = slice(x.searchsorted(centre - reach), x.searchsorted(centre + reach, "right"))
            offsets = x[near] - centre
            closeness = (1 - np.abs(offsets / max(reach, 1e-12)) ** 3).clip(0) ** 3
            weights = closeness * prior[near] * robustness[near] + 1e-300
            weights /= weights.sum()
            mean = weights @ offsets
            variance = max(weights @ (offsets - mean) ** 2, 1e-12)
            fitted[point] = (weights * (1 - mean * (offsets - mean) / variance)) @ y[near]
        errors = np.abs(y - fitted)
        order = np.argsort(errors)
        median = errors[order[prior[order].cumsum().searchsorted(prior.sum() / 2)]]
        robustness = (1 - (errors / max(6 * median, 1e-12)) ** 2).clip(0) ** 2
    return fitted


def _log_ranks(values: Floats) -> Floats:
    return -2 * np.log(np.sort(values).searchsorted(values, "right") / len(values))


def _p_values(values: Floats) -> Floats:
    """Each value's two-sided p-value, against those that are not outliers in a box plot."""
    ordered, half = np.sort(values), (len(values) + 1) // 2
    low, high = np.median(ordered[:half]), np.median(ordered[-half:])
    usual = values[(values >= low - 1.5 * (high - low)) & (values <= high + 1.5 * (high - low))]
    return 2 * stdtr(len(usual) - 2, -np.abs(values - usual.mean()) / usual.std(ddof=2))
