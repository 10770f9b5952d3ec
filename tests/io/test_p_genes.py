import numpy as np
import pandas as pd
import pytest

from pertinfer import nempi
from pertinfer.data.inputs import Inputs
from pertinfer.data.mutations import Panel, mutation_spectrum
from pertinfer.data.p_genes import with_p_genes
from pertinfer.io.data_sets import read_data_set
from pertinfer.results.h5ad import read_cohort, write_cohort
from pertinfer.studies.methods import Task, run_method

CALLS = pd.DataFrame(
    [
        ("a", "BRAF", "missense", "p.Val600Glu"),
        ("b", "BRAF", "missense", "V600K"),
        ("c", "BRAF", "nonsense", "p.R60X"),
        ("d", "KRAS", "missense", ""),
    ],
    columns=["sample", "gene", "effect", "HGVSp"],
)


def test_a_stored_cohort_keeps_its_mutations_and_panels(tmp_path):
    cohort = read_data_set(Inputs(pd.DataFrame([[1, 2, 3, 4]], ["G"], [*"abcd"]), mutations=CALLS))
    cohort.panels.append(Panel(["KRAS"], ["d"]))
    write_cohort(cohort, tmp_path / "cohort.h5ad")
    cohort = read_cohort(tmp_path / "cohort.h5ad")
    assert mutation_spectrum(cohort.mutations, "BRAF") == (3, 1 / 3, "p.V600", 2 / 3)
    assert mutation_spectrum(cohort.mutations, "KRAS") == (1, 0, "", 0)
    labels = with_p_genes(cohort, ["BRAF:V600E"]).labels.query("gene == 'BRAF:V600E'")
    assert labels.set_index("sample")["weight"].to_dict() == {"a": 1, "b": 0, "c": 0, "d": 0}


@pytest.mark.parametrize("method", ["effects", "sampler", "lda"])
def test_mutants_of_unknown_genotype_are_found(method):
    """A is known in a third of the samples. Taken for wild types, the rest would outvote those."""
    truth = pd.DataFrame({"A": np.arange(120) % 4 == 0, "B": np.arange(120) % 4 == 1}).rename(str)
    values = np.random.default_rng(0).normal(size=(60, 120))
    values[:40] += 2 * np.repeat(truth.to_numpy().T, 20, axis=0)
    values = pd.DataFrame(values, [f"E{row}" for row in range(60)], truth.index)
    given = truth.astype(float)
    given.iloc[40:, 0] = np.nan
    if method == "lda":
        labels = read_data_set(Inputs(values, scale="log", labels=given)).labels
        gamma = run_method(method, Task(values, values, labels, ["A", "B"]), 1).direct
    elif method == "effects":
        gamma = nempi.fit(expression=values, scale="log", labels=given).gamma
    else:
        gamma = nempi.fit(log_odds=2 * values - 2, labels=given).gamma
    found = gamma.loc["A"].iloc[40:].groupby(truth["A"]).mean()
    assert found[True] > 0.7
    assert found[False] < 0.1
