from dataclasses import replace
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
import yaml

from pertinfer.report import tables
from pertinfer.report.behind import weightiest
from pertinfer.report.embedding import coded
from pertinfer.report.heat_maps import clinical_groups
from tests.report import cases
from tests.report.reading import content_of, page_of, table_of, text_of


@pytest.fixture(scope="module")
def page():
    return page_of(cases.tumours())


def test_the_summary_leads_with_what_can_be_believed(page):
    believed, leads, unknown = (one.text_content() for one in page.xpath("//*[h3][ul]"))
    assert "perturbed in A." in believed
    assert "SHIFT alone points to a loss of function in A." in leads
    assert "no known lesion: A in 2 samples. In 1 of these cases the sample was not" in leads
    assert "Most often it is p1, in 1 sample" in page.text_content()  # p0 is poorly measured
    assert "In 1 of the 7 pathways, under half" in page.text_content()
    assert "perturbed in B cannot be recognised:" in unknown
    assert not page.find_class("simulated")
    assert "/home/someone" not in page.text_content()


def test_what_cannot_be_relied_on_is_said_in_its_section(page):
    assert "a gene whose samples cannot be recognised: B." in text_of(page, "network")
    assert "did not converge in 2 runs" in text_of(page, "pathways")
    assert table_of(page, "shifts")["call"].tolist() == ["loss", "not scored"]


def test_each_call_and_missing_call_is_in_words(page):
    calls = table_of(page, "calls").set_index(["gene", "sample"])
    assert calls.loc["A", "call"].to_dict() == {
        "mutant": "looks perturbed, has a lesion",
        "clean": "looks perturbed, no known lesion",
        "unsequenced": "looks perturbed, no known lesion",
        "deleted": "looks perturbed, has a lesion",
        "silenced": "looks perturbed, has a lesion",
        "quiet": "label contradicted",
    }
    assert set(calls.loc["B", "call"]) == {"no call: the gene cannot be recognised"}
    assert calls.loc[("A", "deleted"), ["lesion", "others"]].tolist() == [["deleted"], ["B"]]


def test_a_lesion_of_a_kind_that_was_not_learned_gets_no_verdict_against_it():
    findings = cases.tumours()
    findings.nempi.out_of_fold.loc["A", "deleted"] = 0.1
    calls = table_of(page_of(findings), "calls").set_index(["gene", "sample"])["call"]
    assert calls["A", "deleted"] == "no call: NEMπ did not learn this kind of lesion"


def test_a_sample_has_all_its_changed_pathways_with_their_genes(page):
    changes = table_of(page, "changes").set_index("pathway")
    assert changes["sample"].tolist() == ["mutant"] * 7
    assert changes.loc["p6", ["raising", "lowering"]].tolist() == [["A"], ["Y"]]
    assert table_of(page, "samples").set_index("sample")["changed_by_PARADIGM"]["mutant"] == 7


def test_only_genes_that_stand_out_are_behind_a_change():
    weights = pd.DataFrame({"one": [0.1, 4, -2, 3, -0.5], "flat": 0}, list("ABCDE"))
    assert weightiest(weights).to_numpy().tolist() == [[("B", "D"), ("C",)], [(), ()]]


def with_verdict_on_b(trust, has_effects, **changes):
    findings = cases.tumours()
    findings.nempi.accuracy.loc["B", ["trust", "has_effects"]] = [trust, has_effects]
    return page_of(replace(findings, nempi=findings.nempi._replace(**changes)))


@pytest.mark.parametrize("has_effects", ["no", "untested"])
def test_a_gene_too_rare_to_test_is_not_said_to_lack_anything(has_effects):
    summary = text_of(with_verdict_on_b("untested", has_effects), "summary")
    assert "perturbed in B can be recognised could not be tested" in summary
    assert "cannot be recognised" not in summary


def test_a_gene_may_have_effects_though_its_samples_cannot_be_recognised():
    page = with_verdict_on_b("none", "yes")
    assert table_of(page, "trust")["trust"].tolist() == ["good", "none"]
    assert table_of(page, "trust")["has_effects"].tolist() == ["yes", "yes"]
    assert "Do not rely on the place" not in page.text_content()


def test_accuracy_stands_beside_that_of_the_confounders_which_are_named(page):
    held = with_verdict_on_b("none", "no", held_fixed=["age", "batch", "project"])
    assert "holds age, batch and project fixed" in text_of(held, "trust")
    assert table_of(held, "trust")["confounders_auc"].tolist() == [0.625] * 2
    assert "better than by age, batch and project alone" in held.text_content()
    assert "Nothing was held fixed" in text_of(page, "trust")
    assert "confounders_auc" not in table_of(page, "trust")


