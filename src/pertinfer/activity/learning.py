"""Learn from a cohort how far each target, and a regulator's own mRNA, report its activity.

A regulator's activity is a latent factor. The standard scores z of its targets and of its own mRNA
are noisy readings of it, so it is estimated by t + v z_own, where t = Σ w z runs over the targets
and has unit variance. No label is used.

- v is the variance of the regulator's log2 expression: a level that hardly varies cannot set the
  activity.
- A target's prior weight is its signed number of references, times the root of its standard
  deviation over its number of regulators. In n samples, w is that times 1 + r n / (n + n₀) / r₀,
  where r is the target's correlation with the regulator's other readings. No sign is reversed.
- Errors and p-values come from decoys: regulons of other genes, which are learned in the same way.
"""

import math
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack
from scipy.special import ndtri

from pertinfer.activity.factors import LEAST_TARGETS, Factors
from pertinfer.activity.scores import Matrix, Scores, Standardiser
from pertinfer.preprocess.matrices import Floats, leading_components
from pertinfer.stats.permutations import empirical_p
from pertinfer.threads import blocks

# While learning, the leading principal components are scaled down to the next one. They are
# subtypes and cell mixtures, which all genes follow. Each takes four samples.
DAMPED_COMPONENTS, SAMPLES_PER_COMPONENT = 20, 4
# r₀: this correlation doubles a weight, and its negative all but removes it.
DOUBLING_CORRELATION = 0.2
# n₀: with this many samples, half of a correlation is believed.
HALF_LEARNED_SAMPLES = 50
# The least number of decoy regulons.
DECOYS = 500
# Fewer regulons are no fair sample of targets, so their decoys are drawn from all genes.
LEAST_FOR_OWN_DECOYS = 10
# At this two-sided p-value, the decoys' tail must be no heavier than a normal distribution's.
TAIL = 0.001
EDGES_PER_BLOCK = 512
TINY = np.float32(1e-12)


