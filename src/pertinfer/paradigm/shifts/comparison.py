"""Test mutants against wild types that are alike in the confounders, counting each patient once.

The model of a score is y = β × mutant + confounders + strata + ε, and the statistic is β over its
robust standard error. The strata are intervals of the odds of being mutant, given the confounders
alone, and the p-value comes from shuffling the labels within them. The test holds if either the
odds or that regression describe the confounders' part well.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from pertinfer.data.blocks import Floats
from pertinfer.data.genotypes import MUTANT, UNKNOWN
from pertinfer.paradigm.significance import LEVEL
from pertinfer.preprocess.confounders import Confounders
from pertinfer.stats.permutations import empirical_p, shuffled
from pertinfer.stats.regression import (
    adjusted_slopes,
    label_log_odds,
    orthonormal_basis,
    residuals,
    welch_t,
)
from pertinfer.threads import blocks

STRATUM_WIDTH = np.log(2)  # within a stratum, the odds differ by less than a factor of two
_PERMUTATIONS_PER_BLOCK = 1000  # another size would draw other permutations from a seed


class Comparison(NamedTuple):
    """The cases that are compared. A case is the mean of a patient's samples of one genotype."""

    means: csr_matrix  # cases by samples
    mutant: NDArray[np.bool_]
    basis: Floats  # orthonormal columns that span the intercept and whatever is held fixed
    strata: NDArray[np.intp] | None = None

    @property
    def mutants(self) -> int:
        return int(self.mutant.sum())

    @property
    def wild_types(self) -> int:
        return len(self.mutant) - self.mutants

    @property
    def information(self) -> float:
        """The label's sum of squares beyond the confounders; n cases in each group give n / 2."""
        return float(np.square(residuals(self.mutant, self.basis)).sum())

    def separation(self, scores: Floats) -> Floats:
        """The m-separation of `scores`, which have the samples along their last axis.

        It is the label's robust t statistic. With nothing held fixed, that is Welch's t.
        """
        return self._t_values((self.means @ scores.T).T, self.mutant)

    def p_value(
        self, scores: Floats, permutations: int, rng: np.random.Generator, side: float = 0
    ) -> float:
        """The permutation test of the m-separation, which is one-sided if `side` has a sign."""
        of_cases, null = self.means @ scores, np.empty(0)

        def statistic(mutant: NDArray[np.bool_]) -> Floats:
            t = self._t_values(of_cases, mutant)
            return t * np.sign(side) if side else np.abs(t)

        observed = float(statistic(self.mutant))
        for block in blocks(permutations, _PERMUTATIONS_PER_BLOCK):
            labels = shuffled(self.mutant, block.stop - block.start, rng, self.strata)
            null = np.append(null, statistic(labels))
            if is_settled(observed, null, permutations):
                break
        return float(empirical_p(observed, null))

    def _t_values(self, of_cases: Floats, mutant: NDArray[np.bool_]) -> Floats:
        if self.strata is None:
            return welch_t(of_cases, mutant)
        return adjusted_slopes(of_cases, mutant, self.basis, robust=True).t_values()


def is_settled(observed: float, null: Floats, planned: int) -> bool:
    """Whether so many null values are as large that no further draws could give significance.

    The draws then stop, and the p-value is that of those made (Besag and Clifford, 1991).
    """
    return bool((null >= observed).sum() > LEVEL * planned)


def cases_of(status: NDArray[np.str_], units: NDArray[np.intp]) -> Comparison:
    """Form cases from the samples whose genotype is known, with nothing held fixed."""
    known = np.flatnonzero(status != UNKNOWN)
    mutant = status[known] == MUTANT
    _, first, codes, sizes = np.unique(2 * units[known] + mutant, True, True, True)
    rows = np.argsort(np.argsort(first))[codes]
    means = csr_matrix((1 / sizes[codes], (rows, known)), (len(first), len(status)))
    return Comparison(means, mutant[np.sort(first)], np.ones((len(first), 1)) / np.sqrt(len(first)))


def held_fixed(cases: Comparison, confounders: Confounders) -> Comparison:
    """Add the confounders and strata. A stratum with only one genotype is left out."""
    if not confounders.names:
        return cases
    design = cases.means @ confounders.design
    odds = label_log_odds(design, cases.mutant)
    strata = np.round((odds - np.median(odds)) / STRATUM_WIDTH).astype(np.intp)
    mixed = np.intersect1d(strata[cases.mutant], strata[~cases.mutant])
    kept = np.isin(strata, mixed)
    design = np.hstack([design, strata[:, None] == mixed])[kept]
    basis = orthonormal_basis(design).astype(np.float64) if kept.any() else np.empty((0, 0))
    return Comparison(cases.means[kept], cases.mutant[kept], basis, strata[kept])
