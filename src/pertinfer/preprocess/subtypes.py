"""A cohort's subtypes and purity, found without any label.

Mutations are commoner in some subtypes, and are called more often in pure tumours. Whatever marks
a subtype can therefore pass for the effect of a gene. The subtypes are described by the cohort's
leading expression programmes: the principal components of the genes' standard scores, beyond the
known confounders. Immune and stromal cells make some of these, so they show purity too. Every gene
counts alike, since a subtype moves thousands a little and a driver moves a few hundred a lot.

A larger cohort detects a smaller remnant of a subtype, and can spare more degrees of freedom. So n
tumours are compared beside √(n/5) programmes.
"""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pertinfer.data.blocks import submatrix
from pertinfer.io.tables.columns import find_column
from pertinfer.io.tables.meanings import variable_of
from pertinfer.preprocess.confounders import Confounders, encoded
from pertinfer.preprocess.matrices import Floats, leading_components
from pertinfer.preprocess.reference import by_name
from pertinfer.stats.regression import orthonormal_basis, residuals
from pertinfer.stats.scaling import standardised

PURITY = "purity"
# CPE is the consensus estimate of Aran et al. (2015) for TCGA.
_PURITY_COLUMNS = (PURITY, "tumor_purity", "tumour_purity", "CPE", "cellularity")
MOST_VALUES = 30_000_000  # in a larger matrix, an even choice of the genes shows the programmes
GENES_PER_PROGRAMME = 10  # a panel has fewer programmes, so that its genes keep something to show


def purity_of(table: pd.DataFrame) -> pd.Series | None:
    """Read the purity column of a table of samples, as numbers or groups, if there is one."""
    column = find_column(table, _PURITY_COLUMNS)
    return None if column is None else variable_of(column).rename(PURITY)


def programme_count(tumours: int) -> int:
    """Return how many programmes are held fixed when this many tumours are compared."""
    return round((tumours / 5) ** 0.5)


def subtype_covariates(
    expression: pd.DataFrame,
    table: pd.DataFrame | None = None,
    design: Floats | None = None,
    count: int | None = None,
) -> Floats:
    """Compute tumours by covariates, to be held fixed beside a design that has an intercept.

    expression: normalised, genes by tumours, without normal tissue. NaN counts as a gene's mean.
    table: by sample. Its purity column, if it has one, is among the covariates.
    design: of what is held fixed anyway, such as tissues, on which no programme is then spent.
    count: of programmes, if fewer tumours are compared than are given.
    """
    genes = by_name(expression.index, MOST_VALUES // expression.shape[1])
    values = submatrix(expression.to_numpy(), genes, np.arange(expression.shape[1]))
    scores = standardised(values).astype(np.float32)
    count = min(count or programme_count(scores.shape[1]), len(scores) // GENES_PER_PROGRAMME)
    with threadpool_limits(1):  # BLAS's own threads could change the last bits
        if design is not None:
            scores = residuals(scores, orthonormal_basis(design).astype(scores.dtype))
        # The last components of a subspace converge slowly, so a wider one is found and then cut.
        wide = scores.T @ leading_components(scores, 4 * count)
        covariates = [np.linalg.svd(wide, full_matrices=False)[0][:, :count] * len(wide) ** 0.5]
    if table is not None:
        purity = purity_of(table.rename(index=str).reindex(expression.columns.map(str)))
        if purity is not None and purity.nunique() > 1:
            covariates.append(encoded(PURITY, purity))
    return np.hstack(covariates, dtype=float)


def with_subtypes(held: Confounders, covariates: Floats) -> Confounders:
    """Add the `subtype_covariates` of the same samples to the confounders."""
    return held._replace(
        names=[*held.names, "subtypes"], design=np.hstack([held.design, covariates])
    )
