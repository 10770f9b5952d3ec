"""Whether a target shifts the mix of cell states, or leaves fewer cells than it should.

Guides are the replicates in both tests. A guide's value is its target's, plus the noise of sampling
its cells, plus a random effect of the guide. The variance of that is estimated from how the guides
of each target, and the control guides, differ among themselves (DerSimonian and Laird, 1986).
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri, rel_entr, stdtr, xlogy

from pertinfer.data.cohort import CONTROL, LEAST_CONTROLS
from pertinfer.errors import InputError, examples
from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.design import Design
from pertinfer.screen.effects import PSEUDO_COUNT
from pertinfer.screen.expectation import indicator, thin_batches
from pertinfer.stats.false_discovery import benjamini_hochberg

MOST_STATES = 100
COMPOSITION_LEVEL = 0.05  # a share, or a number of cells, has changed below this q-value


class _GuideEffects:
    """The variance of the guides' random effects, for each column of their values."""

    def __init__(self, values: Floats, precisions: Floats, families: NDArray) -> None:
        """values: guides by columns. Guides of one family would not differ but for noise."""
        codes, weights = pd.factorize(families)[0], precisions[:, None]
        sums = indicator(codes, np.arange(len(codes)), (codes.max(initial=-1) + 1, len(codes)))
        totals = sums @ weights
        means = sums @ (weights * values) / totals
        squares = (weights * np.square(values - means[codes])).sum(axis=0)
        self.freedom = len(codes) - len(totals)
        self.scale = max(float((totals - sums @ weights**2 / totals).sum()), 1e-9)
        self.variance = ((squares - self.freedom) / self.scale).clip(0) * (self.freedom > 0)

    def p_values(self, z: Floats, concentration: Floats, total: Floats) -> Floats:
        """Test z-scores whose `total` variance holds `concentration` times the guides'.

        That part is itself an estimate, so Student's t has Satterthwaite's degrees of freedom.
        """
        estimated = concentration * (self.variance + self.freedom / self.scale)
        freedom = max(self.freedom, 1) * np.square(total / np.maximum(estimated, 1e-12))
        return 2 * stdtr(np.maximum(freedom, max(self.freedom, 1)), -np.abs(z))


def _concentration(shares: pd.Series, groups: pd.Series) -> pd.Series:
    """Sum, for each group, the squared shares that its guides have of it."""
    return (shares**2.0).groupby(groups).sum() / shares.groupby(groups).sum() ** 2.0


def state_table(states: pd.Series, design: Design, batches: NDArray[np.intp]) -> pd.DataFrame:
    """Compare each target's share of each state with that of the reference cells in its batches."""
    codes, names = pd.factorize(states, sort=True)
    reference = design.reference & (codes >= 0)
    if not 2 <= len(names) <= MOST_STATES or reference.sum() < LEAST_CONTROLS:
        raise InputError(
            f"The column {states.name!r} has {len(names):,} states, {examples(names, 6)}, known in "
            f"{reference.sum():,} cells to compare with. Name a column with 2 to {MOST_STATES}, "
            f"known in at least {LEAST_CONTROLS} such cells."
        )
    is_setting = reference | (thin_batches(batches, reference)[batches] & (codes >= 0))
    by_batch = np.zeros((batches.max() + 1, len(names)))
    np.add.at(by_batch, (batches[is_setting], codes[is_setting]), 1)
    setting = by_batch.sum(axis=1).clip(1)
    by_batch /= setting[:, None]

    rows = pd.concat([design.members, design.controls.assign(gene=CONTROL)], ignore_index=True)
    rows = rows[codes[rows["cell"].to_numpy(int)] >= 0].drop_duplicates(["cell", "gene"])
    grouped, cells = rows.groupby(["gene", "guide"]), rows["cell"].to_numpy(int)
    guides, groups = grouped.size().rename("cells").reset_index(), grouped.ngroup().to_numpy()
    found, in_batches = np.zeros((len(guides), len(names))), np.zeros((len(guides), len(by_batch)))
    np.add.at(found, (groups, codes[cells]), 1)
    np.add.at(in_batches, (groups, batches[cells]), 1)
    usual = np.bincount(codes[codes >= 0]) / (codes >= 0).sum()
    sizes, is_named = guides["cells"].to_numpy(float), (guides["guide"] != "").to_numpy()
    gaps = (found - in_batches @ by_batch) / sizes[:, None] / np.sqrt(usual * (1 - usual))
    effects = _GuideEffects(gaps[is_named], sizes[is_named], guides["gene"][is_named])

    found, in_batches = (pd.DataFrame(x).groupby(guides["gene"]).sum() for x in (found, in_batches))
    concentration = _concentration(guides["cells"], guides["gene"])
    of_controls = concentration.get(CONTROL, 0) * (design.contrast == "controls")
    targets = found.index.drop(CONTROL, errors="ignore")
    size = found.loc[targets].sum(axis=1).to_numpy()[:, None]
    shares, mix = found.loc[targets].to_numpy() / size, in_batches.loc[targets].to_numpy() / size
    expected, of_reference = mix @ by_batch, (np.square(mix) @ (1 / setting))[:, None]
    if design.contrast == "others":  # its own cells are among the reference cells
        own = (size * of_reference).clip(max=0.99)
        expected = ((expected - own * shares) / (1 - own)).clip(0, 1)
        of_reference = of_reference / (1 - own)
    spread = concentration[targets].to_numpy()[:, None]
    variances = 1 / size + spread * effects.variance, of_reference + of_controls * effects.variance
    z = _two_shares(shares, expected, 1 / variances[0], 1 / variances[1])
    p_values = effects.p_values(z, spread + of_controls, variances[0] + variances[1]).ravel()
    columns = {
        "gene": targets.repeat(len(names)),
        "state": np.tile(names, len(targets)),
        "cells": found.loc[targets].to_numpy(int).ravel(),
        "share": shares.ravel(),
        "expected_share": expected.ravel(),
        "p_value": p_values,
        "q_value": benjamini_hochberg(p_values),
    }
    return pd.DataFrame(columns)


