"""`activity` on a simulated cohort of the size of all TCGA, with CollecTRI and PROGENy."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.bench import Bench
from benchmarks.inputs import DATA
from benchmarks.measure import apart

TUMOURS, GENES, PROJECTS, PROGRAMMES = 10_000, 20_000, 30, 20
CALLS_PER_TUMOUR, DRIVERS = 100, ["TP53", "PIK3CA", "KRAS", "PTEN", "RB1"]
PRIORS = {
    "regulons": DATA / "activity/collectri.tsv.gz",
    "footprints": DATA / "activity/progeny_top500.tsv.gz",
}
FILES = {"expression": "counts.tsv", "mutations": "calls.maf", "clinical": "clinical.tsv"}


def large_activity(bench: Bench) -> None:
    apart(write_cohort, bench.folder, bench.seed)
    case = f"`activity`, {TUMOURS:,} simulated tumours × {GENES:,} genes, {PROJECTS} projects"
    used = bench.command(case, "activity", **FILES, **PRIORS, genes=",".join(DRIVERS), out="large")
    bench.at_most(case, used.cpu, 60, "CPU s")
    bench.at_most("The same: memory", used.megabytes, 3000, "MB")


def write_cohort(folder: Path, seed: int) -> None:
    """Write counts that follow projects and programmes, a whole MAF, and survival."""
    rng = np.random.default_rng(seed)
    edges = pd.concat(map(pd.read_table, PRIORS.values()))
    known = sorted({*edges["target"], *edges["source"]})
    genes = [*known, *(f"simG{number}" for number in range(GENES - len(known)))]
    tumours = np.array([f"simT{number}" for number in range(TUMOURS)])
    projects, levels = rng.integers(PROJECTS, size=TUMOURS), rng.normal(6, 1.5, GENES)
    effects = rng.normal(0, 0.5, (PROJECTS, GENES)) + levels
    loadings = rng.normal(0, 0.1, (PROGRAMMES, GENES))
    counts = {"gene": genes}
    for tumour, project in zip(tumours, projects, strict=True):
        logs = rng.normal(effects[project] + rng.normal(size=PROGRAMMES) @ loadings, 0.4)
        counts[tumour] = np.exp(logs).round().astype(np.int32)
    options = csv.WriteOptions(delimiter="\t", quoting_style="none")
    csv.write_csv(pa.table(counts), folder / FILES["expression"], options)

    is_driven = (
        rng.random((TUMOURS, len(DRIVERS))) < rng.beta(1, 5, (PROJECTS, len(DRIVERS)))[projects]
    )
    carriers, drivers = np.nonzero(is_driven)
    passengers = tumours.repeat(rng.geometric(1 / CALLS_PER_TUMOUR, TUMOURS))
    calls = {
        "Hugo_Symbol": [*np.array(DRIVERS)[drivers], *rng.choice(genes, len(passengers))],
        "Tumor_Sample_Barcode": [*tumours[carriers], *passengers],
        "Variant_Classification": "Missense_Mutation",
    }
    clinical = {
        "sample": tumours,
        "project": [f"simP{number}" for number in projects],
        "OS.time": rng.exponential(rng.uniform(300, 3000, PROJECTS)[projects]).round(),
        "OS": rng.binomial(1, 0.35, TUMOURS),
    }
    for key, table in (("mutations", calls), ("clinical", clinical)):
        pd.DataFrame(table).to_csv(folder / FILES[key], sep="\t", index=False)
