"""The report in real browsers, offline, held to the tables of results.

Chromium takes every test. Those with the fixture `reader` run in Firefox too.
"""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from pertinfer import activity, report, screen
from pertinfer.data.inputs import InMemory, Inputs
from pertinfer.preprocess.stages import Stages
from pertinfer.report.findings import findings_of
from pertinfer.report.page import render_page
from pertinfer.report.patients import patient_table
from pertinfer.results.tables import write_table
from tests.activity.cases import simulate
from tests.cli.commands import pertinfer
from tests.drivers.cases import MIMIC, planted
from tests.report import cases
from tests.report.browsers import Chromium, Firefox, program, until
from tests.screen import cases as screen_cases
from tests.screen import test_designs as screen_designs
from tests.workflow.running import run_workflow

pytestmark = pytest.mark.full
UNEXPLAINED = "looks perturbed, no known lesion"
BARCODE = "TCGA-A1-A0SB-01"


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium", "chromium-browser")
    expect.set_options(timeout=30_000)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    started = Firefox(tmp_path_factory.mktemp("firefox"))
    yield started
    started.close()


@pytest.fixture(params=["chromium", "firefox"])
def reader(request, tmp_path):
    """Open a report like `visit`, in either browser."""

    def read(source, address=""):
        if request.param == "chromium":
            return Chromium(request.getfixturevalue("visit")(source, address))
        return request.getfixturevalue("firefox").open(f"{page_at(source, tmp_path)}#{address}")

    return read


def page_at(source, folder):
    """The address of a results folder's report, or of one that is made from some findings."""
    if not hasattr(source, "as_uri"):
        Image.new("RGB", (3000, 20)).save(folder / "network.png")
        figures = {"figures/network": (folder / "network.png").read_bytes}
        text = render_page(source, patient_table(source), figures)
        (folder / "report.html").write_text(text, "utf-8")
        source = folder
    return (source / "report.html").as_uri()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Of the default workflow, on simulated data."""
    folder = tmp_path_factory.mktemp("default")
    run_workflow(folder)
    return folder / "results"


@pytest.fixture
def visit(browser, tmp_path):
    """Open a report, or that of some findings. No error, dialogue or request may follow."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    page, events = context.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda item: events.append(item))
    page.on("request", lambda request: request.url.startswith("http") and events.append(request))

    def visit(source, address=""):
        page.goto(f"{page_at(source, tmp_path)}#{address}")
        page.wait_for_selector("body[aria-busy=false]")
        return page

    visit.events = events
    yield visit
    context.close()
    assert not events


def view(page, name):
    return page.locator(f".view[data-id={name}]:visible")


def saved(page, name, **options):
    with page.expect_download() as download:
        view(page, name).get_by_role("button", name="Save").click()
    return pd.read_table(download.value.path(), **options)


def first_cells(page, name):
    return view(page, name).locator("tbody td:first-child")


def find(page, text):
    page.get_by_role("search").get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")


def test_filters_give_exactly_the_rows_of_patients_tsv(visit, results):
    page = visit(results / "simulated_tumours")
    table = pd.read_table(results / "simulated_tumours/patients.tsv")
    for gene in ("simGUARD", "simRTK"):
        for column, value, chosen in (
            ("call", "suspect: unexplained", table["explanation"] == "unexplained"),
            ("lesion", "mutated", table["mutation"] == "mutated"),
        ):
            view(page, "calls").locator("[name=gene]").select_option(gene)
            view(page, "calls").locator(f"[name={column}]").select_option(value)
            found, expected = saved(page, "calls"), table[chosen & (table["gene"] == gene)]
            assert found["Sample"].tolist() == expected["sample"].tolist()
            np.testing.assert_allclose(found["Probability"], expected["probability"], rtol=0.005)
            view(page, "calls").get_by_role("button", name="Clear filters").click()
    view(page, "calls").get_by_role("button", name="Copy", exact=True).click()
    expect(view(page, "calls").locator(".copy")).to_have_text("Copied")
    copied = pd.read_table(io.StringIO(page.evaluate("navigator.clipboard.readText()")))
    pd.testing.assert_frame_equal(copied, saved(page, "calls"))
    assert len(copied) == len(table)


