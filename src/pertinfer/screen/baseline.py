"""What unperturbed cells show: each gene's expectation, and the noise that a guide's cells share.

The cells of a guide may be clones, or share an off-target effect. Each guide therefore has a random
effect on every gene's log expression. Its variance is a + b / I, where I is the information on the
gene in one cell. The two numbers are fitted to the differences between replicate guides.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.cohort import LEAST_CONTROLS
from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.design import LEAST_CELLS, Design
from pertinfer.screen.discoveries import power_weights, simes
from pertinfer.screen.effects import CLEAR_Z, Effects, compare
from pertinfer.screen.expectation import (
    FITTED_CELLS,
    Counts,
    Expectation,
    fit_expectation,
    indicator,
    thin_batches,
)
from pertinfer.screen.scope import Scope
from pertinfer.screen.sums import Sums, sum_groups

# With fewer named control guides, guides of one target serve as replicates too.
ENOUGH_CONTROL_GUIDES = 4
ACTING_LEVEL = 0.001  # the chance that any control guide is wrongly left out for having effects
PRIOR_COUNTS = 5  # of the negative binomial's own variance, which steady that of a rare gene


class Groups(NamedTuple):
    """Groups of cells. The table has their names, `cells`, and these two columns.

    `concentration` is the sum of the squared shares of a group's guides, which scales the noise of
    guides. `imbalance` is the share by which the variance of the reference cells grows when they
    are weighted to match the group's batches and covariates.
    """

    table: pd.DataFrame
    sums: Sums

    def take(self, rows: NDArray) -> "Groups":
        return Groups(self.table.iloc[rows], self.sums.take(rows))


class Baseline(NamedTuple):
    """All that is known of unperturbed cells."""

    design: Design
    model: Expectation
    total: Sums  # of the reference cells
    controls: Groups
    is_panel: bool
    guide_noise: Floats | float = 0.0  # per gene, the variance of a guide's random effect

    @property
    def variance(self) -> Floats:
        """Per gene, that of the cells' scores as a multiple of the model's."""
        return (self.total.squares + PRIOR_COUNTS) / (self.total.expected + PRIOR_COUNTS)

    @property
    def information(self) -> Floats:
        """Per gene, the precision with which one cell measures its log expression."""
        return (self.total.expected + 1e-9) / self.total.cells / self.variance

    @property
    def concentration(self) -> float:
        """That of the reference cells' guides; see `Groups`."""
        shares = self.design.controls["guide"].value_counts(normalize=True)
        return float(shares @ shares) if self.design.contrast == "controls" else 0.0

    def reference_variance(self) -> Floats:
        """Per gene, the part of a log fold change's variance that is common to all targets."""
        return 1 / (self.information * self.total.cells) + self.guide_noise * self.concentration

    def at(self, columns: NDArray[np.intp] | None) -> "Baseline":
        """Lay it out for groups that each have their own genes; see `Scope`."""
        if columns is None:
            return self
        noise = np.broadcast_to(self.guide_noise, self.total.found.shape)[columns]
        return self._replace(total=self.total.at(columns), guide_noise=noise)

    def against(self, groups: Groups, is_inside: bool = False) -> tuple[Sums, Floats]:
        """Give the cells that the groups are compared with, and the variance beyond sampling.

        is_inside: the groups are part of the reference cells, as all are against `others`.
        """
        is_apart = self.design.contrast == "controls" and not is_inside
        other = self.total if is_apart else self.total.less(groups.sums)
        concentration, imbalance = groups.table[["concentration", "imbalance"]].to_numpy().T
        shared = (concentration + self.concentration)[:, None] * self.guide_noise
        return other, shared + is_apart * imbalance[:, None] / (self.information * self.total.cells)

    def test(self, groups: Groups, is_inside: bool = False) -> Effects:
        other, shared = self.against(groups, is_inside)
        return compare(groups.sums, other, self.variance, shared, self.is_panel)

    def test_controls(self) -> Effects:
        return self.test(self.controls, is_inside=True)


def sum_by(
    rows: pd.DataFrame,
    keys: list[str],
    counts: Counts,
    model: Expectation,
    threads: int = 1,
    scope: Scope | None = None,
) -> Groups:
    """Of the cells in each group of `rows`, which have a `cell` and its `guide`."""
    table, codes = describe(rows, keys)
    members = indicator(codes, rows["cell"].to_numpy(int), (len(table), len(counts.batches)))
    columns = scope.columns(table["gene"]) if scope else None
    return Groups(table, sum_groups(counts, model, members, threads, columns))


def describe(rows: pd.DataFrame, keys: list[str]) -> tuple[pd.DataFrame, NDArray]:
    """The table of `Groups`, without any imbalance; and each row's group."""
    grouped = rows.groupby(keys, sort=True)
    table, codes = grouped["cell"].nunique().rename("cells").reset_index(), grouped.ngroup().values
    guides = pd.factorize(rows["guide"])[0]
    concentration = _overlap(codes, guides, np.ones(guides.max(initial=0) + 1))
    return table.assign(concentration=concentration, imbalance=0.0), codes


def imbalances(rows: pd.DataFrame, counts: Counts, reference: NDArray[np.bool_]) -> pd.Series:
    """Per target `gene`; see `Groups`.

    A target that lies mostly in one batch is in effect compared with that batch's controls alone.
    """
    (codes, names), cells = pd.factorize(rows["gene"]), rows["cell"].to_numpy()
    batches = counts.batches
    setting = np.bincount(batches, reference | thin_batches(batches, reference)[batches])
    of_batches = _overlap(codes, batches[cells], reference.sum() / setting) - 1
    plain = counts.covariates[reference, 1:].astype(float)
    gaps = pd.DataFrame(counts.covariates[cells, 1:]).groupby(codes).mean().values - plain.mean(0)
    spread = np.atleast_2d(np.cov(plain.T)) + np.eye(plain.shape[1]) / len(plain)
    of_covariates = (gaps * np.linalg.solve(spread, gaps.T).T).sum(axis=1)
    # The fit also takes a degree of freedom from the reference cells for each of its terms.
    of_fit = (len(setting) + plain.shape[1]) / np.bincount(codes)
    of_covariates *= max(len(plain) / FITTED_CELLS, 1)
    return pd.Series(of_batches.clip(0) + of_covariates + of_fit, names)


