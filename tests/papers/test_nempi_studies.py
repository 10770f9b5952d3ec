"""Every target of the NEMπ paper's studies on real data, pointed at simulated files."""

import pandas as pd
import pytest

from tests.workflow.running import run_workflow

FIGURES = ["fig6", "fig7", "fig8", "fig9", *(f"figS{number}" for number in range(7, 15))]
FIGURES += ["crispr_leakage"]
DRIVERS = ["simRTK", "simKIN", "simGUARD", "simBRAKE"]
METHODS = ["nempi_paper", "lda", "random"]
STUDIES = {
    "methods": METHODS,
    "runs": 1,
    "crispr": {
        "recipe": "default",
        "screens": [{"dataset": "simulated_screen"}, {"dataset": "simulated_screen", "p_genes": 3}],
        "cells_per_label": 20,
    },
    "cancer": {
        "dataset": "simulated_tumours",
        "network": "simulated",
        "leave_one_out": {"batches": 1, "without": ["lda"]},
        "pan_cancer": {"genes": DRIVERS, "p_genes": 3},
    },
}


@pytest.mark.slow
def test_every_target_runs(tmp_path):
    (tmp_path / "sets.gmt").write_text("drivers\t\tsimRTK\tsimKIN\nothers\t\tA\tB\n")
    config = {"nempi_paper": STUDIES, "references": {"go": "sets.gmt", "string": "unused"}}
    run_workflow(tmp_path, *FIGURES, "table1", "tableS1", config=config)
    folder = tmp_path / "results/nempi_paper"
    for name in FIGURES:
        assert all((folder / f"{name}.{end}").stat().st_size for end in ("pdf", "png", "tsv"))
    assert pd.read_table(folder / "table1.tsv")[METHODS].notna().sum().tolist() == [2, 2, 2]
    assert pd.read_table(folder / "tableS1.tsv")["gene_set"].tolist() == ["drivers"]
    assert pd.read_table(folder / "crispr_leakage.tsv")["log_odds"].nunique() == 3
    assert not (tmp_path / "resources").exists()

    config["nempi_paper"] = STUDIES | {"runs": 2}
    planned = run_workflow(tmp_path, "fig6", "figS12", "--dry-run", config=config)
    assert "first=1, last=2" in planned
    assert "rule prepare_study:" not in planned


@pytest.mark.full
def test_the_whole_paper_plans_on_public_data_without_fetching_any(tmp_path):
    config = {"nempi_paper": {"runs": 1}}
    planned = run_workflow(tmp_path, "nempi_paper", "--dry-run", config=config)
    for part in ("GSM2406681", "TCGA-BRCA", "fig1.png", "figS14.png", "tableS1.tsv"):
        assert part in planned
    assert "simulated_" not in planned
    assert not (tmp_path / "resources").exists()


@pytest.mark.full
@pytest.mark.parametrize(
    ("screens", "message"),
    [([{"dataset": "adamson_pliot"}], "Did you mean"), ([{"dataset": "brca"}] * 2, "twice")],
)
def test_bad_screens_are_refused(screens, message, tmp_path):
    config = {"nempi_paper": {"crispr": {"screens": screens}}}
    assert message in run_workflow(tmp_path, "--dry-run", config=config, fails=True)
