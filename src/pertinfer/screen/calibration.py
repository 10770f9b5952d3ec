"""The control guides as a check: they go through the tests as if they were targets."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.discoveries import discover, in_listed_pairs, power_weights, simes
from pertinfer.screen.effects import Effects
from pertinfer.screen.findings import Findings
from pertinfer.screen.plan import Plan
from pertinfer.stats.false_discovery import benjamini_hochberg

MOST_TARGETS = 500  # that stand beside the controls; more are thinned evenly
LEVEL = 0.05  # at which the p-values are checked
# They fail if over this share of the controls' fall below it, and chance is unlikely to be why.
MOST_FALSE, CHANCE = 0.08, 0.05


def share_below_level(calibration: pd.DataFrame) -> float | None:
    """Give the share of the controls' p-values below `LEVEL`, or None if there are too few."""
    shares = calibration["share_below"][np.isclose(calibration["level"], LEVEL)]
    return float(shares.iloc[0]) if len(shares) else None


def fails_check(calibration: pd.DataFrame) -> bool:
    if (share := share_below_level(calibration)) is None or share <= MOST_FALSE:
        return False
    tests = int(calibration["tests"].iloc[0])
    return bool(bdtrc(round(share * tests) - 1, tests, LEVEL) < CHANCE)


def calibration_table(plan: Plan, findings: Findings) -> pd.DataFrame:
    """A row per level, which serves both as a p-value and as a q-value.

    `share_below` is the share of the controls' p-values below it. `control_discoveries` is the
    number of their q-values below it, when their `groups` join the targets' table, and
    `discoveries` is the targets' number. Like the controls', that lacks their own transcripts.
    """
    p_values, q_values = (_in_pairs if plan.scope.is_paired else _on_all_genes)(plan, findings)
    p_values = p_values[~np.isnan(p_values)]
    levels = np.outer(10.0 ** -np.arange(7), [1, 0.5, 0.2]).ravel()[1:]
    levels = levels[levels * len(p_values) >= 1]

    def below(values: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.sort(values[values < 0.5]), levels)

    return pd.DataFrame(
        {
            "level": levels,
            "share_below": below(p_values) / max(len(p_values), 1),
            "tests": len(p_values),
            "groups": len(plan.controls),
            "control_discoveries": below(q_values),
            "discoveries": below(findings.q_values[plan.scope.is_counted(findings.targets.index)]),
        }
    )


def _on_all_genes(plan: Plan, findings: Findings) -> tuple[Floats, Floats]:
    """Give the controls' p-values and q-values."""
    controls, tests = plan.control_effects, findings.tests
    some = slice(None, None, -(-len(tests.targets) // MOST_TARGETS))
    cells = np.concatenate([plan.controls["cells"], tests.targets["cells"][some]])
    joined = Effects.joined([controls, tests.effects.take(some)])
    power = power_weights(plan.precision(cells))
    is_own = np.vstack(
        [np.zeros(controls.z.shape, bool), plan.scope.is_own(tests.targets["gene"][some])]
    )
    of_targets = benjamini_hochberg(simes(joined.p_value, power * ~is_own))
    return controls.p_value, discover(joined.z, power, is_own, of_targets).q[: len(controls.z)]


def _in_pairs(plan: Plan, findings: Findings) -> tuple[Floats, Floats]:
    """Give the controls' p-values for all listed genes, and their q-values as further targets.

    For those, the groups of controls take the targets' lists of genes in turn.
    """
    scope, targets, controls = plan.scope, findings.targets, plan.control_effects
    columns, is_listed = scope.columns(targets.index), scope.is_counted(targets.index)
    if columns is None or not len(controls.z):
        return np.zeros(0), np.zeros(0)
    is_paired = np.zeros(controls.z.shape, bool)
    for turn in range(max(len(is_paired), len(targets))):
        target = turn % len(targets)
        is_paired[turn % len(is_paired), columns[target, is_listed[target]]] = True
    p_values = controls.sided(scope.side)[is_paired]
    precisions = (
        plan.precision(plan.controls["cells"].to_numpy())[is_paired],
        plan.precision(targets["cells"].to_numpy(), columns)[is_listed],
    )
    joined = np.concatenate([p_values, findings.tests.effects.sided(scope.side)[is_listed]])
    q_values = in_listed_pairs(joined, power_weights(np.concatenate(precisions)))[0]
    return controls.sided(scope.side)[:, is_paired.any(axis=0)], q_values[: len(p_values)]
