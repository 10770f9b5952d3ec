"""One run of the NEMπ paper's real-data studies, on SIMULATED files of the true shapes.

    python -m benchmarks.rehearsal FOLDER [TARGET ...]

The files are written to FOLDER once, and served from a loopback address to the workflow, which has
its default settings but for a single run. FOLDER takes about 10 GB. Finished jobs are kept, so add
`figS8` later to rehearse the other shares of hidden labels.
"""

import sys
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.measure import SOURCE, apart, time_program
from benchmarks.rehearsal_files import write_files
from tests.sources.server import Server

TARGETS = ("fig6", "fig7", "fig8", "fig9", "table1")
SOURCES = yaml.safe_load((SOURCE.parent / "config/sources.yaml").read_text())


def rehearse(folder: Path, targets: list[str]) -> None:
    served = folder / "served"
    if not served.exists():
        apart(write_files, folder / "unfinished", SOURCES["cohorts"]["brca"]["genes"], 0)
        (folder / "unfinished").rename(served)
    with Server() as server:
        for path in filter(Path.is_file, served.rglob("*")):
            server.files[path.relative_to(served).as_posix()] = path.read_bytes()
        config = {
            "downloads": server.settings(),
            "datasets": {name: {"simulated": True} for name in ("brca", *SOURCES["datasets"])},
            "nempi_paper": {"runs": 1},
        }
        (folder / "rehearsal.yaml").write_text(yaml.safe_dump(config))
        command = ["pertinfer", "run", *targets, "--cores=1", "--configfile=rehearsal.yaml"]
        probe = Path(__file__).resolve().with_name("job_probe")
        time_program(command, folder, {"PYTHONPATH": f"{probe}:{SOURCE}"})


def report(folder: Path) -> None:
    """CPU seconds and megabytes by rule, and the CPU seconds within the CRISPR study's methods."""
    jobs = pd.read_table(folder / "jobs.tsv", names=["rule", "cpu", "wall", "megabytes"])
    summary = jobs.groupby("rule", sort=False).agg(
        jobs=("cpu", "size"), cpu=("cpu", "sum"), longest=("cpu", "max"), mb=("megabytes", "max")
    )
    print(summary.round().astype(int).to_string())
    if paths := list(folder.glob("results/nempi_paper/runs/crispr/leak_free/**/*.tsv")):
        runs = pd.concat(map(pd.read_table, paths))
        seconds = runs.pivot_table("cpu_seconds", "method", "unlabelled", "sum", margins=True)
        print(seconds.round(1).to_string())
        print(runs.groupby("screen")[["p_genes", "e_genes", "cells"]].first().to_string())


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    rehearse(folder, sys.argv[2:] or list(TARGETS))
    report(folder)
