"""What each count would be without a perturbation.

A gene's count is negative binomial. Its log mean is linear in the cell's log depth and in any other
covariates, with a level for each batch, and is fitted to the reference cells. The slope on log
depth has a prior around 1, and the others around 0.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from pertinfer.data.disk_rows import CellMatrix
from pertinfer.threads import blocks

Matrix = NDArray[np.float32]
Cells = NDArray[np.intp]

NUMBERS_PER_BLOCK = 1 << 19
FITTED_CELLS = 3000  # of the reference, for the slopes and the dispersions
STEPS = 4  # of Newton's method
SLOPE_DEVIATION = 0.5  # of the priors on the slopes, and on the batches' levels
LEAST_IN_BATCH = 10  # reference cells; with fewer, all of a batch's cells set its level
LEAST_DISPERSION, MOST_DISPERSION = 1e-3, 50.0
# Of the variance-stabilised residuals: what is added to a count, and where they are cut off.
OFFSET, MOST_RESIDUAL = 0.15, 5.0


class Counts(NamedTuple):
    """A screen's counts, which are only ever dense a block at a time."""

    matrix: CellMatrix  # cells by all genes
    genes: NDArray[np.intp]  # the columns in use
    covariates: Matrix  # cells by an intercept, centred log depth, and what else is held fixed
    batches: NDArray[np.intp]
    on_read: Callable[[int], object] | None = None  # is told each number of cells, for progress

    def dense(self, cells: Cells) -> Matrix:
        if self.on_read:
            self.on_read(len(cells))
        values = csr_matrix(self.matrix[cells]).toarray().astype(np.float32, copy=False)
        return values if len(self.genes) == values.shape[1] else values.take(self.genes, axis=1)

    def cut(self, cells: Cells) -> Iterator[Cells]:
        size = max(NUMBERS_PER_BLOCK // self.matrix.shape[1], 64)
        return (cells[part] for part in blocks(len(cells), size))


class Expectation(NamedTuple):
    slopes: Matrix  # covariates by genes
    levels: Matrix  # batches by genes, as factors
    dispersions: Matrix

    def means(self, counts: Counts, cells: Cells) -> Matrix:
        means = np.exp(counts.covariates[cells] @ self.slopes)
        means *= self.levels[counts.batches[cells]]
        return means

    def weights(self, means: Matrix) -> Matrix:
        """With these, a weighted count has the variance of its weighted mean."""
        return np.reciprocal(self.dispersions * means + np.float32(1))

    def residuals(self, counts: Counts, cells: Cells) -> Matrix:
        """Cells by genes: counts less their means, over their standard deviations."""
        means = self.means(counts, cells)
        values = counts.dense(cells) - means
        values *= np.sqrt(self.weights(means) / means)
        return values

    def steady_residuals(self, counts: Counts, cells: Cells) -> Matrix:
        """Residuals on Anscombe's scale, where a fall shows as clearly as a rise."""
        means = self.means(counts, cells)
        roots = [self._root(part) for part in (counts.dense(cells), means)]
        found = np.log(roots[0] / roots[1])
        found *= np.sqrt(4 * (1 + OFFSET / means) / self.dispersions)
        return found.clip(-MOST_RESIDUAL, MOST_RESIDUAL, out=found)

    def _root(self, values: Matrix) -> Matrix:
        """The exponential of asinh √x, which takes a fraction of the time of `np.arcsinh`."""
        scaled = self.dispersions * (values + OFFSET)
        roots = np.sqrt(scaled)
        scaled += 1
        roots += np.sqrt(scaled, out=scaled)
        return roots

    def take(self, genes: NDArray[np.intp]) -> "Expectation":
        return Expectation(*(part.take(genes, axis=-1) for part in self))


def indicator(
    groups: NDArray[np.integer], cells: NDArray[np.integer], shape: tuple[int, int]
) -> csr_matrix:
    """Groups by cells, 0 or 1."""
    found = csr_matrix((np.ones(len(cells), np.float32), (groups, cells)), shape)
    found.data[:] = 1
    return found


def fit_expectation(counts: Counts, reference: NDArray[np.bool_], fitted: Cells) -> Expectation:
    """`fitted` is a sample of the reference cells. Levels and slopes are fitted in turn."""
    values, design = counts.dense(fitted), counts.covariates[fitted]
    centre = np.zeros((design.shape[1], values.shape[1]), np.float32)
    centre[0], centre[1] = np.log((values.sum(axis=0) + 0.5) / np.exp(design[:, 1]).sum()), 1
    ones = np.ones((counts.batches.max() + 1, values.shape[1]), np.float32)
    model = Expectation(centre, ones, ones[0])
    model = model._replace(dispersions=_dispersions(values, model.means(counts, fitted), ones[0]))
    precision = np.diag([0.1, *[SLOPE_DEVIATION**-2] * (design.shape[1] - 1)])
    products = (design[:, :, None] * design[:, None]).reshape(len(design), -1)
    for step in range(STEPS):
        if len(ones) > 1 and step in (0, STEPS - 1):
            model = model._replace(levels=_levels(counts, model._replace(levels=ones), reference))
        means = model.means(counts, fitted)
        weights = model.weights(means)
        curvature = ((weights * means).T @ products).reshape(-1, *precision.shape) + precision
        gradient = (weights * (values - means)).T @ design - (model.slopes - centre).T @ precision
        moves = np.linalg.solve(curvature, gradient[..., None])[..., 0].clip(-1, 1)
        model = model._replace(slopes=(model.slopes + moves.T).astype(np.float32))
        model = model._replace(
            dispersions=_dispersions(values, model.means(counts, fitted), model.dispersions)
        )
    return model


def _dispersions(values: Matrix, means: Matrix, earlier: Matrix) -> Matrix:
    """By moments, with the weights of the earlier estimate."""
    weights = np.square(1 / (1 + earlier * means))
    excess = (weights * (np.square(values - means) - values)).sum(axis=0)
    return (excess / ((weights * np.square(means)).sum(axis=0) + 1)).clip(
        LEAST_DISPERSION, MOST_DISPERSION
    )


def thin_batches(batches: NDArray[np.intp], reference: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.bincount(batches, reference) < LEAST_IN_BATCH


def _levels(counts: Counts, model: Expectation, reference: NDArray[np.bool_]) -> Matrix:
    """Each batch's ratio of counts to expectation, under a gamma prior with the mean 1."""
    count = len(model.levels)
    is_thin = thin_batches(counts.batches, reference)
    found, expected = np.zeros((2, *model.levels.shape))
    for cells in counts.cut(np.flatnonzero(reference | is_thin[counts.batches])):
        means = model.means(counts, cells)
        weights = model.weights(means)
        members = indicator(counts.batches[cells], np.arange(len(cells)), (count, len(cells)))
        found += members @ (weights * counts.dense(cells))
        expected += members @ (weights * means)
    expected *= (found.sum(axis=0) + 0.5) / (expected.sum(axis=0) + 0.5)
    prior = SLOPE_DEVIATION**-2  # in counts
    return ((found + prior) / (expected + prior)).astype(np.float32)
