"""Folders that the release wrote can be read, and a rerun loses nothing in them."""

import os
import shutil
from pathlib import Path

import pytest

from pertinfer import nempi, paradigm
from pertinfer.errors import InputError
from pertinfer.results.folder import read_record
from tests.cli.commands import pertinfer
from tests.manual import RELEASED

DATA = "--expression data/counts.tsv --mutations data/calls.maf --genes simBRAKE,simKIN"
COMMANDS = {
    "nempi": f"nempi {DATA} --folds 2",
    "paradigm": "paradigm --pathways data/pathways --expression data/counts.tsv --nulls 0",
    "shift": f"shift --pathways data/pathways {DATA} --backgrounds 20 --min-mutants 2",
}
WRITTEN = 1_700_000_000  # git keeps no times


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(RELEASED / "folders", tmp_path, dirs_exist_ok=True)
    for path in tmp_path.rglob("*"):
        os.utime(path, (WRITTEN, WRITTEN))
    monkeypatch.chdir(tmp_path)


def run(kind, out):
    pertinfer(*COMMANDS[kind].split(), out=out)


@pytest.mark.parametrize("kind", COMMANDS)
def test_a_rerun_replaces_the_results_and_keeps_a_users_file(kind):
    Path(kind, "figures").mkdir()
    Path(kind, "figures/params.tsv").write_text("mine")
    run(kind, kind)
    files = {path.relative_to(kind).as_posix() for path in Path(kind).rglob("*.*")}
    assert files == {*read_record(Path(kind))["results"], "run.json", "figures/params.tsv"}
    assert Path(kind, "figures/params.tsv").read_text() == "mine"


def test_a_changed_table_or_another_kind_is_refused():
    with pytest.raises(InputError, match="holds the results of nempi"):
        run("paradigm", "nempi")
    Path("nempi/phi.tsv").write_text("mine")
    with pytest.raises(InputError, match=r"'phi\.tsv' changed"):
        run("nempi", "nempi")


def test_they_load_and_predict():
    fit, activities = nempi.load("nempi"), paradigm.load("paradigm")
    assert fit.estimator == "effects"
    assert fit.predict("data/counts.tsv").shape == fit.gamma.shape
    assert activities.significance is None
    assert (activities.predict("data/counts.tsv").ipa - activities.ipa).abs().max(axis=None) < 1e-5
    assert set(paradigm.load("shift").shift.index) == {"simBRAKE", "simKIN"}


@pytest.mark.full
def test_they_make_a_report():
    pertinfer("report", *COMMANDS, out="report.html")
    page = Path("report.html").read_text("utf-8")
    assert all(f'id="{name}"' in page for name in ("trust", "pathways", "shift"))
    assert "<code>effects</code>" in page
