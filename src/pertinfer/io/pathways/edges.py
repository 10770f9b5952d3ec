"""Pathways from tables of signed edges: SIF, OmniPath, CollecTRI and SIGNOR."""

import logging
import re
from itertools import takewhile
from pathlib import Path

import pandas as pd

from pertinfer.data.pathway import PROTEIN, Pathway, PathwayDraft, signed_symbol
from pertinfer.errors import InputError, examples
from pertinfer.io.pathways.naming import pathway_name
from pertinfer.io.pathways.signs import flagged_signs
from pertinfer.io.tables.layout import Row, header_key, is_number, split_rows
from pertinfer.io.tables.meanings import read_column, value_of
from pertinfer.io.tables.table import Table, open_table
from pertinfer.io.tables.text import open_text
from pertinfer.io.tables.vocabularies import FLAG, SIGN

logger = logging.getLogger(__name__)

_SOURCES = ("source_genesymbol", "source", "PARTICIPANT_A", "tf", "regulator", "from")
_TARGETS = ("target_genesymbol", "target", "PARTICIPANT_B", "to")
_SIGNS = ("sign", "mor", "effect", "interaction", "interaction_type", "relation", "type", "weight")
_PASSIVE = re.compile(r"ed[ _-]?by$")  # `A inhibited_by B` is no edge from A to B
_ON_TRANSCRIPTION = re.compile(r"(?<!post )(?<!post-)transcription|expression|^repress|by repress")
_REGULON_RESOURCES = re.compile(r"collectri|dorothea", re.IGNORECASE)
_REGULON_COMPLEXES = ("AP1", "NFKB")
_ACCESSION = re.compile(r"([OPQ]\d[A-Z0-9]{3}|[A-NR-Z]\d[A-Z][A-Z0-9]{2})\d([A-Z][A-Z0-9]{2}\d)?")
# SIGNOR's and OmniPath's types of entity, without punctuation. Any other is abstract.
_ENTITY_TYPES = {
    "": PROTEIN,
    "protein": PROTEIN,
    "complex": "complex",
    "proteinfamily": "family",
    "smallmolecule": "smallMolecule",
    "chemical": "chemical",
    "drug": "chemical",
    "mirna": "miRNA",
    "ncrna": "rna",
    "lncrna": "rna",
}


def read_edge_table(path: Path) -> list[Pathway]:
    """Read a table of edges. Its header tells the dialect, and a table without one is SIF."""
    table = open_table(path, known=(*_SOURCES, *_TARGETS, "entitya"))
    if table.find("entitya") is not None:
        return _read_signor(table)
    draft = PathwayDraft(path)
    if table.find("is_stimulation") is not None:
        _add_omnipath(draft, table)
    elif table.find(*_SOURCES) is not None and table.find(*_TARGETS) is not None:
        _add_named_columns(draft, table)
    else:
        _add_sif(draft, table)
    pathway = draft.finish(pathway_name(path))
    accessions = [name for name in pathway.proteins if _ACCESSION.fullmatch(name)]
    if 2 * len(accessions) > len(pathway.proteins):
        raise InputError(
            f"{path} names proteins by UniProt accession ({examples(accessions)}). "
            "Give gene symbols; from OmniPath, download with genesymbols=1."
        )
    return [pathway]


def _sign(relation: str) -> int:
    """Return 1 or -1, or 0 for a relation that states no sign."""
    weight = value_of(relation, SIGN) or 0
    return (weight > 0) - (weight < 0)


def _check_relations(path: Path, relations: pd.Series) -> None:
    """Refuse relations that are neither signs nor known to state none, and scores without signs."""
    if passive := [text for text in relations.unique() if _PASSIVE.search(text.lower())]:
        raise InputError(
            f"{path}: {passive[0]!r} names the regulator last. "
            "Put it first, with a sign such as 'activates' or 'inhibits'."
        )
    weights = read_column(relations, SIGN, path).dropna()
    if len(scores := weights[~weights.isin([0, 1])]) and (scores > 0).all():
        raise InputError(
            f"{path}: column {relations.name!r} holds scores such as {scores.iloc[0]:g}, none of "
            "them negative. Add a column 'sign' with 1 and -1."
        )


