"""Turn what a server offers into what the readers take."""

import shutil
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from pertinfer.io.pathways.collection import unpack
from pertinfer.results.tables import write_table
from pertinfer.sources.verify import DownloadError

STRING_HIGH_CONFIDENCE = 700  # STRING's own cut, of a combined score of up to 1,000
_ROWS_AT_ONCE = 1_000_000  # of STRING's links, of which few are kept
_BAILEY_TITLE_ROWS = 3  # above the header of their table


def string(target: Path, links: Path, info: Path) -> None:
    """Write each confident link of STRING once, between gene symbols."""
    names = pd.read_csv(info, sep="\t", index_col=0, keep_default_na=False)["preferred_name"]
    with pd.read_csv(links, sep=" ", chunksize=_ROWS_AT_ONCE) as chunks:
        kept = pd.concat(rows[rows["combined_score"] >= STRING_HIGH_CONFIDENCE] for rows in chunks)
    kept = kept[kept["protein1"] < kept["protein2"]]
    edges = {"source": kept.protein1.map(names), "target": kept.protein2.map(names)}
    write_table(pd.DataFrame(edges | {"score": kept.combined_score}).dropna(), target)


def drivers(target: Path, workbook: Path) -> None:
    """Write Table S1 of Bailey et al. without its title."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about cell formats
        table = pd.read_excel(workbook, "Table S1", skiprows=_BAILEY_TITLE_ROWS)
    write_table(table.dropna(subset="Gene"), target)


def pathways(target: Path, *parts: Path) -> None:
    """Make one flat folder from single files and from the pathway files of archives."""
    target.mkdir()
    for part in parts:
        if part.suffix == ".zip":
            _unpack_pathways(part, target)
        else:
            shutil.copyfile(part, target / part.name)


def _unpack_pathways(path: Path, folder: Path) -> None:
    with TemporaryDirectory(dir=folder.parent) as unpacked:
        unpack(path, unpacked)
        if not (files := sorted(Path(unpacked).rglob("[!.]*_pathway.tab"))):
            raise DownloadError(f"{path.name} is not a collection of *_pathway.tab files")
        for file in files:
            file.replace(folder / file.name)