@pytest.mark.parametrize("name", ["simulated_tumours", "simulated_screen"])
def test_each_count_in_the_summary_leads_to_so_many_rows(visit, results, name):
    page = visit(results / name)
    links = page.locator("#summary [data-count]").all()
    assert len(links) > 5
    for link in links:
        link.click()
        number, section = link.inner_text().split()[0], link.get_attribute("href")[1:].split("?")[0]
        output = page.locator(f"#{section} output").first
        expect(output).to_have_text(re.compile(f" of {number}$"))
        expect(page.locator(f"#{section} h2")).to_be_in_viewport()


def test_pages_of_pathways_and_samples_hold_all_their_changes(visit, results):
    folder = results / "simulated_tumours"
    page = visit(folder)
    table = pd.read_table(folder / "paradigm/simulated/pathway_by_sample.tsv").query(
        "q_value <= 0.05"
    )
    ipa = pd.read_table(folder / "paradigm/simulated/ipa.tsv", index_col=[0, 1])
    pathway = table["pathway"].mode()[0]
    find(page, "simguard")
    expect(page.locator("[data-found=holding] a").first).to_be_visible()
    find(page, pathway)
    page.locator("[data-found=pathway] a").first.click()
    found, expected = saved(page, "changes"), table[table["pathway"] == pathway]
    pairs = set(zip(expected["sample"], expected["direction"], strict=True))
    assert set(zip(found["Sample"], found["Direction"], strict=True)) == pairs
    for sample, genes in found.set_index("Sample")["Evidence for up"].dropna().items():
        own = ipa.loc[pathway, sample][genes.split("; ")]
        assert own.is_monotonic_decreasing
        assert own.min() > 0
    direction = expected["direction"].mode()[0]
    view(page, "changes").locator("[name=direction]").select_option(direction)
    assert len(saved(page, "changes")) == (expected["direction"] == direction).sum()
    (link := first_cells(page, "changes").first.locator("a")).wait_for()
    sample = link.inner_text()
    link.click()
    expect(page.locator("h1:visible")).to_have_text(sample)
    own = saved(page, "changes").query("Method == 'PARADIGM'")
    assert len(own) == (table["sample"] == sample).sum()
    page.go_back()
    for _ in range(2):
        expect(view(page, "changes").locator("[name=direction]")).to_have_value(direction)
        page.reload()


def test_a_targets_page_holds_its_guides_genes_and_cells(visit, results):
    result = screen.load(results / "simulated_screen/screen")
    target = result.targets["changed_genes"].idxmax()
    page = visit(results / "simulated_screen", f"gene/{target}")
    effects = result.effects.query("gene == @target and e_gene != @target and q_value < 0.1")
    found = saved(page, "changed", index_col="Changed gene")["log2 fold change"]
    assert len(found) == len(effects)
    np.testing.assert_allclose(found[effects["e_gene"]], effects["log2_fold_change"], rtol=0.005)
    assert set(saved(page, "guides")["Guide"]) == set(
        result.guides.query("gene == @target")["guide"]
    )
    view(page, "cells").locator("[name=state]").select_option("responded")
    cells = result.cells.query("gene == @target and probability > 0.5 and strength >= 0.5")
    assert saved(page, "cells")[["Cell", "Guide"]].to_numpy().tolist() == (
        cells[["sample", "guide"]].to_numpy().tolist()
    )


def assert_rows_match(found, expected, **headings):
    """headings: by column of a result, its heading on the page. The first two name a row."""
    keys = list(headings)[:2]
    found = found[list(headings.values())].set_axis(list(headings), axis=1)
    assert len(expected)
    pd.testing.assert_frame_equal(
        found.set_index(keys).sort_index(),
        expected[list(headings)].astype(dict.fromkeys(keys, str)).set_index(keys).sort_index(),
        check_dtype=False,
        rtol=0.005,
    )


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """A folder with the planted cohort's `drivers`, and their report."""
    folder = tmp_path_factory.mktemp("judged")
    planted().result.save(folder / "drivers")
    report.write_report(folder / "drivers", folder / "report.html")
    return folder


def driver_table(folder, name):
    """With the trust that the page shows beside each row."""
    table = pd.read_table(folder / f"drivers/{name}.tsv")
    return table.assign(trust=table["gene"].map(planted().result.genes["trust"]))


