"""Keep Snakemake from deleting a file that no job wrote, or that has been changed since.

Snakemake removes a job's outputs, whole folders included, before it reruns the job. A list of
checksums in the results folder says which files are still as a job left them.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pertinfer.errors import InputError, examples
from pertinfer.io.tables.damage import naming_damage
from pertinfer.results.files import checksum, files_below, whole_file

_LIST = ".checksums.json"
_SNAKEMAKES_OWN = ".snakemake_timestamp"
# Snakemake touches an output when it learns that the job has ended, on a cluster minutes later.
_SECONDS_AFTER_LOG = 600

Checksums = dict[str, str]  # by the path of a file inside an output


class _Planned(NamedTuple):
    """An output as the start of a run found it."""

    path: Path
    checksums: Checksums
    logs: list[Path]
    log_times: list[float]


class Outputs:
    """The outputs below `results` of the jobs that one run plans."""

    def __init__(self, results: str) -> None:
        self.results = Path(results)
        self.planned: list[_Planned] = []

    def check(self, jobs: Iterable[Any]) -> None:
        """Refuse before any job starts. `jobs` are Snakemake's, with `output` and `log`."""
        known, planned, lost = self._read(), [], []
        for job in jobs:
            logs = list(map(Path, job.log))
            for path in self._removed(job):
                found, own = _checksums(path), known.pop(self._key(path), None)
                planned.append(_Planned(path, found, logs, _times(logs)))
                if own is None:
                    lost += [path / name for name in found if not _is_old(path, name, logs)]
                else:
                    lost += [path / name for name in found if found[name] != own.get(name)]
        if lost:
            raise InputError(
                f"This run would delete {examples(lost, 8)}, which it did not write or which "
                "changed since. Move or delete that, and repeat the command."
            )
        self.planned = planned
        self._write(known)

    def reports(self) -> list[Path]:
        """Those that this run wrote."""
        return sorted(one.path for one in self.planned if one.path.name == "report.html")

    def remember(self) -> None:
        """At the end of a run, however far it came."""
        written = {
            self._key(output.path): _as_left(output)
            for output in self.planned
            if output.path.exists()
        }
        if written:
            with suppress(InputError):  # on a full disk; the next run goes by the times
                self._write(self._read() | written)

    def _removed(self, job: Any) -> list[Path]:
        """Snakemake leaves an output that is marked with `update` to its job."""
        paths = [Path(path) for path in job.output if "update" not in getattr(path, "flags", ())]
        return [path for path in paths if path.is_relative_to(self.results)]

    def _key(self, path: Path) -> str:
        return path.relative_to(self.results).as_posix()

    def _read(self) -> dict[str, Checksums]:
        path = self.results / _LIST
        with naming_damage(path, "a list of checksums", "Copy it again, or move the results."):
            return json.loads(path.read_text("utf-8")) if path.exists() else {}

    def _write(self, known: dict[str, Checksums]) -> None:
        if known or (self.results / _LIST).exists():
            with whole_file(self.results / _LIST) as partial:
                partial.write_text(json.dumps(known, indent=0, sort_keys=True), "utf-8")


def _checksums(output: Path) -> Checksums:
    files = (file for file in files_below(output) if file.name != _SNAKEMAKES_OWN)
    return {file.relative_to(output).as_posix(): checksum(file) for file in files}


def _times(logs: list[Path]) -> list[float]:
    return [log.stat().st_mtime for log in logs if log.exists()]


def _as_left(output: _Planned) -> Checksums:
    """What a user has put there during the run does not become the job's."""
    if _times(output.logs) == output.log_times:  # the job has not run
        return output.checksums
    found = _checksums(output.path)
    if not (output.path / _SNAKEMAKES_OWN).exists():
        return found
    return {name: found[name] for name in found if _is_old(output.path, name, output.logs)}


def _is_old(output: Path, name: str, logs: list[Path]) -> bool:
    """Without checksums, as after a killed run, times show whether a file is as its job left it."""
    changed, stamp = (output / name).stat().st_mtime, output / _SNAKEMAKES_OWN
    if stamp.exists():
        return changed <= stamp.stat().st_mtime
    return any(changed <= end + _SECONDS_AFTER_LOG for end in _times(logs))
