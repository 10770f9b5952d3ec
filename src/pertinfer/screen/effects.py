"""A group of cells against other cells: log fold changes, and a permutation test of each gene.

The fold change is the ratio of the two groups' weighted counts to their negative binomial
expectations. The statistic is that model's score, the sum of the group's weighted residuals. Its
null distribution is that of dealing the cells of both groups anew, whose cumulants follow from the
powers of their residuals. So the test holds where the model does not, and one stray cell counts for
no more than its chance of being dealt to the group.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtri, ndtr

from pertinfer.kernels import kernel
from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.sums import Sums
from pertinfer.settings import Side

PSEUDO_COUNT = 0.5
MOST_JUMPS = 0.8  # of a score's variance; the normal rest smooths over the steps of whole counts
CLEAR_Z = 4.0  # beyond this many standard errors a gene is taken to have changed
# Guides differ beyond their strengths where their disagreement has a p-value below this.
HETEROGENEITY_LEVEL = 0.01
_TINY = 1e-9


class Effects(NamedTuple):
    """Groups by genes. `z` is the normal quantile of the test, or NaN without any count."""

    log2_fold_change: Floats
    standard_error: Floats
    z: Floats

    @property
    def p_value(self) -> Floats:
        return self.sided("both")

    def sided(self, side: Side) -> Floats:
        """Give the p-values of a change in this direction."""
        z = self.z.astype(float)
        return 2 * ndtr(-np.abs(z)) if side == "both" else ndtr(z if side == "down" else -z)

    @staticmethod
    def joined(parts: Sequence["Effects"]) -> "Effects":
        return Effects(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Any) -> "Effects":
        return Effects(*(part[rows] for part in self))


def compare(
    own: Sums,
    other: Sums,
    variance: Floats,
    shared: Floats,
    is_panel: bool,
    offset: Floats | int = 0,
) -> Effects:
    """Compare each of the `own` groups with the `other` cells.

    variance: per gene, that of the scores as a multiple of the model's.
    shared: the variance of each log fold change that does not come from the sampling of cells.
    is_panel: depths come from these genes, so changes count from that of the usual gene.
    offset: the natural log fold change that counts as none.
    """
    own, other = (Sums(*(np.asarray(part, float) for part in sums)) for sums in (own, other))
    changes, errors = log_ratios(own, other, variance)
    changes, exposure = changes - offset, (own.expected + _TINY) * np.exp(offset)
    if is_panel:
        usual, uncertainty = usual_change(changes, errors**2 + shared)
        changes, exposure, shared = changes - usual, exposure * np.exp(usual), shared + uncertainty
    share, found = exposure / (exposure + other.expected + _TINY), own.found + other.found
    second, third, fourth = _cumulants(Sums(*map(np.add, own, other)))
    spread = share * (1 - share)
    of_guides = np.square(spread * found) * shared
    total = spread * second + of_guides + _TINY
    # Noise that multiplies counts is skewed as a log-normal variable is.
    skew = (1 - 2 * share) * (spread * third + 3 * of_guides * spread * found * shared) / total**1.5
    with np.errstate(divide="ignore", invalid="ignore"):
        jumps = np.fmin(third**2 / (second * np.maximum(fourth, 0)), MOST_JUMPS)
    z = tail_quantiles(
        (own.found - share * found) / np.sqrt(total),
        skew,
        (jumps * spread * second + of_guides / 2) / total,
    )
    z[(found < _TINY) | (other.cells == 0)] = np.nan
    parts = changes / np.log(2), np.sqrt(errors**2 + shared) / np.log(2), z
    return Effects(*(part.astype(np.float32) for part in parts))


def log_ratios(own: Sums, other: Sums, variance: Floats) -> tuple[Floats, Floats]:
    """The natural logarithm of the fold change, and its standard error from the sampled cells."""
    pooled = (own.found + other.found + PSEUDO_COUNT) / (
        own.expected + other.expected + PSEUDO_COUNT
    )
    logs, variances = [], []
    for sums in (own, other):
        counting = (sums.counting + _TINY) / (sums.expected + _TINY)
        pseudo = PSEUDO_COUNT * counting
        exposure = sums.expected + pseudo / pooled
        ratio = (sums.found + pseudo) / exposure
        logs.append(np.log(ratio))
        variances.append(variance * (counting / ratio + 1 - counting) / exposure)
    return logs[0] - logs[1], np.sqrt(variances[0] + variances[1])


def _cumulants(sums: Sums) -> tuple[Floats, Floats, Floats]:
    """The second to fourth cumulants of the cells' scores, each times the number of cells."""
    count = sums.cells
    mean = (sums.found - sums.expected) / count
    square = mean * mean
    second = np.maximum(sums.squares - count * square, 0)
    third = sums.cubes - mean * (3 * sums.squares - 2 * count * square)
    fourth = sums.fourths - 4 * mean * sums.cubes + square * (6 * sums.squares - 3 * count * square)
    return second * count / np.maximum(count - 1, 1), third, fourth - 3 * second**2 / count


