"""The bytes of a file, whether it is plain or compressed."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xopen import xopen

from pertinfer.io.tables.damage import naming_damage
from pertinfer.progress import progress_bar

# Endings by which to find files in a folder.
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """Open a file for reading. Its content tells the compression: gzip, bzip2, xz or zstd."""
    with (
        path.open("rb") as named,
        # xopen would believe a name, but browsers unpack a download and leave it its ".gz".
        open(named.fileno(), "rb", closefd=False) as nameless,
        xopen(nameless, "rb", threads=0) as stream,
        progress_bar(f"Reading {path.name}", path.stat().st_size) as bar,
    ):
        yield io.BufferedReader(_Watched(stream, named, bar))


@dataclass(eq=False)
class _Watched(io.RawIOBase):
    """A stream that shows its progress, and raises one error whatever its decompressor raises."""

    stream: Any
    file: io.BufferedReader
    bar: Any

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self.file.seekable():
            self.bar.update(os.lseek(self.file.fileno(), 0, os.SEEK_CUR) - self.bar.n)
        with naming_damage(self.file.name, "compressed data"):
            return self.stream.readinto(buffer)
