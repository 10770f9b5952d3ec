"""Fit the classifier: score every sample out of fold, calibrate on that, then use all labels."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pertinfer.data.blocks import BlockedMatrix, block_slices
from pertinfer.nempi.effects.design import Design
from pertinfer.nempi.effects.features import Matrix, Transcripts, typical_scores
from pertinfer.nempi.effects.folds import Mask, fit_scorers, kept_without, masks_of
from pertinfer.nempi.effects.model import Classifier
from pertinfer.nempi.effects.pairs import Pairs, drawn_weights, joined, needs_drawing, pairs_of
from pertinfer.nempi.effects.ridge import TINY
from pertinfer.nempi.effects.stack import (
    Stack,
    StackFit,
    fit_stack,
    make_terms,
    prevalence_shift,
    prior_stack,
)
from pertinfer.nempi.effects.views import VIEWS, Scorer
from pertinfer.preprocess.matrices import Floats
from pertinfer.progress import with_progress
from pertinfer.results.matrices import result_matrix
from pertinfer.stats.folds import fold_numbers
from pertinfer.threads import in_threads

Found = TypeVar("Found")
Places = NDArray[np.intp]

# A score depends on the split, so several are averaged: as many as these multiplications allow.
WORK_FOR_SPLITS, MOST_SPLITS, MOST_CALIBRATED_SPLITS = 8e9, 6, 3
MOST_CALIBRATED_SAMPLES = 150_000


class Data(NamedTuple):
    """All samples, as the classifier sees them."""

    scores: Matrix
    depth: Matrix
    deviation: Floats
    transcripts: Transcripts
    units: NDArray[np.intp]


class Learned(NamedTuple):
    # For new samples, which are like the whole cohort; and for its unlabelled ones.
    classifier: Classifier
    for_pool: Classifier
    calibration: StackFit
    # Classes by all samples, from scores that did not see the label of the sample or its unit.
    held_out: Floats
    # P-genes by all samples, computed when called, by a calibration that did not see them either.
    cross_fitted: Callable[[], Floats]


def learn(data: Data, design: Design, folds: int, seed: int, threads: int) -> Learned:
    smaller, larger = sorted([len(design.training), len(data.scores)])
    count = min(max(round(WORK_FOR_SPLITS / (larger * smaller**2)), 1), MOST_SPLITS)
    rng = np.random.default_rng(seed)
    splits = [_folds(design, data.units, folds, stream) for stream in rng.spawn(count)]
    scorer, *partial = fit_scorers(
        data.scores, data.transcripts, data.deviation, design, splits, threads
    )
    held_out = _HeldOut(data, splits, partial, threads)
    teaching = design.part(rng.permutation(len(design.training)) < MOST_CALIBRATED_SAMPLES)
    pairs = _pairs(held_out, teaching, seed)
    calibration = fit_stack(pairs, teaching, len(VIEWS))

    def calibrate(left_out: Mask) -> Stack:
        kept = kept_without(teaching, left_out)
        return fit_stack(pairs.part(kept), teaching.part(kept), len(VIEWS), calibration).stack

    def cross_fitted() -> Floats:
        used = min(count, MOST_CALIBRATED_SPLITS)
        parts = masks_of(splits[:used])
        fitted = in_threads(calibrate, parts, threads)
        stacks = list(with_progress(fitted, len(parts), "Calibrating the folds"))

        def predict(samples: Places, terms: Matrix) -> Floats:
            found = np.zeros(terms.shape[1:])
            for number, own in _within(parts, samples):
                found[:, own] += stacks[number].probabilities(terms[..., own]) / used
            return np.minimum(design.members.T @ found, 1)

        return held_out.matrix(predict, design.members.shape[1], "Cross-validating")

    probabilities = held_out.matrix(
        lambda _, terms: calibration.stack.probabilities(terms), len(design.members), "Scoring"
    )
    shifts, importance = _pool_shifts(probabilities, design), _importance(scorer, data, design)
    unlabelled = np.count_nonzero(~design.labelled)
    for_new, for_pool = (
        Classifier(data.transcripts, scorer, calibration.stack.shifted(share * shifts), importance)
        for share in (unlabelled / (unlabelled + len(design.training)), 1)
    )
    return Learned(for_new, for_pool, calibration, probabilities, cross_fitted)


class _HeldOut(NamedTuple):
    """The samples' terms, from scorers that did not see them. They are too many to keep."""

    data: Data
    splits: list[Places]
    scorers: list[Scorer]
    threads: int

    def each(
        self, work: Callable[[Places, Matrix], Found], samples: Places, step: str
    ) -> Iterator[tuple[Places, Found]]:
        """Give `work` a block of the samples at a time, with their terms."""
        data, hidden, shape = self.data, masks_of(self.splits), self.scorers[0].offsets.shape

        def of_block(block: Places) -> tuple[Places, Found]:
            scores = np.zeros((*shape, len(block)), np.float32)
            for number, own in _within(hidden, block):
                some = data.transcripts.beside(BlockedMatrix(data.scores, axis=1).read(block[own]))
                scores[..., own] += self.scorers[number].score(some)
            scores /= len(self.splits)
            return block, work(block, make_terms(scores, data.depth[block]))

        # In the order of their folds, most blocks need only one scorer.
        samples = samples[np.argsort(self.splits[0][samples], kind="stable")]
        cuts = list(block_slices(len(samples), max(len(data.scores), shape[0] * shape[1])))
        found = in_threads(of_block, (samples[cut] for cut in cuts), self.threads, ahead=1)
        return with_progress(found, len(cuts), step)

    def matrix(self, work: Callable[[Places, Matrix], Floats], rows: int, step: str) -> Floats:
        found = result_matrix(rows, len(self.data.units))
        for block, part in self.each(work, np.arange(found.shape[1]), step):
            found[:, block] = part
        return found


