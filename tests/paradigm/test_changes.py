from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from benchmarks.pathways import mirrored
from pertinfer.paradigm.analysis import analyse
from pertinfer.paradigm.changes import _moments, _pool, observation_weights
from pertinfer.paradigm.engine import compile_pathway
from pertinfer.paradigm.tables import starting_tables
from pertinfer.preprocess.discretise import MISSING
from pertinfer.settings import ParadigmSettings
from tests.paradigm.test_significance import DATA_TYPES, PARAMS, noise


def test_a_weight_is_half_the_effect_of_turning_one_observation(simulated_pathways):
    evidence, tables = noise(simulated_pathways, 2), starting_tables(DATA_TYPES)
    for pathway in simulated_pathways:
        compiled = compile_pathway(pathway, evidence)
        expected = np.empty(compiled.slots.shape)
        for observation in np.ndindex(expected.shape):
            states = np.full((*expected.shape, 2), MISSING, np.int8)
            states[observation] = 1, -1
            (whole,), likelihood = compiled.pieces, compiled.likelihood(states, tables)
            down, _, up = whole.backend.infer(likelihood, whole.active).marginals.mean(axis=0)
            expected[observation] = (up - down) @ [0.5, -0.5]
        np.testing.assert_allclose(observation_weights(compiled, tables), expected, atol=1e-6)


def test_the_null_moments_are_those_of_all_choices_of_genes():
    rng = np.random.default_rng(0)
    weights, signs = rng.normal(size=(3, 2)), rng.integers(-1, 2, (2, 7, 4), np.int8)
    changes = [
        np.einsum("gt,tgs->s", weights, signs[:, genes]) for genes in permutations(range(6), 3)
    ]
    found = _moments(weights, _pool(signs, np.arange(7) < 6))
    np.testing.assert_allclose(found, [np.mean(changes, axis=0), np.var(changes, axis=0)])


def test_a_patient_whose_whole_genome_moves_has_no_changed_pathway(simulated_pathways):
    evidence, rng = noise(simulated_pathways, 200), np.random.default_rng(1)
    moved = (rng.random(evidence.states.shape) < 0.6) & (evidence.states != MISSING)
    evidence.states[:] = np.where(moved, rng.choice([-1, 1], 200), evidence.states)
    found = analyse(simulated_pathways, evidence, ParadigmSettings(PARAMS, nulls=1))
    assert (found.pathway_by_sample["q_value"] <= 0.05).groupby("sample").any().mean() < 0.05


@pytest.mark.parametrize("params", [PARAMS, None])
def test_a_mirrored_cohort_swaps_its_up_and_down_pathways(simulated_pathways, params):
    evidence, rng = noise(simulated_pathways, 300), np.random.default_rng(1)
    for pathway in simulated_pathways:
        rows = evidence.rows(pathway.genes)
        moved = rng.random((len(rows), 300)) < rng.random(300)
        evidence.states[:, rows] = np.where(
            moved, rng.choice([-1, 1], 300), evidence.states[:, rows]
        )
    real, mirror = (
        analyse(simulated_pathways, data, ParadigmSettings(params, nulls=1)).pathway_by_sample
        for data in (evidence, mirrored(evidence))
    )
    is_changed = real["q_value"] <= 0.05
    assert is_changed.sum() > 200
    assert 0.4 < (real["direction"][is_changed] == "down").mean() < 0.6
    assert (real["direction"] != mirror["direction"])[is_changed].all()
    assert (mirror["q_value"][is_changed] <= 0.05).mean() > 0.95
    if params is not None:  # EM learns other tables from a mirror image
        pd.testing.assert_series_equal(real["p_value"], mirror["p_value"])
