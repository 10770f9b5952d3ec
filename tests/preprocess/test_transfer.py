"""`predict` on data unlike the fitted ones: a right answer, or a refusal with the cause."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from pertinfer import nempi, paradigm
from pertinfer.errors import InputError
from pertinfer.io.frames import inputs_of
from pertinfer.io.pathways import read_pathways
from pertinfer.preprocess.reference import fit_reference
from pertinfer.preprocess.stages import Stages
from pertinfer.results.tables import write_table
from pertinfer.studies.simulate import simulate
from pertinfer.studies.simulate_screen import ScreenDesign, simulate_screen
from tests.cli.commands import pertinfer
from tests.paths import SIMULATED_PATHWAYS

PATHWAYS = read_pathways(SIMULATED_PATHWAYS)
NAMED = sorted({gene for pathway in PATHWAYS for gene in pathway.genes})
GENES = [*NAMED, *(f"G{number}" for number in range(600 - len(NAMED)))]
LN2 = np.log(2)


def tissue(seed, count, prefix):
    """Log2 expression with five programmes. Mutants, a quarter, are high in the first."""
    of_genes, rng = np.random.default_rng(seed), np.random.default_rng([seed, count])
    levels = np.random.default_rng(0).normal(9, 2, (600, 1)) + of_genes.normal(0, 1, (600, 1))
    loadings = of_genes.normal(size=(600, 5)) * [0.4, 0.3, 0.25, 0.2, 0.2]
    mutant, activity = rng.random(count) < 0.25, rng.normal(size=(5, count))
    activity[0] = 0.7 * activity[0] + 2.5 * mutant
    names = [f"{prefix}{number}" for number in range(count)]
    values = levels + loadings @ activity + rng.normal(0, 0.5, (600, count))
    return pd.DataFrame(values, pd.Index(GENES, name="gene"), names), pd.Series(mutant, names)


def as_arrays(logs):
    """Log ratios, each probe with its own gain."""
    rng = np.random.default_rng(5)
    ratios = logs.sub(FITTED.mean(axis=1), axis=0) + rng.normal(0, 0.7, (600, 1))
    return ratios * rng.uniform(0.4, 1, (600, 1)) + rng.normal(0, 0.15, logs.shape)


def shuffled(frame):
    return frame.set_axis(np.random.default_rng(0).permutation(frame.index))


FITTED, IS_MUTANT = tissue(1, 200, "old")
NEW, TRUTH = tissue(1, 150, "new")
LABELS = pd.DataFrame({"sample": FITTED.columns, "gene": np.where(IS_MUTANT, "A", "none")})
ENGINES = ["effects", "paper", "paradigm"]


@cache
def fitted(engine):
    if engine == "paradigm":
        return paradigm.fit(PATHWAYS, FITTED, scale="log", nulls=0)
    method = "paper" if engine == "paper" else "posterior"
    return nempi.fit(expression=FITTED, labels=LABELS, scale="log", method=method)


def predict(engine, data, scale=None, model=None):
    """Γ or the IPAs, and the comparison."""
    model = model or fitted(engine).model
    if engine == "paradigm":
        result = paradigm.predict(model, data, scale=scale)
        return result.ipa, result.comparisons[0]
    found = model.apply(Stages(inputs_of(expression=data, scale=scale)))
    return found.gamma, found.comparison


def older(engine):
    """As release 0.1.0 stored it."""
    lacking = {"references": {}} if engine == "paradigm" else {"reference": None}
    return replace(fitted(engine).model, **lacking)


@pytest.mark.parametrize("engine", ENGINES)
def test_data_like_the_fitted_ones_and_any_selection_are_used_as_given(engine):
    whole, comparison = predict(engine, NEW)
    assert comparison.action == "as given"
    assert_frame_equal(whole, predict(engine, NEW, model=older(engine))[0])
    for samples in (NEW.columns[TRUTH], NEW.columns[~TRUTH], NEW.columns[:1], NEW.columns[:4]):
        assert_allclose(predict(engine, NEW[samples])[0], whole[samples], atol=1e-5)


@pytest.mark.parametrize("engine", ENGINES)
def test_natural_logs_are_converted_even_for_one_sample(engine):
    for part in (NEW, NEW.loc[:, TRUTH], NEW.iloc[:, :1]):
        found, comparison = predict(engine, part * LN2)
        assert comparison.action == "converted"
        assert (found - predict(engine, part)[0]).abs().mean(axis=None) < 1e-3


@pytest.mark.parametrize("engine", ENGINES)
def test_a_cohort_from_another_platform_or_scale_gets_the_same_answers(engine):
    expected = predict(engine, NEW)[0]
    for data, scale in ((as_arrays(NEW), None), (2**NEW, "linear"), ((2**NEW).round(), None)):
        found, comparison = predict(engine, data, scale)
        assert comparison.action in ("matched", "converted")
        assert np.corrcoef(np.ravel(found), np.ravel(expected))[0, 1] > 0.75
        assert abs((found - expected).mean(axis=None)) < 0.05


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_model_of_counts_takes_declared_log_ratios(recipe):
    labels = LABELS.copy()
    labels.loc[labels.index[~IS_MUTANT][:40], "gene"] = "control"
    method = "paper" if recipe == "paper" else "posterior"
    result = nempi.fit(expression=(2**FITTED).round(), labels=labels, recipe=recipe, method=method)
    expected, found = (
        result.predict((2**FITTED).round()),
        result.predict(as_arrays(FITTED), scale="log"),
    )
    assert (found - expected).abs().mean(axis=None) < 0.15


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (as_arrays(NEW).iloc[:, :1], "from 30 samples on"),
        (as_arrays(NEW).iloc[:, :5], "from 30 samples on"),
        (as_arrays(NEW).loc[:, TRUTH], "subtype"),
        (tissue(2, 1, "other")[0], "another tissue"),
        (tissue(2, 100, "other")[0], "do not vary together"),
        (shuffled(NEW), "names are probably wrong"),
        (shuffled(NEW).iloc[:, :1], "wrong gene names"),
        (NEW.iloc[:, :8].join(as_arrays(NEW).iloc[:, 8:10]), "mixed.*'new8', 'new9'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_adjusted_is_refused_with_the_cause(engine, data, cause):
    with pytest.raises(InputError, match=cause):
        predict(engine, data)


def test_one_sample_that_would_be_refused_as_a_cohort_is_doubted(caplog):
    def doubted(frame):
        with suppress(InputError):
            return predict("effects", frame)[1].doubtful

    related = NEW + np.random.default_rng(0).normal(0, 0.27, (600, 1))
    with pytest.raises(InputError, match="unlike"):
        predict("effects", related.iloc[:, :29])
    assert {doubted(NEW[[name]]) for name in NEW.columns[:8]} == {False}
    assert any(doubted(related[[name]]) for name in NEW.columns[:8])
    assert "related tissue" in caplog.text


def test_a_rare_outlier_is_named_and_gets_the_base_rate(caplog):
    gamma, comparison = predict("effects", NEW.assign(odd=as_arrays(NEW)["new0"]))
    assert comparison.outliers == ["odd"]
    assert "'odd'" in caplog.text
    assert gamma.at["A", "odd"] == pytest.approx(IS_MUTANT.mean(), abs=0.15)
    assert_allclose(gamma[NEW.columns], predict("effects", NEW)[0], atol=1e-5)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_model_without_a_summary_warns_that_it_cannot_compare(engine, caplog):
    assert predict(engine, NEW, model=older(engine))[1].action == "unchecked"
    assert "fit the model again" in caplog.text


def test_missing_genes_leave_gamma_calibrated():
    part = NEW.iloc[::3]
    gamma, whole = (fitted("effects").predict(data).loc["A"] for data in (part, NEW))
    assert gamma.mean() == pytest.approx(whole.mean(), abs=0.02)
    assert np.square(gamma - TRUTH).mean() < np.square(whole - TRUTH).mean() + 0.01
    assert fitted("effects").predict(part[["new3"]]).iat[0, 0] == pytest.approx(gamma["new3"], 1e-3)


def test_paradigm_compares_protein_too():
    result = paradigm.fit(PATHWAYS, FITTED, protein=FITTED, scale="log", nulls=0)
    found = result.predict(NEW, protein=as_arrays(NEW))
    assert [one.action for one in found.comparisons] == ["as given", "matched"]
    assert found.evidence["down"].between(0.28, 0.38).all()


@pytest.mark.parametrize("method", ["posterior", "paper"])
def test_given_log_odds_are_checked_and_never_adjusted(method):
    data = simulate(4, sigma=0.5, seed=0)
    result = nempi.fit(data.log_odds, data.labels, method=method)
    assert_frame_equal(
        result.predict(data.log_odds), result.model.estimator.predict_both(data.log_odds)[0]
    )
    for wrong in (shuffled(data.log_odds), data.log_odds * LN2, data.log_odds.iloc[:, :1] * 10):
        with pytest.raises(InputError, match="unlike the fitted one"):
            result.predict(wrong)


def test_cells_of_one_target_stay_and_another_scale_is_matched():
    cells = simulate_screen(ScreenDesign(cells=1200), seed=0)
    result, new = nempi.fit(expression=cells[:800].copy()), cells[800:].copy()
    expected = result.predict(new)
    for target in new.obs["true_target"].unique():
        part = new[new.obs["true_target"] == target].copy()
        assert_allclose(result.predict(part), expected[part.obs_names], atol=1e-5)
    logged, counts = new.copy(), new.to_df().to_numpy(float)
    logged.X = np.log1p(1e3 * counts / counts.sum(axis=1, keepdims=True))
    assert (result.predict(logged, scale="log") - expected).abs().mean(axis=None) < 0.04
    new.var_names = np.random.default_rng(0).permutation(new.var_names)
    with pytest.raises(InputError, match="names are probably wrong"):
        result.predict(new)


def test_the_order_of_samples_and_genes_does_not_change_the_reference():
    none = np.zeros(200, dtype=bool)
    one, other = fit_reference(FITTED, none), fit_reference(FITTED.iloc[::-1, ::-1], none)
    np.testing.assert_equal(vars(one), vars(other))


@pytest.mark.parametrize("engine", ["effects", "paradigm"])
def test_the_command_says_and_records_what_it_did(engine, tmp_path, capsys, caplog):
    fitted(engine).save(tmp_path / "fit")
    for action, data in (("as given", NEW), ("matched", as_arrays(NEW))):
        write_table(data, tmp_path / "new.tsv")
        pertinfer("predict", tmp_path / "fit", tmp_path / "new.tsv", out=tmp_path / action)
        (comparison,) = json.loads((tmp_path / action / "run.json").read_text())["comparison"]
        assert comparison["action"] == action
        assert comparison["summary"] in capsys.readouterr().out + caplog.text
