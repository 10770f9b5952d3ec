"""Gene programmes: sets of genes that several targets move together.

The z-scores of targets by genes are modelled as a sum of sparse factors, each the product of the
targets' loadings and the genes' weights, plus effects that no other target has. Factors are found
one after another, from the strongest target down, and each is taken out before the next is sought.
A later factor only corrects the earlier ones, so for the reader they are rotated by varimax
(Kaiser, 1958) into programmes that share no gene.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.discoveries import Q_LEVEL
from pertinfer.stats.false_discovery import benjamini_hochberg

MOST_PROGRAMMES = 200
MEMBER_LEVEL = 0.001  # a target moves a programme below this q-value
LEAST_GENES = 3  # of a programme, or of a phenotype
ROTATIONS, REGROUPINGS = 30, 3  # steps of varimax, and of the sorting of genes after it
SAME_PHENOTYPE = 0.8  # the correlation of shrunken effects


class Programmes(NamedTuple):
    """Most entries of both factors are zero."""

    loadings: Floats  # targets by programmes, as z-scores
    weights: Floats  # programmes by genes, each of unit length
    # Per target, the p-value for moving no programme that another target defines.
    p_values: Floats


def find_programmes(z: Floats, is_acting: NDArray[np.bool_], plain: Floats) -> Programmes:
    """z: targets by genes, without their own transcripts.

    is_acting: the targets whose effects are sure, from which a search starts.
    plain: unperturbed cells by genes, standardised. Genes that vary together in those also do so by
        chance in a target's cells, which a loading must exceed.
    """
    rest, plain = np.array(z.T, order="C"), np.ascontiguousarray(plain.T)
    loadings: list[Floats] = []
    weights: list[Floats] = []
    least, searches = np.ones(len(z)), 0

    def members_along(profile: Floats) -> tuple[Floats, Floats, Floats]:
        genes = np.flatnonzero(benjamini_hochberg(2 * ndtr(-np.abs(profile))) < Q_LEVEL)
        direction = np.zeros_like(profile)
        if len(genes) >= LEAST_GENES:
            direction[genes] = profile[genes] / np.linalg.norm(profile[genes])
        return direction, *_along(direction, rest, plain)

    strongest = np.argsort(-np.square(z).sum(axis=1), kind="stable")
    # A target is tried twice, since it may move two programmes.
    for first in np.tile(strongest[is_acting[strongest]], 2):
        direction, along, p_values = members_along(rest[:, first])
        if not direction.any() or len(weights) == MOST_PROGRAMMES:
            continue
        p_values[first], searches = 1, searches + 1
        least = np.minimum(least, p_values)
        is_member = benjamini_hochberg(p_values) < MEMBER_LEVEL
        if not is_member.any():
            continue
        is_member[first] = True
        loading = along * is_member
        direction, along, p_values = members_along(rest @ loading / np.linalg.norm(loading))
        if direction.any():
            loading = along * (is_member | (benjamini_hochberg(p_values) < MEMBER_LEVEL))
            genes = np.flatnonzero(direction)
            rest[genes] -= np.outer(direction[genes], loading)
            loadings.append(loading)
            weights.append(direction)
    shapes = (-1, len(z)), (-1, z.shape[1])
    found = np.reshape(loadings, shapes[0]).T, np.reshape(weights, shapes[1])
    return Programmes(*found, np.minimum(least * max(searches, 1), 1))


def _along(direction: Floats, z: Floats, plain: Floats) -> tuple[Floats, Floats]:
    """Give each target's z-score along a direction, and its p-value. Genes are in the rows."""
    genes = np.flatnonzero(direction)
    along = direction[genes] @ z[genes]
    chance = max(float((direction[genes] @ plain[genes]).std()), 1)
    return along, 2 * ndtr(-np.abs(along, dtype=float) / chance)


def rotated(factors: Programmes, z: Floats, plain: Floats) -> Programmes:
    """Give programmes that share no gene, the strongest first, from the factors' genes and targets.

    Each gene starts in the rotated factor on which it weighs most. Then, in turn, the targets are
    measured along each programme, and each gene joins the one whose targets explain it best.
    """
    if not len(factors.weights):
        return factors
    used = np.flatnonzero(factors.weights.any(axis=0))
    is_known = factors.loadings.any(axis=1, keepdims=True)
    z, plain = np.ascontiguousarray((z * is_known).T[used]), plain.T[used]
    directions = _unit(_largest(_varimax(np.linalg.qr(factors.weights.T[used].astype(float))[0])))
    for _ in range(REGROUPINGS):
        along, p_values = np.transpose([_along(own, z, plain) for own in directions.T], (1, 2, 0))
        loadings = along * (benjamini_hochberg(p_values) < MEMBER_LEVEL)
        profiles = z @ _unit(loadings)
        is_changed = benjamini_hochberg(2 * ndtr(-np.abs(profiles))) < MEMBER_LEVEL
        directions = _unit(_largest(profiles) * is_changed)
    order = np.argsort(-np.square(loadings).sum(axis=0), kind="stable")
    order = order[np.count_nonzero(directions, axis=0)[order] >= LEAST_GENES]
    weights = np.zeros((len(order), factors.weights.shape[1]))
    weights[:, used] = directions.T[order]
    return Programmes(loadings[:, order], weights, factors.p_values)


