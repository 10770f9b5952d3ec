"""Folders that a release wrote load whole, and report, explain and predict what they did."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from pertinfer import nempi, paradigm
from pertinfer.errors import InputError
from pertinfer.results.files import files_below
from pertinfer.results.kinds import result_class
from tests.cli.commands import pertinfer
from tests.manual import RELEASED

FIRST, LAST = "0.1.0", "0.2.0"
OF_TUMOURS = ("nempi", "activity", "paradigm", "shift", "shift_regulons")
OF_CELLS = ("screen", "nempi_of_cells")
PREDICTED = {"nempi": "gamma omega", "activity": "regulators footprints", "paradigm": "ipa"}
FOLDERS = (*OF_TUMOURS, *OF_CELLS, "original", *(f"{name}_prediction" for name in PREDICTED))


@pytest.fixture
def enter(tmp_path, monkeypatch):
    def enter(release):
        monkeypatch.chdir(shutil.copytree(RELEASED / release, tmp_path / release))

    return enter


def assert_same_table(found, stored, tolerance=1e-6):
    """A later release may add columns."""
    found, stored = pd.read_table(found), pd.read_table(stored)
    pd.testing.assert_frame_equal(found[stored.columns], stored, check_dtype=False, atol=tolerance)


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_loads_whole(enter, name):
    enter(LAST)
    result_class(Path(name)).read(name).save("again")
    for file in files_below(Path(name)):
        again = Path("again", file.relative_to(name))
        assert again.exists()
        if file.suffix == ".tsv":
            assert_same_table(again, file)
        elif file.suffix == ".parquet":
            stored = pd.read_parquet(file)
            pd.testing.assert_frame_equal(pd.read_parquet(again)[stored.columns], stored)


@pytest.mark.parametrize("name", PREDICTED)
def test_a_fit_predicts_what_it_did(enter, name):
    enter(LAST)
    pertinfer("predict", name, "data/new_counts.tsv", out="new")
    for table in PREDICTED[name].split():
        assert_same_table(f"new/{table}.tsv", f"{name}_prediction/{table}.tsv", 1e-4)


@pytest.mark.parametrize("name", ["activity", "paradigm"])
def test_a_fit_explains_what_it_did(enter, name):
    enter(LAST)
    pertinfer("explain", name, sample="simTumour0001", entity="simGUARD", out="found.tsv")
    found, stored = (
        pd.read_table(path).sort_values("gene", ignore_index=True)
        for path in ("found.tsv", f"data/{name}_explained.tsv")
    )
    pd.testing.assert_frame_equal(found, stored, check_dtype=False, atol=1e-4)


def test_a_rerun_replaces_the_results_and_keeps_a_users_file(enter):
    enter(LAST)
    Path("screen/mine.tsv").write_text("mine")
    pertinfer("screen", expression="data/screen.h5ad", out="screen")
    assert Path("screen/mine.tsv").read_text() == "mine"
    Path("screen/cells.tsv").write_text("mine")
    with pytest.raises(InputError, match=r"cells\.tsv"):
        pertinfer("screen", expression="data/screen.h5ad", out="screen")


def test_the_first_releases_folders_load_and_predict(enter):
    enter(FIRST)
    fit, activities = nempi.load("nempi"), paradigm.load("paradigm")
    assert fit.estimator == "effects"
    assert fit.predict("data/counts.tsv").shape == fit.gamma.shape
    assert activities.significance is None
    assert (activities.predict("data/counts.tsv").ipa - activities.ipa).abs().max(axis=None) < 1e-5
    assert set(paradigm.load("shift").shift.index) == {"simBRAKE", "simKIN"}


@pytest.mark.full
@pytest.mark.parametrize(
    ("release", "folders", "sections"),
    [
        (FIRST, ("nempi", "paradigm", "shift"), ("trust", "pathways", "shift")),
        (LAST, OF_TUMOURS, ("trust", "pathways", "shift", "activities", "associations")),
        (LAST, OF_CELLS, ("trust", "targets", "guides")),
    ],
)
def test_they_make_a_report(enter, release, folders, sections):
    enter(release)
    pertinfer("report", *folders, out="report.html")
    page = Path("report.html").read_text("utf-8")
    assert all(f'id="{name}"' in page for name in sections)
    assert "<code>effects</code>" in page
