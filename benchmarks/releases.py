"""The workflow of this checkout against that of another, in turn (Linux).

    git worktree add ../released 5cf804c
    python -m benchmarks.releases ../released

Both run with this environment's libraries, on two cores, each time in an empty folder. A run that
compiled a kernel does not count, and of the others the best does. Wall times need an idle machine.
"""

import argparse
import compileall
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
from xopen import xopen

from benchmarks.inputs import DATA, LUSC_COUNTS, PID_V1, SYMBOLS
from benchmarks.measure import SOURCE, Usage, last_compilation, time_program
from pertinfer.results.files import files_below

_P_GENES = (
    "TP53 CDKN2A PTEN PIK3CA KEAP1 NFE2L2 RB1 NOTCH1 NF1 FAT1 "
    "ARID1A FBXW7 RASA1 CUL3 HLA-A KDM6A CREBBP EP300 BRAF SMAD4"
)
_COUNTS, _REPEATED = "counts.tsv.gz", b"TCGA-21-1076-01"
_LUSC = LUSC_COUNTS | {
    "expression": f"../{_COUNTS}",
    "mutations": DATA / "tcga/lusc/mutations_firehose.maf.tsv.gz",
    "clinical": DATA / "tcga/lusc/clinical_cdr.tsv.gz",
    "symbols": SYMBOLS,
    "genes": _P_GENES.split(),
    "regulons": DATA / "activity/collectri.tsv.gz",
    "footprints": DATA / "activity/progeny_top500.tsv.gz",
    "signalling": DATA / "activity/omnipath_signalling.tsv.gz",
    "pathways": ["pid"],
}
# The target and the config of each. The paper's figures are only planned.
CASES: dict[str, tuple[list[str], dict[str, Any]]] = {
    "default": ([], {}),
    "lusc": ([], {"analyse": ["lung"], "pathways": {"pid": PID_V1}, "datasets": {"lung": _LUSC}}),
    "dry_run": (["nempi_paper", "--dry-run"], {}),
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.releases", description=__doc__)
    parser.add_argument("other", type=Path, help="the other checkout")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--runs", type=int, default=2, help="of each case by each checkout")
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    sources = {"other": options.other.resolve() / "src", "this": SOURCE}
    for source in sources.values():
        compileall.compile_dir(source, quiet=1)  # as an installation does
    for case in options.cases:
        runs: dict[str, list[pd.Series]] = {name: [] for name in sources}
        for name in [*sources] * options.runs:
            with tempfile.TemporaryDirectory() as folder:
                write_counts(Path(folder, _COUNTS))
                runs[name].append(measure(sources[name], *CASES[case], Path(folder, "run")))
        best = pd.DataFrame(
            {name: pd.concat(own, axis=1).min(axis=1) for name, own in runs.items()}
        )
        best = best.reindex(runs["this"][0].index.union(best.index, sort=False))
        best["ratio"] = best["this"] / best["other"]
        print(f"\n{case}\n{best.to_string(float_format='%.2f', na_rep='')}", flush=True)


def write_counts(path: Path) -> None:
    """LUSC's counts. One sample's name stands twice, which 0.2.0 refuses, so one becomes vial B."""
    with xopen(LUSC_COUNTS["expression"], "rb") as given, xopen(path, "wb") as copy:
        copy.write(given.readline().replace(_REPEATED + b"A", _REPEATED + b"B", 1))
        shutil.copyfileobj(given, copy)


def measure(source: Path, words: list[str], config: dict[str, Any], folder: Path) -> pd.Series:
    """What a run by the package in `source` used: in all, and the CPU seconds of each rule."""
    path = os.pathsep.join([str(source), str(Path(__file__).with_name("job_probe"))])
    command = [sys.executable, "-m", "pertinfer", "run", *words]
    command += ["--cores", "2", "--configfile", "own.json"]
    compiled = None
    while compiled != (compiled := last_compilation(source)):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / "jobs.tsv").write_text("\t".join(["rule", *Usage._fields]) + "\n")
        (folder / "own.json").write_text(json.dumps({"seed": 1} | config, default=str))
        used = time_program(command, folder, {"PYTHONPATH": path})
    on_disk = sum(file.stat().st_size for file in files_below(folder / "results")) / 1e6
    jobs = pd.read_table(folder / "jobs.tsv")
    whole = {"CPU s": used.cpu, "Wall s": used.wall, "Peak MB": used.megabytes, "Disk MB": on_disk}
    by_rule = jobs.groupby("rule", sort=False)["cpu"].sum().to_dict()
    by_rule["Snakemake"] = used.cpu - jobs["cpu"].sum()
    return pd.Series(whole | {f"CPU s of {rule}": cpu for rule, cpu in by_rule.items()})


if __name__ == "__main__":
    main()
