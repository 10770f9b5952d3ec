"""The workflow's comparison leaks no label, and gives the baselines what NEMπ gets."""

import numpy as np
import pandas as pd

from pertinfer.data.inputs import Inputs
from pertinfer.nempi.data import read_data
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import BaselineSettings, NempiSettings
from pertinfer.studies.hidden_labels import compare_on_cohort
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
