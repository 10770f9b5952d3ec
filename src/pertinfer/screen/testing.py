"""Every guide and target against its contrast, after the control guides have checked each other."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.design import LEAST_CELLS, LEAST_CONTROLS, Design
from pertinfer.screen.effects import Effects, compare, guide_variance, heterogeneity
from pertinfer.screen.expectation import (
    FITTED_CELLS,
    Counts,
    Expectation,
    fit_expectation,
    indicator,
    thin_batches,
)
from pertinfer.screen.sums import Shape, Sums, measure_shape, sum_groups
from pertinfer.stats.false_discovery import benjamini_hochberg

SHAPE_CELLS = 20_000
# A control guide acts if, of all control guides and genes, this many pass Bonferroni's level.
ACTING_LEVEL, ACTING_GENES, SURE_LEVEL = 0.01, 2, 1e-6
Q_LEVEL = 0.1  # a gene has changed below this q-value


class Groups(NamedTuple):
    """Sums, with a row of `table` for each: its `cells`, and its names."""

    table: pd.DataFrame
    sums: Sums


class Baseline(NamedTuple):
    """All that is known of unperturbed cells."""

    design: Design
    model: Expectation
    shape: Shape
    total: Sums
    controls: Groups
    guide_variance: float = 0.0

    def inflation(self, sizes: Floats) -> float:
        """Of the variance of a group whose guides have these numbers of cells."""
        return 1 + self.guide_variance * float(np.square(sizes).sum() / max(sizes.sum(), 1))

    def test(
        self, own: Sums, sizes: Floats, is_inside: bool = False, imbalance: float = 0
    ) -> Effects:
        """`is_inside`: the group is part of the reference cells, as all are against `others`.

        imbalance: see `_imbalances`.
        """
        by_controls = self.design.contrast == "controls"
        other = self.total if by_controls and not is_inside else self.total.less(own)
        of_other = 1.0
        if by_controls:
            of_other = self.inflation(self.controls.table["cells"].to_numpy()) + imbalance
        return compare(own, other, self.shape, (self.inflation(sizes), of_other))

    def test_controls(self) -> Effects:
        sizes = self.controls.table["cells"].to_numpy()
        rows = (
            self.test(self.controls.sums.take(row), sizes[[row]], True) for row in range(len(sizes))
        )
        return stacked(list(rows), len(self.shape.variance))


def stacked(rows: list[Effects], genes: int) -> Effects:
    return Effects(*np.array(rows, dtype=np.float32).reshape(-1, 3, genes).transpose(1, 0, 2))


def q_values(effects: Effects) -> Floats:
    """Within each group."""
    return benjamini_hochberg(effects.p_value.T).T


def sum_by(
    rows: pd.DataFrame, keys: list[str], counts: Counts, model: Expectation, threads: int = 1
) -> Groups:
    """Of the cells in each group of `rows`."""
    grouped = rows.groupby(keys, sort=True)
    table = grouped["cell"].nunique().rename("cells").reset_index()
    shape = len(table), counts.matrix.shape[0]
    members = indicator(grouped.ngroup().to_numpy(), rows["cell"].to_numpy(int), shape)
    return Groups(table, sum_groups(counts, model, members, threads))


def fit_baseline(counts: Counts, design: Design, ranks: NDArray[np.intp], threads: int) -> Baseline:
    cells = np.flatnonzero(design.reference)
    cells = cells[np.argsort(ranks[cells])]
    model = fit_expectation(counts, design.reference, cells[:FITTED_CELLS])
    shape = measure_shape(counts, model, cells[:SHAPE_CELLS])
    controls = sum_by(design.controls, ["guide"], counts, model, threads)
    if design.contrast == "controls":
        total = controls.sums.total()
    else:
        total = sum_by(
            pd.DataFrame({"cell": cells, "all": 0}), ["all"], counts, model, threads
        ).sums.total()
    plain = Baseline(design, model, shape, total, controls)
    sizes = controls.table["cells"].to_numpy()
    return plain._replace(guide_variance=guide_variance(plain.test_controls(), sizes))


def acting_controls(baseline: Baseline) -> list[str]:
    """Control guides with effects of their own. The worst goes first, since it tilts the others."""
    acting: list[str] = []
    while len(table := baseline.controls.table) > 2:
        p_values = np.nan_to_num(baseline.test_controls().p_value, nan=1)
        adjusted = p_values * p_values.size
        acts = ((adjusted < ACTING_LEVEL).sum(axis=1) >= ACTING_GENES) | (
            adjusted.min(axis=1) < SURE_LEVEL
        )
        acts &= (table["cells"] >= LEAST_CELLS) & (
            table["cells"].sum() - table["cells"] >= LEAST_CONTROLS
        )
        if not acts.any():
            break
        worst = int(np.argmax(-np.log(p_values + 1e-300).sum(axis=1) * acts))
        acting.append(table["guide"].iloc[worst])
        kept, sums = np.arange(len(table)) != worst, baseline.controls.sums
        total = (
            baseline.total.less(sums.take(worst))
            if baseline.design.contrast == "controls"
            else baseline.total
        )
        baseline = baseline._replace(total=total, controls=Groups(table[kept], sums.take(kept)))
    return acting


class Tests(NamedTuple):
    targets: pd.DataFrame  # `gene` and `cells`
    effects: Effects
    q: Floats
    # `gene`, `guide` and `cells`; its `changed_genes`, and those on which it alone disagrees with
    # its siblings, `own_genes`; and the `knock_down` of its target, with `knock_down_error`.
    guides: pd.DataFrame

    @staticmethod
    def joined(parts: Sequence["Tests"]) -> "Tests":
        targets, effects, q, guides = zip(*parts, strict=True)
        return Tests(
            pd.concat(targets, ignore_index=True),
            Effects(*map(np.concatenate, zip(*effects, strict=True))),
            np.concatenate(q),
            pd.concat(guides, ignore_index=True),
        )


def _imbalances(members: pd.DataFrame, batches: NDArray[np.intp], design: Design) -> pd.Series:
    """Per target, the share by which the controls' variance grows if weighted to its batches.

    A target that lies mostly in one batch is in effect compared with that batch's controls alone.
    """
    is_thin = thin_batches(batches, design.reference)
    setting = np.bincount(batches, design.reference | is_thin[batches])
    own = pd.Series(batches[members["cell"]]).groupby(members["gene"].to_numpy())
    shares = own.value_counts(normalize=True)
    variances = (shares**2 / setting[shares.index.get_level_values(1)]).groupby(level=0).sum()
    return (variances * design.reference.sum() - 1).clip(lower=0)


def test_targets(
    counts: Counts, baseline: Baseline, members: pd.DataFrame, genes: pd.Index
) -> Tests:
    """members: the design's rows of some targets."""
    guides = sum_by(members, ["gene", "guide"], counts, baseline.model)
    # Against the others a cell may have two guides of one target, and must count once.
    whole = (
        sum_by(members, ["gene"], counts, baseline.model)
        if members.duplicated(["cell", "gene"]).any()
        else None
    )
    sizes, found = guides.table["cells"].to_numpy(), []
    columns = {
        name: np.full(len(sizes), np.nan)
        for name in ("knock_down", "knock_down_error", "changed_genes", "own_genes")
    }
    imbalances = _imbalances(members, counts.batches, baseline.design)
    for number, (gene, rows) in enumerate(sorted(guides.table.groupby("gene").indices.items())):
        own = whole.sums.take(number) if whole else guides.sums.take(rows).total()
        test = partial(baseline.test, imbalance=imbalances[gene])
        effects = test(own, sizes[rows])
        rows = rows[sizes[rows] >= LEAST_CELLS]
        each = stacked([test(guides.sums.take(row), sizes[[row]]) for row in rows], len(genes))
        columns["changed_genes"][rows] = (q_values(each) < Q_LEVEL).sum(axis=1)
        if (place := genes.get_loc(gene) if gene in genes else -1) >= 0:
            columns["knock_down"][rows] = each.log2_fold_change[:, place]
            columns["knock_down_error"][rows] = each.standard_error[:, place]
        if len(rows) > 1:
            factors, residuals = heterogeneity(each)
            is_own = (np.abs(residuals) > 5) & (
                np.abs(each.z) == np.abs(np.nan_to_num(each.z)).max(axis=0)
            )
            columns["own_genes"][rows] = is_own.sum(axis=1)
            # How far guides cut their own target is their strength, and no disagreement.
            effects = effects.widened(np.where(np.arange(len(genes)) == place, 1, factors))
        found.append(effects)
    targets = members.groupby("gene")["cell"].nunique().rename("cells").reset_index()
    effects = stacked(found, len(genes))
    return Tests(targets, effects, q_values(effects), guides.table.assign(**columns))
