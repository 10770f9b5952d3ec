"""Per P-gene: whether it has effects, and whether its samples can be recognised.

Both are asked with the confounders held fixed, and either may be impossible to test.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, ndtr

from pertinfer.nempi.ranking import area_under_roc, average_precision, count_above
from pertinfer.nempi.screened import EffectTests
from pertinfer.preprocess.confounders import Confounders
from pertinfer.preprocess.matrices import Floats
from pertinfer.preprocess.reference import evenly
from pertinfer.progress import with_progress
from pertinfer.stats.folds import fold_numbers
from pertinfer.stats.regression import (
    label_log_odds,
    orthonormal_basis,
    residuals,
)

SIGNAL_LEVEL = 0.01  # a P-gene's samples can be recognised below this p-value
GOOD_GAIN = 0.3  # of the way from the confounders' average precision to a perfect one
# Each pair of samples meets twice in cross-validation, either one teaching the other.
CROSS_VALIDATION_VARIANCE = 2
LEAST_CONTROLS = 20
LEAST_LABELS = 5  # with fewer, finding nothing says nothing
UNTESTED, TRUSTED = "untested", ("good", "weak")
_MEASURES = ["average_precision", "chance", "auc", "p_value"]
_OF_CONFOUNDERS = ["confounders_average_precision", "confounders_auc"]
_FOLDS = 5
MOST_NEGATIVES = 5000  # samples without a label that its odds are fitted on


def accuracy_table(
    observed: pd.DataFrame,
    tests: EffectTests,
    scores: Iterable[Floats] | None,
    held: Confounders,
    controls: NDArray[np.bool_] | None,
) -> pd.DataFrame:
    """`observed` and the out-of-fold `scores` are P-genes by the tested samples.

    controls: of a screen. Its targets are held against those, since one without any effect still
        differs from the cells of the other targets.
    """
    labels = observed.to_numpy(bool)
    effects = np.select([np.isnan(tests.p_values), tests.has_effects], [UNTESTED, "yes"], "no")
    is_rare = labels.sum(axis=1) < LEAST_LABELS
    effects = np.where(is_rare & (effects == "no"), UNTESTED, effects)
    is_idle = (effects == "no") & ~tests.acts
    baselines = () if controls is None else (controls, ~labels[~is_idle].any(axis=0))
    table = pd.DataFrame(np.nan, observed.index.rename("gene"), _MEASURES + _OF_CONFOUNDERS)
    rows = () if scores is None else with_progress(scores, len(labels), "Judging the P-genes")
    for row, (own, positive) in enumerate(zip(rows, labels, strict=False)):
        known = ~np.isnan(own)
        # The published recipe gives controls no log odds, and so no scores.
        enough = (m for m in baselines if (m & known & ~positive).sum() >= LEAST_CONTROLS)
        baseline = next(enough, known)
        table.iloc[row] = _measures(
            positive[known], own[known], held if known.all() else held.take(known), baseline[known]
        )
    floor = table[["chance", "confounders_average_precision"]].max(axis=1)
    is_good = table["average_precision"] - floor >= GOOD_GAIN * (1 - floor)
    # A guide's cells can be told by noise of their own, which the test of effects allows for.
    fails = (table["p_value"] >= SIGNAL_LEVEL) | (is_idle & (controls is not None))
    trust = np.select([table["p_value"].isna(), fails, is_good], [UNTESTED, "none", "good"], "weak")
    trust = np.where(is_rare & (trust == "none"), UNTESTED, trust)
    table.insert(0, "labelled", labels.sum(axis=1))
    table.insert(1 + len(_MEASURES), "trust", trust)
    return table.assign(has_effects=effects, effects_p_value=tests.p_values)


def _measures(
    positive: NDArray[np.bool_], scores: Floats, held: Confounders, baseline: NDArray[np.bool_]
) -> list[float]:
    if positive.all() or not positive.any():
        return [np.nan] * (len(_MEASURES) + len(_OF_CONFOUNDERS))
    compared, alone = positive | baseline, _from_confounders(positive, held)
    return [
        average_precision(positive, scores),
        positive.mean(),
        area_under_roc(positive[compared], scores[compared]),
        _p_value(positive[compared], scores[compared], held.take(compared)),
        average_precision(positive, alone),
        area_under_roc(positive[compared], alone[compared]),
    ]


def usual_log_odds(design: Floats, positive: NDArray[np.bool_], new: Floats) -> Floats:
    """Of a label in the `new` samples, from the confounders alone."""
    chosen, offset = _case_control(positive)
    return label_log_odds(design[chosen], positive[chosen], new) + offset


def _case_control(positive: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], float]:
    """The positives with enough negatives, and what corrects log odds that were fitted on those."""
    negatives, chosen = np.flatnonzero(~positive), positive.copy()
    kept = negatives[evenly(len(negatives), max(MOST_NEGATIVES, 5 * int(positive.sum())))]
    chosen[kept] = True
    return chosen, float(np.log(max(len(kept), 1) / max(len(negatives), 1)))


def _from_confounders(positive: NDArray[np.bool_], held: Confounders) -> Floats:
    """Out-of-fold scores from the confounders alone."""
    scores = np.zeros(len(positive))
    if held.names:
        chosen, rng = np.flatnonzero(_case_control(positive)[0]), np.random.default_rng(0)
        of_unit, units = np.arange(held.units.max() + 1) % _FOLDS, held.units[chosen]
        of_unit[units] = fold_numbers(positive[chosen, None], units, _FOLDS, rng)
        folds = of_unit[held.units]
        for hidden in folds == np.unique(folds)[:, None]:
            seen = chosen[~hidden[chosen]]
            scores[hidden] = label_log_odds(held.design[seen], positive[seen], held.design[hidden])
    return scores


def _p_value(positive: NDArray[np.bool_], scores: Floats, held: Confounders) -> float:
    """The score test of the ranks in a logistic model of the label that has the confounders.

    Without confounders it is Mann and Whitney's. NaN if perfect scores would not pass it.
    """
    chance = expit(label_log_odds(held.design, positive))
    spread = np.sqrt(chance * (1 - chance))
    basis = orthonormal_basis(held.design * spread[:, None])
    units = pd.factorize(held.units)[0]

    def tested(values: Floats) -> float:
        ranks = sum(count_above(values, values, inclusive=tie) for tie in (True, False))
        own = residuals(-ranks * spread, basis)
        terms = (positive - chance) / spread * own
        variance = own @ own
        if units.max() + 1 < len(units):
            variance = max(variance, np.square(np.bincount(units, terms)).sum())
        return float(ndtr(-terms.sum() / np.sqrt(CROSS_VALIDATION_VARIANCE * variance + 1)))

    perfect = positive + np.linspace(0, 0.5, len(positive))
    return tested(scores) if tested(perfect) < SIGNAL_LEVEL else np.nan
