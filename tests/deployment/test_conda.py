import re
import shutil
import tomllib

import pandas as pd
import pytest
import yaml

from tests.deployment.runs import CHECKOUT, result_files
from tests.processes import PERTINFER, call

IMPORT_EVERYTHING = """
import importlib, sys
sys.path.append(sys.argv[1])
for name in sys.argv[2:]:
    importlib.import_module(name)
"""


def libraries_of_the_scripts():
    """Whatever is imported anywhere but in the command line, within functions too."""
    files = [*CHECKOUT.glob("scripts/**/*.py"), *CHECKOUT.glob("src/pertinfer/**/*.py")]
    text = "\n".join(path.read_text() for path in files if path.parent.name != "cli")
    pairs = re.findall(r"^\s*(?:import (\w+)[\w.]*(?: as \w+)?$|from (\w+)\S* import )", text, re.M)
    return {"".join(pair) for pair in pairs} - {"sklearnex"}  # of an extra


def test_the_environment_names_every_dependency_of_the_scripts():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    *conda, pip = yaml.safe_load((CHECKOUT / "envs/pertinfer.yaml").read_text())["dependencies"]
    named = {re.sub(" |-base|python-", "", entry) for entry in conda + pip["pip"]}
    needed = {entry.replace(" ", "") for entry in project["dependencies"]}
    missing = {re.match(r"[\w-]+", entry)[0] for entry in needed - named}
    assert missing == {"snakemake", "typer"}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda")
def test_the_default_workflow_runs_in_the_conda_environment(tmp_path, request, monkeypatch):
    monkeypatch.setenv("CONDA_CHANNELS", "conda-forge")
    prefix = request.config.cache.mkdir("conda")
    deployment = ("--software-deployment-method", "conda", "--conda-prefix", prefix)
    printed = call(*PERTINFER, "run", "--cores", 2, *deployment, folder=tmp_path)
    environment = re.search(r"Activating conda environment: (.*)", printed)[1]
    python = tmp_path / environment / "bin/python"
    call(python, "-I", "-c", IMPORT_EVERYTHING, CHECKOUT / "src", *libraries_of_the_scripts())

    for log in tmp_path.glob("results/*/logs/*.log"):
        outer = re.search("from outside the conda environment: (.*)", log.read_text())[1].split()
        assert [name for name in outer if not name.startswith(("snakemake", "__"))] == ["pertinfer"]

    reference = request.getfixturevalue("reference")
    assert result_files(tmp_path / "results") == result_files(reference)
    for name in ("nempi/gamma.tsv", "paradigm/simulated/ipa.tsv"):
        ours, theirs = (
            pd.read_table(folder / "simulated_tumours" / name)
            for folder in (tmp_path / "results", reference)
        )
        pd.testing.assert_frame_equal(ours, theirs, atol=1e-3)  # other builds of the libraries
