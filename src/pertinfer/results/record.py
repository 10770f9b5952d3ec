"""How a result was made: `run.json`, and the result's folder as a whole."""

import json
import platform
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from pertinfer import __version__
from pertinfer.data.cohort import Cohort
from pertinfer.data.inputs import InMemory, paths_in
from pertinfer.errors import InputError, examples
from pertinfer.results.files import files_below
from pertinfer.results.folder import RUN_RECORD, Kind, read_record, result_folder
from pertinfer.results.guard import checksum
from pertinfer.results.held_fixed import HELD_FIXED, read_held_fixed, write_held_fixed
from pertinfer.results.observed import read_observed, write_observed

_LIBRARIES = ("numpy", "numba", "pandas", "scipy")
Facts = Mapping[str, Any]


@dataclass(frozen=True)
class Run:
    """What a result remembers of its making."""

    settings: Mapping[str, Any]
    inputs: Sequence[Path] = ()
    # The samples, with the data of only those genes that the result is about.
    cohort: Cohort | None = None
    expressed_genes: int = 0
    # Of a result that was read from a folder: its `run.json`.
    stored: Facts = field(default_factory=dict)
    confounders: pd.DataFrame | None = None  # by sample, whatever was held fixed
    is_prediction: bool = False

    @classmethod
    def of(
        cls,
        *parts: Any,
        cohort: Cohort | None = None,
        expressed_genes: int = 0,
        is_prediction: bool = False,
        **more: Any,
    ) -> "Run":
        """From dataclasses of settings, and `more` of them."""
        values = {key.name: getattr(part, key.name) for part in parts for key in fields(part)}
        inputs = [path for part in parts for path in paths_in(part)]
        listed = (item if isinstance(item, list) else [item] for item in more.values())
        inputs += [path for items in listed for path in items if isinstance(path, Path)]
        settings = {name: _plain(value) for name, value in (values | more).items()}
        return cls(settings, inputs, cohort, expressed_genes, is_prediction=is_prediction)

    @property
    def samples(self) -> Cohort:
        """The cohort, which the result of any engine has."""
        assert self.cohort is not None
        return self.cohort

    def is_unchanged(self, path: Path) -> bool:
        """Whether a file or folder that the run read is still there as it was."""
        read = self.stored.get("inputs")
        files = files_below(path)
        return bool(files) and (read is None or all(read.get(str(f)) == checksum(f) for f in files))

    def record(self, kind: str, facts: Facts) -> dict[str, Any]:
        """The content of `run.json`, but for the list of the results' files."""
        if self.stored:
            return dict(self.stored)
        return {
            "kind": kind,
            "versions": _versions(),
            "settings": self.settings,
            **_plain(facts),
            "simulated": bool(self.cohort and self.cohort.simulated),
            "expressed_genes": self.expressed_genes,
            "intake": [_plain(note._asdict()) for note in self.cohort.notes] if self.cohort else [],
            "inputs": {
                str(file): checksum(file) for path in self.inputs for file in files_below(path)
            },
        }


def save_results(
    folder: Path,
    kind: Kind,
    run: Run,
    write: Callable[[Path], Facts],
    confounders: pd.DataFrame | None = None,
) -> None:
    """`write` fills a folder with the files of `kind`, and returns facts for the record."""
    with result_folder(folder, kind, run.inputs) as scratch:
        record = run.record(kind.name, write(scratch))
        if run.cohort:
            record["cohort"] = write_observed(run.cohort, scratch)
        if confounders is not None:
            record["held_fixed_groups"] = write_held_fixed(confounders, scratch / HELD_FIXED)
        record["results"] = {
            file.relative_to(scratch).as_posix(): checksum(file) for file in files_below(scratch)
        }
        is_own = (folder / RUN_RECORD).exists() and read_record(folder) == run.stored
        earlier = run.stored["results"] if is_own else []
        if lost := [name for name in earlier if not (scratch / name).exists()]:
            raise InputError(
                f"{examples(lost)} was not loaded from {folder}, and would be lost. "
                "Save to another folder."
            )
        text = json.dumps(record, indent=2, ensure_ascii=False)
        (scratch / RUN_RECORD).write_text(text + "\n", encoding="utf-8")


def read_settings(folder: Path) -> Facts:
    """Those of a fit. A `model/` that was copied alone has none."""
    return read_record(folder)["settings"] if (folder / RUN_RECORD).exists() else {}


def read_run(folder: Path, record: Facts, is_prediction: bool) -> Run:
    cohort = read_observed(folder, record) if "cohort" in record else None
    held = None
    if HELD_FIXED in record["results"]:
        held = read_held_fixed(folder / HELD_FIXED, record["held_fixed_groups"])
    return Run(
        record["settings"], (), cohort, record["expressed_genes"], record, held, is_prediction
    )


@cache
def _versions() -> dict[str, str]:
    own = {"pertinfer": __version__, "python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES}


def _plain(value: Any) -> Any:
    """As JSON holds it. A table in memory is named, and not kept."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, InMemory):
        return f"<{type(value.value).__name__} in memory>"
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return value.item() if hasattr(value, "item") else str(value)
