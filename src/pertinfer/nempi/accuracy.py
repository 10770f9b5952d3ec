"""Per P-gene: whether it has effects, whether its samples can be recognised, and by what.

All is asked with the confounders held fixed, and may be impossible to test. For the label y, the
confounders Z and the rank r of the out-of-fold score, a gene is trusted if β > 0 in

    logit P(y = 1) = βr + Zγ.

It is specific if that still holds once Z has the cohort's subtypes and purity: its mutants then
differ from the wild types of their own subtype. There r is the score's log odds, which are near
linear in expression, so that Z takes out all that the subtypes put in. A gene defines a subtype if
the subtypes alone explain most of y. Few wild types are then like its mutants, so it can seldom be
shown to be specific.
"""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtr

from pertinfer.data.cohort import LEAST_CONTROLS, SMALLEST_GROUP
from pertinfer.nempi.ranking import area_under_roc, average_precision, count_above
from pertinfer.nempi.screened import EffectTests
from pertinfer.preprocess.confounders import Confounders
from pertinfer.preprocess.matrices import Floats
from pertinfer.preprocess.reference import evenly
from pertinfer.preprocess.subtypes import with_subtypes
from pertinfer.progress import with_progress
from pertinfer.stats.folds import FOLDS, fold_numbers
from pertinfer.stats.regression import (
    label_log_odds,
    orthonormal_basis,
    residuals,
)

SIGNAL_LEVEL = 0.01  # a P-gene's samples can be recognised below this p-value
SPECIFIC_LEVEL = 0.05  # and below this one they also can be within their subtypes
GOOD_GAIN = 0.3  # of the way from the confounders' average precision to a perfect one
# Each pair of samples meets twice in cross-validation, either one teaching the other.
CROSS_VALIDATION_VARIANCE = 2
DEFINING_SHARE = 0.5  # of a label's variance, which the subtypes explain if its gene defines one
UNTESTED, TRUSTED = "untested", ("good", "weak")
_MEASURES = ["average_precision", "chance", "auc", "p_value"]
_OF_CONFOUNDERS = ["confounders_average_precision", "confounders_auc"]
_OF_SUBTYPES = ["specific_p_value", "subtype_share"]
_SUREST = 1e-4  # scores are kept so far from 0 and 1, for their log odds to be finite
MOST_NEGATIVES = 5000  # samples without a label that its odds are fitted on


def accuracy_table(
    observed: pd.DataFrame,
    tests: EffectTests,
    scores: Iterable[Floats] | None,
    held: Confounders,
    controls: NDArray[np.bool_] | None,
    subtypes: Floats | None,
) -> pd.DataFrame:
    """`observed` and the out-of-fold `scores` are P-genes by the tested samples.

    controls: of a screen. Its targets are held against those, since one without any effect still
        differs from the cells of the other targets.
    subtypes: the `subtype_covariates` of tumours. Perturbations that were made have none.
    """
    labels = observed.to_numpy(bool)
    effects = np.select([np.isnan(tests.p_values), tests.has_effects], [UNTESTED, "yes"], "no")
    is_rare = labels.sum(axis=1) < SMALLEST_GROUP  # then finding nothing says nothing
    effects = np.where(is_rare & (effects == "no"), UNTESTED, effects)
    is_idle = (effects == "no") & ~tests.acts
    baselines = () if controls is None else (controls, ~labels[~is_idle].any(axis=0))
    table = pd.DataFrame(np.nan, observed.index.rename("gene"), _MEASURES + _OF_CONFOUNDERS)
    beyond = pd.DataFrame(np.nan, table.index, _OF_SUBTYPES)
    rows = () if scores is None else with_progress(scores, len(labels), "Judging the P-genes")
    for row, (own, positive) in enumerate(zip(rows, labels, strict=False)):
        known = ~np.isnan(own)
        # The published recipe gives controls no log odds, and so no scores.
        enough = (m for m in baselines if (m & known & ~positive).sum() >= LEAST_CONTROLS)
        baseline = next(enough, known)
        if positive[known].all() or not positive[known].any():
            continue
        case = positive[known], own[known], held if known.all() else held.take(known)
        table.iloc[row] = _measures(*case, baseline[known])
        if subtypes is not None:
            beyond.iloc[row] = _beyond_subtypes(*case, subtypes[known])
    floor = table[["chance", "confounders_average_precision"]].max(axis=1)
    is_good = table["average_precision"] - floor >= GOOD_GAIN * (1 - floor)
    # A guide's cells can be told by noise of their own, which the test of effects allows for.
    fails = (table["p_value"] >= SIGNAL_LEVEL) | (is_idle & (controls is not None))
    trust = np.select([table["p_value"].isna(), fails, is_good], [UNTESTED, "none", "good"], "weak")
    trust = np.where(is_rare & (trust == "none"), UNTESTED, trust)
    table.insert(0, "labelled", labels.sum(axis=1))
    table.insert(1 + len(_MEASURES), "trust", trust)
    is_trusted, p_values = np.isin(trust, TRUSTED), beyond["specific_p_value"]
    is_specific = is_trusted & (p_values < SPECIFIC_LEVEL)
    defines = is_trusted & (beyond["subtype_share"] >= DEFINING_SHARE)
    is_open = p_values.isna() | (trust == UNTESTED) | defines
    return table.assign(
        has_effects=effects,
        effects_p_value=tests.p_values,
        specific=np.select([is_specific, is_open], ["yes", UNTESTED], "no"),
        specific_p_value=p_values,
        defines_subtype=defines,
        subtype_share=beyond["subtype_share"],
    )


