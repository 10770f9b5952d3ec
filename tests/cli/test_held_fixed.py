"""The user's own confounders, controls and pairs, through the command. All data are simulated."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

from pertinfer import activity, nempi, paradigm, screen
from tests.activity.cases import simulate
from tests.cli.commands import PATHWAY_FILES, pertinfer, shift
from tests.screen import cases

CASE = simulate(120)
SAMPLES = CASE.expression.columns
IS_LUNG = np.arange(120) < 60
RNG = np.random.default_rng(1)
POOLED = CASE.expression + np.outer(RNG.normal(0, 1, len(CASE.expression)), IS_LUNG)
TISSUES = np.where(IS_LUNG, RNG.choice(["Lung", "lung"], 120, p=[0.8, 0.2]), "Skin")
PASSENGER = np.where(RNG.random(120) < np.where(IS_LUNG, 0.75, 0.15), "TTN", "none")
NAMED = "go with both the labels and the expression"


def run(folder, expression, genes, columns, command="activity", /, **options):
    """`genes` has each sample's label, and `columns` its clinical data."""
    names = expression.columns.rename("sample")
    tables = {
        "expression": expression.rename_axis(index="gene"),
        "labels": pd.DataFrame({"gene": genes}, names),
        "clinical": pd.DataFrame({"unused": "x", **columns}, names),
    }
    if command == "activity":
        tables["regulons"] = CASE.regulons.set_index("source")
    for name, table in tables.items():
        table.to_csv(options.setdefault(name, folder / f"{name}.tsv"), sep="\t")
    pertinfer(command, **options, scale="log", out=folder / "out")
    return (activity if command == "activity" else nempi).load(folder / "out")


def found(result):
    return (result.associations["q_value"] < 0.1).sum()


@pytest.mark.parametrize(
    "heading", ["CANCER_TYPE", "OncotreeLineage", "lineage", "Tissue", "project.project_id"]
)
def test_pooled_tissues_give_no_association(heading, tmp_path, caplog):
    result = run(tmp_path, POOLED, PASSENGER, {heading: TISSUES}, genes="TTN")
    assert (found(result), result.held_fixed) == (0, [heading])
    assert result.confounders.to_dict("list") == {heading: ["Lung"] * 60 + ["Skin"] * 60}
    assert NAMED not in caplog.text


def test_nempi_holds_the_tissue_fixed(tmp_path):
    result = run(tmp_path, POOLED, PASSENGER, {"CANCER_TYPE": TISSUES}, "nempi", folds=0)
    assert result.accuracy.loc["TTN", "has_effects"] == "no"
    assert result.confounders.columns.tolist() == ["CANCER_TYPE"]


@pytest.mark.parametrize("command", ["activity", "nempi"])
def test_another_confounder_is_named_by_its_heading_alone(command, tmp_path, caplog):
    columns = {"ward": np.where(IS_LUNG, "MARKED1", "MARKED2"), "coin": np.arange(120) % 2}
    columns["age"] = ["MARKED3", *np.random.default_rng(0).permutation(119)]
    result = run(tmp_path, POOLED, PASSENGER, columns, command, genes="TTN")
    assert "are not held fixed: 'ward'. " in caplog.text
    assert "--adjust-for" in caplog.text
    assert "MARKED" not in caplog.text
    assert result.confounders is None
    caplog.clear()
    result = run(tmp_path, POOLED, PASSENGER, columns, command, genes="TTN", adjust_for="ward")
    assert NAMED not in caplog.text
    assert result.confounders.columns.tolist() == ["ward"]


def test_a_column_that_goes_with_one_side_only_is_not_named(tmp_path, caplog):
    genes = np.where(np.arange(120) % 2, "TTN", "none")
    columns = {"ward": TISSUES, "told": (np.arange(120) % 2 == 0) | (np.arange(120) % 10 == 1)}
    run(tmp_path, POOLED, genes, columns, genes="TTN")
    assert NAMED not in caplog.text


def test_a_column_is_not_held_fixed_against_itself(tmp_path):
    columns = {"CANCER_TYPE": TISSUES, "project": np.where(IS_LUNG, "LUAD", "SKCM")}
    table = run(tmp_path, POOLED, PASSENGER, columns, genes="TTN", associate="cancer_type")
    hits = (table.associations["q_value"] < 0.1).groupby("variable").sum()
    assert hits["CANCER_TYPE = Skin"] > 5
    assert hits["TTN"] == 0


