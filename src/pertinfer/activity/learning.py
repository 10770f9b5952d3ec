"""Learn from a cohort how far each target, and a regulator's own mRNA, report its activity.

Each regulator is a hidden factor, of which its targets and its own mRNA are noisy readings. The
prior gives a reading's sign and expected weight. The cohort raises the weight of one that agrees
with the others, and lowers it, at most to zero, if it does not. No label is used.
"""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import ndtri

from pertinfer.activity.factors import LEAST_TARGETS, Factors
from pertinfer.activity.scores import Matrix, Scores, Standardiser
from pertinfer.preprocess.matrices import Floats, leading_components
from pertinfer.progress import with_progress
from pertinfer.stats.permutations import empirical_p
from pertinfer.threads import blocks

# Powers in an edge's prior weight: of its references, of its target's number of regulators, and of
# its target's standard deviation.
BY_REFERENCES, BY_REGULATORS, BY_DEVIATION = 1.0, -0.5, 0.5
# While learning, this many leading components are cut down to the next. They are subtypes and
# cell mixtures, which all genes follow.
DAMPED_COMPONENTS, SAMPLES_PER_COMPONENT = 20, 4
ROUNDS = 3
DOUBLING_CORRELATION = 0.2  # with the other readings: it doubles a weight, and its negative ends it
HALF_LEARNED_SAMPLES = 50  # with this many, half of a correlation is believed
# The weight of a regulator's own mRNA, beside 1 for all its targets, grows with this power of its
# standard deviation in log2 units: a level that hardly varies cannot set the activity.
OWN_POWER, OWN_AGREEMENT, MOST_OWN_WEIGHT = 3, 0.5, 10.0
DECOY_EDGES, LEAST_DECOYS, MOST_DECOY_SETS, LEAST_FOR_OWN_DECOYS = 20_000, 100, 100, 10
TAILS = np.array([0.05, 0.01, 0.001])
EDGES_PER_BLOCK = 512
TINY = np.float32(1e-12)


class Edges(NamedTuple):
    """Factors by genes, and per factor the row of its own mRNA, or -1."""

    prior: csr_matrix
    own_rows: NDArray[np.intp]


