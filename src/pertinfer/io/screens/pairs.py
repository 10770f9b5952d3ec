"""The pairs of a target and a gene to test: listed, or near each other on the genome."""

from pathlib import Path

import numpy as np
import pandas as pd

from pertinfer.data.inputs import InMemory, Source
from pertinfer.errors import InputError, examples
from pertinfer.io.genes.positions import PLACE, placed, placed_genes
from pertinfer.io.genes.symbols import GeneNamer
from pertinfer.io.tables.meanings import read_column
from pertinfer.io.tables.sources import table_of
from pertinfer.io.tables.text import open_text
from pertinfer.io.tables.vocabularies import SIGN

_TARGETS = ("target", "grna_target", "perturbation", "enhancer", "element", "target_site")
_GENES = ("e_gene", "response_id", "response")
_BED = ["chrom", "start", "end", "name"]


def read_pairs(source: Source, namer: GeneNamer) -> pd.DataFrame:
    """Read a row per pair, as `gene`, the target, and `e_gene`."""
    table = table_of(source, ("gene", *_TARGETS, *_GENES))
    target, measured, gene = table.find(*_TARGETS), table.find(*_GENES), table.find("gene")
    if (target, measured, gene).count(None) > 1:
        raise InputError(
            f"{table.path} has the columns {examples(table.columns, 6)}. Name that of the targets "
            "'gene', and that of the genes to test 'e_gene'."
        )
    places = {"gene": gene if target is None else target}
    rows = table.text(places | {"e_gene": gene if measured is None else measured})
    if len(halves := rows[(rows == "").any(axis=1)]) or rows.empty:
        fault = (
            f"{examples(halves.max(axis=1))} has no partner" if len(halves) else "it has no rows"
        )
        raise InputError(f"{table.path}: {fault}. Give a target and a gene in every row.")
    return rows.apply(namer.rename)


def pairs_nearby(
    positions: Source, gene_map: Source | None, distance: int, namer: GeneNamer
) -> pd.DataFrame:
    """Pair each target with the genes that start within `distance` of it, and give that distance.

    Without a strand, all of a gene counts as its start.
    """
    if gene_map is None:
        raise InputError(
            "The targets' positions need a --gene-map of the same genome build, with the columns "
            "gene, chrom, chromStart, chromEnd and strand."
        )
    names = (*_TARGETS, "name", "gene")
    table = table_of(_with_header(positions), (*names, *PLACE["chromosome"]))
    targets = placed(table, gene=table.require(*names))
    targets, genes = targets[targets["gene"] != ""], _starts(gene_map)
    parts: list[tuple[str, str, float]] = []
    for chromosome, own in targets.groupby("chromosome"):
        near = genes[genes["chromosome"] == chromosome]
        for name, *ends in own[["gene", "start", "end"]].itertuples(index=False):
            gaps = np.maximum(near["start"].values - max(ends), min(ends) - near["end"].values)
            found = np.flatnonzero(gaps <= distance)
            parts += zip([name] * len(found), near["gene"].values[found], gaps[found], strict=True)
    if not parts:
        raise InputError(
            f"No gene of {gene_map} lies within {distance:,} bases of a target of {positions}. The "
            f"targets are on {examples(targets['chromosome'].unique())}, and the genes on "
            f"{examples(genes['chromosome'].unique())}. Give the map of this genome."
        )
    rows = pd.DataFrame(parts, columns=["gene", "e_gene", "distance"])
    rows[["gene", "e_gene"]] = rows[["gene", "e_gene"]].apply(namer.rename)
    rows["distance"] = rows["distance"].clip(0).astype(int)
    return rows.sort_values(["gene", "distance", "e_gene"])


def _with_header(source: Source) -> Source:
    """Give a BED file the header that it lacks."""
    if not (isinstance(source, Path) and ".bed" in map(str.lower, source.suffixes)):
        return source
    with open_text(source) as file:
        rows = [line.split()[:4] for line in file if not line.startswith(("#", "track", "browser"))]
    if not (rows := list(filter(None, rows))) or any(len(row) < len(_BED) for row in rows):
        raise InputError(f"{source}: give each line a chromosome, a start, an end and a target.")
    return InMemory(str(source), pd.DataFrame(rows, columns=_BED))


def _starts(gene_map: Source) -> pd.DataFrame:
    genes = placed_genes(gene_map)
    strands = read_column(genes["strand"], SIGN, gene_map)
    return genes.assign(
        start=genes["start"].mask(strands < 0, genes["end"]),
        end=genes["end"].mask(strands > 0, genes["start"]),
    )