def assert_variants_and_suspects_match(page, folder, chosen):
    names = {"sample": "Sample", "gene": "Gene"}
    of_calls = {"protein_change": "Variant", "probability": "Acts", "verdict": "Verdict"}
    calls = driver_table(folder, "variants").query(chosen)
    assert_rows_match(
        saved(page, "variants"), calls, **names, **of_calls, trust="Trust in expression"
    )
    names["gene"] = "Looks mutated in"
    causes = {"probability": "Probability", "explanation": "Explanation", "cause": "Likely cause"}
    suspects = driver_table(folder, "suspects").query(chosen)
    assert_rows_match(saved(page, "suspects"), suspects, **names, **causes, trust="Trust")


def test_a_genes_page_holds_its_role_variants_mimics_and_survival(visit, judged):
    page, gene = visit(judged, "gene/simKIN"), driver_table(judged, "genes").set_index("gene")
    expect(view(page, "roles")).to_contain_text(gene.at["simKIN", "verdict"])
    lines = gene.loc["simKIN", ["spectrum", "shift", "copy_number", "mrna"]]
    assert saved(page, "evidence")["Points to"].tolist() == lines.tolist()
    assert_variants_and_suspects_match(page, judged, "gene == 'simKIN'")
    for shown, table, headings in (
        ("mimics", "phenocopies", {"other_gene": "Mimicked by", "likeness": "Likeness"}),
        ("survival", "survival", {"group": "Group", "hazard_ratio": "Hazard ratio"}),
    ):
        rows = driver_table(judged, table).query("gene == 'simKIN'")
        assert_rows_match(saved(page, shown), rows, gene="Gene", **headings)
    expect(page.locator("#page svg.drawing")).to_have_count(2)  # its variants and its survival
    view(page, "mimics").get_by_role("link", name=MIMIC).click()
    expect(first_cells(page, "mimicked")).to_have_text(["simKIN"])


def test_a_patients_page_holds_its_variants_and_causes(visit, judged):
    mimicking = driver_table(judged, "suspects").query(f"cause == '{MIMIC} mutated'")["sample"]
    sample = mimicking[mimicking.isin(driver_table(judged, "variants")["sample"])].iat[0]
    page = visit(judged, f"sample/{sample}")
    assert_variants_and_suspects_match(page, judged, f"sample == '{sample}'")
    assert saved(page, "mimics")["Mimicked by"].tolist() == [MIMIC]
    calls = saved(page, "calls", index_col="Gene")
    assert calls.at["simKIN", "Call"] == "suspect: a lesion of another gene"
    assert calls["Trust"].to_dict() == planted().result.genes["trust"].to_dict()


def test_a_new_patients_page_holds_the_prediction(visit, judged, tmp_path):
    new = planted().given["expression"][planted().mimics[:1]].set_axis(["new"], axis=1)
    write_table(new, tmp_path / "new.tsv")
    pertinfer("predict", judged / "drivers/nempi", tmp_path / "new.tsv", out=tmp_path / "new")
    pertinfer("report", tmp_path / "new", out=tmp_path / "report.html")
    page = visit(tmp_path)
    page.locator("#summary").get_by_role("link", name="new", exact=True).click()
    expected = pd.read_table(tmp_path / "new/gamma.tsv", index_col=0)["new"].to_frame("probability")
    expected = expected.join(planted().result.genes["trust"]).rename_axis("gene").reset_index()
    headings = {"sample": "Sample", "gene": "Gene", "probability": "Probability", "trust": "Trust"}
    assert_rows_match(saved(page, "calls"), expected.assign(sample="new"), **headings)


def test_a_screens_pairs_differences_and_states_are_those_of_its_tables(visit):
    data = screen_designs.TREATED.copy()
    data.obs["phase"] = np.where(np.arange(data.n_obs) % 3, "cycling", "arrested")
    pairs = pd.DataFrame({"gene": ["OPP", "ONE", "ALIKE", "idle"], "e_gene": "E12"})
    result = screen.fit(data, pairs=pairs, condition="time", state="phase")
    page = visit(findings_of({"screen": result}))
    names = {"gene": "Target", "e_gene": "Gene"}
    of_pairs = {"verdict": "Verdict", "lower_95": "From", "detectable_change": "Detectable change"}
    assert_rows_match(saved(page, "pairs"), result.pairs, **names, **of_pairs)
    differing = result.interactions.query("q_value < 0.1")
    assert_rows_match(saved(page, "differences"), differing, **names, difference="Difference")
    of_states = {"gene": "Target", "state": "State", "cells": "Cells"}
    assert_rows_match(saved(page, "states"), result.states, **of_states)
    view(page, "differences").get_by_role("link", name="OPP").click()
    expect(page.locator("h1:visible")).to_have_text("OPP")
    within = result.condition_effects.query("gene == 'OPP'").set_index("condition")
    (row,) = saved(page, "differences").to_dict("records")
    assert [row["Effect there"], row["Effect in that"]] == pytest.approx(
        within["log2_fold_change"][["10h", "2h"]].tolist(), rel=0.005
    )


