"""Linear discriminants of each class, with each patient or cell left out in closed form.

A perturbation shifts the mean of the standard scores x by δ, so its log likelihood ratio is
δᵀΩx plus a constant, where Ω is the genes' precision. The plain estimate of δ is the regression of
x on the class's indicator y: S / (n · var y), with S = Σ (y - ȳ) x. A *view* is one way to
regularise that estimate:

even        Ridge regression, with the same prior variance for all genes.
variable    Ridge regression, with prior deviations that follow the genes' own.
responsive  Ω = I, on the genes whose squared z-scores, summed over all classes, exceed chance.
markers     The class's own few genes with extreme z-scores, after decorrelation by Ω.
residual    The P-genes' own transcripts, less what the other genes predict of them.
transcript  Those transcripts as they are. These two views estimate no δ, and may point either way.

Labels enter only through S and ȳ. Taking a unit's terms out of those sums, before any gene is
chosen, therefore gives its samples scores that have not seen its labels.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from pertinfer.data.blocks import BlockedMatrix
from pertinfer.data.schema import stored
from pertinfer.nempi.effects.covariance import fit_precision, mean_squares
from pertinfer.nempi.effects.design import Design
from pertinfer.nempi.effects.features import TINY, Matrix, Transcripts, typical_scores
from pertinfer.preprocess.matrices import Floats

Places = NDArray[np.intp]

VIEWS = ("even", "variable", "responsive", "markers", "residual", "transcript")
OF_TRANSCRIPTS = 2  # the number of views, at the end, that read the P-genes' own transcripts
# The ridge penalties, in units of a sample's squared length.
EVEN_PENALTY, VARIABLE_PENALTY = 0.5, 30.0


@stored("effects_scorer", "slopes transcript_slopes offsets")
class Scorer(NamedTuple):
    """Slopes and offsets of scores that are roughly log likelihood ratios."""

    # Views (all but the last) by classes by genes.
    slopes: Matrix
    # Classes by P-genes by features of a transcript.
    transcript_slopes: Matrix
    # Views by classes.
    offsets: Matrix

    def score(self, scores: Matrix, transcripts: Transcripts) -> Matrix:
        """Score genes by samples. The result is views by classes by samples."""
        own = np.tensordot(self.transcript_slopes, transcripts.features(scores), 2)
        found = np.concatenate([np.tensordot(self.slopes, scores, 1), own[None]])
        found += self.offsets[..., None]
        return found


class Discriminants:
    """The views of all classes. Each has an arbitrary scale, which the calibration sets.

    scores: genes by samples.
    deviation: per gene, the standard deviation of its expression.
    own: per P-gene, the row of its transcript, or -1.
    units: per sample, the number of the patient or cell that is left out with it.
    """

    def __init__(
        self,
        scores: Matrix,
        deviation: Floats,
        own: Places,
        design: Design,
        units: Places,
    ) -> None:
        self._samples, self._units, self._design = BlockedMatrix(scores.T), units, design
        self._own, self._members = own, (design.members * (own >= 0)).astype(np.float32)
        size = len(design.training)
        # The last column counts the samples themselves.
        self._targets = csr_array(hstack([design.targets, np.ones((size, 1))]), dtype=np.float32)
        self._counts = self._targets.sum(axis=0)
        totals = np.zeros((len(self._counts), len(scores)))
        for block, part in self._samples.blocks(design.training, "Summing the samples"):
            totals += self._targets[block].T @ part
        self._centre = (totals[-1] / size).astype(np.float32)
        # S, classes by genes; and n · var y, by classes.
        self._sums = (totals - np.outer(self._counts, totals[-1] / size))[:-1].astype(np.float32)
        self._squares = _squares(self._counts[:-1], size)[:, None]

        typical = typical_scores(scores, design.training).T
        typical -= self._centre
        self._even = fit_precision(typical, size, np.sign(deviation), EVEN_PENALTY)
        self._variable = fit_precision(typical, size, deviation, VARIABLE_PENALTY)
        self._variances = mean_squares(typical) + np.float32(TINY)
        self._even_sums = self._even.times(self._sums)
        self._marker_slopes = self._markers(self._even_sums, self._squares)
        self._means = means = self._counts[:-1, None] / size
        powers = np.square(self._sums), 2 * self._sums * means, np.square(means)
        self._chi_squares = [(power / self._squares).sum(axis=0) for power in powers]

    def scorer(self, scales: Matrix) -> Scorer:
        """The views from all labels, for new samples, multiplied by `scales` (views by classes)."""
        effects = self._sums / self._squares
        chosen = np.zeros_like(effects)
        np.add.at(chosen.T, self._own, (self._members / self._even.spread[self._own]).T)
        slopes = np.stack(
            [
                self._even.times(effects),
                self._variable.times(effects),
                effects * self._responsiveness(self._chi_squares[0]),
                self._even.times(self._marker_slopes),
                self._even.times(chosen),
            ]
        )
        slopes *= scales[:-1, :, None]
        own = self._members * scales[-1, :, None]
        offsets = -np.vstack([slopes @ self._centre, own @ self._centre[self._own]])
        return Scorer(slopes, np.dstack([own, 0 * own, 0 * own]), offsets)

    def held_out(self, samples: Places) -> Matrix:
        """Score each sample without its unit's labels: samples by views by classes."""
        values, sums = self._samples.read(samples) - self._centre, self._without_units(samples)
        even = self._even.held_out(values, sums.is_fitted)
        variable = sums.project(self._variable.held_out(values, sums.is_fitted))
        responsive = sums.project(values * self._responsiveness(self._chi_squares_without(sums)))
        # A class's markers are chosen anew for each unit that has its label.
        markers = even @ self._marker_slopes.T
        others = self._even_sums[sums.classes] - self._even.times(sums.labelled)
        chosen = self._markers(others, self._squares[sums.classes])
        markers[sums.rows, sums.classes] = np.einsum("ij,ij->i", chosen, even[sums.rows])
        own = values[:, self._own] @ self._members.T
        residual = (even[:, self._own] / self._even.spread[self._own]) @ self._members.T
        found = [sums.project(even), variable, responsive, markers, residual, own]
        return np.stack(found, axis=1)

    def _chi_squares_without(self, sums: "_LeftOut") -> Matrix:
        """Samples by genes: Σ S² / (n · var y) over the classes, without the sample's unit.

        The classes that the unit has no label of all change alike, so one polynomial serves them.
        """
        constant, linear, square = self._chi_squares
        found = constant + sums.totals * (linear + sums.totals * square)
        pairs, whole, totals = (
            (sums.rows, sums.classes),
            self._sums[sums.classes],
            sums.totals[sums.rows],
        )
        exact = np.square(whole + sums.means[pairs][:, None] * totals - sums.labelled)
        exact /= sums.squares[pairs][:, None]
        exact -= np.square(whole + self._means[sums.classes] * totals) / self._squares[sums.classes]
        return found + sums.by_sample @ exact

    @property
    def width(self) -> float:
        """About how many values `held_out` keeps per sample and array."""
        labels = self._design.targets.nnz / len(self._design.training)
        return max(self._sums.shape[1] * max(labels, 1), len(VIEWS) * len(self._sums))

    def _responsiveness(self, chi_squares: Matrix) -> Matrix:
        """Each gene's weight. It is zero up to two standard deviations above the mean of χ²."""
        freedom = len(self._sums)
        return _garrote(chi_squares, self._variances * (freedom + 2 * (2 * freedom) ** 0.5))

    def _markers(self, sums: Matrix, squares: Matrix) -> Matrix:
        """Slopes on the decorrelated genes. They are zero up to z² = 2 log(genes)."""
        standard = sums / self._even.spread
        weights = _garrote(np.square(standard), squares * (2 * math.log(sums.shape[1])))
        return (weights * standard / self._even.spread / squares).astype(np.float32)

    def _without_units(self, samples: Places) -> "_LeftOut":
        training = self._design.training
        units, unit_of = np.unique(self._units[samples], return_inverse=True)
        mates = np.flatnonzero(np.isin(self._units[training], units))
        labels = self._targets[mates].tocoo()
        # A row for each unit and each class that it has a label of.
        shape = len(units), self._targets.shape[1]
        unit = np.searchsorted(units, self._units[training[mates]])[labels.row]
        keys, row = np.unique(np.ravel_multi_index((unit, labels.col), shape), return_inverse=True)
        weights = csr_array((labels.data, (row, labels.row)), (len(keys), len(mates)))
        # The last row stays zero, for what a unit lacks.
        parts = np.zeros((len(keys) + 1, len(self._centre)), np.float32)
        for block, values in self._samples.blocks(training[mates]):
            parts[:-1] += weights[:, block] @ (values - self._centre)
        places = np.full(shape, -1)
        places.flat[keys] = np.arange(len(keys))
        places = places[unit_of]
        counts = self._counts - np.append(weights.sum(axis=1), np.float32(0))[places]
        rows, classes = np.nonzero(places[:, :-1] >= 0)
        others = np.maximum(counts[:, -1:], 1)
        return _LeftOut(
            self._sums,
            rows,
            classes,
            parts[places[rows, classes]],
            parts[places[:, -1]],
            counts[:, :-1] / others,
            _squares(counts[:, :-1], others),
            places[:, -1] >= 0,
        )


