"""Places on the genome: of genes, of copy-number segments and of a screen's targets."""

import numpy as np
import pandas as pd

from pertinfer.errors import InputError, examples
from pertinfer.io.tables.table import MISSING, Table

_POINT = ("position", "pos")  # which is both start and end
PLACE = {
    "chromosome": ("Chromosome", "chrom", "chr", "seqnames", "contig", "Chromosome/scaffold name"),
    "start": (
        "Start",
        "loc.start",
        "chromStart",
        "Start_Position",
        "startpos",
        "Gene start (bp)",
        *_POINT,
    ),
    "end": (
        "End",
        "loc.end",
        "chromEnd",
        "End_Position",
        "endpos",
        "stop",
        "Gene end (bp)",
        *_POINT,
    ),
}


def placed(table: Table, **others: int | None) -> pd.DataFrame:
    """Read the `chromosome`, `start` and `end` of the rows that have them, and other columns."""
    rows = table.text({key: table.require(*names) for key, names in PLACE.items()} | others)
    rows = rows[rows["chromosome"] != ""]  # as a spreadsheet's total
    names = rows["chromosome"].str.upper().str.removeprefix("CHR").str.removesuffix(".0")
    return rows.assign(
        chromosome=names.map(lambda name: {"23": "X", "24": "Y"}.get(name, name)),
        start=_positions(rows["start"], table),
        end=_positions(rows["end"], table),
    ).dropna(subset=["start", "end"])


def _positions(cells: pd.Series, table: Table) -> pd.Series:
    """Read positions. They are whole, so any mark before three digits separates thousands."""
    grouped = cells.str.fullmatch(r"\d{1,3}([,.\s]\d{3})+").astype(bool)
    return numbers_in(cells.mask(grouped, cells.str.replace(r"\D", "", regex=True)), table)


def numbers_in(cells: pd.Series, table: Table) -> pd.Series:
    numbers = pd.to_numeric(cells.str.replace("\N{MINUS SIGN}", "-"), errors="coerce").astype(float)
    if (bad := ~np.isfinite(numbers) & ~cells.isin(MISSING)).any():
        raise InputError(
            f"{table.path}: the {cells.name} {examples(cells[bad], 1)} is not a number. Write one."
        )
    return numbers
