"""Every way in brings the confounders to the engines."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

from pertinfer import nempi
from pertinfer.cli import app
from pertinfer.data.inputs import Inputs
from pertinfer.errors import InputError
from pertinfer.io.data_sets import read_data_set, read_log_odds
from pertinfer.io.reading import Reading
from pertinfer.preprocess.confounders import confounders_of
from pertinfer.results.h5ad import read_cohort, write_cohort
from pertinfer.studies.simulate import simulate
from tests.cli.commands import pertinfer, shift


def described(names):
    """Two samples per patient."""
    numbers = np.arange(len(names))
    columns = {"BATCH": numbers % 3, "Patient": numbers // 2, "age": 40 + numbers % 37}
    return pd.DataFrame(columns, pd.Index(names, name="library"))


def held_fixed(folder):
    return json.loads((folder / "run.json").read_text())["held_fixed"]


def test_only_the_commands_that_adjust_take_the_option():
    commands = get_command(app).commands.items()
    takers = {name for name, one in commands if "adjust_for" in [p.name for p in one.params]}
    assert takers == {"nempi", "screen", "activity", "paradigm", "shift", "drivers"}


def test_both_commands_hold_the_named_columns_fixed(tumours, tumour_files, tmp_path):
    table = described(tumours.expression.columns)
    table[["BATCH"]].to_csv(tmp_path / "samples.csv")
    table[["age"]].to_csv(tmp_path / "clinical.csv")
    options = {name: tmp_path / f"{name}.csv" for name in ("samples", "clinical")}
    options |= {"genes": "simGUARD", "adjust_for": "age"}
    shift(tumour_files, tmp_path / "shift", **options)
    files = {name: tumour_files[name] for name in ("expression", "labels", "mutations")}
    pertinfer("nempi", **files, **options, folds=0, out=tmp_path / "nempi")
    assert held_fixed(tmp_path / "shift") == held_fixed(tmp_path / "nempi")
    assert held_fixed(tmp_path / "shift")[:2] == ["age", "batch"]
    with pytest.raises(InputError, match="no column 'stage'"):
        shift(tumour_files, tmp_path / "other", **options | {"adjust_for": "age,stage"})


def test_tables_are_read_beside_log_odds():
    data = simulate(3)
    table = described(data.log_odds.columns)
    tables = {"samples": table[["BATCH", "Patient"]], "clinical": table[["age"]]}
    result = nempi.fit(data.log_odds, data.labels, method="paper", **tables, adjust_for=["age"])
    assert result.held_fixed == ["age", "batch"]


def test_log_odds_of_aliquots_get_their_samples_rows():
    names = ["TCGA-AA-0001-01A-11R", "TCGA-AA-0001-01B-11R", "TCGA-AA-0002-01A-11R"]
    table = pd.DataFrame({"sample": [*names[:2], "TCGA-AA-0002-01"], "run": ["a", "b", "c"]})
    inputs = Inputs(log_odds=pd.DataFrame(0.0, ["e"], names), samples=table, batch_column="run")
    assert read_log_odds(inputs, Reading.of(inputs))[1].samples["batch"].tolist() == ["a", "b", "c"]


def test_a_stored_cohort_has_the_same_confounders(tumours, tmp_path):
    table = described(tumours.expression.columns)
    table["stage"] = np.array(["I", "II", None], object)[np.arange(len(table)) // 7 % 3]
    calls = [(name, f"G{n}") for at, name in enumerate(table.index) for n in range(1 + at % 120)]
    labels = pd.DataFrame(calls, columns=["sample", "gene"])
    cohort = read_data_set(Inputs(tumours.expression, samples=table, labels=labels))
    write_cohort(cohort, tmp_path / "cohort.h5ad")
    given, stored = (
        confounders_of(
            one.expression_frame(), one.labels, one.samples, "bulk", [], ["age", "stage"]
        )
        for one in (cohort, read_cohort(tmp_path / "cohort.h5ad"))
    )
    assert stored.names == ["age", "stage", "batch", "mutation burden"]
    assert (stored.units[::2] == stored.units[1::2]).all()
    np.testing.assert_equal(stored[:-1], given[:-1])
    pd.testing.assert_frame_equal(stored.table, given.table)
