"""Cohorts and matrices as AnnData files.

`X` is samples by genes. The other data types are arrays in `obsm`, with their genes in
`uns`. All else that AnnData has no place for is in `uns["pertinfer"]`.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from pertinfer.data import disk_rows, scratch
from pertinfer.data.blocks import BlockedMatrix
from pertinfer.data.cohort import Cohort
from pertinfer.data.disk_rows import CellMatrix, DiskRows, FileArray
from pertinfer.data.mutations import Panel, no_mutations
from pertinfer.data.notes import Note
from pertinfer.errors import InputError
from pertinfer.results.files import whole_file
from pertinfer.results.folder import reading_result
from pertinfer.results.gzipped import is_gzipped, read_gzipped, write_gzipped
from pertinfer.results.migration import current_description

FORMAT_VERSION = 1
# Smaller arrays are not worth it, and larger ones would cost every job that reads them seconds.
COMPRESSED_BYTES = range(1 << 23, 1 << 29)
_ARRAY = {"encoding-type": "array", "encoding-version": "0.2.0"}  # marks one for AnnData
_KEY = "pertinfer"
_SETTINGS = ("name", "assay", "scale", "copy_number_kind", "simulated")
_TEXT = pd.Index([""]).dtype  # `str` in pandas 3, object before


@dataclass
class _Unread:
    """A stored cohort's dense expression, which is read when it is first indexed or converted."""

    path: Path

    @cached_property
    def _values(self) -> Any:
        return read_cohort(self.path).expression

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._values, dtype, copy=copy)

    def __getitem__(self, key: Any) -> np.ndarray:
        return self._values[key]


def write_cohort(cohort: Cohort, path: Path) -> None:
    obs, obs_layout = encode_frame(cohort.samples)
    labels, labels_layout = encode_frame(cohort.labels.reset_index(drop=True))
    frames = cohort.measurements
    description = {
        "settings": {key: getattr(cohort, key) for key in _SETTINGS},
        "notes": cohort.notes,
        "samples": obs_layout,
        "labels": labels_layout,
        "panels": cohort.panels,
        "gene_ids": cohort.gene_ids,
        "genes": cohort.genes.name,
        "matrices": {key: [frame.index.name, frame.columns.name] for key, frame in frames.items()},
    }
    obsm = {
        key: frame.reindex(columns=cohort.samples.index).to_numpy().T
        for key, frame in frames.items()
    }
    own = {f"{key}_genes": frame.index.to_numpy(object) for key, frame in frames.items()}
    if cohort.guides is not None:
        own["guides"], description["guides"] = encode_frame(cohort.guides.reset_index(drop=True))
    if len(cohort.mutations):
        own["mutations"], description["mutations"] = encode_frame(cohort.mutations)
    parts = {"X": cohort.expression, "obs": obs, "var": names_frame(cohort.genes), "obsm": obsm}
    write_parts(path, parts, "cohort", description, own | {"labels": labels})


def read_cohort(path: Path, lazily: bool = False) -> Cohort:
    """`lazily` leaves a compressed expression matrix in its file until it is used."""
    with _reading(path, "cohort", lazily) as (parts, description, own):
        samples = _decode(parts["obs"], description["samples"])
        frames = {
            key: pd.DataFrame(
                parts["obsm"][key].T,
                pd.Index(own[f"{key}_genes"], name=rows),
                samples.index.rename(columns),
                copy=False,
            )
            for key, (rows, columns) in description["matrices"].items()
        }
        guides = None
        if "guides" in own:
            guides = _decode(own["guides"], description["guides"]).reset_index(drop=True)
        layout = description.get("mutations")  # None if there are none
        mutations = _decode(own["mutations"], layout) if layout else no_mutations()
        return Cohort(
            **description["settings"],
            guides=guides,
            expression=parts["X"],
            samples=samples,
            genes=parts["var"].index.rename(description["genes"]),
            labels=_decode(own["labels"], description["labels"]).reset_index(drop=True),
            measurements=frames,
            notes=[Note(*note) for note in description["notes"]],
            mutations=mutations.reset_index(drop=True),
            panels=[Panel(*panel) for panel in description["panels"]],
            gene_ids=description["gene_ids"],
        )


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    """Save a matrix of genes by samples."""
    parts = {
        "X": frame.to_numpy().T,
        "obs": names_frame(frame.columns),
        "var": names_frame(frame.index),
    }
    write_parts(path, parts, "matrix", {"axes": [frame.index.name, frame.columns.name]}, {})


