"""Tables of results, at full precision."""

from collections.abc import Sequence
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
_CELLS_AT_ONCE, _FEWEST_ROWS = 1 << 19, 512  # Arrow formats one column after another


def write_table(table: pd.DataFrame | pd.Series, path: Path, threads: int = 1) -> None:
    """Write tab-separated text. Index levels are written if they have names."""
    if isinstance(table, pd.Series):
        table = table.to_frame()
    named_levels = [name for name in table.index.names if name is not None]
    header = _cells(pd.Series([*named_levels, *table.columns], dtype=object))
    columns = [_cells(table.index.get_level_values(name)) for name in named_levels]
    columns += _columns(table)
    cells = pa.table(columns, names=header.to_pylist())
    quoting = "needed" if any(map(_needs_quotes, [header, *columns])) else "none"

    def formatted(rows: slice) -> pa.Buffer:
        options = pyarrow.csv.WriteOptions(
            include_header=not rows.start,
            delimiter="\t",
            quoting_style=quoting,
            quoting_header=quoting,
        )
        text = pa.BufferOutputStream()
        pyarrow.csv.write_csv(cells[rows], text, options)
        return text.getvalue()

    cuts = blocks(max(len(cells), 1), max(_CELLS_AT_ONCE // max(len(columns), 1), _FEWEST_ROWS))
    with writing(path), Path(path).open("wb") as file:
        file.writelines(in_threads(formatted, cuts, threads, ahead=1))


def _columns(table: pd.DataFrame) -> list[pa.Array]:
    """A matrix is converted at once: column by column, one of 50,000 cells would take seconds."""
    if set(table.dtypes) not in _MATRIX_TYPES:
        return [_cells(column) for _, column in table.items()]
    cells, rows = pa.array(table.to_numpy().ravel("F"), from_pandas=True), len(table)
    return [cells.slice(column * rows, rows) for column in range(table.shape[1])]


def _cells(column: pd.Series | pd.Index) -> pa.Array:
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column, from_pandas=True)
    text = pa.array(column.astype("string"), pa.string())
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
