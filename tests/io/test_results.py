import resource

import numpy as np
import pandas as pd
import pytest

from pertinfer.errors import InputError
from pertinfer.results.folder import Kind
from pertinfer.results.h5ad import write_frame
from pertinfer.results.record import Run, save_results
from pertinfer.results.tables import read_table, write_table

NAMES = ["NA", "007", "HLA-A+", 'a "b"', "a\tb", "=1+1", "@x", "-cmd", "+cmd"]


def test_any_names_and_all_digits_come_back(tmp_path):
    values = np.random.default_rng(0).random((len(NAMES),) * 2) ** 40
    table = pd.DataFrame(values, pd.Index(NAMES, name="gene"), NAMES)
    write_table(table, tmp_path / "t.tsv")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.tsv", ["gene"]), table, check_exact=True)


def test_no_name_becomes_a_spreadsheet_formula(tmp_path):
    write_table(pd.DataFrame({"=a": ["@b", "-c", "-1"], "n": -2}), tmp_path / "t.tsv")
    assert (tmp_path / "t.tsv").read_text() == "'=a\tn\n'@b\t-2\n'-c\t-2\n-1\t-2\n"


@pytest.mark.parametrize("threads", [1, 2])
def test_a_long_table_has_one_header_and_every_row(tmp_path, monkeypatch, threads):
    monkeypatch.setattr("pertinfer.results.tables._CELLS_AT_ONCE", 1)
    table = pd.DataFrame({"n": range(2000), "name": ["a"] * 1999 + ["b\tc"]})
    write_table(table, tmp_path / "t.tsv", threads)
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.tsv", text=["name"]), table)


def publish(out, *names, fail=False):
    def write(folder):
        for name in names:
            (folder / name).write_text("result")
        if fail:
            raise InputError("bad input")
        return {}

    save_results(out, Kind("test", names), Run({}), write)


def test_a_failed_run_leaves_nothing(tmp_path):
    with pytest.raises(InputError):
        publish(tmp_path / "deep/out", "a", fail=True)
    assert list(tmp_path.iterdir()) == []


def test_a_rerun_replaces_its_own_results_and_no_other_file(tmp_path):
    (tmp_path / "mine").write_text("notes")
    publish(tmp_path, "a", "b")
    publish(tmp_path, "a")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "mine", "run.json"]
    with pytest.raises(InputError, match=r"would delete .*mine"):
        publish(tmp_path, "mine")
    assert (tmp_path / "mine").read_text() == "notes"
    assert (tmp_path / "a").exists()


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"Cannot write \S*file/out: Not a directory"):
        publish(tmp_path / "file/out", "a")


@pytest.mark.parametrize("room", [100, 5000, 100_000])
@pytest.mark.parametrize("save", [write_table, write_frame])
def test_a_disk_without_room_is_named(tmp_path, save, room):
    frame = pd.DataFrame(np.random.default_rng(0).random((500, 50))).rename(columns=str)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(InputError, match=r"Cannot write \S*matrix: File too large"):
            save(frame, tmp_path / "matrix")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_column_of_missing_values_comes_back_as_numbers(tmp_path):
    table = pd.DataFrame({"a": [0.5], "b": [np.nan]})
    write_table(table, tmp_path / "t.tsv")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.tsv"), table)
