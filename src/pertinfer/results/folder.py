"""Folders of results, which appear whole or not at all and never cost a user a file.

A run replaces only what an earlier run of its kind wrote and nobody has changed since.
"""

import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pertinfer.errors import InputError, writing
from pertinfer.io.tables.damage import naming_damage
from pertinfer.results.files import files_below, stopping_cleanly
from pertinfer.results.guard import Checksums, check_replaceable, checksum, checksums
from pertinfer.results.migration import current_record

RUN_RECORD = "run.json"
RESTORE = "Copy it again, or repeat the run that wrote it."
_ELSEWHERE = "name another folder for the results"


class Kind(NamedTuple):
    """What made a folder, and all the files that it may write there."""

    name: str
    files: tuple[str, ...]


def read_record(folder: Path) -> dict[str, Any]:
    """A folder's `run.json`, in the current form."""
    path = folder / RUN_RECORD
    try:
        return current_record(json.loads(path.read_text(encoding="utf-8")), folder)
    except FileNotFoundError:
        raise InputError(f"{folder} has no {RUN_RECORD}. Give a folder of results.") from None
    except (OSError, ValueError, KeyError, TypeError, AttributeError, StopIteration):
        pass
    raise InputError(
        f"{path} is not the record of a pertinfer run, or is truncated. "
        "Copy it again, move it, or name another folder."
    )


@contextmanager
def reading_result(
    path: Path, kind: str = "a result of pertinfer", remedy: str = RESTORE
) -> Iterator[None]:
    """Name a result that cannot be read, or that differs from what its run recorded.

    A table that was cut at the end of a line shows that in no other way.
    """
    with naming_damage(path, kind, remedy):
        if (recorded := recorded_checksum(path)) and recorded != checksum(path):
            raise InputError(f"{path} was truncated or changed after it was written. {RESTORE}")
        yield


def recorded_checksum(path: Path) -> str | None:
    """What the record of a results folder says of a file in it, if it says anything."""
    for folder in path.parents[:2]:
        with suppress(InputError):
            return read_record(folder)["results"].get(path.relative_to(folder).as_posix())
    return None


def check_folder(folder: Path, kind: Kind, inputs: Iterable[Path] = ()) -> list[Path]:
    """Refuse a folder in which a run would destroy anything; else list what it would replace."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file. Name a folder for the results.")
    inputs = list(inputs)
    if folder.resolve() in map(Path.resolve, inputs):
        raise InputError(f"{folder} is read as an input. Name another folder for the results.")
    with _scratch(folder):
        pass
    has_record = (folder / RUN_RECORD).exists()
    recorded = _earlier_results(folder, kind) if has_record else {}
    targets = [folder / name for name in kind.files if name != RUN_RECORD]
    # A file may also stand where a subfolder is to go.
    places = {*recorded, *targets, *(path.parent for path in targets)}
    replaced = sorted(path for path in places if path.is_file())
    if lost := [path for path in inputs if path.resolve() in map(Path.resolve, replaced)]:
        raise InputError(
            f"{lost[0]} is an input and would be overwritten. Copy it, or {_ELSEWHERE}."
        )
    folders = {path: "a folder" for path in targets if path.is_dir()}
    check_replaceable(checksums(replaced) | folders, recorded)
    return [*replaced, *[folder / RUN_RECORD] * has_record]


def _earlier_results(folder: Path, kind: Kind) -> Checksums:
    """The files that the folder's record lists. It can claim none outside the folder."""
    record = read_record(folder)
    if record["kind"] != kind.name:
        raise InputError(
            f"{folder} holds the results of {record['kind']}, which would be lost. "
            f"Move them, or {_ELSEWHERE}."
        )
    return {
        folder / name: recorded
        for name, recorded in record["results"].items()
        if not {"..", "/"} & set(PurePosixPath(name).parts)
    }


def _prefix(folder: Path) -> str:
    """Of the scratch folders for this one; runs for other folders may have theirs beside them."""
    return f".pertinfer-{zlib.crc32(os.fsencode(folder.resolve())):08x}-"


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """A hidden folder on the disk of `folder`, which goes however the run ends but by SIGKILL."""
    nearest = next(path for path in folder.absolute().joinpath("_").parents if path.exists())
    with stopping_cleanly():
        with writing(folder):
            temporary = tempfile.TemporaryDirectory(dir=nearest, prefix=_prefix(folder))
        with temporary as name:
            yield Path(name)


@contextmanager
def result_folder(folder: Path, kind: Kind, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Give a scratch folder whose files move into `folder` once all of them are written."""
    with _scratch(folder) as scratch:
        yield scratch
        written = files_below(scratch)
        names = tuple(path.relative_to(scratch).as_posix() for path in written)
        earlier = check_folder(folder, Kind(kind.name, names), inputs)
        # The old record goes last and the new one comes first, so one always claims every file.
        with writing(folder):
            for path in earlier:
                path.unlink()
            for path in sorted(written, key=lambda path: path.name != RUN_RECORD):
                target = folder / path.relative_to(scratch)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.rename(target)
        for emptied in {path.parent for path in earlier} - {folder}:
            with suppress(OSError):
                emptied.rmdir()
    for killed in list(scratch.parent.glob(f"{_prefix(folder)}*")):
        shutil.rmtree(killed, ignore_errors=True)
