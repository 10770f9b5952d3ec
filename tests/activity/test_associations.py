import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from pertinfer import activity, report
from pertinfer.errors import InputError
from tests.activity.cases import simulate

CASE = simulate(300)
RNG = np.random.default_rng(5)
IS_MUTANT = CASE.truth.loc["R1"] + RNG.normal(0, 0.3, 300) < -0.5
LABELS = pd.DataFrame({"A": IS_MUTANT, "RARE": np.arange(300) < 2})
CLINICAL = pd.DataFrame(
    {
        "OS.time": RNG.exponential(np.where(IS_MUTANT, 100, 800)).round(),
        "OS": (RNG.random(300) < 0.8) * 1,
        "age": 60 + 5 * CASE.truth.loc["R2"],
        "stage": np.where(CASE.truth.loc["R3"] > 0, "late", "early"),
    }
)


def associations(**options):
    given = {"regulons": CASE.regulons, "scale": "log", "labels": LABELS, "clinical": CLINICAL}
    result = activity.fit(CASE.expression, **given | options)
    return result.associations.droplevel("kind"), result.regulators


def test_each_variable_finds_its_regulator():
    table, values = associations(genes=["A", "RARE"], associate=["age", "stage"])
    first = table.dropna(subset="p_value").groupby("variable").head(1)
    assert np.sign(first["effect"]).to_dict() == {
        ("A", "R1"): -1,
        ("age (per SD)", "R2"): 1,
        ("stage = late", "R3"): 1,
        ("survival (OS)", "R1"): -1,
    }
    assert table.loc["RARE", "reason"].str.startswith("too few patients: 2 with").all()
    expected = ttest_ind(values.loc["R4", IS_MUTANT], values.loc["R4", ~IS_MUTANT])
    found = table.loc[("A", "R4"), ["p_value", "lower_95", "upper_95"]].tolist()
    assert found == pytest.approx([expected.pvalue, *expected.confidence_interval()], abs=1e-4)


def test_holding_a_mutation_fixed_takes_away_what_it_explains():
    plain, held = (
        associations(**options)[0].loc[("survival (OS)", "R1")]
        for options in ({}, {"adjust_for": ["A"]})
    )
    assert plain["q_value"] < 1e-4
    assert held["q_value"] > 0.05


def test_a_variable_that_is_the_batch_has_its_reason():
    table, _ = associations(
        associate=["stage"], samples=CLINICAL[["stage"]].set_axis(["batch"], axis=1)
    )
    assert set(table.loc["stage = late", "reason"]) == {"confounded with batch"}


def test_named_survival_columns_are_checked():
    with pytest.raises(InputError, match=r"'age' has .* cannot be read as an event"):
        associations(survival=["OS.time", "age"])


def test_columns_without_values_have_their_reason():
    empty = CLINICAL.assign(grade=np.nan, time=np.nan, event=np.nan)
    table, _ = associations(clinical=empty, associate=["grade"], survival=["time", "event"])
    assert table.groupby("variable")["reason"].first().to_dict() == dict.fromkeys(
        ["grade", "survival (event)"], "no patient has a value"
    )


def test_what_was_held_fixed_is_recorded_and_reported(tmp_path):
    given = {"regulons": CASE.regulons, "scale": "log", "labels": LABELS, "clinical": CLINICAL}
    activity.fit(CASE.expression, **given, adjust_for=["A", "stage"]).save(folder := tmp_path / "a")
    assert json.loads((folder / "run.json").read_text())["held_fixed"] == ["A", "stage"]
    report.write_report(folder, tmp_path / "report.html")
    assert "Held fixed here: <b>A and stage</b>" in (tmp_path / "report.html").read_text("utf-8")


def test_an_activity_that_is_not_measured_is_left_out_and_not_taken_for_zero():
    expression = CASE.expression.copy()
    genes = [*CASE.regulons.query("source == 'R1'")["target"], "R1"]
    expression.loc[genes, expression.columns[:100]] = np.nan
    options = {"regulons": CASE.regulons, "scale": "log", "labels": LABELS, "clinical": CLINICAL}
    result = activity.fit(expression, genes=["A"], **options)
    table, values = result.associations.droplevel("kind"), result.regulators.loc["R1"]
    assert values.isna().sum() == 100
    for variable in ("A", "survival (OS)"):
        assert table.loc[variable].loc[["R1", "R2"], "samples"].tolist() == [200, 300]
    expected = values[IS_MUTANT].mean() - values[~IS_MUTANT].mean()
    assert table.at[("A", "R1"), "effect"] == pytest.approx(expected, abs=1e-5)
