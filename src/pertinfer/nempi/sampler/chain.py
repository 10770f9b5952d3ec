"""One Markov chain on the posterior of the nested effects model (see `estimator`).

A sweep draws each sample's set of perturbed nodes, moves the network with the E-genes' parents
summed out, and then draws those parents. Sweeps alternate in drawing the parameters of the values,
or the labels' error rates and the priors. The first sweeps are annealed: the likelihood is raised
to a power that rises to one.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pertinfer.kernels import kernel, reordering_kernel
from pertinfer.nempi.network import moves
from pertinfer.nempi.network.closure import Network
from pertinfer.nempi.network.draws import choose, log_dirichlet, log_shares, shares_of
from pertinfer.nempi.network.tally import Table, Tally, empty_tally, recount
from pertinfer.nempi.sampler import labelling, noise
from pertinfer.nempi.sampler.labelling import Labels
from pertinfer.nempi.sampler.model import Draw
from pertinfer.nempi.sampler.sets import Means, Nodes, Sets, draw_sets, expand, trade_names
from pertinfer.nempi.sampler.values import Values, sum_by_parent
from pertinfer.nempi.sums import Matrix, Places

# Sets hold up to this many genes, or as many as any sample has labels.
_LARGEST_SET = 4
_NO_MEANS = Means(np.empty((0, 0)), np.empty((0, 0)))
# Annealing limits the log-likelihood ratio that a typical node can expect from one sample.
_FIRST_LIMIT, _LAST_LIMIT = 0.5, 8.0
# It starts with these log odds for each ancestor of a hidden node. Those of a P-gene are favoured
# as much in some chains, and disfavoured in the others.
_ANCESTOR_BONUS = 1.0
# It starts with these against each further gene in a set, lest large sets stand in for edges.
_SIZE_PENALTY = 20.0
# Among hidden nodes, further log odds against a labelled sample leaving its P-gene, and against
# an unlabelled one joining, hold until the rates are learned. Else P-genes drift to any cluster.
_LEAVING, _JOINING = 8.0, 4.0
_SWEEPS_BETWEEN_MOVES = 5  # of P-genes to hidden nodes that have their effects
_FIRST_SET_SWEEPS = 4  # in which samples that are new to a chain find their sets
_TRADES_PER_GENE = 2  # offers in each sweep to trade names with another node
_FIRST_ATTACHED_ODDS = 2.0  # the log odds that an E-gene has a parent, until they are learned
_LEAST_VARIANCE = 1e-12


class Data(NamedTuple):
    values: Values
    labels: Labels
    network: Network | None


class Chain:
    """The unknowns, for the P-genes and `hidden` further nodes."""

    def __init__(self, data: Data, hidden: int, rng: Generator) -> None:
        self.data, self.rng = data, rng
        p_genes = data.labels.p_genes
        self.size = size = p_genes + hidden
        self.graph = moves.empty_graph(size, rng)
        if data.network is not None:
            self.graph.phi[:p_genes, :p_genes] = data.network
        self.sets = _labelled_sets(data.labels, hidden, rng)
        slots = self.sets.members.shape[1]
        # Dirichlet counts for the length of a set: two for length one, falling on either side.
        self.size_prior = 2.0 ** (1 - 1.5 * np.abs(np.arange(slots + 1) - 1))
        even = np.full(size, -np.log(size))
        log_sizes = np.log(self.size_prior / self.size_prior.sum())
        self.nodes = Nodes(self.graph.phi, np.arange(size), even, log_sizes)
        self.rates = labelling.first_rates(data.labels)
        if hidden:
            self.rates = _anchored(self.rates)
        self.terms = labelling.terms_of(data.labels, self.rates, slots)
        self.sweeps = 0
        self.noise = noise.first_noise(data.values)
        self.parent_prior = even + _FIRST_ATTACHED_ODDS
        self.tally = empty_tally(data.values.table, size)
        self.power, self.ancestor_bonus = 1.0, np.zeros(size)
        self.log_likelihood = -np.inf
        self._attach_by_labels()

    def _attach_by_labels(self) -> None:
        """Draw parents from how each node's first samples differ from the average sample."""
        values = self.data.values
        recount(self.tally, values.table, expand(self.sets, self.graph.phi)[1])
        slope, zeros = self.noise.effect * self.noise.precisions, np.zeros_like(values.totals)
        levels = values.totals / np.maximum(values.counts, 1) + self.noise.effect / 2
        score = moves.Score(slope, -slope * levels, zeros, zeros, self.parent_prior)
        self.shares = shares_of(moves.parent_odds(self.tally, score)[:-1])
        self.parents = choose(self.shares, self.rng)

    def anneal(self, sweeps: int) -> list[float]:
        """Run while the limit on the evidence rises, and return the log-likelihoods."""
        trace: list[float] = []
        log_sizes = self.nodes.log_sizes
        further = np.maximum(np.arange(len(log_sizes)) - 1, 0)
        bonuses, p_genes = np.zeros(self.size), self.data.labels.p_genes
        if self.size > p_genes:
            bonuses[:p_genes], bonuses[p_genes:] = self.rng.choice([-1, 1], p_genes), 1
        for done in np.linspace(0, 1, sweeps):
            limit = _FIRST_LIMIT * (_LAST_LIMIT / _FIRST_LIMIT) ** done
            attached = self.parents < self.size
            signal = self.noise.effect**2 * self.noise.precisions[attached].sum() / (2 * self.size)
            self.power = limit / max(signal, limit)
            self.ancestor_bonus = (
                _ANCESTOR_BONUS * bonuses[self.nodes.names] * min(1, 2 * (1 - done))
            )
            if done > 0.5 and (len(trace) + 1) % _SWEEPS_BETWEEN_MOVES == 0:
                self._move_to_equivalents()
            penalties = _SIZE_PENALTY * (1 - done) * further
            self.nodes = self.nodes._replace(log_sizes=log_sizes - penalties)
            self.sweep(learn=False)
            trace.append(self.log_likelihood)
        self.power = 1.0
        return trace

    def settle(self, sweeps: int) -> list[float]:
        """Run, and return the log-likelihoods."""
        trace = []
        for _ in range(sweeps):
            self.sweep()
            trace.append(self.log_likelihood)
        return trace

    def continued_on(self, data: Data) -> "Chain":
        """A chain on more samples that starts with what this one has learned."""
        chain = Chain(data, self.size - data.labels.p_genes, self.rng)
        # Samples that this chain has not seen may have more labels than its sets can hold.
        more = len(chain.size_prior) - len(self.size_prior)
        log_sizes = np.pad(self.nodes.log_sizes, (0, more), mode="edge")
        chain.nodes = self.nodes._replace(log_sizes=log_sizes)
        chain.graph, chain.noise = self.graph, self.noise
        chain.rates = labelling.first_rates(data.labels)._replace(log_kinds=self.rates.log_kinds)
        chain.terms = labelling.terms_of(data.labels, chain.rates, len(log_sizes) - 1)
        chain.parents, chain.parent_prior = self.parents, self.parent_prior
        chain.sets.members[:] = np.argsort(self.nodes.names)[chain.sets.members]
        evidence = sum_by_parent(data.values.table, *self.used, self.size)
        for _ in range(_FIRST_SET_SWEEPS):
            uniforms = self.rng.random((len(evidence), 4))
            draw_sets(chain.sets, chain.nodes, evidence, chain.terms, uniforms, _NO_MEANS)
        recount(chain.tally, data.values.table, expand(chain.sets, chain.graph.phi)[1])
        return chain

    def _move_to_equivalents(self) -> None:
        """Move P-genes down to hidden nodes that have nearly all of their effects."""
        phi, names, _, _ = self.nodes
        p_genes, members = self.data.labels.p_genes, self.sets.members
        own = np.bincount(self.parents, minlength=self.size + 1)[:-1]
        effects, few = phi @ own, own.mean() / 2
        for node in np.flatnonzero(names < p_genes):
            alike = (
                phi[node] & (names >= p_genes) & (effects > effects[node] - few) & (own > own[node])
            )
            if alike.any():
                chosen = np.where(alike, own, -1).argmax()
                names[[node, chosen]] = names[[chosen, node]]
                members[members == node] = chosen

    def sweep(self, means: Means = _NO_MEANS, *, learn: bool = True) -> None:
        """Draw every unknown once. The priors stay as they are unless `learn`."""
        values, labels, network = self.data
        rng, slots = self.rng, self.sets.members.shape[1]
        terms, evidence = self.terms, self._evidence()
        self.sweeps += 1
        if network is None and self.size > 1:
            trades = _TRADES_PER_GENE * labels.p_genes
            trade_names(self.sets, self.nodes, evidence, terms, trades, rng)
        draw_sets(self.sets, self.nodes, evidence, terms, rng.random((len(evidence), 4)), means)
        direct, perturbed = expand(self.sets, self.graph.phi)
        recount(self.tally, values.table, perturbed)

        score = noise.score_of(values, self.noise, self.parent_prior, self.power)
        if network is None:
            carriers = moves.Carriers(*self.sets, direct)
            odds = moves.move_network(
                self.graph, carriers, (values.table, self.tally), score, rng, self.ancestor_bonus
            )
        else:
            odds = moves.parent_odds(self.tally, score)
        self.shares = shares_of(odds)
        self.parents = choose(self.shares, rng)
        if self.sweeps % 2:
            self.noise, self.log_likelihood = noise.draw_noise(
                values, self.tally, self.parents, self.noise, rng
            )
        elif learn:
            by_name = direct.take(self.nodes.names.argsort(), axis=1)
            self.rates = labelling.draw_rates(labels, self.rates, terms, by_name, rng)
            self.terms = labelling.terms_of(labels, self.rates, slots)
            frequencies, lengths, self.parent_prior = _draw_priors(
                self.sets, self.parents, self.size, self.size_prior, rng
            )
            self.nodes = Nodes(self.nodes.phi, self.nodes.names, frequencies, lengths)

    def _evidence(self) -> Matrix:
        """Samples by nodes: log-likelihood ratios, discounted where E-genes share their noise."""
        table, (effect, _, _, baselines, precisions) = self.data.values.table, self.noise
        slopes = effect * precisions
        offsets = -slopes * (baselines + effect / 2)
        evidence = sum_by_parent(table, self.parents, slopes, offsets, self.size)
        inflation = _inflation(evidence, self.tally, self.parents, effect * slopes, table)
        discount = np.minimum(self.power, 1 / inflation)
        self.used = self.parents, slopes * discount[self.parents], offsets * discount[self.parents]
        return evidence * discount[:-1]

    def draw(self) -> Draw:
        """What is needed to classify new samples with the present state."""
        self._evidence()
        markers = np.zeros((self.data.labels.p_genes, self.size))
        return Draw(*self.used, Nodes._make(part.copy() for part in self.nodes), markers)


