"""Columns with a meaning, through the command. The files in `data/meanings` are simulated."""

from pathlib import Path

import pandas as pd
import pytest

from pertinfer.errors import InputError
from tests.cli.commands import pertinfer

DATA = Path(__file__).parent / "data/meanings"
CLINICAL = pd.read_csv(DATA / "base/clinical.tsv", sep="\t", dtype=str)


def associations(out, folder="base", **options):
    given = {
        "expression": DATA / folder / "counts.tsv.gz",
        "regulons": DATA / folder / "regulons.tsv",
    }
    pertinfer("activity", **given | options, out=out / "out")
    return pd.read_csv(out / "out/associations.tsv", sep="\t", index_col="activity")


def saved(table, folder):
    table.to_csv(folder / "table.tsv", sep="\t", index=False)
    return folder / "table.tsv"


@pytest.mark.parametrize(
    "name", ["base/clinical.tsv", "survival_1_2/clinical.tsv", "survival_1_2/dead_alive.tsv"]
)
def test_every_coding_of_deaths_gives_the_same_hazard(tmp_path, name):
    found = associations(tmp_path, clinical=DATA / name)
    assert found.loc["TF1", "effect"] == pytest.approx(0.81, abs=0.05)
    assert found.loc["TF1", "cases"] == (CLINICAL["OS"] == "1").sum()


@pytest.mark.parametrize(
    ("column", "cell"), [("OS", "lost"), ("OS", "2"), ("OS.time", "3 years"), ("OS.time", "-99")]
)
def test_survival_that_we_find_ourselves_is_read_whole(tmp_path, column, cell):
    table = CLINICAL.copy()
    table.loc[7, column] = cell
    with pytest.raises(InputError, match=f"'{column}' has '{cell}' .* as for 'S007'"):
        associations(tmp_path, clinical=saved(table, tmp_path))


@pytest.mark.parametrize("name", ["Negative.tsv", "unknown.tsv"])
def test_only_the_mutated_are_carriers(tmp_path, name):
    status = pd.read_csv(DATA / "label_status" / name, sep="\t")["status"]
    row = associations(tmp_path, labels=DATA / "label_status" / name, genes="TF0").loc["TF0"]
    assert (row["cases"], row["samples"]) == (38, (status != "not tested").sum())


def test_a_status_under_another_heading_is_named(tmp_path):
    table = pd.read_csv(DATA / "label_status/Negative.tsv", sep="\t")
    labels = saved(table.rename(columns={"status": "result"}), tmp_path)
    with pytest.raises(InputError, match="'result' may say which rows are perturbed"):
        associations(tmp_path, labels=labels, genes="TF0")


@pytest.mark.parametrize("name", ["network.tsv", "omnipath_columns.tsv"])
def test_signs_count_under_any_heading(tmp_path, name):
    folder = DATA / "prior_sign_column"
    given = {"regulons": folder / name, "mutations": folder / "calls.maf", "genes": "TP53"}
    found = associations(tmp_path, folder.name, **given)
    assert found.loc["TP53", "effect"] == pytest.approx(-2.09, abs=0.1)


def test_an_unread_column_of_a_prior_without_signs_is_named(tmp_path, caplog):
    edges = pd.read_csv(DATA / "base/regulons.tsv", sep="\t")
    edges = edges.assign(kind=edges.pop("weight").map({1: "A", -1: "R"}))
    associations(tmp_path, regulons=saved(edges, tmp_path), clinical=DATA / "base/clinical.tsv")
    assert "every edge activates. If 'kind' holds the signs" in caplog.text


def test_spellings_are_one_group_and_unknown_is_none(tmp_path):
    sex = ["Male", "male", "Female", "FEMALE ", "Unknown", "not reported"] * len(CLINICAL)
    table = CLINICAL[["sample"]].assign(sex=sex[: len(CLINICAL)])
    row = associations(tmp_path, clinical=saved(table, tmp_path), associate="sex").loc["TF0"]
    is_male, is_female = (table["sex"].str.strip().str.lower() == s for s in ("male", "female"))
    assert row["variable"] == "sex = Male"
    assert (row["cases"], row["samples"]) == (is_male.sum(), (is_male | is_female).sum())


def test_a_word_among_numbers_stops_only_a_run_that_uses_them(tmp_path):
    table = CLINICAL.copy()
    table.loc[3, "age"] = ">89"
    associations(tmp_path, clinical=saved(table, tmp_path))
    for option in ("associate", "adjust_for"):
        with pytest.raises(InputError, match="'age' has '>89'"):
            associations(tmp_path, clinical=saved(table, tmp_path), **{option: "age"})


@pytest.mark.parametrize(("name", "prefix"), [("clinical", "demographic."), ("clinical_old", "")])
def test_the_clinical_table_of_the_gdc_gives_survival(tmp_path, name, prefix):
    folder, age = DATA / "gdc_clinical_2025", f"{prefix}age_at_index"
    found = associations(tmp_path, folder.name, clinical=folder / f"{name}.tsv", associate=age)
    patients = pd.read_csv(folder / "clinical_old.tsv", sep="\t").drop_duplicates("case_id")
    assert set(found["samples"]) == {40}
    deaths = (patients["vital_status"] == "Dead").sum()
    assert set(found["cases"][found["type"] == "survival"]) == {deaths}


