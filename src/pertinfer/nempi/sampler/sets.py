"""Moves on each sample's set of direct perturbations, and on which node is which gene.

A set is a list of independent draws from the nodes' frequencies, of random length. Nodes carry
names: those below the number of P-genes are P-genes, the others are hidden genes.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pertinfer.data.schema import stored
from pertinfer.kernels import inlined, kernel, reordering_kernel
from pertinfer.nempi.network.closure import Network
from pertinfer.nempi.network.draws import decay, log_add
from pertinfer.nempi.sampler.labelling import EMPTY, HIDDEN_ONLY, KNOWN, P_GENE, Flags, LabelTerms
from pertinfer.nempi.sums import Matrix, Places

_LANES = 64  # samples that `draw_sets` takes side by side, as the elements of its vectors


class Sets(NamedTuple):
    # Samples by slots, of which the first `sizes` hold nodes.
    members: Places
    sizes: Places


@stored("sampler_nodes", "phi names log_frequencies log_sizes")
class Nodes(NamedTuple):
    """All that a sample's set depends on, besides its values and labels."""

    phi: Network
    names: Places
    log_frequencies: Matrix
    log_sizes: Matrix


class Means(NamedTuple):
    """P-genes by samples: running sums of the probabilities of Γ and Ω."""

    gamma: Matrix
    omega: Matrix


@kernel
def expand(sets: Sets, phi: Network) -> tuple[Flags, Flags]:
    """Samples by nodes: perturbed directly, and perturbed at all."""
    members, sizes = sets
    direct = np.zeros((len(sizes), len(phi)), dtype=np.bool_)
    perturbed = np.zeros((len(sizes), len(phi)), dtype=np.bool_)
    for sample in range(len(sizes)):
        for slot in range(sizes[sample]):
            member = members[sample, slot]
            direct[sample, member] = True
            for node in range(len(phi)):
                perturbed[sample, node] |= phi[member, node]
    return direct, perturbed


@inlined
def _label_fit(terms: LabelTerms, sample: int, size: int, known: int, bonus: float) -> float:
    """The log-likelihood of a sample's labels, if its set holds `known` different P-genes."""
    kind = terms.kinds[sample]
    fit = terms.log_kinds[KNOWN if known else HIDDEN_ONLY if size else EMPTY, kind]
    if kind == P_GENE and known:
        right = terms.base[sample] + bonus + terms.by_count[known] - terms.by_chance[sample]
        fit += log_add(terms.log_wrong, right)
    return terms.strengths[sample] * fit


@inlined
def _shorten(members: Places, sample: int, size: int, parity: int, uniform: float) -> int:
    """Move a random member to the end, and return the length of the part that this step keeps."""
    if size > 0:
        slot, last = int(uniform * size), members[sample, size - 1]
        members[sample, size - 1], members[sample, slot] = members[sample, slot], last
        size -= (size + parity) % 2
    return size


@inlined
def _add_rows(sums: Matrix, to: Places, rows: Matrix, of: Places) -> None:
    """For each pair, add the row `of` to the sum `to`."""
    for pair in range(len(to)):
        target, source = to[pair], of[pair]
        for lane in range(sums.shape[1]):
            sums[target, lane] += rows[source, lane]


@inlined
def _normalise(weights: Matrix, scratch: Matrix) -> None:
    """Turn each column of log weights into probabilities."""
    for lane in range(weights.shape[1]):
        scratch[0, lane], scratch[1, lane] = weights[-1, lane], 0.0
    for row in range(len(weights)):
        for lane in range(weights.shape[1]):
            top = scratch[0, lane]
            scratch[0, lane] = weights[row, lane] if weights[row, lane] > top else top
    for row in range(len(weights)):
        for lane in range(weights.shape[1]):
            weights[row, lane] = decay(scratch[0, lane] - weights[row, lane])
            scratch[1, lane] += weights[row, lane]
    for row in range(len(weights)):
        for lane in range(weights.shape[1]):
            weights[row, lane] /= scratch[1, lane]


