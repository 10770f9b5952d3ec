"""The forms in which the parts of a result are kept in its folder.

A part is named like its attribute, and so is its file. A part that is None is not written, and
one that a folder's record does not list is read as `absent()`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from pertinfer.errors import writing
from pertinfer.results.folder import reading_result
from pertinfer.results.matrices import matrix_files, read_matrix, write_matrix
from pertinfer.results.store import load_model, model_files, save_model
from pertinfer.results.tables import read_parquet, read_table, write_table


class Part:
    """How one attribute of a result is written and read."""

    def files(self, name: str) -> Sequence[str]:
        """Every file that it may write."""
        raise NotImplementedError

    def write(self, value: Any, folder: Path, name: str, threads: int) -> None:
        raise NotImplementedError

    def read(self, folder: Path, name: str) -> Any:
        raise NotImplementedError

    def absent(self) -> Any:
        return None


@dataclass(frozen=True)
class Table(Part):
    """A table as tab-separated text."""

    index: Sequence[str] = ()
    text: Sequence[str] = ()  # the further columns that hold names or words
    dtype: type | None = None  # of all columns, in a matrix
    dtypes: Mapping[str, Any] = field(default_factory=dict)  # of single columns or index levels
    if_any: bool = False  # Without rows it has no file, and without a file it has no rows.

    def files(self, name: str) -> Sequence[str]:
        return [f"{name}.tsv"]

    def write(self, value: pd.DataFrame, folder: Path, name: str, threads: int) -> None:
        if len(value) or not self.if_any:
            named = value.rename_axis(index=list(self.index)) if self.index else value
            write_table(named, folder / f"{name}.tsv", threads)

    def read(self, folder: Path, name: str) -> pd.DataFrame:
        table = read_table(folder / f"{name}.tsv", text=[*self.index, *self.text])
        table = self._indexed(table.astype(self.dtypes) if self.dtypes else table)
        return table.astype(self.dtype) if self.dtype else table

    def absent(self) -> pd.DataFrame | None:
        empty = pd.DataFrame(columns=[*self.index, *self.text])
        return self._indexed(empty) if self.if_any else None

    def _indexed(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.set_index(list(self.index)) if self.index else table


@dataclass(frozen=True)
class Parquet(Part):
    """A long table as a Parquet file, which readers can filter by its `keys`."""

    keys: Sequence[str]

    def files(self, name: str) -> Sequence[str]:
        return [f"{name}.parquet"]

    def write(self, value: pd.DataFrame, folder: Path, name: str, threads: int) -> None:
        keys = list(self.keys)
        with writing(path := folder / f"{name}.parquet"):
            value.to_parquet(path, index=False, use_dictionary=keys, write_statistics=keys)

    def read(self, folder: Path, name: str) -> pd.DataFrame:
        return read_parquet(folder / f"{name}.parquet").to_pandas()


class Matrix(Part):
    """Genes by samples: text, or Parquet if the matrix is large."""

    def files(self, name: str) -> Sequence[str]:
        return matrix_files(name)

    def write(self, value: pd.DataFrame, folder: Path, name: str, threads: int) -> None:
        write_matrix(value, folder, name)

    def read(self, folder: Path, name: str) -> pd.DataFrame:
        return read_matrix(folder, name)


@dataclass(frozen=True)
class Stored(Part):
    """An object of this class, as a folder of the model store."""

    kind: type

    def files(self, name: str) -> Sequence[str]:
        return model_files(name)

    def write(self, value: object, folder: Path, name: str, threads: int) -> None:
        save_model(value, folder / name)

    def read(self, folder: Path, name: str) -> Any:
        return load_model(folder / name, self.kind)


@dataclass(frozen=True)
class Text(Part):
    """Text in another program's format, in a file with this ending."""

    ending: str

    def files(self, name: str) -> Sequence[str]:
        return [f"{name}.{self.ending}"]

    def write(self, value: str, folder: Path, name: str, threads: int) -> None:
        with writing(path := folder / f"{name}.{self.ending}"):
            path.write_text(value, "utf-8")

    def read(self, folder: Path, name: str) -> str:
        with reading_result(path := folder / f"{name}.{self.ending}"):
            return path.read_text("utf-8")
