"""Screens and activities in the report, the joined table and the figures."""

from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest

from pertinfer import activity, nempi, plots, report, screen
from pertinfer.errors import InputError
from pertinfer.io.frames import inputs_of
from pertinfer.plots.screens import screen_plots
from pertinfer.preprocess.stages import Stages
from pertinfer.report.export import write_h5ad
from pertinfer.report.findings import findings_of, results_by_folder
from pertinfer.report.patients import patient_table
from pertinfer.results.h5ad import write_cohort, write_frame
from pertinfer.results.tables import write_table
from pertinfer.settings import ScreenSettings
from pertinfer.steps.report import run_report
from pertinfer.steps.screen import run_screen
from tests.activity.cases import simulate
from tests.cli.commands import pertinfer
from tests.report import cases
from tests.report.reading import page_of, table_of
from tests.screen import cases as screen_cases
from tests.screen.cases import moving

ODD = "<img>$_$"
CASE = simulate()
MUTANTS = CASE.truth.columns[CASE.truth.loc["R0"] < -0.5]
LABELS = pd.DataFrame({"sample": CASE.truth.columns, "gene": "none"})
LABELS.loc[LABELS["sample"].isin(MUTANTS), "gene"] = "R0"
CELLS = screen_cases.screen(
    {
        "A_g1": (moving(0, 20), 0.9),
        "A_g2": (moving(0, 20), 0.9),
        "A_g3": (moving(0, 20), 0.0),
        f"{ODD}_g1": (moving(40, 60, 1), 1.0),
        "IDLE_g1": (moving(0, 0), 0.0),
    }
)


@pytest.fixture(scope="module")
def screened():
    up = pd.DataFrame({"source": "rising", "target": screen_cases.GENES[45:55]})
    return screen.fit(CELLS, footprints=up)


@pytest.fixture(scope="module")
def activities():
    options = {"regulons": CASE.regulons, "scale": "log", "labels": LABELS}
    return activity.fit(CASE.expression, genes=["R0"], **options)


def joined(*results):
    return findings_of(results_by_folder(results))


def test_a_screen_is_reported_in_its_own_words(screened):
    page = page_of(joined(screened))
    summary = page.get_element_by_id("summary").text_content()
    assert "by 2 of 3 targets" in summary
    assert "A_g3" in summary
    assert f"{ODD} turns rising (footprint) up" in summary
    assert "lesion" not in page.xpath("string(//main)")
    assert not page.xpath("//img")


def test_the_changed_genes_are_those_that_are_counted(screened):
    counts = table_of(page_of(joined(screened)), "changed")["gene"].value_counts()
    expected = screened.targets["changed_genes"]
    assert counts.reindex(expected.index, fill_value=0).tolist() == expected.tolist()


def test_every_cell_keeps_its_response_beside_nempi(screened):
    fitted = nempi.fit(expression=CELLS, genes=["A", ODD])
    expected = screened.cells.set_index(["sample", "gene"])["probability"]
    for findings in (joined(screened), joined(screened, fitted)):
        table = patient_table(findings)
        found = table.set_index(["sample", "gene"])["response_probability"]
        assert found.dropna().to_dict() == expected.to_dict()
        assert set(table["sample"]) == set(CELLS.obs_names)
        cells = table_of(page_of(findings), "cells").set_index("sample")
        is_targeted = CELLS.obs["perturbation"] != "control"
        assert cells["guide"].dropna().to_dict() == CELLS.obs["guide"].to_dict()
        assert set(cells["state"][~is_targeted]) == {"control"}


@pytest.mark.full
def test_a_screen_without_findings_has_a_page_and_figures(tmp_path):
    idle = screen.fit(screen_cases.screen({"IDLE_g1": (moving(0, 0), 0.0)}))
    idle.save(tmp_path / "idle")
    report.write_report(tmp_path / "idle", tmp_path / "report.html")
    assert "No other gene is clearly changed by" in (tmp_path / "report.html").read_text("utf-8")


