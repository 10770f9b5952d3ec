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
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pertinfer.errors import InputError, examples, writing
from pertinfer.io.tables.damage import naming_damage
from pertinfer.results.files import checksum, stopping_cleanly

RUN_RECORD = "run.json"
RESTORE = "Copy it again, or repeat the run that wrote it."
_ELSEWHERE = "name another folder for the results"
# Records without a `kind` are told apart by a file that only one kind writes.
_MARKERS = {
    "output.txt": "original",
    "gamma.tsv": "nempi",
    "ipa.tsv": "paradigm",
    "shift.tsv": "shift",
}


class Kind(NamedTuple):
    """What made a folder, and patterns for all the files that it may write there."""

    name: str
    files: tuple[str, ...]


def tables(*names: str) -> tuple[str, ...]:
    return tuple(f"{name}.tsv" for name in names)


def model_files(*names: str) -> tuple[str, ...]:
    """The files of folders that `save_model` writes."""
    return tuple(f"{name}/{file}" for name in names for file in ("model.json", "arrays.npz"))


def read_record(folder: Path) -> dict[str, Any]:
    """A folder's `run.json`, with its `kind`."""
    path = folder / RUN_RECORD
    try:
        record = json.loads(path.read_text(encoding="utf-8"))
        if "kind" not in record:
            kind = next(kind for name, kind in _MARKERS.items() if name in record["results"])
            record["kind"] = kind + " prediction" * ("fitted" in record["settings"])
        if isinstance(record["results"], list | dict):
            return record
    except FileNotFoundError:
        raise InputError(f"{folder} has no {RUN_RECORD}. Give a folder of results.") from None
    except (OSError, ValueError, KeyError, TypeError, StopIteration):
        pass
    raise InputError(
        f"{path} is not the record of a pertinfer run, or is truncated. "
        "Copy it again, move it, or name another folder."
    )


@contextmanager
def reading_result(path: Path) -> Iterator[None]:
    """Name a result that cannot be read, or that differs from what its run recorded.

    A table that was cut at the end of a line shows that in no other way.
    """
    with naming_damage(path, "a result of pertinfer", RESTORE):
        if (recorded := _recorded_checksum(path)) and recorded != checksum(path):
            raise InputError(f"{path} was truncated or changed after it was written. {RESTORE}")
        yield


def _recorded_checksum(path: Path) -> str | None:
    for folder in path.parents[:2]:
        with suppress(InputError):
            written, name = read_record(folder)["results"], path.relative_to(folder).as_posix()
            return written.get(name) if isinstance(written, dict) else None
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
    earlier = _earlier_results(folder, kind) if (folder / RUN_RECORD).exists() else []
    in_the_way = {path for pattern in kind.files for path in folder.glob(pattern)} - set(earlier)
    subfolders = {folder / PurePosixPath(pattern).parent for pattern in kind.files}
    in_the_way |= {path for path in subfolders if path.is_file()}
    own = {path.resolve() for path in (*earlier, *in_the_way)}
    if lost := [path for path in inputs if path.resolve() in own]:
        raise InputError(
            f"{lost[0]} is an input and would be overwritten. Copy it, or {_ELSEWHERE}."
        )
    if in_the_way:
        raise InputError(
            f"{min(in_the_way)}: exists and is not an earlier result. Move it, or {_ELSEWHERE}."
        )
    return earlier


def _earlier_results(folder: Path, kind: Kind) -> list[Path]:
    record, path = read_record(folder), folder / RUN_RECORD
    if record["kind"] != kind.name:
        raise InputError(
            f"{folder} holds the results of {record['kind']}, which would be lost. "
            f"Move them, or {_ELSEWHERE}."
        )
    written = record["results"]
    files = {
        name: file
        for file in _listed(folder, written)
        if (name := file.relative_to(folder).as_posix()) != RUN_RECORD
    }
    if isinstance(written, dict):
        changed = [name for name, file in files.items() if checksum(file) != written[name]]
    else:  # only the names of the folder's entries, and the record was written last
        files = {
            name: file
            for name, file in files.items()
            if any(fnmatchcase(name, pattern) for pattern in kind.files)
        }
        changed = [name for name, file in files.items() if _time(file) > _time(path)]
    if changed:
        raise InputError(
            f"In {folder}, {examples(changed)} changed since the last run, and the changes would "
            f"be lost. Move or delete what changed, or {_ELSEWHERE}."
        )
    return [*files.values(), path]


def _listed(folder: Path, written: dict[str, str] | list[str]) -> list[Path]:
    """A record names only files inside its own folder."""
    paths = [folder / name for name in written if not {"..", "/"} & set(PurePosixPath(name).parts)]
    if isinstance(written, list):
        paths += [file for path in paths if path.is_dir() for file in path.iterdir()]
    return [path for path in paths if path.is_file()]


def _time(path: Path) -> int:
    return int(path.stat().st_mtime)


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
        earlier = check_folder(folder, kind, inputs)
        # The old record goes last and the new one comes first, so one always claims every file.
        written = [path for path in scratch.rglob("*") if path.is_file()]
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
