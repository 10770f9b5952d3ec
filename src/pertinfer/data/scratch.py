"""Dense matrices of genes by samples that stay in a temporary file, and are used in blocks."""

import mmap
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pertinfer.errors import writing

MOST_VALUES_IN_MEMORY = 1 << 26  # 256 MB; a larger matrix goes to a file


class _ScratchFile(mmap.mmap):
    """A shared mapping, whose pages can be dropped without loss."""


def scratch_matrix(genes: int, samples: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """An unfilled matrix in which each sample's values lie together.

    One that goes to a file is in single precision, whatever the `dtype`.
    """
    if genes * samples <= MOST_VALUES_IN_MEMORY:
        return np.empty((genes, samples), dtype, "F")
    size = 4 * genes * samples
    with writing(Path(tempfile.gettempdir()), "Set TMPDIR to"), tempfile.TemporaryFile() as file:
        file.truncate(size)
        if hasattr(os, "posix_fallocate"):  # a disk that filled later would kill the process
            os.posix_fallocate(file.fileno(), 0, size)
        return np.ndarray((genes, samples), np.float32, _ScratchFile(file.fileno(), 0), order="F")


def is_in_file(matrix: NDArray) -> bool:
    return isinstance(_owner(matrix), _ScratchFile)


def drop_pages(matrix: NDArray) -> None:
    """Leave what was touched to the system's cache, so that the process does not grow."""
    if is_in_file(matrix):
        _owner(matrix).madvise(mmap.MADV_DONTNEED)


def _owner(memory: Any) -> Any:
    return _owner(memory.base) if isinstance(memory, np.ndarray) else memory
