"""The one guard of users' files: a run may replace a file only if it has its recorded checksum.

Whatever pertinfer writes, it records the checksum of. A results folder keeps those in `run.json`,
the workflow in `.checksums/`, and a report in its last line. No file's time or name counts.
"""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from pertinfer.errors import InputError, examples

Checksums = Mapping[Path, str | None]
_MOST_NAMED = 8  # files in a message


def checksum(content: Path | bytes) -> str:
    """The SHA-256 checksum of a file or of bytes."""
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksums(files: Iterable[Path]) -> dict[Path, str]:
    return {file: checksum(file) for file in files}


def check_replaceable(found: Checksums, recorded: Checksums) -> None:
    """Refuse to go on if a file that is about to be replaced is not as a run left it."""
    if lost := sorted(path for path in found if found[path] != recorded.get(path)):
        raise InputError(
            f"This run would delete {examples(lost, _MOST_NAMED)}, which no earlier run recorded "
            "as its own, or which changed since. Move or delete that, or name another place for "
            "the results."
        )
