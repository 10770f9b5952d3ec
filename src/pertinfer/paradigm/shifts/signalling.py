"""The regulators whose activities report a gene's: those below it, and those above it.

A unit of signal starts at the gene and walks along the signed network, downwards or upwards. It
splits evenly among a protein's edges, takes their signs, and ends at the first regulator. A
regulator's weight is the signal that reaches it, times the root of its number of targets.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, diags

from pertinfer.paradigm.shifts.groups import NOTHING

STEPS = 3  # the most edges that a signal passes
MOST_REPORTERS = 20  # the regulators with the largest weights that are kept, on either side


class Signalling:
    """A signed network of proteins."""

    def __init__(self, edges: pd.DataFrame) -> None:
        """The edges have a `source`, `target` and `weight`. Those of one pair are averaged."""
        signs = (
            edges[edges["source"] != edges["target"]].groupby(["source", "target"])["weight"].mean()
        )
        ends = [signs.index.get_level_values(end) for end in ("source", "target")]
        self.names = ends[0].union(ends[1]).unique()
        places = tuple(self.names.get_indexer(end) for end in ends)
        matrix = csr_matrix((signs.to_numpy(float), places), (len(self.names),) * 2)
        self._down, self._up = (
            (diags(1 / np.maximum(np.ravel(abs(one).sum(axis=1)), 1)) @ one).T
            for one in (matrix, matrix.T)
        )

    def reporters(self, gene: str, sizes: pd.Series, *, upwards: bool = False) -> pd.Series:
        """The weights of the regulators that the gene's signal reaches, of those with `sizes`."""
        steps, ends = self._up if upwards else self._down, self.names.isin(sizes.index)
        is_gene = np.asarray(self.names == gene)
        signal, reached = is_gene.astype(float), np.zeros(len(self.names))
        for _ in range(STEPS):
            signal = (steps @ signal) * ~is_gene
            reached += signal * ends
            signal *= ~ends
        found = pd.Series(reached, self.names)[np.abs(reached) > NOTHING]
        # A large regulon is measured better.
        found *= np.sqrt(sizes[found.index])
        return found[found.abs().nlargest(MOST_REPORTERS).index]
