"""The matrix of lesions by tumours in which phenocopies are sought.

A lesion is a gene's mutation, amplification, deep deletion or hypermethylation. The last three
count only if a regression on the confounders shows that they move the gene's own mRNA. A change of
copies also counts if the gene has no expression data.

Genes whose copies change in much the same tumours (a Jaccard index of a half) cannot be told apart.
They are called *neighbours*, and are one lesion, named for the gene whose mRNA follows it best.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.types import COPY_NUMBER, DATA_TYPES, LESIONS
from pertinfer.drivers.spectrum import genome_wide_q_values
from pertinfer.drivers.tumours import LEVEL, Tumours
from pertinfer.preprocess.lesions import lesions
from pertinfer.stats.regression import adjusted_slopes, orthonormal_basis

MUTATED = "mutated"
LEAST_CARRIERS = 3
_LEAST_T = 2.0  # of a lesion's effect on its own mRNA
_SAME_LESION = 0.5  # the share of their carriers that two neighbours have in common


class Lesions(NamedTuple):
    # A row per lesion: `other_gene`, the `lesion` in a word, the `neighbours` that share it, and
    # its `family`. Each family of lesions gets an equal part of a scan's error rate.
    table: pd.DataFrame
    carried: NDArray[np.bool_]  # lesions by tumours


def cohort_lesions(tumours: Tumours) -> Lesions:
    parts = [_mutations(tumours)]
    for source in LESIONS.keys() & tumours.cohort.measurements.keys():
        states = lesions(tumours.cohort, source, tumours.cohort.measurements[source].index)
        assert states is not None
        states = states.rename(columns=str)[tumours.samples]
        parts += [_changes(tumours, states, source, one) for one in LESIONS[source].words if one]
    parts.sort(key=lambda part: part.table["lesion"].min() if len(part.table) else "")
    table = pd.concat([part.table for part in parts], ignore_index=True)
    return Lesions(table, np.vstack([part.carried for part in parts]))


def _mutations(tumours: Tumours) -> Lesions:
    """The few genes that look selected are likelier causes, and so are a family of their own."""
    calls, genes = tumours.spectra
    names = genes.index[genes["mutants"] >= LEAST_CARRIERS]
    calls = calls[calls["gene"].isin(names)]
    carried = np.zeros((len(names), len(tumours.samples)), bool)
    carried[names.get_indexer(calls["gene"]), tumours.samples.get_indexer(calls["sample"])] = True
    is_selected = genome_wide_q_values(genes).reindex(names) < LEVEL
    return Lesions(
        _table(names, MUTATED, [()] * len(names), np.where(is_selected, "selected", MUTATED)),
        carried,
    )


def _changes(tumours: Tumours, states: pd.DataFrame, source: str, state: int) -> Lesions:
    carried = states.to_numpy() == state
    is_frequent = carried.sum(axis=1) >= LEAST_CARRIERS
    carried, genes = carried[is_frequent], states.index[is_frequent]
    mrna = tumours.expression.reindex(genes)
    is_measured = mrna.notna().any(axis=1).to_numpy()
    centred = np.nan_to_num(mrna.sub(mrna.mean(axis=1), axis=0).to_numpy(float))
    follows = adjusted_slopes(centred, carried, orthonormal_basis(tumours.held.design)).t_values()
    follows *= state * DATA_TYPES[source].sign
    order = np.argsort(-follows, kind="stable")
    order = order[((follows > _LEAST_T) | (~is_measured & (source == COPY_NUMBER)))[order]]
    carried, genes = carried[order], genes[order]

    members = [[place] for place in range(len(genes))]
    if source == COPY_NUMBER:
        members = _neighbours(carried)
    first, word = [places[0] for places in members], LESIONS[source].words[state]
    neighbours = [tuple(genes[places[1:]]) for places in members]
    return Lesions(_table(genes[first], word, neighbours, source), carried[first])


def _neighbours(carried: NDArray[np.bool_]) -> list[list[int]]:
    """Let each lesion in turn take up all the remaining ones that share most of its carriers."""
    sizes, left, groups = carried.sum(axis=1), np.ones(len(carried), bool), []
    by_tumour = np.ascontiguousarray(carried.T)
    for place in range(len(carried)):
        if left[place]:
            both = by_tumour[carried[place]].sum(axis=0)
            same = left & (both >= _SAME_LESION * (sizes + sizes[place] - both))
            groups.append(np.flatnonzero(same).tolist())
            left &= ~same
    return groups


def _table(genes: pd.Index, word: str, neighbours: list, family: object) -> pd.DataFrame:
    columns = {"other_gene": genes, "lesion": word, "neighbours": neighbours, "family": family}
    return pd.DataFrame(columns, dtype=object)
