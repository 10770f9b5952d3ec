import pandas as pd
import pytest

from tests.workflow.running import run_workflow

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def config(tumour_files):
    only_pathways = {
        "expression": str(tumour_files["expression"]),
        "pathways": ["simulated"],
        "paradigm": {"nulls": 0},
    }
    return {
        "analyse": ["simulated_tumours", "only_pathways"],
        "datasets": {"only_pathways": only_pathways},
        "baselines": {"methods": ["random"]},
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory, config):
    folder = tmp_path_factory.mktemp("reports")
    run_workflow(folder, "reports", "figures", config=config)
    return folder


def test_marked_tumours_are_mostly_lesions_that_sequencing_missed(folder):
    results = folder / "results/simulated_tumours"
    truth = pd.read_table(results / "simulated/truth.tsv", index_col=0).stack()
    table = pd.read_table(results / "patients.tsv", index_col=["gene", "sample"])
    marked = table.index[table["perturbed_without_lesion"]]
    assert len(marked) >= 10
    assert (truth[marked] != 0).mean() > 0.5


def test_each_report_shows_the_methods_that_were_run(folder):
    everything, pathways = (
        (folder / f"results/{name}/report.html").read_text("utf-8")
        for name in ("simulated_tumours", "only_pathways")
    )
    assert everything.count('alt="CircleMap of') >= 4  # each gene's, and some on activities
    assert all(f'id="{name}"' in everything for name in ("baselines", "activities", "associations"))
    assert "ranked, but were not tested" in pathways
    assert 'id="trust"' not in pathways


def test_snakemake_reports_with_captions(folder, config):
    run_workflow(folder, "reports", "figures", "--report", "workflow.html", config=config)
    page = (folder / "workflow.html").read_text("utf-8")
    for caption in ("The whole data set on one page", "A mutated gene between", "share a box"):
        assert caption in page