def _within(masks: list[Mask], samples: Places) -> Iterator[tuple[int, Mask | slice]]:
    """The masks that hold any of the samples: their numbers, and which samples."""
    for number, mask in enumerate(masks):
        if (own := mask[samples]).any():
            yield number, slice(None) if own.all() else own


def _pairs(held_out: _HeldOut, design: Design, seed: int) -> Pairs:
    frequency = design.targets.mean(axis=0)

    def of_block(samples: Places, terms: Matrix) -> Pairs:
        places = np.searchsorted(design.training, samples)
        if not needs_drawing(len(frequency), len(design.training)):
            return pairs_of(terms, places)
        logits = prior_stack(design, len(terms), len(VIEWS)).logits(terms)
        needed = (design.targets[places].toarray() > 0).T | ~design.perturbed[:, None]
        rng = np.random.default_rng([seed, samples[0]])
        return pairs_of(terms, places, drawn_weights(logits, needed, frequency, rng))

    return joined(part for _, part in held_out.each(of_block, design.training, "Scoring labels"))


def _importance(scorer: Scorer, data: Data, design: Design) -> Matrix:
    squares = np.einsum("vcg,vcg->g", scorer.slopes, scorer.slopes) + np.float32(TINY)
    measured = (typical_scores(data.scores, design.training) != 0).mean(axis=1)
    return (squares / max(squares @ measured, TINY)).astype(np.float32)


def _folds(
    design: Design, units: NDArray[np.intp], count: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """A fold per sample. Those outside training get one too, to make their scores comparable."""
    units = pd.factorize(units)[0]
    of_unit, taught = rng.spawn(1)[0].integers(count, size=units.max() + 1), units[design.training]
    marked = design.targets.copy()
    marked.data = marked.data > design.targets.mean(axis=0)[marked.indices]
    of_unit[taught] = fold_numbers(marked.toarray(), taught, count, rng)
    return of_unit[units]


def _pool_shifts(probabilities: Floats, design: Design) -> Floats:
    """Per class: the change of log odds from the labelled samples to the unlabelled ones."""
    if design.pooled.any():
        return np.zeros(len(design.members))
    pool = ~design.labelled
    pool[design.training] = False
    modelled = design.members.max(axis=1)
    # A screen has one such number: how many of its cells carry any modelled guide.
    groups = modelled[None] if design.exclusive else design.members.T
    shifts = []
    for group in groups:
        chances = (csr_array(group[None], dtype=probabilities.dtype) @ probabilities)[0]
        known: Mask | slice = slice(None)
        if design.unknown is not None:
            known = design.unknown @ group == 0
        truth = (design.targets @ group)[known].clip(0, 1)
        shifts.append(prevalence_shift(chances[design.training[known]], truth, chances[pool]))
    return shifts @ groups
