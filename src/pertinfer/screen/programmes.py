"""Gene programmes: sets of genes that several targets move together.

The z-scores of targets by genes are modelled as a sum of sparse factors, each the product of the
targets' loadings and the genes' weights, plus effects that no other target has. Factors are found
one after another, from the strongest target down, and each is taken out before the next is sought.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.discoveries import Q_LEVEL
from pertinfer.stats.false_discovery import benjamini_hochberg

MOST_PROGRAMMES = 200
MEMBER_LEVEL = 0.001  # a target moves a programme below this q-value
LEAST_GENES = 3  # of a programme, or of a phenotype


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
        along = direction[genes] @ rest[genes]
        chance = max(float((direction[genes] @ plain[genes]).std()), 1)
        return direction, along, 2 * ndtr(-np.abs(along, dtype=float) / chance)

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
