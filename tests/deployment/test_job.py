"""The frame around a script, and the folder's lock. Both act on a whole process."""

import os
import subprocess
import sys

import pytest

from tests.processes import call

ENTER = "from pertinfer.workflow.lock import enter_folder, note_place; enter_folder()"
JOB = """import pertinfer.workflow.job as frame, types
{before}
rule = types.SimpleNamespace(log=['job.log'], output=[], config=dict(results='results'))
with frame.job(rule):
    {body}"""


def python(code, folder, **options):
    return call(sys.executable, "-c", code, folder=folder, **options)


def leave_lock(folder):
    lock = folder / ".snakemake/locks/0.output.lock"
    lock.parent.mkdir(parents=True, exist_ok=True)
    lock.touch()
    return lock


@pytest.mark.parametrize(
    ("killed_run", "stays"),
    [(ENTER, False), (f"{ENTER}; note_place('a cluster')", True), ("'another workflow'", True)],
)
def test_only_this_machines_own_lock_is_cleared(tmp_path, killed_run, stays):
    python(killed_run, tmp_path)
    lock = leave_lock(tmp_path)
    python(ENTER, tmp_path)
    assert lock.exists() == stays


def test_a_job_that_outlives_its_run_keeps_the_lock(tmp_path):
    python(ENTER, tmp_path)
    lock = leave_lock(tmp_path)
    waiting = [sys.executable, "-uc", JOB.format(before="", body="print(); input()")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(waiting, cwd=tmp_path, **pipes) as orphan:
        orphan.stdout.readline()
        python(ENTER, tmp_path)
        assert lock.exists()
        orphan.communicate(b"\n")
    python(ENTER, tmp_path)
    assert not lock.exists()


def test_a_long_job_shows_that_it_runs(tmp_path):
    before = "import time; frame.SECONDS_BETWEEN_REPORTS = 0.01"
    body = """for _ in range(3000):
        if open('job.log').read().count('running for') >= 2: break
        time.sleep(0.01)"""
    assert "job.log: running for" in python(JOB.format(before=before, body=body), tmp_path)
    assert (tmp_path / "job.log").read_text().count("running for") >= 2


@pytest.mark.parametrize("before", ["import numpy", ""])
def test_blas_has_one_thread_whenever_it_is_loaded(tmp_path, before):
    body = "import numpy, threadpoolctl; print(threadpoolctl.threadpool_info()[0]['num_threads'])"
    two = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert python(JOB.format(before=before, body=body), tmp_path, env=two) == "1\n"