def test_the_programmes_are_those_of_the_tables(visit, results):
    result = screen.load(results / "simulated_screen/screen")
    found = saved(visit(results / "simulated_screen"), "programmes", index_col="Programme")
    assert found["Genes"].to_dict() == result.programme_genes["programme"].value_counts().to_dict()
    moving = result.programme_targets.query("strength > 0").groupby("programme")["gene"]
    assert found["Targets that move it"].to_dict() == moving.agg("; ".join).to_dict()


def test_a_regulators_page_names_its_genes_and_its_highest_and_lowest_samples(reader):
    case = simulate()
    result = activity.fit(case.expression, regulons=case.regulons, scale="log")
    page = reader(findings_of({"activity": result}))
    assert page.find("R0") == "R0"
    page.run("() => document.querySelector('#page [data-found=gene] a').click()")
    until(lambda: page.texts("#parts button") and not page.texts("#page [data-found]"))
    behind = result.explain("R0", "S0").set_index("gene")["weight"].sort_values(key=abs)[::-1][:10]
    assert page.texts("#page [data-id=regulon] tbody td:first-child") == list(behind.index)
    genes = page.save("regulon")[1]
    np.testing.assert_allclose(genes["Weight"], behind, rtol=0.005)
    assert genes.loc[0, ["Gene", "Relation"]].tolist() == ["R0", "own mRNA"]
    ranked = result.regulators.loc["R0"].sort_values(ascending=False)
    ends = pd.concat([ranked[:10], ranked[-10:]])
    assert page.texts("#page [data-id=ends] tbody td:first-child") == list(ends.index)
    samples = page.save("ends")[1]
    np.testing.assert_allclose(samples["Activity"], ends, rtol=0.005)
    assert samples["Among the"].tolist() == ["highest"] * 10 + ["lowest"] * 10


@pytest.mark.parametrize("name", ["simulated_tumours", "simulated_screen"])
def test_no_column_is_out_of_view_on_a_laptop_or_a_phone(visit, results, name):
    page = visit(results / name)
    gene = page.locator("#summary a[href^='#gene/']").first.get_attribute("href")
    for address in ("#summary", gene):
        page.evaluate("address => { location.hash = address }", address)
        for width in (1024, 375):
            page.set_viewport_size({"width": width, "height": 800})
            page.wait_for_timeout(500)
            edges = "cells => cells.map(cell => cell.getBoundingClientRect().right)"
            assert max(page.locator("td:visible, th:visible").evaluate_all(edges)) <= width
            assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_print_has_every_column_and_says_what_it_leaves_out(reader, results):
    page = reader(results / "simulated_tumours")
    text = " ".join(page.sheets())
    last_columns = page.texts("#overview .view th:last-child")
    assert [name for name in last_columns if name not in text] == []
    rows = len(pd.read_table(results / "simulated_tumours/patients.tsv"))
    assert re.search(f"1–50 of {rows:,} In the order of [^.]*. Save the table", text)
    assert "Simulated data" in text
    assert "SHA-256" in text


@pytest.mark.parametrize(
    ("address", "head", "row"),
    [
        ("calls?calls.gene=simGUARD", "Lesions and calls · Gene: simGUARD", r"(\S+) simGUARD "),
        ("gene/simGUARD", "simGUARD · Lesions and calls", r"(simTumour\d+) "),
    ],
)
def test_print_has_a_filtered_list_and_a_page_whole(reader, results, address, head, row):
    page = reader(results / "simulated_tumours", address)
    expected = page.save("calls")[1]["Sample"].tolist()
    found = []
    for sheet in page.sheets():
        if rows := re.findall(f"{row}(?:mutated|none found|not sequenced) ", sheet):
            assert f"{head} Sample " in sheet
            found += rows
    assert found == expected
    assert len(found) >= 200


