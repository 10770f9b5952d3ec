"""The estimator `sampler`: the posterior of a nested effects model, by Markov chain Monte Carlo.

Sample j has a set Γⱼ of directly perturbed nodes, which are the P-genes and some hidden genes.
The closed network φ spreads it to Ωⱼ. E-gene k has a parent θₖ, or none, and the log odds

    Rₖⱼ ~ Normal(bₖ + β · Ω[θₖ, j], σₖ²).

Labels are noisy reports of Γⱼ. The priors of the sets, of φ, of the values and of the labels are
stated in `sets`, `network.moves`, `noise` and `labelling`. Results are means over several chains.

Labels that go with one batch share its effects, and would seem related. So where there are
confounders, φ and θ come from further chains, on values from which those have been regressed out.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pertinfer.nempi.data import Data as Given
from pertinfer.nempi.estimate import Estimate, trace_table
from pertinfer.nempi.inputs import names_of
from pertinfer.nempi.network.consensus import consensus, likeliest_parents
from pertinfer.nempi.sampler.chain import Chain, Data
from pertinfer.nempi.sampler.hidden import count_hidden
from pertinfer.nempi.sampler.labelling import UNLABELLED, Flags, read_labels
from pertinfer.nempi.sampler.markers import State, find_markers, state_of
from pertinfer.nempi.sampler.model import Draw, SamplerModel, with_markers
from pertinfer.nempi.sampler.sets import Means
from pertinfer.nempi.sampler.values import find_scale, standardise, summarise
from pertinfer.nempi.sums import Matrix
from pertinfer.preprocess.matrices import Floats
from pertinfer.settings import NempiSettings
from pertinfer.threads import in_threads

NAME = "sampler"
_DRAWS_PER_CHAIN = 8  # that the model keeps, for new samples
# Chains anneal on so many samples, or so many per P-gene, among them so many labels of each.
_LEAST_SUBSAMPLE, _SAMPLES_PER_GENE, _LABELS_PER_GENE = 3000, 40, 10
_LARGE_DATA_SAVING = 7  # by this factor fewer sweeps then pass over all samples
# A fit has converged if the standard error of Ω, from the spread of the chains, is on average
# below this. It falls with the square root of their number.
_STANDARD_ERROR = 0.05


class _Summary(NamedTuple):
    """One chain's means, by P-gene."""

    gamma: Matrix
    omega: Matrix
    edges: Matrix
    parents: Matrix
    trace: Matrix


_Run = tuple[_Summary, list[Draw], list[State]]


def fit(given: Given, options: NempiSettings, threads: int) -> Estimate:
    """Posterior means over all chains."""
    problem = given.problem(options)
    p_genes = problem.p_genes
    assert problem.labels is not None
    scale = find_scale(problem.log_odds)
    values = summarise(
        standardise(problem.log_odds, scale), len(problem.e_genes), -scale.centre / scale.spread
    )
    labels = read_labels(problem.labels, p_genes, len(problem.samples))
    if problem.unknown is not None:
        labels = labels._replace(unknown=np.ascontiguousarray(problem.unknown.T))
    data = Data(values, labels, problem.network)
    first, *streams = np.random.default_rng(options.seed).spawn(options.chains + 1)
    part, chosen = _subsample(data, first)

    def run_chains(start: Data, whole: Data) -> tuple[int, list[_Run], _Summary]:
        hidden = count_hidden(start, first) if options.hidden is None else options.hidden
        chains = (Chain(start, hidden, rng) for rng in streams)
        runs = list(in_threads(lambda chain: _run(chain, whole, options.sweeps), chains, threads))
        parts = zip(*(summary for summary, _, _ in runs), strict=True)
        return hidden, runs, _Summary._make(np.mean(means, axis=0) for means in parts)

    hidden, runs, mean = run_chains(part, data)
    if problem.network is None and (design := given.confounders()) is not None:
        adjusted = _without_confounders(part, design[chosen])
        beyond = run_chains(adjusted, adjusted)[2]
        mean = mean._replace(edges=beyond.edges, parents=beyond.parents)
    phi = consensus(mean.edges) if problem.network is None else problem.network
    draws, omega = [draw for _, some, _ in runs for draw in some], mean.omega
    if hidden and problem.network is None:
        states = [state for _, _, some in runs for state in some]
        markers = find_markers(data, states, mean.gamma)
        draws = [draw._replace(markers=each) for draw, each in zip(draws, markers, strict=True)]
        marked = np.zeros_like(omega)
        for each, state in zip(markers, states, strict=True):
            marked += each @ state.perturbed.T / len(states)
        omega = with_markers(mean.gamma, omega, draws, marked)
    return Estimate(
        estimator=NAME,
        gamma=problem.by_sample(mean.gamma.clip(0, 1)),
        omega=problem.by_sample(omega.clip(0, 1)),
        phi=problem.by_p_gene(phi.astype(int)),
        edges=problem.by_p_gene(mean.edges),
        theta=problem.named_parents(likeliest_parents(mean.parents)),
        trace=trace_table(mean.trace),
        converged=_standard_error([summary for summary, _, _ in runs], mean) < _STANDARD_ERROR,
        model=SamplerModel(p_genes.tolist(), names_of(problem.e_genes).tolist(), scale, draws),
    )


