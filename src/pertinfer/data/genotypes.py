"""Which samples are mutant in a gene, which are wild type, and of which it is not known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.cohort import CONTROL, NOTHING_FOUND
from pertinfer.data.labels import MUTATION

MUTANT, WILD_TYPE, UNKNOWN = "mutant", "wild type", "unknown"


class Genotypes(NamedTuple):
    samples: pd.Index
    sequenced: NDArray[np.bool_]
    labels: pd.DataFrame  # of genes, in these samples

    def mutated_genes(self, least: int) -> list[str]:
        mutations = self.labels[self.labels["weight"] > 0]
        counts = mutations.groupby("gene", observed=True)["sample"].nunique()
        return sorted(counts.index[counts >= least])

    def status(self, gene: str) -> NDArray[np.str_]:
        """Each sample's genotype. A label of weight 0 makes it neither mutant nor wild type."""
        own = self.labels[self.labels["gene"] == gene]
        mutant = self.samples.isin(own["sample"][own["weight"] > 0])
        wild_type = self.sequenced & ~self.samples.isin(own["sample"])
        return np.select([mutant, wild_type], [MUTANT, WILD_TYPE], UNKNOWN)


def unknown_matrix(
    labels: pd.DataFrame, genes: Sequence[str], samples: pd.Index
) -> NDArray[np.bool_]:
    """Genes by samples: all of that gene's labels in the sample have weight 0."""
    unknown = np.zeros((len(genes), len(samples)), dtype=bool)
    if "weight" in labels and (is_void := pd.to_numeric(labels["weight"]) == 0).any():
        rows = pd.Index(genes).get_indexer(labels["gene"].astype(str))
        columns = samples.map(str).get_indexer(labels["sample"].astype(str))
        for chosen, value in ((is_void.to_numpy(), True), (~is_void.to_numpy(), False)):
            chosen = chosen & (rows >= 0) & (columns >= 0)
            unknown[rows[chosen], columns[chosen]] = value
    return unknown


def genotypes_of(labels: pd.DataFrame, samples: pd.Index) -> Genotypes:
    """Any label shows that a sample was assayed; but beside mutation calls, only those do."""
    labels = labels[labels["sample"].isin(samples) & (labels["gene"] != CONTROL)]
    is_none, is_call = labels["gene"] == NOTHING_FOUND, labels["source"] == MUTATION
    assayed = labels[is_call | is_none] if is_call.any() else labels
    genes = labels[~is_none].astype({"gene": "category"})
    return Genotypes(samples, samples.isin(assayed["sample"]), genes)
