"""DawnRank (Hou and Ma, Genome Medicine 2014): a gene ranks high if its targets are deregulated.

With f a tumour's differential expression and deg the number of a gene's regulators,

    r_j = (1 − d_j) f_j + d_j Σ r_i / deg_i  over the targets i of j,   d_j = deg_j / (deg_j + μ).

It learns nothing from labels, so it stands outside `predict`.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from pertinfer.errors import InputError, examples
from pertinfer.stats.scaling import standardised

MU = 3.0  # μ in the formula above
# Iterate until no tumour's ranks, which start with a sum of one, move by more than this in all.
_TOLERANCE = 1e-8


def differential_expression(tumours: pd.DataFrame, normals: pd.DataFrame) -> pd.DataFrame:
    """Absolute differences of log expression from the normals' mean, standardised per tumour."""
    differences = tumours.sub(normals.mean(axis=1), axis=0)
    scores = standardised(differences.to_numpy(float).T, ddof=1).T
    return pd.DataFrame(np.abs(scores), differences.index, differences.columns)


def dawnrank(differential: pd.DataFrame, edges: pd.DataFrame) -> pd.DataFrame:
    """Scores of genes by tumours. Edges (`source`, `target`) of other genes are ignored."""
    genes = differential.index
    ends = np.array([genes.get_indexer(edges[end]) for end in ("source", "target")])
    sources, targets = np.unique(ends[:, (ends >= 0).all(axis=0)], axis=1)
    if not len(sources):
        raise InputError(
            f"No edge of DawnRank's network ({examples(edges['source'].unique())}) joins two "
            f"measured genes ({examples(genes)}). Use the same gene symbols in both."
        )
    degrees = np.bincount(targets, minlength=len(genes))
    damping = degrees / (degrees + MU)
    steps = csr_matrix((damping[sources] / degrees[targets], (sources, targets)), (len(genes),) * 2)
    ranks = (differential / differential.sum()).fillna(0).to_numpy(dtype=float)
    own = (1 - damping[:, None]) * ranks
    # Every column of `steps` sums to less than one, so this converges.
    while np.abs((updated := own + steps @ ranks) - ranks).sum(axis=0).max() > _TOLERANCE:
        ranks = updated
    return pd.DataFrame(updated, genes, differential.columns)


def percentiles(scores: pd.DataFrame) -> pd.DataFrame:
    """Each gene's place among its tumour's scores, between 0 and 1."""
    return scores.rank() / (len(scores) + 1)