def test_print_has_a_patients_page_whole(reader):
    findings = cases.tumours()
    names = [f"gene{number}" for number in range(120)]
    probability = pd.DataFrame(0.1, pd.Index(names, name="gene"), findings.samples)
    page = reader(replace(findings, nempi=cases.perturbations(probability, "good")), "sample/clean")
    sheets = [sheet for sheet in page.sheets() if re.search(r"gene\d", sheet)]
    assert re.findall(r"gene\d+", " ".join(sheets)) == names
    assert len(sheets) > 2
    assert all("cohort · clean · Lesions and calls Gene " in sheet for sheet in sheets)


def test_a_filtered_export_has_its_own_name(reader, results):
    page = reader(results / "simulated_tumours")
    table = pd.read_table(results / "simulated_tumours/patients.tsv")
    for typed, rows in (("", table), (table["sample"][0], table[:4])):
        page.fill(".view[data-id=calls] [name=sample]", typed)
        name, found = page.save("calls")
        assert name == f"simulated_simulated_tumours_calls{typed and '_'}{typed}.tsv"
        assert found["Sample"].tolist() == rows["sample"].tolist()
        np.testing.assert_allclose(found["Probability"], rows["probability"], rtol=0.005)


def test_any_spelling_of_a_barcode_finds_the_patient(reader):
    page = reader(cases.tumours(BARCODE))
    spellings = [BARCODE, "TCGA-A1-A0SB", "tcga.a1.a0sb.01a", "TCGA_A1_A0SB_01A_22R_A144_07"]
    others = ["TCGA-A1-A0SB-02", "TCGA-A1-A0SB-11A", "A0SB", "a1-a0sb-01", "A0SB-01A-22R"]
    for typed in spellings + others:
        page.fill(".view[data-id=calls] [name=sample]", typed)
        assert page.texts("[data-id=calls] tbody td:first-child") == [BARCODE] * 2
    for typed in spellings:
        assert page.find(typed) == BARCODE
        assert len(page.texts("[data-id=changes] tbody tr")) == 7
    for typed in others:
        assert page.find(typed) == typed
        assert page.texts("[data-found=sample] a") == [BARCODE]
        assert page.texts(".similar")


@pytest.mark.parametrize(
    ("name", "listed", "unlike"),
    [("c72", ["c7-2", "c7", "c72_relapse"], ["c721"]), ("CD4+", ["CD4-"], ["CD8+"])],
)
def test_a_name_that_only_resembles_a_sample_does_not_open_it(reader, name, listed, unlike):
    page = reader(cases.tumours(name))
    for typed in listed + unlike:
        assert page.find(typed) == typed
        assert page.texts("[data-found=sample] a") == [name] * (typed in listed)


def test_search_tells_not_measured_from_not_changed(reader):
    data = screen_cases.screen({"A_g1": (screen_cases.moving(1, 20), 1)}, 60)
    result = screen.fit(data)
    changed = result.effects.query("q_value < 0.1")["e_gene"].iloc[0]
    unchanged, untested = result.effects.query("q_value > 0.5")["e_gene"].iloc[:2]
    result = replace(result, effects=result.effects[result.effects["e_gene"] != untested])
    stages = Stages(Inputs(InMemory("expression", data)))
    page = reader(findings_of({"screen": result}, stages.cohort, stages.normalised()[0]))
    for gene, words in (
        (changed, "some target changes it"),
        (unchanged.lower(), "No target changes it"),
        (untested, "was measured, but not tested"),
        ("ABSENT1", "was not measured"),
    ):
        page.find(gene)
        (sentence,) = page.texts("[data-state]")
        assert words in sentence
    page.find("a_G1")
    assert page.texts("[data-id=guides] tbody td:first-child") == ["A"]
    assert not page.texts("[data-state]")


@pytest.mark.parametrize("name", ["simulated_tumours", "simulated_screen"])
def test_search_finds_the_names_that_the_report_prints(reader, results, name):
    page = reader(results / name)
    cells = "td:not(.number, .long) > span:not(:has(a))"
    names = {text for where in (cells, ".lines > *:not(b)") for text in page.texts(where)[::3]}
    names |= set(page.texts("td a")[::10])
    assert len(names) > 20
    for text in sorted(names - {""}):
        page.find(text.swapcase())
        assert page.texts("#page section"), text


def test_links_work_a_second_time_after_a_filter_is_set(visit, results):
    page = visit(results / "simulated_tumours")
    view(page, "calls").locator("[name=gene]").select_option("simGUARD")
    for link in ("nav a[href='#calls']", "#summary [data-count][href^='#variants']"):
        for _ in range(2):
            page.evaluate("scrollTo(0, 0)")
            page.locator(link).first.click()
            section = "variants" if "variants" in link else "calls"
            expect(page.locator(f"#{section} h2")).to_be_in_viewport()


