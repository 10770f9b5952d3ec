"""What each target does to regulators and pathways: `activity` on its effects."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pertinfer.activity.model import ROW_NAMES, fit_model
from pertinfer.activity.scores import Scores
from pertinfer.screen.effects import usual_change
from pertinfer.screen.findings import Findings
from pertinfer.screen.plan import Plan
from pertinfer.stats.false_discovery import benjamini_hochberg

COLUMNS = ["gene", "kind", "name", "activity", "p_value", "q_value", "specific_p_value"]


def target_activities(plan: Plan, findings: Findings, seed: int) -> pd.DataFrame:
    """A row per target and regulator or pathway. A target's own transcript does not count.

    `activity` is a z-score, against what as many unperturbed cells would give, and `p_value` is
    its test. The q-values hold over all targets, and none is below its target's for having effects.
    `specific_p_value` asks whether unrelated genes changed as much.
    """
    if not (priors := plan.priors) or plan.background is None:
        return pd.DataFrame(columns=COLUMNS)
    others = np.where(plan.scope.is_own(findings.targets.index), np.nan, findings.tests.effects.z)
    z = pd.DataFrame(others.T, plan.genes, findings.targets.index, copy=False)
    plain = plan.baseline.model.residuals(plan.counts, plan.background.sample)
    plain /= np.sqrt(plan.baseline.variance, dtype=np.float32)
    model = fit_model(z, None, priors, True, seed)
    genes, parts = model.standardiser.genes, []
    rows = z.index.get_indexer(genes)
    specific = model.activities(model.standardiser.transform(z))
    raw, noise = (
        Scores(genes, list(map(str, range(values.shape[1]))), values, values).unadjusted()
        for values in (np.nan_to_num(z.to_numpy(np.float32)[rows]), plain.T[rows])
    )
    # A strong target's changed genes move the mean, which would make all others seem to change.
    is_tested = raw.own != 0
    usual = usual_change(raw.own.T, np.where(is_tested.T, 1, np.inf))[0]
    raw = raw._replace(targets=((raw.own - usual.T) * is_tested).astype(np.float32))
    for kind, factors in model.factors.items():
        found, by_chance = (factors.apply(one, kind).values for one in (raw, noise))
        activity = (
            found.to_numpy() / (by_chance.to_numpy().std(axis=1, keepdims=True) + 1e-9)
        ).astype(float)
        p_values = 2 * ndtr(-np.abs(activity))
        q_values = benjamini_hochberg(p_values.ravel()).reshape(p_values.shape)
        columns = (
            activity,
            p_values,
            np.maximum(q_values, findings.targets["q_value"].to_numpy()),
            specific[kind].p_values().to_numpy(),
        )
        index = pd.MultiIndex.from_product(
            [z.columns, [ROW_NAMES[kind]], factors.names], names=COLUMNS[:3]
        )
        parts.append(
            pd.DataFrame(np.column_stack([one.T.ravel() for one in columns]), index, COLUMNS[3:])
        )
    return pd.concat(parts).reset_index().sort_values(["gene", "p_value"], ignore_index=True)
