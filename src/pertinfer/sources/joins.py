"""Several projects' files as one."""

import gzip
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import pandas as pd

from pertinfer.data.barcodes import patient_of
from pertinfer.io.tables.compression import open_bytes
from pertinfer.results.tables import write_table


def columns(target: Path, *parts: Path) -> None:
    """Join matrices side by side, on the rows that all have. Only one row is held in memory."""
    with ExitStack() as stack:
        copies = [stack.enter_context(TemporaryFile(dir=target.parent)) for _ in parts]
        offsets = list(map(_unpack, parts, copies))
        shared = [name for name in offsets[0] if all(name in other for other in offsets)]
        if 2 * len(shared) <= max(map(len, offsets)):
            raise ValueError("the projects share too few rows")
        joined = stack.enter_context(gzip.open(target, "wb", compresslevel=1))
        for name in shared:
            cells = []
            for copy, offset in zip(copies, offsets, strict=True):
                copy.seek(offset[name])
                cells.append(copy.readline().rstrip(b"\r\n").partition(b"\t")[2])
            joined.write(b"\t".join([name[0] or b"gene", *cells]) + b"\n")


def _unpack(path: Path, copy: IO[bytes]) -> dict[tuple[bytes, int], int]:
    """Copy a file unpacked, and return where each row starts by its name and repeat."""
    offsets: dict[tuple[bytes, int], int] = {}
    with open_bytes(path) as stream:
        for line in stream:
            name, earlier = line.partition(b"\t")[0] if offsets else b"", 0
            while (name, earlier) in offsets:
                earlier += 1
            offsets[name, earlier] = copy.tell()
            copy.write(line)
    return offsets


def rows(target: Path, *parts: Path) -> None:
    """Stack tables, with the columns that any of them has."""
    pd.concat(map(_text, parts)).to_csv(target, sep="\t", index=False)


def projects(target: Path, *parts: Path) -> None:
    """Write each patient's project, from clinical matrices named as `LUAD_clinicalMatrix`."""
    found = {
        patient_of(sample): f"TCGA-{part.name.partition('_')[0]}"
        for part in parts
        for sample in _text(part).iloc[:, 0]
    }
    write_table(pd.DataFrame(found.items(), columns=["patient", "project"]), target)


def _text(path: Path) -> pd.DataFrame:
    with open_bytes(path) as stream:
        return pd.read_csv(stream, sep="\t", dtype=str, keep_default_na=False)