class Learner:
    """Fits priors to one cohort's scores. Footprints come with fitted weights, which they keep."""

    def __init__(
        self, scores: Scores, standardiser: Standardiser, are_regulons: bool, seed: int
    ) -> None:
        self.scores, self.standardiser, self.are_regulons = scores, standardiser, are_regulons
        self._seed = seed

    def fit(self, edges: pd.DataFrame) -> Factors | None:
        """Fit the table of `read_prior`. Factors with too few measured targets are left out."""
        genes, rng = pd.Index(self.scores.genes), np.random.default_rng(self._seed)
        are_regulons = self.are_regulons
        weights = edges["weight"] * edges["references"]
        if are_regulons:
            weights /= np.sqrt(edges.groupby("target")["source"].transform("size"))
        edges = edges.assign(weight=weights, row=genes.get_indexer(edges["target"]))
        edges = edges[(edges["row"] >= 0) & ~(are_regulons & (edges["source"] == edges["target"]))]
        edges = edges[edges.groupby("source")["row"].transform("size") >= LEAST_TARGETS]
        if edges.empty:
            return None
        factors, names = pd.factorize(edges["source"], sort=True)
        entries = edges["weight"].to_numpy(np.float32), (factors, edges["row"].to_numpy())
        prior = csr_matrix(entries, (len(names), len(genes)))
        own_rows = genes.get_indexer(names) if are_regulons else np.full(len(names), -1)

        learned, own_weights = self._learn(prior, own_rows), self._own_weights(own_rows)
        chance, support = self._against_decoys(prior, own_rows, learned, _decoys(prior, rng))
        # Sums get unit variance: in a cohort as it is found, and in contrasts as it is by chance.
        if self.standardiser.is_contrast:
            unit, scale = chance**-0.5, (1 + own_weights**2) ** -0.5
        else:
            summed = learned @ self.scores.targets
            unit = _mean_squares(summed) ** -0.5
            own = own_weights[:, None] * self.scores.own[own_rows]
            scale = _mean_squares(unit[:, None] * summed + own) ** -0.5
        return Factors(
            names.tolist(),
            learned.indptr,
            learned.indices,
            _scaled(learned, unit * scale).data,
            np.sign(prior.data).astype(np.int8),
            own_rows,
            (own_weights * scale).astype(np.float32),
            (own_weights / (1 + own_weights)).astype(np.float32),
            chance * (unit * scale) ** 2,
            support,
        )

    @cached_property
    def _damped(self) -> tuple[Matrix, Matrix]:
        """The scores as targets and as own mRNAs, with damped components and unit rows."""
        targets, own = self.scores.targets, self.scores.own
        rank = min(DAMPED_COMPONENTS, min(targets.shape) // SAMPLES_PER_COMPONENT)
        leading = leading_components(targets, rank + 5).T @ targets
        _, sizes, directions = np.linalg.svd(leading, full_matrices=False)
        cuts = (1 - sizes[rank] / (sizes[:rank] + TINY))[:, None] * directions[:rank]
        first, second = (
            _unit_rows(part - part @ directions[:rank].T @ cuts) for part in (targets, own)
        )
        return first, second

    def _own_weights(self, rows: NDArray[np.intp]) -> Matrix:
        """The weight v of each own mRNA; zero at row -1, where it is not measured."""
        return self.standardiser.deviations[rows] ** 2 * (rows >= 0)

    def _learn(self, prior: csr_matrix, own_rows: NDArray[np.intp]) -> csr_matrix:
        """The weights w, as factors by genes with rows of unit length."""
        if not self.are_regulons:
            return _normalised(prior)
        weights = prior.copy()
        weights.data *= np.sqrt(self.standardiser.deviations[prior.indices])
        weights = _normalised(weights)
        targets, own = self._damped
        factors = np.repeat(np.arange(prior.shape[0]), np.diff(prior.indptr))
        summed = weights @ targets
        lengths = np.linalg.norm(summed, axis=1) + TINY
        total = summed / lengths[:, None] + self._own_weights(own_rows)[:, None] * own[own_rows]
        products = _pair_products(total, factors, targets, prior.indices)
        # A target's agreement with itself is no evidence.
        products -= weights.data / lengths[factors]
        correlations = products / (np.linalg.norm(total, axis=1) + TINY)[factors]
        believed = targets.shape[1] / (targets.shape[1] + HALF_LEARNED_SAMPLES)
        gains = 1 + believed * np.sign(prior.data) * correlations / DOUBLING_CORRELATION
        weights.data *= np.maximum(gains, 0.01)
        return _normalised(weights)

    def _against_decoys(
        self, prior: csr_matrix, own_rows: NDArray[np.intp], learned: csr_matrix, decoys: csr_matrix
    ) -> tuple[Floats, Floats]:
        """Per factor: the variance of its targets' sum by chance, and the p-value of its support.

        Decoys are learned like the prior, so they carry co-expression and what learning adds to
        it. The variance is raised until their tails are no heavier than a normal's.
        """
        weights = self._learn(decoys, np.resize(own_rows, decoys.shape[0]))
        summed, sizes = weights @ self.scores.targets / self.scores.noise(), _log_sizes(weights)
        # The more genes share the weight, the more their co-expression adds.
        level, slope = _line(sizes, _mean_squares(summed))
        level, slope = max(level, 0.5), max(slope, 0)
        tail = np.quantile(np.abs(summed) / np.sqrt(level + slope * sizes)[:, None], 1 - TAIL)
        heaviness = max(float(tail / -ndtri(TAIL / 2)), 1) ** 2
        (sizes, found), (own_sizes, own) = self._coherence(decoys), self._coherence(prior)
        slope_by_size = _line(sizes, found)[1]
        p_values = empirical_p(own - slope_by_size * own_sizes, found - slope_by_size * sizes)
        return heaviness * (level + slope * _log_sizes(learned)), p_values

    def _coherence(self, prior: csr_matrix) -> tuple[Floats, Floats]:
        """Per factor: its log size, and the log variance of its targets' sum by the prior."""
        weights = _normalised(prior)
        return _log_sizes(weights), np.log(_mean_squares(weights @ self._damped[0]))


def _decoys(prior: csr_matrix, rng: np.random.Generator) -> csr_matrix:
    """Copies of the prior, stacked, with its targets shuffled among its edges or all genes."""
    shuffled = (
        rng.permutation(prior.indices)
        if prior.shape[0] >= LEAST_FOR_OWN_DECOYS
        else rng.permutation(prior.shape[1])[prior.indices]
        for _ in range(math.ceil(DECOYS / prior.shape[0]))
    )
    return vstack(
        [csr_matrix((prior.data, genes, prior.indptr), prior.shape) for genes in shuffled]
    )


def _mean_squares(values: Floats) -> Floats:
    return np.square(values).mean(axis=1) + TINY


def _line(x: Floats, y: Floats) -> Floats:
    """The intercept and slope of y on x, by least squares."""
    return np.linalg.lstsq(np.column_stack([np.ones_like(x), x]), y, rcond=None)[0]


def _unit_rows(values: Matrix) -> Matrix:
    return values / (np.linalg.norm(values, axis=1, keepdims=True) + TINY)


def _scaled(weights: csr_matrix, factors: Floats) -> csr_matrix:
    data = weights.data * np.repeat(factors, np.diff(weights.indptr)).astype(np.float32)
    return csr_matrix((data, weights.indices, weights.indptr), weights.shape)


def _row_sums(weights: csr_matrix, data: Floats) -> Floats:
    return np.add.reduceat(data, weights.indptr[:-1])


def _normalised(weights: csr_matrix) -> csr_matrix:
    return _scaled(weights, _row_sums(weights, weights.data**2) ** -0.5)


def _log_sizes(weights: csr_matrix) -> Floats:
    """The logarithm of the number of targets that effectively share a row's weight."""
    return -np.log(_row_sums(weights, weights.data**4))


def _pair_products(
    left: Matrix, of_left: NDArray[np.integer], right: Matrix, of_right: NDArray[np.integer]
) -> Matrix:
    products = np.empty(len(of_left), dtype=np.float32)
    for part in blocks(len(products), EDGES_PER_BLOCK):
        products[part] = np.einsum("es,es->e", left[of_left[part]], right[of_right[part]])
    return products
