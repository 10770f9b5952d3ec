import numpy as np
import pandas as pd
import pytest

from pertinfer.errors import InputError
from pertinfer.preprocess.subtypes import subtype_covariates
from pertinfer.stats.regression import orthonormal_basis, residuals


def cohort(samples=120):
    rng = np.random.default_rng(0)
    subtype = rng.integers(3, size=samples)
    values = rng.normal(size=(300, 3))[:, subtype] + rng.normal(size=(300, samples))
    return pd.DataFrame(values).add_prefix("s"), subtype


def share_left(values, covariates):
    basis = orthonormal_basis(np.column_stack([np.ones(len(values)), covariates]))
    return residuals(values, basis).var() / values.var()


def test_the_covariates_tell_the_subtypes_without_labels():
    expression, subtype = cohort()
    covariates = subtype_covariates(expression)
    assert all(share_left(1.0 * (subtype == one), covariates) < 0.05 for one in range(3))


def test_a_purity_column_is_held_fixed_by_name():
    expression = cohort()[0]
    purity = pd.Series(np.random.default_rng(1).uniform(size=120), expression.columns)
    table = purity[::-1].to_frame("Tumor Purity")
    assert share_left(purity.to_numpy(), subtype_covariates(expression, table)) < 1e-10
    assert share_left(purity.to_numpy(), subtype_covariates(expression)) > 0.5


def test_a_word_among_purities_is_refused():
    expression = cohort()[0]
    table = pd.DataFrame({"purity": [*np.linspace(0, 1, 119), "low"]}, expression.columns)
    with pytest.raises(InputError, match="low"):
        subtype_covariates(expression, table)


def test_the_programmes_are_the_principal_components_beyond_the_design():
    rng, (expression, subtype) = np.random.default_rng(2), cohort()
    expression += rng.normal(size=(300, 3)) @ rng.normal(size=(3, 120))
    design = np.eye(3)[subtype]
    scores = expression.sub(expression.mean(axis=1), axis=0).div(expression.std(axis=1), axis=0)
    expected = np.linalg.svd(residuals(scores.to_numpy(), orthonormal_basis(design)))[2][:3]
    found = subtype_covariates(expression, design=design, count=3)
    np.testing.assert_allclose(np.abs(expected @ found) / 120**0.5, np.eye(3), atol=1e-3)
