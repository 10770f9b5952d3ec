"""SIMULATED stand-ins for the NEMπ paper's downloads, with their layouts and true shapes.

Only sizes, guide names and gene names are real. The effects are planted, so a score on these files
says nothing about the paper's.
"""

import gzip
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.random import Generator
from numpy.typing import NDArray
from pyarrow import csv
from scipy.optimize import brentq
from xopen import xopen

from benchmarks.inputs import BRCA_SHAPE, DATA, SYMBOLS
from pertinfer.sources.catalogue import REFERENCES, with_downloads
from pertinfer.studies.simulate import random_network
from pertinfer.threads import blocks

GUIDES = DATA / "perturbseq/formats/adamson_geo/guide_identity_counts.tsv"
GENCODE = DATA / "tcga/reference/gencode_v36.probemap.tsv.gz"
# A perturbation changes this share of the genes, by natural logarithms of this deviation.
AFFECTED, EFFECT = 0.02, 0.4
RESPONDING_CELLS = 0.8
# A guide with fewer cells has strayed from another experiment, and has no good coverage.
STRAY_CELLS = 10
TUMOURS, NORMALS, MUTATED, COPY_NUMBER_GENES = 1_102, 113, 91, 24_776


class Experiment(NamedTuple):
    name: str
    genes: int
    cells: int
    entries: int
    gem_groups: int
    # Genes with a median count above zero, and cells with good coverage.
    e_genes: int
    covered: int


EXPERIMENTS = (
    Experiment("pilot", 35_635, 5_768, 14_751_450, 1, 1_754, 5_680),
    Experiment("epistasis_1", 32_738, 15_006, 63_553_399, 3, 3_550, 14_294),
    Experiment("main", 32_738, 65_337, 237_812_947, 10, 2_794, 59_219),
)


def write_files(folder: Path, p_genes: list[str], seed: int) -> None:
    """Everything that `fig6` to `table1` download, each at its server/path below `folder`."""
    rng = np.random.default_rng(seed)
    for experiment in EXPERIMENTS:
        _write_screen(_places(folder, {"adamson": experiment.name}), experiment, rng)
    _write_cohort(_places(folder, {"tcga": "BRCA"}), p_genes, rng)


def _places(folder: Path, entry: dict[str, str]) -> dict[str, Path]:
    downloads = with_downloads(entry)
    if "clinical" in downloads:
        downloads["clinical"], downloads["survival"] = downloads["clinical"]
        downloads |= {name: REFERENCES[name] for name in ("gencode", "hgnc")}
    places = {key: folder / d.parts[0] for key, d in downloads.items() if hasattr(d, "parts")}
    for path in places.values():
        path.parent.mkdir(parents=True, exist_ok=True)
    return places


def _effects(causes: int, genes: int, rng: Generator) -> NDArray[np.float32]:
    """Causes by genes. Within each ten causes, one has the effects of its descendants too."""
    own = rng.normal(0, EFFECT, (causes, genes)) * (rng.random((causes, genes)) < AFFECTED)
    nested = [random_network(len(own[ten]), rng) @ own[ten] for ten in blocks(causes, 10)]
    return np.vstack(nested).astype(np.float32)


def _write_screen(places: dict[str, Path], experiment: Experiment, rng: Generator) -> None:
    guides = pd.read_table(GUIDES).query(f"sample == '{places['guides'].name[:17]}'")
    identities = guides["guide_identity"].repeat(guides["n_cells"]).reset_index(drop=True)
    is_stray = (guides["n_cells"] < STRAY_CELLS).repeat(guides["n_cells"]).to_numpy()
    covered = rng.choice(np.flatnonzero(~is_stray), experiment.covered, replace=False)
    bases = np.array(list("ACGT"))[rng.integers(4, size=(experiment.cells, 14))]
    groups = rng.integers(experiment.gem_groups, size=experiment.cells) + 1
    barcodes = pd.Series([f"{''.join(b)}-{group}" for b, group in zip(bases, groups, strict=True)])
    table = pd.DataFrame({"cell BC": barcodes[identities.index], "guide identity": identities})
    table[["read count", "UMI count", "coverage"]] = 2000, 100, 20
    table["good coverage"], table["number of cells"] = table.index.isin(covered), 1
    table.to_csv(places["guides"], index=False)
    cells = rng.permutation(experiment.cells)
    barcodes[cells].to_csv(places["barcodes"], index=False, header=False)
    names = [(f"ENSG{gene:011}", f"simG{gene}") for gene in range(experiment.genes)]
    pd.DataFrame(names).to_csv(places["features"], sep="\t", index=False, header=False)

    perturbing = identities.where(~identities.str.contains(r"\*|mod|ctrl"), "")
    targets = perturbing.str.replace(r"(_only)?_p[A-Z]{2}\d+$", "", regex=True)
    hits = targets.str.get_dummies("_").reindex(cells, fill_value=0).to_numpy(np.float32)
    hits *= rng.random((len(hits), 1)) < RESPONDING_CELLS
    body, entries = places["expression"].with_name("body.gz"), 0
    with xopen(body, "wb", compresslevel=1, threads=0) as file:
        for columns in _entries(experiment, hits, rng):
            _append(file, columns, " ")
            entries += len(columns[0])
    header = "%%MatrixMarket matrix coordinate real general\n"
    header += f"{experiment.genes} {experiment.cells} {entries}\n"
    with places["expression"].open("wb") as file, body.open("rb") as rest:
        file.write(gzip.compress(header.encode()))
        shutil.copyfileobj(rest, file)
    body.unlink()