def test_shift_and_paradigm_keep_what_they_held_fixed(tumours, tumour_files, tmp_path):
    names = tumours.expression.columns
    table = pd.DataFrame({"tissue": ["007", "07"] * (len(names) // 2), "name": "MARKED"}, names)
    table.to_csv(clinical := tmp_path / "clinical.csv")
    options = {"clinical": clinical, "genes": "simGUARD"}
    shift(tumour_files, tmp_path / "shift", **options)
    options |= {name: tumour_files[name] for name in ("expression", "labels", "mutations")}
    pertinfer("paradigm", **options, pathways=PATHWAY_FILES[0], nulls=0, out=tmp_path / "paradigm")
    for kind in ("shift", "paradigm"):
        result = paradigm.load(tmp_path / kind)
        held = result.confounders
        assert held["tissue"].tolist() == table["tissue"][held.index].tolist()
        assert "name" not in held
        result.save(tmp_path / f"{kind}2")
        pd.testing.assert_frame_equal(paradigm.load(tmp_path / f"{kind}2").confounders, held)


def test_inferred_projects_and_twins_are_kept(tmp_path):
    sites = np.where(IS_LUNG, "A", "B") + (np.arange(120) % 3).astype(str)
    names = [f"TCGA-{site}-{number:04}-01" for number, site in enumerate(sites)]
    expression = POOLED.set_axis(names, axis=1).copy()
    expression[names[3]] = expression[names[0]] + 0.01
    held = run(tmp_path, expression, PASSENGER, {}, genes="TTN").confounders.loc[names]
    assert set(held["project"][IS_LUNG]).isdisjoint(held["project"][~IS_LUNG])
    assert held.index[held["patient"] == names[0]].tolist() == [names[0], names[3]]


def test_a_folder_without_the_table_loads(tmp_path):
    run(tmp_path, POOLED, PASSENGER, {"tissue": TISSUES}, genes="TTN")
    record = json.loads((path := tmp_path / "out/run.json").read_text())
    del record["results"]["held_fixed.tsv"], record["held_fixed_groups"]
    path.write_text(json.dumps(record))
    (tmp_path / "out/held_fixed.tsv").unlink()
    assert activity.load(tmp_path / "out").confounders is None


def test_knock_outs_are_compared_with_the_controls(tmp_path):
    genes = np.where(CASE.truth.loc["R1"] < -0.5, "R1", "control")
    genes[:10] = "R2"
    result = run(tmp_path, CASE.expression, genes, {}, genes="R1")
    first = result.associations.iloc[0]
    assert (first.name[2], first["samples"], first["effect"] < -1) == ("R1", 110, True)
    assert result.regulators.shape[1] == 120


def test_normal_tissue_gets_no_activities(tmp_path):
    genes = np.where(np.arange(120) < 10, "control", PASSENGER)
    assert run(tmp_path, CASE.expression, genes, {}, genes="TTN").regulators.shape[1] == 110


@pytest.mark.parametrize("heading", ["patient", "donor", "cell_line"])
def test_pairs_are_compared_within(heading, tmp_path):
    subjects, is_treated = np.arange(24) // 2, np.arange(24) % 2
    expression = CASE.expression.iloc[:, subjects].set_axis(SAMPLES[:24], axis=1)
    expression = expression + np.random.default_rng(2).normal(0, 0.3, expression.shape)
    targets = CASE.regulons[CASE.regulons["source"] == "R1"]
    expression.loc[targets["target"]] += 0.25 * np.outer(targets["weight"], is_treated)
    columns = {heading: subjects, "arm": np.where(is_treated, "treated", "before")}
    genes = np.where(is_treated, "KO", "control")
    result = run(tmp_path, expression, genes, columns, genes="KO", associate="arm")
    for _, rows in result.associations.groupby("variable"):
        assert (rows.index[0][2], rows["samples"].iloc[0]) == ("R1", 24)
        assert rows["q_value"].iloc[0] < 0.05
    assert result.confounders["patient"].nunique() == 12


def screened(folder, data, command="screen", **options):
    data.write_h5ad(folder / "screen.h5ad")
    pertinfer(command, expression=folder / "screen.h5ad", out=folder / command, **options)
    return (screen if command == "screen" else nempi).load(folder / command)


def uneven(*headings):
    """Most of an inert target's cells lie in one group of each column, whose expression differs."""
    guides = {"IDLE_g1": (cases.moving(0, 0), 0), "A_g1": (cases.moving(0, 30), 1)}
    data, rng = cases.screen(guides, cells=150), np.random.default_rng(3)
    counts = data.X.toarray()
    for heading in headings:
        is_odd = rng.random(len(data)) < np.where(data.obs["perturbation"] == "IDLE", 0.9, 0.3)
        data.obs[heading] = np.where(is_odd, "odd", "even")
        counts[is_odd] = rng.binomial(counts[is_odd], rng.uniform(0.4, 1, data.n_vars))
    data.X = csr_matrix(counts)
    del data.obs["responds"]
    return data


@pytest.mark.parametrize("headings", [["sample"], ["Donor", "lane"], ["channel"]])
def test_an_inert_target_in_one_donor_stays_inert(headings, tmp_path):
    result = screened(tmp_path, data := uneven(*headings))
    assert not result.targets.loc["IDLE", "has_effects"]
    assert not result.effects.query("gene == 'IDLE' and q_value < 0.05").size
    assert result.targets.loc["A", "changed_genes"] >= 28
    assert result.confounders.shape == (len(data), 1 + len(headings))
    fitted = screened(tmp_path, data, "nempi", folds=0)
    assert fitted.accuracy["has_effects"].to_dict() == {"A": "yes", "IDLE": "no"}


def test_a_screens_other_confounder_is_named(tmp_path, caplog):
    assert screened(tmp_path, uneven("day")).targets.loc["IDLE", "changed_genes"] > 20
    assert "are not held fixed: 'day'. " in caplog.text


def test_the_arms_of_an_arrayed_screen_keep_their_effects(tmp_path, caplog):
    data = uneven()
    data.obs["sample"] = data.obs["guide"]
    result = screened(tmp_path, data)
    assert result.targets.loc["A", "changed_genes"] >= 28
    assert result.confounders.columns.tolist() == ["batch"]
    assert "The column 'sample' is not held fixed" in caplog.text