def test_heat_maps_carry_lesions_and_only_the_chosen_clinical_columns():
    findings = cases.tumours()
    clinical = pd.DataFrame(
        {"Stage": [1, 1, 2, 2, 2, np.nan, 1], "HIV": list("ynnnnnn"), "name": list("abcdefg")},
        findings.cohort.samples.index,
    )
    assert list(clinical_groups(clinical, ["hiv"])) == ["HIV"]
    content = content_of(page_of(replace(findings, groups=clinical_groups(clinical, []))))
    tracks = {
        track["name"]: [[*track["values"], None][code] for code in track["codes"]]
        for track in content["tracks"]
    }
    assert list(tracks) == ["Stage", "A", "B"]
    assert tracks["Stage"] == ["1", "1", "2", "2", "2", None]
    assert tracks["A"][:4] == ["mutated", "no known lesion", "not sequenced", "deleted"]
    assert set(content["maps"]) == {"calls", "pathways/made"}


def test_a_cell_with_a_guide_is_never_said_to_carry_an_undetected_one():
    findings = cases.screen(20, 2)
    findings.nempi.suspects.loc[9] = [findings.samples[0], "G1", 0.9]
    page = page_of(findings)
    doubts = table_of(page, "doubts").set_index("sample")
    assert doubts["finding"].str.contains("undetected").tolist() == [True, True, False]
    assert doubts["carries"].tolist() == [None, None, ["control"]]
    assert "Simulated" in page.find_class("simulated")[0].text
    assert "lesion" not in page.xpath("string(//main)") + str(content_of(page))


def test_a_long_table_is_cut_fairly_and_says_so(monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 10)
    kept, notes = tables.within_limit({"changed": pd.DataFrame({"gene": list("A" * 20 + "BBBC")})})
    assert kept["changed"]["gene"].value_counts().to_dict() == {"A": 6, "B": 3, "C": 1}
    assert "Of 24 rows, the page holds up to 6 for each target" in notes["changed"]


def test_counts_are_not_rounded():
    assert coded(pd.Series([12_345, np.nan]))["values"] == [12_345]
    assert coded(pd.Series([0.12345, np.inf]))["values"] == [0.123]


@pytest.mark.parametrize(
    ("absent", "sections"),
    [
        ({"nempi": None}, {"pathways", "shift"}),
        ({"paradigm": {}, "shift": {}}, {"trust"}),
        ({"nempi": None, "shift": {}}, {"pathways"}),
        ({"nempi": None, "paradigm": {}, "shift": {}}, set()),
    ],
)
def test_any_method_may_be_absent(absent, sections):
    page = page_of(replace(cases.tumours(), **absent))
    ids = set(page.xpath("//section/@id"))
    assert ids & {"trust", "pathways", "shift"} == sections
    assert {
        link[1:].partition("?")[0] for link in page.xpath("//a/@href") if "/" not in link
    } == ids


@pytest.mark.parametrize("name", cases.AWKWARD)
def test_names_stay_text(name):
    page = page_of(cases.tumours(name, name, name))
    assert page.findtext(".//h1") == name
    assert (len(page.xpath("//script")), page.xpath("//img")) == (1, [])
    assert f"a loss of function in {name}." in text_of(page, "summary")
    assert table_of(page, "calls").loc[0, ["sample", "gene"]].tolist() == [name, name]


@pytest.mark.parametrize(
    ("number", "style", "saved", "shown"),
    [
        (0.13496, "", 0.135, "0.13"),
        (0.13504, "share", 0.135, "0.14"),
        (0.0013496, "p", 0.00135, "1.3e-3"),
        (0.0, "p", 0, "≈ 0"),
        (-0.001, "", -0.001, "0.00"),
        (12.349, "", 12.3, "12.3"),
        (1234.6, "", 1230, "1,235"),
        (123456.0, "", 123456, "123,456"),
    ],
)
def test_a_number_is_rounded_once(number, style, saved, shown):
    found = coded(pd.Series([np.nan, number, np.inf]), style)
    assert (found["values"], found["texts"], found["codes"]) == ([saved], [shown], [-1, 0, -1])


def test_numbers_that_are_saved_alike_can_be_shown_apart():
    numbers = np.random.default_rng(0).random(5000)
    found = coded(pd.Series(numbers))
    assert [found["texts"][code] for code in found["codes"]] == [f"{one:.2f}" for one in numbers]
    assert [found["values"][at] for at in found["codes"]] == [float(f"{x:.3g}") for x in numbers]


def test_every_table_says_how_it_is_ordered():
    known = yaml.safe_load(files("pertinfer").joinpath("report/assets/tables.yaml").read_bytes())
    assert set(known["orders"]) == set(known) - {"orders", "shared"}
