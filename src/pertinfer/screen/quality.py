"""Which cells are broken, by scanpy's measures of quality. The rule never sees the guides.

A cell is broken if it lies far from the median of its batch, condition and state: by three robust
standard deviations of the logarithm, and also by a factor that intact cells rarely reach.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pertinfer.data.blocks import BlockedMatrix
from pertinfer.data.cohort import Cohort
from pertinfer.io.screens.technical import given_quality
from pertinfer.preprocess.matrices import Floats
from pertinfer.stats.scaling import MAD_TO_DEVIATION

MEASURES = ["total_counts", "n_genes_by_counts", "pct_counts_mt"]
DEVIATIONS = 3
LEAST_FACTORS = np.array([1 / 5, 1 / 3, 2])  # of the median, for each of the measures
LEAST_PERCENT = 10  # of mitochondrial counts in a broken cell


def count_genes_and_cells(cohort: Cohort) -> tuple[Floats, pd.DataFrame]:
    """Give each gene's total count, and the `MEASURES` of each cell.

    The measures that come with the cells are preferred, since the matrix may hold only some genes.
    """
    totals, parts = np.zeros(len(cohort.genes)), []
    is_mitochondrial = cohort.genes.str.upper().str.startswith("MT-")
    for _, part in BlockedMatrix(cohort.expression).blocks(step="Counting the genes"):
        totals += np.ones(part.shape[0], part.dtype) @ part
        part = csr_array(part)
        part = csr_array((np.nan_to_num(part.data), part.indices, part.indptr), part.shape)
        part.eliminate_zeros()
        sums, own = (part @ np.column_stack([np.ones(len(totals)), is_mitochondrial])).T
        parts.append(np.column_stack([sums, np.diff(part.indptr), 100 * own / sums.clip(1)]))
    table = pd.DataFrame(np.vstack(parts), cohort.samples.index, MEASURES)
    if not is_mitochondrial.any():
        table["pct_counts_mt"] = np.nan
    given = given_quality(cohort.samples)
    # In a panel, how many genes are detected says more of the perturbations than of the cell.
    if 2 * table["total_counts"].sum() < np.sum(given.get("total_counts", 0)):
        table["n_genes_by_counts"] = np.nan
    return totals, table.assign(**given)


def is_broken(measures: pd.DataFrame, groups: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Mark the cells with too few counts or genes, or too large a mitochondrial share."""
    logs = np.log(measures.where(measures > 0))
    gaps = logs - logs.groupby(groups).transform("median")
    spread = MAD_TO_DEVIATION * gaps.abs().groupby(groups).transform("median")
    is_far = (gaps.abs() > DEVIATIONS * spread) & (gaps / np.log(LEAST_FACTORS) > 1)
    is_far["pct_counts_mt"] &= measures["pct_counts_mt"] > LEAST_PERCENT
    return is_far.any(axis=1).to_numpy()
