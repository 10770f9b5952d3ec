"""Linear scores for each class, one under each of several priors on where its effects lie."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.data.schema import stored
from pertinfer.nempi.effects import shrinkage
from pertinfer.nempi.effects.features import Matrix, Samples
from pertinfer.nempi.effects.moments import Moments
from pertinfer.nempi.effects.ridge import Ridge, Spectrum
from pertinfer.preprocess.matrices import Floats

VIEWS = ("even", "fine", "variable", "responsive", "markers", "sparse", "transcript")
# Bounds the eigendecompositions: with more samples than this, only as many genes enter each.
MAX_RANK = 1500
# With this many samples per gene, no fold changes the genes' covariance much. Views whose priors
# need no labels then factorise it once for all folds, if the genes are so many that it pays.
SAMPLES_PER_GENE_TO_SHARE, LEAST_SHARED_RANK, MAX_SHARED_RANK = 4, 1000, 2500
MARKERS_PER_CLASS = 100
# The prior variance of a perturbation's effect on a feature of its own transcript.
TRANSCRIPT_VARIANCE = 0.25


@stored("effects_scorer", "slopes transcript_slopes offsets")
class Scorer(NamedTuple):
    """Slopes and offsets of scores that are roughly log likelihood ratios."""

    # Views (all but the last) by classes by genes.
    slopes: Matrix
    # Classes by P-genes by features of a transcript.
    transcript_slopes: Matrix
    # Views by classes.
    offsets: Matrix

    def score(self, samples: Samples) -> Matrix:
        """Views by classes by samples."""
        own = np.tensordot(self.transcript_slopes, samples.transcripts, 2)
        scores = np.concatenate([np.tensordot(self.slopes, samples.scores, 1), own[None]])
        scores += self.offsets[..., None]
        return scores


class Covariance(NamedTuple):
    """Of centred scores: their products, genes by genes; or else they and the centred targets."""

    gram: Matrix | None = None
    scores: Matrix | None = None
    targets: Floats | None = None

    def spectrum(self, kept: NDArray[np.intp], scale: Matrix, samples: int) -> Spectrum:
        if self.gram is not None:
            return Spectrum.of_gram(self.gram[np.ix_(kept, kept)] * scale * scale.T, samples)
        assert self.scores is not None
        return Spectrum.of_features(self.scores[kept] * scale)


class Basis(NamedTuple):
    """The genes of a view, their prior deviations as a column, and their factorisation."""

    kept: NDArray[np.intp]
    scale: Matrix
    spectrum: Spectrum


def shared_bases(whole: Covariance, samples: int, deviation: Floats) -> dict[str, Basis]:
    """By view, those that all folds can use."""
    if not LEAST_SHARED_RANK <= len(deviation) <= samples / SAMPLES_PER_GENE_TO_SHARE:
        return {}
    bases = {"variable": _basis(whole, samples, deviation, _largest(deviation, MAX_RANK))}
    if len(deviation) <= MAX_SHARED_RANK:
        bases["even"] = _basis(whole, samples, (deviation > 0) * 1.0, np.arange(len(deviation)))
    return bases


def fit_scorer(
    moments: Moments,
    covariance: Covariance,
    shared: dict[str, Basis],
    members: Floats,
    deviation: Floats,
) -> Scorer:
    count = moments.size
    # Half a sample is the least spread, which serves a class that has none here.
    spread = np.sqrt(np.maximum(np.diag(moments.products), 0.5) / count)
    regressions = _Regressions(moments, covariance, spread)
    contrasts = shrinkage.Contrasts(regressions.sums.T / np.sqrt(count), count * spread**2)
    responsiveness = np.sqrt(shrinkage.effect_variances(contrasts))
    responsive, sizes = responsiveness * deviation, np.abs(shrinkage.shrunken_effects(contrasts))
    even = shared.get("even") or regressions.basis((deviation > 0) * 1.0, responsiveness)
    variable = shared.get("variable") or regressions.basis(deviation, deviation)
    slopes = np.stack(
        [
            *regressions.slopes(even, Ridge.discriminants, Ridge.fine_discriminants),
            *regressions.slopes(variable, Ridge.shared_discriminants),
            *regressions.slopes(
                regressions.basis(responsive, responsive), Ridge.shared_discriminants
            ),
            regressions.marker_slopes(sizes * deviation),
            regressions.marker_slopes(sizes**2),
        ]
    )
    slopes /= spread[:, None]
    own = _transcript_slopes(moments, members)
    uncentred = Scorer(slopes, own, np.zeros((len(VIEWS), len(members)), dtype=np.float32))
    return uncentred._replace(offsets=-uncentred.score(moments.centre)[..., 0])


class _Regressions:
    """Ridge regressions of the standardised targets on chosen genes, which share their sums."""

    def __init__(self, moments: Moments, covariance: Covariance, spread: Floats) -> None:
        self._count, self._covariance, self._spread = moments.size, covariance, spread
        self._products = moments.products / np.outer(spread, spread)
        self.sums = moments.sums / spread

    def basis(self, prior: Floats, rank: Floats) -> Basis:
        """Under the given prior deviation of each gene's slope."""
        kept = _largest(rank, MAX_RANK if self._count > MAX_RANK else len(rank))
        return _basis(self._covariance, self._count, prior, kept)

    def slopes(self, basis: Basis, *solvers: Callable[[Ridge], Floats]) -> Matrix:
        """Solvers by classes by genes."""
        ridge = self._ridge(basis, slice(None))
        slopes = np.zeros((len(solvers), *self.sums.T.shape), dtype=np.float32)
        slopes[..., basis.kept] = [(solve(ridge) * basis.scale).T for solve in solvers]
        return slopes

    def marker_slopes(self, priors: Floats) -> Matrix:
        """Each class on the genes alone whose slopes have the largest prior deviations."""
        slopes = np.zeros(priors.shape, dtype=np.float32)
        for row in np.flatnonzero(priors.any(axis=1)):
            kept = _largest(priors[row], MARKERS_PER_CLASS)
            basis = _basis(self._covariance, self._count, priors[row], kept)
            ridge = self._ridge(basis, slice(row, row + 1))
            slopes[row, kept] = (ridge.discriminants() * basis.scale)[:, 0]
        return slopes

    def _ridge(self, basis: Basis, classes: slice) -> Ridge:
        if basis.spectrum.features is None:
            projected = self.sums[basis.kept, classes] * basis.scale
        else:
            assert self._covariance.targets is not None
            projected = self._covariance.targets[:, classes] / self._spread[classes]
        spectrum = basis.spectrum.thinned(self._count)
        return Ridge(spectrum, self._products[classes, classes], projected)


def _basis(covariance: Covariance, samples: int, prior: Floats, kept: NDArray[np.intp]) -> Basis:
    scale = (prior[kept, None] / prior.max()).astype(np.float32)
    # Squares of smaller ones would be subnormal, which is slow.
    scale[scale < 1e-6] = 0
    return Basis(kept, scale, covariance.spectrum(kept, scale, samples))


def _largest(values: Floats, count: int) -> NDArray[np.intp]:
    """Their places, in order."""
    if count >= len(values):
        return np.arange(len(values))
    return np.sort(np.argpartition(-values, count)[:count])


def _transcript_slopes(moments: Moments, members: Floats) -> Matrix:
    """Each class on the transcripts of its own P-genes, where a large effect is no surprise."""
    rows, genes = np.nonzero(members)
    variances = np.diag(moments.products)[rows, None, None] / moments.size
    precision = moments.transcript_products[genes] * variances + np.eye(3) / TRANSCRIPT_VARIANCE
    slopes = np.zeros((*members.shape, 3), dtype=np.float32)
    slopes[rows, genes] = np.linalg.solve(precision, moments.transcript_sums[..., None])[..., 0]
    return slopes
