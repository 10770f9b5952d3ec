"""Subtypes from IPAs: the filter, and clustering by uncentred correlation with centroid linkage."""

import logging

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.errors import InputError

logger = logging.getLogger(__name__)

# The paper's filter keeps an entity whose IPA is this large in this share of the samples.
LEAST_IPA = 0.25
LEAST_SHARE = 75 / 229
UNASSIGNED = 0
_SMALLEST_CLUSTER = 0.05  # share of the samples


def filter_ipa(
    ipa: pd.DataFrame, least_ipa: float = LEAST_IPA, least_share: float = LEAST_SHARE
) -> pd.DataFrame:
    """The rows whose absolute IPA exceeds `least_ipa` in at least that share of the samples."""
    return ipa[(ipa.abs() > least_ipa).mean(axis=1) >= least_share]


def centroid_merges(points: NDArray[np.floating]) -> list[tuple[int, int]]:
    """Join the clusters of rows whose centroids correlate most, until one is left.

    A merge is a pair of rows; the joint cluster goes on under the first. Uncentred correlation
    ignores scale, so the sums of the clusters stand for their centroids.
    """
    products = points.astype(float) @ points.T.astype(float)
    norms = np.sqrt(products.diagonal()).clip(np.finfo(float).eps)
    similarity = products / np.outer(norms, norms)
    np.fill_diagonal(similarity, -np.inf)
    alive = np.ones(len(points), bool)
    merges = []
    for _ in range(len(points) - 1):
        kept, joined = sorted(divmod(int(similarity.argmax()), len(points)))
        merges.append((kept, joined))
        alive[joined] = False
        products[kept] += products[joined]
        products[:, kept] += products[:, joined]
        norms[kept] = np.sqrt(max(products[kept, kept], np.finfo(float).eps))
        row = np.where(alive, products[kept] / (norms[kept] * norms), -np.inf)
        similarity[kept] = similarity[:, kept] = row
        similarity[joined] = similarity[:, joined] = similarity[kept, kept] = -np.inf
    return merges


def cluster_samples(ipa: pd.DataFrame, clusters: int) -> pd.Series:
    """Each sample's cluster, from 1, in the order of the tree.

    Centroid linkage joins outliers last, so the tree is cut at the highest level with this many
    clusters that are not tiny. The samples outside them are UNASSIGNED.
    """
    if len(ipa) < 2:
        raise InputError(
            f"{len(ipa)} entities pass the IPA filter. Lower `least_ipa` or `least_share`."
        )
    smallest = max(2, _SMALLEST_CLUSTER * ipa.shape[1])
    members = {sample: [sample] for sample in range(ipa.shape[1])}
    chosen: list[list[int]] = []
    for kept, joined in centroid_merges(ipa.to_numpy().T):
        members[kept] = members[kept] + members.pop(joined)
        large = [group for group in members.values() if len(group) >= smallest]
        if len(chosen) <= len(large) <= clusters:
            chosen = large
    if len(chosen) < clusters:
        logger.warning("The tree has only %d of the %d clusters asked for.", len(chosen), clusters)
    order = members[0]
    labels = np.full(len(order), UNASSIGNED)
    for label, group in enumerate(sorted(chosen, key=lambda group: order.index(group[0])), 1):
        labels[group] = label
    return pd.Series(labels[order], ipa.columns[order].rename("sample"), name="cluster")