def _two_shares(first: Floats, second: Floats, size: Floats, other_size: Floats) -> Floats:
    """Give the smaller of Pearson's and the likelihood ratio's z, as each errs in one tail."""
    pooled = ((first * size + second * other_size) / (size + other_size)).clip(1e-9, 1 - 1e-9)
    pearson = np.square(first - second) / (pooled * (1 - pooled) * (1 / size + 1 / other_size))
    ratio = sum(
        2 * cells * (rel_entr(share, pooled) + rel_entr(1 - share, 1 - pooled))
        for share, cells in ((first, size), (second, other_size))
    )
    return np.sqrt(np.minimum(pearson, ratio).clip(0))


def abundance_table(library: pd.DataFrame) -> pd.DataFrame:
    """Compare each target's cells per count in the library with those of the control guides.

    library: a row per `guide`, with its target `gene`, its `count` and its `cells`. Without two
        control guides, the median guide is the reference. The cells are negative binomial.
    """
    library = library[library["count"] > 0]
    is_control, rates = library["gene"] == CONTROL, library["cells"] / library["count"]
    reference = library[is_control] if is_control.sum() > 1 else library
    rate = rates[is_control].mean() if is_control.sum() > 1 else rates.median()
    if not rate:
        raise InputError(
            "Most of the library's guides have no cell. Give the library of this screen."
        )
    found = library["cells"].to_numpy() + PSEUDO_COUNT
    logs = np.log(found / library["count"].to_numpy())
    typical = library["count"] * pd.Series(found / library["count"]).groupby(
        library["gene"]
    ).transform("mean")
    effects = _GuideEffects(logs[:, None], typical.to_numpy(), library["gene"])
    library = library[~is_control].assign(expected=library["count"] * rate)
    table = library.groupby("gene").agg(
        guides=("guide", "size"), cells=("cells", "sum"), expected_cells=("expected", "sum")
    )
    cells, expected = table["cells"].to_numpy(float), table["expected_cells"].to_numpy()
    spread = _concentration(library["count"], library["gene"]).to_numpy() + 1 / len(reference)
    dispersion = spread * effects.variance + 1 / reference["cells"].sum()
    deviance = xlogy(cells, cells / expected) - (cells + 1 / dispersion) * np.log(
        (1 + dispersion * cells) / (1 + dispersion * expected)
    )
    p_values = effects.p_values(np.sqrt(2 * deviance.clip(0)), spread, dispersion + 1 / expected)
    change = np.log2((cells + PSEUDO_COUNT) / (expected + PSEUDO_COUNT))
    reach = ndtri(0.975) * np.sqrt(dispersion + 1 / (cells + PSEUDO_COUNT)) / np.log(2)
    q_values = benjamini_hochberg(p_values)
    return table.reset_index().assign(
        log2_fold_change=change,
        lower_95=change - reach,
        upper_95=change + reach,
        p_value=p_values,
        q_value=q_values,
        verdict=np.where(
            q_values < COMPOSITION_LEVEL, np.where(change < 0, "depleted", "enriched"), ""
        ),
    )