@pytest.mark.parametrize("width", [375, 1024, 1440])
def test_search_and_contents_stay_within_reach(visit, results, width):
    page = visit(results / "simulated_tumours", "gene/simGUARD")
    page.set_viewport_size({"width": width, "height": 700})
    page.evaluate("scrollTo(0, 1e6)")
    expect(page.get_by_role("search")).to_be_in_viewport(ratio=1)
    if width < 1440:
        page.get_by_role("button", name="Contents").click()
    page.locator("nav").get_by_role("button", name="Lesions and calls").click()
    heading = page.get_by_role("heading", name="Lesions and calls")
    expect(heading).to_be_in_viewport()
    heading.click(trial=True)  # nothing covers it


def test_a_table_says_its_order_and_a_genes_network_has_no_rejected_edge(visit):
    findings = cases.tumours()
    edges = findings.nempi.edges + 0.09
    page = visit(replace(findings, nempi=findings.nempi._replace(edges=edges)))
    expect(first_cells(page, "edges")).to_have_text(["A", "B"])
    expect(view(page, "edges").locator(".order")).to_have_text("The likeliest first.")
    view(page, "edges").get_by_role("button", name="Upstream").click()
    expect(view(page, "edges").locator(".order")).to_have_text("By “Upstream”, from A to Z.")
    first_cells(page, "edges").last.locator("a").click()
    expect(first_cells(page, "above")).to_have_text(["A"])
    expect(view(page, "below")).to_have_count(0)


def test_the_keyboard_sorts_pages_and_enlarges(visit):
    page = visit(cases.tumours(), f"calls?calls.call={UNEXPLAINED}")
    expect(first_cells(page, "calls")).to_have_text(["clean", "unsequenced"])
    view(page, "calls").get_by_role("button", name="Own mRNA").press("Enter")
    page.reload()
    expect(first_cells(page, "calls")).to_have_text(["unsequenced", "clean"])
    before = page.locator("img").bounding_box()["width"]
    page.locator("figure button").press("Space")
    assert page.locator("img").bounding_box()["width"] > 2 * before


def test_a_heat_map_sorts_by_a_group_and_leads_to_its_samples(visit):
    findings = cases.tumours()
    groups = pd.DataFrame({"stage": list("bbbabb")}, findings.samples)
    page = visit(replace(findings, groups=groups))
    figure = page.locator("[data-map=calls]")
    figure.get_by_role("combobox").select_option(label="stage")
    figure.locator("canvas").last.click(position={"x": 5, "y": 5})
    expect(page.locator("h1:visible")).to_have_text("deleted")


@pytest.mark.parametrize("name", [*cases.AWKWARD, "@a\tb", "50% + #1?"])
def test_names_stay_text_on_pages_in_addresses_and_in_files(visit, name):
    page = visit(cases.tumours(name, name, name))
    for column in (1, 2):
        view(page, "calls").locator(f"tbody tr:first-child td:nth-child({column}) a").click()
        page.reload()
        expect(page.locator("#page h1")).to_have_text(name)
        found = saved(page, "calls").loc[0, ["Sample", "Gene"]].tolist()
        assert found == ["'" * (name[0] in "=@") + name] * 2
        page.go_back()
    expect(page.locator("img")).to_have_count(1)


def test_the_policy_stops_any_other_script(visit):
    page = visit(cases.tumours())
    page.evaluate("document.body.setAttribute('onclick', 'document.title = 1')")
    page.locator("h1").click()
    assert page.title() == "cohort · pertinfer"
    assert "Content Security Policy" in visit.events.pop().text


def test_two_thousand_targets_are_paged_and_found(visit):
    names = [f"T{number}_g1" for number in range(2000)]
    changes = (screen_cases.moving(at % 130, at % 130 + 20 * (at % 2)) for at in range(2000))
    data = screen_cases.screen(
        {name: (one, 1) for name, one in zip(names, changes, strict=True)}, 20
    )
    page = visit(findings_of({"screen": screen.fit(data)}))
    view(page, "targets").get_by_label("Next page").click()
    expect(view(page, "targets").locator("output")).to_have_text("16–30 of 2,000")
    view(page, "cells").locator("[name=gene]").fill("t19")  # and not T190
    expect(view(page, "cells").locator("output")).to_have_text("1–10 of 20")
