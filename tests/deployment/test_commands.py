"""`pertinfer init`, and what `pertinfer run` hands to Snakemake."""

import os
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from pertinfer.bundled import workflow_folder
from pertinfer.cli import app
from pertinfer.errors import InputError
from pertinfer.workflow.sizes import megabytes
from tests.processes import PERTINFER, call


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def handed_on(monkeypatch):
    commands = []
    monkeypatch.setattr(os, "execv", lambda _, command: commands.append(command))

    def run(*arguments):
        printed = CliRunner().invoke(app, ["run", *arguments]).output
        return commands.pop(), printed

    return run


def test_init_never_overwrites():
    Path("config.yaml").write_text("mine")
    assert isinstance(CliRunner().invoke(app, ["init"]).exception, InputError)
    assert Path("config.yaml").read_text() == "mine"


@pytest.mark.full
def test_the_examples_that_init_writes_can_be_planned():
    call(*PERTINFER, "init")
    config = yaml.safe_load(Path("config.yaml").read_text())
    for name in ("counts.tsv", "calls.maf", "gistic.tsv", "screen.h5ad"):
        Path(name).touch()
    names = ",".join(config["datasets"])
    plan = call(*PERTINFER, "run", "--dry-run", "--config", f"analyse=[{names}]")
    assert all(f"results/{name}/nempi/phi.tsv" in plan for name in config["datasets"])


def test_the_folders_config_is_used_unless_another_is_given(handed_on):
    assert "--configfile" not in handed_on()[0]
    Path("config.yaml").touch()
    command, printed = handed_on("nempi")
    assert "config.yaml" in command
    assert "Using config.yaml" in printed
    command, printed = handed_on("--configfile", "other.yaml", "--", "nempi")
    assert command[-4:] == ["--configfile", "other.yaml", "--", "nempi"]
    assert "config.yaml" not in command
    assert not printed


def test_the_slurm_profile_is_the_folders_or_else_the_workflows(handed_on):
    bundled = workflow_folder() / "profiles/slurm"
    assert handed_on("--profile", "profiles/slurm")[0][-1] == str(bundled)
    assert handed_on("--profile=profiles/slurm")[0][-1] == f"--profile={bundled}"
    Path("profiles/slurm").mkdir(parents=True)
    assert handed_on("--profile", "profiles/slurm")[0][-1] == "profiles/slurm"


def test_the_size_of_a_folder_is_that_of_its_files():
    Path("folder/below").mkdir(parents=True)
    Path("folder/below/file").write_bytes(bytes(3 * 2**20))
    assert megabytes(["folder"]) == pytest.approx(3, abs=0.1)
