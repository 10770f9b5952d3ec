"""q-values that hold for the whole table of targets by genes.

They are Benjamini and Hochberg's with weights (Genovese, Roeder and Wasserman, 2006). A pair weighs
more if it is measured well enough to show an effect, and if a first round of tests found effects of
its target on other genes, or of other targets on its gene. The two directions of a change
share that weight as they share the first round's effects. A pair's own test never enters it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from pertinfer.preprocess.matrices import Floats
from pertinfer.stats.false_discovery import benjamini_hochberg

Mask = NDArray[np.bool_]

Q_LEVEL = 0.1  # a gene has changed below this q-value
HALF_WEIGHT = 10.0  # the precision of a log fold change at which its test has half the weight
OWN_WEIGHT = 10.0  # of a target's own transcript, against the usual pair
FIXED_SHARE = 0.2  # of the weight, which the first round cannot take from a pair
EVEN_SIGNS = 10  # supposed effects, half of either direction, that steady the directions' shares


class Discoveries(NamedTuple):
    """Targets by genes."""

    q: Floats
    weights: Floats  # their mean is 1


def power_weights(precision: Floats) -> Floats:
    """From 0 for a test that could show nothing to 1, by the precision of its log fold change."""
    return precision / (precision + HALF_WEIGHT)


def discover(z: Floats, power: Floats, is_own: Mask, of_targets: Floats) -> Discoveries:
    """power: the `power_weights`. is_own: the pairs of a target and its own transcript.

    of_targets: each target's q-value for having effects. No effect of it is surer than that.
    """
    p_values, power = 2 * ndtr(-np.abs(z, dtype=float)), power * ~np.isnan(z)
    found = (weighted_q_values(p_values, power) < Q_LEVEL) & ~is_own
    # The sampling error of the controls is in all of a gene's tests, and must not pass for effects.
    usual = np.median(np.nan_to_num(z), axis=0)
    apart = found & (np.abs(z - usual) > np.abs(z) / 2)
    rates = _rate_of_others(found, power) * _rate_of_others(apart.T, power.T).T
    rates *= (1 - FIXED_SHARE) * power.sum(dtype=float) / (rates * power).sum(dtype=float)
    weights = power * np.where(is_own, np.maximum(rates, OWN_WEIGHT), rates + FIXED_SHARE)
    weights /= weights.mean(dtype=float)
    falls = (found & (z < 0)).sum()
    alike = np.where(z < 0, falls, found.sum() - falls).astype(np.float32) - found
    sides = 2 * (alike + EVEN_SIGNS / 2) / (np.float32(found.sum() + EVEN_SIGNS) - found)
    sides = np.where(is_own, 1, (1 - FIXED_SHARE) * sides + FIXED_SHARE)
    q_values = weighted_q_values(p_values, weights, sides)
    return Discoveries(
        np.maximum(q_values, of_targets[:, None], out=q_values, where=~is_own), weights
    )


def in_listed_pairs(p_values: Floats, power: Floats) -> tuple[Floats, Floats]:
    """Give the q-values of listed pairs, and the p-value that would make each one a discovery.

    Many listed pairs may be true, so the share of null pairs is estimated (Storey, 2002).
    """
    weights = np.where(np.isnan(p_values), np.nan, power)
    total = np.nansum(weights, dtype=float) + 1e-30
    null_share = min(2 * (np.nansum(weights * (p_values > 0.5), dtype=float) + 1) / total, 1)
    q_values = np.maximum(null_share * weighted_q_values(p_values, power), p_values)
    found = (q_values < Q_LEVEL).sum() + ~(q_values < Q_LEVEL)
    return q_values, np.minimum(Q_LEVEL * found * weights / (null_share * total), Q_LEVEL)


def weighted_q_values(p_values: Floats, weights: Floats, sides: Floats | int = 1) -> Floats:
    """Over all entries. However heavy a test is, its q-value is not below its p-value.

    sides: the factor on each weight for the direction that was seen; the other has 2 less that.
    """
    is_tested = ~np.isnan(p_values)
    scaled = (
        p_values * weights.mean(where=is_tested, dtype=float) / np.maximum(weights * sides, 1e-30)
    )
    return benjamini_hochberg(scaled.ravel()).reshape(p_values.shape).clip(p_values, 1)


def _rate_of_others(found: Mask, power: Floats) -> Floats:
    """Per entry, the rate of discoveries in the rest of its row, relative to the usual one.

    It is the posterior mean of a Poisson rate under a gamma prior, whose spread is fitted by
    moments. So rows differ only as far as their counts differ beyond chance.
    """
    counts, exposure = found.sum(axis=1, keepdims=True), power.sum(axis=1, keepdims=True)
    expected = exposure * (counts.sum() / exposure.sum())
    spread = (counts * (counts - 1.0)).sum() / max(np.square(expected).sum(), 1) - 1
    if spread <= 0:
        return np.ones(found.shape, np.float32)
    return ((counts - found) * spread + 1).astype(np.float32) / (expected * spread + 1)


def simes(p_values: Floats, weights: Floats) -> Floats:
    """Per row, the p-value for no effect on any gene, by Simes's rule with weights."""
    weights = weights * ~np.isnan(p_values)
    scaled = np.nan_to_num(p_values, nan=1) * weights.sum(axis=1, keepdims=True)
    ranked = np.sort(np.where(weights > 0, scaled / np.maximum(weights, 1e-30), np.inf), axis=1)
    return (ranked / np.arange(1, ranked.shape[1] + 1)).min(axis=1).clip(max=1)
