"""Where a table's header is and how its cells are written, judged from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from pertinfer.errors import InputError

DELIMITERS = "\t;,"
_TITLE_LINES = 4  # a header is sought so far below the first row that spans the table
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


class Row(NamedTuple):
    """The cells of a record, and the number of the line on which it ends."""

    line: int
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#")


def header_key(name: str) -> str:
    """Return a column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", normalize("NFKC", name)).casefold()


def position_of(header: Iterable[object], *names: str) -> int | None:
    """Return the position of the first of `names` that is a heading, in any case or punctuation."""
    keys = [header_key(str(heading)) for heading in header]
    return next((keys.index(key) for key in map(header_key, names) if key in keys), None)


def clean(cell: str) -> str:
    """Strip padding, and the apostrophe that keeps a spreadsheet from running a formula."""
    cell = cell.strip()
    return cell[1:] if cell.startswith(("'=", "'@", "'+", "'-")) else cell


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def split_rows(lines: Iterable[str], delimiter: str, lines_before: int = 0) -> list[Row]:
    """Return the records that are not blank."""
    reader = csv.reader(lines, delimiter=delimiter)
    return [
        Row(lines_before + reader.line_num, [clean(cell) for cell in cells])
        for cells in reader
        if "".join(cells).strip()
    ]


def choose_delimiter(path: Path, lines: list[str]) -> str:
    """Choose the delimiter that gives most lines one width, or spaces if no other does."""
    # csv.Sniffer, which pandas uses, gives up at titles, comments and R's missing corner cell.
    body = [line for line in lines if not line.startswith("#")] or lines
    for candidates in (DELIMITERS, " "):
        agreement = {delimiter: _agreement(body, delimiter) for delimiter in candidates}
        best = max(agreement, key=agreement.__getitem__)
        if agreement[best][0]:
            return best
    raise InputError(f"{path}: found no columns. Separate them by tabs, commas or semicolons.")


def _agreement(lines: list[str], delimiter: str) -> tuple[int, bool]:
    """Count the lines of the usual width and, to break ties, say whether they end in a number."""
    if not any(delimiter in line for line in lines):
        return 0, False  # a wide line would be one cell, and longer than `csv` allows
    rows = [cells for cells in csv.reader(lines, delimiter=delimiter) if cells]
    widths = [len(cells) for cells in rows]
    usual = _usual([width for width in widths if width > 1] or [0])
    agreeing = sum(width > 1 and usual - 1 <= width <= usual + 1 for width in widths)
    return agreeing, all(is_number(cells[-1]) for cells in rows[-1:])


def _usual(widths: list[int]) -> int:
    """Return the commonest width; of equals the last, since titles come first."""
    return Counter(reversed(widths)).most_common(1)[0][0]


def find_header(rows: list[Row], known: Collection[str]) -> Row:
    """Return the first row that names a known column, or else the first that spans the table."""
    keys = {header_key(name) for name in known}
    body = [row for row in rows if not row.is_comment] or rows
    spanning = _first_spanning(body)
    # Further down, or among numbers, a known name is data.
    naming = [
        row
        for row in rows[: rows.index(spanning) + _TITLE_LINES]
        if _filled(row) > 1
        and keys & set(map(header_key, row.cells))
        and (row.line <= spanning.line or not any(map(is_number, row.cells)))
    ]
    plain = [row for row in naming if not row.is_comment]
    if plain:
        header = plain[0]
    else:
        # A header may itself start with "#", as in Xena's probe maps.
        above = [row for row in naming if row.line < spanning.line and row.is_comment]
        fits = above and _filled(above[-1]) == len(spanning.cells)
        header = above[-1] if fits else spanning
    cells = [header.cells[0].lstrip("# "), *header.cells[1:]]
    below = [row for row in body if row.line > header.line]
    return Row(header.line, _fit_header(cells, below))


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _first_spanning(rows: list[Row]) -> Row:
    width = _usual([len(row.cells) for row in rows])
    most_filled = max(map(_filled, rows))
    for row, following in zip(rows, [*rows[1:], rows[-1]], strict=True):
        # What stands above a row without any number is a title, unless it is as wide as that.
        above_numbers = any(map(is_number, following.cells))
        if len(row.cells) >= width - 1 and _filled(row) >= most_filled - (
            1 if above_numbers else 0
        ):
            return row
        if len(row.cells) == width and not row.cells[0] and _filled(row) >= most_filled - 1:
            return row
    return rows[0]


def _fit_header(cells: list[str], below: list[Row]) -> list[str]:
    """Allow for R's missing corner cell, and for a delimiter at the ends of some lines only."""
    width = _usual([len(row.cells) for row in below] or [len(cells)])
    if width == len(cells) + 1:
        return ["", *cells] if any(row.cells[-1] for row in below) else [*cells, ""]
    return cells[:-1] if width == len(cells) - 1 and not cells[-1] else cells


def decimal_mark(path: Path, rows: list[Row], columns: list[int], delimiter: str) -> str:
    """Choose the point or the comma. Numbers such as 1,234 are refused if nothing settles them."""
    numbers = [
        (row.line, row.cells[column])
        for row in rows
        for column in columns
        if column < len(row.cells) and is_number(row.cells[column])
    ]
    marked = [(line, cell) for line, cell in numbers if "," in cell or "." in cell]
    commas = sum("," in cell for _, cell in marked)
    mark = "," if 2 * commas > len(marked) else "."
    doubtful = len(marked) < len(numbers) if delimiter == ";" else mark == ","
    if doubtful and marked and all(THOUSANDS.fullmatch(cell) for _, cell in marked):
        line, cell = marked[0]
        raise InputError(
            f"{path}, line {line}: {cell!r} may hold a decimal mark or a thousands separator. "
            "Save the table with tabs, decimal points and no thousands separators."
        )
    return mark
