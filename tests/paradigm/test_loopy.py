"""Belief propagation against brute force, and against a version with enumerated tables."""

import dataclasses

import numpy as np
import pytest
from scipy.special import logsumexp, softmax, xlogy

from pertinfer.io.pathways.tab import read_pathway_tab
from pertinfer.paradigm.graph import NEGATIVE, POSITIVE, FactorGraph, expand
from pertinfer.paradigm.loopy import backend, compile_loopy, plan, strategy
from pertinfer.threads import in_threads
from tests.paradigm.reference import (
    NOISY_COPY,
    brute_force,
    factor_table,
    hub_expectation,
    random_evidence,
    random_graph,
    random_hub,
)


def random_tree(rng, size=9):
    """Edges of either direction with one or more roles; about half vote on variable 0."""
    edges = set()
    for new in range(1, size):
        pair = (0, new) if rng.random() < 0.5 else rng.permutation([new, rng.integers(new)])
        roles = rng.choice(4, size=rng.choice([1, 1, 2, 3]))
        edges.update((int(pair[0]), int(pair[1]), int(role)) for role in roles)
    return FactorGraph.from_edges(size, edges)


def slow_propagation(graph, observed, likelihood):
    """Marginals and minus the Bethe free energy of one sample, from whole tables."""
    evidence = np.ones((graph.size, 3))
    evidence[observed] = likelihood
    factors = [factor_table(graph, variable) for variable in range(graph.size)]
    messages = np.ones((graph.size, graph.size, 3))  # factor × variable × state

    def factor_belief(factor):
        table, axes = factors[factor]
        cavities = evidence * messages.prod(axis=0) / messages[factor]
        for variable in axes:
            table = np.einsum(table, axes, cavities[variable], [variable], axes)
        return table / table.sum(), cavities

    for _ in range(2000):
        before = messages.copy()
        for factor, (_, axes) in enumerate(factors):
            belief, cavities = factor_belief(factor)
            for variable in axes:
                message = np.einsum(belief, axes, [variable]) / cavities[variable]
                messages[factor, variable] += 0.7 * (
                    message / message.sum() - messages[factor, variable]
                )
        if np.allclose(messages, before, rtol=1e-10, atol=0):
            break
    marginals = evidence * messages.prod(axis=0)
    marginals /= marginals.sum(axis=1, keepdims=True)
    log_z = xlogy(marginals, evidence / marginals).sum()
    for factor, (table, axes) in enumerate(factors):
        belief, _ = factor_belief(factor)
        log_z += xlogy(belief, table / belief).sum() + xlogy(marginals, marginals)[axes].sum()
    return marginals, log_z


@pytest.mark.parametrize("seed", range(30))
def test_trees_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    graph = random_tree(rng)
    observed, likelihood = random_evidence(rng, graph, 5)
    beliefs = compile_loopy(graph, observed).infer(likelihood)
    marginals, log_z = brute_force(graph, observed, likelihood)
    np.testing.assert_allclose(beliefs.marginals, marginals, rtol=1e-10)
    np.testing.assert_allclose(beliefs.log_z, log_z, atol=1e-10)
    assert beliefs.converged.all()


@pytest.mark.parametrize("seed", range(12))
def test_loops_match_propagation_with_whole_tables(seed, monkeypatch):
    if seed % 2:  # keep most beliefs as logarithms
        monkeypatch.setattr(plan, "MOST_MESSAGES_IN_PRODUCT", 2)
    rng = np.random.default_rng(seed)
    graph = random_graph(rng, size=8, density=0.12)
    observed, likelihood = random_evidence(rng, graph, 1)
    beliefs = compile_loopy(graph, observed, tolerance=1e-10).infer(likelihood)
    marginals, log_z = slow_propagation(graph, observed, likelihood[..., 0])
    assert beliefs.converged.all()
    np.testing.assert_allclose(beliefs.marginals[..., 0], marginals, rtol=1e-6)
    np.testing.assert_allclose(beliefs.log_z, log_z, atol=1e-6)


def test_a_vote_of_133_parents_matches_a_convolution():
    rng = np.random.default_rng(0)
    graph, inhibits = random_hub(rng, 133)
    priors = rng.dirichlet(np.ones(3), 133)
    expected = hub_expectation(np.where(inhibits[:, None], priors[:, ::-1], priors))
    beliefs = compile_loopy(graph, np.arange(133, dtype=np.int32)).infer(priors[..., None])
    np.testing.assert_allclose(beliefs.marginals[133, :, 0], expected @ NOISY_COPY, rtol=1e-10)


