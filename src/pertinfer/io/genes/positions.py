"""Places on the genome: of genes, of copy-number segments and of a screen's targets."""

import pandas as pd

from pertinfer.data.inputs import Source
from pertinfer.io.genes.symbols import GENE_COLUMNS, first_symbol
from pertinfer.io.tables.meanings import read_numbers
from pertinfer.io.tables.sources import table_of
from pertinfer.io.tables.table import Table
from pertinfer.io.tables.vocabularies import NUMBER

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


def placed_genes(gene_map: Source) -> pd.DataFrame:
    """Read each `gene` of a gene map with its place, and its `strand` as it is written."""
    table = table_of(gene_map, GENE_COLUMNS)
    genes = placed(table, gene=table.require(*GENE_COLUMNS), strand=table.find("strand"))
    return genes.assign(gene=genes["gene"].map(first_symbol))


def _positions(cells: pd.Series, table: Table) -> pd.Series:
    """Read positions. They are whole, so any mark before three digits separates thousands."""
    grouped = cells.str.fullmatch(r"\d{1,3}([,.\s]\d{3})+").astype(bool)
    cells = cells.mask(grouped, cells.str.replace(r"\D", "", regex=True))
    return read_numbers(cells, table.path, NUMBER)
