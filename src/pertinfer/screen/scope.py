"""Which genes each target is tested on: all of them, or those of listed pairs.

Tables of tests are groups of cells by columns. Without pairs, the columns are the genes. With
pairs, each target has columns of its own, which hold its genes and its own transcript.
"""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.errors import InputError, examples
from pertinfer.screen.design import Design, parts_of
from pertinfer.settings import Side

Mask = NDArray[np.bool_]
UNUSED = -1  # a column that a target does not need


class Scope(NamedTuple):
    genes: pd.Index  # those that are counted often enough
    # With pairs, by target: the gene of each column, and whether that pair is listed.
    places: pd.DataFrame | None = None
    listed: pd.DataFrame | None = None
    side: Side = "both"

    @property
    def is_paired(self) -> bool:
        return self.places is not None

    @property
    def width(self) -> int:
        return len(self.genes) if self.places is None else self.places.shape[1]

    def columns(self, targets: Sequence[str]) -> NDArray[np.intp] | None:
        """Give the gene of each of these targets' columns, or None if they have all genes."""
        return None if self.places is None else self.places.loc[targets].to_numpy()

    def is_own(self, targets: Sequence[str]) -> Mask:
        """Mark the columns whose gene is the target, or a part of it."""
        parts = pd.Series(list(map(parts_of, targets)), dtype=object).explode()
        parts = parts[parts.isin(self.genes)]
        is_own = np.zeros((len(targets), self.width), bool)
        own = self.genes.get_indexer(parts)
        if (columns := self.columns(targets)) is not None:
            own = (columns[parts.index] == own[:, None]).argmax(axis=1)
        is_own[parts.index, own] = True
        return is_own

    def is_counted(self, targets: Sequence[str]) -> Mask:
        """Mark what counts as a target's effects: its listed genes, or all but its own."""
        return ~self.is_own(targets) if self.listed is None else self.listed.loc[targets].to_numpy()

    def long_table(self, keys: pd.DataFrame, **values: NDArray) -> pd.DataFrame:
        """Make a row per test from a row of `keys` per group, and matrices of groups by columns."""
        columns, kept = self.columns(keys["gene"]), np.s_[:]
        rows, genes = np.divmod(np.arange(len(keys) * self.width, dtype=np.int32), self.width)
        if columns is not None:
            kept = self.is_counted(keys["gene"]).ravel()  # type: ignore[assignment]
            rows, genes = rows[kept], columns.ravel()[kept]
        table = {name: pd.Categorical(column.to_numpy())[rows] for name, column in keys.items()}
        names = {"gene": table["gene"], "e_gene": pd.Categorical.from_codes(genes, self.genes)}
        tested = {name: matrix.ravel()[kept] for name, matrix in values.items()}
        return pd.DataFrame(names | table | tested, copy=False)


def matched_pairs(
    pairs: pd.DataFrame, guides: pd.DataFrame, design: Design, measured: pd.Index, tested: pd.Index
) -> pd.DataFrame:
    """Spell the pairs as the screen does, and give a `verdict` on those that cannot be tested.

    Pairs that follow from a `distance` keep only the measured genes.
    """
    targets = pd.Index(design.members["gene"].unique())
    known = {"gene": targets.union(guides["gene"].unique()), "e_gene": measured}
    for column, names in known.items():
        spelling = {name.upper(): name for name in names} | {name: name for name in names}
        given = pairs[column].unique()
        meant = {name: spelling.get(name) or spelling.get(name.upper(), name) for name in given}
        pairs = pairs.assign(**{column: pairs[column].map(meant)})
    whole = pairs = pairs.drop_duplicates(list(known))
    if "distance" in pairs:
        pairs = pairs[pairs["e_gene"].isin(measured)]
    reasons = {
        "not tested: no cell has the target": ~pairs["gene"].isin(known["gene"]),
        "not tested: the target has too few cells": ~pairs["gene"].isin(targets),
        "not tested: the gene is not measured": ~pairs["e_gene"].isin(measured),
        "not tested: the gene is counted too rarely": ~pairs["e_gene"].isin(tested),
    }
    verdicts = pd.Series(np.select(list(reasons.values()), list(reasons), ""), dtype=object)
    if not (verdicts == "").any():
        raise InputError(
            f"No pair can be tested. They have the targets {examples(whole['gene'].unique())} and "
            f"the genes {examples(whole['e_gene'].unique())}; the screen has the targets "
            f"{examples(targets)} and the genes {examples(measured)}. Use the same names in "
            "both, or give a --gene-map from ids to symbols."
        )
    for verdict, size in verdicts[verdicts != ""].value_counts().items():
        logging.getLogger(__name__).warning("%s of %s pairs are %s.", size, len(pairs), verdict)
    return pairs.reset_index(drop=True).assign(verdict=verdicts)


def scope_of_pairs(pairs: pd.DataFrame, genes: pd.Index, side: Side, is_panel: bool) -> Scope:
    """Lay out pairs of a target `gene` and one of the `genes`, its `e_gene`.

    In a panel every target keeps all genes, since its changes count from that of the usual gene.
    """
    targets = pd.Index(sorted(set(pairs["gene"])), dtype=object)
    further = [
        (target, gene)
        for target in targets
        for gene in (genes if is_panel else parts_of(target))
        if gene in genes
    ]
    rows = pd.concat(
        [
            pairs[["gene", "e_gene"]].assign(listed=True),
            pd.DataFrame(further, columns=["gene", "e_gene"], dtype=object).assign(listed=False),
        ]
    ).drop_duplicates(["gene", "e_gene"])
    rows = rows.assign(place=genes.get_indexer(rows["e_gene"])).sort_values(["gene", "place"])
    rows = rows.set_index(["gene", rows.groupby("gene").cumcount()])
    places = rows["place"].unstack(fill_value=UNUSED)
    return Scope(genes, places, rows["listed"].unstack(fill_value=False), side)
