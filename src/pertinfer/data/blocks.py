"""Passes over a matrix that may be too large for the memory, a block of samples at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.scratch import drop_pages, is_in_file, scratch_matrix
from pertinfer.progress import with_progress
from pertinfer.threads import blocks

VALUES_PER_BLOCK = 1 << 22  # 16 MB in single precision
Floats = NDArray[np.floating]
Samples = slice | NDArray[np.intp]


def block_slices(count: int, width: float, step: str | None = None) -> Iterator[slice]:
    """Cut `count` samples into blocks, for work that holds `width` values of each sample.

    If `step` names the work, its progress is shown.
    """
    cuts = blocks(count, max(int(VALUES_PER_BLOCK / max(width, 1)), 1))
    return with_progress(cuts, len(cuts), step) if step else iter(cuts)


@dataclass(frozen=True)
class BlockedMatrix:
    """A matrix whose samples lie along `axis`, and are read and written in blocks.

    It may be dense or sparse, in memory or on disk. A block keeps the matrix's orientation and is
    dense or sparse as the matrix is. Only a dense matrix can have its samples in columns.
    """

    matrix: Any
    axis: int = 0

    def read(self, samples: Samples) -> Any:
        """A copy of the values of some samples."""
        if not isinstance(self.matrix, np.ndarray):
            return self.matrix[samples]
        rows = self.matrix.swapaxes(0, self.axis)
        if isinstance(samples, slice) or not is_in_file(rows):
            values = rows[samples].copy() if isinstance(samples, slice) else rows[samples]
            drop_pages(rows)
        else:
            # The system maps the pages around each sample too, so scattered ones would map all.
            values = np.empty((len(samples), *rows.shape[1:]), rows.dtype)
            for cut in self.slices():
                if (near := (cut.start <= samples) & (samples < cut.stop)).any():
                    values[near] = rows[samples[near]]
                    drop_pages(rows)
        return values.swapaxes(0, self.axis)

    def write(self, samples: Samples, values: NDArray) -> None:
        self.matrix.swapaxes(0, self.axis)[samples] = values.swapaxes(0, self.axis)
        drop_pages(self.matrix)

    def slices(
        self, count: int | None = None, step: str | None = None, width: int = 0
    ) -> Iterator[slice]:
        """Cut all samples into blocks, or any `count` of them.

        width: the values that the work holds of each sample, which may be more than are stored.
        """
        samples = self.matrix.shape[self.axis]
        width = max(width, self.matrix.size / max(samples, 1))
        return block_slices(samples if count is None else count, width, step)

    def blocks(
        self, samples: NDArray[np.intp] | None = None, step: str | None = None
    ) -> Iterator[tuple[slice, Any]]:
        """Pass over the chosen samples, or all. Yield each block's place among them, and values."""
        for cut in self.slices(None if samples is None else len(samples), step):
            yield cut, self.read(cut if samples is None else samples[cut])


def gene_rows(frame: pd.DataFrame, genes: Sequence[str] | pd.Index) -> pd.DataFrame:
    """The same as `frame.reindex(genes)`, computed a block of samples at a time."""
    matrix, rows = frame.to_numpy(), frame.index.get_indexer(genes)
    values = np.full((len(genes), matrix.shape[1]), np.nan, np.result_type(matrix, np.float32))
    for cut in BlockedMatrix(matrix, axis=1).slices() if (rows >= 0).any() else ():
        values[rows >= 0, cut] = matrix[rows[rows >= 0], cut]
        drop_pages(matrix)
    return pd.DataFrame(values, genes, frame.columns, copy=False)


def submatrix(matrix: Floats, genes: NDArray[np.intp], samples: NDArray[np.intp]) -> Floats:
    """Copy these rows and columns into a `scratch_matrix`, a block of samples at a time."""
    values = scratch_matrix(len(genes), len(samples), matrix.dtype)
    for cut in block_slices(len(samples), len(matrix)):
        # Along the rows as they lie in memory, which is several times faster.
        if matrix.flags.c_contiguous:
            part = matrix.take(samples[cut], axis=1)[genes]
        else:
            part = BlockedMatrix(matrix, axis=1).read(samples[cut]).T.take(genes, axis=1).T
        BlockedMatrix(values, axis=1).write(cut, part)
    return values


def sample_columns(frame: pd.DataFrame, chosen: NDArray[np.intp | np.bool_]) -> pd.DataFrame:
    """The same as `frame.iloc[:, chosen]`, but without a copy if that is the whole frame."""
    values, every = frame.to_numpy(), np.arange(frame.shape[1])
    if not np.array_equal(every[chosen], every):
        values = submatrix(values, np.arange(len(values)), every[chosen])
    return pd.DataFrame(values, frame.index, frame.columns[chosen], copy=False)


def has_values(matrix: NDArray) -> NDArray[np.bool_]:
    """Whether each column has any value other than NaN."""
    largest = []
    for cut in BlockedMatrix(matrix, axis=1).slices():
        largest.append(np.fmax.reduce(matrix[:, cut], axis=0))
        drop_pages(matrix)
    return ~np.isnan(np.concatenate(largest))