def test_hundreds_of_children_that_disagree_do_not_underflow():
    graph = FactorGraph.from_edges(602, {(child, 0, POSITIVE) for child in range(1, 602)})
    likelihood = np.repeat([[1, 1e-4, 1e-4], [1e-4, 1e-4, 1]], [300, 301], axis=0)
    beliefs = compile_loopy(graph, np.arange(1, 602, dtype=np.int32)).infer(likelihood[..., None])
    log_joint = np.log(likelihood @ NOISY_COPY).sum(axis=0) - np.log(3)
    np.testing.assert_allclose(beliefs.marginals[0, :, 0], softmax(log_joint), atol=1e-10)
    np.testing.assert_allclose(beliefs.log_z, logsumexp(log_joint))


def test_a_graph_without_edges_or_evidence_is_uniform():
    compiled = compile_loopy(FactorGraph.from_edges(2, set()), np.empty(0, np.int32))
    beliefs = compiled.infer(np.ones((0, 3, 1)))
    np.testing.assert_allclose(beliefs.marginals, 1 / 3)
    assert beliefs.converged.all()


@pytest.mark.parametrize(("size", "density", "crowd"), [(12, 0.2, 2), (70, 0.03, 64)])
def test_no_bit_depends_on_the_other_samples(size, density, crowd, monkeypatch):
    monkeypatch.setattr(plan, "MOST_MESSAGES_IN_PRODUCT", crowd)
    rng = np.random.default_rng(size)
    graph = random_graph(rng, size, density)
    observed, likelihood = random_evidence(rng, graph, 13)
    compiled = compile_loopy(graph, observed)
    together = compiled.infer(likelihood)
    chunks = [[0], [12], [5, 3, 1], rng.permutation(13)]
    results = in_threads(lambda chunk: compiled.infer(likelihood[..., chunk]), chunks, threads=2)
    for chunk, apart in zip(chunks, results, strict=True):
        for part, whole in zip(apart, together, strict=True):
            np.testing.assert_array_equal(part, whole[..., chunk])


def test_acceleration_settles_negative_feedback_that_damping_does_not(monkeypatch):
    edges = {(child, child - 1, POSITIVE) for child in range(1, 12)} | {(0, 11, NEGATIVE)}
    edges |= {(child, child - 2, POSITIVE) for child in range(2, 12)}
    graph = FactorGraph.from_edges(12, edges)
    observed = np.arange(12, dtype=np.int32)
    likelihood = np.random.default_rng(0).uniform(0.3, 1, (12, 3, 6))
    compiled = compile_loopy(graph, observed)
    together = compiled.infer(likelihood)
    assert together.converged.all()
    alone = compiled.infer(likelihood[..., 2:3])
    np.testing.assert_array_equal(alone.marginals, together.marginals[..., 2:3])
    monkeypatch.setattr(strategy.LaneSolver, "_accelerate", lambda *_: ())
    monkeypatch.setattr(backend, "MAX_SWEEPS", 500)
    assert not compiled.infer(likelihood).converged.all()


def test_unconverged_samples_are_marked(monkeypatch):
    rng = np.random.default_rng(1)
    graph = random_graph(rng)
    observed, likelihood = random_evidence(rng, graph, 40)
    compiled = compile_loopy(graph, observed)
    settled = dataclasses.replace(compiled, tolerance=1e-10).infer(likelihood)
    monkeypatch.setattr(backend, "MAX_SWEEPS", 12)
    hurried = compiled.infer(likelihood)
    error = np.abs(hurried.marginals - settled.marginals).max(axis=(0, 1))
    assert error[hurried.converged].max() < 1e-5 < error[~hurried.converged].max()
    np.testing.assert_allclose(hurried.marginals.sum(axis=1), 1)


@pytest.mark.full
@pytest.mark.parametrize("name", ["global_v1", "global_v2", "shift_example"])
def test_merged_networks_converge_without_data_and_on_simulated_data(shared_data, name):
    path = shared_data / "pathways" / "superpathway" / f"{name}_pathway.tab"
    graph, variables = expand(read_pathway_tab(path))
    observed = np.array([v for (_, node), v in variables.items() if node == "mRNA"], np.int32)
    table = np.array([[3, 2, 1], [1.5, 3, 1.5], [1, 2, 3]]) / 6
    states = np.random.default_rng(0).integers(3, size=(len(observed), 4))
    likelihood = table[:, states].swapaxes(0, 1)
    likelihood[..., 0] = 1
    beliefs = compile_loopy(graph, observed).infer(likelihood)
    assert beliefs.converged.all()
    assert (beliefs.log_z[1:] < beliefs.log_z[0]).all()