def _add_edge(
    draft: PathwayDraft,
    ends: tuple[tuple[str, str], tuple[str, str]],
    relation: str,
    transcriptional: bool,
) -> None:
    source, target = ends
    edge = f"{source[0]} to {target[0]}"
    if not source[0] or not target[0]:
        draft.skipped["one end has no name"].add(edge)
    elif sign := _sign(relation):
        kind = "t" if transcriptional else "ap" if target[1] == "abstract" else "a"
        draft.connect(source, target, signed_symbol(sign, kind))
    else:
        draft.skipped["unsigned"].add(f"{source[0]} {relation or 'to'} {target[0]}")


def _on_transcription(*descriptions: str) -> bool:
    return any(_ON_TRANSCRIPTION.search(text.lower()) for text in descriptions)


def _rows(table: Table) -> list[Row]:
    """Return all records but comments. Unlike a table's, they may differ in length."""
    with open_text(table.path) as stream:
        return [row for row in split_rows(stream, table.delimiter) if not row.is_comment]


def _add_sif(draft: PathwayDraft, table: Table) -> None:
    """Add lines of `source relation target [target ...]`, `source target sign` or a lone node."""
    rows = [Row(row.line, [cell for cell in row.cells if cell]) for row in _rows(table)]
    signed = [
        sum(len(row.cells) > column and _sign(row.cells[column]) != 0 for row in rows)
        for column in (1, 2)
    ]
    at = 1 if signed[0] >= signed[1] else 2
    relations = [cells[at] for _, cells in rows if len(cells) > 2]
    _check_relations(table.path, pd.Series(relations, dtype=object, name="relation"))
    for line, (source, *rest) in rows:
        if len(rest) == 1:
            raise InputError(
                f"{table.path}, line {line}: two cells, {examples([source, *rest])}. An edge "
                "needs three: source, sign (1 or -1) and target."
            )
        if not rest:
            draft.skipped["without an edge"].add(source)
            continue
        relation, *targets = rest if at == 1 else (rest[1], rest[0])
        if numbers := [target for target in targets if is_number(target)]:
            raise InputError(
                f"{table.path}, line {line}: the number {numbers[0]} stands for a target. Give "
                "gene symbols, or a header that names the columns source, sign and target."
            )
        for target in targets:
            ends = (source, PROTEIN), (target, PROTEIN)
            _add_edge(draft, ends, relation, _on_transcription(relation))


def _add_named_columns(draft: PathwayDraft, table: Table) -> None:
    """Add the rows below the header, up to the table of nodes that ends an extended SIF."""
    source, target = table.require(*_SOURCES), table.require(*_TARGETS)
    table.require(*_SIGNS)
    edges = takewhile(lambda row: row.cells[0] != "PARTICIPANT", _rows(table))
    rows = [
        cells + [""] * (len(table.columns) - len(cells))
        for line, cells in edges
        if line > table.header_lines
    ]
    present = [column for name in _SIGNS if (column := table.find(name)) is not None]
    sign = next((at for at in present if any(_sign(row[at]) for row in rows)), present[0])
    _check_relations(
        table.path, pd.Series([row[sign] for row in rows], dtype=object, name=table.columns[sign])
    )
    is_regulon = sign in (table.find("mor"), table.find("weight")) or source == table.find("tf")
    is_regulon = is_regulon or bool(_REGULON_RESOURCES.search(table.path.name))
    for row in rows:
        kind = "complex" if is_regulon and row[source] in _REGULON_COMPLEXES else PROTEIN
        ends = (row[source], kind), (row[target], PROTEIN)
        transcriptional = is_regulon or _on_transcription(*(row[at] for at in present))
        _add_edge(draft, ends, row[sign], transcriptional)
        if is_regulon:
            draft.doubts["regulators whose edges are taken as transcriptional"].add(row[source])


