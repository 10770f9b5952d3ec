"""Which other lesions make a gene's wild types look like its mutants.

Such a lesion leaves two marks. Among the wild types, its carriers have a higher score, which is
NEMπ's log odds from a fit that did not see them. And among tumours of like score, its carriers are
seldom mutants, since the lesion explains that score already. A lesion that only marks the mutants'
subtype, or goes with their mutation, leaves the first mark but not the second.

The first is tested by regressing normal scores on the lesion. For the second, a logistic model
gives each tumour's chance of being a mutant from its score, and the number of mutants among the
carriers gets a mid-p-value. Each mark must show alone, the first without the subtypes held fixed,
since a strong driver may itself define them.

The two marks are not independent: a high-scoring carrier that happens to be wild type adds to both.
So a lesion's p-value joins, by Fisher's method, two tests that are: the first, and that of few
mutants whatever their scores. Both hold the confounders and subtypes fixed. After each hit its
carriers are set aside, and the genome is scanned again.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc, expit, ndtri, stdtr

from pertinfer.data.blocks import Floats
from pertinfer.drivers.lesions import LEAST_CARRIERS, MUTATED, Lesions
from pertinfer.drivers.tumours import LEVEL
from pertinfer.stats.false_discovery import benjamini_hochberg
from pertinfer.stats.regression import (
    ROUNDING,
    adjusted_slopes,
    label_log_odds,
    orthonormal_basis,
    residuals,
)

COLUMNS = [
    *("gene", "other_gene", "lesion", "carriers", "mutant_carriers", "expected_mutant_carriers"),
    *("likeness", "p_value", "q_value", "neighbours", "samples"),
]
_MARK_LEVEL = 0.05  # that each mark must reach alone
_LEAST_FREEDOM = 10  # wild types beyond the number of covariates


class Scan:
    """One gene's scan. Its arrays have a row for each patient's one tumour of known genotype."""

    def __init__(
        self, scores: Floats, is_mutant: NDArray[np.bool_], design: Floats, subtypes: Floats
    ) -> None:
        self.scores, self.is_mutant, self.design = scores, is_mutant, design
        self.full_design = np.hstack([design, subtypes])

    def tests(self, lesions: Lesions, among: NDArray[np.bool_]) -> pd.DataFrame:
        """Test, in the tumours `among`, each lesion that enough wild types have and enough lack."""
        wild, mutant = among & ~self.is_mutant, among & self.is_mutant
        carriers = lesions.carried[:, wild].sum(axis=1)
        is_tested = np.minimum(carriers, wild.sum() - carriers) >= LEAST_CARRIERS
        if wild.sum() < self.full_design.shape[1] + _LEAST_FREEDOM or not is_tested.any():
            return pd.DataFrame(columns=["p_value", "q_value"], dtype=float)
        carried, carriers = lesions.carried[is_tested], carriers[is_tested]
        of_wild, mutants = carried[:, wild].astype(float), carried[:, mutant].sum(axis=1)
        usual_chances, chances = (
            expit(label_log_odds(design[among], self.is_mutant[among]))
            for design in (self.full_design, np.column_stack([self.full_design, self.scores]))
        )
        p_values = np.ones(len(carried))
        marked = np.flatnonzero(self._higher(of_wild, wild, self.design) < _MARK_LEVEL)
        marked = marked[
            chance_of_few(carried[marked][:, among], chances, mutants[marked]) < _MARK_LEVEL
        ]
        higher = self._higher(of_wild[marked], wild, self.full_design)
        fewer = chance_of_few(carried[marked][:, among], usual_chances, mutants[marked])
        p_values[marked] = chdtrc(4, -2 * np.log((higher * fewer).clip(np.finfo(float).tiny)))

        table = lesions.table[is_tested]
        # Each family has an equal part of the error rate, shared out by the number of carriers.
        sizes = pd.Series(carriers, table.index).groupby(table["family"]).transform("sum")
        weights = carriers / sizes.to_numpy() * len(table) / table["family"].nunique()
        usual = self.scores[wild].mean()
        return table.assign(
            carriers=carriers,
            mutant_carriers=mutants,
            expected_mutant_carriers=carried[:, among] @ chances,
            likeness=(of_wild @ self.scores[wild] / carriers - usual)
            / (self.scores[self.is_mutant].mean() - usual),
            p_value=p_values,
            q_value=benjamini_hochberg(p_values / weights).clip(p_values, 1),
        ).sort_values(["q_value", "p_value"], kind="stable")

    def hits(self, lesions: Lesions) -> pd.DataFrame:
        """Take the best lesion in turn, while it is significant. The index is that of `lesions`."""
        among, found = np.ones(len(self.scores), bool), []
        while len(table := self.tests(lesions, among)) and table["q_value"].iat[0] < LEVEL:
            found.append(table[:1])
            among &= ~lesions.carried[lesions.table.index.get_loc(table.index[0])]
        return pd.concat(found) if found else table[:0]

    def _higher(self, carried: Floats, wild: NDArray[np.bool_], design: Floats) -> Floats:
        """Compute the one-sided p-values of a higher score in the carriers."""
        basis = orthonormal_basis(design[wild])
        ranks = pd.Series(residuals(self.scores[wild], basis)).rank().to_numpy()
        fit = adjusted_slopes(ndtri(ranks / (len(ranks) + 1)), carried, basis)
        is_confounded = carried.sum(axis=1) - np.square(carried @ basis).sum(axis=1) < np.sqrt(
            ROUNDING
        )
        return np.where(is_confounded, 1, stdtr(fit.freedom, -fit.t_values()))


def chance_of_few(carried: NDArray[np.bool_], chances: Floats, seen: NDArray[np.intp]) -> Floats:
    """Compute each lesion's chance of fewer mutant carriers than `seen`, and half that of as many.

    carried: lesions by tumours, each of which is a mutant with its own one of the `chances`.
    """
    counts = np.arange(seen.max(initial=0) + 1)
    of_count = np.tile(counts == 0, (len(seen), 1)).astype(float)
    for rows, chance in zip(carried.T, chances, strict=True):
        moved = of_count[rows] * chance
        of_count[rows] -= moved
        of_count[rows, 1:] += moved[:, :-1]
    return np.vecdot(of_count, np.heaviside(seen[:, None] - counts, 0.5))


def other_lesions(lesions: Lesions, genes: Collection[str], cases: NDArray[np.intp]) -> Lesions:
    """Cut the lesions to these tumours, and leave out the mutations of these genes."""
    table = lesions.table
    is_other = ~(table["other_gene"].isin(genes) & (table["lesion"] == MUTATED)).to_numpy()
    # Where one of the genes lies in an amplicon or a deletion, that is its own lesion.
    table, named = table[is_other].copy(), set(genes)
    for place, neighbours in table["neighbours"].items():
        if own := sorted(named.intersection(neighbours)):
            others = (table.at[place, "other_gene"], *(one for one in neighbours if one != own[0]))
            table.at[place, "other_gene"], table.at[place, "neighbours"] = own[0], others
    return Lesions(table, lesions.carried[is_other][:, cases])
