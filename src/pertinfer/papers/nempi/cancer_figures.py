"""The figures and tables of the NEMπ paper's cancer study."""

from functools import partial
from pathlib import Path

import pandas as pd

from pertinfer import nempi
from pertinfer.data.cohort import Cohort
from pertinfer.papers.nempi import cancer
from pertinfer.papers.nempi import cancer_plots as plots
from pertinfer.papers.nempi.comparison import PAPER_SCORE, save_fair_comparison
from pertinfer.plots.comparison import Layout
from pertinfer.plots.heat_maps import clustered, draw_gamma, gamma_table
from pertinfer.plots.network import draw_network
from pertinfer.plots.style import describe, save_figure
from pertinfer.results.tables import write_table
from pertinfer.settings import Method
from pertinfer.studies import metrics
from pertinfer.studies.methods import NEMPI
from pertinfer.studies.simulate import simulate

# Of the simulated log odds that figS10 sets beside the real ones.
_SIMULATED_P_GENES, _SIMULATED_SAMPLES, _SIGMAS = 8, 1000, (1, 3, 5)


def plot_fit(study: cancer.Study, estimator: Method, copy_number_cut: float, folder: Path) -> None:
    """Write fig7, fig8, fig9, figS10 and figS11."""
    cohort, result = study.cohort, cancer.fit(study, estimator)
    data = f"{describe(cohort)}, {len(study.log_odds):,} E-genes"
    gamma = gamma_table(result.gamma, study.task().labels)
    save_figure(draw_gamma, gamma, folder / "fig7", "Direct perturbations (Γ)", data)
    save_figure(draw_network, result.phi, folder / "fig8", "Network of the P-genes (φ)", data)

    found, size = cancer.measured(study, copy_number_cut), len(study.genes)
    for name, truth, how in (
        ("fig9", nempi.propagate(result.phi, found) > 0, "propagated through φ"),
        ("fig9_fair", found, "as measured"),
    ):
        outcomes = plots.outcome_table(result.omega > 1 / size, truth)
        title = f"Predictions (Ω > 1/{size}) against {_measurements(cohort)}, {how}"
        save_figure(plots.draw_outcomes, outcomes, folder / name, title, data)

    sources = {
        f"Simulated, σ = {sigma}": simulate(
            _SIMULATED_P_GENES, sigma=sigma, samples=_SIMULATED_SAMPLES, seed=study.seed
        ).log_odds
        for sigma in _SIGMAS
    } | {cohort.name: study.log_odds}
    bins = pd.concat(plots.histogram(odds).assign(source=name) for name, odds in sources.items())
    save_figure(plots.draw_log_odds, bins, folder / "figS10", "Distribution of log odds", data)
    trace = pd.concat([result.trace, plots.histogram(result.gamma)])
    save_figure(plots.draw_fit, trace, folder / "figS11", "Convergence of NEMπ", data)


def write_table1(cohort: Cohort, scores: pd.DataFrame, folder: Path) -> None:
    """Write Table 1 and its `_fair` version, from the rows of `compare_with_measurements`."""
    scores = scores.assign(data=f"{describe(cohort)}; {_measurements(cohort)}")
    paper = scores.pivot_table("paper_score", ["data", "truth"], "method", sort=False)
    write_table(paper, folder / "table1.tsv")
    fair = scores.drop(columns="paper_score").set_index(["data", "truth", "method"])
    write_table(fair.sort_index(level="truth", sort_remaining=False), folder / "table1_fair.tsv")


def plot_pan_cancer(cohort: Cohort, runs: pd.DataFrame, estimator: Method, folder: Path) -> None:
    """Write figS12, its `_fair` version, `figS12_time` and the table `figS12_tests`."""
    tests = {
        measure: cancer.rank_sum_tests(runs, measure, NEMPI + estimator)
        for measure in ("paper_score", "ap_all_propagated", "ap_hidden_propagated")
    }
    listed = pd.concat(table.assign(measure=measure) for measure, table in tests.items())
    write_table(listed, folder / "figS12_tests.tsv")
    title = f"Predicting {_measurements(cohort)} of random pan-cancer genes"
    data = f"{describe(cohort)}; draws: {runs['run'].nunique()}"
    layout = PAPER_SCORE._replace(column="truth")
    save_figure(
        partial(plots.draw_noted_comparison, layout=layout, note="p_value"),
        runs.merge(tests["paper_score"], "left"),
        folder / "figS12",
        f"{title}; above each box, the p-value that NEMπ ({estimator}) scores higher",
        data,
    )
    save_fair_comparison(runs, layout, folder / "figS12", title, data)
    fits = runs[runs["truth"] == cancer.MEASURED]
    save_figure(plots.draw_times, fits, folder / "figS12_time", "Time for one fit", data)


def plot_leave_one_out(cohort: Cohort, scores: pd.DataFrame, folder: Path) -> None:
    """Write figS13 and its `_fair` version."""
    title = "Leave-one-out recovery of mutations; above each box, its mean"
    data = f"{describe(cohort, scores['sample'].nunique())} with a mutation in a P-gene"
    panels = {"ap_hidden_direct": "Direct scores", "ap_hidden_propagated": "With propagation"}
    fair = scores.rename(columns=panels).melt(
        ["sample", "method"], list(panels.values()), "scores", "average_precision"
    )
    for name, table, layout in (
        ("figS13", scores, PAPER_SCORE),
        ("figS13_fair", fair, Layout("average_precision", "Average precision", column="scores")),
    ):
        boxes = table.groupby([key for key in ("method", layout.column) if key])
        table = table.assign(mean=boxes[layout.value].transform("mean"))
        draw = partial(plots.draw_noted_comparison, layout=layout, note="mean")
        save_figure(draw, table, folder / name, title, data)


def plot_dawnrank(study: cancer.Study, edges: pd.DataFrame, network: str, folder: Path) -> None:
    """Write figS14, and its scores against the mutations as the table `figS14_scores`."""
    every_gene, mutations = cancer.dawnrank_percentiles(study, edges), study.mutations()
    ranks = every_gene.loc[study.genes]
    scores = {
        "paper_score": metrics.paper_area(mutations, ranks),
        "average_precision": metrics.average_precision(mutations, ranks),
        "chance": mutations.mean(axis=None),
    }
    write_table(pd.DataFrame([scores]), folder / "figS14_scores.tsv")
    title = f"DawnRank on the network {network}, among {len(every_gene):,} genes"
    data = describe(study.cohort, ranks.shape[1])
    if unmeasured := len(set(study.genes) - set(study.cohort.genes)):
        data += f"; {unmeasured} of the P-genes have no expression values"
    save_figure(plots.draw_percentiles, clustered(ranks), folder / "figS14", title, data)


def _measurements(cohort: Cohort) -> str:
    given = [name for name in ("copy_number", "methylation") if name in cohort.measurements]
    return " + ".join(["mutations", *given]).replace("_", " ")