def read_frame(path: Path) -> pd.DataFrame:
    with _reading(path, "matrix") as (parts, description, _):
        rows, columns = description["axes"]
        genes, samples = parts["var"].index.rename(rows), parts["obs"].index.rename(columns)
        return pd.DataFrame(parts["X"].T, genes, samples, copy=False)


def write_parts(
    path: Path,
    parts: dict[str, Any],
    content: str,
    description: dict[str, Any],
    own: dict[str, Any],
) -> None:
    """The file takes its name only once it is complete."""
    import h5py
    from anndata.io import write_elem

    header = {"version": FORMAT_VERSION, "content": content, "description": _json(description)}
    # HDF5's own driver crashes the process after a write to a full disk.
    with (
        whole_file(Path(path)) as partial,
        partial.open("w+b") as stream,
        h5py.File(stream, "w") as file,
    ):
        file.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
        for key, part in (parts | {"uns": {_KEY: own | header}}).items():
            if _is_large(part):
                _write_rows(file, key, part)
            elif isinstance(part, np.ndarray) and _outgrows_memory(part):
                _write_dense(file, key, part)
            elif key == "obsm":
                write_elem(file, key, {})
                for name, matrix in part.items():
                    _write_part(file[key], name, matrix)
            else:
                _write_part(file, key, part)


def _write_part(group: Any, key: str, part: Any) -> None:
    from anndata.io import write_elem

    if isinstance(part, np.ndarray) and part.nbytes in COMPRESSED_BYTES:
        write_gzipped(group, key, part).attrs.update(_ARRAY)
    else:
        write_elem(group, key, part)


def _read_part(stored: Any) -> Any:
    from anndata.io import read_elem

    return read_gzipped(stored) if is_gzipped(stored) else read_elem(stored)


def _is_large(part: Any) -> bool:
    return isinstance(part, DiskRows) or (
        issparse(part) and part.size > disk_rows.MOST_ENTRIES_IN_MEMORY
    )


def _outgrows_memory(values: Any) -> bool:
    """Of a dense matrix, in memory or in a file."""
    return values.dtype == np.float32 and values.size > scratch.MOST_VALUES_IN_MEMORY


def _write_dense(file: Any, key: str, values: np.ndarray) -> None:
    stored = file.create_dataset(key, values.shape, values.dtype)
    stored.attrs.update(_ARRAY)
    for rows, part in BlockedMatrix(values).blocks(step="Writing cells"):
        stored[rows] = part


def _read_dense(stored: Any) -> np.ndarray:
    values = BlockedMatrix(scratch.scratch_matrix(*stored.shape[::-1]).T)
    for rows in values.slices(step="Reading cells"):
        values.write(rows, stored[rows])
    return values.matrix


def _write_rows(file: Any, key: str, matrix: CellMatrix) -> None:
    """AnnData's layout of a CSR matrix, with each array in one piece, for `_read_matrix`."""
    group = file.create_group(key)
    group.attrs.update(
        {"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": matrix.shape}
    )
    values = group.create_dataset("data", (matrix.size,), np.float32)
    columns = group.create_dataset("indices", (matrix.size,), np.int32)
    bounds = np.zeros(matrix.shape[0] + 1, np.int64)
    for rows, part in BlockedMatrix(matrix).blocks(step="Writing cells"):
        start = bounds[rows.start]
        bounds[rows.start : rows.stop + 1] = start + part.indptr
        values[start : start + part.nnz], columns[start : start + part.nnz] = (
            part.data,
            part.indices,
        )
    group["indptr"] = bounds


