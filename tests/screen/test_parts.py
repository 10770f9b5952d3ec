"""The fast parts against slow, obvious versions."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

from pertinfer.screen import expectation, verdicts
from pertinfer.screen.expectation import Counts, Expectation, fit_expectation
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
    expected = [members @ part for part in (weights * values, weights * means, weights**2 * means)]
    np.testing.assert_allclose(
        sum_groups(counts, model, csr_matrix(members, dtype=np.float32), 2), expected, rtol=1e-5
    )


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
    order = np.argsort(-(changed * z**2).sum(axis=1), kind="stable")
    order = [row for row in order if changed[row].sum() >= verdicts.LEAST_CHANGED]
    for first in order:
        if groups[names[first]]:
            continue
        for other in order:
            one, two = z[[first, other]][:, changed[first] | changed[other]]
            lengths = np.sqrt(max((one**2 - 1).sum(), 1) * max((two**2 - 1).sum(), 1))
            if other == first or one @ two / lengths >= verdicts.SAME_PHENOTYPE:
                groups[names[other]] = groups[names[other]] or names[first]
    return list(groups.values())


@pytest.mark.parametrize("seed", range(5))
def test_phenotype_groups_are_those_of_plain_loops(seed):
    rng, names = np.random.default_rng(seed), pd.Index([f"T{number}" for number in range(40)])
    patterns = rng.normal(0, 4, (5, 80)) * (rng.random((5, 80)) < 0.2)
    z = (rng.random((40, 5)) < 0.3) * rng.random((40, 5)) @ patterns + rng.normal(size=(40, 80))
    expected = plain_groups(names, z, np.abs(z) > 3)
    assert 2 < len(set(expected)) < 30
    assert verdicts.phenotype_groups(names, z, np.abs(z) > 3) == expected
