import json

import pandas as pd
import pytest

from pertinfer.errors import InputError
from pertinfer.results.tables import read_table, write_table
from pertinfer.studies.simulate_screen import ScreenDesign, simulate_screen
from tests.cli.commands import pertinfer


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    data = simulate_screen(ScreenDesign(cells=600, other_genes=20), 0)
    data.obs["perturbation"] = data.obs["perturbation"].cat.rename_categories({"simSOLO": "=SOLO"})
    path = tmp_path_factory.mktemp("screen") / "screen.h5ad"
    data.write_h5ad(path)
    return path


def record(folder):
    return json.loads((folder / "run.json").read_text())


def test_a_screen_runs_and_its_network_can_be_given_back(screen, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    pertinfer("nempi", expression=screen, out=first)
    assert record(first)["no_signal"] == ["simIDLE"]
    assert record(first)["simulated"]
    assert "'=SOLO" in (first / "phi.tsv").read_text()
    pertinfer("nempi", expression=screen, network=first / "phi.tsv", subset="batch=1", out=second)
    assert (second / "phi.tsv").read_text() == (first / "phi.tsv").read_text()
    assert read_table(second / "gamma.tsv", ["gene"]).shape[1] < 250


def test_a_p_gene_without_a_cell_leaves_no_output(screen, tmp_path):
    with pytest.raises(InputError, match="labelled with 'TP53'"):
        pertinfer("nempi", expression=screen, genes="simTF1,TP53", out=tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_named_genes_follow_the_symbols_and_log_odds_have_intake_notes(tmp_path):
    samples = [f"S{number}" for number in range(6)]
    values = [[2.0] * 3 + [-2.0] * 3, [-2.0] * 3 + [2.0] * 3]
    tables = {
        "log_odds": pd.DataFrame(values, pd.Index(["E1", "E2"], name="gene"), samples),
        "labels": pd.DataFrame({"sample": [*samples, "S9"], "gene": ["PERK"] * 3 + ["ERN1"] * 4}),
        "symbols": pd.DataFrame(
            {"Symbol": ["PERK", "IRE1"], "Approved.Symbol": ["EIF2AK3", "ERN1"]}
        ),
    }
    for name, table in tables.items():
        write_table(table, tmp_path / name)
    out = tmp_path / "out"
    pertinfer("nempi", genes="PERK,IRE1", out=out, **{name: tmp_path / name for name in tables})
    assert list(read_table(out / "gamma.tsv", ["gene"]).index) == ["EIF2AK3", "ERN1"]
    assert any(
        note["action"] == "dropped" and "S9" in note["detail"] for note in record(out)["intake"]
    )


def test_one_fold_is_refused(screen, tmp_path):
    with pytest.raises(InputError, match="or 0 to skip"):
        pertinfer("nempi", expression=screen, folds=1, out=tmp_path / "out")
