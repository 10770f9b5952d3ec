"""Time and memory from large generated files to log odds.

    python -m benchmarks.ingest screen FOLDER [--share 0.1]   # the shape of Adamson's main screen
    python -m benchmarks.ingest table FOLDER                  # a count table of TCGA-BRCA's shape

The simulated files are written to FOLDER once, and reused. The measurement has its own process.
"""

import argparse
import gzip
import resource
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.measure import apart
from pertinfer.data.inputs import Inputs
from pertinfer.preprocess.stages import Stages
from pertinfer.results.tables import write_table
from pertinfer.threads import blocks

GENES, CELLS, ENTRIES = 32_738, 65_337, 237_812_947
TABLE_GENES, TABLE_SAMPLES, NORMALS = 60_660, 1_226, 113
# Cells take their counts in turn from this many drawn ones, which keeps writing cheap.
DRAWN_CELLS = 1000


def write_screen(folder: Path, share: float) -> None:
    random = np.random.default_rng(0)
    cells = round(CELLS * share)
    rates = random.lognormal(0, 3, GENES)
    for _ in range(30):
        rates *= ENTRIES / CELLS / -np.expm1(-rates).sum()
    drawn = [random.poisson(rates) for _ in range(DRAWN_CELLS)]
    lines = [
        "".join(f"{gene + 1} @ {counts[gene]}.0\n" for gene in np.flatnonzero(counts)).encode()
        for counts in drawn
    ]
    entries = np.resize([line.count(b"\n") for line in lines], cells).sum()
    with gzip.open(folder / "matrix.partial", "wb", compresslevel=1) as stream:
        stream.write(b"%%MatrixMarket matrix coordinate real general\n% simulated\n")
        stream.write(f"{GENES} {cells} {entries}\n".encode())
        for cell in range(cells):
            stream.write(lines[cell % DRAWN_CELLS].replace(b"@", b"%d" % (cell + 1)))
    (folder / "genes.tsv").write_text("".join(f"ENSG{n:011}\tsimG{n}\n" for n in range(GENES)))
    bases = ["".join(row) for row in random.choice(list("ACGT"), (cells, 20))]
    barcodes = [f"{name}-{cell % 10 + 1}" for cell, name in enumerate(bases)]
    (folder / "barcodes.tsv").write_text("\n".join(barcodes) + "\n")
    guides = [f"simG{n}_pDS{n:03}" for n in range(90)] + ["63(mod)_pBA580"] * 12
    identities = {"cell BC": barcodes, "guide identity": random.choice(guides, cells)}
    identities |= {"good coverage": True, "number of cells": 1}
    pd.DataFrame(identities).to_csv(folder / "cell_identities.csv", index=False)
    (folder / "matrix.partial").rename(folder / "matrix.mtx.txt.gz")


def write_counts(folder: Path) -> None:
    random = np.random.default_rng(0)
    means = random.lognormal(1, 3.5, (TABLE_GENES, 1)).clip(max=1e6)
    samples = [f"simS{number}" for number in range(TABLE_SAMPLES)]
    write_table(
        pd.DataFrame({"sample": samples[:NORMALS], "gene": "control"}), folder / "labels.tsv"
    )
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with gzip.open(folder / "counts.partial", "wb", compresslevel=1) as stream:
        stream.write("\t".join(["gene", *samples]).encode() + b"\n")
        for rows in blocks(TABLE_GENES, 5000):
            noise = random.gamma(4, 0.25, (rows.stop - rows.start, TABLE_SAMPLES))
            genes = [f"simG{number}" for number in range(rows.start, rows.stop)]
            table = pa.table([genes, *random.poisson(means[rows] * noise).T], ["gene", *samples])
            pyarrow.csv.write_csv(table, stream, options)
    (folder / "counts.partial").rename(folder / "counts.tsv.gz")


def measure(sources: dict[str, Path]) -> None:
    def timed(name: str, step: Callable[[], Any]) -> Any:
        start = time.process_time()
        result = step()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        print(f"{name}: {time.process_time() - start:.1f} CPU s; peak so far {peak:.2f} GB")
        return result

    stages = Stages(Inputs(**sources))
    cohort = timed("ingest", lambda: stages.cohort)
    timed("normalise", stages.normalised)
    log_odds, _ = timed("log odds", stages.log_odds)
    print(f"{cohort.expression.shape} with {cohort.expression.size:,} entries to {log_odds.shape}")
    print(f"in all, with imports: {time.process_time():.1f} CPU s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kind", choices=["screen", "table"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--share", type=float, default=1.0, help="of the screen's cells")
    arguments = parser.parse_args()
    folder = arguments.folder / arguments.kind
    if arguments.kind == "screen":
        folder = folder.with_name(f"screen_{arguments.share:g}")
        files = {"expression": "matrix.mtx.txt.gz", "guides": "cell_identities.csv"}
        write = partial(write_screen, share=arguments.share)
    else:
        files = {"expression": "counts.tsv.gz", "labels": "labels.tsv"}
        write = write_counts
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / files["expression"]).exists():
        write(folder)
    apart(measure, {key: folder / name for key, name in files.items()})


if __name__ == "__main__":
    main()
