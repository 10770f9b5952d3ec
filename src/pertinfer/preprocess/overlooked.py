"""Name the columns that are not held fixed, though they go with both labels and expression.

Each column is turned into groups, and must pass two tests beyond what is held fixed. Some label
must be commoner or rarer in one of its groups, by a score test and by Fisher's exact test. Beyond
those labels, a group must also shift one of the expression's leading principal components.
"""

import logging
from collections.abc import Callable, Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, sparray
from scipy.special import ndtr

from pertinfer.data.blocks import submatrix
from pertinfer.data.cohort import CONTROL, Cohort
from pertinfer.data.types import Assay
from pertinfer.errors import examples
from pertinfer.io.tables.meanings import MOST_CODES, groups_of
from pertinfer.preprocess.cell_groups import restates
from pertinfer.preprocess.confounders import Confounders
from pertinfer.preprocess.matrices import Floats, leading_components
from pertinfer.preprocess.reference import evenly
from pertinfer.preprocess.relatives import Codes, profiles
from pertinfer.stats.regression import (
    adjusted_slopes,
    orthonormal_basis,
    residuals,
)

LEVEL = 0.05  # at most this share of runs names a column that has nothing to do with the labels
# Bounds on the work: the groups of a column, and the samples and labels in the test of expression.
MOST_GROUPS, MOST_SAMPLES, MOST_LABELS = 200, 2000, 50
COMPONENTS = 10  # the principal components that are tested
_USED_IN_CELLS = ("guide", "depth")
# From the places of some samples, their expression as genes by samples.
Expression = Callable[[NDArray[np.intp]], Floats]


def warn_beside(
    held: Confounders,
    cohort: Cohort,
    expression: pd.DataFrame,
    genes: Collection[str],
    used: Collection[str] = (),
) -> None:
    """Warn of the cohort's columns but the `used` ones, in the samples that `held` describes."""
    samples, values = held.table.index, expression.to_numpy()
    places = expression.columns.map(str).get_indexer(samples)
    columns = cohort.samples.drop(columns=[*held.names, *used], errors="ignore")
    warn_of_overlooked(
        columns.set_axis(columns.index.map(str)).reindex(samples),
        cohort.labels.astype({"sample": str}),
        genes,
        held.design,
        lambda chosen: submatrix(values, np.arange(len(values)), places[chosen]),
        cohort.assay,
    )


def warn_of_overlooked(
    columns: pd.DataFrame,
    labels: pd.DataFrame,
    genes: Collection[str],
    design: Floats | sparray,
    expression: Expression,
    assay: Assay,
) -> None:
    """Warn of overlooked columns by their headings. `design` has a row per row of `columns`."""
    if assay != "bulk":
        columns = columns.drop(columns=list(_USED_IN_CELLS), errors="ignore")
    if names := overlooked(columns, labels, genes, design, expression):
        logging.getLogger(__name__).warning(
            "These columns go with both the labels and the expression, and are not held fixed: "
            "%s. Such a column can pass for a gene's effect. Unless it is a consequence of the "
            "perturbation, name it with --adjust-for.",
            examples(names, 12),
        )


