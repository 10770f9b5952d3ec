"""Every kind of result is explained, annotated and drawn alike. All data are simulated."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

from pertinfer import nempi, screen
from pertinfer.errors import InputError
from pertinfer.plots.results import figures_of
from pertinfer.results.folder import read_record
from pertinfer.results.kinds import result_class
from pertinfer.results.parts import Table
from tests.cli.commands import pertinfer
from tests.manual import RELEASED

STORED = RELEASED / "0.2.0"
FOLDERS = sorted(path.parent.name for path in STORED.glob("*/run.json"))
TUMOUR = "simTumour0002"  # it has a mutation of simGUARD


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))


def load(name):
    return result_class(Path(name)).read(name)


def explained(name, **options):
    Path("found.tsv").unlink(missing_ok=True)
    pertinfer("explain", name, **options, out="found.tsv")
    return pd.read_table("found.tsv")


@pytest.mark.parametrize("name", FOLDERS)
def test_each_kind_annotates_and_has_figures(name):
    result = load(name)
    data = AnnData(obs=pd.DataFrame(index=result.annotations().obs().index.astype(str)))
    result.annotate(data, prefix="my_")
    assert data.obs.columns.str.startswith("my_").all()
    assert data.obs.notna().any(axis=None)
    assert any(len(plot.table) for plot in figures_of(result).values())


@pytest.mark.parametrize(
    ("command", "figure"),
    [
        ("nempi --expression data/screen.h5ad --folds 0", "network"),
        ("paradigm --pathways data/pathways --expression data/counts.tsv --nulls 0", "ipa"),
        ("predict nempi data/new_counts.tsv", "gamma"),
        ("original --config data/original/config.txt --pathway data/original/pathway.tab", "ipa"),
    ],
)
def test_a_command_draws_its_result(command, figure):
    pertinfer(*command.split(), figures=True, out="new")
    drawn = {f"figures/{figure}.{ending}" for ending in ("tsv", "pdf", "png")}
    assert drawn <= set(read_record(Path("new"))["results"])


@pytest.mark.parametrize("name", ["nempi", "nempi_prediction"])
def test_a_call_is_explained_by_the_genes_that_the_lesion_moves(name):
    table = explained(name, entity="simGUARD", sample=TUMOUR)
    predicted = nempi.load("nempi").predict("data/counts.tsv").loc["simGUARD", TUMOUR]
    assert table["probability"].to_numpy() == pytest.approx(predicted, abs=1e-4)
    assert predicted > 0.5
    assert table["contribution"].head(5).sum() > 0
    assert table["e_gene"].head(5).str.match("sim(Response|REP|GUARD|CKI|SURV|LIGASE)").all()


@pytest.mark.parametrize("method", ["paper", "posterior"])
def test_a_contribution_is_what_the_prediction_loses_without_the_gene(method):
    from pertinfer.studies.simulate import simulate

    data = simulate(3, sigma=5, seed=0)
    fit, sample = nempi.fit(data.log_odds, data.labels, method=method), data.log_odds.columns[0]
    gene = fit.gamma.index[0]
    first = fit.explain(gene, sample, data=data.log_odds).iloc[0]
    without = data.log_odds[[sample]].copy()
    without.loc[first["e_gene"]] = np.nan
    expected = fit.model.estimator.predict_both(without)[0].loc[gene, sample]
    assert first["probability_without"] == pytest.approx(expected, abs=1e-5)


def test_a_call_needs_the_fitted_expression_and_a_signature_does_not():
    before = explained("nempi", entity="simGUARD", sample=TUMOUR)
    Path("data/counts.tsv").rename("moved.tsv")
    shutil.copy("data/new_counts.tsv", "data/counts.tsv")
    with pytest.raises(InputError, match="--data"):
        explained("nempi", entity="simGUARD", sample=TUMOUR)
    assert explained("nempi", entity="simGUARD", sample=TUMOUR, data="moved.tsv").equals(before)
    listed = nempi.load("nempi").e_genes.loc["simGUARD"]
    assert explained("nempi", entity="simGUARD")["e_gene"].tolist() == listed.index.tolist()


def test_a_screen_names_a_targets_changed_genes_and_a_cells_responses():
    result = screen.load("screen")
    changed = explained("screen", entity="simTF1")
    assert set(changed["gene"]) == {"simTF1"}
    assert len(changed) >= result.targets.loc["simTF1", "changed_genes"] > 0
    assert changed["q_value"].max() < 0.1
    cell = result.cells.iloc[1]
    assert explained("screen", sample=cell["sample"])["gene"].tolist() == [cell["gene"]]
    with pytest.raises(InputError, match=r"no target 'simTF'.*simTF\d"):
        result.explain("simTF")


@pytest.mark.parametrize("name", ["shift", "shift_regulons"])
def test_a_loss_of_function_is_explained_by_the_run_of_the_targets(name):
    table = explained(name, entity="simGUARD").set_index(["run", "entity"])
    assert table.loc[("targets", "simGUARD"), "difference"] < 0
    own = explained(name, entity="simGUARD", sample=TUMOUR).set_index(["run", "entity"])
    stored = load(name).activities.loc["simGUARD", TUMOUR]
    assert own["activity"].to_numpy() == pytest.approx(stored[own.index].to_numpy())


def test_a_new_table_is_one_line_and_older_folders_load_without_it():
    @dataclass(frozen=True, repr=False, eq=False)
    class Later(screen.Result):
        extra: Annotated[pd.DataFrame, Table(["name"], if_any=True)]

    older = Later.read("screen")
    assert older.extra.empty
    table = pd.DataFrame({"size": [0.5]}, pd.Index(["007"], name="name"))
    Later(**vars(older) | {"extra": table}).save("later")
    pd.testing.assert_frame_equal(Later.read("later").extra, table)


@pytest.mark.parametrize("file", ["gamma.tsv", "model/model.json"])
def test_loading_refuses_a_file_that_was_changed(file):
    with Path("nempi", file).open("a") as changed:
        changed.write("\n")
    with pytest.raises(InputError, match=f"{file} was truncated or changed"):
        nempi.load("nempi")


def test_a_report_refuses_results_of_other_data_with_the_same_samples():
    counts = pd.read_table("data/counts.tsv", index_col=0)
    counts.iloc[:, ::-1].set_axis(counts.columns, axis=1).to_csv("other.tsv", sep="\t")
    pertinfer("activity", expression="other.tsv", regulons="data/regulons.tsv", out="other")
    with pytest.raises(InputError, match=r"different data.*other\.tsv.*counts\.tsv"):
        pertinfer("report", "nempi", "other", out="report.html")
