"""Which cells responded to their guide, from signatures that did not see them.

A target's signature is its shrunken effects, measured without a fifth of its cells, and turned into
a linear discriminant under a low-rank covariance of the unperturbed cells. It scores the cells that
were left out, and unperturbed ones; `response_mixture.py` turns the scores into probabilities.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from pertinfer.preprocess.matrices import Floats, leading_components
from pertinfer.screen import shrinkage
from pertinfer.screen.response_mixture import responding
from pertinfer.threads import blocks

Cells = NDArray[np.intp]
Matrix = NDArray[np.float32]
# Gives cells by genes: residuals of about unit variance.
Reader = Callable[[Cells], Matrix]

FOLDS, CELLS_PER_BLOCK = 5, 256
SAMPLED_CELLS, SHOWN_CELLS = 4000, 300  # of the unperturbed ones: that are scored, and kept
COMPONENTS, CELLS_PER_COMPONENT = 40, 50  # of their variation
ENOUGH_UNPERTURBED = 500  # cells, to estimate those components from them alone
DEPTH_POWER = 0.2  # a response shows better in a deeply sequenced cell


class Expected(NamedTuple):
    """What the tests of all targets say of each one."""

    acts: NDArray[np.bool_]  # on other genes, or on its own transcript
    least_share: Floats  # of responding cells, that its fold changes imply
    # Targets by the signature genes. Values that are no counts have no tests, and so neither.
    errors: Floats | None = None
    prior: shrinkage.Prior | None = None


class Responses(NamedTuple):
    # Per given row: the probability of a response, and its size where a typical one has 1.
    probability: Floats
    strength: Floats
    # Targets by three: the share of cells that responded, and the ends of its 95% interval.
    shares: Floats
    # Targets by some unperturbed cells: the strengths that those would be given.
    unperturbed: Floats


class Whitener(NamedTuple):
    """Turns effects into discriminants, under a covariance of a few components and noise."""

    deviations: Floats
    basis: Floats
    damping: Floats

    def __call__(self, effects: Floats) -> Matrix:
        scaled = effects / self.deviations
        directions = (scaled - scaled @ self.basis * self.damping @ self.basis.T) / self.deviations
        directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-12
        return directions.astype(np.float32, copy=False)


class Background(NamedTuple):
    """What all targets share."""

    folds: NDArray[np.intp]  # of all cells
    log_depths: Floats
    whiten: Whitener
    # Of the reference cells outside each fold.
    means: Matrix
    sizes: Floats
    # Some of them, and their residuals.
    sample: Cells
    residuals: Matrix


def fit_background(
    read: Reader, targeted: Cells, reference: Cells, log_depths: Floats, ranks: NDArray[np.intp]
) -> Background:
    """ranks: all cells in a random order, which deals the folds and draws the samples."""

    def sample_of(cells: Cells) -> tuple[Cells, Matrix]:
        cells = cells[np.argsort(ranks[cells])[:SAMPLED_CELLS]]
        parts = blocks(len(cells), CELLS_PER_BLOCK) or [slice(0)]
        return cells, np.concatenate([read(cells[part]) for part in parts])

    folds, (sample, residuals) = ranks % FOLDS, sample_of(reference)
    is_enough = len(reference) >= ENOUGH_UNPERTURBED
    whiten = _whitener(residuals if is_enough else sample_of(np.union1d(targeted, reference))[1])
    groups, shape = np.zeros_like(reference), (1, len(whiten.deviations))
    means, sizes = _fold_means(read, reference, groups, folds, shape)
    return Background(folds, log_depths, whiten, means[:, 0], sizes[:, 0], sample, residuals)


def score_cells(
    read: Reader, rows: pd.DataFrame, expected: Expected, background: Background
) -> Responses:
    """rows: `cell`, `guide` and `target`, with no cell twice for one target.

    A target that does not act gets the share 0, with an interval from 0 to 1.
    """
    numbers, shown = np.unique(rows["target"]), min(SHOWN_CELLS, len(background.sample))
    shares = np.tile([0.0, 0.0, 1.0], (len(numbers), 1))
    unperturbed = np.zeros((len(numbers), shown), np.float32)
    found = Responses(np.zeros(len(rows)), np.zeros(len(rows)), shares, unperturbed)
    acting, used = numbers[expected.acts[numbers]], np.flatnonzero(expected.acts[rows["target"]])
    if not len(acting):
        return found
    cells, guides = rows["cell"].to_numpy()[used], pd.factorize(rows["guide"])[0][used]
    targets = acting.searchsorted(rows["target"].to_numpy()[used])
    signatures = _signatures(read, cells, targets, expected, acting, background)
    scores, null = _scores(read, cells, targets, signatures, background)
    for target, own in pd.Series(targets).groupby(targets).indices.items():
        plain = null[target, ~np.isin(background.sample, cells[own])]
        if len(plain) < FOLDS or not plain.std():
            continue
        centre, spread, row = plain.mean(), plain.std(), numbers.searchsorted(acting[target])
        standard = (scores[own] - centre) / spread
        reach = np.exp(DEPTH_POWER * background.log_depths[cells[own]])
        found.probability[used[own]], shift, found.shares[row] = responding(
            standard,
            reach / reach.mean(),
            (plain - centre) / spread,
            guides[own],
            expected.least_share[acting[target]],
        )
        found.strength[used[own]] = standard / shift
        found.unperturbed[row] = (null[target, :shown] - centre) / spread / shift
    return found


def _signatures(
    read: Reader,
    cells: Cells,
    targets: NDArray[np.intp],
    expected: Expected,
    numbers: NDArray[np.intp],
    background: Background,
) -> Matrix:
    """Folds by the targets `numbers` by genes, each from the cells outside that fold."""
    shape = len(numbers), background.means.shape[1]
    means, sizes = _fold_means(read, cells, targets, background.folds, shape)
    roots = np.sqrt(1 / sizes + 1 / background.sizes[:, None]).astype(np.float32)[..., None]
    units = roots * background.whiten.deviations  # the standard errors of the mean residuals
    for fold, unit in enumerate(units):
        changes = means[fold] - background.means[fold]
        if expected.errors is None or expected.prior is None:
            errors, prior = unit, shrinkage.plain_prior(changes, unit)
        else:
            errors = expected.errors[numbers] * np.float32(np.sqrt(FOLDS / (FOLDS - 1)))
            changes, prior = changes / unit * errors, expected.prior.take(numbers)
        shrunk = shrinkage.posterior(changes, errors, prior, with_signs=False)[0]
        means[fold] = background.whiten(shrunk / errors * unit)
    return means


def _fold_means(
    read: Reader,
    cells: Cells,
    groups: NDArray[np.intp],
    folds: NDArray[np.intp],
    shape: tuple[int, int],
) -> tuple[Matrix, Floats]:
    """Folds by groups by genes: the means of the cells outside the fold; and their numbers."""
    used, places = np.unique(cells, return_inverse=True)
    entries = np.ones(len(cells), np.float32), (places, folds[cells] * shape[0] + groups)
    members = csr_matrix(entries, (len(used), FOLDS * shape[0]))
    sums = np.zeros((FOLDS * shape[0], shape[1]), np.float32)
    for part in blocks(len(used), CELLS_PER_BLOCK):
        own = members[part]
        present = np.unique(own.indices)
        sums[present] += own[:, present].T @ read(used[part])
    by_fold, sizes = sums.reshape(FOLDS, *shape), np.ravel(members.sum(axis=0)).reshape(FOLDS, -1)
    sizes = np.maximum(sizes.sum(axis=0) - sizes, 1e-3)
    return (by_fold.sum(axis=0) - by_fold) / sizes[..., None].astype(np.float32), sizes


def _scores(
    read: Reader,
    cells: Cells,
    targets: NDArray[np.intp],
    signatures: Matrix,
    background: Background,
) -> tuple[Floats, Matrix]:
    """Of each cell for its target; and targets by the sampled unperturbed cells."""
    folds, order = background.folds[cells], np.argsort(cells, kind="stable")
    offsets = np.einsum("ftg,fg->ft", signatures, background.means)
    scores = -offsets[folds, targets].astype(float)
    for part in blocks(len(order), CELLS_PER_BLOCK):
        own = order[part]
        distinct, places = np.unique(cells[own], return_inverse=True)
        values = read(distinct) if len(distinct) == len(own) else read(distinct)[places]
        scores[own] += np.einsum("cg,cg->c", values, signatures[folds[own], targets[own]])
    null = np.zeros((signatures.shape[1], len(background.sample)), np.float32)
    for fold in range(FOLDS):
        inside = background.folds[background.sample] == fold
        null[:, inside] = signatures[fold] @ background.residuals[inside].T - offsets[fold, :, None]
    return scores, null


def _whitener(values: Matrix) -> Whitener:
    values = values - values.mean(axis=0)
    deviations = values.std(axis=0).clip(0.2)
    values /= deviations
    rank = max(min(COMPONENTS, len(values) // CELLS_PER_COMPONENT, values.shape[1] // 4), 1)
    basis = leading_components(values.T, rank)
    _, sizes, rotation = np.linalg.svd(values @ basis, full_matrices=False)
    # The largest variance that noise alone would give a component.
    noise = (1 + np.sqrt(values.shape[1] / len(values))) ** 2
    damping = 1 - 1 / np.maximum(sizes**2 / len(values) - noise + 1, 1)
    return Whitener(deviations, basis @ rotation.T, damping)
