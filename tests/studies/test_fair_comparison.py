"""The workflow's comparison leaks no label, and gives the baselines what NEMπ gets."""

import numpy as np
import pandas as pd

from pertinfer.data.inputs import Inputs
from pertinfer.nempi.data import read_data
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import BaselineSettings, NempiSettings
from pertinfer.studies import hidden_labels
from pertinfer.studies.hidden_labels import compare_briefly, compare_on_cohort
from tests.preprocess.cohorts import named


def precisions(expression, mutant, methods):
    labels = pd.DataFrame({"sample": expression.columns, "gene": np.where(mutant, "G0", "none")})
    data = read_data(Stages(Inputs(expression, "log", labels=labels)), NempiSettings(), True)
    splits = compare_on_cohort(data, BaselineSettings(methods, folds=3), NempiSettings())
    return splits.groupby("method")["ap_hidden_direct"].mean()


def test_tumours_entered_twice_with_meaningless_labels_stay_at_chance():
    rng = np.random.default_rng(0)
    twice = rng.normal(8, size=(300, 120)).repeat(2, axis=1) + rng.normal(0, 0.1, (300, 240))
    mutant = (np.arange(120) % 3 == 0).repeat(2)
    assert precisions(named(twice), mutant, ["lda", "elastic_net", "knn"]).max() < 0.5


def test_the_baselines_know_the_p_genes_transcripts():
    values, mutant = np.random.default_rng(0).normal(8, size=(1000, 150)), np.arange(150) % 5 == 0
    values[0] -= 2 * mutant
    assert precisions(named(values), mutant, ["logistic", "lda"]).min() > 0.7


def briefly(expression, mutant):
    """Against out-of-fold scores that are the labels themselves."""
    labels = pd.DataFrame({"sample": expression.columns, "gene": np.where(mutant, "G0", "none")})
    data = read_data(Stages(Inputs(expression, "log", labels=labels)), NempiSettings())
    perfect = pd.DataFrame([mutant], ["G0"], expression.columns, dtype=float)
    return compare_briefly(data, perfect.iloc[:, ::-1], NempiSettings())


def test_the_brief_comparison_hides_a_tumour_with_its_copy():
    rng = np.random.default_rng(0)
    twice = rng.normal(8, size=(300, 120)).repeat(2, axis=1) + rng.normal(0, 0.1, (300, 240))
    table = briefly(named(twice), (np.arange(120) % 3 == 0).repeat(2))
    assert table.loc["lda", "ap_hidden_direct"] < 0.5
    assert table.loc["nempi_posterior", "ap_hidden_direct"] == 1


def test_its_limits_keep_the_positives_and_their_transcript(monkeypatch):
    monkeypatch.setattr(hidden_labels, "MOST_OTHER_SAMPLES", 60)
    monkeypatch.setattr(hidden_labels, "MOST_FEATURES", 50)
    values, mutant = np.random.default_rng(0).normal(8, size=(300, 150)), np.arange(150) % 5 == 0
    values[0] = 7 + values[0] / 8 - 0.5 * mutant  # the least variable gene
    row = briefly(named(values), mutant).loc["lda"]
    assert (row["hidden"], row["chance"]) == (90, 1 / 3)
    assert row["ap_hidden_direct"] > 0.9
