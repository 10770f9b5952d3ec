"""Methylation and protein levels."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from pertinfer import paradigm
from pertinfer.data.inputs import Inputs
from pertinfer.data.pathway import assemble_pathway
from pertinfer.data.types import DATA_TYPES
from pertinfer.errors import InputError
from pertinfer.io.data_sets import read_data_set
from pertinfer.paradigm.tables import starting_tables, tables_to_params
from pertinfer.results.h5ad import read_cohort, write_cohort
from pertinfer.results.tables import read_table, write_table
from tests.cli.commands import pertinfer
from tests.paths import SIMULATED_PATHWAYS

fit = partial(paradigm.fit, nulls=0)


@pytest.fixture(scope="module")
def more(tumours):
    """Protein follows the counts, and methylation opposes them."""
    logs = np.log2(1 + tumours.expression / tumours.expression.mean() * 1000)
    logs = logs.sub(logs.median(axis=1), axis=0)
    noise = np.random.default_rng(0).normal(0, 0.5, (2, *logs.shape))
    return {"protein": logs + noise[0], "methylation": 1 / (1 + np.exp(logs + noise[1]))}


def test_methylation_lowers_an_activity_and_protein_raises_it():
    pathways = [assemble_pathway("p", [("A", "protein")], [])]
    params = tables_to_params(starting_tables(list(DATA_TYPES)))
    states = pd.DataFrame({"up": [1], "down": [-1]}, ["A"])
    for name, sign in (("methylation", -1), ("protein", 1)):
        given = {name: states, "discrete": True, "params": params}
        with_expression = fit(pathways, sign * states, **given).ipa
        alone = fit(pathways, sign * states, discrete=True, params=params).ipa
        assert (with_expression.abs() > alone.abs() + 0.1).all(axis=None)


def test_a_cohorts_further_data_are_used_only_when_asked_for(tumours, more, tmp_path):
    write_cohort(read_data_set(Inputs(tumours.expression, **more)), tmp_path / "cohort.h5ad")
    cohort = read_cohort(tmp_path / "cohort.h5ad")
    assert list(fit(SIMULATED_PATHWAYS, cohort).model.tables) == ["expression"]
    asked = fit(SIMULATED_PATHWAYS, cohort, data_types=["expression", "protein"])
    assert list(asked.model.tables) == ["expression", "protein"]
    pd.testing.assert_frame_equal(asked.predict(cohort).ipa, asked.ipa)
    with pytest.raises(InputError, match="no data of type 'protein'"):
        fit(SIMULATED_PATHWAYS, tumours.expression, data_types=["protein"])


def test_the_command_uses_the_files_given(tumours, tumour_files, more, tmp_path):
    files = {name: tmp_path / f"{name}.tsv" for name in more}
    for name, path in files.items():
        write_table(more[name], path)
    out, expression = tmp_path / "out", tumour_files["expression"]
    pertinfer(
        "paradigm", pathways=SIMULATED_PATHWAYS, expression=expression, **files, nulls=20, out=out
    )
    expected = paradigm.fit(SIMULATED_PATHWAYS, tumours.expression, **more, nulls=20)
    q_values = read_table(out / "q_values.tsv", ["pathway", "entity"])
    np.testing.assert_allclose(q_values, expected.significance.q_values, rtol=1e-6)
    assert expected.em_constrained == ()
    assert expected.model.tables["methylation"][:, 2].argmax() == 0
    assert expected.model.tables["protein"][:, 2].argmax() == 2


def test_protein_intensities_must_be_logged(tumours):
    with pytest.raises(InputError, match="not logarithms"):
        fit(SIMULATED_PATHWAYS, tumours.expression, protein=tumours.expression)
