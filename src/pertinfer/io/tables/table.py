"""The one reader of delimited text. Arrow parses it in blocks, so memory stays near the result."""

import csv
import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
from numpy.typing import DTypeLike, NDArray

from pertinfer.errors import InputError, examples
from pertinfer.io.tables import layout
from pertinfer.io.tables.layout import Row
from pertinfer.io.tables.text import first_lines, open_text, text_blocks
from pertinfer.threads import in_threads

# What stands for a missing number. A name is never missing.
MISSING = (
    *("", "NA", "na", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "."),
    *("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"),  # a formula failed
)
# Reading stops at these sizes, before a wrong file can exhaust the memory.
MAX_COLUMNS = 200_000
MAX_ROWS = 50_000_000
MAX_NUMBERS = 1_000_000_000


@dataclass(frozen=True)
class Table:
    """A table whose layout is known. Columns are addressed by the positions that `find` gives."""

    path: Path
    delimiter: str
    columns: list[str]
    # Lines up to and including the header.
    header_lines: int
    preamble: list[str]
    first_rows: list[Row]

    def find(self, *names: str) -> int | None:
        """Find the first of `names` that is a column, in any case or punctuation."""
        return layout.position_of(self.columns, *names)

    def require(self, *names: str) -> int:
        """Find a column that must be there exactly once."""
        position = self.find(*names)
        place = f"{self.path}, line {self.header_lines}"
        if position is None:
            raise InputError(
                f"{place}: no column {' or '.join(map(repr, names))} among "
                f"{examples(self.columns, 6)}. Name one so in the header."
            )
        if self.columns.count(self.columns[position]) > 1:
            raise InputError(
                f"{place}: two columns are named {self.columns[position]!r}. Keep one."
            )
        return position

    def first_cells(self, position: int) -> list[str]:
        """Return a column's cells in the first rows, by which its kind is judged."""
        rows = (row.cells for row in self.first_rows)
        return [cells[position] for cells in rows if len(cells) >= len(self.columns)]

    def holds_words(self, position: int) -> bool:
        """Say whether a column's first cells have words, and no number."""
        words = False
        for cell in self.first_cells(position):
            if layout.is_number(cell) or cell.lower().lstrip("+-") in ("inf", "infinity"):
                return False
            words = words or (cell not in MISSING and any(map(str.isalpha, cell)))
        return words

    def cells(self, columns: Mapping[str, int | None]) -> dict[str, NDArray[np.object_]]:
        """Read columns as stripped text under new names, without the rows that are empty in all.

        A column at position None is all empty.
        """
        found = self._text_at(sorted({at for at in columns.values() if at is not None}))
        is_filled = np.any([cells != "" for cells in found.values()], axis=0)
        blank = np.full(len(is_filled), "", object)
        return {
            name: (blank if at is None else found[at])[is_filled] for name, at in columns.items()
        }

    def text(self, columns: Mapping[str, int | None]) -> pd.DataFrame:
        """Return the `cells` as a DataFrame."""
        return pd.DataFrame(self.cells(columns), dtype=object)

    def records(self, required: Sequence[str], optional: Sequence[str] = ()) -> pd.DataFrame:
        """Read the columns of these names as `text` does."""
        columns: dict[str, int | None] = {name: self.require(name) for name in required}
        return self.text(columns | {name: self.find(name) for name in optional})

    def all_text(self) -> pd.DataFrame:
        """Read every column as `text` does, under the table's own headings."""
        rows = self.text({str(at): at for at in range(len(self.columns))})
        return rows.set_axis(self.columns, axis=1)

    def numbers(
        self,
        name_columns: Sequence[int],
        columns: list[int],
        dtype: DTypeLike = np.float64,
        threads: int = 1,
    ) -> tuple[list[NDArray[np.object_]], NDArray[np.floating]]:
        """Read the columns of names, and a matrix of the numeric `columns` with NaN for missing."""
        types = dict.fromkeys(name_columns, pa.string()) | dict.fromkeys(columns, pa.float64())
        mark = layout.decimal_mark(self.path, self.first_rows, columns, self.delimiter)
        values: NDArray[Any] = np.empty((0, len(columns)), dtype)
        names = []
        for block in self._blocks(types, mark, threads):
            start = len(values)
            self._check_size((start + len(block)) * len(columns), MAX_NUMBERS, "numbers")
            values.resize((start + len(block), len(columns)), refcheck=False)
            names.append(block.select([str(position) for position in name_columns]))
            numeric = block.select([str(position) for position in columns]).combine_chunks()
            values[start:] = numeric.to_batches()[0].to_tensor(null_to_nan=True).to_numpy()
        return [_strings(names, position) for position in name_columns], values

    def _text_at(self, positions: list[int]) -> dict[int, NDArray[np.object_]]:
        blocks = list(self._blocks(dict.fromkeys(positions, pa.string())))
        return {position: _strings(blocks, position) for position in positions}

    def _blocks(
        self, types: dict[int, pa.DataType], mark: str = ".", threads: int = 1
    ) -> Iterator[pa.Table]:
        def parse(piece: tuple[str, range]) -> pa.Table:
            text, lines = piece
            try:
                block = self._parse(text, types, mark)
            except pa.ArrowInvalid:
                self._check_quotes(text, lines.start)
                block = self._parse(self._tidy(text, lines.start, types, mark), types, mark)
            if len(block) < len(lines):
                self._check_quotes(text, lines.start)
            return block

        # Arrow is given block after block. On 60,660 by 1,226 counts, one call for the whole file
        # takes 2.1 times the memory, and pandas 1.8 times. Arrow's own streaming reader stops for
        # good at a row that it refuses, and knows no line numbers, since it counts only records.
        rows = 0
        with open_text(self.path) as stream:
            texts = text_blocks(self.path, stream, self.header_lines, len(self.columns))
            for block in in_threads(parse, texts, threads, ahead=1):
                rows += len(block)
                self._check_size(rows, MAX_ROWS, "rows")
                if len(block):
                    yield block

    def _parse(self, text: str, types: dict[int, pa.DataType], mark: str) -> pa.Table:
        data = (text + "\n").encode()
        return arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                column_names=[str(position) for position in range(len(self.columns))],
                block_size=len(data) + 1,
                use_threads=False,
            ),
            arrow_csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True),
            arrow_csv.ConvertOptions(
                column_types={str(position): kind for position, kind in types.items()},
                include_columns=[str(position) for position in types],
                null_values=MISSING,
                decimal_point=mark,
            ),
        )

    def _tidy(self, text: str, lines_before: int, types: dict[int, pa.DataType], mark: str) -> str:
        """Rewrite a block that Arrow refused without padding and comments, or name its fault."""
        numeric = [position for position, kind in types.items() if kind == pa.float64()]
        width, tidied = len(self.columns), io.StringIO()
        writer = csv.writer(tidied, delimiter=self.delimiter, quoting=csv.QUOTE_ALL)
        for row in layout.split_rows(io.StringIO(text), self.delimiter, lines_before):
            if row.is_comment and len(row.cells) != width:
                continue
            if len(row.cells) < width or any(row.cells[width:]):
                raise InputError(
                    f"{self.path}, line {row.line}: {len(row.cells):,} cells where the header has "
                    f"{width:,}. Mend the line or, if the file is truncated, copy it again."
                )
            self._check_numbers(row, numeric, mark)
            writer.writerow(row.cells[:width])
        return tidied.getvalue()

    def _check_numbers(self, row: Row, columns: list[int], mark: str) -> None:
        other_mark = "," if mark == "." else "."
        for column in columns:
            cell = row.cells[column]
            if cell not in MISSING and (other_mark in cell or not layout.is_number(cell)):
                raise InputError(
                    f"{self.path}, line {row.line}, column {self.columns[column]!r}: {cell[:60]!r} "
                    f"is not a number. Write one like 1234{mark}5, or NA if it is missing."
                )

    def _check_quotes(self, text: str, lines_before: int) -> None:
        """Refuse an unclosed quote, which would swallow the lines after it."""
        if not text.count('"') % 2:
            return
        reader = csv.reader(io.StringIO(text), delimiter=self.delimiter, strict=True)
        line = lines_before + 1
        try:
            for _ in reader:
                line = lines_before + reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"{self.path}, line {line}: a quote is not closed. Close it."
            ) from None

    def _check_size(self, size: int, limit: int, what: str) -> None:
        if size > limit:
            raise InputError(f"{self.path} has more than {limit:,} {what}. Give a part of it.")


def open_table(path: Path, known: Collection[str] = (), header: bool = True) -> Table:
    """Find a table's layout. `known` column names help to tell the header from a title."""
    path = Path(path)
    with open_text(path) as stream:
        lines = first_lines(path, stream)
        delimiter = layout.choose_delimiter(path, lines)
        rows = layout.split_rows(lines, delimiter)
    if not rows:
        raise InputError(f"{path} has only empty cells. Give a table with data.")
    found = layout.find_header(rows, known) if header else Row(0, [""] * len(rows[-1].cells))
    below = [row for row in rows if row.line > found.line]
    table = Table(path, delimiter, found.cells, found.line, lines[: max(found.line - 1, 0)], below)
    table._check_size(len(table.columns), MAX_COLUMNS, "columns")
    return table


def _strings(blocks: list[pa.Table], position: int) -> NDArray[np.object_]:
    """Clean each distinct cell once. Its repeats then share one string."""
    column = pa.chunked_array([c for b in blocks for c in b[str(position)].chunks], pa.string())
    cells = column.combine_chunks().dictionary_encode()
    distinct = np.array([layout.clean(cell) for cell in cells.dictionary.to_pylist()], dtype=object)
    return distinct[cells.indices.to_numpy()]
