import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

from pertinfer import paradigm
from pertinfer.errors import InputError
from pertinfer.paradigm.analysis import analyse
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.nulls import null_states
from pertinfer.paradigm.significance import two_sided_p
from pertinfer.paradigm.tables import starting_tables, tables_to_params
from pertinfer.preprocess.discretise import MISSING
from pertinfer.settings import ParadigmSettings
from pertinfer.stats.false_discovery import benjamini_hochberg, rounded_up

DATA_TYPES = ["copy_number", "expression"]
PARAMS = tables_to_params(starting_tables(DATA_TYPES))


def noise(pathways, samples):
    """Independent states. Most genes outside the pathways have only copy number, as on a panel."""
    genes = sorted({gene for pathway in pathways for gene in pathway.genes})
    genes += [f"other{number}" for number in range(400)]
    states = np.random.default_rng(0).integers(-1, 2, (2, len(genes), samples), np.int8)
    states[1, -300:] = MISSING
    return Evidence(DATA_TYPES, genes, [f"s{number}" for number in range(samples)], states)


def test_ties_count_against_the_real_value():
    real, null = np.array([[0, -1, 1 + 1e-7, 1.5, 3]]), np.array([[0, 0, 1, -2]])
    np.testing.assert_allclose(two_sided_p(real, null), [[1, 3 / 5, 3 / 5, 2 / 5, 1 / 5]])


@pytest.mark.parametrize("nulls", [19, 99, 999])
def test_a_p_value_of_one_in_twenty_is_significant(nulls):
    null = np.arange(nulls, dtype=float)[None]
    assert two_sided_p(np.array([[0.95 * (nulls + 1) - 0.5]]), null) == 0.05


def test_rounding_takes_no_p_value_across_a_level():
    p_values = np.array([1 / 1003, 0.01, 50 / 1001, np.float32(0.05), 0.050001, 0.07, 1])
    assert rounded_up(p_values).tolist() == [0.000998, 0.01, 0.05, 0.05, 0.0501, 0.07, 1]


def test_q_values_agree_with_scipy():
    p_values = np.random.default_rng(0).integers(1, 21, (30, 8)) / 20
    np.testing.assert_allclose(benjamini_hochberg(p_values), false_discovery_control(p_values))


def test_a_null_gene_takes_whole_tuples_from_the_right_pool():
    states = np.array([[[1, -1], [0, 0], [1, 1]], [[1, -1], [0, 0], [MISSING] * 2]], np.int8)
    evidence = Evidence(DATA_TYPES, ["in", "out", "unexpressed"], ["a", "b"], states)
    for kind, pool in (("within", {-1, 1}), ("any", {-1, 0, 1})):
        drawn = null_states(evidence, np.array([0]), kind, 200, np.random.default_rng(0))
        assert set(drawn.ravel()) == pool
        assert (drawn[0] == drawn[1]).all()


def test_p_values_are_calibrated_on_noise(simulated_pathways):
    evidence = noise(simulated_pathways, 1000)
    result = analyse(simulated_pathways, evidence, ParadigmSettings(PARAMS, nulls=1000))
    found = result.significance
    for p_values in (found.p_within, found.p_any, result.pathway_by_sample["p_value"]):
        assert 0.025 < (p_values.to_numpy() <= 0.05).mean() < 0.06
    assert (found.q_values <= 0.05).groupby("pathway").any().mean(axis=None) < 0.05
    assert (found.p_any.to_numpy()[result.ipa.to_numpy() == 0] == 1).all()


def test_a_planted_pathway_ranks_first_with_its_direction(simulated_pathways):
    evidence = noise(simulated_pathways, 200)
    growth = next(pathway for pathway in simulated_pathways if pathway.name == "sim_growth")
    evidence.states[:, evidence.rows(growth.genes), :10] = 1
    evidence.states[:, evidence.rows(growth.genes), 10:20] = -1
    result = analyse(simulated_pathways, evidence, ParadigmSettings(PARAMS, nulls=300))
    assert result.pathways.index[0] == "sim_growth"
    planted = result.pathway_by_sample.loc["sim_growth"].iloc[:20]
    assert planted["direction"].tolist() == ["up"] * 10 + ["down"] * 10
    assert (planted["q_value"] <= 0.05).all()


def test_only_the_seed_changes_a_pathways_nulls(simulated_pathways):
    evidence = noise(simulated_pathways, 20)

    def p_values(pathways, seed, threads):
        result = analyse(
            pathways, evidence, ParadigmSettings(PARAMS, nulls=150, seed=seed), threads
        )
        return result.significance.p_any.loc[simulated_pathways[-1].name]

    first = p_values(simulated_pathways, 1, 1)
    pd.testing.assert_frame_equal(first, p_values(simulated_pathways[-1:], 1, 2), check_exact=True)
    assert not first.equals(p_values(simulated_pathways, 2, 1))


def test_a_negative_number_of_nulls_is_refused(tumours, simulated_pathways):
    with pytest.raises(InputError, match=r"nulls must be .* at least 0, not -1"):
        paradigm.fit(simulated_pathways, tumours.expression, nulls=-1)