@reordering_kernel
def draw_sets(
    sets: Sets, nodes: Nodes, evidence: Matrix, terms: LabelTerms, uniforms: Matrix, means: Means
) -> None:
    """Two Gibbs steps per sample, whose probabilities are added to `means` unless that is empty.

    The first step chooses among lists of length 0 and 1, or 2 and 3, and so on, that differ in
    their last entry; the second among those of length 1 and 2, or 3 and 4.

    evidence: samples by nodes, the log-likelihood ratio of the node being perturbed.
    uniforms: samples by 4.
    """
    members, sizes = sets
    phi, names, log_frequencies, log_sizes = nodes
    bonuses, (gamma, omega) = terms.bonus, means
    count, p_genes, slots = len(phi), bonuses.shape[1], members.shape[1]
    (above, below), places = np.nonzero(phi), np.empty(count, np.intp)
    for node in range(count):
        places[names[node]] = node
    # Nodes by lanes. The last row of the weights is for adding no node.
    shape = count, _LANES
    own, held, covered, gains = np.zeros(shape), np.zeros(shape), np.zeros(shape), np.zeros(shape)
    weights = np.zeros((count + 1, _LANES))
    same, unreported, scratch = np.zeros(_LANES), np.zeros(_LANES), np.zeros((2, _LANES))
    for first in range(0, len(sizes), _LANES):
        width = min(_LANES, len(sizes) - first)
        for lane in range(width):
            for node in range(count):
                own[node, lane] = evidence[first + lane, node]
        for parity in range(2):
            for table in (held, covered, weights):
                table.fill(0.0)
            for lane in range(width):
                sample = first + lane
                size = _shorten(
                    members, sample, sizes[sample], parity, uniforms[sample, 2 * parity]
                )
                sizes[sample], known, bonus = size, 0, 0.0
                for slot in range(size):
                    member = members[sample, slot]
                    if names[member] < p_genes and not held[member, lane]:
                        known, bonus = known + 1, bonus + bonuses[sample, names[member]]
                    held[member, lane] = 1.0
                same[lane] = unreported[lane] = -np.inf
                if parity <= size < slots:
                    stay = _label_fit(terms, sample, size, known, bonus)
                    weights[count, lane] = stay + log_sizes[size] - log_sizes[size + 1]
                    same[lane] = _label_fit(terms, sample, size + 1, known, bonus)
                    unreported[lane] = _label_fit(terms, sample, size + 1, known + 1, bonus)
                    for name in range(p_genes if terms.kinds[sample] == P_GENE else 0):
                        more, node = bonuses[sample, name], places[name]
                        if more != 0 and not held[node, lane]:
                            fit = _label_fit(terms, sample, size + 1, known + 1, bonus + more)
                            weights[node, lane] = fit - unreported[lane]

            _add_rows(covered, below, held, above)
            for node in range(count):
                is_p_gene, prior = names[node] < p_genes, log_frequencies[node]
                for lane in range(_LANES):
                    is_new = is_p_gene & (held[node, lane] == 0)
                    weights[node, lane] += prior + (unreported[lane] if is_new else same[lane])
                    gains[node, lane] = own[node, lane] * (covered[node, lane] == 0)
            _add_rows(weights, above, gains, below)
            _normalise(weights, scratch)

            left, added = scratch[0], scratch[1]
            for lane in range(width):
                left[lane] = uniforms[first + lane, 2 * parity + 1] - weights[count, lane]
                added[lane] = -1
            for node in range(count):
                for lane in range(_LANES):
                    is_reached = (left[lane] >= 0) & (weights[node, lane] > 0)
                    added[lane] = node if is_reached else added[lane]
                    left[lane] -= weights[node, lane]
            for lane in range(width):
                if added[lane] >= 0:
                    members[first + lane, sizes[first + lane]] = added[lane]
                    sizes[first + lane] += 1

            if gamma.size:
                _add_rows(covered, below, weights, above)
                for name in range(p_genes):
                    node = places[name]
                    for lane in range(width):
                        column = np.uintp(first + lane)
                        gamma[name, column] += max(held[node, lane], weights[node, lane])
                        omega[name, column] += min(covered[node, lane], 1.0)


