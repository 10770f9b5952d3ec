"""Matrices in HDF5 with its standard gzip filter, so that any reader opens them.

The chunks are compressed by ISA-L, which is five times as fast as HDF5's own zlib. Counts are kept
as integers with their bytes shuffled, which leaves three fifths of the size. Other measurements
repeat whole values, which a shuffle would hide from gzip.
"""

from typing import Any

import numpy as np
from isal import isal_zlib

from pertinfer.threads import blocks

_CHUNK_BYTES = 1 << 20
_LEVEL = 2
_TYPE = "type-in-memory"


def write_gzipped(group: Any, key: str, matrix: np.ndarray) -> Any:
    """Create the dataset, in chunks of whole rows, and return it."""
    rows = min(max(_CHUNK_BYTES // matrix[0].nbytes, 1), len(matrix))
    cuts = blocks(len(matrix), rows)
    with np.errstate(invalid="ignore"):  # NaN and large values become other integers
        is_whole = all((matrix[cut].astype(np.int32) == matrix[cut]).all() for cut in cuts)
    chunk = np.zeros((rows, matrix.shape[1]), np.int32 if is_whole else matrix.dtype)
    stored = group.create_dataset(
        key, matrix.shape, chunk.dtype, compression="gzip", shuffle=is_whole, chunks=chunk.shape
    )
    stored.attrs[_TYPE] = matrix.dtype.name
    for cut in cuts:
        chunk[: len(matrix[cut])] = matrix[cut]
        content = chunk.view(np.uint8).reshape(chunk.size, -1).T.copy() if is_whole else chunk
        stored.id.write_direct_chunk((cut.start, 0), isal_zlib.compress(content.data, _LEVEL))
    return stored


def is_gzipped(stored: Any) -> bool:
    """Whether `write_gzipped` made this part of a file."""
    return _TYPE in stored.attrs and getattr(stored, "compression", None) == "gzip"


def bytes_in_memory(stored: Any) -> int:
    """The size of any dataset once it is read."""
    return int(stored.size) * np.dtype(stored.attrs.get(_TYPE, stored.dtype)).itemsize


def read_gzipped(stored: Any) -> np.ndarray:
    matrix, rows = np.empty(stored.shape, stored.attrs[_TYPE]), stored.chunks[0]
    size = stored.dtype.itemsize
    for cut in blocks(len(matrix), rows):
        packed = stored.id.read_direct_chunk((cut.start, 0))[1]
        unpacked = isal_zlib.decompress(packed, bufsize=rows * matrix.shape[1] * size)
        content = np.frombuffer(unpacked, np.uint8)
        if stored.shuffle:
            content = np.stack(list(content.reshape(size, -1)), axis=1)
        matrix[cut] = content.view(stored.dtype).reshape(stored.chunks)[: len(matrix[cut])]
    return matrix
