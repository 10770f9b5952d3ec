"""Which cells responded to their guide, from signatures that did not see them.

A target's signature is its shrunken mean effect, helped by targets with like effects, and read
against the programmes that unperturbed cells vary in. The work has three steps, so that the targets
can be taken in pieces: the background, each piece's patterns, and each piece's scores.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from pertinfer.nempi.effects import shrinkage
from pertinfer.nempi.effects.response_mixture import responding
from pertinfer.preprocess.matrices import Floats, leading_components
from pertinfer.threads import blocks

Cells = NDArray[np.intp]
Matrix = NDArray[np.float32]
# Gives cells by genes: residuals of about unit variance.
Reader = Callable[[Cells], Matrix]

FOLDS, CELLS_PER_BLOCK = 5, 256
SAMPLED_CELLS, PROGRAMMES, CELLS_PER_PROGRAMME = 4000, 40, 50
ENOUGH_UNPERTURBED = 500  # cells, to show the programmes by themselves
NEIGHBOURS, LEAST_LIKENESS = 5, 0.3
# Cells respond if their mean score lies this many standard errors out. Each pair of cells meets
# twice in cross-validation, so this is the one-sided level of 0.1%.
LEAST_Z = 3.1 * np.sqrt(2)
# It takes less where a test of its genes shows, below this p-value, that a target has effects.
LEAST_Z_WITH_EFFECTS, SURE_EFFECTS = 2.0, 0.001
DEPTH_POWER = 0.2  # a response shows better in a deeply sequenced cell


class Responses(NamedTuple):
    # Per given row: the probability of a response, and its size where a typical one has 1.
    probability: Floats
    strength: Floats
    # Per target: the share of its cells that responded, and the evidence that any did.
    share: Floats
    z: Floats
    # Targets by some unperturbed cells: the strengths that those would be given.
    unperturbed: Floats


class Whitener(NamedTuple):
    """Turns effects into discriminants, under a covariance of a few programmes and noise."""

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


class Patterns(NamedTuple):
    """Some targets' effects, as folds by targets by genes, each without that fold's cells."""

    targets: NDArray[np.intp]  # their numbers, ascending
    z: Matrix
    alone: Matrix  # shrunk without the help of other targets
    sizes: Floats  # folds by targets

    def signal(self, fold: int) -> Floats:
        return np.square(self.alone[fold]).sum(axis=1) * self.sizes[fold]


class Teachers(NamedTuple):
    """The targets with clear effects in one fold, which help those that resemble them."""

    targets: NDArray[np.intp]
    directions: Matrix


def find_responses(
    read: Reader,
    rows: pd.DataFrame,
    reference: Cells,
    log_depths: Floats,
    ranks: NDArray[np.intp],
    p_values: Floats,
) -> Responses:
    """rows: `cell`, `target` (numbered from 0) and `guide`, with no pair of the first two twice.

    reference: the unperturbed cells; if it holds a target's own cells, those are left out for it.
    log_depths: of all cells, centred.
    ranks: all cells in a random order, which deals the folds and draws the samples.
    p_values: per target, for having no effect on any gene.
    """
    background = fit_background(read, rows["cell"].to_numpy(), reference, log_depths, ranks)
    patterns = measure_patterns(read, rows, np.arange(len(p_values)), background)
    return score_cells(read, rows, patterns, find_teachers(patterns), background, p_values)


def fit_background(
    read: Reader, targeted: Cells, reference: Cells, log_depths: Floats, ranks: NDArray[np.intp]
) -> Background:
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


def measure_patterns(
    read: Reader, rows: pd.DataFrame, targets: NDArray[np.intp], background: Background
) -> Patterns:
    """rows: those of `targets`."""
    groups, shape = targets.searchsorted(rows["target"]), (len(targets), background.means.shape[1])
    z, sizes = _fold_means(read, rows["cell"].to_numpy(), groups, background.folds, shape)
    sizes = 1 / (1 / sizes + 1 / background.sizes[:, None])
    z -= background.means[:, None]
    z *= np.sqrt(sizes)[..., None]
    alone = [
        shrinkage.shrunken_effects(shrinkage.Contrasts(*one)) for one in zip(z, sizes, strict=True)
    ]
    return Patterns(targets, z, np.array(alone), sizes)


def find_teachers(patterns: Patterns) -> list[Teachers]:
    """Per fold."""
    found = []
    for fold in range(FOLDS):
        is_clear = patterns.signal(fold) > LEAST_Z**2
        effects = patterns.alone[fold, is_clear]
        lengths = np.linalg.norm(effects, axis=1, keepdims=True)
        found.append(Teachers(patterns.targets[is_clear], effects / lengths))
    return found


def pool_teachers(pieces: Iterable[list[Teachers]]) -> list[Teachers]:
    folds = zip(*pieces, strict=True)
    return [Teachers(*map(np.concatenate, zip(*fold, strict=True))) for fold in folds]


def score_cells(
    read: Reader,
    rows: pd.DataFrame,
    patterns: Patterns,
    teachers: Sequence[Teachers],
    background: Background,
    p_values: Floats,
) -> Responses:
    """Of the targets of `patterns`, whose `rows` and `p_values` these are."""
    cells, targets = rows["cell"].to_numpy(), patterns.targets.searchsorted(rows["target"])
    signatures = np.array(
        [background.whiten(_shrunken(patterns, fold, teachers[fold])) for fold in range(FOLDS)]
    )
    scores, null = _scores(read, cells, targets, signatures, background)
    found = Responses._make([*np.zeros((2, len(rows))), *np.zeros((2, len(null))), null])
    guides = rows["guide"].to_numpy()
    for target, own in pd.Series(targets).groupby(targets).indices.items():
        plain = null[target, ~np.isin(background.sample, cells[own])]
        if len(plain) < FOLDS or not plain.std():
            continue
        centre, spread = plain.mean(), plain.std()
        standard, null[target] = (scores[own] - centre) / spread, (null[target] - centre) / spread
        found.z[target] = standard.mean() / np.sqrt(1 / len(own) + 1 / len(plain))
        if found.z[target] >= (
            LEAST_Z_WITH_EFFECTS if p_values[target] < SURE_EFFECTS else LEAST_Z
        ):
            reach = np.exp(DEPTH_POWER * background.log_depths[cells[own]])
            found.probability[own], shift = responding(
                standard, reach / reach.mean(), (plain - centre) / spread, guides[own]
            )
            found.strength[own], null[target] = standard / shift, null[target] / shift
            found.share[target] = found.probability[own].mean()
    return found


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
    return (by_fold.sum(axis=0) - by_fold) / sizes[..., None], sizes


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
    rank = max(min(PROGRAMMES, len(values) // CELLS_PER_PROGRAMME, values.shape[1] // 4), 1)
    basis = leading_components(values.T, rank)
    _, sizes, rotation = np.linalg.svd(values @ basis, full_matrices=False)
    # The largest variance that noise alone would give a component.
    noise = (1 + np.sqrt(values.shape[1] / len(values))) ** 2
    damping = 1 - 1 / np.maximum(sizes**2 / len(values) - noise + 1, 1)
    return Whitener(deviations, basis @ rotation.T, damping)


def _shrunken(patterns: Patterns, fold: int, teachers: Teachers) -> Floats:
    """What a target's nearest neighbours explain of its effects is kept; the rest is shrunk."""
    z, effects, sizes = patterns.z[fold], patterns.alone[fold].copy(), patterns.sizes[fold]
    overlaps = z @ teachers.directions.T
    overlaps[patterns.targets[:, None] == teachers.targets] = 0
    least = np.maximum(LEAST_LIKENESS * np.sqrt(patterns.signal(fold)), 3)
    is_like = np.abs(overlaps) > least[:, None]
    for row in np.flatnonzero(is_like.any(axis=1)):
        nearest = np.argsort(-np.abs(overlaps[row]))[: min(NEIGHBOURS, is_like[row].sum())]
        near = teachers.directions[nearest]
        prior = len(near) / np.square(overlaps[row]).max()
        shared = np.linalg.solve(near @ near.T + prior * np.eye(len(near)), near @ z[row]) @ near
        rest = shrinkage.shrunken_effects(
            shrinkage.Contrasts((z[row] - shared)[None], sizes[row, None])
        )
        effects[row] = shared / np.sqrt(sizes[row]) + rest[0]
    return effects
