"""Columns of a screen's text files are understood in every cell, or stop. Data are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import mmwrite
from scipy.sparse import csr_matrix

from pertinfer.errors import InputError
from tests.cli.test_screen_layouts import (
    CELLS,
    GENES,
    GUIDE,
    IDS,
    RIGHT,
    _in_scratch,  # noqa: F401
    named,
    run,
    screen,
)

GUIDES = named("{gene}-{n}", "NT-{n}")
IS_CARRIED = np.eye(8, dtype=bool)[GUIDE].ravel()
LONG = {"cell": np.repeat(CELLS, 8), "guide": GUIDES[:8] * len(CELLS)}
ADAMSON = {"cell BC": CELLS, "guide identity": GUIDES, "good coverage": "Yes", "number of cells": 1}
TABLES = {
    "UMI_counts": LONG | {"UMI_counts": np.where(IS_CARRIED, "1\N{NO-BREAK SPACE}200", "1")},
    "assigned": LONG | {"assigned": IS_CARRIED},
    "good coverage": ADAMSON,
    "number of cells": ADAMSON,
}


@pytest.mark.parametrize("column", TABLES)
def test_a_cell_that_is_not_understood_is_named(column):
    table = pd.DataFrame(TABLES[column]).astype(str)
    table.to_csv("calls.csv", index=False)
    assert run(screen(), guides="calls.csv") == RIGHT
    table.loc[np.random.default_rng(0).integers(len(table)), column] = "see notes"
    table.to_csv("calls.csv", index=False)
    with pytest.raises(InputError, match=f"{column}' has 'see notes'"):
        run(screen(), guides="calls.csv")


def test_one_missing_count_does_not_turn_all_background_into_calls():
    table = pd.DataFrame(TABLES["UMI_counts"])
    table.loc[3, "UMI_counts"] = "NA"
    table.to_csv("calls.csv", index=False)
    with pytest.raises(InputError, match=f"cell '{CELLS[0]}' has none"):
        run(screen(), guides="calls.csv")


@pytest.mark.parametrize("order", [(1, 0, 2), (2, 1, 0), (1, 2)])
def test_the_columns_of_features_in_any_order(order):
    features = pd.DataFrame({0: IDS, 1: GENES, 2: "Gene Expression"})
    features[list(order)].to_csv("features.tsv", sep="\t", header=False, index=False)
    Path("barcodes.tsv").write_text("\n".join(CELLS))
    mmwrite("matrix.mtx", csr_matrix(screen().X.T))
    pd.DataFrame(ADAMSON).to_csv("calls.csv", index=False)
    assert run("matrix.mtx", guides="calls.csv") == RIGHT
