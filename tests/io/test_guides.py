import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

from pertinfer.data.guides import guide_table
from pertinfer.io.screens.calling import call_guides
from pertinfer.io.screens.guides import is_control_name
from pertinfer.results.h5ad import read_cohort, write_cohort
from tests.io.screens import read, save, write_10x


@pytest.mark.parametrize("per_cell", [1, 15])
@pytest.mark.parametrize("ambient", [0.02, 1.5])
def test_guides_are_called_at_any_multiplicity_and_background(per_cell, ambient):
    random = np.random.default_rng(0)
    carried = random.random((1500, 60)) < per_cell / 60
    background = ambient * random.lognormal(0, 0.5, (1500, 1)) * random.lognormal(0, 0.7, 60)
    signal = carried * random.lognormal(4.3, 0.7, carried.shape)
    called = call_guides(csr_matrix(random.poisson(background + signal))).toarray() > 0
    assert called[carried].mean() > 0.95
    assert carried[called].mean() > 0.97


def test_genes_are_not_taken_for_controls():
    genes = ["NT5E", "NT5C2", "NTN1", "NCL", "NEGR1", "SCRIB", "LUC7L", "pos_control_HBE1"]
    assert not [gene for gene in genes if is_control_name(gene)]


def test_the_table_keeps_control_guides_beside_targets_and_is_stored(tmp_path):
    write_10x(tmp_path)
    calls = save(tmp_path / "calls.csv", "cell,guide\nAAAC-1,TP53-1\nAAAC-1,NTC-2\nGGTA-2,NTC-1\n")
    write_cohort(read(tmp_path, guides=calls), tmp_path / "cohort.h5ad")
    assert guide_table(read_cohort(tmp_path / "cohort.h5ad")).values.tolist() == [
        ["AAAC-1", "NTC-2", "control"],
        ["AAAC-1", "TP53-1", "TP53"],
        ["GGTA-2", "NTC-1", "control"],
    ]
    labels = pd.DataFrame({"sample": ["AAAC-1", "GGTA-2"], "gene": ["TP53", "none"]})
    assert guide_table(read(tmp_path, labels=labels)).values.tolist() == [["AAAC-1", "", "TP53"]]


def test_guides_of_the_public_screens(shared_data):
    low = guide_table(read(shared_data / "perturbseq/papalexi2021.h5ad"))
    assert (len(low), (low["gene"] == "control").sum()) == (20_729, 2386)
    cohort = read(shared_data / "perturbseq/gasperini2019.h5ad")
    high = guide_table(cohort)
    controls = high[high["gene"] == "control"]
    assert (high["guide"].nunique(), controls["guide"].nunique()) == (75, 25)
    assert controls["sample"].nunique() > cohort.is_control.sum() == 1998
    assert "" not in {*low["guide"], *high["guide"]}
