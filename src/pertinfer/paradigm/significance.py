"""Empirical p-values and false discovery rates of IPAs, against null samples.

The null hypothesis is that a patient's genes could as well be any genes of any patients (`nulls`).
An IPA's p-value is the share of null samples in which the same entity's IPA is at least as far from
zero. `changes` tests whole pathways.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.paradigm.nulls import KINDS, Nulls
from pertinfer.stats.false_discovery import benjamini_hochberg, rounded_up
from pertinfer.stats.permutations import empirical_p

LEVEL = 0.05  # of p-values and q-values, for a result to count as significant
# Equal IPAs differ by rounding, and by where belief propagation stopped.
_TIE = 1e-4


@dataclass(frozen=True)
class Significance:
    """A result must beat both kinds of null sample: the larger p-value counts."""

    # Shaped like the IPAs. The q-values are over one patient's entities of one pathway.
    p_within: pd.DataFrame
    p_any: pd.DataFrame
    q_values: pd.DataFrame
    # Per entity: mean and deviation of real and null IPAs, and the patients with p ≤ LEVEL.
    entities: pd.DataFrame
    unconverged: pd.Series  # null samples, per pathway


def two_sided_p(real: NDArray[np.floating], null: NDArray[np.floating]) -> NDArray[np.float64]:
    """Per row, the share of null values at least as far from zero.

    Ties count against the real value, so an IPA of 0 has the p-value 1.
    """
    return empirical_p(np.abs(real) - _TIE, np.abs(null))


def assess(ipa: pd.DataFrame, nulls: Iterable[Nulls]) -> Significance:
    """Set IPAs against the null samples of their pathways, which come in the same order."""
    p_values = np.empty((len(KINDS), *ipa.shape), np.float32)
    q_values = np.empty(ipa.shape, np.float32)
    values, first = ipa.to_numpy(), 0
    summaries, unconverged = [], []
    for null in nulls:
        rows = slice(first, first + null.ipa.shape[1])
        real, first = values[rows], rows.stop
        by_kind = np.array([two_sided_p(real, kind) for kind in null.ipa])
        larger = by_kind.max(axis=0)
        p_values[:, rows], q_values[rows] = map(rounded_up, (by_kind, benjamini_hochberg(larger)))
        summaries.append(_summary(real, null, larger))
        unconverged.append(null.unconverged)
    names = ipa.index.unique("pathway")
    p_within, p_any, q = (pd.DataFrame(x, ipa.index, ipa.columns) for x in (*p_values, q_values))
    return Significance(
        p_within=p_within,
        p_any=p_any,
        q_values=q,
        entities=pd.concat(summaries).set_axis(ipa.index),
        unconverged=pd.Series(unconverged, names),
    )


def _summary(real: NDArray[np.float32], null: Nulls, p_values: NDArray[np.float64]) -> pd.DataFrame:
    columns = {"significant": (p_values <= LEVEL).sum(axis=1)}
    for name, ipa in zip(("real", *KINDS), (real, *null.ipa), strict=True):
        columns |= {f"{name}_mean": ipa.mean(axis=1), f"{name}_sd": ipa.std(axis=1)}
    return pd.DataFrame(columns)