def test_of_many_targets_the_strongest_are_drawn_and_any_on_request(screened):
    def copies(table):
        table = table[table["gene"] == "A"]
        return pd.concat(
            [table.assign(gene=f"T{number}") for number in range(60)], ignore_index=True
        )

    many = replace(
        screened,
        **{name: copies(getattr(screened, name)) for name in ("effects", "cells", "guides")},
        **{
            name: copies(getattr(screened, name).reset_index()).set_index("gene")
            for name in ("targets", "control_strengths")
        },
    )
    for name, plot in screen_plots(many).items():
        if name not in ("calibration", "quality"):
            assert "that change most genes, of 60 targets" in plot.title
            assert plot.table.reset_index()["gene"].nunique() <= 40
    for kind in ("knock_down", "volcano", "responses"):
        assert "T59" in plots.plot_screen(many, kind, "T59").get_suptitle()
    with pytest.raises(InputError, match="no target 'T60'"):
        plots.plot_screen(many, "volcano", "T60")


def test_activities_join_the_patients_and_the_export(activities, tmp_path):
    findings = joined(activities)
    table = patient_table(findings).set_index("sample")
    own = activities.regulators.loc["R0"]
    np.testing.assert_allclose(table["activity"][own.index], own)
    assert "R0 (+" in table["raised"][own.idxmax()]
    assert "R0 (-" in table["lowered"][own.idxmin()]
    assert "R0 is lower when perturbed" in page_of(findings).xpath("string(//main)")
    write_h5ad(replace(findings, expression=CASE.expression), table, tmp_path / "results.h5ad")
    data = anndata.read_h5ad(tmp_path / "results.h5ad")
    np.testing.assert_allclose(data.obs["activity:R0"][own.index], own)
    assert data.obsm["regulators"].shape[1] == len(activities.regulators)


def test_paradigms_associations_share_the_table(activities):
    rows = activities.associations.iloc[:1].rename(index={"R0": "p0"}, level="activity")
    made = cases.activities(["A"], "S0", [])
    made.associations = rows
    findings = replace(joined(activities), paradigm={"made": made})
    page = page_of(findings)
    assert "PARADIGM's pathways have 1 association" in page.xpath("string(//main)")
    assert table_of(page, "associations").query("kind == 'PARADIGM'")["supported"].tolist() == [
        False
    ]


def test_the_workflows_folder_gets_its_exports(tmp_path):
    stages = Stages(inputs_of(expression=CELLS, assay="single-cell"), 1)
    write_cohort(stages.cohort, tmp_path / "cohort.h5ad")
    run_screen(stages, ScreenSettings(), tmp_path / "screen")
    (normalised := tmp_path / "stages/normalised.h5ad").parent.mkdir()
    write_frame(stages.normalised()[0], normalised)
    run_report(tmp_path, [tmp_path / "screen/run.json", normalised])
    obs = anndata.read_h5ad(tmp_path / "results.h5ad").obs
    table = pd.read_table(tmp_path / "patients.tsv", index_col="sample")
    np.testing.assert_allclose(obs["response:probability"], table["response_probability"])


@pytest.mark.full
def test_the_commands_draw_their_figures(tmp_path):
    CELLS.write_h5ad(tmp_path / "cells.h5ad")
    files = {"expression": CASE.expression.rename_axis("gene"), "regulons": CASE.regulons}
    for name, table in files.items():
        write_table(table, tmp_path / f"{name}.tsv")
    given = {name: tmp_path / f"{name}.tsv" for name in files}
    pertinfer("screen", expression=tmp_path / "cells.h5ad", figures=True, out=tmp_path / "screen")
    pertinfer("activity", **given, scale="log", figures=True, out=tmp_path / "activity")
    for name, figures in (("screen", 6), ("activity", 2)):
        assert len(list((tmp_path / name / "figures").iterdir())) == 3 * figures
        pertinfer("report", tmp_path / name, out=tmp_path / f"{name}.html")
