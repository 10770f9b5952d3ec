"""Read Ω from each P-gene's own E-genes, where hidden nodes blur its place in the network.

Among many hidden nodes a chain finds which E-genes are on in which sample, but it often leaves a
P-gene on a node with the wrong ancestors. So each E-gene is tried as the P-gene's own, its marker:
the samples that perturb the marker's parent directly should then look like the labelled ones.
"""

from typing import NamedTuple

import numpy as np

from pertinfer.nempi.network.draws import shares_of
from pertinfer.nempi.sampler.chain import Chain, Data
from pertinfer.nempi.sampler.labelling import Flags
from pertinfer.nempi.sampler.noise import Noise
from pertinfer.nempi.sampler.sets import expand
from pertinfer.nempi.sums import Matrix, Places

# The markers' part in Ω; the P-gene's node keeps the rest.
_MARKED_SHARE = 0.75
# The variance of a share of samples with an E-gene on that no number of labels removes.
_MISFIT = 0.03


class State(NamedTuple):
    """A chain at one moment."""

    # Samples by nodes.
    perturbed: Flags
    # Nodes by nodes: how often the column is perturbed where the row is perturbed directly.
    patterns: Matrix
    parents: Places
    noise: Noise


def state_of(chain: Chain) -> State:
    """A node brings those that are never off while it is on, and others as further genes do."""
    direct, perturbed = expand(chain.sets, chain.graph.phi)
    states = perturbed.astype(np.float32)
    counts = states.sum(axis=0)
    follows = np.where(counts[:, None] > 0, states.T @ states == counts[:, None], chain.graph.phi)
    further = 1 - direct.any(axis=1).sum() / max(direct.sum(), 1)
    patterns = np.maximum(follows, further * counts / len(states))
    return State(perturbed, patterns, chain.parents, chain.noise)


def find_markers(data: Data, states: list[State], gamma: Matrix) -> list[Matrix]:
    """Per state, P-genes by nodes: the part of Ω that is read from each node."""
    nodes = len(states[0].patterns)
    effect, baselines, precisions = (
        np.mean([getattr(state.noise, part) for state in states], axis=0)
        for part in ("effect", "baselines", "precisions")
    )
    excess, counts = _labelled_excess(data, baselines, gamma)
    parents = np.array([state.parents for state in states])
    distances = _distances(states, excess / effect, precisions * effect**2)
    trust = counts / (1 + counts * _MISFIT * precisions.mean() * effect**2)
    # The E-genes of a node are misplaced together, so together they count as one.
    per_node = max(np.count_nonzero(parents < nodes) / len(states) / nodes, 1)
    weights = _MARKED_SHARE * shares_of(np.ascontiguousarray(distances * trust / (-2 * per_node)))
    return [weights.T @ (each[:, None] == np.arange(nodes)) for each in parents]


def _labelled_excess(data: Data, baselines: Matrix, gamma: Matrix) -> tuple[Matrix, Matrix]:
    """P-genes by E-genes, the labelled samples' mean above the baseline; and their number.

    A sample counts as far as Γ believes its label.
    """
    values, labels, _ = data
    e_genes = len(baselines)
    excess, counts = np.zeros((labels.p_genes, e_genes)), np.zeros(labels.p_genes)
    for gene in range(labels.p_genes):
        samples = np.unique(labels.samples[labels.genes == gene])
        weights = gamma[gene, samples]
        sums = weights @ values.table[samples]
        seen = weights.sum() - (sums[e_genes:] if len(sums) > e_genes else np.zeros(e_genes))
        np.divide(sums[:e_genes] - seen * baselines, seen, excess[gene], where=seen > 1e-6)
        counts[gene] = seen.mean()
    return excess, counts


def _distances(states: list[State], profiles: Matrix, weights: Matrix) -> Matrix:
    """E-genes by profiles: the weighted squared distance to the mean pattern of its parents.

    It is computed from the products of the nodes' patterns, never E-genes by E-genes.
    """
    roots = np.sqrt(weights)
    patterns = np.vstack([np.pad(state.patterns, (0, 1))[:, state.parents] for state in states])
    patterns, profiles = patterns * roots / len(states), profiles * roots
    step = len(patterns) // len(states)
    rows = np.array([state.parents + place * step for place, state in enumerate(states)])
    products, overlaps = patterns @ patterns.T, patterns @ profiles.T
    distances = sum(products[row, rows].sum(axis=0)[:, None] - 2 * overlaps[row] for row in rows)
    return distances + (profiles**2).sum(axis=1)
