"""A cBioPortal study folder: its meta files say which file holds what."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pertinfer.data.mutations import Panel
from pertinfer.data.notes import Note
from pertinfer.data.types import CopyNumberKind, DeclaredScale, Scale
from pertinfer.errors import InputError, examples
from pertinfer.io.tables.layout import is_number
from pertinfer.io.tables.scales import LARGEST_LOG
from pertinfer.io.tables.table import MISSING, open_table
from pertinfer.io.tables.text import open_text

Meta = dict[str, str]
_COPY_NUMBER_KINDS: dict[str, CopyNumberKind] = {"DISCRETE": "calls", "LOG2-VALUE": "log-ratio"}
# Studies file these as continuous mRNA expression too.
_NO_MRNA_LEVELS = re.compile(r"z[-_ ]?score|mirna|microrna")
_WHOLE_EXOME = {"WES", "WXS", "WGS", "WXS/WGS", "WES/WGS"}


class Sequencing(NamedTuple):
    """The samples that were sequenced, whether or not a mutation was found; some only in part."""

    samples: frozenset[str] = frozenset()
    panels: tuple[Panel, ...] = ()


class Study(NamedTuple):
    expression: Path
    mutations: tuple[Path, ...]
    sequenced: Sequencing
    copy_number: Path | None
    copy_number_kind: CopyNumberKind | None
    methylation: Path | None
    # Samples before patients, since the first table names each sample's patient.
    clinical: tuple[Path, ...]


def is_study(path: Path) -> bool:
    return path.is_dir() and any(path.glob("meta_*.txt"))


def read_study(folder: Path, scale: DeclaredScale | None, notes: list[Note]) -> Study:
    """Find a study's files. Of several profiles, take discrete copy number and the 450k array."""
    metas = [_read_meta(path) for path in sorted(folder.glob("meta_*.txt"))]

    def profiles(alteration: str, *datatypes: str, prefer: str = "") -> list[Meta]:
        found = [
            meta
            for datatype in datatypes
            for meta in metas
            if meta.get("generic_assay_type", meta.get("genetic_alteration_type")) == alteration
            and meta.get("datatype") == datatype
            and "data_filename" in meta
        ]
        return sorted(found, key=lambda meta: prefer not in meta.get("stable_id", ""))

    def paths(found: list[Meta]) -> tuple[Path, ...]:
        return tuple(_data_file(folder, meta["data_filename"]) for meta in found)

    expression = _expression(folder, profiles("MRNA_EXPRESSION", "CONTINUOUS"), scale, notes)
    copy_number = profiles("COPY_NUMBER_ALTERATION", *_COPY_NUMBER_KINDS)[:1]
    methylation = profiles("METHYLATION", "CONTINUOUS", "LIMIT-VALUE", prefer="methylation_hm450")
    case_list = folder / "case_lists" / "cases_sequenced.txt"
    cases = _read_meta(case_list).get("case_list_ids", "") if case_list.exists() else ""
    matrices = paths(profiles("GENE_PANEL_MATRIX", "GENE_PANEL_MATRIX"))
    matrix = next(iter([*matrices, *sorted(folder.glob("data_gene*_matrix.txt"))]), None)
    return Study(
        expression=expression,
        mutations=paths(profiles("MUTATION_EXTENDED", "MAF")[:1]),
        sequenced=_sequencing(folder, matrix, frozenset(cases.split())),
        copy_number=next(iter(paths(copy_number)), None),
        copy_number_kind=_COPY_NUMBER_KINDS[copy_number[0]["datatype"]] if copy_number else None,
        methylation=next(iter(paths(methylation[:1])), None),
        clinical=paths(profiles("CLINICAL", "SAMPLE_ATTRIBUTES", "PATIENT_ATTRIBUTES")),
    )


def _expression(
    folder: Path, profiles: list[Meta], scale: DeclaredScale | None, notes: list[Note]
) -> Path:
    """Choose the matrix that is on the declared scale, or on counts if none is declared.

    Among equals, RNA-seq comes before arrays, and TPM before other units.
    """
    names = {
        _data_file(folder, meta["data_filename"]): name
        for meta in profiles
        if not _NO_MRNA_LEVELS.search(
            name := f"{meta.get('stable_id', '')} {meta['data_filename']}".lower()
        )
    }
    if not names:
        raise InputError(
            f"{folder}: no meta file describes continuous mRNA expression, and z-scores cannot "
            "stand in for it. Give the expression matrix and the other files one by one."
        )
    wanted = "log" if scale == "log-counts" else scale or "counts"

    def rank(path: Path) -> tuple[bool, ...]:
        found, name = _apparent_scale(path), names[path]
        # Estimated counts have fractions, so only their name tells them from TPM.
        found = "counts" if found == "linear" and "count" in name else found
        return found != wanted, found is None, "seq" not in name, "tpm" not in name

    chosen, *others = sorted(names, key=rank)
    if others:
        detail = f"of the study's matrices, {chosen.name}, as the best for the scale {wanted!r}"
        left = examples((path.name for path in others), 6)
        notes.append(Note("expression", "used", 1, f"{detail}; not {left}"))
    return chosen


def _apparent_scale(path: Path) -> Scale | None:
    """Return what a matrix's first rows look like; None if it was not downloaded."""
    values: list[float] = []
    with suppress(InputError):
        table = open_table(path)
        ids = table.find("Entrez_Gene_Id")
        columns = [at for at in range(1, len(table.columns)) if at != ids]
        cells = (cell for at in columns for cell in table.first_cells(at))
        values = [float(cell.replace(",", ".")) for cell in cells if is_number(cell)]
    if not values:
        return None
    if all(value >= 0 and value.is_integer() for value in values):
        return "counts"
    return "linear" if max(values) > LARGEST_LOG else "log"


def _sequencing(folder: Path, matrix: Path | None, cases: frozenset[str]) -> Sequencing:
    """Read which panel each sample had. A sequenced sample without one is a whole exome."""
    table = open_table(matrix, ("SAMPLE_ID", "mutations")) if matrix else None
    if table is None or (column := table.find("mutations")) is None:
        return Sequencing(cases)
    rows = table.text({"sample": table.require("SAMPLE_ID"), "panel": column})
    rows = rows[~rows["panel"].isin(MISSING)]
    files = [path for place in (folder, folder / "gene_panels") for path in place.glob("*panel*")]
    metas = [_read_meta(path) for path in sorted(files) if path.is_file()]
    genes = {
        meta.get("stable_id"): meta["gene_list"].split() for meta in metas if "gene_list" in meta
    }
    partial = rows[~rows["panel"].str.upper().isin(_WHOLE_EXOME)]
    if absent := sorted(set(partial["panel"]) - set(genes)):
        raise InputError(
            f"{matrix} names the panels {examples(absent)}, whose genes the study does not list. "
            "Put their data_gene_panel_*.txt files, which cBioPortal's datahub keeps in "
            "reference_data/gene_panels, in the study's folder. To take every gene as sequenced, "
            "name the study's MAF with --mutations."
        )
    panels = (
        Panel(genes[str(name)], list(part)) for name, part in partial.groupby("panel")["sample"]
    )
    return Sequencing(cases or frozenset(rows["sample"]), tuple(panels))


def _read_meta(path: Path) -> Meta:
    with open_text(path) as stream:
        pairs = [line.partition(":") for line in stream]
    return {key.strip(): value.strip() for key, _, value in pairs}


def _data_file(folder: Path, name: str) -> Path:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise InputError(f"{folder}: a meta file names {name!r}, outside the study. Move it in.")
    return folder / name
