"""Tell a whole file from what else a server may send."""

import hashlib
import logging
import re
import zipfile
import zlib
from io import DEFAULT_BUFFER_SIZE
from pathlib import Path
from typing import NamedTuple

from pertinfer.errors import InputError
from pertinfer.io.tables.compression import open_bytes
from pertinfer.sources.catalogue import HEADERS


class DownloadError(Exception):
    """What went wrong, as the end of a sentence about an address."""


class FaultyReplyError(DownloadError):
    """A reply that may be right the next time."""


class Expected(NamedTuple):
    size: int | None = None
    md5: str | None = None
    sha256: str | None = None
    usual_size: int | None = None  # never confirmed, so a sound file may differ


def checksum(path: Path, algorithm: str) -> str:
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, lambda: hashlib.new(algorithm, usedforsecurity=False))
    return digest.hexdigest()


def mismatch(path: Path, expected: Expected) -> str | None:
    """Say how a file differs from what is known of it, or return None."""
    if expected.size is not None and (size := path.stat().st_size) != expected.size:
        return f"has {size:,} bytes, not the expected {expected.size:,}"
    for algorithm, known in (("md5", expected.md5), ("sha256", expected.sha256)):
        if known and (found := checksum(path, algorithm)) != known:
            return f"has the {algorithm} {found}, not the expected {known}"
    return None


def verify(path: Path, name: str, expected: Expected) -> None:
    """Refuse a file that is not what its `name` says: an archive, one of `HEADERS`, or any TSV."""
    with path.open("rb") as stream:
        start = stream.read(DEFAULT_BUFFER_SIZE)
    if start.startswith(b"version https://git-lfs"):
        raise DownloadError("is a Git LFS pointer, not the data")
    if not start or start.lstrip().startswith((b"<", b"{")):
        raise FaultyReplyError("is an error page, not the data" if start else "is empty")
    if problem := mismatch(path, expected):
        raise FaultyReplyError(f"{problem} (if it was revised, mend `downloads.expected`)")
    try:
        if name.endswith((".zip", ".xlsx")):
            with zipfile.ZipFile(path) as archive:
                if archive.testzip():
                    raise EOFError
        elif name in HEADERS:
            _check_table(path, HEADERS[name])
        else:
            # What is compressed may be any text, such as a Matrix Market file.
            is_plain = _read_through(path) == start
            if is_plain and name.endswith(".gz"):
                raise EOFError
            if is_plain and b"\t" not in start:
                raise FaultyReplyError(f"is not a table, but begins {start[:60]!r}")
    except (InputError, EOFError, zlib.error, zipfile.BadZipFile):
        raise FaultyReplyError("is truncated or damaged") from None
    if expected.usual_size and (problem := mismatch(path, Expected(expected.usual_size))):
        logging.getLogger(__name__).warning("%s %s, but is whole and is kept", name, problem)


def _check_table(path: Path, columns: tuple[str, ...]) -> None:
    """Check the header and last row. OmniPath refuses with status 200, and gives no length."""
    with open_bytes(path) as stream:
        lines = stream.read().decode("utf-8-sig", "replace").splitlines()
    header, *rows = [line for line in lines if line] or [""]
    if not set(columns) <= set(re.split(r'[\t,"]', header)):
        named = ", ".join(columns)
        raise FaultyReplyError(f"is not a table of {named}, but begins {header[:60]!r}")
    if not rows:
        raise FaultyReplyError("is a table without rows")
    separator = "\t" if "\t" in header else ","
    if rows[-1].count(separator) < header.count(separator):
        raise EOFError


def _read_through(path: Path) -> bytes:
    """Return the start of the content, and read to the end to check a compressed file."""
    with open_bytes(path) as stream:
        start = stream.read(DEFAULT_BUFFER_SIZE)
        while stream.read(DEFAULT_BUFFER_SIZE):
            pass
    return start
