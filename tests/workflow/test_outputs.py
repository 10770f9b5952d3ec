"""The workflow deletes no file that it did not write, or that has been changed since."""

import json
import os
import shutil
from types import SimpleNamespace

import pytest
from snakemake.ioflags import update

from pertinfer.errors import InputError
from pertinfer.results.guard import checksum
from pertinfer.workflow.outputs import Outputs
from tests.manual import RELEASED
from tests.workflow.running import run_workflow


@pytest.fixture
def job(tmp_path):
    """A job with a table and a folder, which a run has finished."""
    job = SimpleNamespace(output=[tmp_path / "a.tsv", tmp_path / "figures"])
    with Outputs(tmp_path).recording(job.output):
        (tmp_path / "figures/below").mkdir(parents=True)
        for name in ("a.tsv", "figures/a.png", "figures/below/a.png"):
            (tmp_path / name).write_text(name)
    (tmp_path / "figures/.snakemake_timestamp").touch()
    return job


def test_unchanged_outputs_may_go_whatever_their_times(job, tmp_path):
    os.utime(tmp_path / "a.tsv", (2e9, 2e9))
    Outputs(tmp_path).check([job])


@pytest.mark.parametrize("name", ["a.tsv", "figures/a.png", "figures/mine.png"])
def test_a_file_that_changes_right_after_its_job_is_refused_every_time(job, tmp_path, name):
    """Nothing but the job has recorded anything, as when the run is killed."""
    (tmp_path / name).write_text("mine")
    for _ in range(2):
        with pytest.raises(InputError, match=name):
            Outputs(tmp_path).check([job])


def test_a_file_without_a_record_is_refused(job, tmp_path):
    shutil.rmtree(tmp_path / ".checksums")
    with pytest.raises(InputError, match=r"a\.tsv.*a\.png"):
        Outputs(tmp_path).check([job])


def test_what_a_killed_job_left_may_go_unless_it_is_a_changed_result(tmp_path):
    job = SimpleNamespace(output=[tmp_path / "screen"])
    with Outputs(tmp_path).recording(job.output):
        shutil.copytree(RELEASED / "0.2.0/screen", tmp_path / "screen")
        (tmp_path / "screen/half.tsv").write_text("half")
        Outputs(tmp_path).check([job])
        (tmp_path / "screen/targets.tsv").write_text("mine")
        with pytest.raises(InputError, match=r"targets\.tsv"):
            Outputs(tmp_path).check([job])


def test_the_last_releases_list_of_checksums_counts(tmp_path):
    job = SimpleNamespace(output=[table := tmp_path / "a.tsv"])
    table.write_text("result")
    (tmp_path / ".checksums.json").write_text(json.dumps({"a.tsv": {".": checksum(table)}}))
    Outputs(tmp_path).check([job])
    table.write_text("mine")
    with pytest.raises(InputError, match=r"a\.tsv"):
        Outputs(tmp_path).check([job])


def test_a_record_that_outlasts_its_jobs_start_is_left_to_the_job(tmp_path):
    (tmp_path / "run.json").touch()
    Outputs(tmp_path).check([SimpleNamespace(output=[update(f"{tmp_path}/run.json")])])


@pytest.mark.full
def test_a_run_stops_before_any_job_and_goes_on_once_the_file_is_moved(tmp_path):
    target = "results/simulated_tumours/stages/normaliser"
    run_workflow(tmp_path, target)
    (mine := tmp_path / target / "notes.txt").write_text("mine")
    for _ in range(2):
        printed = run_workflow(tmp_path, target, config={"seed": 2}, fails=True)
        assert f"would delete '{target}/notes.txt'" in printed
        assert "Traceback" not in printed
        assert "Finished job" not in printed
        assert mine.read_text() == "mine"
    mine.rename(tmp_path / "notes.txt")
    assert "Finished job" in run_workflow(tmp_path, target, config={"seed": 2})
