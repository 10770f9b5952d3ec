"""Folders with a file per sample, as the GDC delivers them, and their sample sheets."""

import re
from collections import Counter
from collections.abc import Hashable
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pertinfer.data import barcodes
from pertinfer.data.notes import Note, dropped_samples
from pertinfer.errors import InputError, examples
from pertinfer.io.tables.layout import is_number
from pertinfer.io.tables.matrix import row_names
from pertinfer.io.tables.meanings import read_column
from pertinfer.io.tables.table import open_table
from pertinfer.io.tables.vocabularies import NORMAL_TISSUE

EXPRESSION_FILE = re.compile(
    r"[._](rna_seq\.\w*gene_counts\.tsv|star_gene_counts\.tsv|ReadsPerGene\.out\.tab"
    r"|htseq[._]counts(\.txt)?|counts(\.txt|\.tsv)?|(rsem\.)?genes\.(normalized_)?results)(\.gz)?$"
)
MAF_FILE = re.compile(r"\.maf(\.txt|\.tsv)?(\.gz)?$")
# The sample sheet that the workflow writes into a folder that it downloads.
OWN_SHEET = "downloaded_samples.tsv"
_SALMON_FILE = "quant.genes.sf"  # in a folder that is named as its sample
# The second is read where the first is not known.
_TYPE_COLUMNS = ("Tissue Type", "Sample Type")
_QUANTIFIED = ("unstranded", "expected_count", "NumReads")  # by STAR, RSEM and Salmon
_COUNT_COLUMNS = (*_QUANTIFIED, "raw_count", "normalized_count", "count", "counts")


class SheetEntry(NamedTuple):
    """A file's sample: the tumour, if the file belongs to a tumour and a normal."""

    sample: str
    is_normal: bool
    project: str = ""
    release: str = ""  # of the GDC's data, in a sheet of our own


SampleSheet = dict[str, SheetEntry]


def file_key(name: str) -> str:
    """Return the name by which a file goes, packed or not."""
    return name.removesuffix(".gz")


def read_sample_sheet(path: Path) -> SampleSheet:
    """Return the sample of each file, by `file_key`."""
    table = open_table(path, known=("File Name", "Sample ID"))
    rows = table.records(("File Name", "Sample ID"), ("Project ID", "Data Release", *_TYPE_COLUMNS))
    if rows.empty:
        raise InputError(f"{path} lists no files. Download the sample sheet again.")
    types = [_normal_tissues(rows.pop(name), path) for name in _TYPE_COLUMNS]
    sheet: SampleSheet = {}
    for row, file, samples, project, release in rows.itertuples():
        names = [name.strip() for name in samples.split(",")]
        kinds = types[0].get(row) or types[1].get(row) or [False]
        if len(kinds) != len(names) and len(set(kinds)) > 1:
            raise InputError(
                f"{path}: the file {file!r} has {len(kinds)} types for the Sample ID {samples!r}. "
                "Give each sample one type."
            )
        entries = [
            SheetEntry(name, normal or barcodes.is_normal(name), project.partition(",")[0], release)
            for name, normal in zip(names, cycle(kinds))
        ]
        entry = min(entries, key=lambda entry: (entry.is_normal, entry.sample))
        if not entry.sample or sheet.setdefault(file_key(file), entry) != entry:
            raise InputError(f"{path}: the file {file!r} has no single Sample ID. Give it one.")
    return sheet


def _normal_tissues(cells: pd.Series, path: Path) -> dict[Hashable, list[bool]]:
    """Say whether each of a row's samples is normal, for the rows that give a type."""
    # One of the GDC's types has a comma in its name.
    types = cells.str.split(r"(?i),(?! ?post-treatment)").explode()
    read = read_column(types, NORMAL_TISSUE, path).groupby(level=0)
    return {row: (own == 1).tolist() for row, own in read if own.notna().any()}


def sheet_of(folder: Path, given: SampleSheet) -> SampleSheet:
    """Return the sheet that a downloaded folder brings, or else the user's."""
    return read_sample_sheet(folder / OWN_SHEET) if (folder / OWN_SHEET).is_file() else given


def sheet_beside(folder: Path, notes: list[Note]) -> Path | None:
    """Find the one sheet from the GDC's portal, in or beside a folder, that lists files of it."""
    if (folder / OWN_SHEET).is_file():
        return None
    places = (folder, folder.resolve().parent)
    sheets = [path for place in places for path in sorted(place.glob("gdc_sample_sheet*.tsv"))]
    names = {file_key(path.name) for path in folder.rglob("*") if EXPRESSION_FILE.search(path.name)}
    sheets = [path for path in sheets if names.intersection(read_sample_sheet(path))]
    if len(sheets) > 1:
        raise InputError(
            f"{examples(sheets)} all list files of {folder}. Choose one with --sample-sheet."
        )
    notes += [Note("expression", "used", 1, f"sample sheet: {path.name}") for path in sheets]
    return sheets[0] if sheets else None


