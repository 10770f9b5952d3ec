"""One run of the benchmark: it times cases through the three interfaces, and keeps the rows."""

import json
import math
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.measure import Usage, Work, apart, fastest, time_call, time_program

_PERTINFER = [sys.executable, "-m", "pertinfer"]
_JOB_PROBE = {"PYTHONPATH": str(Path(__file__).with_name("job_probe"))}


@dataclass
class Bench:
    folder: Path  # for inputs and results; programs run here
    seed: int
    quick: bool
    peers: Path | None = None  # the interpreter that has them
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=lambda: defaultdict(list))

    def python(self, case: str, prepare: Callable[..., Work], *arguments: Any) -> Usage:
        """Time the call that `prepare(*arguments)` returns."""
        return self.record(case, "Python", apart(time_call, prepare, *arguments))

    def command(self, case: str, *words: object, **options: object) -> Usage:
        """Time a whole `pertinfer` process."""
        flags = [part for key, value in options.items() for part in (_flag(key), value)]
        command = [*_PERTINFER, *map(str, [*words, *flags])]
        usage = fastest(lambda: time_program(command, self.folder, {}))
        return self.record(case, "command", usage)

    def workflow(
        self, case: str, *words: str, config: Mapping[str, Any] | None = None, cold: bool = False
    ) -> Usage:
        """Time a run on two cores in an empty folder; if `cold`, with no kernel compiled."""
        folder = self.folder / "workflow"
        environment = _JOB_PROBE | ({"NUMBA_CACHE_DIR": str(folder / "kernels")} if cold else {})
        command = [*_PERTINFER, "run", *words, "--cores", "2", "--configfile", "own.json"]

        def run() -> Usage:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            settings = {"seed": self.seed, **(config or {})}
            (folder / "own.json").write_text(json.dumps(settings, default=str))
            return time_program(command, folder, environment)

        usage = self.record(case, "workflow", fastest(run))
        if not cold and (folder / "jobs.tsv").exists():
            jobs = pd.read_table(folder / "jobs.tsv", names=["rule", *Usage._fields])
            for rule, own in jobs.groupby("rule", sort=False):
                used = Usage(own["cpu"].sum(), own["wall"].sum(), own["megabytes"].max())
                self.record(f"↳ `{rule}` × {len(own)}", "workflow", used)
        return usage

    def record(self, case: str, interface: str, usage: Usage) -> Usage:
        used = {"CPU s": usage.cpu, "Wall s": usage.wall, "Peak MB": usage.megabytes}
        self.add("Cases", {"Case": case, "Interface": interface, **used})
        return usage

    def at_least(self, work: str, value: float, target: float, unit: str) -> None:
        self._judge(work, f"≥ {target:,g} {unit}", value, value >= target)

    def at_most(self, work: str, value: float, target: float, unit: str) -> None:
        self._judge(work, f"≤ {target:,g} {unit}", value, value <= target)

    def _judge(self, work: str, target: str, value: float, met: bool) -> None:
        verdict = "met" if met else "**missed**"
        self.add("Targets", {"Work": work, "Target": target, "Measured": value, "Result": verdict})

    def add(self, table: str, row: dict[str, Any]) -> None:
        self.tables[table].append(row)
        print(*map(_cell, row.values()), sep=" | ", file=sys.stderr)

    def markdown(self) -> str:
        """The tables, the targets first."""
        parts = []
        for title, rows in ({"Targets": []} | self.tables).items():
            if rows:
                cells = (map(_cell, row.values()) for row in rows)
                lines = [rows[0], ["---"] * len(rows[0]), *cells]
                parts += [f"### {title}", "\n".join(f"| {' | '.join(line)} |" for line in lines)]
        return "\n\n".join(parts)


def _flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
