"""An .h5ad file or a Zarr store, opened so that its matrices stay on disk."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_matrix, hstack, issparse

from pertinfer.data.disk_rows import ENTRIES_PER_BLOCK, row_blocks, to_disk
from pertinfer.errors import InputError
from pertinfer.progress import with_progress

if TYPE_CHECKING:
    from anndata import AnnData

_SHARE_STORED = 3  # of a dense matrix of counts, about one value in so many is an entry
_BLOCKS_PER_PIECE = 8  # of a matrix that is stored by gene


@contextmanager
def naming_damage(origin: object, kind: str = "an AnnData file") -> Iterator[None]:
    """The libraries raise many types of error, the base class among them."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"{origin} is truncated, damaged or not {kind} ({error}). Download or copy it again."
        ) from None


def read_store(path: Path, files: ExitStack | None) -> "AnnData":
    """With `files`, which will close it, `X`, the layers and `raw` are not read yet."""
    import anndata
    import h5py
    import zarr

    if files is not None:
        root = zarr.open(path, mode="r") if path.is_dir() else files.enter_context(h5py.File(path))
        if "encoding-type" in root.attrs:  # as anndata has written since its version 0.8
            return _opened(root)
    return anndata.read_zarr(path) if path.is_dir() else anndata.read_h5ad(path)


def _opened(root: Any) -> "AnnData":
    from anndata import AnnData
    from anndata.io import read_elem, sparse_dataset

    def matrix(stored: Any) -> Any:
        if stored.attrs.get("encoding-type") == "null":
            return None
        return stored if hasattr(stored, "dtype") else sparse_dataset(stored)

    parts = {key: read_elem(root[key]) for key in ("obs", "var", "uns", "obsm") if key in root}
    if "X" in root:
        parts["X"] = matrix(root["X"])
    if "layers" in root:
        parts["layers"] = {name: matrix(root["layers"][name]) for name in root["layers"]}
    if "raw" in root and not hasattr(root["raw"], "dtype"):
        parts["raw"] = {"X": matrix(root["raw/X"]), "var": read_elem(root["raw/var"])}
    return AnnData(**parts)


def is_in_memory(matrix: Any) -> bool:
    return issparse(matrix) or isinstance(matrix, np.ndarray)


def is_by_gene(matrix: Any) -> bool:
    """Whether rows can only be had by reading all of it."""
    return not is_in_memory(matrix) and getattr(matrix, "format", "") == "csc"


def cell_blocks(matrix: Any, origin: object) -> Iterator[tuple[slice, csr_matrix]]:
    """The rows of an AnnData's matrix, in single precision. One that is in memory comes whole."""
    if is_in_memory(matrix):
        yield slice(None), csr_matrix(matrix, dtype=np.float32)
        return
    with naming_damage(origin):
        is_sparse = hasattr(matrix, "format")
        entries = matrix.group["data"].size if is_sparse else matrix.size // _SHARE_STORED
        if is_sparse:
            _check_chunks(matrix.group)
        pieces = _turned(matrix, entries) if is_by_gene(matrix) else [matrix]
    cuts = row_blocks(matrix.shape[0], entries)
    for rows in with_progress(cuts, len(cuts), "Reading cells"):
        with naming_damage(origin):
            parts = [csr_matrix(piece[rows], dtype=np.float32) for piece in pieces]
            block = parts[0] if len(parts) == 1 else hstack(parts, "csr")
            block.check_format()  # a column out of range would crash the process
        yield rows, block


def _check_chunks(group: Any) -> None:
    """Zarr reads a missing chunk as zeros, which no chunk of a sparse matrix's entries holds."""
    for name in ("data", "indices"):
        array = group[name]
        if hasattr(array, "nchunks") and array.size and array.nchunks_initialized < array.nchunks:
            raise ValueError(f"files of its {name} are missing")


def _turned(matrix: Any, entries: int) -> list[Any]:
    """Of a matrix stored by gene: runs of its columns, each stored by cell."""
    cuts = row_blocks(matrix.shape[1], entries // _BLOCKS_PER_PIECE)

    def by_cell(genes: slice) -> csr_matrix:
        (part := matrix[:, genes]).check_format()
        return part.tocsr()

    parts = map(by_cell, with_progress(cuts, len(cuts), "Ordering the counts by cell"))
    return list(parts) if entries <= ENTRIES_PER_BLOCK else [to_disk([part]) for part in parts]
