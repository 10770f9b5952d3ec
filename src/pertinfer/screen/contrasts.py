"""The tables of further contrasts: effects by condition and by guide, and their differences.

Each table has q-values of its own, which hold for all its rows together.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.conditions import BETWEEN, WITHIN
from pertinfer.screen.discoveries import Q_LEVEL, discover, in_listed_pairs, power_weights, simes
from pertinfer.screen.effects import Effects
from pertinfer.screen.plan import Plan
from pertinfer.screen.testing import Contrast, Tests
from pertinfer.settings import Side
from pertinfer.stats.false_discovery import benjamini_hochberg

_ESTIMATES = {BETWEEN: "difference"}  # the others' are fold changes


class Further(NamedTuple):
    tables: dict[str, pd.DataFrame]
    # Per target: the p-value for having no effect in any condition, or NaN if it has none.
    p_values: pd.Series

    def joined_with(self, p_values: Floats) -> Floats:
        """Join each target's p-value over all cells to that by condition, by Bonferroni's rule."""
        own = self.p_values.to_numpy()
        return np.where(np.isnan(own), p_values, 2 * np.fmin(own, p_values)).clip(max=1)

    def changed_pairs(self) -> list[tuple[str, str]]:
        """List the pairs that change in some condition, or differently in two."""
        tables = (self.tables[name] for name in (WITHIN, BETWEEN) if name in self.tables)
        found = (rows[rows["q_value"] < Q_LEVEL] for rows in tables)
        return [pair for rows in found for pair in zip(rows["gene"], rows["e_gene"], strict=True)]

    def columns(self) -> dict[str, pd.Series]:
        """Count for each target the genes on which its effects differ; NaN if none is compared."""
        if BETWEEN not in self.tables:
            return {}
        rows = self.tables[BETWEEN]
        compared = rows["gene"].unique().tolist()
        rows = rows[rows["q_value"] < Q_LEVEL].astype({"gene": object})
        sizes = rows.groupby("gene")["e_gene"].nunique()
        return {
            "differing_genes": sizes.reindex(compared, fill_value=0).reindex(self.p_values.index)
        }


def judge_further(plan: Plan, tests: Tests) -> Further:
    tables, p_values = {}, pd.Series(np.nan, pd.Index(tests.targets["gene"]))
    for name, parts in tests.further.items():
        if not parts:
            continue
        keys = pd.concat([part.keys for part in parts], ignore_index=True)
        order = keys.sort_values("gene", kind="stable").index
        effects = Effects.joined([part.effects for part in parts]).take(order)
        keys, side = keys.loc[order], "both" if name == BETWEEN else plan.scope.side
        p, q, of_rows = _judged(plan, Contrast(keys, effects), side)
        tables[name] = plan.scope.long_table(
            keys.drop(columns="cells"),
            **{_ESTIMATES.get(name, "log2_fold_change"): effects.log2_fold_change},
            standard_error=effects.standard_error,
            p_value=p,
            q_value=q,
        )
        if name == WITHIN:
            by_target = pd.Series(of_rows, keys["gene"]).groupby(level=0)
            p_values = (by_target.min() * by_target.size()).reindex(p_values.index)
    return Further(tables, p_values)


def _judged(plan: Plan, contrast: Contrast, side: Side) -> tuple[Floats, Floats, Floats]:
    """Give the p-values and q-values, and each row's p-value for having no effect at all."""
    (keys, effects), scope = contrast, plan.scope
    p_values, is_counted = effects.sided(side), scope.is_counted(keys["gene"])
    power = power_weights(plan.precision(keys["cells"].to_numpy(), scope.columns(keys["gene"])))
    of_rows = simes(p_values, power * is_counted)
    if scope.is_paired:
        return p_values, in_listed_pairs(np.where(is_counted, p_values, np.nan), power)[0], of_rows
    return p_values, discover(effects.z, power, ~is_counted, benjamini_hochberg(of_rows)).q, of_rows