def _largest(values: Floats) -> Floats:
    """Keep only each row's largest entry."""
    return values * (np.arange(values.shape[1]) == np.abs(values).argmax(axis=1)[:, None])


def _unit(columns: Floats) -> Floats:
    return (columns / np.linalg.norm(columns, axis=0).clip(1e-12)).astype(np.float32)


def _varimax(basis: Floats) -> Floats:
    """Turn orthonormal columns so that their squared entries vary as much as they can."""
    turned = basis
    for _ in range(ROTATIONS):
        squares = np.square(turned)
        left, _, right = np.linalg.svd(basis.T @ (turned * (squares - squares.mean(axis=0))))
        turned = basis @ (left @ right)
    return turned


def predict_from_others(z: Floats, loadings: Floats) -> tuple[Floats, Floats]:
    """Each target's z-scores as the other targets predict them; and per target, the noise in that.

    Each gene is regressed on the loadings, with the target left out in closed form.
    """
    loadings = loadings.astype(float)
    products = loadings.T @ loadings
    solved = np.linalg.solve(products + np.eye(len(products)), loadings.T).T
    leverage = (solved * loadings).sum(axis=1, keepdims=True)
    noise = (solved @ products * solved).sum(axis=1, keepdims=True) - leverage**2
    predicted, rows = np.zeros_like(z), np.flatnonzero(leverage)
    own = z[rows].astype(float)
    fitted = solved[rows] @ (loadings[rows].T @ own)
    predicted[rows] = (fitted - leverage[rows] * own) / (1 - leverage[rows])
    return predicted, (np.sqrt(noise.clip(0)) / (1 - leverage)).astype(np.float32)


def programme_tables(
    programmes: Programmes, cells: pd.Series, errors: Floats, genes: pd.Index
) -> dict[str, pd.DataFrame]:
    """A programme's genes change as in the target that moves it most, whose `strength` is 1.

    The strongest targets and the clearest genes come first.
    cells: by target, their number. errors: targets by genes, of the log2 fold changes.
    """
    loadings, weights, _ = programmes
    is_shared = np.count_nonzero(loadings, axis=0) > 1
    loadings, weights = loadings[:, is_shared], weights[is_shared]
    sizes = loadings / np.sqrt(cells.to_numpy()[:, None])
    numbers, first = np.arange(len(weights)), np.abs(sizes).argmax(axis=0)
    changes = weights * loadings[first, numbers][:, None] * errors[first]

    def rows(ranks: Floats, key: str, names: pd.Index, **values: Floats) -> pd.DataFrame:
        own = programmes, places = np.nonzero(ranks)
        table = pd.DataFrame({"programme": programmes + 1, key: names[places]})
        table = table.assign(**{name: matrix[own].astype(float) for name, matrix in values.items()})
        return table.iloc[np.lexsort((-np.abs(ranks[own]), programmes))]

    strengths = (sizes / sizes[first, numbers]).T
    tables = {
        "programme_targets": rows(strengths, "gene", cells.index, strength=strengths),
        "programme_genes": rows(weights, "e_gene", genes, log2_fold_change=changes),
    }
    return {name: table.reset_index(drop=True) for name, table in tables.items()}


def phenotype_groups(names: pd.Index, effects: Floats, changed: np.ndarray) -> list[str]:
    """Targets with one phenotype are named after the strongest of them; empty for one without.

    effects: shrunken, in standard errors. A group takes the targets that match its first.
    """
    groups, lengths = np.full(len(names), "", dtype=object), np.linalg.norm(effects, axis=1)
    order = np.argsort(-lengths, kind="stable")
    free = order[changed[order].sum(axis=1) >= LEAST_GENES]
    directions = effects[free] / lengths[free, None]
    is_alike, is_left = directions @ directions.T >= SAME_PHENOTYPE, np.ones(len(free), bool)
    while is_left.any():
        first = is_left.argmax()
        groups[free[is_left & is_alike[first]]] = names[free[first]]
        is_left &= ~is_alike[first]
    return groups.tolist()
