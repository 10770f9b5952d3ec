"""Which samples belong together: those of one patient, and those of one TCGA project.

Both are read from names where those tell, and otherwise from the expression.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_matrix

from pertinfer.preprocess.matrices import Floats, leading_components
from pertinfer.stats.scaling import fit_scaling, standardised
from pertinfer.threads import blocks

Codes = NDArray[np.intp]

MOST_GENES, LEAST_GENES = 2000, 50
# Two samples are twins if their squared distance is this share of that to their fifth neighbours.
TWIN_DISTANCE, NEIGHBOUR = 0.4, 5
SAMPLES_PER_BLOCK = 512
COMPONENTS = 30
# Two sets of sites are different projects if this share of each one's samples falls on its side.
SEPARATION = 0.85
LEAST_PER_SITE, LEAST_PER_PROJECT = 3, 10
# A group of this many samples mingles if this share of them lies nearest to a sample outside it.
LEAST_TO_MINGLE, MINGLING = 3, 0.25


def profiles(values: Floats) -> Floats:
    """Samples by the standardised most variable genes, from genes by samples."""
    deviations = fit_scaling(values, ddof=1).deviation
    chosen = np.argsort(-deviations, kind="stable")[:MOST_GENES]
    chosen = chosen[deviations[chosen] > 0]
    return standardised(values[chosen], ddof=1).T.astype(np.float32)


def with_twins(patients: Codes, profiles: Floats) -> Codes:
    """Merge the patients of near-identical samples."""
    if profiles.shape[1] < LEAST_GENES or len(profiles) <= 2 * NEIGHBOUR:
        return patients
    squares = np.einsum("ij,ij->i", profiles, profiles)
    usual, close = np.empty(len(profiles)), []
    for block in blocks(len(profiles), SAMPLES_PER_BLOCK):
        distances = squares[block, None] + squares - 2 * profiles[block] @ profiles.T
        usual[block] = np.partition(distances, NEIGHBOUR, axis=1)[:, NEIGHBOUR]
        limit = np.maximum(TWIN_DISTANCE * usual[block], 1e-4 * squares[block])
        rows, columns = np.nonzero(distances <= limit[:, None])
        close.append(np.stack([rows + block.start, columns]))
    first, second = np.hstack(close)
    if len(first) <= len(profiles):
        return patients
    count = len(profiles)
    near = coo_matrix((np.ones(len(first)), (first, second)), (count, count)).tocsr()
    return merged(patients, *near.multiply(near.T).nonzero())


def merged(patients: Codes, first: Codes, second: Codes) -> Codes:
    """Make one patient of each sample in `first` and its partner in `second`."""
    from scipy.sparse.csgraph import connected_components

    shape = (max(len(patients), patients.max() + 1),) * 2
    links = coo_matrix((np.ones(len(first)), (patients[first], patients[second])), shape)
    return connected_components(links, directed=False)[1][patients]


def mingle(group: NDArray[np.bool_], profiles: Floats) -> bool:
    """Whether these samples lie among the others, as normal tissue does not among tumours."""
    members = np.flatnonzero(group)
    if len(members) < LEAST_TO_MINGLE:
        return False
    members = members[:SAMPLES_PER_BLOCK]
    distances = np.einsum("ij,ij->i", profiles, profiles) - 2 * profiles[members] @ profiles.T
    distances[np.arange(len(members)), members] = np.inf
    return bool((~group[distances.argmin(axis=1)]).mean() >= MINGLING)


def projects_of_sites(sites: Codes, profiles: Floats) -> Codes:
    """A TCGA source site serves one project, so projects are sets of sites that lie apart."""
    if not profiles.size:
        return np.zeros_like(sites)
    places = profiles @ leading_components(profiles.T, COMPONENTS)
    projects, pending = np.zeros_like(sites), [np.arange(len(sites))]
    while pending:
        members = pending.pop()
        if (side := _split(pd.factorize(sites[members])[0], places[members])) is not None:
            projects[members[side]] = projects.max() + 1
            pending += [members[side], members[~side]]
    return projects


def _split(sites: Codes, places: Floats) -> NDArray[np.bool_] | None:
    """The cleanest cut between whole sites that starts from a leading component, if it is clean."""
    places, sizes = places - places.mean(axis=0), np.bincount(sites)
    best, chosen = SEPARATION, None
    for direction in np.linalg.svd(places, full_matrices=False)[2][:3]:
        height = places @ direction
        for _ in range(5):
            side = (np.bincount(sites, height) > 0)[sites]
            if side.all() or not side.any():
                break
            upper, lower = places[side].mean(axis=0), places[~side].mean(axis=0)
            height = (places - (upper + lower) / 2) @ (upper - lower)
        # A small site falls on its own side by construction.
        judged = sizes[sites] >= LEAST_PER_SITE
        parts = [(height > 0)[judged & side], (height <= 0)[judged & ~side]]
        if (
            min(map(len, parts)) >= LEAST_PER_PROJECT
            and (clean := min(float(part.mean()) for part in parts)) > best
        ):
            best, chosen = clean, side
    return chosen
