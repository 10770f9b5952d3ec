"""The manual's examples run as written, on simulated files."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
import yaml

from pertinfer import __version__
from pertinfer.bundled import workflow_folder
from tests.manual import blocks, commands, run_examples, write_example_files
from tests.processes import PERTINFER, call
from tests.workflow.configs import check

ROOT = workflow_folder()
PAGES = ["running", "api", "nempi", "paradigm", "shift", "baselines", "activity"]
PAGES += ["drivers", "screen_results", "screen_designs"]
TUTORIALS = {"tutorial_tumours": "my_cohort", "tutorial_screen": "my_screen"}
NEED_A_NETWORK = {"luad.yaml", "adamson.yaml"}


@pytest.fixture
def folder(tmp_path, tumours, monkeypatch):
    write_example_files(tmp_path, tumours)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(*words):
    """The workflow on one core, since other tests run beside it; downloads are only planned."""
    planned = ["--dry-run"] if NEED_A_NETWORK.intersection(words) else []
    call(*PERTINFER, *words, "--cores", 1, *planned)


@pytest.mark.full
@pytest.mark.parametrize("page", PAGES)
def test_commands_and_python_examples(page, folder):
    run_examples(ROOT / f"docs/{page}.md")


@pytest.mark.full
def test_the_readmes_commands(folder):
    run_examples(ROOT / "README.md")


def test_every_file_names_the_same_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    packages = tomllib.loads((ROOT / "uv.lock").read_text())["package"]
    locked = next(package for package in packages if package["name"] == "pertinfer")
    cited = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert {entry["version"] for entry in (project, locked, cited)} == {__version__}
    assert re.findall(r"^## (.+)", (ROOT / "CHANGELOG.md").read_text(), re.M)[0] == __version__


@pytest.mark.parametrize(
    "page", ["README", "docs/downloads", *(f"docs/{name}" for name in TUTORIALS)]
)
def test_the_configs_are_accepted(page):
    for text in blocks(ROOT / f"{page}.md", "yaml"):
        check(**yaml.safe_load(text))


@pytest.mark.slow
@pytest.mark.parametrize("name", TUTORIALS)
def test_a_tutorial_prints_what_it_shows(name, tmp_path, monkeypatch, capsys):
    page = ROOT / f"docs/{name}.md"
    monkeypatch.chdir(tmp_path)
    printed = ""
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        program, *words = shlex.split(line)
        if program == "cd":
            monkeypatch.chdir(*words)
            for text in blocks(page, "yaml"):  # each opens with its file's name
                Path(text.split()[1]).write_text(text)
        elif program != "pertinfer":
            call(program, *words)
        elif words[0] == "run":
            run(*words)
        else:
            printed += call(*PERTINFER, *words)
    assert [shown for shown in blocks(page, "console") if shown not in printed] == []
    assert "Simulated data" in Path(f"results/{TUTORIALS[name]}/report.html").read_text("utf-8")
    names = {}
    for example, shown in zip(blocks(page, "python"), blocks(page, "text"), strict=True):
        exec(example, names)
        assert capsys.readouterr().out == shown


@pytest.mark.slow
def test_a_figure_by_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for words in commands(ROOT / "docs/running.md"):
        if words[0] == "run":
            call(*PERTINFER, *words)
    assert Path("results/nempi_paper/fig2.pdf").is_file()


def test_every_link_between_pages_leads_somewhere():
    """`.ci/run docs` also checks the anchors."""
    pages = [ROOT / "README.md", ROOT / "config/README.md", *(ROOT / "docs").glob("*.md")]
    broken = [
        (page.name, target)
        for page in pages
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
        if not (page.parent / target).exists()
    ]
    assert not broken
