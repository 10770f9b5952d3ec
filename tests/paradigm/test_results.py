"""Results of PARADIGM and SHIFT are saved, loaded and written into an AnnData."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, read_h5ad

from pertinfer import nempi, paradigm
from pertinfer.errors import InputError
from pertinfer.paradigm.shifts.result import COLUMNS
from tests.paths import SIMULATED_PATHWAYS

TABLES = ("ipa", "pathways", "pathway_by_sample", "params", "evidence", "trace", "converged")


@pytest.fixture(scope="module")
def activities(tumours):
    return paradigm.fit(SIMULATED_PATHWAYS, tumours.expression, labels=tumours.labels, nulls=20)


@pytest.fixture(scope="module")
def shifts(tumours):
    given = {"labels": tumours.labels, "mutations": tumours.mutations, "backgrounds": 20}
    return paradigm.shift(SIMULATED_PATHWAYS, tumours.expression, **given, genes="simGUARD,absent")


def assert_same(first, second, names):
    for name in names:
        pd.testing.assert_frame_equal(
            getattr(first, name), getattr(second, name), check_dtype=False, obj=name
        )


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.tsv")}


def test_activities_come_back_from_their_folder(activities, tumours, tmp_path):
    activities.save(tmp_path / "a")
    loaded = paradigm.load(tmp_path / "a")
    assert_same(loaded, activities, (*TABLES, "log_likelihood"))
    names = ("p_within", "p_any", "q_values", "entities")
    assert_same(loaded.significance, activities.significance, names)
    assert repr(loaded) == repr(activities)
    one = tumours.expression.iloc[:, :1]
    assert_same(loaded.predict(one), activities.predict(one), ["ipa"])
    loaded.save(tmp_path / "b")
    assert files(tmp_path / "b") == files(tmp_path / "a")


def test_what_was_loaded_without_significance_can_be_saved_again(activities, tmp_path):
    activities.save(tmp_path / "a")
    paradigm.load(tmp_path / "a", significance=False).save(tmp_path / "b")
    assert paradigm.load(tmp_path / "b").significance is None
    with pytest.raises(InputError, match="was not loaded"):
        paradigm.load(tmp_path / "a", significance=False).save(tmp_path / "a")
    assert paradigm.load(tmp_path / "a").significance is not None


def test_a_prediction_is_saved_as_one(activities, tumours, tmp_path):
    predicted = activities.predict(tumours.expression.iloc[:, :2])
    predicted.save(tmp_path)
    assert not (tmp_path / "q_values.tsv").exists()
    assert_same(paradigm.load(tmp_path), predicted, ["ipa"])
    with pytest.raises(InputError, match="holds the results of paradigm prediction"):
        activities.save(tmp_path)


def test_shifts_come_back_from_their_folder(shifts, tmp_path):
    shifts.save(tmp_path / "a")
    loaded = paradigm.load(tmp_path / "a")
    assert_same(loaded, shifts, COLUMNS)
    assert repr(loaded) == repr(shifts)
    loaded.save(tmp_path / "b")
    assert files(tmp_path / "b") == files(tmp_path / "a")
    with pytest.raises(InputError, match="holds the results of shift, not of nempi"):
        nempi.load(tmp_path / "a")


def test_results_go_to_their_rows_of_an_anndata(activities, shifts, tumours, tmp_path):
    data = AnnData(tumours.expression.T.iloc[::-1])
    for _ in range(2):
        activities.annotate(data)
        shifts.annotate(data)
    data.write_h5ad(tmp_path / "data.h5ad")
    data = read_h5ad(tmp_path / "data.h5ad")
    expected = activities.pathway_by_sample.loc["sim_damage"].reindex(data.obs_names)
    assert expected["score"].isna().sum() == len(tumours.labels)
    np.testing.assert_allclose(data.obs["paradigm:sim_damage"], expected["score"])
    np.testing.assert_allclose(data.obsm["paradigm_q_value"]["sim_damage"], expected["q_value"])
    expected = shifts.scores.loc["simGUARD", "shift"].reindex(data.obs_names)
    np.testing.assert_allclose(data.obs["shift:simGUARD"], expected)
    assert list(data.obsm["shift"]) == ["simGUARD"]
    with pytest.raises(InputError, match="not the result's samples"):
        activities.annotate(AnnData(tumours.expression))


def test_barcodes_stay_as_the_caller_wrote_them(tumours):
    counts = tumours.expression.iloc[:, :30]
    names = [f"TCGA-AA-{number:04}-01A-11R-A000-07" for number in range(30)]
    data = AnnData(counts.set_axis(names, axis=1).T)
    result = paradigm.fit(SIMULATED_PATHWAYS, data, nulls=0)
    assert list(result.ipa.columns) == names
    result.annotate(data)
    assert data.obs["paradigm:sim_damage"].notna().all()


@pytest.mark.parametrize("call", [paradigm.fit, paradigm.shift])
def test_a_mistyped_argument_is_reported_as_that(call, tumours):
    with pytest.raises(TypeError, match="unexpected keyword argument 'sead'"):
        call(SIMULATED_PATHWAYS, tumours.expression, sead=1)
