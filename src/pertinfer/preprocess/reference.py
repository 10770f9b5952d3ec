"""What a model remembers of the data that it was fitted on, to compare new data with.

The model is a factor analysis. A sample's standard scores are z = L a + e, where the columns of L
are the leading principal components, called programmes of co-expression, the activities a are
standard normal, and e is each gene's own noise. Biology moves a sample along the programmes. A
platform, a tissue or wrong names move it off them, which the size of e shows. Cross-validation
gives the range of that size in samples like the fitted ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from pertinfer.data.blocks import BlockedMatrix
from pertinfer.data.schema import stored
from pertinfer.preprocess.matrices import (
    Floats,
    leading_components,
    measured_per_row,
    row_deviations,
    row_means,
)

Places = NDArray[np.intp]

# The most programmes, and the number of samples and of genes that each one takes.
MAX_PROGRAMMES, VALUES_PER_PROGRAMME = 40, 6
# Bounds on the work: the samples that are summarised, and the genes that are compared.
MAX_SAMPLES, MAX_GENES = 1500, 2000
FOLDS = 4
# With fewer samples, a gene's spread is too uncertain to compare anything with.
MIN_SAMPLES = 8
# Standard scores are cut off here, so that no single gene decides a distance or a call.
MAX_SCORE = 6.0
# The least share of a gene's variance that is its own noise.
MIN_NOISE = 0.05
_BY_GENE = ("genes", "means", "deviations", "loadings")


class Coexpression(NamedTuple):
    """How a cohort's genes vary together, whatever their means and spreads."""

    # The cosine between its correlations of genes and those of the programmes, less chance.
    resemblance: float
    # Its variance along the first programme, as a share of the fitted one.
    breadth: float
    # Its skewness along that programme. A cohort that is selected by subtype has another.
    skew: float