class _LeftOut(NamedTuple):
    """For each of some samples, the effects δ as they would be without its unit.

    Without the unit, S is less by Σ y x and more by ȳ Σ x, both sums being over the unit.
    """

    sums: Matrix
    # Each pair of a sample and a class that its unit has a label of, and the unit's Σ y x.
    rows: Places
    classes: Places
    labelled: Matrix
    totals: Matrix  # samples by genes: the unit's Σ x
    # Samples by classes: ȳ and n · var y, among the other units.
    means: Matrix
    squares: Matrix
    is_fitted: NDArray[np.bool_]  # per sample: its unit has a training sample

    @property
    def by_sample(self) -> csr_array:
        """Samples by pairs, 0 or 1, to add up each sample's pairs."""
        pairs = np.arange(len(self.rows))
        ones = np.ones(len(pairs), np.float32)
        return csr_array((ones, (self.rows, pairs)), (len(self.totals), len(pairs)))

    def project(self, vectors: Matrix) -> Matrix:
        """Samples by classes: δᵀv, for a vector v of genes per sample."""
        found = vectors @ self.sums.T
        found += self.means * np.einsum("ij,ij->i", vectors, self.totals)[:, None]
        found[self.rows, self.classes] -= np.einsum("ij,ij->i", vectors[self.rows], self.labelled)
        return found / self.squares


def _squares(members: Matrix, samples: Matrix | int) -> Matrix:
    """n · var y. It is at least a half, which serves a class that has no member."""
    return np.maximum(members * (1 - members / samples), 0.5)


def _garrote(squares: Matrix, threshold: Matrix) -> Matrix:
    """Breiman's non-negative garrote: the share of an estimate to keep, given its square."""
    return 1 - threshold / np.maximum(squares, threshold + np.float32(TINY))
