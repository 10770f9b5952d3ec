"""The values of a screen's cells: checked, on their scale and by gene, a block at a time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from pertinfer.data.disk_rows import CellMatrix, stack_rows
from pertinfer.data.inputs import Inputs, Source
from pertinfer.data.types import Scale
from pertinfer.errors import InputError
from pertinfer.io.screens.stores import cell_blocks
from pertinfer.io.tables.scales import settle_scale

if TYPE_CHECKING:
    from anndata import AnnData

Mask = NDArray[np.bool_]


class Merging(NamedTuple):
    """From features to a column per gene."""

    codes: NDArray[np.intp]  # per feature, its gene; -1 for none
    genes: pd.Index

    def apply(self, matrix: csr_matrix, scale: Scale) -> csr_matrix:
        """Sum the counts of each gene's features, or average their logarithms."""
        if len(self.genes) == len(self.codes):
            return matrix
        named = np.flatnonzero(self.codes >= 0)
        codes, shape = self.codes[named], (len(self.codes), len(self.genes))
        weights = 1 / np.bincount(codes)[codes] if scale == "log" else np.ones(len(codes))
        return matrix @ csr_matrix((weights, (named, codes)), shape, np.float32)


class Values(NamedTuple):
    matrix: CellMatrix
    scale: Scale
    sums: NDArray[np.float64]  # per cell


def clean_values(
    data: "AnnData",
    cells: Mask,
    features: Mask,
    merging: Merging,
    inputs: Inputs,
    fitted: Scale | None,
) -> Values:
    """Read the chosen cells and features. Every block must prove to be on the same scale."""
    origin, scales, sums = inputs.matrix, set(), []
    may_change = bool(inputs.scale or fitted)

    def cleaned() -> Iterator[csr_matrix]:
        for rows, part in cell_blocks(data.X, origin):
            part = _cut(_checked(part, data.obs_names[rows], origin), cells[rows], features)
            scale: Scale = "counts"
            if part.nnz:
                part = part.copy() if may_change else part
                scales.add(scale := settle_scale(part.data, inputs.scale, origin, fitted))
                if scale == "linear":
                    np.maximum(part.data, 0, out=part.data)
            if len(scales) > 1:
                raise InputError(
                    f"{origin}: the cells from about {data.obs_names[rows][0]!r} on are on another "
                    "scale than those before. Give raw counts for all."
                )
            part = merging.apply(part, scale)
            sums.append(_sums(part))
            yield part

    matrix = stack_rows(cleaned())
    if not scales:
        raise InputError(f"{origin} has no counts of genes. Give a matrix of gene expression.")
    return Values(matrix, scales.pop(), np.concatenate(sums))


def _checked(matrix: csr_matrix, cells: pd.Index, origin: Source) -> csr_matrix:
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    if (infinite := np.isinf(matrix.data)).any():
        cell = cells[matrix.indptr.searchsorted(infinite.argmax(), "right") - 1]
        raise InputError(f"{origin}, cell {cell!r}: a value is infinite. Give finite numbers.")
    return matrix


def _cut(matrix: csr_matrix, rows: Mask, columns: Mask) -> csr_matrix:
    """Select rows and columns, and copy only if something is left out."""
    matrix = matrix if rows.all() else matrix[rows]
    return matrix if columns.all() else matrix[:, columns]


def _sums(matrix: csr_matrix) -> NDArray[np.float64]:
    if np.isnan(matrix.data).any():
        matrix = csr_matrix(
            (np.nan_to_num(matrix.data), matrix.indices, matrix.indptr), matrix.shape
        )
    return np.asarray(matrix.sum(axis=1), dtype=float).ravel()
