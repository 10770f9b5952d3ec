"""Dense matrices of genes by samples that stay in a temporary file, and are used in blocks."""

import mmap
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.errors import writing
from pertinfer.progress import with_progress
from pertinfer.threads import blocks

MOST_VALUES_IN_MEMORY, VALUES_PER_BLOCK = 1 << 26, 1 << 22
Columns = slice | NDArray[np.intp]


class _ScratchFile(mmap.mmap):
    """A shared mapping, whose pages can be dropped without loss."""


def scratch_matrix(genes: int, samples: int) -> NDArray[np.float32]:
    """An unfilled matrix in which each sample's values lie together."""
    if genes * samples <= MOST_VALUES_IN_MEMORY:
        return np.empty((genes, samples), np.float32, "F")
    size = 4 * genes * samples
    with writing(Path(tempfile.gettempdir()), "Set TMPDIR to"), tempfile.TemporaryFile() as file:
        file.truncate(size)
        if hasattr(os, "posix_fallocate"):  # a disk that filled later would kill the process
            os.posix_fallocate(file.fileno(), 0, size)
        return np.ndarray((genes, samples), np.float32, _ScratchFile(file.fileno(), 0), order="F")


def read_columns(matrix: NDArray, columns: Columns) -> NDArray:
    """A copy of some samples, of a scratch matrix or any other."""
    values = matrix.T[columns].copy() if isinstance(columns, slice) else matrix.T[columns]
    _drop_pages(matrix)
    return values.T


def write_columns(matrix: NDArray, columns: Columns, values: NDArray) -> None:
    matrix[:, columns] = values
    _drop_pages(matrix)


def column_blocks(rows: int, columns: int) -> list[slice]:
    """Slices of the columns, each with at most `VALUES_PER_BLOCK` values."""
    return blocks(columns, max(VALUES_PER_BLOCK // max(rows, 1), 1))


def in_columns(
    matrix: NDArray, columns: NDArray[np.intp] | None = None, step: str | None = None
) -> Iterator[tuple[slice, NDArray]]:
    """One pass over the chosen samples, or all: each block's place among them, and its values."""
    cuts = column_blocks(len(matrix), matrix.shape[1] if columns is None else len(columns))
    for cut in with_progress(cuts, len(cuts), step) if step else cuts:
        yield cut, read_columns(matrix, cut if columns is None else columns[cut])


def rows_of(frame: pd.DataFrame, genes: Sequence[str]) -> pd.DataFrame:
    """As `frame.reindex(genes)`, a block of samples at a time."""
    matrix, rows = frame.to_numpy(), frame.index.get_indexer(genes)
    values = np.full((len(genes), matrix.shape[1]), np.nan, np.result_type(matrix, np.float32))
    for cut in column_blocks(*matrix.shape) if (rows >= 0).any() else ():
        values[rows >= 0, cut] = matrix[rows[rows >= 0], cut]
        _drop_pages(matrix)
    return pd.DataFrame(values, genes, frame.columns, copy=False)


def has_values(matrix: NDArray) -> NDArray[np.bool_]:
    """Per sample: not all of its values are NaN."""
    largest = []
    for cut in column_blocks(*matrix.shape):
        largest.append(np.fmax.reduce(matrix[:, cut], axis=0))
        _drop_pages(matrix)
    return ~np.isnan(np.concatenate(largest))


def _drop_pages(matrix: NDArray) -> None:
    """Leave what was touched to the system's cache, so that the process does not grow."""
    owner: Any = matrix
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, _ScratchFile):
        owner.madvise(mmap.MADV_DONTNEED)
