"""A target's effects in each condition, and where they differ between conditions.

Within a condition, the target's cells are compared with that condition's reference cells. Between
two conditions, the target's cells in one are compared with its cells in the other by the same
permutation test. Each cell is then held against what its own condition's reference cells show, so
that equal fold changes are no difference, however unlike the conditions are. That test takes the
reference cells' log levels as normal, which fails where they rest on few counts. So a difference
must also pass the likelihood ratio test of the four groups' counts, as in a two-by-two table.
"""

import logging
import re
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import rel_entr

from pertinfer.data.cohort import LEAST_CONTROLS
from pertinfer.errors import InputError, examples
from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.baseline import Baseline, Groups
from pertinfer.screen.design import LEAST_CELLS
from pertinfer.screen.effects import PSEUDO_COUNT, Effects, compare
from pertinfer.screen.expectation import Counts, indicator
from pertinfer.screen.scope import Scope
from pertinfer.screen.sums import Sums, sum_groups
from pertinfer.screen.testing import Contrast, compare_targets

MOST_CONDITIONS = 12
WITHIN, BETWEEN = "condition_effects", "interactions"  # the names of their tables


class Condition(NamedTuple):
    name: str
    holds: NDArray[np.bool_]  # per cell
    baseline: Baseline


def fit_conditions(
    cells: pd.Series | None, counts: Counts, baseline: Baseline, threads: int
) -> list[Condition]:
    """Give each condition with enough reference cells a baseline. `cells` names each cell's."""
    if cells is None:
        return []
    design = baseline.design
    sizes = cells[design.reference].value_counts().reindex(cells.dropna().unique(), fill_value=0)
    names = sorted(sizes.index[sizes >= LEAST_CONTROLS], key=_natural)
    if not 2 <= len(names) <= MOST_CONDITIONS:
        raise InputError(
            f"The column {cells.name!r} has {len(names):,} conditions with {LEAST_CONTROLS} "
            f"{'control ' * (design.contrast == 'controls')}cells, of {examples(sizes.index, 6)}. "
            f"Name a column with 2 to {MOST_CONDITIONS}, or choose some with `subset`."
        )
    if rare := sorted(set(sizes.index) - set(names)):
        logging.getLogger(__name__).warning(
            "The conditions %s have too few cells to compare with, and count only in the "
            "effects over all cells.",
            examples(rare, 6),
        )
    codes = pd.Index(names).get_indexer(cells)
    used = np.flatnonzero(design.reference & (codes >= 0))
    members = indicator(codes[used], used, (len(names), len(codes)))
    totals, conditions = sum_groups(counts, baseline.model, members, threads), []
    for number, name in enumerate(names):
        holds = codes == number
        own = design._replace(
            controls=design.controls[holds[design.controls["cell"].to_numpy(int)]],
            reference=design.reference & holds,
        )
        total = totals.take(np.s_[number : number + 1]).total()
        conditions.append(Condition(name, holds, baseline._replace(design=own, total=total)))
    return conditions


def _natural(name: str) -> list[object]:
    """Sort `2h` before `10h`."""
    parts = re.split(r"(\d+(?:\.\d+)?)", name.casefold())
    return [float(part) if place % 2 else part for place, part in enumerate(parts)]


class _Tested(NamedTuple):
    """The targets of one condition."""

    condition: Condition
    groups: Groups
    effects: Effects

    def of(self, targets: pd.Index) -> "_Tested":
        rows = pd.Index(self.groups.table["gene"]).get_indexer(targets)
        return _Tested(self.condition, self.groups.take(rows), self.effects.take(rows))


def compare_conditions(
    counts: Counts, conditions: list[Condition], members: pd.DataFrame, scope: Scope
) -> dict[str, list[Contrast]]:
    """Test some targets within each condition, and between each two where they have cells."""
    tested = []
    for condition in conditions:
        rows = members[condition.holds[members["cell"]]]
        rows = rows[rows.groupby("gene")["cell"].transform("nunique") >= LEAST_CELLS]
        if len(rows):
            tests, groups = compare_targets(counts, condition.baseline, rows, scope)
            tested.append(_Tested(condition, groups, tests.effects))
    within = [
        Contrast(groups.table[["gene", "cells"]].assign(condition=condition.name), effects)
        for condition, groups, effects in tested
    ]
    between = []
    for first, second in combinations(tested, 2):
        shared = pd.Index(first.groups.table["gene"]).intersection(second.groups.table["gene"])
        if len(shared):
            between.append(_difference(first.of(shared), second.of(shared), scope))
    return {WITHIN: within, BETWEEN: between}


def _difference(first: _Tested, second: _Tested, scope: Scope) -> Contrast:
    """Test the second condition's log fold changes less the first's."""
    table, levels, variances, counts = first.groups.table, [], [], []
    baselines = [one.condition.baseline.at(scope.columns(table["gene"])) for one in (first, second)]
    variance = np.maximum(baselines[0].variance, baselines[1].variance)
    for baseline, groups in zip(baselines, (first.groups, second.groups), strict=True):
        other, shared = baseline.against(groups)
        levels.append(np.log((other.found + PSEUDO_COUNT) / (other.expected + PSEUDO_COUNT)))
        variances.append(shared + variance / (other.expected + PSEUDO_COUNT))
        counts += [_as_poisson(groups.sums, variance, shared), _as_poisson(other, variance, 0)]
    is_panel, offset = baselines[0].is_panel, levels[1] - levels[0]
    z = compare(
        second.groups.sums, first.groups.sums, variance, np.add(*variances), is_panel, offset
    ).z
    z = np.copysign(np.minimum(np.abs(z), _two_by_two(*counts)), z).astype(np.float32)
    effects = Effects(
        second.effects.log2_fold_change - first.effects.log2_fold_change,
        np.hypot(first.effects.standard_error, second.effects.standard_error),
        np.where(np.isnan(first.effects.z + second.effects.z), np.nan, z),
    )
    keys = table[["gene"]].assign(
        cells=1 / (1 / table["cells"].to_numpy() + 1 / second.groups.table["cells"].to_numpy()),
        condition=second.condition.name,
        reference=first.condition.name,
    )
    return Contrast(keys, effects)


def _as_poisson(sums: Sums, variance: Floats, shared: Floats | int) -> tuple[Floats, Floats]:
    """Scale the counts and their expectations, so that they vary as Poisson counts do."""
    expected = sums.expected.astype(float) + 1e-9
    counting = sums.counting / expected
    scale = variance * (counting + (1 - counting) * sums.found / expected) + shared * sums.found
    return sums.found / (scale + 1e-9), expected / (scale + 1e-9)


def _two_by_two(*groups: tuple[Floats, Floats]) -> Floats:
    """Give the root of the deviance for equal rate ratios, from four counts and their exposures.

    They are of a target's cells and the reference cells in one condition, and then in the other.
    The fitted counts keep the table's margins, so they solve a quadratic equation.
    """
    (a, b, c, d), exposures = zip(*groups, strict=True)
    odds = exposures[0] * exposures[3] / (exposures[1] * exposures[2])
    slope, gap = a + d + odds * (b + c), odds * b * c - a * d
    move = 2 * gap / (slope + np.sqrt((slope**2 + 4 * (1 - odds) * gap).clip(0)) + 1e-12)
    fitted = a + move, b - move, c - move, d + move
    deviance = sum(map(rel_entr, (a, b, c, d), (one.clip(1e-12) for one in fitted)))
    return np.sqrt(2 * np.maximum(deviance, 0))
