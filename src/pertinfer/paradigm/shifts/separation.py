"""A gene's shifts, by either method, set against shuffled labels and against background models.

The m-separation is the t statistic of mutants against wild types (`comparison`). A background model
computes the shifts from random other genes, and its m-separation shows how far the mutants differ
in anything at all. The scores of single samples are reported less the part that the confounders
predict, in the regression

    score = β × mutant + confounders + ε.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.blocks import Floats
from pertinfer.data.genotypes import MUTANT, UNKNOWN
from pertinfer.paradigm.shifts.comparison import Comparison, is_settled
from pertinfer.settings import ShiftSettings
from pertinfer.stats.permutations import empirical_p
from pertinfer.stats.regression import ROUNDING
from pertinfer.threads import blocks

_MODELS_AT_ONCE = 50


class Shifts(NamedTuple):
    """What a method computes for one gene without any label. Arrays have a value per sample."""

    by_regulators: Floats
    by_targets: Floats
    shift: Floats
    background: Callable[[slice], Floats]  # the shifts of these models, as models × samples
    facts: dict[str, Any]  # for the gene's row
    tables: dict[str, pd.DataFrame]
    # The authors' shifts. Their background need not be centred on zero, as that on regulons is.
    published: Floats | None = None


def separate(
    shifts: Shifts, comparison: Comparison, settings: ShiftSettings, rng: np.random.Generator
) -> tuple[dict[str, Any], Floats, Floats]:
    """The gene's statistics, its models' m-separations, and its samples' z-scores among them."""
    observed, nulls, background = float(comparison.separation(shifts.shift)), [], np.empty(0)
    for models in blocks(settings.backgrounds, _MODELS_AT_ONCE):
        nulls.append(shifts.background(models))
        background = np.append(background, comparison.separation(nulls[-1]))
        centre = 0 if shifts.published is None else background.mean()
        distance, others = observed - centre, np.abs(background - centre)
        if is_settled(abs(distance), others, settings.backgrounds):
            break
    statistics = shifts.facts | {
        "m_separation": observed,
        "p_value": comparison.p_value(shifts.shift, settings.permutations, rng),
        "background_z": distance / max(np.sqrt(np.square(others).mean()), ROUNDING),
        "background_p": float(empirical_p(abs(distance), others)),
        "by_targets": float(comparison.separation(shifts.by_targets)),
    }
    if shifts.facts["regulators"]:
        statistics["by_regulators"] = float(comparison.separation(shifts.by_regulators))
    if shifts.published is None:
        one_sided = comparison.p_value(shifts.by_targets, settings.permutations, rng, observed)
        statistics["targets_p"] = one_sided
    else:
        statistics["published_m_separation"] = float(comparison.separation(shifts.published))
    chance = np.concatenate(nulls)
    return statistics, background, (shifts.shift - chance.mean()) / max(chance.std(), ROUNDING)


def adjusted(scores: pd.DataFrame, status: NDArray[np.str_], design: Floats) -> pd.DataFrame:
    """Each column without the confounders' part; its mean stays.

    A sample of unknown genotype counts as mutant by the share of the others that are.
    """
    is_mutant = status == MUTANT
    label = np.where(status == UNKNOWN, is_mutant[status != UNKNOWN].mean(), is_mutant)
    slopes = np.linalg.lstsq(np.column_stack([label, design]), scores.to_numpy(float), 1e-8)[0]
    return scores - (design - design.mean(axis=0)) @ slopes[1:]
