import json
import re

import pandas as pd
import pytest
from lxml import html

from pertinfer.studies.simulate_screen import DOUBLE, IDLE_GUIDE
from pertinfer.studies.simulate_tumours import DRIVERS
from tests.manual import RELEASED, run_examples
from tests.report.reading import table_of
from tests.workflow.running import run_workflow

pytestmark = pytest.mark.full


@pytest.fixture
def folder(default_run):
    return default_run


def test_the_results_are_there_and_marked_as_simulated(folder):
    results = folder / "results/simulated_tumours"
    for name in ("gamma", "network", "convergence", "simulated/ipa"):
        assert all(
            (results / f"figures/{name}.{end}").stat().st_size for end in ("pdf", "png", "tsv")
        )
    for engine in (
        "nempi",
        "paradigm/simulated",
        "activity",
        "shift/regulons",
        "../simulated_screen/screen",
    ):
        assert json.loads((results / engine / "run.json").read_text())["simulated"]


def test_a_planted_loss_lowers_the_activity(folder):
    results = folder / "results/simulated_tumours"
    lost = pd.read_table(results / "simulated/truth.tsv", index_col=0).loc["simGUARD"] == 1
    ipa = pd.read_table(results / "paradigm/simulated/ipa.tsv", index_col=[0, 1])
    activity = ipa.loc["sim_damage", "simGUARD"]
    assert activity[lost].median() < activity[~lost].median() - 1


def test_activities_follow_the_planted_lesions(folder):
    results = folder / "results/simulated_tumours"
    found = pd.read_table(results / "activity/associations.tsv", index_col=["variable", "activity"])
    calls = pd.read_table(results / "shift/regulons/shift.tsv", index_col=0)["call"]
    for gene, direction in DRIVERS.items():
        assert found.loc[gene].loc[gene, "effect"] * direction > 1
        assert calls[gene] == ("gain" if direction > 0 else "loss")
    summary = pd.read_table(results / "activity/regulators_summary.tsv", index_col=0)
    assert summary["supported"][list(DRIVERS)].all()
    assert not summary["supported"].filter(like="DECOY").any()
    pathways = pd.read_table(results / "associations/simulated.tsv", index_col="variable")
    assert pathways.loc["simGUARD"].set_index("activity").loc["sim_damage", "q_value"] < 0.01
    assert list((results / "figures/activity").glob("*.png"))


def test_the_screen_shows_its_idle_guide_and_its_double(folder):
    results = folder / "results/simulated_screen"
    guides = pd.read_table(results / "screen/guides.tsv", index_col="guide")
    assert guides["flag"].dropna().index.tolist() == [IDLE_GUIDE]
    assert pd.read_table(results / "screen/doubles.tsv")["gene"].tolist() == ["+".join(DOUBLE)]
    activities = pd.read_table(results / "screen/activities.tsv", index_col="gene")
    assert activities.loc["simTF1"].set_index("name").loc["simTF1", "activity"] < -5
    assert list((results / "figures/screen").glob("*.png"))


def test_the_full_comparison_and_its_log_odds_wait_to_be_asked_for(folder):
    for results in (folder / "results").glob("simulated_*"):
        assert [path.name for path in (results / "baselines").iterdir()] == ["brief.tsv"]
        assert not (results / "stages/log_odds.h5ad").exists()
        page = html.fromstring((results / "report.html").read_text("utf-8"))
        assert "Shrinkage LDA" in table_of(page, "baselines")["method"].tolist()
    plan = run_workflow(folder, "baselines", "--dry-run")
    assert "rule compare_methods:" in plan
    assert "rule write_report:" not in plan


@pytest.mark.parametrize(
    ("target", "drawing"),
    [
        ("shift", {"plot_shifts"}),
        ("drivers", {"plot_drivers"}),
        ("figures", {"plot_shifts", "plot_drivers"}),
    ],
)
def test_the_figures_per_gene_wait_to_be_asked_for(folder, target, drawing):
    plan = run_workflow(folder, target, "--dry-run")
    assert set(re.findall(r"rule (\w+):", plan)) == {*drawing, target}


def test_another_question_repeats_no_fit_of_paradigm(folder):
    plan = run_workflow(folder, "--dry-run", config={"associations": {"associate": ["OS"]}})
    assert all(f"rule {name}:" in plan for name in ("fit_activity", "associate_pathways"))
    assert not any(f"rule {name}:" in plan for name in ("fit_paradigm", "score_shifts"))


def test_the_released_manuals_examples_read_the_results(folder, monkeypatch):
    monkeypatch.chdir(folder)
    run_examples(RELEASED / "manual/output.txt")


def test_a_second_run_does_nothing(folder):
    assert "Nothing to be done" in run_workflow(folder)


def test_a_changed_setting_reruns_only_what_depends_on_it(folder):
    plan = run_workflow(folder, "--dry-run", config={"paradigm": {"max_iterations": 3}})
    assert "rule fit_paradigm:" in plan
    assert not any(f"rule {name}:" in plan for name in ("ingest", "normalise_dataset", "fit_nempi"))


def test_a_column_to_adjust_for_reruns_only_what_holds_it_fixed(folder):
    config = {"datasets": {"simulated_tumours": {"adjust_for": ["OS"]}}}
    plan = run_workflow(folder, "--dry-run", config=config)
    assert all(f"rule {name}:" in plan for name in ("fit_nempi", "score_shifts"))
    assert not any(
        f"rule {name}:" in plan for name in ("ingest", "normalise_dataset", "fit_paradigm")
    )


def test_an_unknown_key_stops_the_run_with_one_message(tmp_path):
    output = run_workflow(tmp_path, config={"nempy": {}}, fails=True)
    assert "Did you mean 'nempi'" in output
    assert "Traceback" not in output
