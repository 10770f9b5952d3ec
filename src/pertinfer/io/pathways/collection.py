"""Collections of pathways: a file, a folder or a zip archive, in any format that is read."""

import html
import re
import tempfile
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pertinfer.data.inputs import Source
from pertinfer.data.pathway import Pathway
from pertinfer.errors import InputError, examples
from pertinfer.io.genes.symbols import SymbolTable, read_symbol_table
from pertinfer.io.pathways.biopax import read_biopax
from pertinfer.io.pathways.edges import read_edge_table
from pertinfer.io.pathways.tab import is_pathway_tab, read_pathway_tab
from pertinfer.io.tables.compression import COMPRESSED
from pertinfer.io.tables.damage import naming_damage
from pertinfer.io.tables.table import open_table
from pertinfer.io.tables.text import HEAD_LENGTH, open_text

MAX_UNPACKED_BYTES = 4_000_000_000  # so that a small archive cannot fill the disk
_TITLES = "names.tab"
_CHARACTER = re.compile(r"&#\w+;")  # as in PID's "na&#239;ve"
_NOT_PATHWAYS = (_TITLES, "timings.tab", "readme", "license", "licence", ".", "__macosx")
_ENDINGS = (".tab", ".sif", ".tsv", ".csv", ".txt", ".owl", ".xml", ".gpml", ".kgml")
# Marks of XML formats. The first in a file counts, since GPML may hold BioPAX.
_BIOPAX = "biopax-level3"
_UNREAD_XML = {
    "biopax-level2": "BioPAX level 2",
    "pathvisio.org/gpml": "GPML, a drawing of a pathway",
    "genmapp.org/gpml": "GPML, a drawing of a pathway",
    "kgml": "KGML, KEGG's format",
    '<pathway name="path:': "KGML, KEGG's format",
    "<html": "a web page",
}


def read_pathways(path: Path, symbols: Source | None = None) -> list[Pathway]:
    """Read a file, folder or zip. Its `names.tab` gives titles, and an HGNC table new symbols."""
    pathways = _read_archive(path) if zipfile.is_zipfile(path) else _read_collection(path)
    refuse_repeated_names(pathways)
    if not symbols:
        return pathways
    table = read_symbol_table(symbols)
    return [replace(pathway, renamed=_renamed(pathway.proteins, table)) for pathway in pathways]


def coverage(pathways: Iterable[Pathway], measured: Collection[str]) -> pd.DataFrame:
    """List each pathway's proteins with their current symbols, and whether those are `measured`."""
    rows = [
        (pathway.name, protein, symbol)
        for pathway in pathways
        for protein, symbol in zip(pathway.proteins, pathway.genes, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["pathway", "protein", "symbol"])
    return table.assign(measured=table["symbol"].isin(set(measured)))


def _read_archive(path: Path) -> list[Pathway]:
    with tempfile.TemporaryDirectory() as name:
        unpack(path, name)
        folder = Path(name)
        while len(entries := _entries(folder)) == 1 and entries[0].is_dir():
            folder = entries[0]
        try:
            return _read_collection(folder)
        except InputError as error:
            raise InputError(str(error).replace(name, str(path))) from None


def unpack(path: Path, folder: str) -> None:
    """Extract a zip archive. No member can leave the folder."""
    with naming_damage(path, "a zip archive"), zipfile.ZipFile(path) as archive:
        if "[Content_Types].xml" in archive.namelist():
            raise InputError(f"{path} is a workbook. Save the sheet as tab-separated text.")
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path} is too large when unpacked. Give the files you need.")
        archive.extractall(folder)


def _entries(folder: Path) -> list[Path]:
    entries = sorted(folder.iterdir())
    return [entry for entry in entries if not entry.name.lower().startswith(_NOT_PATHWAYS)]


def _read_collection(path: Path) -> list[Pathway]:
    if not path.is_dir():
        return _read_file(path)
    endings = tuple(ending + packed for ending in _ENDINGS for packed in ("", *COMPRESSED))
    files = [file for file in _entries(path) if file.name.lower().endswith(endings)]
    if not files:
        raise InputError(
            f"{path} holds no pathway file ({' '.join(_ENDINGS)}). Give another folder, or a file."
        )
    titles = _read_titles(path / _TITLES) if (path / _TITLES).is_file() else {}
    return [
        replace(pathway, title=titles.get(pathway.name.removeprefix("pid_"), pathway.title))
        for file in files
        for pathway in _read_file(file)
    ]


def _read_file(path: Path) -> list[Pathway]:
    """Read the pathways of one file, whose content tells its format."""
    if path.suffix.lower() == ".zip":
        raise InputError(f"{path} is not a complete zip archive. Download it again.")
    with open_text(path) as stream:
        head = stream.read(HEAD_LENGTH).lstrip()
    if not head.startswith("<"):
        is_tab = is_pathway_tab(head.splitlines())
        return [read_pathway_tab(path)] if is_tab else read_edge_table(path)
    marks = [mark for mark in (_BIOPAX, *_UNREAD_XML) if mark in head.lower()]
    if (first := min(marks, key=head.lower().find, default="")) == _BIOPAX:
        return [read_biopax(path)]
    raise InputError(
        f"{path} is {_UNREAD_XML.get(first, 'XML of an unknown kind')}, which is not read. "
        "Give the pathway as BioPAX level 3 or as a table of signed edges."
    )


def refuse_repeated_names(pathways: Iterable[Pathway]) -> None:
    counts = Counter(pathway.name for pathway in pathways)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise InputError(f"Several pathways are named {examples(repeated)}. Rename their files.")


def _read_titles(path: Path) -> dict[str, str]:
    table = open_table(path, known=("id", "pathway_id"))
    rows = table.text(
        {"id": table.require("id", "pathway_id"), "name": table.require("name", "pathway_name")}
    )
    titles = (_CHARACTER.sub(lambda found: html.unescape(found[0]), name) for name in rows["name"])
    return dict(zip(rows["id"], titles, strict=True))


def _renamed(proteins: list[str], symbols: SymbolTable) -> dict[str, str]:
    pairs = zip(proteins, symbols.current(proteins), strict=True)
    return {old: new for old, new in pairs if old != new}
