"""What each format version stored, from simulated data, still opens and gives the same answers.

Never regenerate these files: migrate them, and add a folder for a new version or kind.
A fit's `new/` holds a file per option of `predict`, `options.json` any other options, and the
tables beside them are the answers of the version that stored it.
"""

import json
from pathlib import Path

import pandas as pd
import pytest

from pertinfer.results.h5ad import read_cohort
from tests.cli.commands import pertinfer

HERE = Path(__file__).parent
FITS = sorted(model.parent for model in HERE.glob("*/*/model"))
EXPLAINED = sorted(states.parent for states in HERE.glob("*/*/states"))


def name_of(fit):
    return f"{fit.parent.name}-{fit.name}"


def options_of(fit):
    if not (fit / "new").exists():
        data = "log_odds" if fit.name == "sampler" else "expression"
        return {data: fit.parent / f"{data}.tsv"}
    others = fit / "options.json"
    files = {path.stem: path for path in (fit / "new").iterdir()}
    return files | (json.loads(others.read_text()) if others.exists() else {})


def assert_same_table(found, expected, order=()):
    tables = [pd.read_table(path) for path in (found, expected)]
    tables = [table.sort_values(list(order), ignore_index=True) for table in tables]
    pd.testing.assert_frame_equal(*tables, atol=1e-4, check_dtype=False)


@pytest.mark.parametrize("fit", FITS, ids=name_of)
def test_a_stored_model_predicts_as_it_did(fit, tmp_path):
    pertinfer("predict", fit, **options_of(fit), out=tmp_path)
    answers = [path for path in fit.glob("*.tsv") if path.name != "explanation.tsv"]
    assert answers
    for expected in answers:
        assert_same_table(tmp_path / expected.name, expected)


@pytest.mark.parametrize("fit", EXPLAINED, ids=name_of)
def test_stored_states_are_explained_as_they_were(fit, tmp_path):
    found = tmp_path / "explanation.tsv"
    pertinfer("explain", fit, sample="sim5", entity="simG1", out=found)
    assert_same_table(found, fit / found.name, order=("gene", "data_type"))


def test_a_stored_cohort_opens():
    cohort = read_cohort(HERE / "1/cohort.h5ad")
    expected = pd.read_table(HERE / "1/expression.tsv", index_col=0)
    assert (cohort.expression == expected.to_numpy().T).all()
    assert cohort.labels["gene"].tolist() == ["A", "B", "none", "control"]
