"""The sampler's kernels against enumeration and plain formulas."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln, logsumexp, softmax
from scipy.stats import dirichlet_multinomial, multivariate_normal, norm

from pertinfer.nempi.inputs import LabelRows
from pertinfer.nempi.network import draws
from pertinfer.nempi.network import moves as graph
from pertinfer.nempi.network.closure import close
from pertinfer.nempi.network.tally import empty_tally, recount
from pertinfer.nempi.sampler import labelling, noise, sets, values


def test_fast_functions_match_numpy():
    rng = np.random.default_rng(0)
    weights = rng.normal(0, 8, (6, 200))
    np.testing.assert_allclose(draws.shares_of(weights), softmax(weights, axis=0), atol=1e-8)
    sums = [draws.log_add(a, b) for a, b in weights[:2].T]
    np.testing.assert_allclose(sums, np.logaddexp(*weights[:2]), atol=1e-7)
    chosen = draws.choose(np.tile([[0.2], [0.5], [0.3]], 20_000), rng)
    np.testing.assert_allclose(np.bincount(chosen) / 20_000, [0.2, 0.5, 0.3], atol=0.015)


@pytest.mark.parametrize(("size", "total"), [(2, 5), (12, 8), (30, 3000)])
def test_evenness_matches_the_dirichlet_multinomial_up_to_a_constant(size, total):
    rng = np.random.default_rng(size)
    counts = rng.multinomial(total, rng.dirichlet(np.ones(size)))
    concentrations = np.exp2(rng.uniform(-1, 8, 10))
    expected = dirichlet_multinomial.logpmf(counts, np.outer(concentrations, np.ones(size)), total)
    log_orderings = gammaln(total + 1) - gammaln(counts + 1).sum()
    found = draws._evenness(counts.astype(float), concentrations)
    np.testing.assert_allclose(found + log_orderings, expected, atol=1e-8)


def test_expanded_sets_match_a_matrix_product_and_ignore_unused_slots():
    rng = np.random.default_rng(4)
    nodes, samples, slots = 7, 60, 4
    phi = close(np.triu(rng.random((nodes, nodes)) < 0.3))
    members = rng.integers(nodes, size=(samples, slots))
    sizes = rng.integers(slots + 1, size=samples)
    expected = np.array(
        [np.isin(range(nodes), row[:size]) for row, size in zip(members, sizes, strict=True)]
    )
    direct, perturbed = sets.expand(sets.Sets(members, sizes), phi)
    np.testing.assert_array_equal(direct, expected)
    np.testing.assert_array_equal(perturbed, expected @ phi)
    assert (perturbed != direct).any()


@pytest.mark.parametrize("spread", [0.01, 3, 500])
def test_summing_out_thousands_of_e_genes_matches_numpy(spread):
    """At the smallest spread every factor is nearly two, so a single product would overflow."""
    odds, others = np.random.default_rng(5).normal(0, spread, (2, 2500))
    expected = np.logaddexp(0, odds - others).sum()
    assert graph._summed_out(odds, others) == pytest.approx(expected, abs=2500 * 1e-9)


def test_parent_odds_and_sums_match_gaussian_densities_with_missing_values():
    rng = np.random.default_rng(1)
    raw = np.where(rng.random((5, 9)) < 0.2, np.nan, rng.uniform(-2, 2, (5, 9)))
    data = values.summarise(values.standardise(raw, values.Scale(0.0, 1.0)), 5, 0.0)
    tally = empty_tally(data.table, 2)
    for _ in range(2):
        perturbed = rng.random((9, 2)) < 0.5
        recount(tally, data.table, perturbed)
    model = noise.Noise(0.8, (-0.4, 0.1), (0.2, 0.7), np.zeros(5), rng.uniform(0.5, 2, 5))
    prior = rng.normal(size=2)
    odds = graph.parent_odds(tally, noise.score_of(data, model, prior, 1.0))
    np.testing.assert_array_equal(odds[2], 0)
    for node, k in itertools.product(range(2), range(5)):
        seen = ~np.isnan(raw[k])
        own = np.eye(seen.sum()) / model.precisions[k]
        on = multivariate_normal(-0.4 + 0.8 * perturbed[seen, node], own + 0.2).logpdf(raw[k, seen])
        off = multivariate_normal(np.full(seen.sum(), 0.1), own + 0.7).logpdf(raw[k, seen])
        assert odds[node, k] == pytest.approx(on - off + prior[node], abs=1e-5)
    parents, (slopes, offsets) = np.array([1, 0, 2, 1, 0]), rng.normal(size=(2, 5))
    expected = np.nan_to_num(raw.T * slopes + offsets) @ np.eye(3)[parents, :2]
    found = values.sum_by_parent(data.table, parents, slopes, offsets, 2)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_noise_is_drawn_around_the_solution_of_a_dense_regression():
    rng = np.random.default_rng(6)
    parents, perturbed = np.array([0, 1, 1, 2, 0]), rng.random((40, 2)) < 0.4
    on, attached = np.pad(perturbed, ((0, 0), (0, 1))).T[parents], parents < 2
    raw = np.where(rng.random(on.shape) < 0.2, np.nan, on + rng.uniform(-2, 1, on.shape))
    data = values.summarise(values.standardise(raw, values.Scale(0.0, 1.0)), 5, 0.3)
    tally = empty_tally(data.table, 2)
    recount(tally, data.table, perturbed)
    old = noise.Noise(0.8, (-0.4, 0.1), (0.2, 0.7), np.zeros(5), rng.uniform(0.5, 2, 5))
    # Unknowns: five baselines, the attached ones' mean, and the effect. A row per observation.
    genes, samples = np.nonzero(~np.isnan(raw))
    unit = np.eye(7)
    rows = [*(unit[genes] + np.outer(on[genes, samples], unit[6]))]
    rows += [*(unit[:5] - np.outer(attached, unit[5])), unit[5] + unit[6] / 2, unit[6]]
    seen = [*raw[genes, samples], *np.zeros(5), 0.3, 0]
    weights = [*old.precisions[genes], *np.full(5, 1 / 0.2), 1 / noise._OFFSETS[-1], 0.25]
    weighted = np.transpose(rows) * weights
    covariance = np.linalg.inv(weighted @ rows)
    for normal in (0.0, 1.0):
        chances = np.full(8, normal), np.full(3, 1 - 1e-12)  # the widest offset is chosen
        new, fit = noise._next_noise(data, tally, parents, old, *chances)
        expected = (covariance @ weighted @ seen)[6] + normal * covariance[6, 6] ** 0.5
        assert new.effect == pytest.approx(expected, abs=1e-5)
        means, deviations = (
            new.baselines[:, None] + new.effect * on,
            new.precisions[:, None] ** -0.5,
        )
        assert fit == pytest.approx(np.nansum(norm.logpdf(raw, means, deviations)), abs=1e-3)


def test_rates_of_simulated_reports_are_recovered_although_silent_samples_are_unlabelled():
    rng = np.random.default_rng(7)
    direct, rates = rng.random((6000, 6)) < 0.3, {"a": (0.8, 0.01), "b": (0.4, 0.05)}
    unknown = rng.random(direct.shape) < 0.02
    found = np.array([rng.random(direct.shape) < np.where(direct, *two) for two in rates.values()])
    sources, samples, genes = np.nonzero(found & ~unknown)
    rows = LabelRows(samples, genes.astype(str), sources.astype(str), np.ones(len(genes)))
    labels = labelling.read_labels(rows, pd.Index(list("012345")), len(direct))
    labels = labels._replace(unknown=unknown)
    drawn = labelling.first_rates(labels)
    for _ in range(30):
        drawn = labelling.draw_rates(
            labels, drawn, labelling.terms_of(labels, drawn, 6), direct, rng
        )
    np.testing.assert_allclose(drawn.reported, [0.8, 0.4], atol=0.025)
    np.testing.assert_allclose(drawn.false, [0.01, 0.05], atol=0.006)
    assert drawn.wrong < 0.02


def test_network_moves_keep_the_enumerated_posterior():
    rng = np.random.default_rng(2)
    size, e_genes = 4, 3
    members = np.array([[0, 0], [1, 1], [2, 2], [3, 3], [0, 2], [1, 3]])
    direct = np.eye(size, dtype=bool)[members].any(axis=1)
    table = rng.normal(0, 1.5, (len(members), e_genes)).astype(np.float32)
    pairs = list(itertools.combinations(range(size), 2))
    expected, total = np.zeros((size, size)), 0.0
    for order in itertools.permutations(range(size)):
        for present in itertools.product((0, 1), repeat=len(pairs)):
            edges = np.zeros((size, size))
            for (a, b), edge in zip(pairs, present, strict=True):
                edges[order[a], order[b]] = edge
            phi, count = close(edges), sum(present)
            # The edge probability is Beta(1, 2) at four nodes.
            prior = np.prod(np.arange(1, count + 1)) * np.prod(np.arange(1, len(pairs) - count + 2))
            weight = prior * (1 + np.exp((direct @ phi).T @ table).sum(axis=0)).prod()
            expected, total = expected + weight * phi, total + weight

    state, tally = graph.empty_graph(size, rng), empty_tally(table, size)
    recount(tally, table, direct)
    carriers = graph.Carriers(members, np.full(len(members), 2), direct)
    zeros, found, sweeps = np.zeros(e_genes), np.zeros((size, size)), 15_000
    score = graph.Score(zeros + 1, zeros, zeros, zeros, np.zeros(size))
    for _ in range(sweeps):
        graph.move_network(state, carriers, (table, tally), score, rng)
        found += state.phi
    np.testing.assert_allclose(found / sweeps, expected / total, atol=0.04)
    np.testing.assert_array_equal(tally.counted, direct @ state.phi)


def test_set_and_name_moves_keep_the_enumerated_posterior():
    rng = np.random.default_rng(3)
    phi, slots = close(np.array([[0, 1, 0], [0, 0, 0], [0, 1, 0]])), 3
    frequencies, lengths = np.log([0.5, 0.3, 0.2]), np.log([0.2, 0.4, 0.3, 0.1])
    evidence, kinds = rng.normal(size=(3, 3)), np.array([4, 4, 0])
    bonus = np.array([[3.0, 0], [1, 2], [0, 0]])
    terms = labelling.LabelTerms(
        kinds, np.array([1, 0.5, 1]), -np.ones(3), -rng.random((3, 5)), -2.0, -2 * np.ones(3),
        bonus, -0.5 * np.arange(slots + 2),
    )  # fmt: skip
    lists = [list(x) for n in range(slots + 1) for x in itertools.product(range(3), repeat=n)]
    direct = np.array([np.isin(range(3), x) for x in lists])
    weights, means = [], []
    for names in itertools.permutations(range(3)):
        places = np.argsort(names)[:2]
        known = direct[:, places].sum(axis=1)
        fit = terms.log_kinds[np.where(known > 0, 2, direct.any(axis=1))][:, kinds]
        right = -1 + direct[:, places] @ bonus.T + terms.by_count[known, None]
        fit += np.logaddexp(-2, right) * np.outer(known > 0, kinds == 4)
        prior = np.array([lengths[len(x)] + frequencies[x].sum() for x in lists])
        joint = prior[:, None] + (direct @ phi) @ evidence.T + terms.strengths * fit
        weights.append(logsumexp(joint, axis=0).sum())
        means.append([softmax(joint, axis=0).T @ x[:, places] for x in (direct, direct @ phi)])
    expected = np.average(means, axis=0, weights=softmax(weights))

    state = sets.Sets(np.zeros((3, slots), dtype=np.intp), np.zeros(3, dtype=np.intp))
    nodes, sweeps = sets.Nodes(phi, np.arange(3), frequencies, lengths), 20_000
    found = sets.Means(*np.zeros((2, 2, 3)))
    for _ in range(sweeps):
        sets.trade_names(state, nodes, evidence, terms, 1, rng)
        sets.draw_sets(state, nodes, evidence, terms, rng.random((3, 4)), found)
    np.testing.assert_allclose(np.array(found).mT / (2 * sweeps), expected, atol=0.02)
