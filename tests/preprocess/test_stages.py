from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import pytest

from pertinfer.data.inputs import Inputs
from pertinfer.preprocess.stages import Stages, with_shallow_noted


@pytest.fixture
def counts():
    values = np.random.default_rng(0).poisson(50, (300, 12))
    values[:, 0] = 0
    return pd.DataFrame(values).rename(index="G{}".format, columns="S{}".format)


def test_stages_cannot_be_changed(counts):
    stages = Stages(Inputs(counts))
    cohort = stages.cohort
    for name in ("inputs", "cohort", "fitted_scale"):
        with pytest.raises(FrozenInstanceError):
            setattr(stages, name, None)
    noted = stages.with_cohort(with_shallow_noted(cohort, stages.normalised()[0]))
    assert "'S0'" in noted.cohort.notes[-1].detail
    assert stages.as_tumours().inputs.assay == "bulk"
    assert stages.cohort is cohort
    assert stages.inputs.assay is None


def test_the_record_names_a_gene_map_only_if_it_was_needed(counts, tmp_path, monkeypatch):
    ids = [f"ENSG{number:011}" for number in range(len(counts))]
    path = tmp_path / "map.tsv"
    pd.DataFrame({"id": ids, "gene": counts.index}).to_csv(path, sep="\t", index=False)
    monkeypatch.setattr("pertinfer.preprocess.stages.default_gene_map", lambda: path)
    for genes, recorded in ((counts.index, None), (ids, path)):
        stages = Stages(Inputs(counts.set_axis(genes))).as_tumours()
        assert set(stages.cohort.genes) == set(counts.index)
        assert stages.used_inputs.gene_map == recorded
        assert stages.inputs.gene_map is None
