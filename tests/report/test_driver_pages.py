"""The verdicts of `drivers` and new patients in the report, held to the result tables."""

import re

import numpy as np
import pandas as pd
import pytest
from lxml import html

from pertinfer import report
from pertinfer.report.findings import findings_of
from pertinfer.report.patients import patient_table
from pertinfer.report.summary import MOST_FINDINGS, summarise
from pertinfer.report.words import Standing, say
from pertinfer.results.tables import write_table
from tests.cli.commands import pertinfer
from tests.drivers.cases import IDLE, MIMIC, planted
from tests.report.reading import page_of, table_of, text_of


@pytest.fixture(scope="module")
def findings():
    result = planted().result
    return findings_of({"drivers": result, **result.methods})


@pytest.fixture(scope="module")
def page(findings):
    return page_of(findings)


def test_the_summary_leads_with_the_roles(page):
    sentences = [item.text_content() for item in page.xpath("//*[@id='summary']//li")]
    assert len(sentences) <= MOST_FINDINGS
    assert sentences[0].startswith("Mutations act as a loss of function in sim")
    assert f"mutated {MIMIC} mimics mutated simKIN" in text_of(page, "summary")
    assert f"Neither a loss nor a gain is shown for {IDLE}." in text_of(page, "summary")


def test_the_summary_keeps_room_for_cautions_and_loses_no_finding():
    numbers = {Standing.BELIEVED: 9, Standing.UNCERTAIN: 1, Standing.UNKNOWN: 3}
    found = [say(kind, "", "{}", at) for kind, number in numbers.items() for at in range(number)]
    assert summarise(found) == (found[:5] + found[9:12], found[5:9] + found[12:])


def test_a_mutant_has_one_verdict(page):
    likeliest = planted().result.variants.sort_values("probability", ascending=False)
    likeliest = likeliest.drop_duplicates(["sample", "gene"])
    calls = table_of(page, "calls").merge(likeliest, on=["sample", "gene"])
    assert calls["call"].tolist() == ("mutated: " + calls["verdict"]).tolist()
    assert len(calls) == len(likeliest)
    assert "has_effects" not in table_of(page, "trust")


def test_a_suspect_has_one_explanation(page):
    calls = table_of(page, "calls").set_index(["sample", "gene"])["call"]
    expected = planted().result.suspects.set_index(["sample", "gene"])["explanation"]
    suspected = calls[calls.str.contains("suspect|^looks")]
    assert suspected.to_dict() == ("suspect: " + expected).to_dict()


@pytest.mark.parametrize("section", ["variants", "suspects"])
def test_the_counts_of_a_sentence_add_up(page, section):
    total, *parts = map(int, page.xpath(f"//a[starts-with(@href, '#{section}?')]/@data-count"))
    assert total == sum(parts) == len(getattr(planted().result, section))


def test_the_joined_table_has_roles_variants_and_causes(findings):
    table = patient_table(findings).set_index(["gene", "sample"])
    subclonal = table.loc["simRTK", planted().subclonal]
    assert subclonal[["role", "variants", "label_contradicted"]].tolist() == [
        *("gain", "p.R112W", False)
    ]
    assert f"{MIMIC} mutated" in table.loc["simKIN", "cause"][planted().mimics].tolist()


def test_the_verdicts_alone_make_a_page():
    page = page_of(findings_of({"drivers": planted().result}))
    assert {"roles", "variants", "mimics", "survival"} <= set(page.xpath("//section/@id"))
    assert "trust" in table_of(page, "calls")


@pytest.mark.full
@pytest.mark.parametrize("has_trust", [True, False])
def test_a_new_patient_gets_a_page(tmp_path, has_trust):
    result, sample = planted().result, planted().mimics[0]
    result.methods["nempi"].save(tmp_path / "fit")
    if not has_trust:
        (tmp_path / "fit/accuracy.tsv").unlink()
    new = planted().given["expression"][[sample]].set_axis(["new"], axis=1)
    write_table(new, tmp_path / "new.tsv")
    pertinfer("predict", tmp_path / "fit", tmp_path / "new.tsv", out=tmp_path / "new")
    report.write_report(tmp_path / "new", tmp_path / "new.html")
    page = html.fromstring((tmp_path / "new.html").read_text("utf-8"))
    calls = table_of(page, "calls").set_index("gene")
    gamma = pd.read_table(tmp_path / "new/gamma.tsv", index_col=0)["new"]
    np.testing.assert_allclose(calls["probability"], gamma[calls.index], rtol=0.005)
    assert page.xpath("//*[@id='summary']//a[@href='#sample/new']")
    if has_trust:
        assert calls["trust"].to_dict() == result.genes["trust"].to_dict()
        assert calls["call"]["simKIN"] == "looks perturbed"
        assert calls["call"][IDLE].startswith("no call")
    else:
        assert set(calls["call"]) == {"no call: the gene could not be tested"}


def test_a_genes_charts_show_its_variants_and_curves(page):
    result, gene = planted().result, "simRTK"
    variants, survival = page.xpath(f"//figure[@data-of='{gene}']/svg")
    calls = result.variants.query("gene == @gene").dropna(subset="position")
    carriers = calls.groupby("protein_change")["carriers"].max()
    marks = {
        title.text.split(":")[0]: title.getparent().get("d") for title in variants.iter("title")
    }
    places = np.array(
        [re.match(r"M(\S+) ([\d.]+)", marks[name]).groups() for name in carriers.index]
    )
    codons = calls.groupby("protein_change")["position"].max().astype(float)
    np.testing.assert_allclose(
        places[:, 0].astype(float), 640 * codons / codons.max() / 1.05, atol=0.1
    )
    heights = 200 - places[:, 1].astype(float)
    np.testing.assert_allclose(heights, 200 * carriers / carriers.max() / 1.2, atol=0.1)
    ends = [float(path.rpartition("V")[2]) for path in survival.xpath("path[@stroke-width]/@d")]
    last = result.curves.query("gene == @gene").groupby("group")["survival"].min()
    np.testing.assert_allclose(sorted(ends), sorted(200 * (1 - last)), atol=0.1)
