"""A command refuses before it computes, or loses nothing."""

import shutil
import signal
import subprocess
import sys

import pytest

from pertinfer.errors import InputError
from pertinfer.preprocess import stages
from tests.cli.commands import pertinfer, shift
from tests.paths import SIMULATED_PATHWAYS

# Waits with one table written. Short naps, since Python sees a signal only between calls.
WRITER = """
import sys, time
from pathlib import Path
from pertinfer.results.folder import Kind, result_folder

with result_folder(Path(sys.argv[1]), Kind("nempi", ("gamma.tsv",))) as scratch:
    (scratch / "gamma.tsv").write_text("per sample")
    print(flush=True)
    for _ in range(600):
        time.sleep(0.1)
"""


def nempi(files, out, **options):
    given = {name: files[name] for name in ("expression", "mutations")}
    pertinfer("nempi", **given, genes="simKIN,simGUARD", folds=0, out=out, **options)


def paradigm(files, out, **options):
    given = {"expression": files["expression"], "nulls": 0} | options
    pertinfer("paradigm", pathways=SIMULATED_PATHWAYS, **given, out=out)


def content(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def fitted(tumour_files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    nempi(tumour_files, folder / "nempi")
    paradigm(tumour_files, folder / "paradigm", nulls=20)
    return folder


@pytest.fixture
def fits(fitted, tmp_path):
    return shutil.copytree(fitted, tmp_path / "fits")


@pytest.fixture
def refused(tmp_path, monkeypatch):
    """Check that a call is refused before any data are read, and leaves every file as it was."""

    def refused(message, command, *arguments, **options):
        before = content(tmp_path)
        with monkeypatch.context() as patch:
            patch.setattr(stages, "read_data_set", lambda *_, **__: pytest.fail("data were read"))
            with pytest.raises(InputError, match=message):
                command(*arguments, **options)
        assert content(tmp_path) == before

    return refused


def test_one_engine_does_not_replace_another(fits, tumour_files, refused):
    refused("holds the results of nempi", paradigm, tumour_files, fits / "nempi")
    refused("holds the results of paradigm", nempi, tumour_files, fits / "paradigm")
    refused("holds the results of paradigm", shift, tumour_files, fits / "paradigm")


@pytest.mark.parametrize("model", ["nempi", "paradigm"])
@pytest.mark.parametrize("out", ["nempi", "paradigm"])
def test_a_prediction_does_not_replace_a_fit(fitted, fits, tumour_files, refused, model, out):
    arguments = "predict", fitted / model, tumour_files["expression"]
    refused(f"holds the results of {out},", pertinfer, *arguments, out=fits / out)


@pytest.mark.parametrize("name", ["gamma.tsv", "model/model.json", "run.json"])
def test_a_changed_result_is_kept(fits, tumour_files, refused, name):
    with (fits / "nempi" / name).open("a") as file:
        file.write("my note\n")
    refused(name, nempi, tumour_files, fits / "nempi")


def test_a_users_file_under_a_results_name_is_kept(tumour_files, refused, tmp_path):
    (tmp_path / "gamma.tsv").write_text("mine")
    refused(r"would delete '.*gamma\.tsv", nempi, tumour_files, tmp_path)


def test_an_input_is_never_overwritten(fits, tumour_files, refused):
    message = "is an input and would be overwritten"
    refused(message, nempi, tumour_files, fits / "nempi", network=fits / "nempi/phi.tsv")
    folder = fits / "paradigm"
    refused(message, paradigm, tumour_files, folder, params=folder / "params.tsv")


def test_an_input_may_lie_beside_the_results(tumour_files, tmp_path):
    files = {name: shutil.copy(path, tmp_path) for name, path in tumour_files.items()}
    before = content(tmp_path)
    for _ in range(2):
        nempi(files, tmp_path)
    assert before.items() < content(tmp_path).items()


def test_a_rerun_leaves_none_of_its_earlier_tables(fits, tumour_files):
    assert (fits / "paradigm/q_values.tsv").exists()
    paradigm(tumour_files, fits / "paradigm")
    assert not (fits / "paradigm/q_values.tsv").exists()


@pytest.mark.parametrize("figures", [{}, {"figures": True}])
def test_a_users_file_among_the_figures_is_kept(tumour_files, tmp_path, figures):
    shift(tumour_files, tmp_path, genes="absent", figures=True)
    (mine := tmp_path / "figures/mine.png").write_text("mine")
    shift(tumour_files, tmp_path, genes="absent", **figures)
    assert mine.read_text() == "mine"
    assert (tmp_path / "figures/ranking.png").exists() == bool(figures)


def stop_while_writing(out, how):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER, out], **pipes) as writer:
        assert writer.stdout.readline()
        writer.send_signal(how)
        assert writer.wait()


def test_sigterm_leaves_no_hidden_folder(tmp_path):
    stop_while_writing(tmp_path / "out", signal.SIGTERM)
    assert content(tmp_path) == {}


@pytest.mark.parametrize("out", ["out", "."])
def test_the_next_run_removes_what_sigkill_left_of_its_own_folder(tumour_files, tmp_path, out):
    stop_while_writing(tmp_path / "other", signal.SIGKILL)
    of_another = set(tmp_path.glob(".*"))
    stop_while_writing(tmp_path / out, signal.SIGKILL)
    assert len(list(tmp_path.glob(".*"))) == 2
    nempi(tumour_files, tmp_path / out)
    assert set(tmp_path.rglob(".*")) == of_another


def test_results_do_not_go_among_the_pathways(tumour_files, tmp_path, refused):
    pathways = shutil.copytree(SIMULATED_PATHWAYS, tmp_path / "pathways")
    given = {"pathways": pathways, "expression": tumour_files["expression"], "out": pathways}
    refused("is read as an input", pertinfer, "paradigm", **given)