def _entries(experiment: Experiment, hits: NDArray, rng: Generator) -> Iterator[list[NDArray]]:
    """Genes, cells and Poisson counts, for some cells at a time."""
    ranks = (rng.permutation(experiment.genes) + 1) / experiment.e_genes

    def profile(decay: float) -> NDArray:  # a mean of ln 2 gives a median between 0 and 1
        return np.log(2) * np.where(ranks < 1, ranks**-0.9, np.exp(decay * (1 - ranks)))

    per_cell = experiment.entries / experiment.cells
    means = profile(brentq(lambda decay: -np.expm1(-profile(decay)).sum() - per_cell, 0.01, 10))
    expressed = np.flatnonzero(means > 0.002)
    effects = _effects(hits.shape[1], len(expressed), rng)
    for block in blocks(len(hits), 500):
        depths = rng.normal(0, 0.25, (len(hits[block]), 1))
        counts = rng.poisson(means[expressed] * np.exp(hits[block] @ effects + depths))
        cells, genes = np.nonzero(counts)
        yield [expressed[genes] + 1, cells + block.start + 1, counts[cells, genes]]


def _write_cohort(places: dict[str, Path], p_genes: list[str], rng: Generator) -> None:
    for name, path in (("gencode", GENCODE), ("hgnc", SYMBOLS)):
        places[name].write_bytes(gzip.decompress(path.read_bytes()))
    genes = pd.read_table(GENCODE)
    tumours = [f"TCGA-S{n % 10}-{n:04}-01A" for n in range(TUMOURS)]
    samples = [*tumours, *(f"{name[:12]}-11A" for name in tumours[:NORMALS])]
    lesions = np.zeros((len(samples), len(p_genes)), np.float32)
    lesions[:TUMOURS] = rng.random((TUMOURS, len(p_genes))) < 0.1
    # The first few with a lesion are mutated in those genes. In the others it is a deletion.
    mutated = np.flatnonzero(lesions.any(axis=1))[:MUTATED]
    calls = [(tumours[mutated[at]], p_genes[gene]) for at, gene in np.argwhere(lesions[mutated])]
    calls += zip(
        tumours * 80, rng.choice(np.setdiff1d(genes["gene"], p_genes), TUMOURS * 80), strict=True
    )
    table = pd.DataFrame(calls, columns=["sample", "gene"])
    table = table.assign(effect="missense_variant", callers="muse;mutect2;varscan2")
    table.to_csv(places["mutations"], sep="\t", index=False)

    is_expressed = rng.permutation(len(genes)) < BRCA_SHAPE.e_genes
    levels = np.where(is_expressed, rng.uniform(4, 9, len(genes)), -1)[:, None]
    levels = levels + rng.normal(0, 0.3, (len(genes), 1)) * (np.arange(len(samples)) < TUMOURS)
    levels += (lesions @ _effects(len(p_genes), len(genes), rng)).T + rng.normal(
        0, 0.2, len(samples)
    )
    counts = rng.poisson(np.exp(levels + rng.normal(0, 0.4, levels.shape)))
    _write_matrix(places["expression"], np.log2(counts + 1), genes["id"], samples)

    symbols = pd.Series([*p_genes, *genes["gene"]]).drop_duplicates()[:COPY_NUMBER_GENES]
    copies = rng.choice([-1, 0, 1], (len(symbols), TUMOURS), p=[0.15, 0.7, 0.15])
    lesions[mutated] = 0
    copies[: len(p_genes)] = -lesions[:TUMOURS].T
    short = [name[:15] for name in tumours]
    _write_matrix(places["copy_number"], copies, symbols, short)
    clinical = {"sampleID": short, "age": rng.integers(30, 90, TUMOURS)}
    survival = {"sample": short, "OS": 1, "OS.time": rng.integers(1, 5000, TUMOURS)}
    for name, columns in (("clinical", clinical), ("survival", survival)):
        pd.DataFrame(columns).to_csv(places[name], sep="\t", index=False)


def _write_matrix(path: Path, values: NDArray, genes: pd.Series, samples: list[str]) -> None:
    with xopen(path, "wb", compresslevel=1, threads=0) as file:
        file.write("\t".join(["gene", *samples]).encode() + b"\n")
        _append(file, [genes.tolist(), *values.T], "\t")


def _append(file: BinaryIO, columns: list, delimiter: str) -> None:
    table = pa.table(columns, names=list(map(str, range(len(columns)))))
    options = csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style="none")
    csv.write_csv(table, file, options)