def projects_of(sheet: SampleSheet) -> pd.DataFrame:
    """Return a table of the samples, with a column `project` if the sheet has one."""
    found = {entry.sample: entry.project for entry in sheet.values() if entry.project}
    return pd.DataFrame({"project": found} if found else {}, dtype=object)


def files_in(folder: Path, pattern: re.Pattern[str], sheet: SampleSheet, what: str) -> list[Path]:
    """List the folder's files of one type by name. Those in the sample sheet must all be there."""
    found: dict[str, Path] = {}
    for path in sorted(folder.rglob("[!.]*")):
        if pattern.search(path.name):
            first = found.setdefault(file_key(path.name), path)
            if first.parent != path.parent:
                raise InputError(f"{first} and {path} have the same name. Rename or remove one.")
    if not found:
        raise InputError(f"{folder} holds no {what} files. Give the folder that does, or a file.")
    if absent := [name for name in sheet if pattern.search(name) and name not in found]:
        raise InputError(
            f"{folder} lacks {examples(absent)}, which the sample sheet lists. "
            "Finish the download, or remove those rows from the sheet."
        )
    return [found[name] for name in sorted(found)]


def read_expression_folder(folder: Path, sheet: SampleSheet, notes: list[Note]) -> pd.DataFrame:
    """Read genes by samples. Without a sheet, a sample is named as its file."""
    if quantified := sorted(folder.rglob(_SALMON_FILE)):
        chosen = {path.parent.name: path for path in quantified}
        if len(chosen) < len(quantified):
            raise InputError(
                f"{folder}: two {_SALMON_FILE} lie in folders of one name. Rename one."
            )
        return _side_by_side(chosen)
    sheet = sheet_of(folder, sheet)
    paths = files_in(folder, EXPRESSION_FILE, sheet, f"STAR, HTSeq, RSEM or {_SALMON_FILE}")
    listed = [path for path in paths if not sheet or file_key(path.name) in sheet]
    if not listed:
        raise InputError(
            f"{folder}: the sample sheet lists none of {examples(path.name for path in paths)}. "
            "Give the sheet of this download."
        )
    chosen = {}
    for path in listed:
        name = sheet[file_key(path.name)].sample if sheet else EXPRESSION_FILE.sub("", path.name)
        chosen.setdefault(name, path)
    rule = "further files of a sample (the name that sorts first is kept)"
    releases = Counter(entry.release for entry in sheet.values() if entry.release)
    unlisted = [path.name for path in paths if path not in listed]
    notes += [
        *(Note("expression", "used", n, f"files of the GDC's {r}") for r, n in releases.items()),
        dropped_samples("expression", unlisted, "files not in the sample sheet"),
        Note("expression", "dropped", len(listed) - len(chosen), rule, "samples"),
    ]
    return _side_by_side(chosen)


def is_sample_file(path: Path) -> bool:
    """Say whether a table holds the quantities of one sample, as STAR, RSEM and Salmon write."""
    table = open_table(path, known=("gene_id", *_COUNT_COLUMNS))
    return table.find(*_QUANTIFIED) is not None


def read_sample_file(path: Path, sheet: SampleSheet) -> pd.DataFrame:
    """Read the file of one sample as a matrix with one column."""
    entry = sheet.get(file_key(path.name))
    return _side_by_side({entry.sample if entry else EXPRESSION_FILE.sub("", path.name): path})


def _side_by_side(files: dict[str, Path]) -> pd.DataFrame:
    first, *others = files.values()
    reference = read_sample_counts(first)
    values = np.empty((len(files), len(reference)))
    values[0] = reference
    for row, path in enumerate(others, 1):
        values[row] = _aligned(read_sample_counts(path), reference.index, path, first)
    return pd.DataFrame(values.T, reference.index, list(files), copy=False)


def read_sample_counts(path: Path) -> pd.Series:
    """Read one STAR, HTSeq or RSEM file, by symbol if it has any. STAR's counts are unstranded."""
    table = open_table(path, known=("gene_id", *_COUNT_COLUMNS))
    if is_number(table.columns[1]):
        table, column = open_table(path, header=False), 1
    else:
        column = table.require(*_COUNT_COLUMNS)
    symbols = table.find("gene_name")
    names, values = table.numbers([symbols, 0] if symbols else [0], [column])
    if not len(values):
        raise InputError(f"{path} has a header but no data. Download or copy it again.")
    return pd.Series(values[:, 0], row_names(names))


def _aligned(counts: pd.Series, genes: pd.Index, path: Path, first: Path) -> pd.Series:
    if counts.index.equals(genes):
        return counts
    if not counts.index.sort_values().equals(genes.sort_values()):
        raise InputError(
            f"{path} has other genes ({len(counts):,}) than {first} ({len(genes):,}). "
            "If one is truncated, download it again; do not mix annotations or pipelines."
        )
    return counts.sort_index(kind="stable").iloc[genes.to_numpy().argsort(kind="stable").argsort()]
