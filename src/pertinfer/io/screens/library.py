"""How often each guide is in the library that the cells were infected with."""

from collections.abc import Collection

import pandas as pd

from pertinfer.data.cohort import CONTROL
from pertinfer.data.inputs import Source
from pertinfer.errors import InputError, examples
from pertinfer.io.genes.orientation import without_summary_rows
from pertinfer.io.genes.symbols import GeneNamer
from pertinfer.io.screens.guide_files import GUIDE_NAMES, TARGET_NAMES
from pertinfer.io.screens.guides import guide_rows, is_control_name
from pertinfer.io.tables.meanings import read_column
from pertinfer.io.tables.sources import table_of
from pertinfer.io.tables.vocabularies import AMOUNT

_GUIDES = (*GUIDE_NAMES, "id")
_COUNTS = ("count", "counts", "reads", "plasmid", "plasmid_count", "pDNA", "library", "abundance")


def read_library(
    source: Source, guides: pd.DataFrame, genes: Collection[str], namer: GeneNamer
) -> pd.DataFrame:
    """Give a row per `guide` and target `gene`, with its `count` and its `cells` in the screen.

    guides: the screen's, a row per `sample`, `guide` and `gene`. A guide without any cell has the
        target that the library gives it, or else that of its name.
    """
    table = table_of(source, (*_GUIDES, *_COUNTS))
    columns = {"guide": table.require(*_GUIDES), "count": table.require(*_COUNTS)}
    rows = table.text(columns | {"gene": table.find(*TARGET_NAMES)}).set_index("guide")
    rows = without_summary_rows(rows, "library", [])
    counts = read_column(rows["count"], AMOUNT, table.path).astype(float)
    if rows.index.has_duplicates:
        twice = examples(rows.index[rows.index.duplicated()].unique())
        raise InputError(f"{table.path} has several rows for {twice}. Keep one for each guide.")
    seen = guides[guides["guide"] != ""].groupby(["guide", "gene"]).size().reset_index(name="cells")
    absent_guides = rows["gene"][~rows.index.isin(seen["guide"])]
    declared = {
        guide: [CONTROL if is_control_name(gene) else gene]
        for guide, gene in absent_guides.items()
        if gene
    }
    absent = guide_rows(absent_guides.index.to_series(), genes, declared)[["guide", "gene"]]
    # A guide that is spelled in two ways would seem to have lost all its cells.
    is_unlisted = ~seen["guide"].isin(rows.index)
    is_unlisted &= (seen["gene"] != CONTROL) | (absent["gene"] == CONTROL).any()
    if seen.empty or is_unlisted.any():
        raise InputError(
            f"{table.path} lacks the cells' guides {examples(seen['guide'][is_unlisted])}"
            f"{'(none is named)' * seen.empty}; its guides without cells are "
            f"{examples(absent['guide']) or 'none'}. Use the same names in both, and give every "
            "guide a row, with NA if its count is unknown."
        )
    absent = absent.assign(gene=namer.rename(absent["gene"]), cells=0)
    found = pd.concat([seen, *[absent] * bool(len(absent))], ignore_index=True)
    return found.assign(count=found["guide"].map(counts)).dropna(subset="count")
