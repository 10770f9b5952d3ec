import numpy as np
import pandas as pd

from pertinfer.data.inputs import Inputs
from pertinfer.nempi.data import read_data
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import BaselineSettings, NempiSettings
from pertinfer.studies.hidden_labels import compare_on_cohort


def test_more_p_genes_than_the_papers_estimator_takes_are_compared_in_part():
    rng = np.random.default_rng(0)
    expression = (
        pd.DataFrame(rng.normal(8, size=(20, 200)))
        .rename(columns="S{}".format)
        .rename("G{}".format)
    )
    labels = pd.DataFrame(
        {"sample": expression.columns, "gene": [f"P{n % 40}" for n in range(200)]}
    )
    data = read_data(
        Stages(Inputs(expression, "log", labels=labels)), NempiSettings(method="paper")
    )
    comparison = BaselineSettings(["nempi_paper", "lda"], folds=2)
    splits = compare_on_cohort(data, comparison, NempiSettings())
    assert splits["p_genes"].tolist() == [10] * 4
