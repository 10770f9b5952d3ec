"""Shrunken effects and their false sign rates, by empirical Bayes.

An effect is estimated as its z-score times the standard error that it would have if it were zero,
so the estimate is normal around the true effect even for rare genes. That is zero, or is drawn from
one of several normals around zero (Stephens, 2017), or lies near what other targets of the same
programmes predict. The shares of these components are fitted by maximum likelihood, separately for
classes of pairs: by how often the pair's target and gene have other effects, and by how clear the
prediction is. So a target borrows from others only as far as that has proved right in the table.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.effects import Effects
from pertinfer.threads import blocks

DEVIATIONS = np.array([0, 0.15, 0.4, 1, 2.5, 8], np.float32)  # of the centred components
# The components near a prediction: their multiples of it, and their spread as a share of it.
MULTIPLES, SPREAD = np.array([0.5, 1], np.float32), 0.25
# The bounds of the classes: of a pair's weight in the tests, and of its prediction's z-score.
WEIGHT_BOUNDS, CLARITY_BOUNDS = (0.3, 1, 3, 10), (2, 3, 5)
NULL_PSEUDO_PAIRS = 5  # favour zero where the data cannot tell it from a small effect
FITTED_PAIRS, STEPS = 20_000, 30  # per class
LEAST_TARGETS = 10  # to show the error of the reference cells
_PAIRS_AT_ONCE = 1 << 14


class Prior(NamedTuple):
    """What is known of each pair before its own estimate. All but `shares` are targets by genes."""

    classes: NDArray[np.int8]
    predicted: Floats
    noise: Floats  # the standard error of that
    shares: Floats  # components by classes

    def take(self, index: Any) -> "Prior":
        return Prior(self.classes[index], self.predicted[index], self.noise[index], self.shares)


def without_common_error(z: Floats, errors: Floats, common: Floats) -> tuple[Floats, Floats]:
    """The estimates and their errors, less the error of the reference cells.

    That error, whose variance per gene is `common`, is in all of a gene's estimates. The median
    target shows it, together with any effect that most targets have. That effect is estimated by
    shrinking the genes' medians like any other estimates, and is kept.
    """
    if len(z) < LEAST_TARGETS:
        return z * errors, errors
    typical = np.median(errors, axis=0)
    usual, common = typical * np.median(z, axis=0), np.minimum(common, typical**2 / 2)
    total = common + np.pi / 2 * (typical**2 - common) / len(z)
    share, spread = (part.astype(np.float32) for part in (common / total, np.sqrt(total)))
    usual -= posterior(usual, spread, plain_prior(usual, spread), with_signs=False)[0]
    # Real effects move the median too, so only half of the gain in precision is counted on.
    left = np.sqrt(errors**2 - share * np.minimum(common, errors**2, dtype=np.float32) / 2)
    return z * errors - share * usual, left


def as_fold_changes(shrunk: Floats, effects: Effects, errors: Floats) -> Floats:
    """From the scale of the tests to log2 fold changes, as each pair's own estimate relates them.

    The two agree for small effects. A fold change that rests on few counts is trusted less.
    """
    trusted = effects.log2_fold_change / (1 + np.square(effects.standard_error / DEVIATIONS[-2]))
    return shrunk * np.hypot(trusted / errors, 1) / np.hypot(np.nan_to_num(effects.z), 1)


def fit_prior(
    changes: Floats, errors: Floats, weights: Floats, predicted: Floats, noise: Floats
) -> Prior:
    """weights: the pairs' weights in the tests. The last two are in units of the `errors`."""
    clarity = np.digitize(np.abs(predicted) / np.maximum(noise, 1e-9), CLARITY_BOUNDS)
    classes = (clarity * (len(WEIGHT_BOUNDS) + 1) + np.digitize(weights, WEIGHT_BOUNDS)).astype(
        "i1"
    )
    count = len(DEVIATIONS) + len(MULTIPLES)
    shares = np.zeros((count, classes.max() + 1), np.float32)
    prior = Prior(classes, predicted * errors, noise * errors, shares)
    for number in np.flatnonzero(np.bincount(classes.ravel())):
        places = np.flatnonzero(classes == number)
        pairs = np.unravel_index(places[:: -(-len(places) // FITTED_PAIRS)], classes.shape)
        likelihoods = _components(changes[pairs], errors[pairs], prior.take(pairs))[0]
        used = count if number > len(WEIGHT_BOUNDS) else len(DEVIATIONS)
        shares[:used, number] = _mixture_shares(likelihoods[:used])
    return prior


def plain_prior(changes: Floats, errors: Floats) -> Prior:
    """One class for all estimates, with nothing predicted."""
    ones = np.ones_like(errors)
    return fit_prior(changes, errors, ones, 0 * ones, ones)


def _mixture_shares(likelihoods: Floats) -> Floats:
    """By EM, from components by pairs. Each round takes two steps and extrapolates (SQUAREM)."""
    likelihoods = likelihoods / likelihoods.max(axis=0).clip(1e-30) + np.float32(1e-20)
    pseudo = np.full(len(likelihoods), 0.1, np.float32)
    pseudo[0] = NULL_PSEUDO_PAIRS

    def step(shares: Floats) -> Floats:
        counts = shares * (likelihoods @ (1 / (shares @ likelihoods))) + pseudo
        return counts / counts.sum()

    shares = pseudo / pseudo.sum()
    for _ in range(STEPS):
        twice = step(once := step(shares))
        move, bend = once - shares, twice - 2 * once + shares
        length = np.sqrt(move @ move / max(bend @ bend, 1e-20)).clip(1, 100)
        shares = step(np.maximum(shares + 2 * length * move + length**2 * bend, twice / 2))
    return shares


def _components(changes: Floats, errors: Floats, prior: Prior) -> tuple[Floats, Floats, Floats]:
    """Components by pairs: the likelihood up to a factor, and the posterior mean and deviation."""
    centres = np.zeros((len(DEVIATIONS) + len(MULTIPLES), len(changes)), np.float32)
    variances, noise = centres.copy(), np.square(errors)
    centres[len(DEVIATIONS) :] = MULTIPLES[:, None] * prior.predicted
    variances[: len(DEVIATIONS)] = DEVIATIONS[:, None] ** 2
    variances[len(DEVIATIONS) :] = np.square(MULTIPLES[:, None] * prior.noise)
    variances += np.square(SPREAD * centres)
    total, gaps = variances + noise, changes - centres
    distances = np.square(gaps) / total
    likelihoods = np.exp((distances.min(axis=0) - distances).clip(-100) / 2) / np.sqrt(total)
    variances /= total
    return likelihoods, centres + variances * gaps, np.sqrt(variances * noise)


def posterior(
    changes: Floats, errors: Floats, prior: Prior, with_signs: bool = True
) -> tuple[Floats, Floats]:
    """The posterior mean, and the chance that the effect is zero or of the other sign."""
    found = np.ones((2, changes.size), np.float32)
    flat = Prior._make([*map(np.ravel, prior[:-1]), prior.shares])
    changes_, errors_ = np.ravel(changes), np.ravel(errors)
    for part in blocks(changes.size, _PAIRS_AT_ONCE):
        chances, means, deviations = _components(changes_[part], errors_[part], flat.take(part))
        chances *= prior.shares[:, flat.classes[part]]
        chances /= chances.sum(axis=0)
        found[0, part] = mean = (chances * means).sum(axis=0)
        if with_signs:
            wrong = ndtr(-np.sign(mean) * means[1:] / (deviations[1:] + np.float32(1e-9)))
            found[1, part] = chances[0] + (chances[1:] * wrong).sum(axis=0)
    return found[0].reshape(changes.shape), found[1].reshape(changes.shape).clip(0, 1)
