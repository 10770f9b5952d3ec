"""The declared parts are those of the manual, and the stored fits cover them."""

import json
import re
from importlib import import_module
from pathlib import Path

import pytest

from pertinfer.data.schema import PARTS_BY_KIND
from pertinfer.results.migration import from_format_1
from pertinfer.results.store import FORMAT, load_model, save_model, stored_kind

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
FOLDERS = sorted(path.parent for path in HERE.glob("*/*/*/model.json"))


@pytest.fixture(scope="module")
def parts():
    source = ROOT / "src"
    for path in source.rglob("*.py"):
        if "\n@stored(" in path.read_text(encoding="utf-8"):
            import_module(".".join(path.relative_to(source).with_suffix("").parts))
    return {
        kind: part
        for kind, part in PARTS_BY_KIND.items()
        if part.holder.__module__.startswith("pertinfer.")
    }


def description(folder):
    return json.loads((folder / "model.json").read_text())


def test_the_manual_lists_every_part_and_entry(parts):
    page = (ROOT / "docs/formats.md").read_text(encoding="utf-8")
    page = page.partition("## Parts")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)` \| (.*?) \|", page, re.MULTILINE)
    documented = {kind: set(re.findall(r"`(\w+\??)`", entries)) for kind, entries in rows}
    assert documented == {
        kind: {entry + "?" * (entry in part.added) for entry in part.fields}
        for kind, part in parts.items()
    }


def test_every_kind_is_in_a_fit_of_the_current_format(parts):
    text = "".join(path.read_text() for path in HERE.glob(f"{FORMAT}/*/*/model.json"))
    assert set(re.findall(r'"kind": "(\w+)"', text)) == set(parts)


def test_format_1_has_a_fit_with_each_of_its_classes():
    text = "".join(path.read_text() for path in HERE.glob("1/*/*/model.json"))
    assert len(set(re.findall(r'"class": "(\w+)"', text))) == 28


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: str(folder.relative_to(HERE)))
def test_a_stored_model_can_be_saved_again(folder, parts, tmp_path):
    holder = parts[stored_kind(folder)].holder
    save_model(load_model(folder, holder), tmp_path / "once")
    save_model(load_model(tmp_path / "once", holder), tmp_path / "twice")
    assert description(tmp_path / "once") == description(tmp_path / "twice")
    assert description(tmp_path / "once")["format"] == FORMAT


@pytest.mark.parametrize(
    ("fit", "data_types"),
    [
        ("paradigm", ["expression"]),
        ("paradigm_of_all_data_types", ["expression", "copy_number", "methylation", "protein"]),
    ],
)
def test_migrated_cuts_are_those_that_were_fitted(fit, data_types):
    model = from_format_1(description(HERE / "1" / fit / "model")["model"])
    assert list(model["entries"]["discretiser"]["entries"]["cuts"]["map"]) == data_types
