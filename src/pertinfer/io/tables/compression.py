"""The bytes of a file, whether it is plain or compressed."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xopen import xopen

from pertinfer.progress import progress_bar

# Endings by which to find files in a folder.
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_BUFFER_BYTES = 1 << 16


class DamagedFileError(Exception):
    """A file ends early or cannot be decompressed."""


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

        def show_progress() -> None:
            if named.seekable():
                bar.update(os.lseek(named.fileno(), 0, os.SEEK_CUR) - bar.n)

        yield io.BufferedReader(_OneError(stream, show_progress), _BUFFER_BYTES)


class _OneError(io.RawIOBase):
    """Each decompressor has its own errors, and which are installed depends on the platform."""

    def __init__(self, stream: Any, before_read: Callable[[], None]) -> None:
        self._stream, self._before_read = stream, before_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._before_read()
        try:
            return self._stream.readinto(buffer)
        except MemoryError:
            raise
        except Exception as error:
            raise DamagedFileError(str(error)) from error
