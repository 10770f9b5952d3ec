"""From normalised expression to the standard scores that activities are read from.

A gene's score is z = (x − mean) / deviation over the cohort, with its variance shrunk towards the
typical gene's. As a target, it loses b c, where c is its centred copy number and b ≥ 0 the ridge
slope of z on c. It also loses the sample's mean score.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.blocks import BlockedMatrix, block_slices
from pertinfer.data.schema import stored
from pertinfer.preprocess.matrices import Floats, measured_per_row, row_means
from pertinfer.stats.scaling import Scaling, fit_scaling

Matrix = NDArray[np.float32]

CLIP = 4.0  # standard deviations, so that no single gene decides an activity
# In samples: the weight of the typical gene's variance in each gene's, and of "no effect" in the
# slope on copy number.
PRIOR_SAMPLES = 4


@stored("activity_scores", "genes samples own targets")
class Scores(NamedTuple):
    """Genes by samples; zero where not measured."""

    genes: list[str]
    samples: list[str]
    # As a regulator's own mRNA, which makes protein whatever raised it.
    own: Matrix
    # As a target's: less what its copy number explains, and less the sample's mean.
    targets: Matrix

    def blocks(self) -> Iterator["Scores"]:
        """The scores of a few samples at a time."""
        for cut in block_slices(len(self.samples), len(self.genes)):
            yield Scores(self.genes, self.samples[cut], self.own[:, cut], self.targets[:, cut])

    def unadjusted(self) -> "Scores":
        """The scores with targets that keep what copy number explains."""
        return self._replace(targets=_centred(self.own.copy(), self.own == 0))

    def is_measured(self) -> NDArray[np.bool_]:
        return (self.own != 0) | (self.targets != 0)

    def noise(self) -> Floats:
        """Each sample's root mean square over its measured genes; one if there are none."""
        measured = np.count_nonzero(self.targets, axis=0)
        squares = np.einsum("gs,gs->s", self.targets, self.targets)
        return np.sqrt(np.where(measured > 0, squares / np.maximum(measured, 1), 1))


@stored("activity_standardiser", "genes means deviations copy_means copy_slopes is_contrast")
class Standardiser(NamedTuple):
    """Each gene's baseline. A sample's scores do not depend on the others given with it."""

    genes: list[str]
    means: Floats
    deviations: Floats
    copy_means: Floats
    # Standard deviations of expression per unit of copy number.
    copy_slopes: Floats
    # Each column is a contrast already, and is scaled by its own spread.
    is_contrast: bool

    def transform(self, expression: pd.DataFrame, copies: pd.DataFrame | None = None) -> Scores:
        own, targets = np.empty((2, len(self.genes), expression.shape[1]), np.float32)
        copies = None if copies is None else copies.reindex(columns=expression.columns)
        for cut in block_slices(expression.shape[1], len(expression)):
            changes = None if copies is None else _rows(copies, self.genes, cut)
            own[:, cut], targets[:, cut] = self._scores(_rows(expression, self.genes, cut), changes)
        return Scores(self.genes, list(map(str, expression.columns)), own, targets)

    def _scores(self, values: Matrix, copies: Matrix | None) -> tuple[Matrix, Matrix]:
        missing = np.isnan(values)
        values = Scaling(self.means, self.deviations).apply(values)
        measured = np.maximum(len(values) - missing.sum(axis=0), 1).astype(np.float32)
        if self.is_contrast:
            values /= np.sqrt(np.einsum("gs,gs->s", values, values) / measured) + np.float32(1e-12)
        own = values.clip(-CLIP, CLIP, out=values)
        targets = own.copy()
        if copies is not None:
            targets -= self.copy_slopes[:, None] * np.nan_to_num(copies - self.copy_means[:, None])
        return own, _centred(targets, missing)


def fit_standardiser(
    expression: pd.DataFrame, copies: pd.DataFrame | None, is_contrast: bool
) -> Standardiser:
    """Fit the genes that vary. Both tables are genes by the samples that set the baseline."""
    values = expression.to_numpy(np.float32)
    (means, deviations), counts = fit_scaling(values, ddof=1), measured_per_row(values)
    kept = counts > 0 if is_contrast else deviations > 0
    genes = expression.index[kept].tolist()
    zeros = np.zeros(len(genes), np.float32)
    if is_contrast or not genes:
        return Standardiser(genes, zeros, zeros + 1, zeros, zeros, is_contrast)
    freedom, variances = counts[kept] - 1, deviations[kept] ** 2
    variances = (freedom * variances + PRIOR_SAMPLES * np.median(variances)) / (
        freedom + PRIOR_SAMPLES
    )
    means, deviations = means[kept].astype(np.float32), np.sqrt(variances).astype(np.float32)
    plain = Standardiser(genes, means, deviations, zeros, zeros, False)
    if copies is None:
        return plain
    changes = _rows(copies.reindex(columns=expression.columns), genes)
    centres = row_means(changes).astype(np.float32)
    changes = np.nan_to_num(changes - centres[:, None])
    squares = np.einsum("gs,gs->g", changes, changes)
    prior = PRIOR_SAMPLES * squares.mean() / changes.shape[1] + 1e-12
    slopes = np.einsum("gs,gs->g", changes, plain.transform(expression).own) / (squares + prior)
    return plain._replace(copy_means=centres, copy_slopes=slopes.clip(0).astype(np.float32))


def _centred(scores: Matrix, missing: NDArray[np.bool_]) -> Matrix:
    """Subtract each sample's mean, in place."""
    scores[missing] = 0
    scores -= scores.sum(axis=0) / np.maximum(len(scores) - missing.sum(axis=0), 1).astype(
        np.float32
    )
    scores[missing] = 0
    return scores


def _rows(frame: pd.DataFrame, genes: list[str], samples: slice = slice(None)) -> Matrix:
    """A copy of the rows of these genes, with NaN for a gene that is absent."""
    places = frame.index.get_indexer(genes)
    rows = (
        BlockedMatrix(frame.to_numpy(), axis=1).read(samples)[places].astype(np.float32, order="C")
    )
    rows[places < 0] = np.nan
    return rows
