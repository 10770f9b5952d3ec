"""Fitted regulators or footprints: each activity is a weighted sum of standard scores."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import ndtr

from pertinfer.activity.scores import Matrix, Scores
from pertinfer.data.schema import stored
from pertinfer.preprocess.matrices import Floats

# The fewest measured targets of a regulator or pathway.
LEAST_TARGETS = 5
# The share of its weight that must be measured for an activity to be the one that was fitted.
ENOUGH_COVERAGE = 0.5
OWN_MRNA = "own mRNA"


class Coverage(NamedTuple):
    """How much of each regulator or pathway (rows) is measured in each sample (columns)."""

    shares: Matrix  # of each one's weight, that which lies on measured genes
    targets: Matrix  # the number measured

    def has_value(self) -> NDArray[np.bool_]:
        """Whether LEAST_TARGETS are measured, or fewer that carry enough of the weight."""
        is_enough = (self.shares >= ENOUGH_COVERAGE) & (self.targets > 0)
        return is_enough | (self.targets >= LEAST_TARGETS)


class Activities(NamedTuple):
    """Activities and their standard errors, as regulators or pathways by samples."""

    values: pd.DataFrame
    errors: pd.DataFrame

    def p_values(self) -> pd.DataFrame:
        return 2 * ndtr(-(self.values / self.errors).abs().astype(float))

    def where(self, has_value: NDArray[np.bool_]) -> "Activities":
        return Activities(self.values.where(has_value), self.errors.where(has_value))


@stored(
    "activity_factors",
    "names starts targets weights signs own_rows own_weights own_shares chance_variances support",
)
class Factors(NamedTuple):
    """The weights that `learning.py` fits. A gene is a position among the standardiser's."""

    names: list[str]
    # The edges of factor k are those from `starts[k]` to `starts[k + 1]`.
    starts: NDArray[np.integer]
    targets: NDArray[np.integer]
    weights: Matrix
    signs: NDArray[np.int8]  # of the prior
    # Its own mRNA's row, or -1, and that mRNA's weight.
    own_rows: NDArray[np.intp]
    own_weights: Matrix
    own_shares: Matrix  # of the two weights, its own mRNA's and that of all its targets
    # The variance that its targets' sum would have, were they unrelated genes.
    chance_variances: Floats
    # The p-value of its targets' varying together no more than unrelated genes do.
    support: Floats

    def of_targets(self, scores: Scores) -> Matrix:
        """The part of each activity that its targets give."""
        shape = len(self.names), len(scores.genes)
        return csr_matrix((self.weights, self.targets, self.starts), shape) @ scores.targets

    def coverage(self, scores: Scores) -> Coverage:
        """How much of each factor is measured in each sample."""
        return Coverage(*map(np.hstack, zip(*map(self._coverage, scores.blocks()), strict=True)))

    def _coverage(self, scores: Scores) -> Coverage:
        measured, sizes = scores.is_measured().astype(np.float32), np.abs(self.weights)

        def summed(weights: Matrix) -> Matrix:
            return self._replace(weights=weights).of_targets(scores._replace(targets=measured))

        of_targets = summed(sizes) / np.add.reduceat(sizes, self.starts[:-1])[:, None]
        own = self.own_shares[:, None]
        shares = (1 - own) * of_targets + own * measured[self.own_rows]
        return Coverage(shares, summed(np.ones_like(sizes)))

    def apply(self, scores: Scores, kind: str) -> Activities:
        """Compute the activities and their errors, with `kind` as the heading of the rows."""
        values = self.of_targets(scores) + self.own_weights[:, None] * scores.own[self.own_rows]
        variances = (
            np.outer(self.chance_variances, scores.noise() ** 2) + self.own_weights[:, None] ** 2
        )
        axes = pd.Index(self.names, name=kind), pd.Index(scores.samples)
        errors = np.sqrt(variances).astype(np.float32)
        return Activities(pd.DataFrame(values, *axes), pd.DataFrame(errors, *axes))

    def genes_behind(self, genes: list[str]) -> pd.DataFrame:
        """List each factor's genes with their `role` and `weight`, indexed by the genes' rows."""
        names, has_own = np.array(self.names, object), self.own_rows >= 0
        roles = np.where(self.signs > 0, "raised target", "lowered target")
        rows = np.concatenate([self.targets, self.own_rows[has_own]])
        columns = {
            "name": np.concatenate([names.repeat(np.diff(self.starts)), names[has_own]]),
            "gene": np.array(genes, object)[rows],
            "role": [*roles.tolist(), *[OWN_MRNA] * has_own.sum()],
            "weight": np.concatenate([self.weights, self.own_weights[has_own]]),
        }
        return pd.DataFrame(columns, rows)

    def contributions(self, scores: Scores, name: str, sample: str) -> pd.DataFrame:
        """Each gene's part of one activity, the largest first. The parts add up to the activity."""
        table = self.genes_behind(scores.genes)
        table = table[table["name"] == name].drop(columns="name")
        at = table.index.to_numpy(), scores.samples.index(sample)
        is_own = table["role"] == OWN_MRNA
        table.insert(2, "score", np.where(is_own, scores.own[at], scores.targets[at]))
        table["contribution"] = table["score"] * table["weight"]
        return table.sort_values("contribution", key=abs, ascending=False, ignore_index=True)
