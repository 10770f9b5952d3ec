"""A sparse matrix of cells that stays on disk, and is read some rows at a time."""

import os
import tempfile
import weakref
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_matrix, vstack

from pertinfer.errors import writing

# Entries are the values that a sparse matrix stores. Each takes eight bytes.
MOST_ENTRIES_IN_MEMORY = 1 << 24
Rows = slice | NDArray[np.integer] | NDArray[np.bool_]


class FileArray:
    """Numbers that lie in one piece in a file. It is closed with the last reference to this."""

    def __init__(self, file: BinaryIO, dtype: DTypeLike, offset: int = 0) -> None:
        self.file, self.dtype, self.offset = file, np.dtype(dtype), offset
        weakref.finalize(self, file.close)

    def read(self, starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray:
        """The given runs, joined. Unlike a memory map, this leaves no pages in the process."""
        size, number = self.dtype.itemsize, self.file.fileno()
        values = np.empty(lengths.sum(), self.dtype)
        rest = values.view(np.uint8).data
        for start, length in zip((starts * size).tolist(), (lengths * size).tolist(), strict=True):
            part, rest, place = rest[:length], rest[length:], self.offset + start
            while part:
                if not (done := os.preadv(number, [part], place)):
                    raise OSError(f"{self.file.name} has been cut short. Write it again.")
                part, place = part[done:], place + done
        return values


@dataclass(frozen=True)
class DiskRows:
    """As in a CSR matrix, a row is a run of `values` and of their `columns`."""

    values: FileArray
    columns: FileArray
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.starts), self.width

    @property
    def size(self) -> int:
        """The number of entries, as for SciPy's sparse matrices."""
        return int(self.lengths.sum())

    def __getitem__(self, rows: Rows) -> csr_matrix:
        starts, lengths = self.starts[rows], self.lengths[rows]
        bounds = np.concatenate([[0], np.cumsum(lengths)])
        # Rows that follow each other in the file are read at once.
        firsts = np.flatnonzero(starts != np.append(-1, starts + lengths)[:-1])
        runs = starts[firsts], np.diff(bounds[np.append(firsts, len(starts))])
        parts = self.values.read(*runs), self.columns.read(*runs), bounds
        return csr_matrix(parts, (len(starts), self.width))

    def take(self, rows: Rows) -> "DiskRows":
        return replace(self, starts=self.starts[rows], lengths=self.lengths[rows])


CellMatrix: TypeAlias = csr_matrix | DiskRows


def stack_rows(parts: Iterable[csr_matrix]) -> CellMatrix:
    """Stack the parts, in memory while they are small and otherwise in temporary files."""
    parts, held = iter(parts), []
    for part in parts:
        held.append(part)
        if len(held) > 1 and sum(one.nnz for one in held) > MOST_ENTRIES_IN_MEMORY:
            return to_disk(chain((held.pop(0) for _ in range(len(held))), parts))
    return held[0] if len(held) == 1 else vstack(held, "csr")


def to_disk(parts: Iterable[csr_matrix]) -> DiskRows:
    """The files have no names, so that not even a killed process leaves them behind."""
    values, columns = (
        FileArray(tempfile.TemporaryFile(), dtype)  # noqa: SIM115
        for dtype in (np.float32, np.int32)
    )
    counts = []
    for part in parts:
        with writing(Path(tempfile.gettempdir()), "Set TMPDIR to"):
            for array, numbers in ((values, part.data), (columns, part.indices)):
                array.file.write(np.ascontiguousarray(numbers, array.dtype).data)
                array.file.flush()
        counts.append(np.diff(part.indptr))
    lengths = np.concatenate(counts, dtype=np.int64)
    return DiskRows(values, columns, np.cumsum(lengths) - lengths, lengths, part.shape[1])