def _add_omnipath(draft: PathwayDraft, table: Table) -> None:
    required = ["source", "target", "is_stimulation", "is_inhibition"]
    optional = [
        *("source_genesymbol", "target_genesymbol", "entity_type_source", "entity_type_target"),
        *("is_directed", "consensus_stimulation", "consensus_inhibition", "type", "sources"),
    ]
    records = table.records(required, optional)
    records["sign"] = flagged_signs(records, table.path)
    for name in ("is_directed", "is_stimulation"):
        records[name] = read_column(records[name], FLAG, table.path)
    for row in records.itertuples():
        source = _omnipath_entity(row.source, row.source_genesymbol, row.entity_type_source)
        target = _omnipath_entity(row.target, row.target_genesymbol, row.entity_type_target)
        edge, sign, up = f"{source[0]} to {target[0]}", row.sign, row.is_stimulation == 1
        if row.is_directed == 0:
            draft.skipped["undirected"].add(edge)
        elif not sign:
            draft.skipped["both signs and no consensus" if up else "unsigned"].add(edge)
        else:
            is_regulon = bool(_REGULON_RESOURCES.search(row.sources or table.path.name))
            transcriptional = row.type.endswith("transcriptional") if row.type else is_regulon
            if not row.type and not is_regulon:
                draft.doubts["without a type, taken to act on activity"].add(edge)
            _add_edge(draft, (source, target), str(sign), transcriptional)
            for entity in (source, target):
                for part in entity[0].split("_") if entity[1] == "complex" else ():
                    draft.connect((part, PROTEIN), entity, "component>")


def _omnipath_entity(identifier: str, symbol: str, kind: str) -> tuple[str, str]:
    """Return a name and a type. A complex is named by its parts, joined by underscores."""
    name = (symbol or identifier).removeprefix("COMPLEX:")
    if identifier.startswith("COMPLEX:"):
        return name, "complex" if "_" in name else PROTEIN
    return name, "miRNA" if identifier.startswith("MIMAT") else _entity_type(kind)


def _entity_type(kind: str) -> str:
    return _ENTITY_TYPES.get(header_key(kind), "abstract")


def _read_signor(table: Table) -> list[Pathway]:
    """Read SIGNOR's table as one pathway for each `pathway_id`."""
    required = ["entitya", "typea", "entityb", "typeb", "effect"]
    drafts: dict[str, PathwayDraft] = {}
    titles: dict[str, str] = {}
    records = table.records(required, ["mechanism", "pathway_id", "pathway_name"])
    _check_relations(table.path, records["effect"])
    for row in records.itertuples():
        draft = drafts.setdefault(row.pathway_id, PathwayDraft(table.path))
        titles[row.pathway_id] = row.pathway_name
        ends = (row.entitya, _entity_type(row.typea)), (row.entityb, _entity_type(row.typeb))
        if row.effect.lower() == "form complex":
            draft.connect(*ends, "component>")
        else:
            on_translation = row.mechanism.lower().startswith("translation")
            transcriptional = _on_transcription(row.effect, row.mechanism) and not on_translation
            _add_edge(draft, ends, row.effect, transcriptional)
    usable = sorted(key for key, draft in drafts.items() if draft.interactions)
    if usable and len(drafts) > 1:
        if empty := sorted(drafts.keys() - usable):
            logger.warning("%s: skipped, without a signed edge: %s.", table.path, examples(empty))
        return [drafts[key].finish(key or pathway_name(table.path), titles[key]) for key in usable]
    key, draft = next(iter(drafts.items()), ("", PathwayDraft(table.path)))
    return [draft.finish(pathway_name(table.path), titles.get(key, ""))]
