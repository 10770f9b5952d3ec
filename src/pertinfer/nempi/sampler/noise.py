"""Gibbs updates of the hierarchical normal model of the log odds.

E-gene k has the value Rₖⱼ ~ Normal(bₖ + β · onₖⱼ, σₖ²) in sample j, where onₖⱼ is 1 if its parent,
the node that it is *attached* to, is perturbed there. The effect β is positive and shared. The
baselines bₖ are normal random effects, with one mean and variance (*scatter*) for attached E-genes
and another for the rest. They are summed out when parents, network and β are drawn. The midpoint of
the two states has a normal prior at the log odds zero, with a learned variance. The σₖ² are not
drawn, but estimated and shrunk towards their mean.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pertinfer.kernels import inlined, kernel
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
def score_of(values: Values, noise: Noise, prior: Matrix, power: float) -> Score:
    """Give the log odds of parents, with the likelihood raised to a `power`."""
    effect, e_genes = noise.effect, len(values.totals)
    slope, linear, quadratic = np.empty(e_genes), np.empty(e_genes), np.empty(e_genes)
    constant = np.zeros(e_genes)
    for k in range(e_genes):
        precision, total, count = power * noise.precisions[k], values.totals[k], values.counts[k]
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
    normals, uniforms = rng.standard_normal(len(parents) + 3), rng.random(3)
    return _next_noise(values, tally, parents, noise, normals, uniforms)


class _Sums(NamedTuple):
    """Per E-gene."""

    attached: NDArray[np.bool_]
    # The number of its values, their mean, and the variance of that mean.
    counts: Matrix
    levels: Matrix
    errors: Matrix
    # Where its parent is perturbed: the number of its values, and their sum.
    on_counts: Matrix
    on_totals: Matrix


@kernel
def _next_noise(
    values: Values, tally: Tally, parents: Places, noise: Noise, normals: Matrix, uniforms: Matrix
) -> tuple[Noise, float]:
    """Draw the effect, the two groups of baselines, and each baseline; then set the precisions."""
    sums, e_genes = _sums(values, tally, parents, noise.precisions), len(parents)
    offset, fits = noise.means[0] + noise.effect / 2 - values.zero, np.empty(len(_OFFSETS))
    for place, variance in enumerate(_OFFSETS):
        fits[place] = -(math.log(variance) + offset**2 / variance) / 2
    anchor = 1 / _OFFSETS[choose_one(fits, uniforms[0])]
    effect = _draw_effect(sums, noise, values.zero, anchor, normals[-1])
    for k in range(e_genes):
        sums.levels[k] -= effect * sums.on_counts[k] / sums.counts[k]
    priors = (values.zero - effect / 2, anchor), (0.0, _PRIOR_PRECISION)
    groups = (
        _draw_group(sums, np.True_, noise.scatters[0], priors[0], normals[-2], uniforms[1]),
        _draw_group(sums, np.False_, noise.scatters[1], priors[1], normals[-3], uniforms[2]),
    )
    baselines, squares = np.empty(e_genes), np.empty(e_genes)
    for k in range(e_genes):
        (mean, scatter), level = groups[0 if sums.attached[k] else 1], sums.levels[k]
        trust = scatter / (scatter + sums.errors[k])
        baselines[k] = mean + trust * (level - mean)
        baselines[k] += math.sqrt(trust * sums.errors[k]) * normals[k]
        squares[k] = values.squares[k] + sums.counts[k] * baselines[k] * (baselines[k] - 2 * level)
        squares[k] -= effect * (2 * sums.on_totals[k] - effect * sums.on_counts[k])
    precisions, fit = _precisions(squares, sums.counts), 0.0
    for k in range(e_genes):
        fit += sums.counts[k] * math.log(precisions[k] / (2 * math.pi)) - precisions[k] * squares[k]
    means, scatters = (groups[0][0], groups[1][0]), (groups[0][1], groups[1][1])
    return Noise(effect, means, scatters, baselines, precisions), fit / 2


@inlined
def _sums(values: Values, tally: Tally, parents: Places, precisions: Matrix) -> _Sums:
    e_genes = len(parents)
    rows, attached = np.zeros((5, e_genes)), np.zeros(e_genes, np.bool_)
    counts, levels, errors, on_counts, on_totals = rows[0], rows[1], rows[2], rows[3], rows[4]
    for k, parent in enumerate(parents):
        counts[k] = max(values.counts[k], 1e-9)
        levels[k], errors[k] = values.totals[k] / counts[k], 1 / (precisions[k] * counts[k])
        if parent < len(tally.sums):
            missing = tally.sums[parent, e_genes + k] if tally.sums.shape[1] > e_genes else 0.0
            attached[k], on_totals[k] = True, tally.sums[parent, k]
            on_counts[k] = tally.samples[parent] - missing
    return _Sums(attached, counts, levels, errors, on_counts, on_totals)


@inlined
def _draw_effect(sums: _Sums, noise: Noise, zero: float, anchor: float, normal: float) -> float:
    """The effect shows within E-genes, and between them in how their levels follow the parent's.

    anchor: the precision with which the middle of the two states lies at `zero`.
    """
    total, cross, level = anchor, anchor / 2, anchor * zero
    information, contrast = _PRIOR_PRECISION + anchor / 4, anchor * zero / 2
    for k in range(len(sums.counts)):
        weight = sums.attached[k] / (noise.scatters[0] + sums.errors[k])
        on, own, precision = sums.on_counts[k], sums.levels[k], noise.precisions[k]
        share = on / sums.counts[k]
        total, cross, level = total + weight, cross + weight * share, level + weight * own
        information += precision * on * (1 - share) + weight * share**2
        contrast += precision * (sums.on_totals[k] - on * own) + weight * share * own
    information -= cross**2 / total
    effect = (contrast - cross * level / total) / information + normal / math.sqrt(information)
    return effect if effect > 0 else noise.effect


@kernel
def _draw_group(
    sums: _Sums,
    attached: np.bool_,
    scatter: float,
    prior: tuple[float, float],
    normal: float,
    uniform: float,
) -> tuple[float, float]:
    """The mean and variance of the baselines of the attached E-genes, or of the others.

    prior: the mean's own mean and precision.
    """
    weighted, total = prior[0] * prior[1], prior[1]
    for k in range(len(sums.counts)):
        weight = (sums.attached[k] == attached) / (scatter + sums.errors[k])
        weighted, total = weighted + weight * sums.levels[k], total + weight
    mean, fits = weighted / total + normal / math.sqrt(total), np.zeros(len(_SCATTERS))
    for k in range(len(sums.counts)):
        for place in range(len(_SCATTERS) if sums.attached[k] == attached else 0):
            variance = _SCATTERS[place] + sums.errors[k]
            fits[place] -= (math.log(variance) + (sums.levels[k] - mean) ** 2 / variance) / 2
    return mean, _SCATTERS[choose_one(fits, uniform)]


@kernel
def _precisions(squares: Matrix, counts: Matrix) -> Matrix:
    """Inverse variances, shrunk together as far as chance explains their differences."""
    found, total, pooled, excess = np.empty(len(counts)), 0.0, 0.0, 0.0
    for k, count in enumerate(counts):
        found[k] = max(squares[k] / count, _LEAST_VARIANCE)
        total, pooled = total + count, pooled + count * found[k]
    pooled /= total
    for k, count in enumerate(counts):
        excess += count * (found[k] / pooled - 1) ** 2 - 2 * (count >= 1)
    for k, count in enumerate(counts):
        own = count * max(excess / total, 0.0)
        found[k] = (own + 2) / (own * found[k] + 2 * pooled)
    return found
