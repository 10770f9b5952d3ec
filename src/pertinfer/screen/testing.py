"""Test each target, and each of its guides, against the reference cells.

Both get the permutation score test of `effects`. Where a target's guides disagree by more than
their strengths explain, its standard errors widen by the root of that excess variance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.baseline import Baseline, Groups, describe, imbalances, sum_by
from pertinfer.screen.design import LEAST_CELLS, parts_of
from pertinfer.screen.discoveries import Q_LEVEL
from pertinfer.screen.effects import CLEAR_Z, Effects, heterogeneity
from pertinfer.screen.expectation import Counts, indicator
from pertinfer.screen.scope import Scope
from pertinfer.stats.false_discovery import benjamini_hochberg

OF_GUIDES = "guide_effects"  # the name of their table


class Contrast(NamedTuple):
    """Further groups of the targets' cells, such as those of one guide or in one condition."""

    keys: pd.DataFrame  # `gene`, `cells`, and what else names a group
    effects: Effects


class Tests(NamedTuple):
    targets: pd.DataFrame  # `gene` and `cells`
    effects: Effects
    # `gene`, `guide` and `cells`; its `changed_genes`, and those on which it alone disagrees with
    # its siblings, `own_genes`; and the `knock_down` of its target, with `knock_down_error`.
    guides: pd.DataFrame
    further: dict[str, list[Contrast]]  # by the name of their table

    @staticmethod
    def joined(parts: Sequence["Tests"]) -> "Tests":
        targets, effects, guides, further = zip(*parts, strict=True)
        return Tests(
            pd.concat(targets, ignore_index=True),
            Effects.joined(effects),
            pd.concat(guides, ignore_index=True),
            {name: [one for own in further for one in own[name]] for name in further[0]},
        )


def changed_genes(
    p_values: Floats, is_counted: NDArray[np.bool_] | bool = True
) -> NDArray[np.intp]:
    """Count for each guide the genes that change, by a q-value within that guide."""
    return (benjamini_hochberg(np.where(is_counted, p_values, np.nan).T) < Q_LEVEL).sum(axis=0)


def compare_targets(
    counts: Counts, baseline: Baseline, members: pd.DataFrame, scope: Scope, threads: int = 1
) -> tuple[Tests, Groups]:
    """Test the targets whose rows of the design are `members`. Their sums come back too."""
    imbalance = imbalances(members, counts, baseline.design.reference)

    def test(groups: Groups) -> tuple[Groups, Effects]:
        names = groups.table["gene"]
        groups = groups._replace(table=groups.table.assign(imbalance=imbalance[names].to_numpy()))
        return groups, baseline.at(scope.columns(names)).test(groups)

    guides = sum_by(members, ["gene", "guide"], counts, baseline.model, threads, scope)
    codes = pd.factorize(guides.table["gene"])[0]
    if members.duplicated(["cell", "gene"]).any():  # such a cell must count once
        targets = sum_by(members, ["gene"], counts, baseline.model, threads, scope)
    else:
        of_target = indicator(codes, np.arange(len(codes)), (codes.max() + 1, len(codes)))
        targets = Groups(describe(members, ["gene"])[0], guides.sums.joined(of_target))
    (targets, effects), is_counted = test(targets), scope.is_counted(targets.table["gene"])

    is_tested = ((guides.table["cells"] >= LEAST_CELLS) & (guides.table["guide"] != "")).to_numpy()
    (tested, each), codes = test(guides.take(is_tested)), codes[is_tested]
    own_genes = np.full(len(codes), np.nan)
    for target, rows in pd.Series(codes).groupby(codes).indices.items():
        # How far guides change their own target, or a paired gene, is only their strength.
        if len(rows) > 1 and not scope.is_paired:
            factors, residuals = heterogeneity(each.take(rows))
            sizes = np.abs(np.nan_to_num(each.z[rows]))
            stands_out = (np.abs(residuals) > CLEAR_Z) & (sizes == sizes.max(axis=0))
            own_genes[rows] = (stands_out & is_counted[target]).sum(axis=1)
            widening = np.sqrt(np.where(is_counted[target], factors, 1))
            effects.standard_error[target] *= widening
            effects.z[target] /= widening
    found = pd.DataFrame(
        {
            **knock_down(each, tested.table["gene"], scope),
            "changed_genes": changed_genes(each.sided(scope.side), is_counted[codes]).astype(float),
            "own_genes": own_genes,
        },
        tested.table.index,
    )
    keys = ["gene", "guide", "cells"]
    table = guides.table[keys].join(found.drop(columns="knock_down_p_value"))
    further = {OF_GUIDES: [Contrast(tested.table[keys], each)]}
    return Tests(targets.table[["gene", "cells"]], effects, table, further), targets


def knock_down(effects: Effects, targets: Sequence[str], scope: Scope) -> dict[str, NDArray]:
    """Give the columns on each row's own transcript, which are NaN where that is not measured."""
    is_own = scope.is_own(targets)
    own = effects.take((np.arange(len(is_own)), is_own.argmax(axis=1)))
    is_known = is_own.any(axis=1) & np.array([len(parts_of(name)) == 1 for name in targets], bool)
    columns = own.log2_fold_change, own.standard_error, own.p_value
    names = "knock_down", "knock_down_error", "knock_down_p_value"
    return {
        name: np.where(is_known, column.astype(float), np.nan)
        for name, column in zip(names, columns, strict=True)
    }
