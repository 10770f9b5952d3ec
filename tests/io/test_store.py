import json
from dataclasses import dataclass, make_dataclass
from typing import NamedTuple

import numpy as np
import pytest

from pertinfer.data import schema
from pertinfer.data.pathway import Interaction, Pathway, assemble_pathway
from pertinfer.data.schema import stored
from pertinfer.errors import InputError
from pertinfer.results.store import load_model, save_model, stored_kind


@stored("specimen", "pathways tables optional")
@dataclass(frozen=True)
class Model:
    pathways: list[Pathway]
    tables: dict[str, np.ndarray]
    optional: object


@pytest.fixture
def model(tmp_path):
    pathway = assemble_pathway("p", [("A", "protein")], [Interaction("A", "NA", "-t>")])
    model = Model([pathway], {"kind": np.eye(3, dtype=np.float32)}, None)
    save_model(model, tmp_path)
    return model


@pytest.fixture
def release():
    """Declare the kind `changing` as one release would, in place of the one before."""

    def declare(name, attributes, entries, **options):
        schema.PARTS_BY_KIND.pop("changing", None)
        return stored("changing", entries, **options)(make_dataclass(name, attributes))

    return declare


def test_a_model_comes_back_whole(model, tmp_path):
    loaded = load_model(tmp_path, Model | Pathway)
    assert (loaded.pathways, loaded.optional) == (model.pathways, None)
    assert isinstance(loaded.pathways[0].interactions[0], Interaction)
    np.testing.assert_array_equal(loaded.tables["kind"], model.tables["kind"], strict=True)
    assert stored_kind(tmp_path) == "specimen"


def test_values_are_written_as_documented(tmp_path):
    values = (np.float32("nan"), -np.inf, np.int64(3), True, "nan")
    save_model(Model([], {"a": np.eye(2)}, values), tmp_path)
    entries = {
        "pathways": [],
        "tables": {"map": {"a": {"array": "0"}}},
        "optional": {"tuple": [{"number": "nan"}, {"number": "-inf"}, 3, True, "nan"]},
    }
    written = json.loads((tmp_path / "model.json").read_text())
    assert written == {"format": 2, "model": {"kind": "specimen", "entries": entries}}
    np.testing.assert_equal(load_model(tmp_path, Model).optional, values)


def test_renaming_a_class_and_its_fields_changes_no_file(release, tmp_path):
    save_model(release("Old", ["genes", "centre"], "genes centre")(["A"], 2.0), tmp_path / "old")
    new = release("New", ["median", "genes"], "genes centre", fields={"centre": "median"})
    assert load_model(tmp_path / "old", new) == new(2.0, ["A"])
    save_model(new(2.0, ["A"]), tmp_path / "new")
    assert (tmp_path / "new/model.json").read_text() == (tmp_path / "old/model.json").read_text()


def test_added_entries_have_defaults_in_older_files(release, tmp_path):
    save_model(release("Old", ["genes"], "genes")(["A", "B"]), tmp_path)
    added = {"covariates": [], "spreads": lambda entries: [1] * len(entries["genes"])}
    new = release("New", ["genes", *added], "genes", added=added)
    load_model(tmp_path, new).covariates.append("not shared")
    assert load_model(tmp_path, new) == new(["A", "B"], [], [1, 1])
    save_model(new(["A"], ["age"], [3]), tmp_path)
    assert load_model(tmp_path, new) == new(["A"], ["age"], [3])
    with pytest.raises(InputError, match=r"newer pertinfer \('changing\.covariates'\)"):
        load_model(tmp_path, release("Old", ["genes"], "genes"))


def test_a_declaration_must_fit_its_class(release):
    with pytest.raises(TypeError, match=r"differ in \['spreads'\]"):
        release("New", ["genes", "spreads"], "genes")
    with pytest.raises(TypeError, match=r"belongs to pertinfer\.data\.pathway\.Pathway"):
        stored("pathway", "genes")(make_dataclass("Other", ["genes"]))


class Undeclared(NamedTuple):
    genes: list[str]


@pytest.mark.parametrize("value", [Undeclared([]), {1: "a"}, {"a"}])
def test_what_would_not_come_back_is_not_saved(value, tmp_path):
    with pytest.raises(TypeError, match="Cannot store"):
        save_model(Model([], {}, value), tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"title": "", ', ""),
        ('"interaction"', '"os.system"'),
        ('{"array": "0"}', '{"array": "1"}'),
        ('{"array": "0"}', '{"other": "0"}'),
        ("null", '{"number": "many"}'),
    ],
)
def test_a_damaged_part_is_refused(old, new, model, tmp_path):
    path = tmp_path / "model.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path, Model)


def test_other_newer_and_damaged_models_are_refused(model, tmp_path):
    with pytest.raises(InputError, match="another kind"):
        load_model(tmp_path, Pathway)
    np.savez(tmp_path / "arrays.npz", **{"0": np.array([{}])})  # a pickle
    with pytest.raises(InputError, match="not part of a model"):
        load_model(tmp_path, Model)
    (tmp_path / "arrays.npz").write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match="not part of a model"):
        load_model(tmp_path, Model)
    for description, message in [
        ({"format": 1000}, "written by a newer pertinfer"),
        ({"format": 0, "model": None}, "there is no format 0"),
        ({"format": 1, "model": {"class": "Popen", "fields": {}}}, "not part of a model"),
    ]:
        (tmp_path / "model.json").write_text(json.dumps(description))
        with pytest.raises(InputError, match=message):
            load_model(tmp_path, Model)
