import dataclasses
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from pertinfer import nempi
from pertinfer.errors import InputError
from pertinfer.studies.simulate import simulate

DATA = simulate(5, sigma=2, seed=3)
LOG_ODDS, LABELS = DATA.log_odds, DATA.labels
UNLABELLED = LOG_ODDS.columns.difference(LABELS["sample"])


def fit(log_odds=LOG_ODDS, labels=LABELS, **options):
    return nempi.fit(log_odds, labels, **{"method": "paper", **options})


def with_labels(*rows):
    return pd.concat([LABELS, pd.DataFrame(rows, columns=["sample", "gene"])])


def assert_close(first, second):
    assert_frame_equal(first, second, check_like=True, check_names=False, atol=1e-9)


def test_result_is_consistent():
    result = fit()
    assert_close(result.omega, (result.phi.T @ result.gamma).clip(upper=1))
    assert_close(result.edges, result.phi.astype(float))
    assert result.omega.max(axis=None) <= 1
    assert result.trace["iteration"].tolist() == list(range(1, len(result.trace) + 1))
    assert result.trace["theta_change"].iloc[0] > result.trace["theta_change"].iloc[-1]
    for value in dataclasses.astuple(result.model.estimator):
        assert value.dtype != object if isinstance(value, np.ndarray) else type(value[0]) is str


def test_order_of_the_inputs_does_not_matter():
    network = DATA.phi.sample(frac=1, random_state=1).iloc[:, ::-1]
    turned = fit(LOG_ODDS.iloc[::-1, ::-1], LABELS[::-1], network=network, genes=network.index)
    assert_close(turned.gamma, fit(network=DATA.phi).gamma)
    assert_close(turned.phi, DATA.phi)


def test_a_given_network_is_closed_through_genes_that_are_not_modelled():
    network = pd.DataFrame(np.eye(3, k=1), ["P1", "X", "P2"], ["P1", "X", "P2"])
    assert fit(genes=["P2", "P1"], network=network).phi.to_numpy().tolist() == [[1, 1], [0, 1]]


@pytest.mark.parametrize("names", [["A.1", "AB1", "B_C", "D(+)", "NA"], [0, 1, 2, 3, 10]])
def test_any_gene_name_works(names):
    result = fit(
        labels=LABELS.assign(gene=LABELS["gene"].map(dict(zip(DATA.phi, names, strict=True))))
    )
    assert result.gamma.index.tolist() == [str(name) for name in names]
    np.testing.assert_array_equal(result.gamma, fit().gamma)


def test_labels_that_name_no_p_gene_or_no_sample_are_ignored():
    markers = zip(UNLABELLED, ["control", "none", None, ""], strict=False)
    labels = with_labels(*markers, ("elsewhere", "X"), tuple(LABELS.iloc[0]))
    assert_close(fit(labels=labels).gamma, fit().gamma)
    assert_close(fit(labels=with_labels((UNLABELLED[0], "X")), genes=DATA.phi).gamma, fit().gamma)


def test_genes_may_be_written_as_on_the_command_line():
    assert fit(genes="P2, P1").gamma.index.tolist() == ["P1", "P2"]


def test_one_p_gene_works():
    result = fit(genes=["P1"])
    means = result.gamma.loc["P1"].groupby(DATA.omega.loc["P1"]).mean()
    assert means[0] < 0.5 < means[1]


def test_missing_values_are_no_evidence():
    holes = LOG_ODDS.mask(LOG_ODDS.abs() < 0.3)
    assert_close(fit(holes).gamma, fit(holes.fillna(0)).gamma)
    assert_close(fit(holes.astype("Float64")).gamma, fit(holes).gamma)


def test_huge_log_odds_do_not_overflow():
    sums = fit(LOG_ODDS * 1e6).gamma.sum(skipna=False)
    assert sums.between(0, 1 + 1e-9).all()
    assert sums.max() > 0.99


def test_fixed_labels_keep_their_weights_and_controls_stay_unperturbed():
    first, second, third = DATA.gamma[UNLABELLED].sum().nlargest(3).index
    labels = with_labels((first, "P1"), (second, "P1"), (second, "P2"), (third, "control"))
    labels["weight"] = [1] * len(LABELS) + [0.4, 3, 1, 1]
    gamma = fit(labels=labels, fixed_labels=True).gamma
    assert gamma[first].tolist() == [0.4, 0, 0, 0, 0]
    assert gamma[second].tolist() == [0.75, 0.25, 0, 0, 0]
    assert not gamma[third].any()
    assert gamma[UNLABELLED].sum().mean() > 0.5


