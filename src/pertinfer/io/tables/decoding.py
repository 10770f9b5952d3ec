"""Bytes to text: the encoding of a text file, and the rows of a workbook."""

import logging
import warnings
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO

import pandas as pd
from charset_normalizer import from_bytes

from pertinfer.errors import InputError, examples
from pertinfer.io.tables.damage import naming_damage

WORKBOOK_START = b"PK\x03\x04"
NOT_TEXT = "is not UTF-8 text. Save it as UTF-8."
_START_BYTES = 1 << 20  # by which the encoding is judged
# The encodings to choose from, and the codec of each that drops a byte order mark.
_CODECS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}
_R_STARTS = (b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n", b"X\n\0\0\0", b"A\n2\n", b"A\n3\n")
_OLD_WORKBOOK_START = b"\xd0\xcf\x11\xe0"


def start_of(path: Path, stream: IO[bytes]) -> bytes:
    """Read a file's first bytes up to the end of a character. Refuse formats that are not read."""
    start = bytearray(stream.read(_START_BYTES))
    while start[-1:] >= b"\x80" and (more := stream.read(2)):
        start += more
    if start.startswith(_R_STARTS):
        raise InputError(
            f"{path} is an R data file. In R, save a table with write.csv(), or a Seurat or "
            "SingleCellExperiment object as .h5ad."
        )
    if start.startswith(_OLD_WORKBOOK_START):
        raise InputError(f"{path} is an old or encrypted Excel workbook. Save it as .xlsx or text.")
    return bytes(start)


def encoding_of(path: Path, start: bytes) -> str:
    # Valid UTF-8 is no accident, though a guess from a few names may prefer another reading.
    with suppress(UnicodeError):
        if "\0" not in start.decode():
            return _CODECS["utf_8"]
    # Tables are not prose, so no share of digits or punctuation counts against an encoding.
    match = from_bytes(
        start, cp_isolation=list(_CODECS), threshold=100, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(f"{path} {NOT_TEXT}")
    return _CODECS[match.encoding]


@lru_cache(maxsize=1)
def workbook_text(path: Path, modified: int) -> str:
    """Return the only visible sheet with a table as text. It is cached until it is `modified`."""
    with (
        naming_damage(path, "a workbook", "Unpack it if it is a zip archive, or save it as .xlsx."),
        warnings.catch_warnings(action="ignore", category=UserWarning),  # about cell formats
        path.open("rb") as file,
        pd.ExcelFile(file, engine="openpyxl") as book,
    ):
        visible = [sheet.title for sheet in book.book.worksheets if sheet.sheet_state == "visible"]
        sheets = pd.read_excel(book, visible, header=None, dtype=object, keep_default_na=False)
    filled = [name for name, rows in sheets.items() if not rows.empty]
    # Notes and titles fill one cell of a row. So does a list, which counts if there is no table.
    tables = [name for name in filled if ((sheets[name] != "").sum(axis=1) > 1).sum() > 1] or filled
    if len(tables) > 1:
        raise InputError(
            f"{path} has tables on several sheets: {examples(tables, 12)}. Hide all sheets but the "
            "one to read, or save that one as a file of its own."
        )
    if not tables:
        return ""
    if others := [name for name in filled if name not in tables]:
        logging.getLogger(__name__).warning(
            "%s: the sheet %r is read; there is no table on %s.", path, tables[0], examples(others)
        )
    return sheets[tables[0]].to_csv(sep="\t", header=False, index=False, lineterminator="\n")
