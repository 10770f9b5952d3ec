"""Regulons, footprints and signalling networks: tables of signed edges."""

import logging
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from pertinfer.data.inputs import Source
from pertinfer.errors import InputError, counted, examples
from pertinfer.io.genes.symbols import GeneNamer
from pertinfer.io.pathways.gene_sets import read_gmt
from pertinfer.io.tables.meanings import may_hold, read_column
from pertinfer.io.tables.sources import table_of
from pertinfer.io.tables.table import Table
from pertinfer.io.tables.vocabularies import AMOUNT, FLAG, NUMBER, SIGN

logger = logging.getLogger(__name__)

COLUMNS = ["source", "target", "weight", "references"]
FOOTPRINT_GENES = 500  # of each pathway's, in OmniPath's table of all genes
_SOURCE = ("source_genesymbol", "source", "tf", "regulator", "pathway", "geneset")
_TARGET = ("target_genesymbol", "target", "gene", "genesymbol")
_WEIGHT = ("weight", "mor", "sign")
# OmniPath's signs. Its consensus decides between them where an edge has both.
_FLAGS = (("consensus_stimulation", "consensus_inhibition"), ("is_stimulation", "is_inhibition"))
# Columns of the usual resources that say nothing of an edge's sign.
_NO_SIGN = (
    *("n_references", "references", "confidence", "resources", "sources", "p_value", "padj"),
    "strand",
)
_ANNOTATIONS = ("genesymbol", "label", "value", "record_id")


def read_prior(source: Source, namer: GeneNamer) -> pd.DataFrame:
    """A row per edge, sorted: `COLUMNS`, the last being the number of references, at least 1."""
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
    rows = table.text({str(at): at for at in range(len(table.columns))})

    def column(*names: str) -> pd.Series | None:
        at = table.find(*names)
        return None if at is None else rows[str(at)].rename(table.columns[at])

    references = pd.Series(1.0, rows.index)
    if (count := column("n_references")) is not None:
        references = read_column(count, AMOUNT, table.path).fillna(1)
    elif (listed := column("references")) is not None:
        references = listed.str.count(";") + 1.0
    if (weights := column(*_WEIGHT)) is not None:
        weights = read_column(weights, SIGN, table.path)
    if weights is None or not (weights < 0).any():
        known = {*ends, *map(table.find, (*_SOURCE, *_TARGET, *_NO_SIGN)), table.find(*_WEIGHT)}
        others = [
            rows[str(at)].rename(name) for at, name in enumerate(table.columns) if at not in known
        ]
        signs = _flagged_signs(column, table.path)
        signs = _unread_signs(others, table.path) if signs is None else signs
        if (
            signs is None
            and weights is None
            and (unread := [one.name for one in others if one.name])
        ):
            logger.warning(
                "%s has no column of signs, so every edge activates. If %s holds them, name it "
                "'weight', with 1 and -1.",
                table.path,
                examples(unread, 6),
            )
        weights = (1.0 if weights is None else weights) * (1.0 if signs is None else signs)
    edges = pd.DataFrame({"source": rows[str(ends[0])], "target": rows[str(ends[1])]})
    edges = edges.assign(weight=weights, references=references.clip(lower=1))
    if unknown := int(edges["weight"].isna().sum()):
        logger.warning("%s: left out %s of unknown sign.", table.path, counted(unknown, "edge"))
    return edges.dropna()


def _flagged_signs(column: Callable[[str], pd.Series | None], path: Path) -> pd.Series | None:
    for up, down in (map(column, pair) for pair in _FLAGS):
        if up is not None and down is not None:
            return read_column(up, FLAG, path) - read_column(down, FLAG, path)
    return None


def _unread_signs(columns: list[pd.Series], path: Path) -> pd.Series | None:
    """The one column of signs under any heading. Other numbers of both signs may be anything."""
    found = [cells for cells in columns if may_hold(cells, SIGN, (-1,))]
    if not found:
        return None
    signs = read_column(found[0], SIGN, path)
    if len(found) > 1 or not signs.dropna().isin([-1, 0, 1]).all():
        raise InputError(
            f"{path}: the signs may stand in {examples(cells.name for cells in found)}. Name the "
            "column of signed weights 'weight', or remove those that hold none."
        )
    logger.warning("%s: the signs are read from the column %r.", path, signs.name)
    return signs


def _of_annotations(table: Table) -> pd.DataFrame:
    """PROGENy as OmniPath serves it: a row per gene, pathway and field."""
    rows = table.text({name: table.require(name) for name in _ANNOTATIONS})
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
