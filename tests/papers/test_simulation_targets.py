import pandas as pd
import pytest

from tests.workflow.running import run_workflow

COMPARISONS = ["fig3", "fig4", "fig5", *(f"figS{number}" for number in range(1, 7))]
UNKNOWN = {"p_genes": [6], "known": 3, "unlabelled": [0.5], "sigma": [1]}
TINY = {
    "methods": ["nempi_paper", "random"],
    "runs": 10,
    "simulations": {
        "unlabelled": {"p_genes": [4], "given_network_at": 4, "unlabelled": [0.5], "sigma": [1]},
        "wrong": {"p_genes": [3], "wrong": [0.1], "sigma": [1]},
        "unknown": UNKNOWN | {"samples": 80},
        "fewer_samples": UNKNOWN | {"samples": 60},
        "fewest_samples": UNKNOWN | {"samples": 40},
    },
}


@pytest.mark.slow
def test_every_target_is_drawn_and_finished_runs_are_reused(tmp_path):
    run_workflow(tmp_path, "fig1", "fig2", *COMPARISONS, config={"nempi_paper": TINY})
    folder = tmp_path / "results/nempi_paper"
    for name in ("fig1", "fig2", *COMPARISONS, *(f"{name}_fair" for name in COMPARISONS)):
        assert all((folder / f"{name}.{end}").stat().st_size for end in ("pdf", "png", "tsv"))
    given = pd.read_table(folder / "figS3.tsv").set_index("method")["network"]
    assert given.to_dict() == {"nempi_paper": "false edges", "random": "learned"}

    more = TINY | {"runs": 11}
    plan = run_workflow(tmp_path, "fig3", "--dry-run", config={"nempi_paper": more})
    assert plan.count("rule run_simulation:") == 2
    assert plan.count("first=11, last=11") == 2


@pytest.mark.full
def test_the_methods_are_compared_on_the_default_data_set(tmp_path):
    run_workflow(tmp_path, "baselines", config={"analyse": ["simulated_tumours"]})
    folder = tmp_path / "results/simulated_tumours/baselines"
    summary = pd.read_table(folder / "summary.tsv", index_col="method")
    precision, chance = summary["ap_hidden_direct"], summary["chance"].iloc[0]
    assert precision[["logistic", "lda"]].min() > 4 * chance
    assert precision["random"] < 1.5 * chance
    assert (folder / "comparison.png").stat().st_size
