"""The CRISPR and cancer studies, on small simulated data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pertinfer.data.cohort import Cohort
from pertinfer.data.labels import make_labels
from pertinfer.errors import InputError
from pertinfer.papers.nempi import cancer, crispr
from pertinfer.papers.nempi.enrichment import enrichment

GENES = ["A", "B", "C"]


def cohort_of(targets, effect):
    """Each target shifts 20 genes of its own. Gives the cohort, expression and log odds."""
    samples = pd.Index([f"s{number:03}" for number in range(len(targets))])
    values = np.random.default_rng(0).normal(size=(60, len(samples)))
    values += effect * (np.repeat(GENES, 20)[:, None] == np.array(targets))
    expression = pd.DataFrame(values, [f"e{number}" for number in range(60)], samples)
    labels, table = make_labels(samples, targets, "label"), pd.DataFrame(index=samples)
    cohort = Cohort("test", "bulk", "log", values.T, table, expression.index, labels)
    return cohort, expression, expression.loc[:, ~cohort.is_control] - effect / 2


def design(**changes):
    return replace(crispr.Design(["lda"], 0.5, run=1, seed=1), **changes)


def test_only_the_authors_log_odds_recover_meaningless_labels():
    cohort, expression, log_odds = cohort_of([*GENES, "control"] * 60, effect=0)
    honest = crispr.run_screen(cohort, log_odds, design()).iloc[0]
    leaky = crispr.run_leaky_screen(cohort, log_odds, expression, design())
    assert honest["ap_hidden_direct"] < honest["chance"] + 0.1
    assert (leaky["ap_hidden_direct"] > honest["chance"] + 0.15).all()
    assert (leaky["chance"] == honest["chance"]).all()


def test_a_run_does_not_depend_on_other_methods():
    cohort, _, log_odds = cohort_of(GENES * 20, effect=2)
    alone = crispr.run_screen(cohort, log_odds, design(methods=["nempi_paper"]))
    wider = design(methods=["random", "nempi_paper"])
    last = crispr.run_screen(cohort, log_odds, wider).iloc[-1]
    assert last.drop("cpu_seconds").equals(alone.iloc[0].drop("cpu_seconds"))
    assert last["ap_hidden_propagated"] > 0.95


def test_a_draw_keeps_capped_cells_of_its_own_genes():
    cohort, _, log_odds = cohort_of(GENES * 20, effect=2)
    direct = crispr.draw_screen(cohort, log_odds, design(p_genes=2, cells_per_label=5)).direct
    assert direct.sum(axis=1).tolist() == [5, 5]
    assert direct.shape == (2, 10)
    with pytest.raises(InputError, match="too few to draw 4"):
        crispr.draw_screen(cohort, log_odds, design(p_genes=4))


def test_any_measurement_counts_and_a_missing_one_does_not():
    cohort, _, log_odds = cohort_of(["A", "B", "none", "other"], effect=2)
    copies = pd.DataFrame([[0, -0.5, 0.2, np.nan]], ["A"], log_odds.columns)
    betas = pd.DataFrame([[0.5, 0.1, np.nan, 0.6]], ["B"], log_odds.columns)
    measurements = {"copy_number": copies, "methylation": betas}
    cohort = replace(cohort, measurements=measurements, copy_number_kind="log-ratio")
    study = cancer.Study(cohort, log_odds, ["B", "A"], seed=1)
    assert cancer.measured(study, 0.3).T.to_dict("list") == {"A": [1, 1, 0, 0], "B": [0, 1, 0, 1]}
    assert study.task().labels["sample"].tolist() == ["s000", "s001"]
    with pytest.raises(InputError, match="mutated in 'C'"):
        replace(study, genes=GENES).task()


def test_leave_one_out_never_sees_the_label_it_scores():
    cohort, _, log_odds = cohort_of(["A", "B"] * 4 + ["C"], effect=3)
    study = cancer.Study(cohort, log_odds, GENES, seed=1)
    batches = [cancer.leave_one_out(study, ["knn"], batch, 2) for batch in range(2)]
    scores = pd.concat(batches).set_index("sample").sort_index()["ap_hidden_direct"]
    assert scores.tolist() == pytest.approx([1] * 8 + [1 / 3])


def test_rank_sum_tests_are_one_sided():
    runs = pd.DataFrame({"method": np.repeat(["own", "worse", "better"], 3), "truth": "t"})
    tests = cancer.rank_sum_tests(runs.assign(score=[4, 5, 6, 1, 2, 3, 7, 8, 9]), "score", "own")
    assert tests["p_value"].tolist() == pytest.approx([1 / 20, 1])


def test_enrichment_counts_sets_without_overlap_as_tested():
    sets = {"both": set("AB"), "one": set("ACD"), "neither": set("EF")}
    table = enrichment(["A", "B", "unknown"], sets)
    assert table["genes"].tolist() == ["A, B", "A"]
    assert table["p_value"].tolist() == pytest.approx([1 / 15, 12 / 15])
    assert table["q_value"].tolist() == pytest.approx([3 / 15, 1])


def test_the_posterior_estimator_joins_both_studies_even_if_every_tumour_is_labelled():
    cohort, _, log_odds = cohort_of(GENES * 12, effect=2)
    screen = crispr.run_screen(cohort, log_odds, design(methods=["nempi_posterior"]))
    assert screen["ap_hidden_direct"].item() > 0.95
    study = cancer.Study(cohort, log_odds, GENES, seed=1)
    table = cancer.compare_with_measurements(study, ["nempi_posterior"], "posterior", 0.3)
    assert (table["ap_all_propagated"] > 0.95).all()
    left_out = cancer.leave_one_out(study, ["nempi_posterior"], 0, 36)
    assert left_out["ap_hidden_direct"].tolist() == [1]
