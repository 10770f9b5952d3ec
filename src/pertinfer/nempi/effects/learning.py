"""Fit the classifier: score each sample without its unit's labels, and calibrate on those scores.

`views` gives the scores, and `stack` the logistic model that turns them into probabilities.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pertinfer.data.blocks import BlockedMatrix, block_slices
from pertinfer.data.scratch import scratch_matrix
from pertinfer.nempi.effects.design import Design
from pertinfer.nempi.effects.features import TINY, Matrix, Transcripts, typical_scores
from pertinfer.nempi.effects.model import Classifier
from pertinfer.nempi.effects.pairs import Pairs, drawn_weights, joined, needs_drawing, pairs_of
from pertinfer.nempi.effects.stack import StackFit, fit_stack, make_terms, prevalence_shift
from pertinfer.nempi.effects.views import OF_TRANSCRIPTS, VIEWS, Discriminants, Places, Scorer
from pertinfer.preprocess.matrices import Floats
from pertinfer.progress import with_progress
from pertinfer.results.matrices import result_matrix
from pertinfer.stats.folds import fold_numbers
from pertinfer.threads import in_threads

MOST_CALIBRATED_SAMPLES = 150_000  # bounds the memory of the calibration


class Data(NamedTuple):
    """All samples, as the classifier sees them."""

    scores: Matrix
    depth: Matrix
    deviation: Floats
    own: NDArray[np.intp]  # each P-gene's transcript among the genes, or -1
    units: NDArray[np.intp]


class Learned(NamedTuple):
    """The classifiers, and what they say of the samples that they were fitted on."""

    # For new samples, which are like the whole cohort; and for its unlabelled ones.
    classifier: Classifier
    for_pool: Classifier
    calibration: StackFit
    # Classes by all samples, from scores that did not see the label of the sample or its unit.
    held_out: Floats
    # P-genes by all samples, computed when called, by a calibration that did not see them either.
    cross_fitted: Callable[[], Floats]


class _Calibration(NamedTuple):
    scales: Matrix  # views by classes
    fit: StackFit

    def probabilities(self, scores: Matrix, depth: Matrix) -> Floats:
        return self.fit.stack.probabilities(make_terms(scores * self.scales[..., None], depth))


def learn(data: Data, design: Design, folds: int, seed: int, threads: int) -> Learned:
    """Fit the views and their calibration. Only a very large screen draws random numbers."""
    views = Discriminants(data.scores, data.deviation, data.own, design, data.units)
    held_out = _held_out_scores(views, data.units, len(design.members), threads)

    def in_blocks(samples: Places, step: str) -> Iterator[tuple[Places, Matrix]]:
        for block, part in held_out.blocks(samples, step):
            yield samples[block], part.T.reshape(len(VIEWS), len(design.members), -1)

    def of_all(work: Callable[[Places, Matrix], Floats], rows: int, step: str) -> Floats:
        found = result_matrix(rows, len(data.units))
        for samples, scores in in_blocks(np.arange(len(data.units)), step):
            found[:, samples] = work(samples, scores)
        return found

    order = np.random.default_rng(seed).permutation(len(design.training))
    used = design.part(order < MOST_CALIBRATED_SAMPLES)
    pairs = joined(_pairs(*part, used, seed) for part in in_blocks(used.training, "Pairing"))
    whole = _calibrate(pairs, used, data.depth)

    def cross_fitted() -> Floats:
        fold = _folds(design, data.units, folds)

        def without(number: int) -> _Calibration:
            kept = fold[used.training] != number
            kept |= not kept.any()  # a single unit cannot be left out
            return _calibrate(pairs.part(kept), used.part(kept), data.depth, whole.fit)

        count = fold.max() + 1
        fits = list(with_progress(in_threads(without, range(count), threads), count, "Calibrating"))

        def predict(samples: Places, scores: Matrix) -> Floats:
            found = np.empty(scores.shape[1:])
            for number in np.unique(fold[samples]):
                own = fold[samples] == number
                found[:, own] = fits[number].probabilities(
                    scores[..., own], data.depth[samples[own]]
                )
            return np.minimum(design.members.T @ found, 1)

        return of_all(predict, design.members.shape[1], "Cross-validating")

    probabilities = of_all(
        lambda samples, scores: whole.probabilities(scores, data.depth[samples]),
        len(design.members),
        "Weighing the scores",
    )
    scorer = views.scorer(whole.scales)
    transcripts = Transcripts(data.own, np.zeros((len(data.own), len(data.scores)), np.float32))
    shifts, importance = _pool_shifts(probabilities, design), _importance(scorer, data, design)
    unlabelled = np.count_nonzero(~design.labelled)
    for_new, for_pool = (
        Classifier(transcripts, scorer, whole.fit.stack.shifted(share * shifts), importance)
        for share in (unlabelled / (unlabelled + len(design.training)), 1)
    )
    return Learned(for_new, for_pool, whole.fit, probabilities, cross_fitted)


def _held_out_scores(
    views: Discriminants, units: Places, classes: int, threads: int
) -> BlockedMatrix:
    """Samples by views and classes. The matrix is in a temporary file if it is large."""
    found = BlockedMatrix(scratch_matrix(len(VIEWS) * classes, len(units)).T)
    order = np.argsort(units, kind="stable")
    blocks = [order[cut] for cut in block_slices(len(order), views.width)]
    parts = with_progress(in_threads(views.held_out, blocks, threads, 1), len(blocks), "Scoring")
    for block, part in zip(blocks, parts, strict=True):
        found.write(block, part.reshape(len(block), -1))
    return found


def _pairs(samples: Places, scores: Matrix, design: Design, seed: int) -> Pairs:
    """Pair these samples with all classes or, in a very large screen, with a draw of them."""
    places = np.searchsorted(design.training, samples)
    if not needs_drawing(len(design.members), len(design.training)):
        return pairs_of(scores, places)
    directed = scores[:-OF_TRANSCRIPTS]
    likeness = (directed / (directed.std(axis=2, keepdims=True) + TINY)).sum(axis=0)
    needed = (design.targets[places].toarray() > 0).T | ~design.perturbed[:, None]
    rng = np.random.default_rng([seed, samples[0]])
    return pairs_of(
        scores, places, drawn_weights(likeness, needed, design.targets.mean(axis=0), rng)
    )


def _calibrate(
    pairs: Pairs, design: Design, depth: Matrix, start: StackFit | None = None
) -> _Calibration:
    """Scale each view of each class to a log likelihood ratio, and fit the stack on those."""
    scales = _scales(pairs, design)
    terms = make_terms(
        pairs.terms * scales[:, pairs.classes], depth[design.training[pairs.samples]]
    )
    return _Calibration(scales, fit_stack(pairs._replace(terms=terms), design, len(VIEWS), start))


def _scales(pairs: Pairs, design: Design) -> Matrix:
    """Views by classes: the slope of a discriminant on that score alone, Δ / σ².

    Δ is the members' lead in the score, and σ² its variance within members and others. Only a
    transcript can point either way.
    """
    targets, frequency = design.targets[pairs.samples, pairs.classes], design.targets.mean(axis=0)
    weights, size = pairs.weights, np.full(len(frequency), len(design.training))
    if design.unknown is not None:
        weights = weights * ~design.unknown[pairs.samples, pairs.classes]
        size = np.maximum(size - design.unknown.sum(axis=0), 1)

    def mean(values: Floats) -> Floats:
        weighted = values * weights
        return (
            np.array([np.bincount(pairs.classes, row, len(frequency)) for row in weighted]) / size
        )

    centre = mean(pairs.terms)
    variance = np.maximum(mean(np.square(pairs.terms)) - centre**2, 0) + TINY**2
    spread = np.maximum(frequency * (1 - frequency), 0.5 / size)
    lead = (mean(pairs.terms * targets) - centre * frequency) / spread
    within = variance - np.minimum(lead**2 * spread, variance) * size / (size + 1)
    # A lead that may be chance stays a little above zero, as its posterior mean would.
    error = np.sqrt(variance / spread / size)[:-OF_TRANSCRIPTS]
    lead[:-OF_TRANSCRIPTS] = error * np.logaddexp(0, lead[:-OF_TRANSCRIPTS] / error)
    # A class's first member has no other to be recognised by.
    scales = lead / within * (1 - 1 / np.maximum(frequency * size, 1))
    # The markers' score is a log likelihood ratio already, and may be zero in all these samples.
    scales[VIEWS.index("markers")] = scales[VIEWS.index("markers")].clip(max=1)
    return scales.astype(np.float32)


def _importance(scorer: Scorer, data: Data, design: Design) -> Matrix:
    """Each gene's share of the squared slopes that a typical training sample has values for."""
    squares = np.einsum("vcg,vcg->g", scorer.slopes, scorer.slopes) + np.float32(TINY)
    measured = (typical_scores(data.scores, design.training) != 0).mean(axis=1)
    return (squares / max(squares @ measured, TINY)).astype(np.float32)


def _folds(design: Design, units: Places, count: int) -> Places:
    """Deal the units out to folds, by their labels and then in the order of their names."""
    marked = design.targets.copy()
    marked.data = marked.data > design.targets.mean(axis=0)[marked.indices]
    fitted, of_unit = units[design.training], np.zeros(units.max() + 1, np.intp)
    of_unit[fitted] = fold_numbers(marked.astype(bool).toarray(), fitted, count)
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
        known: NDArray[np.bool_] | slice = slice(None)
        if design.unknown is not None:
            known = design.unknown @ group == 0
        truth = (design.targets @ group)[known].clip(0, 1)
        shifts.append(prevalence_shift(chances[design.training[known]], truth, chances[pool]))
    return shifts @ groups