def may_be_subtype(accuracy: pd.DataFrame) -> pd.Series:
    """Tell the trusted genes whose mutants may be recognised only by the subtype that they share.

    They were held against the subtypes, and are neither specific nor define one.
    """
    is_shown = (accuracy["specific"] == "yes") | accuracy["defines_subtype"]
    return accuracy["trust"].isin(TRUSTED) & accuracy["subtype_share"].notna() & ~is_shown


def has_calls(accuracy: pd.DataFrame) -> pd.Series:
    """Tell the genes whose calls in single samples are findings."""
    return accuracy["trust"].isin(TRUSTED) & ~may_be_subtype(accuracy)


def _measures(
    positive: NDArray[np.bool_], scores: Floats, held: Confounders, baseline: NDArray[np.bool_]
) -> list[float]:
    compared, alone = positive | baseline, _from_confounders(positive, held)
    return [
        average_precision(positive, scores),
        positive.mean(),
        area_under_roc(positive[compared], scores[compared]),
        _p_value(positive[compared], scores[compared], held.take(compared), _ranks),
        average_precision(positive, alone),
        area_under_roc(positive[compared], alone[compared]),
    ]


def _beyond_subtypes(
    positive: NDArray[np.bool_], scores: Floats, held: Confounders, subtypes: Floats
) -> list[float]:
    """Test the scores beside the subtypes, and find the share of the label that those explain.

    The share is the fall in the out-of-fold squared error, from that of the confounders alone.
    """
    beside = with_subtypes(held, subtypes)
    before, after = (
        np.square(positive - expit(_from_confounders(positive, one))).mean()
        if one.names
        else positive.var()
        for one in (held, beside)
    )
    return [_p_value(positive, scores, beside, _log_odds), max(1 - after / before, 0)]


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
        of_unit, units = np.arange(held.units.max() + 1) % FOLDS, held.units[chosen]
        of_unit[units] = fold_numbers(positive[chosen, None], units, FOLDS, rng)
        folds = of_unit[held.units]
        for hidden in folds == np.unique(folds)[:, None]:
            seen = chosen[~hidden[chosen]]
            scores[hidden] = label_log_odds(held.design[seen], positive[seen], held.design[hidden])
    return scores


def _ranks(scores: Floats) -> Floats:
    return -np.sum([count_above(scores, scores, inclusive=tie) for tie in (True, False)], axis=0)


def _log_odds(scores: Floats) -> Floats:
    return logit(scores.astype(float).clip(_SUREST, 1 - _SUREST))


def _p_value(
    positive: NDArray[np.bool_],
    scores: Floats,
    held: Confounders,
    scale: Callable[[Floats], Floats],
) -> float:
    """The score test of the scaled scores in a logistic model of the label on the confounders.

    On ranks and without confounders it is Mann and Whitney's. NaN if perfect scores would not pass.
    """
    chance = expit(label_log_odds(held.design, positive))
    spread = np.sqrt(chance * (1 - chance))
    basis = orthonormal_basis(held.design * spread[:, None])
    units = pd.factorize(held.units)[0]

    def tested(values: Floats) -> float:
        own = residuals(scale(values) * spread, basis)
        terms = (positive - chance) / spread * own
        variance = own @ own
        if units.max() + 1 < len(units):
            variance = max(variance, np.square(np.bincount(units, terms)).sum())
        return float(ndtr(-terms.sum() / np.sqrt(CROSS_VALIDATION_VARIANCE * variance + 1)))

    perfect = (positive + np.linspace(0.25, 0.75, len(positive))) / 2
    return tested(scores) if tested(perfect) < SIGNAL_LEVEL else np.nan