def test_the_living_of_the_gdc_need_their_latest_follow_up(tmp_path, caplog):
    folder, days = DATA / "gdc_clinical_2025", "diagnoses.days_to_last_follow_up"
    table = pd.read_csv(folder / "clinical.tsv", sep="\t", dtype=str)
    whole = associations(tmp_path, folder.name, clinical=folder / "clinical.tsv")
    clinical = saved(table.assign(**{days: "'--"}), tmp_path)
    given = {"clinical": clinical, "associate": "demographic.age_at_index"}
    assert "survival" not in set(associations(tmp_path, folder.name, **given)["type"])
    assert "Survival is not tested" in caplog.text

    visits = table[["cases.submitter_id"]].assign(**{"follow_ups.days_to_follow_up": table[days]})
    visits = pd.concat([visits, visits.assign(**{"follow_ups.days_to_follow_up": "9"})])
    visits.to_csv(tmp_path / "follow_up.tsv", sep="\t", index=False)
    files = [f"--clinical={path}" for path in (clinical, tmp_path / "follow_up.tsv")]
    data = {"expression": folder / "counts.tsv.gz", "regulons": folder / "regulons.tsv"}
    pertinfer("activity", *files, **data, out=tmp_path / "both")
    both = pd.read_csv(tmp_path / "both/associations.tsv", sep="\t", index_col="activity")
    pd.testing.assert_frame_equal(both, whole)


DEAD = CLINICAL["OS"] == "1"
SURVIVAL = {
    "a word against its code": CLINICAL.assign(
        OS=DEAD.map({True: "0:DECEASED", False: "1:LIVING"})
    ),
    "OS as the time": CLINICAL.rename(columns={"OS": "OS_STATUS", "OS.time": "OS"}),
    "cBioPortal's download": CLINICAL.rename(
        columns={"OS": "Overall Survival Status", "OS.time": "Overall Survival (Months)"}
    ),
    "rows in two spellings": pd.concat([CLINICAL, CLINICAL.assign(OS=CLINICAL["OS"] + ".0")]),
    "samples in a later column": CLINICAL.iloc[:, ::-1].rename(columns={"sample": "accession"}),
}


@pytest.mark.parametrize("layout", SURVIVAL)
def test_further_layouts_of_survival_give_the_same_hazard(tmp_path, layout):
    row = associations(tmp_path, clinical=saved(SURVIVAL[layout], tmp_path)).loc["TF1"]
    assert (row["effect"], row["cases"]) == (pytest.approx(0.81, abs=0.05), DEAD.sum())


@pytest.mark.parametrize("heading", ["censored", "is_alive"])
def test_a_column_that_may_mark_the_living_is_refused(tmp_path, heading):
    clinical = saved(CLINICAL.assign(**{heading: ~DEAD}), tmp_path)
    with pytest.raises(InputError, match=f"'{heading}' may mark the samples without an event"):
        associations(tmp_path, clinical=clinical, survival=f"OS.time,{heading}")


def test_half_of_survival_is_announced(tmp_path, caplog):
    associations(tmp_path, clinical=saved(CLINICAL.drop(columns="OS"), tmp_path), associate="age")
    assert "only 'OS.time' was found" in caplog.text


def test_columns_in_which_rows_disagree_are_named(tmp_path, caplog):
    table = pd.concat([CLINICAL, CLINICAL[DEAD][:5].assign(OS="0")])
    assert associations(tmp_path, clinical=saved(table, tmp_path)).loc["TF1", "samples"] == 115
    assert "counts as missing: in 'OS' (5)." in caplog.text


@pytest.mark.parametrize(("column", "codes"), [("mode", "AR"), ("weight", "10"), ("weight", "12")])
def test_a_prior_without_a_negative_weight_names_what_may_hold_signs(
    tmp_path, caplog, column, codes
):
    edges = pd.read_csv(DATA / "base/regulons.tsv", sep="\t")
    signs = edges["weight"].map(dict(zip((1, -1), codes, strict=True)))
    regulons = saved(edges.assign(**{"weight": 0.5} | {column: signs}), tmp_path)
    associations(tmp_path, regulons=regulons, clinical=DATA / "base/clinical.tsv")
    assert f"If '{column}' holds the signs" in caplog.text


def test_a_column_of_names_in_a_matrix_of_labels_is_not_quoted(tmp_path):
    table = CLINICAL[["sample"]].assign(TF0=DEAD.map({True: "MUT", False: "WT"}), name="Private")
    with pytest.raises(InputError, match="it has text in 'name'"):
        associations(tmp_path, labels=saved(table, tmp_path), genes="TF0")


@pytest.mark.parametrize("words", [("-/-", "+/+"), ("het", "ref")])
def test_genotypes_beside_a_gene_are_not_passed_over(tmp_path, words):
    table = CLINICAL[["sample"]].assign(gene="TF0", genotype=words * 60)
    with pytest.raises(InputError, match="'genotype' may say which rows are perturbed"):
        associations(tmp_path, labels=saved(table, tmp_path), genes="TF0")
