"""Regulons, footprints and signalling networks: tables of signed edges."""

import logging
from pathlib import Path

import pandas as pd

from pertinfer.data.inputs import Source
from pertinfer.errors import InputError, counted, examples
from pertinfer.io.genes.symbols import GeneNamer
from pertinfer.io.pathways.gene_sets import read_gmt
from pertinfer.io.pathways.signs import flagged_signs
from pertinfer.io.tables.columns import find_column
from pertinfer.io.tables.meanings import read_column, unread_signs
from pertinfer.io.tables.sources import table_of
from pertinfer.io.tables.table import Table
from pertinfer.io.tables.vocabularies import AMOUNT, NUMBER, SIGN

logger = logging.getLogger(__name__)

COLUMNS = ["source", "target", "weight", "references"]
FOOTPRINT_GENES = 500  # of each pathway's, in OmniPath's table of all genes
_SOURCE = ("source_genesymbol", "source", "tf", "regulator", "pathway", "geneset")
_TARGET = ("target_genesymbol", "target", "gene", "genesymbol")
_WEIGHT = ("weight", "mor", "sign")
# Columns of the usual resources that say nothing of an edge's sign.
_NO_SIGN = (
    *("n_references", "references", "confidence", "resources", "sources", "p_value", "padj"),
    "strand",
)
_ANNOTATIONS = ("genesymbol", "label", "value", "record_id")


def read_prior(source: Source, namer: GeneNamer) -> pd.DataFrame:
    """Read a row per edge, with its weight and its number of references, which is at least 1."""
    if isinstance(source, Path) and ".gmt" in source.name.lower():
        pairs = [(name, gene) for name, genes in read_gmt(source).items() for gene in genes]
        edges = pd.DataFrame(pairs, columns=COLUMNS[:2]).assign(weight=1.0, references=1.0)
    else:
        table = table_of(source, (*_SOURCE, *_TARGET))
        is_long = all(table.find(name) is not None for name in _ANNOTATIONS)
        edges = _of_annotations(table) if is_long else _of_edges(table)
    edges = edges[(edges["weight"] != 0) & (edges["source"] != "") & (edges["target"] != "")]
    if edges.empty:
        raise InputError(f"{source} has no edge. Give rows of source, target and weight.")
    edges = edges.assign(target=edges["target"].map(namer.names(set(edges["target"]))))
    merged = edges.groupby(COLUMNS[:2]).agg({"weight": "mean", "references": "max"})
    return merged[merged["weight"] != 0].reset_index()


def _of_edges(table: Table) -> pd.DataFrame:
    ends = table.require(*_SOURCE), table.require(*_TARGET)
    rows = table.all_text()
    references = pd.Series(1.0, rows.index)
    if (count := find_column(rows, ("n_references",))) is not None:
        references = read_column(count, AMOUNT, table.path).fillna(1)
    elif (listed := find_column(rows, ("references",))) is not None:
        references = listed.str.count(";") + 1.0
    edges = rows.iloc[:, list(ends)].set_axis(COLUMNS[:2], axis=1)
    edges = edges.assign(weight=_weights(table, rows), references=references.clip(lower=1))
    if unsigned := int((edges["weight"].fillna(0) == 0).sum()):
        logger.warning("%s: left out %s of unknown sign.", table.path, counted(unsigned, "edge"))
    return edges.dropna()


def _weights(table: Table, rows: pd.DataFrame) -> pd.Series:
    """Return the signed weights. If none is negative, another column may hold their signs."""
    cells = find_column(rows, _WEIGHT)
    weights = pd.Series(1.0, rows.index) if cells is None else read_column(cells, SIGN, table.path)
    if (weights < 0).any():
        return weights
    known = {*map(table.find, (*_SOURCE, *_TARGET, *_NO_SIGN)), table.find(*_WEIGHT)}
    others = [cells for at, (_, cells) in enumerate(rows.items()) if at not in known]
    signs = flagged_signs(rows, table.path)
    signs = unread_signs(others, table.path) if signs is None else signs
    if signs is not None:
        return weights * signs
    if suspects := [
        one.name for one in (cells, *others) if one is not None and one.name and one.nunique() > 1
    ]:
        logger.warning(
            "%s has no negative weight, so every edge activates. If %s holds the signs, give "
            "them in a column 'weight', as 1 and -1.",
            *(table.path, examples(suspects, 6)),
        )
    return weights


def _of_annotations(table: Table) -> pd.DataFrame:
    """Read PROGENy as OmniPath serves it, and keep each pathway's most significant genes."""
    rows = table.records(_ANNOTATIONS)
    keys = ["record_id", "genesymbol"]
    wide = rows.drop_duplicates([*keys, "label"]).set_index([*keys, "label"])["value"].unstack()
    if not {"pathway", "weight", "p_value"} <= set(wide.columns):
        raise InputError(f"{table.path}: the labels are not PROGENy's pathway, weight and p_value.")
    wide = wide.reset_index().dropna(subset=["pathway", "weight", "p_value"])
    numbers = {name: read_column(wide[name], NUMBER, table.path) for name in ("weight", "p_value")}
    wide = wide.assign(**numbers).dropna(subset=list(numbers))
    wide = wide.sort_values(["p_value", "genesymbol"]).drop_duplicates(["pathway", "genesymbol"])
    top = wide.groupby("pathway").head(FOOTPRINT_GENES)
    return top[["pathway", "genesymbol", "weight"]].assign(references=1.0).set_axis(COLUMNS, axis=1)
