"""Files and DataFrames behind one interface, so that every reader takes both."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from pertinfer.data.inputs import InMemory, Source
from pertinfer.errors import InputError
from pertinfer.io.tables.layout import position_of
from pertinfer.io.tables.meanings import as_text
from pertinfer.io.tables.table import Table, open_table
from pertinfer.io.tables.text import HEAD_LINES


@dataclass(frozen=True)
class FrameTable(Table):
    """A DataFrame, read as the file that it would be saved as."""

    frame: pd.DataFrame
    # How many of the first columns are levels of the frame's index.
    levels: int

    @classmethod
    def of(cls, name: object, frame: pd.DataFrame, with_index: bool) -> "FrameTable":
        """Wrap a frame without copying it."""
        levels = [str(level or "") for level in frame.index.names] if with_index else []
        header = [*levels, *map(str, frame.columns)]
        return cls(Path(str(name)), "\t", header, 1, [], [], frame, len(levels))

    @cached_property
    def _dtypes(self) -> list[np.dtype]:
        index = self.frame.index
        return [
            *(index.get_level_values(at).dtype for at in range(self.levels)),
            *self.frame.dtypes,
        ]

    def _cells(self, position: int, rows: int | None = None) -> list[str]:
        if position < self.levels:
            column = self.frame.index.get_level_values(position)[:rows].to_numpy(object)
        else:
            column = self.frame.iloc[:rows, position - self.levels].to_numpy(object)
        return [
            "" if missing else cell.strip() if type(cell) is str else as_text(cell)
            for cell, missing in zip(column, pd.isna(column).tolist(), strict=True)
        ]

    def first_cells(self, position: int) -> list[str]:
        return self._cells(position, HEAD_LINES)

    def holds_words(self, position: int) -> bool:
        return self._dtypes[position].kind == "O" and super().holds_words(position)

    def _text_at(self, positions: list[int]) -> dict[int, NDArray[np.object_]]:
        return {at: np.array(self._cells(at), object) for at in positions}

    def numbers(
        self,
        name_columns: Sequence[int],
        columns: list[int],
        dtype: DTypeLike = np.float64,
        threads: int = 1,
    ) -> tuple[list[NDArray[np.object_]], NDArray[np.floating]]:
        given = self.frame
        if columns != list(range(self.levels, len(self.columns))):
            given = given.copy().reset_index(allow_duplicates=True) if self.levels else given
            given = given.iloc[:, columns]
        is_masked = not all(isinstance(kind, np.dtype) for kind in given.dtypes)
        try:
            values = given.to_numpy(dtype, copy=True, **{"na_value": np.nan} if is_masked else {})
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{self.path}: give a DataFrame of numbers, genes by samples."
            ) from error
        return list(self._text_at(list(name_columns)).values()), values


def table_of(source: Source, known: Collection[str] = ()) -> Table:
    """Open a file or a DataFrame, whose index is its first column unless it only numbers rows."""
    if isinstance(source, Path):
        return open_table(source, known)
    frame = frame_of(source)
    if (name := frame.index.name) is None:
        return FrameTable.of(source.name, frame, frame.index.dtype.kind not in "iu")
    return FrameTable.of(source.name, frame, position_of(frame.columns, str(name)) is None)


def frame_of(source: InMemory) -> pd.DataFrame:
    if not isinstance(source.value, pd.DataFrame):
        kind = type(source.value).__name__
        raise InputError(f"{source}: expected a DataFrame or a file's path, not a {kind}.")
    return source.value
