"""Threads never change a result, and a change reruns only what depends on it."""

import re
import shutil

import pytest

from tests.deployment.runs import TUMOURS, assert_same_results
from tests.processes import PERTINFER, call

pytestmark = pytest.mark.slow


@pytest.fixture
def finished(tmp_path, reference):
    return shutil.copytree(reference.parent, tmp_path / "finished")


def planned(folder, *arguments):
    plan = call(*PERTINFER, "run", "--dry-run", *arguments, folder=folder)
    return set(re.findall(r"rule (\w+):", plan))


def test_two_threads_per_rule_give_the_results_of_one(tmp_path, request):
    """Data this small get one thread per rule, as they would on one core."""
    threads = [f"{rule}=2" for rule in planned(tmp_path)]
    printed = call(*PERTINFER, "run", "--cores", 2, "--set-threads", *threads, folder=tmp_path)
    assert "threads: 2" in printed
    assert_same_results(tmp_path / "results", request.getfixturevalue("reference"))


def test_a_changed_setting_reruns_just_what_depends_on_it(finished):
    assert planned(finished) == set()
    (finished / "config.yaml").write_text("nempi: {folds: 3}")
    rerun = planned(finished)
    assert {"fit_nempi", "write_report"} <= rerun
    assert not rerun & {"ingest", "normalise_dataset", "compute_log_odds", "fit_paradigm"}


def test_a_changed_input_reruns_just_what_depends_on_it(finished):
    with (finished / "results" / TUMOURS / "simulated/labels.tsv").open("a") as labels:
        labels.write("\n")
    plan = call(*PERTINFER, "run", "--dry-run", folder=finished)
    assert set(re.findall(r"wildcards: dataset=(\w+)", plan)) == {TUMOURS}
    assert "rule fit_nempi:" in plan
    assert "rule simulate_tumours:" not in plan