@kernel
def tail_quantiles(scores: Floats, skews: Floats, jumps: Floats) -> Floats:
    """The normal quantiles of standardised scores, by the saddlepoint approximation.

    A score is taken as a normal variable plus Poisson jumps of one size, which carry the share
    `jumps` of its variance and all its skew. The long tail gets the signed root of the likelihood
    ratio, and the short one also Barndorff-Nielsen's correction.
    """
    quantiles = scores.copy()
    for at in np.ndindex(scores.shape):
        share, side = jumps[at], math.copysign(1.0, skews[at])
        if share < 1e-6 or abs(skews[at]) < 1e-4 or abs(scores[at]) < 1e-3:
            continue
        score, size = side * scores[at], abs(skews[at]) / share
        # The derivative of the cumulant function is convex, so Newton's steps fall to its root.
        tilt = score if score < 0 else min(score, math.log1p(score * size / share) / size)
        for _ in range(50):
            growth = math.expm1(size * tilt)
            curvature = 1 + share * growth
            step = ((1 - share) * tilt + share * growth / size - score) / curvature
            if step < 1e-4 * abs(tilt):
                break
            tilt -= step
        cumulant = (1 - share) * tilt**2 / 2 + share * (growth - size * tilt) / size**2
        root = math.sqrt(max(float(2 * (tilt * score - cumulant)), 1e-12))
        if score < 0:
            root = -max(root + math.log(-tilt * math.sqrt(curvature) / root) / root, 0.0)
        quantiles[at] = side * root
    return quantiles


def usual_change(changes: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """Per group, the change that most genes share, by Tukey's biweight; and its variance."""
    is_precise = variances <= np.median(variances, axis=-1, keepdims=True)
    usual = np.nanmedian(np.where(is_precise, changes, np.nan), axis=-1, keepdims=True)
    for _ in range(5):
        distances = np.square(changes - usual) / variances / CLEAR_Z**2
        weights = np.square(np.maximum(1 - distances, 0)) / variances + _TINY
        precision = weights.sum(axis=-1, keepdims=True)
        usual = (weights * changes).sum(axis=-1, keepdims=True) / precision
    return usual, 1 / precision


def heterogeneity(guides: Effects) -> tuple[Floats, Floats]:
    """What a target's guides disagree on beyond their strengths.

    Per gene, the factor by which that widens the variance; and guides by genes, the residual z.
    """
    z, precision = np.nan_to_num(guides.z).astype(float), guides.standard_error.mean(axis=1) ** -2.0
    strong = np.abs(np.sqrt(precision / precision.sum()) @ z) > CLEAR_Z
    pattern = np.sqrt(precision)
    if strong.sum() >= 3:
        pattern = z[:, strong] @ np.sign(pattern @ z[:, strong])
    pattern /= np.linalg.norm(pattern)
    residuals = z - np.outer(pattern, pattern @ z)
    freedom = len(z) - 1
    excess = np.square(residuals).sum(axis=0) - chdtri(freedom, HETEROGENEITY_LEVEL)
    return 1 + np.maximum(excess, 0) / freedom, residuals
