"""Inference over the whole table of targets by genes. Whether a target has effects is decided here.

A target's p-value is the Bonferroni combination of two tests, both without its own transcript:
Simes's over its genes, which finds a few large changes, and that of the gene programmes, which
finds many small ones. Its q-value is Benjamini and Hochberg's over the targets. The q-values of
single effects come from `discoveries`, and their shrinkage from `shrinkage`.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from pertinfer.preprocess.matrices import Floats
from pertinfer.screen import shrinkage
from pertinfer.screen.contrasts import judge_further
from pertinfer.screen.discoveries import Q_LEVEL, discover, power_weights, simes
from pertinfer.screen.effects import CLEAR_Z, Effects
from pertinfer.screen.plan import Plan
from pertinfer.screen.programmes import (
    find_programmes,
    phenotype_groups,
    predict_from_others,
    programme_tables,
    rotated,
)
from pertinfer.screen.responses import Expected
from pertinfer.screen.testing import Tests, knock_down
from pertinfer.stats.false_discovery import benjamini_hochberg

EFFECT_LEVEL = 0.05  # a target has effects below this q-value among the targets
KNOCK_DOWN_LEVEL = 0.01  # its own transcript has changed below this p-value
NOTABLE_CHANGE = 1.0  # "no change" is said only if a change of this size in log2 would have shown
PROGRAMME_SHARE = 0.1  # of a target's level, spent on the programmes; the rest is on single genes
POWER, WELL_MEASURED = 0.8, 0.9  # for the smallest detectable change: its chance, and the quantile


class Findings(NamedTuple):
    tests: Tests
    # By `gene`: the columns of `targets.tsv` that need no single cell.
    targets: pd.DataFrame
    # Targets by the columns of the plan's scope.
    q_values: Floats
    shrunk: Floats
    false_sign_rate: Floats
    tables: dict[str, pd.DataFrame]  # further ones of the result, by their names


@threadpool_limits.wrap(1)  # BLAS's own threads could change the last bits
def find(plan: Plan, tests: Tests) -> tuple[Findings, Expected]:
    """Judge the tests of all genes, and say what the scoring of single cells needs to know."""
    assert plan.background is not None
    if plan.design.is_relative and len(tests.targets) > 2:
        tests = _against_the_usual_target(tests)
    effects, table, baseline = tests.effects, tests.targets.set_index("gene"), plan.baseline
    is_own, chosen = plan.scope.is_own(table.index), plan.signature_genes
    precision = plan.precision(table["cells"].to_numpy())
    power = power_weights(precision)
    of_genes, further = simes(effects.p_value, power * ~is_own), judge_further(plan, tests)

    null_errors = np.sqrt(baseline.variance / precision + baseline.guide_noise, dtype=np.float32)
    null_errors /= np.log(2)
    common = baseline.reference_variance() / np.log(2) ** 2
    changes, errors = shrinkage.without_common_error(np.nan_to_num(effects.z), null_errors, common)
    z = np.where(is_own, 0, changes / errors)
    plain = plan.background.residuals / plan.background.whiten.deviations
    programmes = find_programmes(z[:, chosen], benjamini_hochberg(of_genes) < EFFECT_LEVEL, plain)
    overall = np.minimum(of_genes / (1 - PROGRAMME_SHARE), programmes.p_values / PROGRAMME_SHARE)
    q_values = benjamini_hochberg(p_values := further.joined_with(overall.clip(max=1)))
    discoveries = discover(effects.z, power, is_own, q_values)
    has_effects = q_values < EFFECT_LEVEL
    shows_overall = has_effects & (benjamini_hochberg(overall) < EFFECT_LEVEL)
    programmes.loadings[~shows_overall] = 0
    predicted, noise = predict_from_others(z, programmes.loadings)
    programmes = rotated(programmes, z[:, chosen], plain)
    del z
    prior = shrinkage.fit_prior(changes, errors, discoveries.weights, predicted * ~is_own, noise)
    means, false_sign_rate = shrinkage.posterior(changes, errors, prior)
    shrunk = shrinkage.as_fold_changes(means, effects, null_errors)

    is_changed = (discoveries.q < Q_LEVEL) & ~is_own
    table = table.assign(
        **knock_down(effects, table.index, plan.scope),
        changed_genes=is_changed.sum(axis=1),
        has_effects=has_effects,
        p_value=p_values,
        q_value=q_values,
        effect_size=np.linalg.norm(shrunk * ~is_own, axis=1).astype(float),
        detectable_change=np.where(
            table.index.isin(plan.confounded), np.nan, _detectable(effects, power)
        ),
        group=phenotype_groups(
            table.index, means / errors * ~is_own, is_changed & has_effects[:, None]
        ),
        **further.columns(),
    )
    acts = shows_overall | (table["knock_down_p_value"] < KNOCK_DOWN_LEVEL).to_numpy()
    expected = Expected(
        acts, _least_shares(effects, is_own), errors[:, chosen], prior.take(np.s_[:, chosen])
    )
    tables = further.tables | programme_tables(
        programmes, table["cells"], effects.standard_error[:, chosen], plan.genes[chosen]
    )
    return Findings(tests, table, discoveries.q, shrunk, false_sign_rate, tables), expected


def _against_the_usual_target(tests: Tests) -> Tests:
    """The other cells include those that other targets change, so the median target is the zero."""
    changes, errors, z = tests.effects
    roots = np.sqrt(tests.targets[["cells"]].to_numpy(np.float32))
    shifts = np.median(np.nan_to_num(z) / roots, axis=0) * roots
    widening = np.float32(np.sqrt(1 + np.pi / 2 / (len(z) - 1)))  # by the error of a median
    effects = Effects(changes - shifts * errors, errors * widening, (z - shifts) / widening)
    return tests._replace(effects=effects)


def _detectable(effects: Effects, power: Floats) -> Floats:
    """Per target, the log2 fold change of one well-measured gene that would give it effects."""
    level = EFFECT_LEVEL / len(power) / np.maximum(power.sum(axis=1), 1)
    errors = np.quantile(effects.standard_error, 1 - WELL_MEASURED, axis=1)
    return (ndtri(POWER) - ndtri(level / 2)) * errors


def _least_shares(effects: Effects, is_own: NDArray[np.bool_]) -> Floats:
    """Per target, the share of its cells that must respond for its genes to fall as they do."""
    reach = np.where(is_own, np.float32(2), np.float32(CLEAR_Z)) * effects.standard_error
    highest = np.where(effects.z < 0, effects.log2_fold_change + reach, 0).min(axis=1)
    return 1 - 2.0 ** highest.clip(max=0)
