"""The scorers of all folds, from sums and factorisations that they share."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pertinfer.data.blocks import BlockedMatrix
from pertinfer.nempi.effects.design import Design
from pertinfer.nempi.effects.features import Matrix, Transcripts
from pertinfer.nempi.effects.moments import gram_of, moments_of
from pertinfer.nempi.effects.views import MAX_RANK, Covariance, Scorer, fit_scorer, shared_bases
from pertinfer.preprocess.matrices import Floats
from pertinfer.progress import with_progress
from pertinfer.threads import in_threads

MOST_GENES_IN_ONE_GRAM = 6000
Mask = NDArray[np.bool_]


def masks_of(splits: Sequence[NDArray[np.intp]]) -> list[Mask]:
    """From each split's fold per sample, the samples of every fold."""
    return [split == fold for split in splits for fold in np.unique(split)]


def kept_without(design: Design, left_out: Mask) -> Mask:
    """Per training sample. A fold that holds them all is not left out."""
    kept = ~left_out[design.training]
    return kept if kept.any() else ~kept


def fit_scorers(
    scores: Matrix,
    transcripts: Transcripts,
    deviation: Floats,
    design: Design,
    splits: Sequence[NDArray[np.intp]],
    threads: int,
) -> list[Scorer]:
    """One from all training samples, and then one without each fold."""
    hidden, training = masks_of(splits), design.training
    parts = [design, *(design.part(kept_without(design, left_out)) for left_out in hidden)]
    moments = moments_of(scores, transcripts, parts)
    grams: list[Matrix] = []
    if len(scores) <= MOST_GENES_IN_ONE_GRAM and len(training) > min(len(scores), MAX_RANK):
        of_folds = [training[left_out[training]] for left_out in hidden]
        found = in_threads(partial(gram_of, scores), of_folds, threads)
        grams = list(with_progress(found, len(hidden), "Co-expression"))
        grams.insert(0, sum(grams[1 : len(np.unique(splits[0]))], grams[0]))

    def covariance(number: int) -> Covariance:
        part, centre = parts[number], moments[number].centre.scores
        if not grams:
            centred = np.subtract(
                BlockedMatrix(scores, axis=1).read(part.training), centre, order="C"
            )
            return Covariance(None, centred, part.targets.toarray() - part.targets.mean(axis=0))
        gram = grams[0] - len(part.training) * centre * centre.T
        return Covariance(gram if len(part.training) == len(training) else gram - grams[number])

    shared = shared_bases(covariance(0), len(training), deviation) if grams else {}

    def fit(number: int) -> Scorer:
        return fit_scorer(moments[number], covariance(number), shared, design.members, deviation)

    scorers = in_threads(fit, range(len(parts)), threads, ahead=1)
    return list(with_progress(scorers, len(parts), "Fitting the folds"))
