"""Each shared routine against a plain computation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize
from scipy.stats import ttest_ind, zscore

from pertinfer.stats.cox import fit_cox
from pertinfer.stats.permutations import empirical_p, shuffled
from pertinfer.stats.regression import adjusted_slopes, orthonormal_basis
from pertinfer.stats.scaling import standardised


@pytest.mark.parametrize("robust", [False, True])
def test_without_confounders_the_test_is_students_or_welchs(robust):
    scores, group = np.random.default_rng(0).normal(size=(3, 40)), np.arange(40) < 9
    found = adjusted_slopes(scores, group, orthonormal_basis(np.ones((40, 1))), robust=robust)
    expected = ttest_ind(scores[:, group], scores[:, ~group], axis=1, equal_var=not robust)
    assert_allclose(found.t_values(), expected.statistic)


def test_adjusted_slopes_are_those_of_the_whole_regression():
    rng = np.random.default_rng(0)
    scores, group = rng.normal(size=(3, 40)), np.arange(40) < 9
    design = np.column_stack([np.ones(40), rng.normal(size=40) + group])
    full = np.column_stack([group, design])
    inverse = np.linalg.pinv(full)
    squares = np.square(scores - scores @ full @ inverse)
    variances = {
        False: squares.sum(axis=1) / 37 * (inverse[0] @ inverse[0]),
        True: squares / (1 - np.diag(full @ inverse)) @ inverse[0] ** 2,
    }
    for robust, variance in variances.items():
        found = adjusted_slopes(scores, group, orthonormal_basis(design), robust=robust)
        assert_allclose(found[:2], [scores @ inverse[0], np.sqrt(variance)])
        assert found.freedom == 37


def test_cox_equals_a_plain_maximum_of_efrons_partial_likelihood():
    rng = np.random.default_rng(0)
    rows, other = rng.normal(size=(2, 60)), rng.normal(size=60)
    time, event = rng.exponential(5 * np.exp(-rows[0] - other)).round(), rng.random(60) < 0.7
    basis = orthonormal_basis(np.column_stack([np.ones(60), other]))
    (effects, errors, _), log_likelihoods = fit_cox(rows, time, event * 1.0, basis)
    for row, *found in zip(rows, effects, errors, log_likelihoods, strict=True):

        def loss(slopes, row=row):
            risk = np.exp(slopes[0] * row + slopes[1] * other)
            total = -np.log(risk[event]).sum()
            for moment in np.unique(time[event]):
                tied = risk[event & (time == moment)]
                total += np.log(
                    risk[time >= moment].sum() - np.arange(len(tied)) * tied.mean()
                ).sum()
            return total

        best = minimize(loss, np.zeros(2))
        curvature = approx_fprime(best.x, lambda point: approx_fprime(point, loss, 1e-4), 1e-4)
        expected = [best.x[0], np.linalg.inv(curvature)[0, 0] ** 0.5, -best.fun]
        assert found == pytest.approx(expected, abs=2e-3)


def test_cox_beside_many_groups_gives_each_variable_the_same_fit_in_any_role():
    rng = np.random.default_rng(1)
    groups, (first, second) = rng.integers(30, size=600), rng.normal(size=(2, 600))
    first += groups / 10
    time = rng.exponential(np.exp(groups / 15 - first + second / 2))
    event, design = 1.0 * (rng.random(600) < 0.5), groups[:, None] == np.arange(30)
    # Both fits maximise one likelihood, each with the other's variable among its confounders.
    one, other = (
        fit_cox(tested[None], time, event, orthonormal_basis(np.column_stack([design, held])))
        for tested, held in ((first, second), (second, first))
    )
    assert one.log_likelihoods == pytest.approx(other.log_likelihoods, abs=1e-4)
    for fit, truth in ((one, 1), (other, -0.5)):
        assert abs(fit.log_hazard_ratios.effects - truth) < 3 * fit.log_hazard_ratios.errors < 0.3


def test_values_are_shuffled_only_within_their_strata():
    values = np.arange(12)
    rows = shuffled(values, 50, np.random.default_rng(0), values % 3)
    assert (rows % 3 == values % 3).all()
    assert (np.sort(rows) == values).all()
    assert (rows != values).any(axis=0).all()


def test_an_empirical_p_value_counts_ties_and_the_observed_value():
    assert_allclose(empirical_p([0.1 + 0.2, 5, 0], [0.3, 0.1, 1]), [3 / 4, 1 / 4, 1])


def test_standard_scores_are_zero_where_missing_or_constant():
    values = np.random.default_rng(0).normal(3, 2, (3, 20))
    values[1, 4], values[2] = np.nan, 0.1
    expected = np.nan_to_num(zscore(values[:2], axis=1, ddof=1, nan_policy="omit"))
    assert_allclose(standardised(values, ddof=1), [*expected, np.zeros(20)])
