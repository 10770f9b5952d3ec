from dataclasses import replace

import pytest

from pertinfer.report.patients import patient_table
from tests.report import cases


@pytest.fixture(scope="module")
def table():
    return patient_table(cases.tumours()).set_index(["gene", "sample"])


def test_observations_keep_unknown_apart_from_absent(table):
    assert table.loc["A", ["mutation", "copy_number", "methylation"]].T.to_dict("list") == {
        "mutant": ["mutated", "no deep change", "not raised"],
        "clean": ["none found", "no deep change", "not raised"],
        "unsequenced": ["not sequenced", "not measured", "not raised"],
        "deleted": ["none found", "deleted", "not raised"],
        "silenced": ["not sequenced", "no deep change", "hypermethylated"],
        "quiet": ["mutated", "no deep change", "not raised"],
    }
    assert table.loc[("A", "deleted"), "other_lesions"] == "B"


def test_only_trusted_calls_without_any_lesion_are_marked(table):
    assert set(table.index[table["perturbed_without_lesion"]]) == {
        ("A", "clean"),
        ("A", "unsequenced"),
    }
    assert list(table.index[table["label_contradicted"]]) == [("A", "quiet")]


def test_a_high_probability_marks_no_sample_that_is_not_a_suspect():
    findings = cases.tumours()
    nempi = findings.nempi._replace(suspects=findings.nempi.suspects[1:])
    table = patient_table(replace(findings, nempi=nempi))
    assert table["sample"][table["perturbed_without_lesion"]].tolist() == ["unsequenced"]
    assert set(zip(table["gene"], table["has_effects"], strict=True)) == {("A", "yes"), ("B", "no")}


def test_values_are_matched_by_name(table):
    assert table.loc[("A", "clean"), ["probability", "expression"]].tolist() == [0.8, 1]
    assert table.loc[("A", "mutant"), ["shift_call", "shift"]].tolist() == ["loss", -2]
    assert table.loc[("B", "mutant"), "shift_call"] == "not scored"


def test_pathways_with_the_gene_come_first_and_the_list_is_capped(table):
    columns = ["changed_pathways", "changed_with_gene", "pathways"]
    named = "p6 (up); p0 (up); p1 (up); p2 (up); p3 (up)"
    assert table.loc[("A", "mutant"), columns].tolist() == [7, 1, named]
    assert table.loc[("B", "mutant"), "pathways"].startswith("p0")
    assert table.loc[("A", "clean"), columns].tolist() == [0, 0, ""]


def test_untested_pathways_are_not_reported_as_unchanged():
    findings = cases.tumours()
    findings.paradigm["made"].pathway_by_sample["q_value"] = None
    assert "changed_pathways" not in patient_table(findings)


def test_without_genes_there_is_a_row_per_tumour():
    table = patient_table(replace(cases.tumours(), nempi=None, shift={}))
    assert table["changed_pathways"].tolist() == [7, 0, 0, 0, 0, 0]


def test_a_screen_has_about_a_row_per_cell():
    table = patient_table(cases.screen(100, 8))
    assert len(table) == 100
    assert table["label"].value_counts().to_dict() == {
        "labelled": 80,
        "control": 10,
        "not assayed": 10,
    }
    assert table["perturbed_without_lesion"].equals(table["label"] == "not assayed")