class Learner:
    """One cohort's scores. Only regulons are learned: footprints come with fitted weights."""

    def __init__(
        self, scores: Scores, standardiser: Standardiser, are_regulons: bool, seed: int
    ) -> None:
        self.scores, self.standardiser, self.are_regulons = scores, standardiser, are_regulons
        self.count = scores.targets.shape[1]
        self.belief = self.count / (self.count + HALF_LEARNED_SAMPLES)
        self._seed = seed

    def fit(self, edges: pd.DataFrame) -> Factors | None:
        """From `read_prior`'s table. Factors with too few measured targets are left out."""
        genes, rng = pd.Index(self.scores.genes), np.random.default_rng(self._seed)
        are_regulons = self.are_regulons
        weights = edges["weight"] * edges["references"] ** BY_REFERENCES
        if are_regulons:
            weights *= edges.groupby("target")["source"].transform("size") ** BY_REGULATORS
        edges = edges.assign(weight=weights, row=genes.get_indexer(edges["target"]))
        edges = edges[(edges["row"] >= 0) & ~(are_regulons & (edges["source"] == edges["target"]))]
        edges = edges[edges.groupby("source")["row"].transform("size") >= LEAST_TARGETS]
        if edges.empty:
            return None
        factors, names = pd.factorize(edges["source"], sort=True)
        entries = edges["weight"].to_numpy(np.float32), (factors, edges["row"].to_numpy())
        prior = csr_matrix(entries, (len(names), len(genes)))
        own_rows = genes.get_indexer(names) if are_regulons else np.full(len(names), -1)

        learned, own_weights = self._learn(Edges(prior, own_rows))
        # The stricter of two kinds of decoy counts. A few gene sets are no fair sample of targets.
        kinds = (False, True) if len(names) >= LEAST_FOR_OWN_DECOYS else (False,)
        tests = [
            self._against_decoys(Edges(prior, own_rows), learned, _decoys(prior, kind, rng))
            for kind in kinds
        ]
        chance, support = np.max(tests, axis=0)
        summed = learned @ self.scores.targets
        # The targets' sum gets unit variance: in a cohort as found, and in contrasts as by chance.
        unit = 1 / np.sqrt(
            chance if self.standardiser.is_contrast else self._variances(summed, chance)
        )
        total = unit[:, None] * summed + own_weights[:, None] * self.scores.own[own_rows]
        expected = 1 + own_weights**2
        scale = 1 / np.sqrt(
            expected if self.standardiser.is_contrast else self._variances(total, expected)
        )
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

    def _variances(self, values: Floats, expected: Floats) -> Floats:
        """A few samples' worth of what is expected steadies them."""
        return (np.square(values).sum(axis=1) + 3 * expected) / (self.count + 3)

    @cached_property
    def _damped(self) -> tuple[Matrix, Matrix]:
        """The targets' scores and the own ones, with rows of unit length."""
        targets, own = self.scores.targets, self.scores.own
        rank = min(DAMPED_COMPONENTS, min(targets.shape) // SAMPLES_PER_COMPONENT)
        leading = leading_components(targets, rank + 5).T @ targets
        _, sizes, directions = np.linalg.svd(leading, full_matrices=False)
        cuts = (1 - sizes[rank] / (sizes[:rank] + TINY))[:, None] * directions[:rank]
        first, second = (
            _unit_rows(part - part @ directions[:rank].T @ cuts) for part in (targets, own)
        )
        return first, second

    def _learn(self, edges: Edges) -> tuple[csr_matrix, Floats]:
        """The targets' weights, in rows of unit length, and the weights of own mRNAs."""
        if not self.are_regulons:
            return _normalised(edges.prior), np.zeros(len(edges.own_rows), np.float32)
        targets, own = self._damped[0], self._damped[1][edges.own_rows]
        deviations, prior = self.standardiser.deviations, edges.prior.copy()
        prior.data *= deviations[prior.indices] ** BY_DEVIATION
        prior = _normalised(prior)
        factors = np.repeat(np.arange(prior.shape[0]), np.diff(prior.indptr))
        own_weights = self._own_weights(prior, edges.own_rows, own)
        weights = prior.copy()
        for _ in range(ROUNDS):
            summed = weights @ targets
            lengths = np.linalg.norm(summed, axis=1) + TINY
            total = summed / lengths[:, None] + own_weights[:, None] * own
            products = _pair_products(total, factors, targets, prior.indices)
            # A target's agreement with itself is no evidence.
            products -= weights.data / lengths[factors]
            agreement = (
                np.sign(prior.data) * products / (np.linalg.norm(total, axis=1) + TINY)[factors]
            )
            weights.data = prior.data * np.maximum(
                1 + self.belief * agreement / DOUBLING_CORRELATION, 0.01
            )
        return _normalised(weights), own_weights

    def _own_weights(self, prior: csr_matrix, rows: NDArray[np.intp], own: Matrix) -> Matrix:
        """More if it varies much or agrees with the targets; less if those agree well."""
        agreement = (_unit_rows(prior @ self._damped[0]) * own).sum(axis=1).clip(0)
        weights = (
            self.standardiser.deviations[rows] ** OWN_POWER
            + OWN_AGREEMENT * self.belief * agreement
        )
        if not self.standardiser.is_contrast:
            together = np.square(_flattened(prior) @ self.scores.targets).mean(axis=1)
            weights *= 2 / np.sqrt(1 + self.belief * (together.clip(2) - 2) + 3 * (1 - self.belief))
        return (weights.clip(0, MOST_OWN_WEIGHT) * (rows >= 0)).astype(np.float32)

    def _against_decoys(
        self, edges: Edges, learned: csr_matrix, sets: Iterable[csr_matrix]
    ) -> tuple[Floats, Floats]:
        """Per factor: the variance of its targets' sum by chance, and the p-value of its support.

        Decoys are learned like the prior, so they carry co-expression and what learning adds to
        it. The variance is raised until their tails are no heavier than a normal's.
        """
        sums, spreads, coherences = [], [], []
        for decoys in sets:
            weights = self._learn(Edges(decoys, edges.own_rows))[0]
            sums.append(weights @ self.scores.targets / self.scores.noise())
            spreads.append(_spread(weights))
            coherences.append(self._coherence(decoys))
        summed, spread = np.vstack(sums), np.concatenate(spreads)
        # The more genes share the weight, the more their co-expression adds.
        level, slope = _line(spread, np.square(summed).mean(axis=1))
        level, slope = max(level, 0.5), max(slope, 0)
        tails = np.quantile(np.abs(summed) / np.sqrt(level + slope * spread)[:, None], 1 - TAILS)
        heaviness = max(float((tails / -ndtri(TAILS / 2)).max()), 1) ** 2
        (sizes, found), (own_sizes, own) = np.hstack(coherences), self._coherence(edges.prior)
        slope_by_size = _line(sizes, found)[1]
        p_values = empirical_p(own - slope_by_size * own_sizes, found - slope_by_size * sizes)
        return heaviness * (level + slope * _spread(learned)), p_values

    def _coherence(self, prior: csr_matrix) -> Floats:
        """Per factor: its size, and the log variance of its targets' sum by the prior's signs."""
        weights = _flattened(prior)
        return np.stack(
            [_spread(weights), np.log(np.square(weights @ self._damped[0]).sum(axis=1) + TINY)]
        )


def _decoys(
    prior: csr_matrix, among_targets: bool, rng: np.random.Generator
) -> Iterator[csr_matrix]:
    """The prior with other targets: any genes, or those of its other edges."""
    wanted = max(DECOY_EDGES / prior.nnz, LEAST_DECOYS / prior.shape[0])
    sets = min(math.ceil(wanted), MOST_DECOY_SETS)
    for _ in with_progress(range(sets), sets, "Decoys"):
        genes = (
            rng.permutation(prior.indices)
            if among_targets
            else rng.permutation(prior.shape[1])[prior.indices]
        )
        yield csr_matrix((prior.data, genes, prior.indptr), prior.shape)


def _line(x: Floats, y: Floats) -> Floats:
    """Intercept and slope."""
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


def _flattened(weights: csr_matrix) -> csr_matrix:
    """The weights' roots, so that a few heavy edges do not speak for a whole regulon."""
    data = np.sign(weights.data) * np.sqrt(np.abs(weights.data))
    return _normalised(csr_matrix((data, weights.indices, weights.indptr), weights.shape))


def _spread(weights: csr_matrix) -> Floats:
    """The logarithm of the number of targets that effectively share a row's weight."""
    return -np.log(_row_sums(weights, weights.data**4))


def _pair_products(
    left: Matrix, of_left: NDArray[np.integer], right: Matrix, of_right: NDArray[np.integer]
) -> Matrix:
    products = np.empty(len(of_left), dtype=np.float32)
    for part in blocks(len(products), EDGES_PER_BLOCK):
        products[part] = np.einsum("es,es->e", left[of_left[part]], right[of_right[part]])
    return products
