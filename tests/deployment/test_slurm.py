import pytest
import yaml

from pertinfer.sources.catalogue import REFERENCES
from tests.deployment.runs import assert_same_results
from tests.deployment.slurm import one_node_slurm
from tests.processes import PERTINFER, call
from tests.workflow import shards

ON_SLURM = (
    *("--profile", "profiles/slurm", "--cores", 2),
    *("--slurm-no-account", "--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", 3, "--seconds-between-status-checks", 3),
)


@pytest.fixture
def cluster(tmp_path_factory):
    pytest.importorskip("snakemake_executor_plugin_slurm")
    with one_node_slurm(tmp_path_factory.mktemp("slurm")) as on_submit_host:
        yield on_submit_host


@pytest.mark.full
def test_the_plugin_accepts_the_profile_and_the_documented_options(tmp_path):
    pytest.importorskip("snakemake_executor_plugin_slurm")
    plan = call(*PERTINFER, "run", "figures", "--dry-run", *ON_SLURM, folder=tmp_path)
    assert "Group job plot" in plan
    assert "turns=1" in plan


def submitted(cluster):
    """The comment, state, minutes and megabytes of every job so far."""
    rows = call(*cluster, "squeue", "-h", "--states=all", "--sort=i", "--format=%k|%T|%l|%m")
    return [row.split("|") for row in rows.splitlines()]


@pytest.mark.slow
def test_the_default_workflow_gives_the_local_results(cluster, tmp_path, request):
    folder = tmp_path / "my analysis"
    folder.mkdir()
    call(*cluster, *PERTINFER, "run", *ON_SLURM, folder=folder)
    jobs = submitted(cluster)
    assert {state for _, state, *_ in jobs} == {"COMPLETED"}
    assert jobs[0][2:] == ["20:00", "1000M"]  # two simulations in turn, of 10 minutes each
    assert len(jobs) < len(list(folder.glob("results/*/logs/*.log")))
    assert "a cluster" in (folder / ".snakemake/pertinfer_runs").read_text()
    assert_same_results(folder / "results", request.getfixturevalue("reference"))


@pytest.mark.slow
def test_shards_are_jobs_of_their_own_and_give_the_files_of_one(cluster, tmp_path):
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(shards.config_in(tmp_path)))
    call(*cluster, *PERTINFER, "run", *shards.TARGETS, *ON_SLURM, folder=tmp_path)
    shards.assert_shards_change_nothing(tmp_path)
    assert sum("_of_2" in comment for comment, *_ in submitted(cluster)) == 4


@pytest.mark.slow
def test_memory_and_time_follow_the_input_and_grow_on_retry(cluster, tmp_path):
    (tmp_path / "counts.tsv").write_bytes(b"\n" * 40 * 2**20)
    (tmp_path / "config.yaml").write_text("datasets: {blank: {expression: counts.tsv}}")
    target = "results/blank/cohort.h5ad"
    call(*cluster, *PERTINFER, "run", target, *ON_SLURM, folder=tmp_path, fails=True)
    asked = [(minutes, memory) for *_, minutes, memory in submitted(cluster)]
    assert asked == [("12:00", "2200M"), ("24:00", "4400M"), ("36:00", "6600M")]


@pytest.mark.slow
def test_downloads_stay_on_the_submit_host(cluster, tmp_path):
    name = REFERENCES["go"].target
    mirror = tmp_path / "sets.gmt"
    mirror.write_text("one\tabout\tA\tB\n")
    (tmp_path / "config.yaml").write_text(f"downloads: {{addresses: {{{name}: {mirror}}}}}")
    target = f"resources/downloads/{name}"
    call(*cluster, *PERTINFER, "run", target, *ON_SLURM, folder=tmp_path)
    assert (tmp_path / target).read_text() == mirror.read_text()
    assert submitted(cluster) == []
