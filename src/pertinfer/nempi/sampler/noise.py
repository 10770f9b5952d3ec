"""The likelihood of the values: baseline + effect · (parent is perturbed) + Gaussian noise.

Baselines scatter around one mean for attached E-genes and around another for the rest. They are
summed out when parents, network and effect are drawn. Each E-gene has its own variance.
Halfway between the two states true log odds are zero; how closely these keep to that is learned.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pertinfer.kernels import kernel
from pertinfer.nempi.network.draws import choose_one
from pertinfer.nempi.network.moves import Score
from pertinfer.nempi.network.tally import Tally
from pertinfer.nempi.sampler.values import Values
from pertinfer.nempi.sums import Matrix, Places

# All in units of the values' spread. Variances of baselines, equally likely beforehand:
_SCATTERS = 4.0 ** np.arange(-7, 1)
# And of the offset of the log odds:
_OFFSETS = 8.0 ** np.arange(-5, 3)
_PRIOR_PRECISION = 0.25
_LEAST_VARIANCE = 1e-3
_FIRST_EFFECT = 0.5


class Noise(NamedTuple):
    effect: float
    # Mean and variance of the baselines, for attached E-genes and for the others.
    means: tuple[float, float]
    scatters: tuple[float, float]
    # Per E-gene.
    baselines: Matrix
    precisions: Matrix


def first_noise(values: Values) -> Noise:
    """A moderate effect above the lower E-genes' level."""
    counts = np.maximum(values.counts, 1)
    levels = values.totals / counts
    mean = float(levels.mean()) - _FIRST_EFFECT / 4
    precisions = _precisions(values.squares - counts * levels**2, counts)
    scatters = (_SCATTERS[4], _SCATTERS[-1])
    return Noise(_FIRST_EFFECT, (mean, 0.0), scatters, np.full_like(levels, mean), precisions)


@kernel
def score_of(values: Values, noise: Noise, prior: Matrix, heat: float) -> Score:
    """Give the log odds of parents, with the likelihood raised to the power `heat`."""
    effect, e_genes = noise.effect, len(values.totals)
    slope, linear, quadratic = np.empty(e_genes), np.empty(e_genes), np.empty(e_genes)
    constant = np.zeros(e_genes)
    for k in range(e_genes):
        precision, total, count = heat * noise.precisions[k], values.totals[k], values.counts[k]
        # The constant is the marginal likelihood if attached, less that if unattached.
        for group in (1, 0):
            mean, scatter = noise.means[group], noise.scatters[group]
            excess, widening = total - count * mean, 1 + scatter * precision * count
            pull = scatter * precision**2 / widening
            fit = precision * mean * (total + excess) + pull * excess**2
            constant[k] = (fit - math.log(widening)) / 2 - constant[k]
        slope[k], quadratic[k] = effect * precision, pull * effect**2 / 2
        linear[k] = -effect * (precision * (mean + effect / 2) + pull * excess)
    return Score(slope, linear, quadratic, constant, prior)


def draw_noise(
    values: Values, tally: Tally, parents: Places, noise: Noise, rng: Generator
) -> tuple[Noise, float]:
    """New parameters, and the log-likelihood of the values under them."""
    e_genes, attached = len(parents), parents < len(tally.sums)
    rows, columns = np.where(attached, parents, 0), np.arange(e_genes)
    on_total, on_count = tally.sums[rows, columns] * attached, tally.samples[rows] * attached
    if tally.sums.shape[1] > e_genes:
        on_count -= tally.sums[rows, columns + e_genes] * attached
    counts = np.maximum(values.counts, 1e-9)
    levels, on_share = values.totals / counts, on_count / counts
    errors = 1 / (noise.precisions * counts)

    # The effect shows within E-genes, and between them in how their levels follow `on_share`.
    weights = attached / (noise.scatters[0] + errors)
    offset = noise.means[0] + noise.effect / 2 - values.zero
    anchor = 1 / _OFFSETS[choose_one(-(np.log(_OFFSETS) + offset**2 / _OFFSETS) / 2, rng)]
    total, cross = weights.sum() + anchor, (weights * on_share).sum() + anchor / 2
    level = (weights * levels).sum() + anchor * values.zero
    information = (noise.precisions * on_count * (1 - on_share) + weights * on_share**2).sum()
    information += _PRIOR_PRECISION + anchor / 4 - cross**2 / total
    contrast = (
        noise.precisions * (on_total - on_count * levels) + weights * on_share * levels
    ).sum()
    contrast += anchor * values.zero / 2
    effect = rng.normal((contrast - cross * level / total) / information, information**-0.5)
    effect = effect if effect > 0 else noise.effect

    levels = levels - effect * on_share
    means, scatters = zip(
        _draw_group(
            levels[attached],
            errors[attached],
            noise.scatters[0],
            (values.zero - effect / 2, anchor),
            rng,
        ),
        _draw_group(
            levels[~attached], errors[~attached], noise.scatters[1], (0.0, _PRIOR_PRECISION), rng
        ),
        strict=True,
    )
    mean, scatter = np.where(attached, *means), np.where(attached, *scatters)
    trust = scatter / (scatter + errors)
    baselines = (
        mean + trust * (levels - mean) + np.sqrt(trust * errors) * rng.standard_normal(e_genes)
    )
    squares = values.squares - effect * (2 * on_total - effect * on_count)
    squares += counts * baselines * (baselines - 2 * levels)
    precisions = _precisions(squares, counts)
    log_likelihood = (counts * np.log(precisions / (2 * np.pi)) - precisions * squares).sum() / 2
    return Noise(effect, means, scatters, baselines, precisions), float(log_likelihood)


def _draw_group(
    levels: Matrix, errors: Matrix, scatter: float, prior: tuple[float, float], rng: Generator
) -> tuple[float, float]:
    """The mean and variance of baselines, from estimates and their variances.

    prior: the mean's own mean and precision.
    """
    weights = 1 / (scatter + errors)
    total = weights.sum() + prior[1]
    mean = rng.normal(((weights * levels).sum() + prior[0] * prior[1]) / total, total**-0.5)
    variances = _SCATTERS[:, None] + errors
    fits = -(np.log(variances) + (levels - mean) ** 2 / variances).sum(axis=1) / 2
    return mean, float(_SCATTERS[choose_one(fits, rng)])


def _precisions(squares: Matrix, counts: Matrix) -> Matrix:
    """Inverse variances, shrunk together as far as chance explains their differences."""
    variances = np.maximum(squares / counts, _LEAST_VARIANCE)
    total = counts.sum()
    pooled = (counts * variances).sum() / total
    excess = (
        (counts * (variances / pooled - 1) ** 2).sum() - 2 * np.count_nonzero(counts >= 1)
    ) / total
    own = counts * max(excess, 0.0)
    return (own + 2) / (own * variances + 2 * pooled)