def test_stopping():
    cut_short = fit(max_iterations=3, tolerance=-np.inf)
    assert (len(cut_short.trace), cut_short.converged) == (3, False)
    assert len(fit(tolerance=1e9).trace) == 2


def test_prediction_matches_e_genes_by_name():
    result = fit()
    foreign = pd.DataFrame(9.0, ["other"], LOG_ODDS.columns)
    assert_close(result.predict(pd.concat([foreign, LOG_ODDS[::-1]])), result.gamma)
    blanked = LOG_ODDS.copy()
    blanked[:20] = np.nan
    assert_close(result.predict(LOG_ODDS[20:]), result.predict(blanked))
    with pytest.raises(InputError, match="no row"):
        result.predict(LOG_ODDS.T)


def test_bootstrap_depends_on_the_seed_alone():
    result, threaded = fit(bootstrap=8, seed=1), fit(bootstrap=8, seed=1, threads=2)
    assert result.gamma.equals(threaded.gamma)
    assert not result.gamma.equals(fit(bootstrap=8, seed=2).gamma)
    assert 0.99 < result.gamma.sum().max() <= 1 + 1e-12
    assert (np.diag(result.edges) == 1).all()
    assert ((result.edges > 0) & (result.edges < 1)).any(axis=None)


@pytest.mark.parametrize("order", "CF")
def test_a_large_matrix_is_not_copied_and_threads_change_nothing(order):
    noise = np.random.default_rng(0).normal(size=(2200, 2200))
    values = np.asarray(np.tile(LOG_ODDS, (40, 20)) + noise, order=order)
    log_odds = pd.DataFrame(values, copy=False)
    labels = LABELS.assign(sample=LOG_ODDS.columns.get_indexer(LABELS["sample"]))
    threaded = fit(log_odds, labels, threads=2)
    tracemalloc.start()
    result = fit(log_odds, labels)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < values.nbytes / 8
    assert result.gamma.equals(threaded.gamma)
    assert result.trace.equals(threaded.trace)


@pytest.mark.parametrize(("size", "search"), [(4, "exhaustive"), (7, "greedy")])
def test_a_plain_nem_recovers_the_truth(size, search):
    data = simulate(size, sigma=0.5, seed=1)
    gamma = data.gamma.loc[::-1, data.gamma.sum() == 1]
    nem = nempi.fit_nem(data.log_odds, gamma, search=search)
    assert_close(nem.phi, data.phi)
    assert (nem.theta == data.theta)[data.theta != "none"].all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"log_odds": LOG_ODDS.to_numpy()}, "DataFrame"),
        ({"log_odds": LOG_ODDS.T}, "no sample"),
        ({"log_odds": LOG_ODDS > 0}, "0, 1 or missing"),
        ({"log_odds": LOG_ODDS.mask(LOG_ODDS > 5, np.inf)}, "infinite"),
        ({"log_odds": LOG_ODDS.rename(columns={"S002": "S001"})}, "duplicate sample names"),
        ({"labels": LABELS[["sample"]]}, "no column 'gene'"),
        ({"labels": LABELS.assign(weight=-1)}, "weight"),
        ({"labels": LABELS.assign(gene="control")}, "no P-gene"),
        ({"labels": LABELS.assign(gene=range(len(LABELS)))}, "at most 32"),
        ({"genes": ["P1", "TP53"]}, "TP53"),
        ({"genes": ["P1", "none"]}, "no gene"),
        ({"network": DATA.phi.iloc[1:, 1:]}, "lacks"),
        ({"network": DATA.phi.iloc[1:]}, "both a row and a column"),
        ({"network": DATA.phi / 2}, "entries"),
        ({"search": "exhaustive"}, "at most 4"),
        ({"search": "random"}, "search is 'random'"),
        ({"method": "other"}, "Choose one of"),
        ({"chains": 2}, "no option 'chains'"),
        ({"tolerance": np.nan}, "tolerance"),
        ({"max_iterations": 0}, "max_iterations"),
        ({"bootstrap": True}, "bootstrap"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        fit(**arguments)


def test_import_leaves_heavy_libraries_alone():
    code = "import sys, pertinfer.nempi; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "scipy.stats", "anndata", "matplotlib"}.intersection(modules)
