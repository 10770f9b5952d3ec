"""Each target, and each of its guides, against the reference cells."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.screen.baseline import Baseline, Groups, describe, imbalances, sum_by
from pertinfer.screen.design import LEAST_CELLS, parts_of
from pertinfer.screen.discoveries import Q_LEVEL
from pertinfer.screen.effects import CLEAR_Z, Effects, heterogeneity
from pertinfer.screen.expectation import Counts, indicator
from pertinfer.stats.false_discovery import benjamini_hochberg


class Tests(NamedTuple):
    targets: pd.DataFrame  # `gene` and `cells`
    effects: Effects
    # `gene`, `guide` and `cells`; its `changed_genes`, and those on which it alone disagrees with
    # its siblings, `own_genes`; and the `knock_down` of its target, with `knock_down_error`.
    guides: pd.DataFrame

    @staticmethod
    def joined(parts: Sequence["Tests"]) -> "Tests":
        targets, effects, guides = zip(*parts, strict=True)
        return Tests(
            pd.concat(targets, ignore_index=True),
            Effects(*map(np.concatenate, zip(*effects, strict=True))),
            pd.concat(guides, ignore_index=True),
        )


def own_transcripts(targets: Sequence[str], genes: pd.Index) -> NDArray[np.bool_]:
    """Targets by genes: whether the gene is the target, or a part of it."""
    parts = pd.Series(list(map(parts_of, targets)), dtype=object).explode()
    parts = parts[parts.isin(genes)]
    is_own = np.zeros((len(targets), len(genes)), bool)
    is_own[parts.index, genes.get_indexer(parts)] = True
    return is_own


def changed_genes(effects: Effects, is_own: NDArray[np.bool_] | bool = False) -> NDArray[np.intp]:
    """Per guide, the number of other genes that change, by a q-value within that guide."""
    p_values = np.where(is_own, np.nan, effects.p_value)
    return (benjamini_hochberg(p_values.T) < Q_LEVEL).sum(axis=0)


def test_targets(
    counts: Counts, baseline: Baseline, members: pd.DataFrame, genes: pd.Index
) -> Tests:
    """members: the design's rows of some targets."""
    imbalance = imbalances(members, counts, baseline.design.reference)

    def test(groups: Groups) -> Effects:
        table = groups.table.assign(imbalance=imbalance[groups.table["gene"]].to_numpy())
        return baseline.test(groups._replace(table=table))

    guides = sum_by(members, ["gene", "guide"], counts, baseline.model)
    codes = pd.factorize(guides.table["gene"])[0]
    if members.duplicated(["cell", "gene"]).any():  # such a cell must count once
        targets = sum_by(members, ["gene"], counts, baseline.model)
    else:
        of_target = indicator(codes, np.arange(len(codes)), (codes.max() + 1, len(codes)))
        targets = Groups(describe(members, ["gene"])[0], guides.sums.joined(of_target))
    effects, is_own = test(targets), own_transcripts(targets.table["gene"], genes)

    is_tested = ((guides.table["cells"] >= LEAST_CELLS) & (guides.table["guide"] != "")).to_numpy()
    tested, codes = guides.take(is_tested), codes[is_tested]
    each, own_genes = test(tested), np.full(len(codes), np.nan)
    for target, rows in pd.Series(codes).groupby(codes).indices.items():
        if len(rows) > 1:
            factors, residuals = heterogeneity(each.take(rows))
            sizes = np.abs(np.nan_to_num(each.z[rows]))
            stands_out = (np.abs(residuals) > CLEAR_Z) & (sizes == sizes.max(axis=0))
            own_genes[rows] = (stands_out & ~is_own[target]).sum(axis=1)
            # How far guides cut their own target is their strength, and no disagreement.
            widening = np.sqrt(np.where(is_own[target], 1, factors))
            effects.standard_error[target] *= widening
            effects.z[target] /= widening
    found = pd.DataFrame(
        {
            **knock_down(each, tested.table["gene"], genes),
            "changed_genes": changed_genes(each, is_own[codes]).astype(float),
            "own_genes": own_genes,
        },
        tested.table.index,
    )
    table = guides.table[["gene", "guide", "cells"]].join(found.drop(columns="knock_down_p_value"))
    return Tests(targets.table[["gene", "cells"]], effects, table)


def knock_down(effects: Effects, targets: Sequence[str], genes: pd.Index) -> dict[str, NDArray]:
    """The columns on each row's own transcript, which are NaN where that is not measured."""
    places = genes.get_indexer(targets)
    own = effects.take((np.arange(len(places)), places))
    columns = own.log2_fold_change, own.standard_error, own.p_value
    names = "knock_down", "knock_down_error", "knock_down_p_value"
    return {
        name: np.where(places >= 0, column.astype(float), np.nan)
        for name, column in zip(names, columns, strict=True)
    }
