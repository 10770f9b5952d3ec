"""The control guides as a check: they go through the tests as if they were targets."""

import numpy as np
import pandas as pd

from pertinfer.screen.discoveries import discover, power_weights, simes
from pertinfer.screen.effects import Effects
from pertinfer.screen.findings import Findings
from pertinfer.screen.plan import Plan
from pertinfer.stats.false_discovery import benjamini_hochberg

MOST_TARGETS = 500  # that stand beside the controls; more are thinned evenly


def calibration_table(plan: Plan, findings: Findings) -> pd.DataFrame:
    """A row per level, which serves both as a p-value and as a q-value.

    `share_below` is the share of the controls' p-values below it. `control_discoveries` is the
    number of their q-values below it, when their `groups` join the targets' table, and
    `discoveries` is the targets' own number.
    """
    controls, tests = plan.control_effects, findings.tests
    p_values = np.sort(controls.p_value[~np.isnan(controls.z)])
    levels = np.outer(10.0 ** -np.arange(7), [1, 0.5, 0.2]).ravel()[1:]
    levels = levels[levels * len(p_values) >= 1]
    some = slice(None, None, -(-len(tests.targets) // MOST_TARGETS))
    cells = np.concatenate([plan.controls["cells"], tests.targets["cells"][some]])
    joined = Effects(*map(np.vstack, zip(controls, tests.effects.take(some), strict=True)))
    power = power_weights(plan.precision(cells))
    is_own = np.vstack([np.zeros(controls.z.shape, bool), findings.is_own[some]])
    of_targets = benjamini_hochberg(simes(joined.p_value, power * ~is_own))
    q_values = discover(joined.z, power, is_own, of_targets).q[: len(controls.z)]

    def below(values: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.sort(values[values < 0.5]), levels)

    return pd.DataFrame(
        {
            "level": levels,
            "share_below": below(p_values) / max(len(p_values), 1),
            "tests": len(p_values),
            "groups": len(controls.z),
            "control_discoveries": below(q_values),
            "discoveries": below(findings.discoveries.q),
        }
    )
