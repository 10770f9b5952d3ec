"""Exact inference against enumeration, and against direct calculations on larger graphs."""

import numpy as np
import pytest

from pertinfer.io.pathways.tab import read_pathway_tab
from pertinfer.paradigm.exact import compile_exact
from pertinfer.paradigm.exact.sharing import share_parents
from pertinfer.paradigm.graph import POSITIVE, FactorGraph, expand
from pertinfer.threads import blocks, in_threads
from tests.paradigm.reference import (
    NOISY_COPY,
    brute_force,
    hub_expectation,
    random_evidence,
    random_graph,
    random_hub,
)

NOTHING = np.empty(0, np.int32)


def assert_matches_enumeration(graph, observed, likelihood):
    beliefs = compile_exact(graph, observed).infer(likelihood)
    marginals, log_z = brute_force(graph, observed, likelihood)
    np.testing.assert_allclose(beliefs.marginals, marginals, rtol=1e-10)
    np.testing.assert_allclose(beliefs.log_z, log_z, atol=1e-10)
    assert beliefs.converged.all()


def infer_with_all_observed(graph, likelihood):
    return compile_exact(graph, np.arange(graph.size, dtype=np.int32)).infer(likelihood)


@pytest.mark.parametrize("seed", range(60))
def test_random_graphs_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    graph = random_graph(rng, size=1 + seed % 10, density=rng.uniform(0.05, 0.4))
    assert_matches_enumeration(graph, *random_evidence(rng, graph, samples=3))


@pytest.mark.parametrize("seed", range(30))
def test_votes_with_parents_in_common_match_enumeration(seed):
    """Four children take the first few parents of one list, so their tallies are nested."""
    rng = np.random.default_rng(seed)
    roles = rng.choice([[0, 1], [2, 2], [3, 3], [0, 2]][seed % 4], 6)
    edges = {
        (6 + child, parent, roles[parent]) for child in range(4) for parent in range(6 - child)
    }
    edges |= {(*rng.choice(10, 2, replace=False), rng.integers(4)) for _ in range(seed % 5)}
    graph = FactorGraph.from_edges(10, edges)
    assert share_parents(graph)[0].size > 11
    assert_matches_enumeration(graph, *random_evidence(rng, graph, samples=3))


def test_no_evidence_gives_the_prior():
    assert_matches_enumeration(random_graph(np.random.default_rng(0)), NOTHING, np.ones((0, 3, 1)))


def test_hub_of_133_parents_matches_convolution():
    rng, hub = np.random.default_rng(1), 133
    graph, inhibits = random_hub(rng, hub)
    weights = rng.dirichlet(np.ones(3), hub + 1)
    beliefs = infer_with_all_observed(graph, weights[:, :, None])

    votes = np.where(inhibits[:, None], weights[:hub, ::-1], weights[:hub])
    joint = NOISY_COPY @ hub_expectation(votes) * weights[hub]
    np.testing.assert_allclose(beliefs.marginals[hub, :, 0], joint / joint.sum(), rtol=1e-10)
    assert beliefs.log_z[0] == pytest.approx(np.log(joint.sum()) - hub * np.log(3), abs=1e-9)
    parent = np.flatnonzero(~inhibits)[0]
    for state in range(3):
        votes[parent] = np.eye(3)[state] * weights[parent]
        clamped = NOISY_COPY @ hub_expectation(votes) @ weights[hub]
        assert beliefs.marginals[parent, state, 0] == pytest.approx(clamped / joint.sum(), rel=1e-9)


def test_long_chain_of_unlikely_evidence_does_not_underflow():
    length = 1000
    graph = FactorGraph.from_edges(length, {(v, v - 1, POSITIVE) for v in range(1, length)})
    weights = 1e-4 + np.eye(3)[np.arange(length) % 3]
    belief, log_z = np.full(3, 1 / 3), 0
    for evidence in weights:
        belief = NOISY_COPY @ belief * evidence
        log_z += np.log(belief.sum())
        belief /= belief.sum()
    beliefs = infer_with_all_observed(graph, weights[:, :, None])
    assert beliefs.log_z[0] == pytest.approx(log_z, rel=1e-12)
    assert log_z < -1000
    np.testing.assert_allclose(beliefs.marginals[-1, :, 0], belief, rtol=1e-10)


def test_regulator_of_many_targets_that_disagree_does_not_underflow():
    targets = 600
    edges = {(target, targets, POSITIVE) for target in range(targets)}
    weights = np.ones((targets + 1, 3))
    weights[:targets] = 1e-4 + np.eye(3)[np.repeat([0, 2], targets // 2)]
    beliefs = infer_with_all_observed(
        FactorGraph.from_edges(targets + 1, edges), weights[:, :, None]
    )
    np.testing.assert_allclose(beliefs.marginals[targets, :, 0], [0.5, 0, 0.5], atol=1e-10)


@pytest.mark.parametrize("chunk", [1, 5, 32])
def test_results_depend_on_neither_chunks_nor_threads_nor_planning_again(chunk):
    rng = np.random.default_rng(2)
    graph = random_graph(rng, size=14)
    observed, likelihood = random_evidence(rng, graph, samples=45)
    whole = compile_exact(graph, observed).infer(likelihood)
    pieces = [likelihood[:, :, block] for block in blocks(45, chunk)]
    marginals, log_z, _ = zip(
        *in_threads(compile_exact(graph, observed).infer, pieces, threads=2), strict=True
    )
    np.testing.assert_array_equal(np.concatenate(marginals, axis=2), whole.marginals)
    np.testing.assert_array_equal(np.concatenate(log_z), whole.log_z)


def test_wide_graphs_are_declined():
    rng = np.random.default_rng(3)
    assert compile_exact(random_graph(rng, size=80, density=0.3), NOTHING) is None
    assert compile_exact(random_graph(rng), NOTHING, max_entries=100) is None


@pytest.mark.full
def test_real_pathways_are_exact_whatever_the_numbering(shared_data):
    """Renumbering the variables gives another contraction tree, which must agree."""
    rng, agreed = np.random.default_rng(4), 0
    for path in sorted((shared_data / "pathways" / "pid_v1").glob("pid_*_pathway.tab")):
        graph, _ = expand(read_pathway_tab(path))
        last, child = graph.size - 1, np.repeat(np.arange(graph.size), np.diff(graph.start))
        edges = zip(last - child, last - graph.parent, graph.role, strict=True)
        everything = np.arange(graph.size, dtype=np.int32)
        backend = compile_exact(graph, everything)
        mirror = compile_exact(FactorGraph.from_edges(graph.size, set(edges)), everything)
        if backend and mirror:
            likelihood = 10 ** rng.uniform(-4, 0, (graph.size, 3, 2))
            one, other = backend.infer(likelihood), mirror.infer(likelihood[::-1])
            np.testing.assert_allclose(one.marginals, other.marginals[::-1], rtol=1e-9)
            np.testing.assert_allclose(one.log_z, other.log_z, rtol=1e-12)
            agreed += 1
    assert agreed >= 125


@pytest.mark.full
def test_merged_network_is_declined(shared_data):
    path = shared_data / "pathways" / "superpathway" / "global_v1_pathway.tab"
    assert compile_exact(expand(read_pathway_tab(path))[0], NOTHING) is None
