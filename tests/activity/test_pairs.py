"""Simulated patients who are in both groups, beside some who are in one."""

import numpy as np
import pytest
from scipy.stats import ttest_rel

from pertinfer.activity.associations import Variable, differences
from pertinfer.preprocess.confounders import Confounders


def paired(pairs, singles=0, replicates=1):
    rng = np.random.default_rng(0)
    units = np.r_[np.arange(pairs).repeat(2), pairs + np.arange(singles)]
    values = rng.normal(size=(5000, pairs + singles))[:, units]
    values += rng.normal(0, 0.5, values.shape)
    group = (np.arange(len(units)) % 2.0).repeat(replicates)
    units = units.repeat(replicates)
    held = Confounders([], np.ones((len(units), 1)), units, units)
    return values.repeat(replicates, axis=1), Variable("KO", "lesion", group, held)


def test_pairs_alone_get_the_paired_t_test():
    values, variable = paired(7)
    expected = ttest_rel(values[:, 1::2], values[:, ::2], axis=1).pvalue
    np.testing.assert_allclose(differences(values, variable).p_values(), expected, atol=1e-8)


@pytest.mark.parametrize("design", [(10, 0, 1), (8, 0, 3), (5, 20, 1), (2, 60, 1)])
def test_p_values_are_calibrated_and_effects_are_found(design):
    values, variable = paired(*design)
    assert (differences(values, variable).p_values() < 0.05).mean() == pytest.approx(
        0.05, abs=0.015
    )
    assert (differences(values + variable.values, variable).p_values() < 0.05).mean() > 0.8
