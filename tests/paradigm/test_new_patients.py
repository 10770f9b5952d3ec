"""Prediction and explanation, from a result and from its folder."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from pertinfer import paradigm
from pertinfer.errors import InputError
from pertinfer.preprocess.discretise import MISSING
from pertinfer.results.tables import read_table, write_table
from tests.cli.commands import pertinfer

fit = partial(paradigm.fit, nulls=0)
PATIENT = "simTumour0003"


@pytest.fixture(scope="module")
def fitted(tumours, simulated_pathways):
    data = tumours.expression, tumours.copy_number
    return fit(simulated_pathways, *data, labels=tumours.labels)


@pytest.fixture(scope="module")
def folder(fitted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    fitted.save(folder)
    return folder


def test_one_patient_alone_gets_the_ipas_of_the_fit(fitted, folder, tumours):
    data = tumours.expression[[PATIENT]].iloc[::-1], tumours.copy_number[[PATIENT]]
    for result in (fitted.predict(*data), paradigm.predict(folder, *data)):
        pd.testing.assert_frame_equal(result.ipa, fitted.ipa[[PATIENT]], atol=1e-6)


def test_a_missing_data_type_is_no_evidence(fitted, folder, tumours, tmp_path):
    write_table(tumours.expression[[PATIENT]], tmp_path / "new.tsv")
    pertinfer("predict", folder, expression=tmp_path / "new.tsv", out=tmp_path)
    ipa = read_table(tmp_path / "ipa.tsv", ["pathway", "entity"])[PATIENT]
    copy_number = tumours.copy_number.assign(**{PATIENT: np.nan})
    expected = fitted.predict(tumours.expression, copy_number).ipa[PATIENT]
    np.testing.assert_allclose(ipa, expected, atol=1e-6)
    assert (ipa - fitted.ipa[PATIENT]).abs().max() > 0.01


def test_an_effect_is_what_a_run_without_that_observation_gives(fitted, folder):
    table = paradigm.explain(folder, PATIENT, "simGUARD", "sim_damage")
    place = ("sim_damage", "simGUARD"), PATIENT
    np.testing.assert_allclose(table["ipa"], fitted.ipa.loc[place], atol=1e-6)
    assert table["effect"].abs().is_monotonic_decreasing
    assert abs(table["effect"].iat[0]) > 0.05
    states = fitted.states.select(fitted.states.genes, [PATIENT])
    for row in table.head(3).itertuples():
        frames = {
            name: pd.DataFrame(layer, states.genes, [PATIENT]).replace(MISSING, np.nan)
            for name, layer in zip(states.data_types, states.states.astype(float), strict=True)
        }
        frames[row.data_type].loc[row.gene] = np.nan
        rerun = fit(fitted.model.pathways, **frames, discrete=True, params=fitted.params)
        assert row.ipa - rerun.ipa.loc[place] == pytest.approx(row.effect, abs=1e-6)


def test_a_limit_keeps_the_nearest_observations(fitted, caplog):
    table = paradigm.explain(fitted, PATIENT, "simGUARD", "Damage response (simulated)", nearest=2)
    assert table["gene"].tolist() == ["simGUARD"] * 2
    assert "only the nearest 2" in caplog.text


def test_an_unknown_name_gets_a_suggestion(fitted):
    with pytest.raises(InputError, match=r"no entity 'simGUAR'.*'simGUARD'"):
        paradigm.explain(fitted, PATIENT, "simGUAR")
    with pytest.raises(InputError, match="no sample 'nobody'"):
        paradigm.explain(fitted, "nobody", "simGUARD")


def test_the_command_prints_and_writes_but_never_overwrites(folder, tmp_path, capsys):
    options = {"sample": PATIENT, "entity": "simGUARD", "out": tmp_path / "t"}
    pertinfer("explain", folder, **options)
    assert "simGUARD in sim_damage: IPA" in capsys.readouterr().out
    expected = paradigm.explain(folder, PATIENT, "simGUARD")
    np.testing.assert_allclose(read_table(tmp_path / "t")["effect"], expected["effect"])
    with pytest.raises(InputError, match="exists"):
        pertinfer("explain", folder, **options)


def test_one_tumour_is_fitted_against_normals_but_not_against_itself(tumours, simulated_pathways):
    normals = tumours.labels[tumours.labels["gene"] == "control"]
    expression = tumours.expression[["simTumour0001", *normals["sample"]]]
    with pytest.raises(InputError, match="compared with itself"):
        fit(simulated_pathways, expression, labels=normals)
    result = fit(simulated_pathways, expression, labels=normals, centre="normals")
    assert result.evidence["neutral"].item() < 0.5
