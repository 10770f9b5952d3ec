"""The regulators whose activities report a gene's: those below it, and those above it.

A unit of signal starts at the gene and walks along the signed network, downwards or upwards. It
splits evenly among a protein's edges, takes their signs, and ends at the first fitted regulator.
A regulator's weight is the signal that reaches it, times the root of its number of targets.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, diags

from pertinfer.activity.factors import Factors

STEPS = 3  # the most edges that a signal passes
MOST_REPORTERS = 20  # the regulators with the largest weights that are kept, on either side
_NOTHING = 1e-9  # what is left of signals that cancel


class Reporters(NamedTuple):
    """Signed weights by regulator."""

    below: pd.Series
    above: pd.Series


class Signalling:
    """A signed network of proteins, and the fitted regulators in it."""

    def __init__(self, edges: pd.DataFrame, factors: Factors) -> None:
        """The edges have a `source`, `target` and `weight`. Those of one pair are averaged."""
        self._sizes = pd.Series(np.diff(factors.starts), factors.names)
        signs = (
            edges[edges["source"] != edges["target"]].groupby(["source", "target"])["weight"].mean()
        )
        ends = [signs.index.get_level_values(end) for end in ("source", "target")]
        self._names = ends[0].union(ends[1]).unique()
        places = tuple(self._names.get_indexer(end) for end in ends)
        matrix = csr_matrix((signs.to_numpy(float), places), (len(self._names),) * 2)
        self._down, self._up = (
            (diags(1 / np.maximum(np.ravel(abs(one).sum(axis=1)), 1)) @ one).T
            for one in (matrix, matrix.T)
        )
        self._reports = self._names.isin(self._sizes.index)

    def __contains__(self, gene: str) -> bool:
        return gene in self._names

    def reporters(self, genes: Sequence[str]) -> Reporters:
        """A gene with a regulon is its own reporter. One on both sides counts as below.

        The genes of a group count alike.
        """
        below = _joined(
            [
                pd.Series({gene: 1.0}) if gene in self._sizes else self._walk(gene, self._down)
                for gene in genes
            ]
        )
        above = _joined([self._walk(gene, self._up) for gene in genes])
        return Reporters(below, above.drop(below.index, errors="ignore"))

    def _walk(self, gene: str, steps: csr_matrix) -> pd.Series:
        """The weights of the regulators that a signal from the gene reaches."""
        if gene not in self:
            return pd.Series(dtype=float)
        signal, reached = np.asarray(self._names == gene, dtype=float), np.zeros(len(self._names))
        for _ in range(STEPS):
            signal = (steps @ signal) * (self._names != gene)
            reached += signal * self._reports
            signal *= ~self._reports
        found = pd.Series(reached, self._names)[np.abs(reached) > _NOTHING]
        # A large regulon is measured better.
        found *= np.sqrt(self._sizes[found.index])
        return found[found.abs().nlargest(MOST_REPORTERS).index]


def _joined(weights: list[pd.Series]) -> pd.Series:
    """The sum of several genes' weights, each scaled to unit length."""
    parts = [one / np.sqrt(one @ one) for one in weights if len(one)]
    total = pd.concat(parts).groupby(level=0).sum() if parts else pd.Series(dtype=float)
    return total[total.abs() > _NOTHING]
