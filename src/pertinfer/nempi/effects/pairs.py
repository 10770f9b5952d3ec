"""The pairs of class and sample that the calibration is fitted on.

With many classes, a sample is held against its own, its closest rivals and a random draw of the
rest, each of which stands for those not drawn. The cost then follows the samples alone.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.nempi.effects.features import Matrix
from pertinfer.preprocess.matrices import Floats

RIVALS, DRAWN = 16, 32
MOST_PAIRS = 2_000_000  # up to which none is left out


class Pairs(NamedTuple):
    """Sorted by class. The last axis of each array is the pairs."""

    classes: NDArray[np.intp]
    samples: NDArray[np.intp]  # places among the training samples
    weights: Matrix  # how many pairs each stands for
    terms: Matrix

    def take(self, chosen: NDArray[np.intp]) -> "Pairs":
        return Pairs._make(part.take(chosen, axis=-1) for part in self)

    def part(self, kept: NDArray[np.bool_]) -> "Pairs":
        """Of some of the samples, which are numbered anew."""
        some = self.take(np.flatnonzero(kept[self.samples]))
        return some._replace(samples=(np.cumsum(kept) - 1)[some.samples])

    def by_class(self, count: int) -> list[slice]:
        bounds = np.searchsorted(self.classes, np.arange(count + 1))
        return [slice(*ends) for ends in pairwise(bounds.tolist())]


def pairs_of(terms: Matrix, samples: NDArray[np.intp], weights: Floats | None = None) -> Pairs:
    """From terms by classes by samples: all pairs, or those of positive weight."""
    weights = np.ones(terms.shape[1:]) if weights is None else weights
    places = np.flatnonzero(weights)
    classes, columns = np.divmod(places, len(samples))
    chosen = terms.reshape(len(terms), -1).take(places, axis=1)
    return Pairs(classes, samples[columns], weights[classes, columns].astype(np.float32), chosen)


def needs_drawing(classes: int, samples: int) -> bool:
    return classes > RIVALS + DRAWN and classes * samples > MOST_PAIRS


def drawn_weights(
    logits: Floats, needed: NDArray[np.bool_], frequency: Floats, rng: np.random.Generator
) -> Floats:
    """Classes by samples: zero, or one over the chance of being drawn. `logits` are rough ones."""
    least = np.partition(logits, -RIVALS - 1, axis=0)[-RIVALS - 1]
    usual = np.minimum(DRAWN * (frequency / frequency.sum() + 1 / len(frequency)) / 2, 1)
    chances = np.where(needed | (logits > least), 1, usual[:, None])
    return (rng.random(logits.shape) < chances) / chances


def joined(parts: Iterable[Pairs]) -> Pairs:
    whole = Pairs._make(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
    return whole.take(np.argsort(whole.classes, kind="stable"))
