"""An AnnData in a file or a Zarr store, opened so that its matrices stay on disk."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_matrix, hstack, issparse

from pertinfer.data.blocks import (
    VALUES_PER_BLOCK,
    block_slices,
)
from pertinfer.data.disk_rows import to_disk
from pertinfer.io.tables.damage import naming_damage

if TYPE_CHECKING:
    from anndata import AnnData

logger = logging.getLogger(__name__)
_BLOSC_SIZE = slice(12, 16)  # the bytes of a chunk that give its length
_SHARE_STORED = 3  # of a dense matrix of counts, about one value in so many is an entry
_BLOCKS_PER_PIECE = 8  # of a matrix that is stored by gene


def open_store(path: Path, files: ExitStack) -> Any:
    """Open the root group, which `files` will close."""
    import h5py
    import zarr

    if not path.is_dir():
        return files.enter_context(h5py.File(path))
    root = zarr.open_group(path, mode="r")
    for name, member in root.members(max_depth=None):
        if isinstance(member, zarr.Array) and member.size:
            _check_chunks(member, path / name)
    return root


def read_group(group: Any, in_memory: bool) -> "AnnData":
    """Read the layout of anndata 0.7 and later. `X`, the layers and `raw` may stay on disk."""
    from anndata import AnnData
    from anndata.io import read_elem, sparse_dataset

    def matrix(stored: Any) -> Any:
        if stored.attrs.get("encoding-type") == "null":
            return None
        if in_memory:
            return read_elem(stored)
        return stored if hasattr(stored, "dtype") else sparse_dataset(stored)

    parts = {key: read_elem(group[key]) for key in ("obs", "var")}
    parts |= {key: read_elem(group[key]) for key in ("uns", "obsm") if key in group}
    if "X" in group:
        parts["X"] = matrix(group["X"])
    if "layers" in group:
        parts["layers"] = {name: matrix(group["layers"][name]) for name in group["layers"]}
    if "raw" in group and not hasattr(group["raw"], "dtype"):
        parts["raw"] = {"X": matrix(group["raw/X"]), "var": read_elem(group["raw/var"])}
    return AnnData(**parts)


def is_in_memory(matrix: Any) -> bool:
    return issparse(matrix) or isinstance(matrix, np.ndarray)


def is_by_gene(matrix: Any) -> bool:
    """Say whether rows can only be had by reading all of it."""
    return not is_in_memory(matrix) and getattr(matrix, "format", "") == "csc"


def cell_blocks(matrix: Any, origin: object) -> Iterator[tuple[slice, csr_matrix]]:
    """Yield a matrix's rows in blocks, in single precision. One that is in memory comes whole."""
    if is_in_memory(matrix):
        yield slice(None), csr_matrix(matrix, dtype=np.float32)
        return
    with naming_damage(origin):
        is_sparse = hasattr(matrix, "format")
        entries = matrix.group["data"].size if is_sparse else matrix.size // _SHARE_STORED
        pieces = _column_runs(matrix, entries) if is_by_gene(matrix) else [matrix]
    for rows in block_slices(matrix.shape[0], entries / max(matrix.shape[0], 1), "Reading cells"):
        with naming_damage(origin):
            parts = [csr_matrix(piece[rows], dtype=np.float32) for piece in pieces]
            block = parts[0] if len(parts) == 1 else hstack(parts, "csr")
            block.check_format()  # a column out of range would crash the process
        yield rows, block


def _check_chunks(array: Any, folder: Path) -> None:
    """Look for missing chunks, which Zarr reads as zeros, and for truncated ones of Blosc."""
    if folder.name in ("data", "indices", "X", "codes") and (
        missing := array.nchunks - array.nchunks_initialized
    ):
        # Chunks of zeros are not written, but a sparse matrix's entries fill none.
        if (folder.parent / "indptr").exists():
            raise ValueError(f"files of its {folder.name} are missing")
        if folder.name == "X" or missing < array.nchunks:
            logger.warning(
                f"{folder} lacks {missing:,} of {array.nchunks:,} chunks, which are read as zeros. "
                "If the store was copied only in part, copy it again."
            )
    if not array.shards and any("Blosc" in type(one).__name__ for one in array.compressors):
        for chunk in filter(Path.is_file, folder.rglob("*[0-9]")):
            with chunk.open("rb") as file:
                size = int.from_bytes(file.read(_BLOSC_SIZE.stop)[_BLOSC_SIZE], "little")
            if size != chunk.stat().st_size:
                raise ValueError(f"{chunk} is not whole")


def _column_runs(matrix: Any, entries: int) -> list[Any]:
    """Cut a matrix that is stored by gene into runs of columns, each stored by cell."""
    count = matrix.shape[1]
    cuts = block_slices(count, entries / count / _BLOCKS_PER_PIECE, "Ordering the counts by cell")

    def by_cell(genes: slice) -> csr_matrix:
        (part := matrix[:, genes]).check_format()
        return part.tocsr()

    parts = map(by_cell, cuts)
    return list(parts) if entries <= VALUES_PER_BLOCK else [to_disk([part]) for part in parts]
