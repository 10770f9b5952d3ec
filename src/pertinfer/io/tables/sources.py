"""Files and DataFrames behind one interface, so that every reader takes both."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from pertinfer.data.inputs import InMemory, Source
from pertinfer.data.notes import Note
from pertinfer.errors import InputError
from pertinfer.io.tables.columns import is_text, left_out, roles_of
from pertinfer.io.tables.layout import header_key
from pertinfer.io.tables.matrix import (
    check_finite,
    check_samples,
    open_matrix,
    read_matrix,
    read_rows,
    row_names,
    text_columns,
)
from pertinfer.io.tables.meanings import as_text
from pertinfer.io.tables.table import Table, open_table

_ROWS_TO_JUDGE = 200


@dataclass(frozen=True)
class FrameTable(Table):
    """A DataFrame, read as the file that it would be saved as."""

    frame: pd.DataFrame

    @cached_property
    def _columns(self) -> list[pd.Series]:
        return [column for _, column in self.frame.items()]

    def cells(self, position: int) -> list[str]:
        column = self._columns[position].to_numpy(object)
        return [
            "" if missing else cell.strip() if type(cell) is str else as_text(cell)
            for cell, missing in zip(column, pd.isna(column).tolist(), strict=True)
        ]

    def text(self, columns: Mapping[str, int | None]) -> pd.DataFrame:
        cells = {name: "" if at is None else self.cells(at) for name, at in columns.items()}
        frame = pd.DataFrame(cells, dtype=object)
        return frame[(frame != "").any(axis=1)].reset_index(drop=True)

    def numbers(
        self,
        name_columns: Sequence[int],
        columns: list[int],
        dtype: DTypeLike = np.float64,
        threads: int = 1,
    ) -> tuple[list[NDArray[np.object_]], NDArray[np.floating]]:
        names = [np.array(self.cells(at), object) for at in name_columns]
        return names, _values(self.frame.iloc[:, columns], dtype, self.path)


def table_of(source: Source, known: Collection[str] = ()) -> Table:
    """A DataFrame's index is its first column, unless that only numbers the rows."""
    if isinstance(source, Path):
        return open_table(source, known)
    frame = _frame(source)
    names = [str(name) for name in frame.columns]
    index = frame.index
    is_repeated = index.name is not None and header_key(str(index.name)) in map(header_key, names)
    if (index.name is not None or index.dtype.kind not in "iu") and not is_repeated:
        names = [str(name or "") for name in index.names] + names
        frame = frame.copy().reset_index(allow_duplicates=True)  # the copy joins its columns
    return FrameTable(Path(source.name), "\t", names, 1, [], [], frame)


def rows_of(
    source: Source,
    dtype: DTypeLike = np.float64,
    threads: int = 1,
    notes: list[Note] | None = None,
    data: str = "",
) -> pd.DataFrame:
    """Genes by samples, with names as text. The caller may overwrite the result."""
    if isinstance(source, Path):
        return read_rows(source, dtype, threads, notes, data)
    given = _sample_columns(source, notes, data)
    values = _values(given, dtype, source)
    genes, samples = (pd.Index(list(map(str, axis)), dtype=object) for axis in given.axes)
    frame = pd.DataFrame(values, genes, samples, copy=False)
    check_samples(source.name, samples)
    check_finite(Path(source.name), frame)
    return frame


_KEEP = pd.api.extensions.no_default


def _values(given: pd.DataFrame, dtype: DTypeLike, origin: object) -> NDArray[np.floating]:
    try:
        values = given.to_numpy(dtype, copy=True, na_value=np.nan if _is_masked(given) else _KEEP)
    except (TypeError, ValueError) as error:
        raise InputError(f"{origin}: give a DataFrame of numbers, genes by samples.") from error
    if not values.size:
        raise InputError(f"{origin}: the DataFrame is empty. Give genes by samples.")
    return values


def _is_masked(frame: pd.DataFrame) -> bool:
    return not all(isinstance(dtype, np.dtype) for dtype in frame.dtypes)


def matrix_of(
    source: Source, threads: int = 1, notes: list[Note] | None = None, data: str = ""
) -> pd.DataFrame:
    """A matrix that is only read: a DataFrame is not copied, and is checked where it is used."""
    if isinstance(source, Path):
        return read_matrix(source, threads, notes, data)
    return _frame(source) if notes is None else _sample_columns(source, notes, data)


def _sample_columns(source: InMemory, notes: list[Note] | None, data: str) -> pd.DataFrame:
    """By the rules for files, with the index as the first column."""
    frame = _frame(source)
    if frame.empty:
        return frame
    header = ["", *map(str, frame.columns)]
    roles = roles_of(source, header, [frame.index.dtype.kind not in "iu", *_text_columns(frame)])
    if len(roles.samples) == frame.shape[1]:
        return frame
    if notes is not None:
        notes.append(left_out(header, roles, data))
    table = FrameTable(Path(source.name), "\t", header, 1, [], [], _with_index(frame, roles.names))
    names = row_names([np.array(table.cells(at), object) for at in range(len(roles.names))])
    return frame.iloc[:, [at - 1 for at in roles.samples]].set_axis(names)


def matrix_table_of(source: Source, known: Collection[str] = ()) -> tuple[Table, list[bool]]:
    """A matrix whose columns the caller chooses, and which of them hold words."""
    if isinstance(source, Path):
        table = open_matrix(source, known)
        return table, text_columns(table)
    # As when it is saved with its index, whose levels may be the gene and the contrast.
    frame = _frame(source)
    header = [str(name or "") for name in frame.index.names] + list(map(str, frame.columns))
    frame = frame.copy().reset_index(allow_duplicates=True)
    return FrameTable(Path(source.name), "\t", header, 1, [], [], frame), _text_columns(frame)


def _text_columns(frame: pd.DataFrame) -> list[bool]:
    head = frame.iloc[:_ROWS_TO_JUDGE]
    return [
        dtype.kind == "O" and is_text(map(str, head.iloc[:, at].dropna()))
        for at, dtype in enumerate(frame.dtypes)
    ]


def _with_index(frame: pd.DataFrame, positions: list[int]) -> pd.DataFrame:
    """The columns at these positions, where 0 is the index."""
    columns = [frame.iloc[:, at - 1] if at else frame.index for at in positions]
    return pd.DataFrame(dict(enumerate(column.to_numpy() for column in columns)))


def _frame(source: InMemory) -> pd.DataFrame:
    if not isinstance(source.value, pd.DataFrame):
        kind = type(source.value).__name__
        raise InputError(f"{source}: expected a DataFrame or a file's path, not a {kind}.")
    return source.value
