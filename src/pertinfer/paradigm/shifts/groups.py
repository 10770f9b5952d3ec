"""A group of genes as one, though some of its members do the opposite of others.

KEAP1 inhibits NFE2L2, so the loss of the one looks like the gain of the other, and the sum of their
effects is nearly zero. The member that inhibits is therefore counted with its sign reversed. The
network alone decides this, and no label.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

# The cosine of two genes' effects below which their sum is shorter than either.
_CANCELLING = -0.5
NOTHING = 1e-9  # what is left of effects that cancel


def member_signs(effects: Mapping[str, pd.Series]) -> dict[str, int]:
    """-1 for each gene whose signed effects cancel those of a more activating one, and else +1."""
    units = _unit_columns(effects)
    sums = units.sum().to_numpy()
    is_reversed = ((units.T @ units < _CANCELLING) & (sums[:, None] < sums)).any(axis=1)
    return {gene: -1 if is_reversed[gene] else 1 for gene in effects}


def joined(effects: Mapping[str, pd.Series], signs: Mapping[str, int]) -> pd.Series:
    """The signed sum of the genes' effects, in which all genes count alike."""
    total = _unit_columns(effects) @ pd.Series(signs)
    return total[total.abs() > NOTHING]


def reversed_members(signs: Mapping[str, int]) -> str:
    return "|".join(sorted(gene for gene, sign in signs.items() if sign < 0))


def _unit_columns(effects: Mapping[str, pd.Series]) -> pd.DataFrame:
    table = pd.DataFrame(effects, dtype=float).fillna(0).sort_index()
    return table / np.sqrt((table**2).sum()).clip(lower=NOTHING)