def _standard_error(summaries: list[_Summary], mean: _Summary) -> float:
    """Of the chains' mean Ω, averaged over its entries; unknown for a single chain."""
    chains = len(summaries)
    if chains == 1:
        return np.inf
    squares = sum((each.omega - mean.omega) ** 2 for each in summaries)
    return float(np.sqrt(squares / (chains * (chains - 1))).mean())


def _subsample(data: Data, rng: Generator) -> tuple[Data, Flags | slice]:
    """Enough of a large data set to anneal on, with labels of every P-gene; and which samples."""
    values, labels, network = data
    wanted = max(_LEAST_SUBSAMPLE, _SAMPLES_PER_GENE * labels.p_genes)
    if len(values.table) <= 2 * wanted:
        return data, slice(None)
    chosen = rng.random(len(values.table)) < wanted / len(values.table)
    for gene in range(labels.p_genes):
        chosen[rng.permutation(labels.samples[labels.genes == gene])[:_LABELS_PER_GENE]] = True
    some = summarise(values.table[chosen], len(values.totals), values.zero)
    return Data(some, labels.of(chosen), network), chosen


def _without_confounders(data: Data, design: Floats) -> Data:
    """Regress the labelled samples on confounders and labels, and subtract the confounders' part.

    Unlabelled samples would lend the confounders the effects of their unknown perturbations.
    """
    values, labels, network = data
    e_genes, known = len(values.totals), labels.kinds != UNLABELLED
    marks = np.zeros((len(design), labels.p_genes))
    marks[labels.samples, labels.genes] = 1
    design, table = design - design.mean(axis=0), values.table.copy()
    regressors = np.hstack([design, marks])[known]
    influence = np.linalg.pinv(regressors - regressors.mean(axis=0), 1e-8)[: design.shape[1]]
    shifts = design @ (influence @ table[known, :e_genes])
    is_measured = 1 - table[:, e_genes:] if table.shape[1] > e_genes else 1
    table[:, :e_genes] -= shifts * is_measured
    return Data(summarise(table, e_genes, values.zero), labels, network)


def _run(chain: Chain, data: Data, sweeps: int) -> _Run:
    """Anneal, settle, then average. On large data few sweeps do, as the parameters barely move."""
    values, labels, _ = data
    p_genes, kept = labels.p_genes, sweeps // 2
    trace = chain.anneal(sweeps * 2 // 5)
    trace += chain.settle(sweeps - kept - len(trace))
    if chain.data is not data:
        chain, kept = chain.continued_on(data), max(kept // _LARGE_DATA_SAVING, 2)
        trace = chain.settle(kept // 2)
    means = Means(*np.zeros((2, p_genes, len(values.table))))
    edges, parents = np.zeros((p_genes, p_genes)), np.zeros((p_genes + 1, len(values.totals)))
    draws, states = [], []
    stored = np.linspace(0, kept - 1, _DRAWS_PER_CHAIN).astype(int).tolist()
    for sweep in range(kept):
        chain.sweep(means)
        trace.append(chain.log_likelihood)
        places = np.argsort(chain.nodes.names)[:p_genes]
        edges += chain.graph.phi[places][:, places]
        parents[:-1] += chain.shares[places]
        if sweep in stored:
            draws.append(chain.draw())
            states.append(state_of(chain))
    parents[-1] = kept - parents.sum(axis=0)
    gamma, omega = (sums / (2 * kept) for sums in means)
    return _Summary(gamma, omega, edges / kept, parents / kept, np.array(trace)), draws, states
