"""A cohort's subtypes and purity, found without any label.

Mutations are commoner in some subtypes, and are called more often in pure tumours. Whatever marks
a subtype can therefore pass for the effect of a gene. The subtypes are described by the cohort's
leading expression programmes: the principal components of its most variable genes. Immune and
stromal cells make some of these, so they show purity too, where no column gives it.
"""

import numpy as np
import pandas as pd

from pertinfer.io.tables.columns import find_column
from pertinfer.io.tables.meanings import variable_of
from pertinfer.preprocess.confounders import Confounders, encoded
from pertinfer.preprocess.matrices import Floats, leading_components
from pertinfer.preprocess.relatives import profiles
from pertinfer.stats.scaling import standardised

PURITY = "purity"
# CPE is the consensus estimate of Aran et al. (2015) for TCGA.
_PURITY_COLUMNS = (PURITY, "tumor_purity", "tumour_purity", "CPE", "cellularity")
MOST_PROGRAMMES = 10
SAMPLES_PER_PROGRAMME = 10  # a small cohort has fewer, so that something is left to compare


def purity_of(table: pd.DataFrame) -> pd.Series | None:
    """Read the purity column of a table of samples, as numbers or groups, if there is one."""
    column = find_column(table, _PURITY_COLUMNS)
    return None if column is None else variable_of(column).rename(PURITY)


def subtype_covariates(expression: pd.DataFrame, table: pd.DataFrame | None = None) -> Floats:
    """Compute samples by covariates, to be held fixed beside a design that has an intercept.

    expression: normalised, genes by tumours, without normal tissue. NaN counts as a gene's mean.
    table: by sample. Its purity column, if it has one, is among the covariates.
    """
    scores = profiles(expression.to_numpy())
    count = min(MOST_PROGRAMMES, len(scores) // SAMPLES_PER_PROGRAMME)
    covariates = [standardised(leading_components(scores.T, count).T @ scores.T).T]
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
