"""Tables of results, at full precision."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pertinfer.errors import writing
from pertinfer.results.folder import reading_result
from pertinfer.threads import blocks, in_threads

# Text that a spreadsheet would run as a formula gets a leading apostrophe; numbers do not.
_FORMULA = r"^([=@]|[+-][\d.]*[^\d.])"
_ESCAPED = r"^'(?=[=@+-])"
_NEEDS_QUOTES = r'["\t\r\n]'
_BLOCK_BYTES = 1 << 25  # a block must hold a whole line
_MATRIX_TYPES = ({np.dtype(np.float32)}, {np.dtype(np.float64)})
_CELLS_AT_ONCE = 1 << 19


def write_table(table: pd.DataFrame | pd.Series, path: Path, threads: int = 1) -> None:
    """Write tab-separated text. Index levels are written if they have names."""
    if isinstance(table, pd.Series):
        table = table.to_frame()
    named_levels = [name for name in table.index.names if name is not None]
    header = _cells(pd.Series([*named_levels, *table.columns], dtype=object))
    columns = [_cells(table.index.get_level_values(name)) for name in named_levels]
    # A matrix is formatted as one array: a column for each of 100,000 cells would take 300 MB.
    matrix = table.to_numpy() if set(table.dtypes) in _MATRIX_TYPES else None
    columns += [_cells(column) for _, column in table.items()] if matrix is None else []
    is_quoted = any(map(_needs_quotes, [header, *columns]))

    def formatted(rows: slice) -> pa.Buffer:
        fields = [_text(column[rows], is_quoted) for column in columns]
        if matrix is not None:
            cells = pa.array(matrix[rows].ravel(), from_pandas=True)
            fields.append(_joined(_text(cells, is_quoted), matrix.shape[1], "\t"))
        lines = pc.binary_join_element_wise(*fields, "\t")
        return _joined(lines, len(lines), "\n")[0].as_buffer()

    cuts = blocks(len(table), max(_CELLS_AT_ONCE // max(len(header), 1), 1))
    names = "\t".join(_text(header, is_quoted).to_pylist()).encode()
    with writing(path), Path(path).open("wb") as file:
        for text in chain([names], in_threads(formatted, cuts, threads, 1)) if len(header) else ():
            file.writelines([text, b"\n"])


def _text(cells: pa.Array, is_quoted: bool) -> pa.Array:
    """Cells as they stand in the file. A missing one is empty, and numbers are never quoted."""
    if is_quoted and pa.types.is_string(cells.type):
        cells = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return cells.cast(pa.string()).fill_null("")


def _joined(texts: pa.Array, count: int, separator: str) -> pa.Array:
    """Join each `count` texts in a row."""
    starts = np.arange(0, len(texts) + 1, count, dtype=np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(starts, texts), separator)


def _cells(column: pd.Series | pd.Index) -> pa.Array:
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column, from_pandas=True)
    text = pa.array(column.astype("string"), pa.string())
    if isinstance(text, pa.ChunkedArray):  # as pandas 3 keeps joined columns
        text = text.combine_chunks()
    return pc.replace_substring_regex(text, _FORMULA, r"'\1")


def _needs_quotes(cells: pa.Array) -> bool:
    is_text = pa.types.is_string(cells.type)
    return is_text and bool(pc.any(pc.match_substring_regex(cells, _NEEDS_QUOTES)).as_py())


def read_table(
    path: Path | str, index: Sequence[str] = (), text: Sequence[str] = ()
) -> pd.DataFrame:
    """Read what `write_table` wrote. The columns of `index` and `text` hold names."""
    with reading_result(Path(path)):
        table = _parse(path, [*index, *text])
    return table.set_index(list(index)) if index else table


def read_parquet(path: Path) -> pa.Table:
    import pyarrow.parquet

    with reading_result(path):
        return pyarrow.parquet.read_table(path)


def _parse(path: Path | str, names: list[str]) -> pd.DataFrame:
    parsed = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(block_size=_BLOCK_BYTES, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter="\t", newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    # A column of missing values alone has no type. `Table.cast` is quadratic in the columns.
    columns = [c.cast(pa.float64()) if pa.types.is_null(c.type) else c for c in parsed.columns]
    table = pa.table(columns, names=parsed.column_names).to_pandas()
    table.columns = table.columns.str.replace(_ESCAPED, "", regex=True)
    for name in table.columns.intersection(names):
        table[name] = table[name].str.replace(_ESCAPED, "", regex=True)
    return table
