"""The inputs of the benchmark: real data in ../shared/data, and simulated data."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
ORACLE = DATA / "nempi/oracle"
PID_V1, PID_V2 = DATA / "pathways/pid_v1", DATA / "pathways/pid_v2"
GLOBAL_V1 = DATA / "pathways/superpathway/global_v1_pathway.tab"
GLOBAL_V2 = DATA / "pathways/superpathway/global_v2_pathway.tab"
SYMBOLS = DATA / "tcga/reference/hgnc_symbols.tsv.gz"

# The keys are those of a data set in the config, and options of the commands.
BRCA = {
    "expression": DATA / "tcga/brca/expr_rsem_log2_tumours.tsv.gz",
    "scale": "log",
    "copy_number": DATA / "tcga/brca/Gistic2_CopyNumber_Gistic2_all_data_by_genes.gz",
}
GBM = {
    "expression": DATA / "tcga/gbm/expr_htseq_counts.tsv.gz",
    "gene_map": DATA / "tcga/reference/gencode_v22.probemap.tsv.gz",
    "copy_number": DATA / "tcga/gbm/cn_gene_log2ratio.tsv.gz",
}
GBM_MUTATED = GBM | {"mutations": DATA / "tcga/gbm/mutations_mc3.maf.tsv.gz", "symbols": SYMBOLS}
LUSC = {
    "expression": DATA / "tcga/lusc/expr_rsem_log2_pairs.tsv.gz",
    "scale": "log",
    "copy_number": DATA / "tcga/lusc/cn_gene_log2ratio.tsv.gz",
}
LUSC_COUNTS = GBM | {
    "expression": DATA / "tcga/lusc/expr_htseq_counts.tsv.gz",
    "copy_number": LUSC["copy_number"],
}
PAPALEXI = {"expression": DATA / "perturbseq/papalexi2021.h5ad"}
PAPALEXI_GENES = "IFNGR1,IFNGR2,JAK2,STAT1,IRF1,SMAD4,BRD4,CUL3"


class Shape(NamedTuple):
    p_genes: int
    e_genes: int
    samples: int

    def __str__(self) -> str:
        return f"{self.p_genes} P-genes, {self.e_genes:,} × {self.samples:,}"


SMALL_SHAPE = Shape(10, 110, 220)
BRCA_SHAPE, SCREEN_SHAPE = Shape(8, 19_381, 1_215), Shape(15, 2_794, 10_000)
LARGE_SHAPE = Shape(15, 5_000, 50_000)


class Problem(NamedTuple):
    log_odds: pd.DataFrame
    labels: pd.DataFrame
    network: pd.DataFrame | None = None


def oracle_problem(case: str) -> Problem:
    given = ORACLE / case / "given_phi.tsv.gz"
    return Problem(
        pd.read_table(ORACLE / case / "log_odds.tsv.gz", index_col=0),
        pd.read_table(ORACLE / case / "labels.tsv"),
        pd.read_table(given, index_col=0) if given.exists() else None,
    )


def shaped_problem(shape: Shape, seed: int, order: str = "C", dtype: str = "float64") -> Problem:
    """Simulated ±1 with noise of σ = 5, half labelled, built without a second matrix."""
    from pertinfer.studies.simulate import random_network

    rng = np.random.default_rng(seed)
    perturbed = rng.permutation(shape.samples) % shape.p_genes
    means = np.where(random_network(shape.p_genes, rng)[perturbed].T, 1.0, -1.0)
    values = np.empty((shape.e_genes, shape.samples), dtype, order)
    for row in values:
        row[:] = rng.normal(means[rng.integers(shape.p_genes)], 5)
    e_genes = pd.Index([f"simE{number}" for number in range(shape.e_genes)], name="gene")
    samples = [f"simS{number}" for number in range(shape.samples)]
    labels = pd.DataFrame({"sample": samples, "gene": [f"simP{gene}" for gene in perturbed]})
    return Problem(pd.DataFrame(values, e_genes, samples, copy=False), labels[::2])


def lung_params() -> pd.DataFrame:
    """The published observation tables with which libDAI was timed."""
    from pertinfer.paradigm.tables import tables_to_params

    blocks = (DATA / "pathways/config_examples/regulation_lung/params.txt").read_text().split("> ")
    tables = {
        name: np.array(block.splitlines()[1:], float).reshape(3, 3)
        for name, marker in (("copy_number", "genome.tab="), ("expression", "mRNA.tab="))
        for block in blocks
        if marker in block
    }
    return tables_to_params(tables)


def random_states(genes: list[str], samples: int, seed: int) -> list[pd.DataFrame]:
    """Simulated expression and copy number, discrete already."""
    states = np.random.default_rng(seed).integers(-1, 2, (2, len(genes), samples), np.int8)
    return [pd.DataFrame(layer, genes).add_prefix("simS") for layer in states]
