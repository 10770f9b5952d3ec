"""The posterior estimator as a user meets it."""

import numpy as np
import pandas as pd
import pytest

from pertinfer import nempi
from pertinfer.errors import InputError
from pertinfer.nempi.network.consensus import consensus
from pertinfer.nempi.sampler.model import SamplerModel
from pertinfer.results.store import load_model, save_model
from pertinfer.studies.metrics import attachment_accuracy, average_precision
from pertinfer.studies.simulate import simulate

DATA = simulate(5, sigma=1.5, seed=3)


def fit(log_odds=DATA.log_odds, labels=DATA.labels, **options):
    return nempi.fit(log_odds, labels, method="posterior", **{"chains": 2, **options})


def test_recovers_the_truth_whatever_the_threads():
    result = fit()
    assert average_precision(DATA.omega, result.omega) > 0.99
    assert attachment_accuracy(DATA.theta, result.theta, result.phi.index) > 0.9
    assert result.phi.equals(DATA.phi)
    assert result.converged
    assert (result.omega >= result.gamma - 1e-9).all(axis=None)
    assert result.omega_unclipped.equals(result.omega)
    assert result.gamma.equals(fit(threads=2).gamma)


@pytest.mark.parametrize("change", ["scaled", "shifted", "missing", "outliers", "constant"])
def test_bears_imperfect_log_odds(change):
    hit = np.random.default_rng(0).random(DATA.log_odds.shape)
    log_odds = {
        "scaled": DATA.log_odds * 1e4,
        "shifted": DATA.log_odds + 3,
        "missing": DATA.log_odds.mask((hit < 0.2) | (np.arange(len(hit)) == 0)[:, None]),
        "outliers": DATA.log_odds.mask(hit < 0.003, 1e6),
        "constant": DATA.log_odds.mul(np.arange(len(hit)) > 3, axis=0),
    }[change]
    assert average_precision(DATA.omega, fit(log_odds).omega) > 0.97


def test_repeating_e_genes_adds_no_confidence():
    data = simulate(5, sigma=4, seed=3)
    repeated = pd.concat([data.log_odds] * 5, ignore_index=True)
    assert ((fit(repeated, data.labels).omega - data.omega) ** 2).mean(axis=None) < 0.17


def test_calls_nothing_on_noise():
    noise = DATA.log_odds * 0 + np.random.default_rng(0).normal(0, 3, DATA.log_odds.shape)
    assert fit(noise).omega.drop(columns=DATA.labels["sample"]).max(axis=None) < 0.9


def test_labels_count_by_kind_where_values_are_missing():
    silent = DATA.log_odds.assign(a=np.nan, b=np.nan, c=np.nan, d=np.nan)
    more = pd.DataFrame(
        {"sample": [*"abc"], "gene": ["P1", "P1", "control"], "weight": [1, 0.2, 1]}
    )
    gamma = fit(silent, pd.concat([DATA.labels.assign(weight=1), more])).gamma
    assert gamma.at["P1", "a"] > 0.9 > gamma.at["P1", "b"] > gamma.at["P1", "d"]
    assert gamma["c"].max() < 0.02


def test_samples_of_genes_that_are_not_modelled_are_not_called():
    data = simulate(8, sigma=1, seed=5)
    genes = ["P1", "P2", "P3", "P4"]
    result = fit(data.log_odds, data.labels, genes=genes)
    others = data.gamma.loc[genes].sum() == 0
    assert result.gamma.loc[:, others].sum().mean() < 0.15


def test_sources_of_labels_are_weighed_by_their_record():
    rng = np.random.default_rng(0)
    careless = DATA.labels.assign(gene=rng.permutation(DATA.labels["gene"]), source="careless")
    disputed = pd.DataFrame({"sample": "a", "gene": ["P1", "P2"], "source": ["exact", "careless"]})
    labels = pd.concat([DATA.labels.assign(source="exact"), careless, disputed])
    result = fit(DATA.log_odds.assign(a=np.nan), labels)
    assert result.gamma.at["P1", "a"] > 0.9
    assert result.gamma.at["P2", "a"] < 0.3
    assert average_precision(DATA.omega, result.omega.drop(columns="a")) > 0.99


def test_few_known_genes_among_many_in_noisy_data():
    data = simulate(25, known=4, samples=500, sigma=3, unlabelled=0.1, seed=1)
    result = fit(data.log_odds, data.labels)
    assert data.gamma[result.gamma > 0.5].mean(axis=None) > 0.8
    for omega in (result.omega, result.model.predict_both(data.log_odds)[1]):
        assert average_precision(data.omega, omega) > 0.9
    assert (result.omega >= result.gamma).all(axis=None)


def test_no_hidden_nodes_if_the_p_genes_explain_the_data():
    assert len(fit().model.estimator.draws[0].nodes.names) == len(DATA.phi)


def test_more_chains_make_a_fit_converge():
    data = simulate(5, sigma=5, unlabelled=0.9, seed=1)
    fits = (fit(data.log_odds, data.labels, chains=chains, sweeps=40) for chains in (1, 2, 16))
    assert [each.converged for each in fits] == [False, False, True]


def test_keeps_a_given_network():
    network = DATA.phi.copy()
    network.iloc[0, 1] = network.iloc[1, 0] = 1
    result = fit(network=network)
    assert (result.phi >= network).all(axis=None)
    np.testing.assert_array_equal(result.edges, result.phi)


def test_one_gene_and_many_genes():
    assert fit(genes=["P1"], sweeps=10).gamma.shape == (1, 110)
    data = simulate(130, samples=520, unlabelled=0, seed=1)
    assert fit(data.log_odds, data.labels, sweeps=10, hidden=0).phi.shape == (130, 130)


def test_large_data_are_annealed_on_a_part():
    data = simulate(3, samples=6000, sigma=1.5, unlabelled=0.9, seed=2)
    assert average_precision(data.omega, fit(data.log_odds, data.labels, sweeps=50).omega) > 0.98


def test_stored_model_predicts_each_sample_by_itself(tmp_path):
    new = DATA.log_odds.iloc[:, :30]
    save_model(fit(DATA.log_odds.iloc[:, 30:]).model.estimator, tmp_path)
    model = load_model(tmp_path, SamplerModel)
    gamma, omega = model.predict_both(new)
    assert average_precision(DATA.omega[new.columns], omega) > 0.97
    np.testing.assert_allclose(model.predict_both(new.iloc[::-1, [7]])[0], gamma.iloc[:, [7]])
    np.testing.assert_allclose(
        model.predict_both(new[5:]), model.predict_both(new[5:].reindex(new.index))
    )


@pytest.mark.parametrize("options", [{"chains": 0}, {"sweeps": 1}, {"hidden": -1}, {"search": 1}])
def test_refuses_bad_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        fit(**options)


def test_refuses_infinities():
    with pytest.raises(InputError, match="infinite"):
        fit(DATA.log_odds.assign(extra=np.inf))


def test_consensus_leaves_doubtful_pairs_apart():
    np.testing.assert_array_equal(consensus(np.array([[1, 0.3], [0.3, 1]])), np.eye(2))
