"""Discoveries among listed pairs, such as an enhancer and each gene near it.

Each pair has the permutation p-value of `effects`, on the side that was asked for. The q-values are
Benjamini and Hochberg's over the pairs alone, weighted by how well each is measured. A target's
p-value is Simes's combination of its pairs', and effects are shrunk by empirical Bayes. A pair's
detectable change is the smallest that would be a discovery with a power of 80%.
"""

import numpy as np
import pandas as pd
from scipy.special import lambertw, ndtri

from pertinfer.preprocess.matrices import Floats
from pertinfer.screen import shrinkage
from pertinfer.screen.baseline import describe
from pertinfer.screen.contrasts import judge_further
from pertinfer.screen.discoveries import Q_LEVEL, in_listed_pairs, power_weights, simes
from pertinfer.screen.findings import NOTABLE_CHANGE, POWER, Findings
from pertinfer.screen.plan import Plan
from pertinfer.screen.testing import Tests, knock_down
from pertinfer.settings import Side
from pertinfer.stats.false_discovery import benjamini_hochberg

LOWERS, RAISES, CANNOT_TELL = "lowers it", "raises it", "cannot tell"
BY_CONDITION = "depends on the condition"
NO_CHANGE = {"both": "no change", "down": "no fall", "up": "no rise"}  # by the side of the test
_COLUMNS = ["log2_fold_change", "lower_95", "upper_95", "standard_error", "p_value", "q_value"]


def find_in_pairs(plan: Plan, tests: Tests) -> Findings:
    scope, effects, table = plan.scope, tests.effects, tests.targets.set_index("gene")
    columns, is_listed = scope.columns(table.index), scope.is_counted(table.index)
    cells, further = table["cells"].to_numpy(), judge_further(plan, tests)
    power = power_weights(plan.precision(cells, columns))
    p_values = np.where(is_listed, effects.sided(scope.side), np.nan)
    q_values, levels = in_listed_pairs(p_values, power)

    errors = _null_errors(plan, table)
    detectable = detectable_changes(errors, levels, scope.side)
    detectable[table.index.isin(plan.confounded)] = np.nan
    changes, errors = (np.nan_to_num(effects.z) * errors)[is_listed], errors[is_listed]
    changes, errors = np.array([changes, errors], np.float32) / np.float32(np.log(2))
    shrunk = np.zeros((2, *is_listed.shape), np.float32)
    prior = shrinkage.plain_prior(changes, errors)
    means, shrunk[1, is_listed] = shrinkage.posterior(changes, errors, prior)
    shrunk[0, is_listed] = shrinkage.as_fold_changes(means, effects.take(is_listed), errors)

    of_targets = further.joined_with(simes(p_values, power))
    changed, partly = (q_values < Q_LEVEL).sum(axis=1), further.changed_pairs()
    table = table.assign(
        **knock_down(effects, table.index, scope),
        changed_genes=changed,
        has_effects=(changed > 0) | table.index.isin([target for target, _ in partly]),
        p_value=of_targets,
        q_value=benjamini_hochberg(of_targets),
        effect_size=np.linalg.norm(shrunk[0], axis=1).astype(float),
        detectable_change=np.fmin.reduce(detectable, axis=1),
        pairs=is_listed.sum(axis=1),
        **further.columns(),
    )
    tested = scope.long_table(
        tests.targets[["gene"]],
        log2_fold_change=effects.log2_fold_change,
        standard_error=effects.standard_error,
        p_value=p_values,
        q_value=q_values,
        detectable_change=detectable,
    )
    pairs = _pair_table(plan.pairs, tested, table["cells"], scope.side, partly)
    tables = further.tables | {"pairs": pairs}
    return Findings(tests, table, q_values, shrunk[0], shrunk[1], tables)


def _null_errors(plan: Plan, targets: pd.DataFrame) -> Floats:
    """Give the standard errors that the natural log fold changes would have without any effect."""
    baseline = plan.baseline.at(plan.scope.columns(targets.index))
    shares = describe(plan.design.members, ["gene"])[0][["concentration"]].to_numpy()
    of_cells = 1 / (baseline.information * targets[["cells"]].to_numpy())
    return np.sqrt(of_cells + shares * baseline.guide_noise + baseline.reference_variance())


def detectable_changes(errors: Floats, levels: Floats, side: Side) -> Floats:
    """Give the log2 size of the fall, or for `up` the rise, that tests at these levels would find.

    Counts that change by the factor r have about the z-score √(2 (r log r − r + 1)) / error. The
    result is NaN where even the loss of all counts would be missed.
    """
    needed = ndtri(POWER) - ndtri(levels / (2 if side == "both" else 1))
    excess = np.square(needed * errors) / 2 - 1
    with np.errstate(invalid="ignore", divide="ignore"):
        logs = 1 + lambertw(excess / np.e, 0 if side == "up" else -1).real
    return np.where((excess < 0) | (side == "up"), np.abs(logs) / np.log(2), np.nan)


def _pair_table(
    listed: pd.DataFrame,
    tested: pd.DataFrame,
    cells: pd.Series,
    side: Side,
    by_condition: list[tuple[str, str]],
) -> pd.DataFrame:
    """Give every listed pair a row, in the user's order, with why it is not tested if it is not."""
    names = {"gene": object, "e_gene": object}
    table = listed.merge(tested.astype(names), "left", list(names))
    change, margin = table["log2_fold_change"], ndtri(0.975) * table["standard_error"]
    is_changed = table["q_value"] < Q_LEVEL
    verdicts = {
        LOWERS: is_changed & (change < 0),
        RAISES: is_changed,
        BY_CONDITION: pd.MultiIndex.from_frame(table[list(names)]).isin(by_condition),
        NO_CHANGE[side]: table["detectable_change"] <= NOTABLE_CHANGE,
    }
    verdict = np.select(list(verdicts.values()), list(verdicts), CANNOT_TELL)
    table = table.assign(
        cells=table["gene"].map(cells).astype("Int64"),
        lower_95=change - margin,
        upper_95=change + margin,
        verdict=table["verdict"].mask(table["verdict"] == "", verdict),
    )
    keys = list(listed.columns.drop("verdict"))
    return table[[*keys, "cells", *_COLUMNS, "detectable_change", "verdict"]]