def _read_matrix(stored: Any, path: Path) -> Any:
    """A large one stays on disk."""
    is_sparse = stored.attrs["encoding-type"] == "csr_matrix"
    if not is_sparse and _outgrows_memory(stored):
        return _read_dense(stored)
    arrays = [stored["data"], stored["indices"]] if is_sparse else []
    if not arrays or arrays[0].size <= disk_rows.MOST_ENTRIES_IN_MEMORY or arrays[0].chunks:
        return _read_part(stored)
    values, columns = (FileArray(path.open("rb"), one.dtype, one.id.get_offset()) for one in arrays)
    bounds = stored["indptr"][:].astype(np.int64)
    return DiskRows(values, columns, bounds[:-1], np.diff(bounds), int(stored.attrs["shape"][1]))


@contextmanager
def _reading(
    path: Path, content: str, lazily: bool = False
) -> Iterator[tuple[dict[str, Any], Any, dict[str, Any]]]:
    import h5py
    from anndata.io import read_elem

    with reading_result(Path(path)):
        with h5py.File(path, "r") as file:
            own = read_elem(file[f"uns/{_KEY}"]) if f"uns/{_KEY}" in file else {}
            if own.get("content") != content:
                raise InputError(f"{path} is not a {content} that pertinfer wrote. Give one.")
            if own["version"] != FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {own['version']}, not {FORMAT_VERSION}. "
                    "Write it again with this version of pertinfer."
                )
            parts = {key: read_elem(file[key]) for key in ("obs", "var")}
            parts["obsm"] = {key: _read_part(one) for key, one in file.get("obsm", {}).items()}
            is_left = lazily and is_gzipped(file["X"])
            parts["X"] = _Unread(path) if is_left else _read_matrix(file["X"], Path(path))
        yield parts, current_description(json.loads(own["description"])), own


def names_frame(index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(index=pd.Index(list(map(str, index)), dtype=object))


def _json(value: object) -> str:
    return json.dumps(
        value, default=lambda item: item.item() if isinstance(item, np.generic) else None
    )


def encode_frame(frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A frame that HDF5 can hold, whatever the names and types, and how to restore it."""
    stored, columns = {}, []
    for position, (name, column) in enumerate(frame.items()):
        is_safe = isinstance(name, str) and name not in ("", ".", "_index") and "/" not in name
        key = name if is_safe else f"column {position}"
        while key in stored or (key != name and key in frame):
            key += "_"
        dtype, is_mixed = str(column.dtype), False
        if column.dtype.kind == "M":
            column = column.astype(str).where(column.notna())
        if column.dtype.kind == "O" and dtype != "category":
            is_mixed = pd.api.types.infer_dtype(column, skipna=True) not in ("string", "empty")
            cells = column.map(_json, na_action="ignore") if is_mixed else column
            column = cells.astype(object).astype("category")
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = _with_plain_categories(column)
        stored[key] = (
            column.array if dtype != "Float64" else column.to_numpy(float, na_value=np.nan)
        )
        columns.append([key, name, dtype, is_mixed])
    layout = {"index": frame.index.name, "columns": columns}
    return pd.DataFrame(stored, index=names_frame(frame.index).index), layout


def _with_plain_categories(column: pd.Series) -> pd.Series:
    """anndata stores `str` as nullable strings, which pandas 2 reads as yet another type."""
    names = column.cat.categories
    return column.cat.rename_categories(names.astype(object)) if names.dtype.kind == "O" else column


def _decode(stored: pd.DataFrame, layout: dict[str, Any]) -> pd.DataFrame:
    columns = {}
    for key, name, dtype, is_mixed in layout["columns"]:
        column = stored[key]
        if is_mixed:
            cells = [json.loads(cell) if isinstance(cell, str) else cell for cell in column]
            column = pd.Series(cells, stored.index, dtype=object)
        if str(column.dtype) != dtype:
            # To pandas 2, "str" would mean to turn a missing value into "nan".
            column = column.astype(object).astype(_TEXT if dtype == "str" else dtype)
        columns[name] = column
    names = pd.Index(list(columns), dtype=None if columns else _TEXT)
    return pd.DataFrame(columns, stored.index, names).rename_axis(layout["index"])
