import shutil
import subprocess
import sys

import pytest

from pertinfer.bundled import workflow_folder
from pertinfer.fingerprint import code_hash, kernel_hash

SCRIPT = "from pertinfer.steps import step\n"
STEP = '''"""A step."""
from pertinfer.sources.fetch import fetch
from pertinfer.sums import total

def step(values):
    """Add them up."""
    return total(values, "# all")  # of them
'''
MODULES = {
    "steps.py": STEP,
    "sums.py": "total = sum\n",
    "sources/fetch.py": "from pertinfer.retries import RETRIES\nfetch = 1\n",
    "retries.py": "RETRIES = 3\n",
}


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


def write_package(source, modules):
    (source / "pertinfer/sources").mkdir(parents=True)
    for name, text in modules.items():
        (source / "pertinfer" / name).write_text(text)
    (source / "script.py").write_text(SCRIPT)
    return source / "script.py", source


@pytest.mark.parametrize(
    ("module", "old", "new", "reruns"),
    [
        ("steps.py", "of them", "another comment", False),
        ("steps.py", "A step.", "For example:\nfrom pertinfer.retries import RETRIES\n", False),
        ("steps.py", '    """Add them up."""\n', "", False),
        ("steps.py", "(values, ", "(\n        values,\n        ", False),
        ("sources/fetch.py", "1", "2", False),
        ("retries.py", "3", "4", False),
        ("steps.py", "# all", "# some", True),
        ("sums.py", "sum", "max", True),
    ],
)
def test_only_code_that_computes_counts(tmp_path, module, old, new, reruns):
    edited = MODULES | {module: MODULES[module].replace(old, new)}
    assert edited != MODULES
    before = code_hash(*write_package(tmp_path / "before", MODULES))
    assert (code_hash(*write_package(tmp_path / "after", edited)) != before) == reruns


def test_an_asset_counts_as_it_is_written(tmp_path):
    for name, colour in {"a.css": "#fff", "b.css": "#000", "c.css": "#fff"}.items():
        (tmp_path / name).write_text(f"p {{ color: {colour} }}")
    first, other, same = map(code_hash, sorted(tmp_path.glob("*.css")))
    assert first == same != other


def test_the_hash_is_the_same_with_a_new_a_filled_or_no_cache(tmp_path, cache_folder, monkeypatch):
    script, source = write_package(tmp_path / "src", MODULES)
    code = (
        "import pathlib, sys; from pertinfer.fingerprint import code_hash; "
        "print(code_hash(*map(pathlib.Path, sys.argv[1:])))"
    )
    command = [sys.executable, "-c", code, script, source]
    new = subprocess.check_output(command)
    assert len(list(cache_folder.glob("pertinfer/code/*"))) == 3
    assert subprocess.check_output(command) == new
    monkeypatch.setenv("XDG_CACHE_HOME", str(script))  # no folder can be made in a file
    assert subprocess.check_output(command) == new


@pytest.mark.parametrize(("edited", "recompiles"), [("sources/fetch.py", True), ("sums.py", False)])
def test_a_kernel_follows_its_own_subpackage(tmp_path, edited, recompiles):
    hashes = set()
    for name, modules in {"before": MODULES, "after": MODULES | {edited: "EDITED = 1"}}.items():
        _, source = write_package(tmp_path / name, modules)
        hashes.add(kernel_hash(source / "pertinfer/steps.py", "pertinfer.sources", source))
    assert (len(hashes) == 2) == recompiles


@pytest.mark.parametrize(
    ("edited", "reruns"),
    [
        ("paradigm/exact/plan.py", True),
        ("data/pathway.py", True),
        ("plots/style.py", False),
        ("nempi/paper/em.py", False),
    ],
)
def test_an_edit_reruns_only_the_rules_that_use_the_code(tmp_path, edited, reruns):
    root = workflow_folder()
    shutil.copytree(root / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / "src/pertinfer" / edited).open("a") as module:
        module.write("EDITED = True\n")
    script = root / "scripts/score_shifts.py"
    assert (code_hash(script, source=tmp_path / "src") != code_hash(script)) == reruns
