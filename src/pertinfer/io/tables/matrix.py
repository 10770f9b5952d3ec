"""Matrices of genes by samples: plain, Xena, Firehose, GISTIC and cBioPortal."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from pertinfer.data.barcodes import sample_type
from pertinfer.data.inputs import Source
from pertinfer.data.notes import Note
from pertinfer.errors import InputError, examples
from pertinfer.io.tables.columns import NAME_COLUMNS, ignored_columns, is_corner, roles_of
from pertinfer.io.tables.layout import header_key, is_number, position_of
from pertinfer.io.tables.sources import FrameTable, frame_of
from pertinfer.io.tables.table import Table, open_table

_MOST_ROWS_PER_NAME = 10  # a column whose values repeat more often on average names no genes
# Firehose's second header line names each column's quantity. These are the ones read.
_QUANTITIES = ("raw_count", "raw_counts", "normalized_count", "Beta_value")
_SECOND_CORNERS = ("gene", "gene_id", "Composite Element REF")


def read_matrix(
    source: Source, threads: int = 1, notes: list[Note] | None = None, data: str = ""
) -> pd.DataFrame:
    """Return genes by samples as floats, NaN where missing. Every name must be there, once.

    Columns that are not samples are added to `notes`, as belonging to `data`. A DataFrame that
    has none is returned as it is, and is checked where it is used.
    """
    if not isinstance(source, Path):
        frame = frame_of(source)
        if notes is None or frame.empty:
            return frame
        table = open_matrix(source)
        if len(roles_of(source, table.columns, text_columns(table)).samples) == frame.shape[1]:
            return frame
    frame = read_rows(source, np.float64, threads, notes, data)
    if (frame.index == "").any():
        row = int(np.argmax(frame.index == "")) + 1
        raise InputError(f"{source}: row {row} of the data has no name. Name it or remove it.")
    check_unique(source, frame.index, "row")
    check_unique(source, frame.columns, "sample")
    return frame


def read_rows(
    source: Source,
    dtype: DTypeLike = np.float64,
    threads: int = 1,
    notes: list[Note] | None = None,
    data: str = "",
) -> pd.DataFrame:
    """Return a copy of the values, genes by samples. Rows' names may repeat or be empty."""
    table, quantities = _below_second_header(open_matrix(source))
    roles = roles_of(table.path, table.columns, text_columns(table))
    if notes is not None and not quantities:
        notes.append(ignored_columns(table.columns, roles, data))
    columns = [at for at in roles.samples if at in quantities] or roles.samples
    names, values = table.numbers(roles.names, columns, dtype, threads)
    genes = row_names(names)
    check_names_rows(table, roles.names[0], genes)
    return checked_frame(table, genes, columns, values)


def open_matrix(source: Source, known: Collection[str] = ()) -> Table:
    """Find the layout of a matrix. `known` are further headings of the genes' column."""
    if not isinstance(source, Path):
        if frame_of(source).empty:
            raise InputError(f"{source}: the DataFrame is empty. Give genes by samples.")
        return FrameTable.of(source.name, source.value, with_index=True)
    table = _below_sample_descriptions(open_table(source, known=(*NAME_COLUMNS, *known)))
    corner, *names = table.columns
    if not is_corner(corner) and all(is_number(name) or name == "NA" for name in names):
        raise InputError(
            f"{table.path}, line {table.header_lines}: numbers stand where the sample names "
            "should. Add a header, or name its first cell 'gene' if these are the names."
        )
    return table


def text_columns(table: Table) -> list[bool]:
    return list(map(table.holds_words, range(len(table.columns))))


def check_names_rows(table: Table, column: int, genes: pd.Index) -> None:
    heading = table.columns[column]
    if not is_corner(heading) and len(genes) > _MOST_ROWS_PER_NAME * genes.nunique():
        raise InputError(
            f"{table.path}: the column {heading!r} holds a few values over and over, so it does "
            "not name the rows. Give the column that does the heading 'gene'."
        )


def checked_frame(
    table: Table, genes: pd.Index, columns: list[int], values: NDArray[np.floating]
) -> pd.DataFrame:
    """Name the values and drop padding. Refuse unnamed or repeated samples and infinite values."""
    path, samples = table.path, pd.Index([table.columns[column] for column in columns])
    frame = _without_padding(pd.DataFrame(values, genes, samples, copy=False))
    if frame.empty:
        raise InputError(f"{path} has a header but no data. Download or copy it again.")
    if "" in frame.columns:
        raise InputError(f"{path}, line {table.header_lines}: a column has no name. Name it.")
    check_samples(path, frame.columns)
    check_finite(path, frame)
    return frame


def check_unique(path: object, names: pd.Index, what: str) -> None:
    if names.has_duplicates:
        repeated = examples(names[names.duplicated()].unique())
        raise InputError(f"{path}: duplicate {what} names: {repeated}. Rename or remove them.")


def check_samples(path: object, names: pd.Index) -> None:
    """Refuse repeated samples, except TCGA barcodes, since two aliquots can come from one vial."""
    check_unique(path, names[[sample_type(str(name)) is None for name in names]], "sample")


def row_names(columns: list[NDArray[np.object_]]) -> pd.Index:
    """Name each row by its symbol, or by its id if it has none."""
    symbols, ids = columns[0], columns[-1]
    return pd.Index(np.where((symbols == "") | (symbols == "NA"), ids, symbols))


def _below_sample_descriptions(table: Table) -> Table:
    """Skip the rows that GCT 1.3 declares to be descriptions of the samples."""
    start = [line.replace(",", " ").split() for line in table.preamble[:2]]
    if len(start) < 2 or start[0] != ["#1.3"] or not start[1] or not start[1][-1].isdigit():
        return table
    count = int(start[1][-1])
    return replace(
        table, header_lines=table.header_lines + count, first_rows=table.first_rows[count:]
    )


def _below_second_header(table: Table) -> tuple[Table, set[int]]:
    """Skip Firehose's second header line, and return the columns whose quantity is read."""
    if not table.first_rows:
        return table, set()
    second, *rest = table.first_rows
    is_header = position_of(second.cells[:1], *_SECOND_CORNERS) is not None
    if not is_header or any(map(is_number, second.cells)) or len(second.cells) < len(table.columns):
        return table, set()
    quantities = set(map(header_key, _QUANTITIES))
    chosen = {at for at, cell in enumerate(second.cells) if header_key(cell) in quantities}
    return replace(table, header_lines=second.line, first_rows=rest), chosen


def _without_padding(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop the empty rows and columns that spreadsheets add."""
    for axis in (0, 1):
        names = frame.axes[axis]
        padding = np.array((names == "") | names.str.startswith("#"))
        padding[padding] = np.isnan(frame.to_numpy().compress(padding, axis)).all(axis=1 - axis)
        if padding.any():
            frame = frame.loc[:, ~padding] if axis else frame.loc[~padding]
    return frame


def check_finite(path: object, frame: pd.DataFrame) -> None:
    check_cells(path, frame, np.isinf(frame.to_numpy()), "infinite. Write a finite number, or NA.")


def check_cells(path: object, frame: pd.DataFrame, wrong: NDArray[np.bool_], fault: str) -> None:
    """Stop at the first of the `wrong` values, and say where it is and what its `fault` is."""
    if wrong.any():
        row, column = np.unravel_index(wrong.argmax(), wrong.shape)
        raise InputError(
            f"{path}, row {frame.index[row]!r}, column {frame.columns[column]!r}: "
            f"{frame.to_numpy()[row, column]:g} is {fault}"
        )