@stored("reference", "genes means deviations loadings distances resemblance breadth skews")
@dataclass(frozen=True)
class Reference:
    """The fitted genes' levels and programmes, and how far held-out samples lay from them."""

    genes: list[str]
    # Each gene's mean and standard deviation in the samples that are not controls.
    means: Floats
    deviations: Floats
    # Genes by programmes of unit variance, in standard scores.
    loadings: Floats = field(default_factory=lambda: np.empty((0, 0)))
    # What held-out samples gave: their distances, in rising order, and their `Coexpression`.
    distances: Floats = field(default_factory=lambda: np.empty(0))
    resemblance: float = 0.0
    breadth: float = 0.0
    # The skewness of all fitted samples along the leading programmes, of which the first is used.
    skews: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def noise(self) -> Floats:
        """The share of each gene's variance that no programme explains."""
        if not self.loadings.size:
            return np.ones(len(self.genes))
        return np.maximum(1 - np.square(self.loadings).sum(axis=1), MIN_NOISE)

    def take(self, rows: Places) -> "Reference":
        return replace(
            self,
            genes=[self.genes[row] for row in rows],
            means=self.means[rows],
            deviations=self.deviations[rows],
            loadings=self.loadings[rows] if self.loadings.size else self.loadings,
        )

    def scores(self, values: Floats) -> Floats:
        """Standard scores of genes by samples; NaN where not measured."""
        scores = (values - self.means[:, None]) / self.deviations[:, None]
        return scores.clip(-MAX_SCORE, MAX_SCORE).astype(np.float32)

    def residuals(self, values: Floats) -> Floats:
        """What the programmes leave of the standard scores, allowing for the freedom they take."""
        scores, genes = self.scores(values), len(self.genes)
        if not self.loadings.size:
            return scores
        basis = np.linalg.qr(self.loadings[:, : genes // 2])[0]
        scores -= basis @ (basis.T @ np.nan_to_num(scores))
        return scores * np.float32(np.sqrt(genes / (genes - basis.shape[1])))

    def distances_of(self, residuals: Floats) -> Floats:
        """Each sample's root mean square residual, in the data's unit, over that of the noise."""
        variances = np.square(self.deviations, dtype=float)
        expected = (variances * self.noise) @ ~np.isnan(residuals)
        found = variances @ np.square(np.nan_to_num(residuals))
        return np.sqrt(found / np.where(expected > 0, expected, np.nan))

    def coexpression(self, values: Floats) -> Coexpression:
        """Compare the correlations in genes by samples, at least three, with the fitted ones."""
        deviations, count = row_deviations(values), values.shape[1]
        rows = np.flatnonzero(deviations > 0)
        if not self.loadings.size or len(rows) < VALUES_PER_PROGRAMME:
            return Coexpression(0.0, 0.0, 0.0)
        centred = np.nan_to_num(values[rows] - row_means(values[rows])[:, None])
        scores = (centred / np.linalg.norm(centred, axis=1, keepdims=True)).astype(np.float32)
        loadings = self.loadings[rows].astype(float)
        # Sums over pairs of different genes, without forming a matrix of genes by genes.
        activity, gram, own = loadings.T @ scores, loadings.T @ loadings, (loadings**2).sum(axis=1)
        shared = np.square(activity).sum() - own.sum()
        fitted = max(np.square(gram).sum() - own @ own, 1e-9)
        inner = scores.T @ scores if count < len(rows) else scores @ scores.T
        chance = len(rows) * (len(rows) - 1) / (count - 1)
        found = np.square(inner, dtype=float).sum() - len(rows) - chance
        found = max(found * (count - 1) / max(count - 3, 1), 1e-9)
        resemblance = np.clip(shared / np.sqrt(fitted * found), -1, 1)
        first = activity[0]
        breadth = first @ first / (gram[0] @ gram[0] + gram[0, 0])
        skew = np.mean(first**3) / max(first.std() ** 3, 1e-12)
        return Coexpression(float(resemblance), float(breadth), float(skew))

    def completions(self, values: Floats, count: int) -> Iterator[Floats]:
        """Draws of the missing genes, given the others. All samples lack the same genes.

        Draws come in mirrored pairs, and every sample gets the same random numbers.
        """
        missing = np.isnan(values[:, 0])
        loadings, noise = self.loadings.astype(float), self.noise
        weighted = loadings[~missing] / noise[~missing, None]
        covariance = np.linalg.inv(np.eye(loadings.shape[1]) + loadings[~missing].T @ weighted)
        expected = loadings[missing] @ covariance @ (weighted.T @ self.scores(values)[~missing])
        root, rng = np.linalg.cholesky(covariance), np.random.default_rng(0)
        completed = values.copy()
        for _ in range(count // 2):
            error = loadings @ root @ rng.standard_normal(len(root))
            error += np.sqrt(noise) * rng.standard_normal(len(noise))
            for sign in (1, -1):
                scores = expected + sign * error[missing, None]
                completed[missing] = self.means[missing, None] + (
                    self.deviations[missing, None] * scores
                )
                yield completed


def evenly(count: int, most: int) -> Places:
    """At most `most` of `count` places, evenly spaced."""
    return np.arange(min(count, most)) * count // max(min(count, most), 1)


def by_name(names: pd.Index, most: int) -> Places:
    """The places of at most `most` names, whatever their order."""
    return np.argsort(names.astype(str).to_numpy(str), kind="stable")[evenly(len(names), most)]


def in_single_precision(values: NDArray[np.generic]) -> Floats:
    """A copy, with NaN for whatever is not a finite number."""
    if values.dtype == object:
        values = np.where(pd.isna(values), np.nan, values)
    numbers = np.array(values, np.float32, order="C")
    numbers[~np.isfinite(numbers)] = np.nan
    return numbers


def cases_among(is_control: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The samples that are not controls; all, if those are too few."""
    return ~is_control | ((~is_control).sum() < MIN_SAMPLES)


def fit_reference(frame: pd.DataFrame, is_control: NDArray[np.bool_]) -> Reference | None:
    """Summarise genes by samples; None where the samples are too few or no gene varies."""
    rows = by_name(frame.index, len(frame))
    columns = by_name(frame.columns, MAX_SAMPLES)
    values = in_single_precision(BlockedMatrix(frame.to_numpy(), axis=1).read(columns)[rows])
    measured = measured_per_row(values.T) > 0
    if measured.sum() < MIN_SAMPLES:
        return None
    genes = frame.index[rows].astype(str).to_numpy()
    values, is_control = values.compress(measured, axis=1), is_control[columns][measured]
    with threadpool_limits(1):
        reference, varying = _summarise(genes, values, is_control)
        if not len(varying):
            return None
        panel = evenly(len(varying), MAX_GENES)
        held_out = _held_out(reference.take(panel), values[varying[panel]], is_control)
    return replace(held_out, **{name: getattr(reference, name) for name in _BY_GENE})


def _held_out(whole: Reference, values: Floats, is_control: NDArray[np.bool_]) -> Reference:
    """Add the distances and co-expression of each fold, against a summary of the other folds."""
    folds, is_case = np.arange(len(is_control)) % FOLDS, cases_among(is_control)
    distances: list[Floats] = [np.empty(0)]
    found = []
    for fold in range(FOLDS):
        out = folds == fold
        part, rows = _summarise(np.array(whole.genes), values[:, ~out], is_control[~out])
        if len(rows):
            distances.append(whole.take(rows).distances_of(part.residuals(values[rows][:, out])))
            if (out & is_case).sum() >= MIN_SAMPLES:
                found.append(part.coexpression(values[rows][:, out & is_case]))
    every = np.concatenate(distances)
    return replace(
        whole,
        distances=np.sort(every[every >= 0]).astype(np.float32),
        resemblance=float(np.mean([one.resemblance for one in found] or 0)),
        breadth=float(np.mean([one.breadth for one in found] or 0)),
        skews=np.array([whole.coexpression(values[:, is_case]).skew]),
    )


def _summarise(
    genes: NDArray[np.object_], values: Floats, is_control: NDArray[np.bool_]
) -> tuple[Reference, Places]:
    """The summary of the genes that vary, and their rows. Controls add to the programmes."""
    is_case = cases_among(is_control)
    cases = values.compress(is_case, axis=1)
    means, deviations = row_means(cases), row_deviations(cases)
    rows = np.flatnonzero(deviations > 1e-5 * np.abs(means))
    means, deviations = means[rows].astype(np.float32), deviations[rows].astype(np.float32)
    levels = Reference(genes[rows].tolist(), means, deviations)
    scores = np.nan_to_num(levels.scores(values[rows]))
    rank = min(MAX_PROGRAMMES, min(scores.shape) // VALUES_PER_PROGRAMME)
    if not rank:
        return levels, rows
    basis = leading_components(scores, rank)
    activity = (basis.T @ scores)[:, is_case]
    variances, rotation = np.linalg.eigh(activity @ activity.T / activity.shape[1])
    loadings = basis @ rotation * np.sqrt(variances.clip(1e-6))
    return replace(levels, loadings=loadings[:, ::-1].astype(np.float32)), rows
