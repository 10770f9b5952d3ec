"""Which samples belong together, judged by their nearest neighbours in expression.

Distances are Euclidean, over the standard scores of the most variable genes. Two samples are
duplicates if each is much nearer to the other than to its further neighbours. A group lies among
other samples if its members' neighbours are often outside it. That tells an experiment's controls
from normal tissue, and the source sites of one TCGA project from those of another.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_matrix

from pertinfer.data.blocks import block_slices, submatrix
from pertinfer.preprocess.matrices import Floats
from pertinfer.stats.scaling import fit_scaling, standardised

Codes = NDArray[np.intp]

# The most genes that are compared, and the fewest among which near-identity is no accident.
MOST_GENES, LEAST_GENES = 2000, 50
NEIGHBOURS = 5
# Duplicates have at most this share of the squared distance to their last neighbours.
DUPLICATE_DISTANCE = 0.4
# A group lies among other samples if this share of its neighbours is outside it.
SHARE_OUTSIDE = 0.25
# A smaller group is never said to lie among others, since one stray sample would decide that.
LEAST_IN_GROUP = 3


class Neighbours(NamedTuple):
    """A row per sample and a column per neighbour, the nearest first."""

    samples: Codes
    squared_distances: Floats
    genes: int  # the number that were compared


def profiles(values: Floats) -> Floats:
    """Samples by the standardised most variable genes, from genes by samples."""
    deviations = fit_scaling(values, ddof=1).deviation
    chosen = np.argsort(-deviations, kind="stable")[:MOST_GENES]
    chosen = chosen[deviations[chosen] > 0]
    values = submatrix(values, chosen, np.arange(values.shape[1]))
    return standardised(values, ddof=1).T.astype(np.float32)


def nearest_neighbours(values: Floats) -> Neighbours:
    """Find the neighbours of each column of genes by samples."""
    scores = profiles(values)
    count, squares = len(scores), np.einsum("ij,ij->i", scores, scores)
    samples = np.empty((count, max(min(NEIGHBOURS, count - 1), 0)), np.intp)
    distances = np.empty(samples.shape)
    for block in block_slices(count, count) if samples.size else ():
        to_all = squares[block, None] + squares - 2 * scores[block] @ scores.T
        to_all[to_all < 1e-4 * squares[block, None]] = 0  # all that rounding leaves of a copy
        np.fill_diagonal(to_all[:, block], np.inf)
        for rank in range(samples.shape[1]):
            nearest = np.arange(len(to_all)), to_all.argmin(axis=1)
            samples[block, rank], distances[block, rank] = nearest[1], to_all[nearest]
            to_all[nearest] = np.inf
    return Neighbours(samples, distances, scores.shape[1])


def with_duplicates(patients: Codes, neighbours: Neighbours) -> Codes:
    """Merge the patients of near-identical samples."""
    samples, distances, genes = neighbours
    if genes < LEAST_GENES or len(samples) <= 2 * NEIGHBOURS:
        return patients
    limits = DUPLICATE_DISTANCE * distances[:, -1]
    first, rank = np.nonzero(distances <= np.minimum(limits[:, None], limits[samples]))
    return merged(patients, first, samples[first, rank])


def merged(patients: Codes, first: Codes, second: Codes) -> Codes:
    """Make one patient of each sample in `first` and its partner in `second`."""
    from scipy.sparse.csgraph import connected_components

    shape = (max(len(patients), patients.max() + 1),) * 2
    links = coo_matrix((np.ones(len(first)), (patients[first], patients[second])), shape)
    return connected_components(links, directed=False)[1][patients]


def lies_among_others(group: NDArray[np.bool_], neighbours: Neighbours) -> bool:
    """Whether these samples lie among the others, as normal tissue does not among tumours."""
    if group.sum() < LEAST_IN_GROUP:
        return False
    return bool((~group[neighbours.samples[group, 0]]).mean() >= SHARE_OUTSIDE)


def projects_of_sites(sites: Codes, neighbours: Neighbours) -> Codes:
    """Join TCGA's source sites, each of which serves one project, until all sets lie apart.

    Of the sets that lie among other samples, the one with the largest share of its neighbours in
    a single other set joins that set.
    """
    projects = sites
    while neighbours.samples.size:
        shares = np.zeros((projects.max() + 1,) * 2)
        np.add.at(shares, (projects[:, None], projects[neighbours.samples]), 1)
        shares /= shares.sum(axis=1, keepdims=True)
        np.fill_diagonal(shares, 0)
        shares[shares.sum(axis=1) < SHARE_OUTSIDE] = 0
        if not shares.any():
            break
        joining, joined = np.unravel_index(shares.argmax(), shares.shape)
        projects = pd.factorize(np.where(projects == joining, joined, projects), sort=True)[0]
    return projects