def _overlap(groups: NDArray, kinds: NDArray, weights: Floats) -> Floats:
    """Per group, the weighted sum of the squared shares that its rows have of each kind."""
    pairs, sizes = np.unique(groups * len(weights) + kinds, return_counts=True)
    squares = np.bincount(pairs // len(weights), sizes**2.0 * weights[pairs % len(weights)])
    return squares / np.bincount(groups) ** 2.0


def fit_baseline(
    counts: Counts, design: Design, ranks: NDArray[np.intp], is_panel: bool, threads: int
) -> Baseline:
    cells = np.flatnonzero(design.reference)
    model = fit_expectation(
        counts, design.reference, cells[np.argsort(ranks[cells])][:FITTED_CELLS]
    )
    controls = sum_by(design.controls, ["group"], counts, model, threads)
    if design.contrast == "controls":
        total = controls.sums.total()
    else:
        everyone = indicator(np.zeros_like(cells), cells, (1, len(ranks)))
        total = sum_groups(counts, model, everyone, threads).total()
    is_shown = (controls.table["group"] != "").to_numpy()
    plain = Baseline(design, model, total, controls.take(is_shown), is_panel)
    is_named = controls.table["group"].isin(design.controls["guide"]).to_numpy() & is_shown
    families = [controls.take(is_named)]
    if is_named.sum() < ENOUGH_CONTROL_GUIDES:
        siblings = sum_by(_some_siblings(design.members, ranks), ["gene", "guide"], counts, model)
        families += map(siblings.take, siblings.table.groupby("gene").indices.values())
    return plain._replace(guide_noise=_guide_noise(families, plain))


def _some_siblings(members: pd.DataFrame, ranks: NDArray[np.intp]) -> pd.DataFrame:
    """The rows of targets with several named guides, drawn at random until they are enough."""
    named = members[members["guide"] != ""]
    named = named[named.groupby("gene")["guide"].transform("nunique") > 1]
    by_target = named.assign(rank=ranks[named["cell"]]).groupby("gene")["rank"]
    sizes = by_target.size()[by_target.min().sort_values().index]
    return named[named["gene"].isin(sizes.index[sizes.cumsum() - sizes < FITTED_CELLS])]


def _guide_noise(families: list[Groups], plain: Baseline) -> Floats | float:
    """From each guide against the others of its family, which should not differ from it.

    The squared z-scores are regressed on what either part of the variance would add to them. The
    median guide sets the scale, since a few may have real effects.
    """
    squares, sizes = [], []
    for family in families:
        family = family.take(family.table["cells"].to_numpy() >= LEAST_CELLS)
        if len(cells := family.sums.cells) > 1:
            rest = family.sums.total().less(family.sums)
            z = compare(family.sums, rest, plain.variance, np.zeros(1), plain.is_panel).z
            concentration = 1 + (np.square(cells).sum() - np.square(cells)) / np.square(rest.cells)
            squares.append(np.square(np.nan_to_num(z)))
            sizes.append(concentration / (1 / cells + 1 / rest.cells))
    if not squares:
        return 0.0
    excess, size, information = np.vstack(squares) - 1, np.vstack(sizes), plain.information
    parts = np.array([information, np.ones_like(information)])
    noise: Floats = np.zeros(2)
    for _ in range(5):
        expected = 1 + size * (noise @ parts)
        weights = size * power_weights(size * information) / expected**2
        clipped = np.minimum(excess, CLEAR_Z**2 * expected - 1)
        noise = _non_negative_fit(
            parts * (weights * size).sum(axis=0) @ parts.T, parts @ (weights * clipped).sum(axis=0)
        )
    if not noise.any():
        return 0.0
    fitted = noise @ parts
    scales = (weights * clipped) @ fitted / ((weights * size) @ np.square(fitted))
    return max(float(np.median(scales)), 0) * fitted / information


def _non_negative_fit(products: Floats, sums: Floats) -> Floats:
    """Least squares in two slopes, neither of which may be negative."""
    both = np.linalg.lstsq(products, sums)[0]
    alone = np.diag(sums.clip(0) / np.diag(products))
    return both if (both >= 0).all() else alone[np.argmax(alone @ sums)]


def acting_controls(baseline: Baseline) -> list[str]:
    """Control guides with effects of their own. The worst goes first, since it tilts the others."""
    acting: list[str] = []
    while len(table := baseline.controls.table) > 2:
        effects, sizes = baseline.test_controls(), table["cells"].to_numpy()
        p_values = simes(effects.p_value, power_weights(sizes[:, None] * baseline.information))
        acts = (p_values * len(table) < ACTING_LEVEL) & (sizes >= LEAST_CELLS)
        acts &= sizes.sum() - sizes >= LEAST_CONTROLS
        if not acts.any():
            break
        worst = int(np.argmax(np.nansum(np.square(effects.z), axis=1) * acts))
        acting.append(table["group"].iloc[worst])
        if baseline.design.contrast == "controls":
            baseline = baseline._replace(
                total=baseline.total.less(baseline.controls.sums.take(worst))
            )
        baseline = baseline._replace(
            controls=baseline.controls.take(np.arange(len(table)) != worst)
        )
    return acting
