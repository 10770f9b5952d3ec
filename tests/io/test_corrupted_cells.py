"""Whatever happens to a cell of a column with a meaning, it is read rightly or refused by name."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from pertinfer.data.genotypes import MUTANT, UNKNOWN, genotypes_of
from pertinfer.data.inputs import Inputs
from pertinfer.data.labels import label_table
from pertinfer.errors import InputError
from pertinfer.io.genes.symbols import GeneNamer
from pertinfer.io.pathways import read_pathways
from pertinfer.io.pathways.priors import read_prior
from pertinfer.io.samples.clinical import sample_table
from pertinfer.io.samples.follow_up import follow_up
from pertinfer.io.samples.labels import read_labels
from pertinfer.io.tables.meanings import groups_of, read_column, read_numbers, variable_of
from pertinfer.io.tables.vocabularies import AMOUNT, NUMBER

NAMES = [f"S{number}" for number in range(24)]
NAMER = GeneNamer(None, None)
GAPS = ["", "NA", "n/a", "Unknown", "not reported", "[Not Available]", "'--", "#N/A", "?"]
STRAY = ["maybe", "see notes", "1 or 0", ">5", "12 days", "(1)", "1e", "x1", "mutt", "0/1", "±"]


def clinical(path):
    return sample_table(Inputs(clinical=[path]), pd.Index(NAMES), [])


def status(path):
    labels = label_table(read_labels(path, NAMES, NAMER, [], ["TP53"]), path)
    found = genotypes_of(labels, pd.Index(NAMES)).status("TP53")
    return np.where(found == UNKNOWN, np.nan, found == MUTANT)


def prior(path):
    return read_prior(path, NAMER).set_index("target")["weight"].reindex(NAMES)


def pathway(path):
    [read] = read_pathways(path)
    signs = {edge[1]: 1 if edge[2].endswith(">") else -1 for edge in read.interactions}
    return pd.Series(signs).reindex(NAMES)


class Column(NamedTuple):
    heading: str
    cells: dict[str, object]  # what each means
    others: dict[str, object]  # the table's other columns
    read: object


def event(*cells):
    others = {"sample": NAMES, "OS.time": 5}
    meant = dict(zip(cells, (0, 1), strict=True))
    return Column("OS", meant, others, lambda path: follow_up(clinical(path), None)["OS"])


NUMBERS = {str(3.5 * number): 3.5 * number for number in range(12)}
EDGES, CALLS = {"source": "TF", "target": NAMES}, {"sample": NAMES, "gene": "TP53"}
COLUMNS = {
    "event 0/1": event("0", "1"),
    "event 1/2": event("1", "2"),
    "event in words": event("Alive", "Dead"),
    "event of cBioPortal": event("0:LIVING", "1:DECEASED"),
    "time": Column(
        "OS.time",
        NUMBERS,
        {"sample": NAMES, "OS": 1},
        lambda path: follow_up(clinical(path), None)["OS.time"],
    ),
    "number": Column("age", NUMBERS, {"sample": NAMES}, lambda p: variable_of(clinical(p)["age"])),
    "status 0/1": Column("mutated", {"0": 0, "1": 1}, CALLS, status),
    "status in words": Column("status", {"WT": 0, "Positive": 1, "V600E": 1}, CALLS, status),
    "weight": Column("weight", {"0.5": 0.5, "-2": -2}, EDGES, prior),
    "sign under any heading": Column("how", {"Activation": 1, "Repression": -1}, EDGES, prior),
    "sign of a pathway": Column("sign", {"activates": 1, "-1": -1}, EDGES, pathway),
}


def written(folder, column, cells):
    path = folder / "table.tsv"
    pd.DataFrame({**column.others, column.heading: cells}).to_csv(path, sep="\t", index=False)
    return path


def respelled(cell, rng):
    return str(rng.choice([cell.upper(), cell.lower(), f" {cell} ", cell.replace("-", "−")]))


@pytest.mark.parametrize("name", COLUMNS)
def test_a_corrupted_cell_is_read_rightly_or_refused_by_name(tmp_path, name):
    column, rng = COLUMNS[name], np.random.default_rng(list(name.encode()))
    for _ in range(15):
        cells = rng.permutation(np.resize(list(column.cells), len(NAMES))).tolist()
        expected = np.array([column.cells[cell] for cell in cells], float)
        spelled, gap, stray = rng.choice(len(cells), 3, replace=False)
        cells[spelled] = respelled(cells[spelled], rng)
        cells[gap], expected[gap] = rng.choice(GAPS), np.nan
        np.testing.assert_array_equal(column.read(written(tmp_path, column, cells)), expected)

        cells[stray] = str(rng.choice(STRAY))
        with pytest.raises(InputError) as refusal:
            column.read(written(tmp_path, column, cells))
        assert f"{column.heading!r} has {cells[stray]!r}" in str(refusal.value)


def test_a_group_survives_respelling_and_a_gap_is_in_none(tmp_path):
    rng, column = np.random.default_rng(0), Column("arm", {}, {"sample": NAMES}, None)
    for _ in range(15):
        cells = rng.permutation(np.resize(["ER+", "ER-", "None", "Stage II"], len(NAMES))).tolist()
        expected = pd.Series(cells, NAMES, object)
        spelled, gap = rng.choice(len(cells), 2, replace=False)
        cells[spelled] = f" {cells[spelled].swapcase()}"
        cells[gap], expected.iloc[gap] = rng.choice(GAPS), np.nan
        found = groups_of(clinical(written(tmp_path, column, cells))["arm"])
        pd.testing.assert_series_equal(found, expected, check_names=False)


@pytest.mark.parametrize("cell", ["1,079", "1.079"])
def test_a_time_that_may_have_a_thousands_separator_is_refused(tmp_path, cell):
    cells = [cell, *["418"] * (len(NAMES) - 1)]
    with pytest.raises(InputError, match=f"'{cell}', which may hold a decimal mark or a thousands"):
        COLUMNS["time"].read(written(tmp_path, COLUMNS["time"], cells))


def test_a_last_contact_before_the_diagnosis_is_no_follow_up():
    days = {"days_to_death": [np.nan] * 3 + [80], "days_to_last_followup": [-7, 0, 300, -7]}
    found = follow_up(pd.DataFrame(days).assign(vital_status=["Alive"] * 3 + ["Dead"]), None)
    np.testing.assert_array_equal(found["days"], [np.nan, 0, 300, 80])


@pytest.mark.parametrize("meaning", [AMOUNT, NUMBER])
def test_the_fast_reader_of_numbers_agrees_with_the_plain_one(meaning):
    cells = pd.Series(["12", "0.5", "0,25", "1e3", *GAPS], dtype=object, name="depth")
    pd.testing.assert_series_equal(read_numbers(cells, None, meaning), read_column(cells, meaning))
    for wrong in ("inf", "12 days", *["-1"] * (meaning is AMOUNT)):
        with pytest.raises(InputError, match=f"'depth' has '{wrong}' .1 of 13 cells"):
            read_numbers(cells.replace("12", wrong), None, meaning)
