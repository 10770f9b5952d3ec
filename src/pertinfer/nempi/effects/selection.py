"""Where mostly perturbed samples are labelled: how the unlabelled ones enter the likelihood.

A sample with any perturbation is labelled at one rate, and a sample without at another. Both are
fitted. They show in how many samples stay unlabelled among those that look surely perturbed.
"""

import numpy as np
from scipy.special import expit

from pertinfer.nempi.effects.design import Design
from pertinfer.nempi.effects.pairs import Pairs
from pertinfer.preprocess.matrices import Floats

# The prior of the rates' logits is centred where this share is perturbed yet unlabelled, both of
# the unlabelled samples and of the perturbed ones.
PRIOR_SHARE, RATE_DEVIATION = 0.2, 1.5
_LEAST = 1e-9


def labelled_counts(design: Design) -> Floats:
    """Of labelled samples with a perturbation, and without."""
    targets = design.targets if design.unknown is None else design.targets.multiply(~design.unknown)
    perturbed = (targets @ design.perturbed > 0)[~design.pooled].sum()
    return np.array([perturbed, (~design.pooled).sum() - perturbed], dtype=float)


def prior_rates(design: Design) -> Floats:
    """As logits."""
    counts = labelled_counts(design) + 0.5
    pool = design.pooled.sum()
    hidden = PRIOR_SHARE * min(pool, counts[0])
    return np.log(counts / [hidden, pool - hidden])


def chance_of_no_label(clean: Floats, rates: Floats) -> Floats:
    return np.maximum(expit(-rates[0]) * (1 - clean) + expit(-rates[1]) * clean, _LEAST)


def given_no_label(classes: Floats, rates: Floats, design: Design) -> Floats:
    """Bayes' rule: the probabilities of the classes in samples that were left unlabelled."""
    if design.exclusive:
        clean = classes[~design.perturbed].sum(axis=0)
    else:
        clean = np.prod(1 - classes, axis=0)
    return classes * _unlabelled(rates, design)[:, None] / chance_of_no_label(clean, rates)


def _unlabelled(rates: Floats, design: Design) -> Floats:
    """Per class, the chance that one of its samples gets no label."""
    return expit(-np.where(design.perturbed, rates[0], rates[1]))


def selection_loss(
    chances: Floats, pairs: Pairs, rates: Floats, design: Design, counts: Floats
) -> tuple[float, Floats, Floats]:
    """The negative log likelihood of who is labelled, and its derivatives by logits and by rates.

    chances: the probabilities of `pairs`, which are those of the unlabelled samples.
    counts: the `labelled_counts`.
    """
    if design.exclusive:
        of_clean = chances * pairs.weights * ~design.perturbed[pairs.classes]
        clean = np.bincount(pairs.samples, of_clean).astype(float)
    else:
        logs = np.log(np.maximum(1 - chances, _LEAST**2))
        clean = np.exp(np.bincount(pairs.samples, logs * pairs.weights))
    chance, rate = chance_of_no_label(clean, rates), expit(rates)
    by_rates = rate * (1 - rate) * (np.stack([1 - clean, clean]) / chance).sum(axis=1)
    loss = counts @ np.logaddexp(0, -rates) - np.log(chance).sum()
    kept = _unlabelled(rates, design)[pairs.classes] / chance[pairs.samples]
    return float(loss), chances * pairs.weights * (1 - kept), by_rates - counts * (1 - rate)