@inlined
def _traded(node: int, a: int, b: int) -> int:
    return b if node == a else a if node == b else node


@inlined
def _value_gain(
    sets: Sets, nodes: Nodes, evidence: Matrix, sample: int, a: int, b: int, unshared: Places
) -> float:
    """What a set gains in prior and likelihood of the values if a and b trade places in it.

    unshared: the nodes that only one of the two reaches.
    """
    (members, sizes), phi, log_frequencies, gain = sets, nodes.phi, nodes.log_frequencies, 0.0
    for slot in range(sizes[sample]):
        member = members[sample, slot]
        gain += log_frequencies[_traded(member, a, b)] - log_frequencies[member]
    for node in unshared:
        before = after = False
        for slot in range(sizes[sample]):
            before |= phi[members[sample, slot], node]
            after |= phi[_traded(members[sample, slot], a, b), node]
        gain += evidence[sample, node] * (int(after) - int(before))
    return gain


@inlined
def _traded_fit(sets: Sets, names: Places, terms: LabelTerms, sample: int, a: int, b: int) -> float:
    """The log-likelihood of a sample's labels if a and b trade places in its set."""
    members, size, known, bonus = sets.members, sets.sizes[sample], 0, 0.0
    for slot in range(size):
        name = names[_traded(members[sample, slot], a, b)]
        new = name < terms.bonus.shape[1]
        for earlier in range(slot):
            new &= members[sample, earlier] != members[sample, slot]
        if new:
            known, bonus = known + 1, bonus + terms.bonus[sample, name]
    return _label_fit(terms, sample, size, known, bonus)


@reordering_kernel
def trade_names(
    sets: Sets, nodes: Nodes, evidence: Matrix, terms: LabelTerms, trades: int, rng: Generator
) -> None:
    """Offer a P-gene and another node to trade names, so many times.

    Each sample is free to follow the name or the node. That choice is summed out, so a few labels
    can move a gene to another place in the network.
    """
    members, sizes = sets
    names, p_genes = nodes.names, terms.bonus.shape[1]
    holds = np.zeros((len(names), len(sizes)), dtype=np.bool_)
    fits = np.empty(len(sizes))  # of each sample's labels, as things stand
    for sample in range(len(sizes)):
        fits[sample] = _traded_fit(sets, names, terms, sample, 0, 0)
        for slot in range(sizes[sample]):
            holds[members[sample, slot], sample] = True
    found, values, labels = np.empty_like(sizes), np.empty(len(sizes)), np.empty(len(sizes))
    spare = np.empty_like(names)
    for _ in range(trades):
        gene, a = int(rng.random() * p_genes), 0
        while names[a] != gene:
            a += 1
        b = (a + 1 + int(rng.random() * (len(names) - 1))) % len(names)
        count, ratio, is_hidden = 0, 0.0, names[b] >= p_genes
        for sample in range(len(sizes)):
            found[count] = sample
            matters = is_hidden | (terms.kinds[sample] == P_GENE)
            count += (holds[a, sample] | holds[b, sample]) & matters
        differing = 0
        for node in range(len(names)):
            spare[differing] = node
            differing += nodes.phi[a, node] != nodes.phi[b, node]
        unshared = spare[:differing]
        for entry in range(count):
            sample = found[entry]
            values[entry] = _value_gain(sets, nodes, evidence, sample, a, b, unshared)
            labels[entry] = _traded_fit(sets, names, terms, sample, a, b) - fits[sample]
        for entry in range(count):
            ratio += log_add(labels[entry], values[entry])
            ratio -= log_add(0.0, labels[entry] + values[entry])
        if ratio > math.log(rng.random()):
            names[a], names[b] = names[b], names[a]
            for entry in range(count):
                sample = found[entry]
                if rng.random() * (1.0 + math.exp(labels[entry] - values[entry])) >= 1.0:
                    fits[sample] += labels[entry]
                else:
                    holds[a, sample], holds[b, sample] = holds[b, sample], holds[a, sample]
                    for slot in range(sizes[sample]):
                        members[sample, slot] = _traded(members[sample, slot], a, b)
