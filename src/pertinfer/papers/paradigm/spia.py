"""Signalling pathway impact analysis (Tarca et al. 2009), the method PARADIGM is compared with.

With dE the log fold changes of the changed genes, and B[i, j] the sign of the edge from j to i
over j's number of targets, the accumulated perturbation is tA = sum(B (I - B)^-1 dE). Edges into
complexes and families carry none.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csc_array, eye_array
from scipy.sparse.linalg import splu

from pertinfer.data.cohort import Cohort
from pertinfer.data.pathway import Pathway
from pertinfer.paradigm.significance import LEVEL
from pertinfer.preprocess.normalise import fit_normaliser
from pertinfer.stats.false_discovery import benjamini_hochberg
from pertinfer.stats.permutations import empirical_p, generator_of, shuffled
from pertinfer.stats.regression import ROUNDING

DRAWS = 2000  # of the null distribution of tA


def fold_changes(cohort: Cohort) -> pd.Series:
    """Each gene's log2 change from normals to tumours, or 0 unless a t-test has q ≤ LEVEL."""
    from scipy.stats import ttest_ind_from_stats

    expression = fit_normaliser(cohort).transform(cohort)
    groups = expression.loc[:, ~cohort.is_control], expression.loc[:, cohort.is_control]
    tumours, normals = ((x.mean(axis=1), x.std(axis=1), x.count(axis=1)) for x in groups)
    test = ttest_ind_from_stats(*(column.to_numpy() for column in (*tumours, *normals)))
    q_values = benjamini_hochberg(np.nan_to_num(test.pvalue, nan=1))
    return (tumours[0] - normals[0]).where(q_values <= LEVEL, 0)


def impact_weights(pathway: Pathway) -> NDArray[np.float64] | None:
    """What a fold change of 1 in each entity adds to tA, or None if I - B is singular."""
    at = {name: position for position, name in enumerate(pathway.entities)}
    edges = [
        (at[edge.source], at[edge.target], edge.sign if edge.symbol.startswith("-") else 0)
        for edge in pathway.interactions
    ]
    source, target, sign = np.array(edges, int).reshape(-1, 3).T
    shares = sign / np.bincount(source, minlength=len(at))[source]
    transposed = csc_array((shares, (source, target)), (len(at), len(at)))
    try:
        factors = splu(csc_array(eye_array(len(at)) - transposed))
    except RuntimeError:
        return None
    if np.abs(factors.U.diagonal()).min() < ROUNDING:
        return None
    return factors.solve(transposed.sum(axis=1))


def spia(pathways: Sequence[Pathway], changes: pd.Series, seed: int) -> pd.DataFrame:
    """Test each pathway for over-representation (pNDE), perturbation (pPERT) and both (pG)."""
    from scipy.stats import hypergeom

    changed = changes[changes != 0].to_numpy()
    rows = []
    for pathway in pathways:
        own = changes.reindex(pathway.genes).set_axis(pathway.proteins).dropna()
        hits = np.count_nonzero(own)
        p_nde = hypergeom.sf(hits - 1, len(changes), len(changed), len(own))
        total = p_pert = np.nan
        weights = impact_weights(pathway)
        if hits and weights is not None:
            weights = pd.Series(weights, list(pathway.entities))[own.index].to_numpy()
            rng = generator_of(pathway.name, seed)
            total, p_pert = _perturbation(weights, own.to_numpy(), changed, rng)
        product = max(p_nde * p_pert, np.finfo(float).tiny)
        combined = p_nde if np.isnan(p_pert) else product * (1 - np.log(product))
        rows.append((pathway.name, hits, total, p_nde, p_pert, combined))
    columns = ["pathway", "changed_genes", "tA", "pNDE", "pPERT", "pG"]
    return pd.DataFrame(rows, columns=columns).set_index("pathway")


def _perturbation(
    weights: NDArray[np.float64], own: NDArray, changed: NDArray, rng: np.random.Generator
) -> tuple[float, float]:
    """tA less its null median, and its two-sided p-value; none if nothing can accumulate."""
    if np.abs(weights).max() < ROUNDING:
        return 0.0, np.nan
    hits = np.count_nonzero(own)
    placed = shuffled(weights, DRAWS, rng)[:, :hits]
    null = (placed * rng.choice(changed, placed.shape)).sum(axis=1)
    total = weights @ own
    tail = min(float(empirical_p(sign * total, sign * null)) for sign in (1, -1))
    return total - np.median(null), min(1.0, 2 * tail)