def overlooked(
    columns: pd.DataFrame,
    labels: pd.DataFrame,
    genes: Collection[str],
    design: Floats | sparray,
    expression: Expression,
) -> list[str]:
    """The columns that go with a gene's labels and, beyond those, with the expression.

    Both tests are beyond the design, and have Bonferroni's correction for all that is tried.
    """
    if columns.empty:
        return []
    labels = labels[labels["sample"].isin(columns.index)]
    # Where the labels list more than one gene's carriers, the other samples were not assayed.
    rows = np.flatnonzero(columns.index.isin(labels["sample"]) | (labels["gene"].nunique() < 2))
    is_carried = labels["gene"].isin(genes) & (labels["gene"] != CONTROL)
    labels = labels[is_carried & (labels.get("weight", 1) > 0)].drop_duplicates(["sample", "gene"])
    if labels.empty:
        return []
    carriers = columns.index[rows].get_indexer(labels["sample"])
    carried = _indicators(carriers, pd.factorize(labels["gene"])[0], len(rows))
    first, held = carried.argmax(axis=1) + (carried.sum(axis=1) > 0), csr_array(design)[rows]
    inverse = np.linalg.pinv((held.T @ held).toarray(), 1e-10, hermitian=True)
    chosen, places, names = evenly(len(rows), MOST_SAMPLES), None, []
    for name, cells in columns.items():
        codes = _groups(cells.iloc[rows])
        if not 0 < codes.max() < min(MOST_GROUPS, len(rows) / 2):
            continue
        groups = _indicators(np.arange(len(rows)), codes, len(rows))
        level = LEVEL / columns.shape[1] / groups.shape[1]
        tied = _tied_labels(carried, groups, held, inverse, level / carried.shape[1])
        if not len(tied) or restates(codes, first):
            continue
        if places is None:
            places = _leading(expression(rows[chosen]), held[chosen].toarray())
        beside = np.hstack([held[chosen].toarray(), carried[chosen][:, tied].toarray()])
        if _least_p_value(groups[chosen].toarray(), places, beside) < level / COMPONENTS:
            names.append(str(name))
    return names


def _groups(cells: pd.Series) -> Codes:
    """Number the groups of any column. Measurements are cut in thirds, and gaps are a group."""
    if cells.dtype.kind not in "iuf":
        codes, distinct = pd.factorize(cells)
        numbers = pd.to_numeric(pd.Series([*distinct, None], dtype=object), errors="coerce")
        if numbers.nunique() > max(MOST_CODES, len(distinct) / 2):
            cells = pd.Series(numbers.to_numpy(float)[codes])
        elif len(distinct) > 2 * MOST_GROUPS:
            return codes
        else:
            cells = groups_of(cells)
    if cells.dtype.kind in "iuf" and cells.nunique() > 2 * MOST_CODES:
        cells = np.ceil(3 * cells.rank(pct=True))
    return pd.factorize(cells, use_na_sentinel=False)[0]


def _indicators(rows: Codes, codes: Codes, count: int) -> csr_array:
    return csr_array((np.ones(len(rows)), (rows, codes)), (count, codes.max() + 1))


def _tied_labels(
    carried: csr_array, groups: csr_array, held: csr_array, inverse: Floats, level: float
) -> Codes:
    """The labels that are commoner or rarer in some group, the clearest first.

    A score test holds the design fixed. It errs for rare labels in small groups, so Fisher's exact
    test must agree.
    """
    count, both = carried.shape[0], (carried.T @ groups).toarray()
    sizes = [part.sum(axis=0) for part in (carried, groups)]
    sums = [(part.T @ held).toarray() for part in (carried, groups)]
    left = [size - (s @ inverse * s).sum(axis=1) for size, s in zip(sizes, sums, strict=True)]
    variances = np.outer(*(part.clip(1e-3) for part in left)) / max(count - held.shape[1], 1)
    p_values = 2 * ndtr(-np.abs(both - sums[0] @ inverse @ sums[1].T) / np.sqrt(variances))
    label, group = np.nonzero(p_values < level)
    if not len(label):
        return label
    from scipy.stats import hypergeom

    order = np.argsort(p_values[label, group], kind="stable")[: 4 * MOST_LABELS]
    label, group = label[order], group[order]
    exact, seen = hypergeom(count, sizes[0][label], sizes[1][group]), both[label, group]
    return pd.unique(label[2 * np.minimum(exact.cdf(seen), exact.sf(seen - 1)) < level])[
        :MOST_LABELS
    ]


def _leading(values: Floats, design: Floats) -> Floats:
    """Samples by the leading components of what the design leaves of the expression."""
    basis, scores = orthonormal_basis(design), profiles(values)
    scores = residuals(scores.T, basis).T.astype(np.float32)
    return scores @ leading_components(scores.T, COMPONENTS) if scores.size else scores


def _least_p_value(groups: Floats, places: Floats, design: Floats) -> float:
    """The least p-value of any component's slope on any group, beside the design."""
    slopes = adjusted_slopes(places.T, groups.T[:, None], orthonormal_basis(design))
    return float(slopes.p_values().min(initial=1))
