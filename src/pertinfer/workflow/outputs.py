"""Keep Snakemake from deleting a file that no job wrote, or that has been changed since.

Snakemake removes a job's outputs, whole folders included, before it reruns the job. So each job
records the checksums of its outputs as it ends, and a run checks them before its first job. A job
does this itself, since the run may be killed later.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from pertinfer.errors import InputError
from pertinfer.io.tables.damage import naming_damage
from pertinfer.results.files import files_below, whole_file
from pertinfer.results.guard import Checksums, check_replaceable, checksum, checksums

_SNAKEMAKES_OWN = ".snakemake_timestamp"


class Outputs:
    """The outputs below `results`. Each has a record in `.checksums/` there."""

    def __init__(self, results: str | Path) -> None:
        self.results = Path(results)
        self.planned: list[Path] = []

    def check(self, jobs: Iterable[Any]) -> None:
        """Refuse before any job starts. `jobs` are Snakemake's, each with its `output`."""
        # Snakemake leaves an output that is marked with `update` to its job.
        paths = (path for job in jobs for path in job.output)
        self.planned = self._own(p for p in paths if "update" not in getattr(p, "flags", ()))
        found: dict[Path, str] = {}
        recorded: dict[Path, str | None] = {}
        for output in filter(Path.exists, self.planned):
            found |= (own := _checksums(output))
            recorded |= self._recorded(output, own)
        check_replaceable(found, recorded)

    def reports(self) -> list[Path]:
        """The reports that this run wrote."""
        return sorted(path for path in self.planned if path.name == "report.html")

    @contextmanager
    def recording(self, paths: Iterable[str | Path]) -> Iterator[None]:
        """Mark a job's outputs as unfinished while it runs, and record what it leaves."""
        outputs = self._own(paths)
        for output in outputs:
            self._write(output, None)
        try:
            yield
        finally:
            with suppress(InputError):  # on a full disk they stay unfinished
                for output in outputs:
                    found = _checksums(output).items()
                    self._write(output, {str(f.relative_to(output)): own for f, own in found})

    def _recorded(self, output: Path, found: Checksums) -> Checksums:
        """What a killed job left may go, but for a file that its own `run.json` shows changed."""
        record = self._record(output)
        with naming_damage(record, "a list of checksums", "Copy it again, or move the results."):
            if record.exists():
                written = json.loads(record.read_text("utf-8"))
            else:
                written = self._of_earlier_release.get(self._key(output), {})
        if written is None:
            from pertinfer.results.folder import recorded_checksum

            return {file: recorded_checksum(file) or own for file, own in found.items()}
        return {output / name: own for name, own in written.items()}

    @cached_property
    def _of_earlier_release(self) -> dict[str, dict[str, str]]:
        from pertinfer.results.migration import workflow_checksums  # which takes pandas

        return workflow_checksums(self.results)

    def _own(self, paths: Iterable[str | Path]) -> list[Path]:
        return [path for path in map(Path, paths) if path.is_relative_to(self.results)]

    def _key(self, output: Path) -> str:
        return output.relative_to(self.results).as_posix()

    def _record(self, output: Path) -> Path:
        return self.results / ".checksums" / checksum(self._key(output).encode())

    def _write(self, output: Path, written: dict[str, str] | None) -> None:
        with whole_file(self._record(output)) as partial:
            partial.write_text(json.dumps(written), "utf-8")


def _checksums(output: Path) -> dict[Path, str]:
    return checksums(file for file in files_below(output) if file.name != _SNAKEMAKES_OWN)