@kernel
def _draw_priors(
    sets: Sets, parents: Places, nodes: int, size_prior: Matrix, rng: Generator
) -> tuple[Matrix, Matrix, Matrix]:
    """The log frequencies of nodes and lengths in the sets, and of each parent against none."""
    drawn, lengths, children = np.zeros(nodes), size_prior.copy(), np.zeros(nodes + 1)
    for sample, size in enumerate(sets.sizes):
        lengths[size] += 1
        for slot in range(size):
            drawn[sets.members[sample, slot]] += 1
    for parent in parents:
        children[parent] += 1
    attached = rng.standard_gamma(1 + len(parents) - children[-1])
    odds = math.log(attached / rng.standard_gamma(1 + children[-1]))
    return (
        log_shares(drawn, rng),
        log_dirichlet(lengths, rng),
        log_shares(children[:-1], rng) + odds,
    )


@reordering_kernel
def _inflation(
    evidence: Matrix, tally: Tally, parents: Places, variances: Matrix, table: Table
) -> Matrix:
    """Estimate by what factor each node's evidence varies more than under independent noise.

    There, a log-likelihood ratio has the sum of its E-genes' `variances`, and ± half of that as its
    mean. Two standard errors are taken off the factor. The last, infinite, is for no parent.
    """
    (samples, nodes), e_genes = evidence.shape, len(parents)
    whole, misfit, total = np.zeros(nodes + 1), np.zeros(nodes), np.zeros(nodes)
    for k in range(e_genes):
        whole[parents[k]] += variances[k]
    missing = np.zeros(nodes + 1)
    for sample in range(samples):
        if table.shape[1] > e_genes:
            missing.fill(0.0)
            for k in range(e_genes):
                missing[parents[k]] += variances[k] * table[sample, e_genes + k]
        for node in range(nodes):
            variance = whole[node] - missing[node]
            misfit[node] += (
                evidence[sample, node] - (tally.counted[sample, node] - 0.5) * variance
            ) ** 2
            total[node] += variance
    factors = np.full(nodes + 1, np.inf)
    for node in range(nodes):
        factors[node] = max(
            misfit[node] / (total[node] + _LEAST_VARIANCE) - 2 * (2 / samples) ** 0.5, 1.0
        )
    return factors


def _anchored(rates: labelling.Rates) -> labelling.Rates:
    log_kinds = rates.log_kinds.copy()
    log_kinds[[labelling.EMPTY, labelling.HIDDEN_ONLY], labelling.P_GENE] -= _LEAVING
    log_kinds[labelling.KNOWN, labelling.UNLABELLED] -= _JOINING
    return rates._replace(log_kinds=log_kinds, wrong=rates.wrong * np.exp(-_LEAVING))


def _labelled_sets(labels: Labels, hidden: int, rng: Generator) -> Sets:
    """Start from the labels; each hidden node starts in one sample that has no P-gene."""
    samples, genes = np.unique([labels.samples, labels.genes], axis=1)
    sizes = np.bincount(samples, minlength=len(labels.kinds))
    members = np.zeros((len(sizes), max(_LARGEST_SET, sizes.max())), dtype=np.intp)
    members[samples, np.arange(len(samples)) - np.searchsorted(samples, samples)] = genes
    free = rng.permutation(np.flatnonzero(labels.kinds <= labelling.OTHER_GENE))[:hidden]
    members[free, 0], sizes[free] = labels.p_genes + np.arange(len(free)), 1
    return Sets(members, sizes)
