"""The closed form of leaving a unit out, against sums and inverses that are taken without it."""

import numpy as np
import pytest

from pertinfer.nempi.effects import covariance, views
from tests.nempi.effects.cases import screen, tumours
from tests.nempi.effects.test_parts import plain_design


def problem(samples, genes, strength=1.5):
    rng = np.random.default_rng(samples)
    targets = rng.random((samples, 3)) < 0.3
    scores = rng.normal(0.2, 1, (genes, samples)) + strength * np.eye(genes, 3) @ targets.T
    return scores.astype(np.float32), rng.uniform(0.5, 2, genes), targets


def discriminants(scores, deviation, targets, units):
    design = plain_design(targets, exclusive=False)
    return views.Discriminants(scores, deviation, np.array([0, -1, 2]), design, units)


@pytest.mark.parametrize("genes", [8, 70])
def test_a_fitted_sample_gets_the_precision_of_the_others(genes):
    scores, prior, _ = problem(30, genes)
    centred = (scores - scores.mean(axis=1, keepdims=True)).T
    precision = covariance.fit_precision(centred, 30, prior, penalty=2)
    scaled = centred * precision.scale
    inverse = np.linalg.inv(scaled[1:].T @ scaled[1:] / 2 + np.eye(genes))
    found = precision.held_out(centred, True)[0]
    np.testing.assert_allclose(found, inverse @ scaled[0] * precision.scale, atol=1e-5)
    whitened = precision.times(centred)
    np.testing.assert_allclose(precision.spread, whitened.std(axis=0), rtol=1e-3)


@pytest.mark.parametrize("per_unit", [1, 3])
def test_held_out_scores_are_those_of_sums_without_the_unit(per_unit):
    scores, deviation, targets = problem(120, 12)
    units = np.arange(120) // per_unit
    fitted = discriminants(scores, deviation, targets, units)
    found = fitted.held_out(np.arange(0, 120, 7))
    x = (scores - scores.mean(axis=1, keepdims=True)).T
    for row, sample in enumerate(range(0, 120, 7)):
        kept, own = units != units[sample], x[[sample]]
        y = targets[kept] - targets[kept].mean(axis=0)
        sums, squares = y.T @ x[kept], np.square(y).sum(axis=0)[:, None]
        effects, precision = sums / squares, fitted._variable
        even = fitted._even.held_out(own, True)[0]
        variable = effects @ precision.held_out(own, True)[0]
        np.testing.assert_allclose(found[row, :2], [effects @ even, variable], atol=1e-4)
        # The choice of genes neglects terms of the order of one over the number of samples.
        responsive = effects @ (own[0] * fitted._responsiveness((sums * effects).sum(axis=0)))
        np.testing.assert_allclose(found[row, 2], responsive, atol=0.05)
        others = (targets[kept].T @ x[kept]).astype(np.float32)
        markers = fitted._markers(fitted._even.times(others), fitted._squares) @ even
        np.testing.assert_allclose(found[row, 3], markers, atol=1e-3)


def test_no_view_ranks_null_labels_first_even_with_each_patient_twice():
    scores, deviation, _ = problem(60, 3000, strength=0)
    leads = []
    for seed in range(15):
        targets = np.tile(np.random.default_rng(seed).random((60, 3)) < 0.3, (2, 1))
        fitted = discriminants(np.tile(scores, 2), deviation, targets, np.arange(120) % 60)
        found, y = fitted.held_out(np.arange(120)), targets - targets.mean(axis=0)
        leads.append((found * y[:, None]).mean(axis=0) / (found.std(axis=0) + 1e-12) / y.std(0))
    assert np.mean(leads, axis=(0, 2)).max() < 0.07


@pytest.mark.parametrize("make", [screen, tumours])
def test_the_seed_changes_no_out_of_fold_probability(make):
    first, second = (make().fit(seed=seed).checks.out_of_fold() for seed in (0, 1))
    np.testing.assert_array_equal(first, second)


def test_with_few_components_a_fitted_sample_scores_as_a_new_one_would(monkeypatch):
    monkeypatch.setattr(covariance, "MOST_EXACT_SAMPLES", 0)
    monkeypatch.setattr(covariance, "RANK", 3)
    rng = np.random.default_rng(0)
    programmes, prior = rng.normal(size=(200, 3)), np.ones(1000)
    x = programmes @ rng.normal(0, 0.5, (3, 1000)) + rng.normal(size=(200, 1000))
    x, y = (x - x.mean(axis=0)).astype(np.float32), np.sign(programmes[:, 0])
    fitted = covariance.fit_precision(x, 200, prior, 0.5).held_out(x, True)
    found, expected = [], []
    for row in range(40):
        others = np.delete(x, row, axis=0)
        sums = np.delete(y, row) @ others
        found.append(fitted[row] @ sums)
        expected.append(covariance.fit_precision(others, 199, prior, 0.5).times(x[[row]])[0] @ sums)
    assert np.polyfit(found, expected, 1)[0] == pytest.approx(1, abs=0.05)
