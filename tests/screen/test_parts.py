"""The fast parts against slow, obvious versions."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cosine
from scipy.stats import norm, poisson

from pertinfer.screen import expectation, programmes, shrinkage
from pertinfer.screen.effects import compare, tail_quantiles
from pertinfer.screen.expectation import Counts, Expectation, fit_expectation
from pertinfer.screen.programmes import predict_from_others
from pertinfer.screen.sums import sum_groups
from pertinfer.stats.false_discovery import benjamini_hochberg


def simulated(cells):
    rng = np.random.default_rng(0)
    covariates = np.column_stack([np.ones(cells), rng.normal(0, 0.5, cells)]).astype(np.float32)
    truth = Expectation(
        *map(np.float32, ([[1, 2, 0], [1, 0.7, 1.3]], [[1, 1, 1], [2, 0.5, 1]], [0.1, 0.5, 0.3]))
    )
    batches = rng.integers(2, size=cells)
    means = np.exp(covariates @ truth.slopes) * truth.levels[batches]
    values = rng.negative_binomial(1 / truth.dispersions, 1 / (1 + truth.dispersions * means))
    return Counts(csr_matrix(values), np.arange(3), covariates, batches), truth, values, means


def test_sums_in_blocks_are_plain_sums(monkeypatch):
    monkeypatch.setattr(expectation, "NUMBERS_PER_BLOCK", 1)
    counts, model, values, means = simulated(300)
    members = np.random.default_rng(1).random((5, 300)) < 0.2
    weights = 1 / (1 + model.dispersions * means)
    scores = weights * (values - means)
    parts = weights * values, weights * means, weights**2 * means, scores**2, scores**3, scores**4
    found = sum_groups(counts, model, csr_matrix(members, dtype=np.float32), 2)
    np.testing.assert_allclose(found[:-1], [members @ part for part in parts], rtol=1e-3)
    np.testing.assert_array_equal(found.cells[:, 0], members.sum(axis=1))


def test_tail_quantiles_follow_the_exact_mixture():
    rng = np.random.default_rng(0)
    scores, skews, jumps = rng.uniform([-5, 0.05, 0.2], [6, 0.5, 0.8], (300, 3)).T.copy()
    sizes, steps = skews / jumps, np.arange(3000)[:, None]
    rates = jumps / sizes**2
    rest = (scores - sizes * (steps - rates)) / np.sqrt(1 - jumps)
    tails = (poisson.pmf(steps, rates) * norm.cdf(-np.sign(scores) * rest)).sum(axis=0)
    exact, found = -np.sign(scores) * norm.ppf(tails), tail_quantiles(scores, skews, jumps)
    np.testing.assert_allclose(found, exact, atol=0.15)
    np.testing.assert_allclose(tail_quantiles(-scores, -skews, jumps), -found)


def test_p_values_are_those_of_dealing_the_cells_anew():
    counts, model, *_ = simulated(400)
    rng = np.random.default_rng(2)
    members = rng.permuted(np.tile(np.arange(400) < 15, (20_000, 1)), axis=1)
    own = sum_groups(counts, model, csr_matrix(members, dtype=np.float32), 1)
    whole = sum_groups(counts, model, csr_matrix(np.ones((1, 400), np.float32)), 1)
    z = compare(own, whole.less(own), np.ones(3), np.zeros(1), is_panel=False).z
    for level in (0.025, 0.002):
        for tail in (z > norm.isf(level), z < -norm.isf(level)):
            assert 0.4 * level < tail.mean() < 1.3 * level


@pytest.mark.parametrize("seed", range(3))
def test_predictions_leave_each_target_out(seed):
    rng = np.random.default_rng(seed)
    z, loadings = rng.normal(size=(12, 7)), rng.normal(0, 5, (12, 3)) * (rng.random((12, 3)) < 0.4)
    predicted, noise = predict_from_others(z, loadings)
    for target in range(12):
        others = np.delete(loadings, target, axis=0)
        weights = loadings[target] @ np.linalg.solve(others.T @ others + np.eye(3), others.T)
        np.testing.assert_allclose(predicted[target], weights @ np.delete(z, target, 0), atol=1e-6)
        assert noise[target, 0] == pytest.approx(np.linalg.norm(weights), abs=1e-5)


def test_the_posterior_is_that_of_draws_from_the_prior():
    rng, shares = np.random.default_rng(0), np.array([8, 2, 2, 2, 1, 1, 2, 2], np.float32) / 20
    kinds, multiples = rng.choice(8, 2_000_000, p=shares), shrinkage.MULTIPLES
    spreads = [*shrinkage.DEVIATIONS, *multiples * np.hypot(0.2, shrinkage.SPREAD * 0.9)]
    truth = rng.normal(np.array([0] * 6 + [*0.9 * multiples])[kinds], np.array(spreads)[kinds])
    seen, given = rng.normal(truth, 0.3), np.array([-0.8, 0.2, 0.7], np.float32)
    prior = shrinkage.Prior(np.zeros(3, "i1"), np.full(3, 0.9), np.full(3, 0.2), shares[:, None])
    for value, mean, rate in zip(
        given, *shrinkage.posterior(given, np.full(3, 0.3), prior), strict=True
    ):
        near = truth[np.abs(seen - value) < 0.02]
        assert (mean, rate) == pytest.approx((near.mean(), (near * mean <= 0).mean()), abs=0.02)


def test_the_expectation_recovers_depth_batch_and_dispersion():
    counts, truth, _, means = simulated(6000)
    found = fit_expectation(counts, np.ones(6000, bool), np.arange(6000))
    np.testing.assert_allclose(found.means(counts, np.arange(6000)), means, rtol=0.15)
    np.testing.assert_allclose(found.dispersions, truth.dispersions, rtol=0.25)


def test_q_values_pass_over_missing_tests():
    p_values = pd.Series([0.04, np.nan, 0.001, 0.5, np.nan, 0.03])
    found = benjamini_hochberg(p_values.to_numpy())
    np.testing.assert_allclose(found, [0.16 / 3, np.nan, 0.004, 0.5, np.nan, 0.16 / 3])


def plain_groups(names, z, changed):
    groups = dict.fromkeys(names, "")
    order = np.argsort(-(z**2).sum(axis=1), kind="stable")
    order = [row for row in order if changed[row].sum() >= programmes.LEAST_GENES]
    for first in order:
        if groups[names[first]]:
            continue
        for other in order:
            if 1 - cosine(z[first], z[other]) >= programmes.SAME_PHENOTYPE:
                groups[names[other]] = groups[names[other]] or names[first]
    return list(groups.values())


@pytest.mark.parametrize("seed", range(5))
def test_phenotype_groups_are_those_of_plain_loops(seed):
    rng, names = np.random.default_rng(seed), pd.Index([f"T{number}" for number in range(40)])
    patterns = rng.normal(0, 4, (5, 80)) * (rng.random((5, 80)) < 0.2)
    z = (rng.random((40, 5)) < 0.3) * rng.random((40, 5)) @ patterns + rng.normal(0, 0.2, (40, 80))
    expected = plain_groups(names, z, np.abs(z) > 3)
    assert 2 < len(set(expected)) < 30
    assert programmes.phenotype_groups(names, z, np.abs(z) > 3) == expected
