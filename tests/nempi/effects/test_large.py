"""What serves large screens, against slow and obvious versions on small simulated ones."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax

from pertinfer import nempi
from pertinfer.data import scratch
from pertinfer.errors import InputError
from pertinfer.nempi import accuracy, data, limits, model
from pertinfer.nempi.effects import learning, nesting, pairs, signatures, stack
from pertinfer.plots import perturbations as plots
from pertinfer.preprocess import stages
from pertinfer.preprocess.confounders import Confounders
from pertinfer.results import matrices
from pertinfer.stats.regression import (
    label_log_odds,
)
from tests.nempi.effects.cases import screen, simulate, tumours
from tests.nempi.effects.test_parts import plain_design


@pytest.fixture
def in_small_blocks(monkeypatch):
    monkeypatch.setattr("pertinfer.data.blocks.VALUES_PER_BLOCK", 700)


def random_problem(samples, genes=12):
    rng = np.random.default_rng(samples)
    design = plain_design(rng.multinomial(1, [0.3, 0.3, 0.4], samples), exclusive=True)
    scores = rng.normal(0.2, 1, (genes, samples)) + np.eye(genes, 3) @ design.targets.T
    scores = scores.astype(np.float32)
    return scores, design, rng


def test_the_regression_from_sums_is_the_explicit_one(in_small_blocks):
    scores, design, rng = random_problem(200)
    samples, weights = np.arange(20, 200), design.targets[20:, :2]
    columns = np.column_stack([np.ones(180), rng.normal(size=180)])
    held = Confounders(["x"], columns, np.arange(180), rng.integers(10, size=180))
    found = signatures.Regression(scores, samples, csr_array(weights), held)

    without = np.eye(180) - columns @ np.linalg.pinv(columns)
    labels, values = without @ weights.toarray(), without @ scores[:, samples].T
    influence = labels @ np.linalg.inv(labels.T @ labels + signatures.RIDGE * np.eye(2))
    residuals = values - labels @ influence.T @ values
    for result, expected in (
        (found.slopes, influence.T @ values),
        (found.variances, np.square(influence).sum(axis=0)),
        (found.squares, np.square(residuals).sum(axis=0)),
        (found.residuals(np.arange(180), np.arange(12)), residuals),
        (found.influence(np.arange(180), np.arange(2)), influence),
        (found.source_sums, found.sources @ residuals),
        (found.source_influence, found.sources @ influence),
    ):
        np.testing.assert_allclose(result, expected, atol=1e-8)


def test_drawn_pairs_calibrate_as_all_pairs_do():
    rng = np.random.default_rng(4)
    terms = rng.standard_normal((2, 120, 3000)).astype(np.float32)
    targets = rng.multinomial(1, softmax(0.6 * terms[0] + terms[1].astype(float), axis=0).T)
    design = plain_design(targets, exclusive=True)
    rough = stack.prior_stack(design, 2, 2).logits(terms)
    weights = pairs.drawn_weights(rough, targets.T > 0, targets.mean(axis=0), rng)
    assert (weights > 0).mean() < 0.4
    drawn, whole = (
        stack.fit_stack(pairs.pairs_of(terms, design.training, each), design, 2).stack
        for each in (weights, None)
    )
    assert np.abs(drawn.weights - whole.weights).mean() < 0.02
    assert np.abs(drawn.intercepts - whole.intercepts).mean() < 0.1


@pytest.mark.parametrize("make", [screen, tumours])
@pytest.mark.parametrize("positives_only", [False, True])
def test_a_fit_on_drawn_pairs_of_some_samples_is_close(make, positives_only, monkeypatch):
    """Even with a single rival and a single draw."""
    case = make()
    if positives_only:
        case = case._replace(labels=case.labels[~case.labels["gene"].isin(["control", "none"])])
    whole = case.fit()
    for name, value in (("MOST_PAIRS", 0), ("RIVALS", 1), ("DRAWN", 1)):
        monkeypatch.setattr(pairs, name, value)
    monkeypatch.setattr(learning, "MOST_CALIBRATED_SAMPLES", len(whole.checks.tested) * 0.9)
    drawn = case.fit()
    assert 0 < np.abs(drawn.gamma - whole.gamma).mean(axis=None) < 0.06
    assert np.abs(drawn.checks.out_of_fold() - whole.checks.out_of_fold()).mean() < 0.06


def test_odds_from_some_negatives_are_those_from_all():
    rng = np.random.default_rng(5)
    design = np.column_stack([np.ones(40_000), rng.random(40_000) < 0.5])
    positive = rng.random(40_000) < 0.004 + 0.01 * design[:, 1]
    found = accuracy.usual_log_odds(design, positive, design)
    np.testing.assert_allclose(found, label_log_odds(design, positive), atol=0.05)


def test_targets_with_one_phenotype_are_one_node(monkeypatch):
    carried = [[name] for name in ("A", "A", "A", "B", "Y", "control")] * 400
    case = simulate(carried, "single-cell", 0, 1.0)
    labels = case.labels.assign(gene=["A1", "A2", "A3", "B", "Y", "control"] * 200)
    found, real = [], nesting._phenotypes
    monkeypatch.setattr(nesting, "_phenotypes", lambda *a: found.append(real(*a)) or found[0])
    result = case._replace(labels=labels).fit(genes=None)
    assert len(found[0][0]) == 2
    expected = np.eye(5, dtype=int)
    expected[:3, :4] = 1
    np.testing.assert_array_equal(result.phi, expected)


def test_blocks_on_disk_and_threads_change_nothing(monkeypatch):
    case = screen()
    whole = case.fit()
    monkeypatch.setattr(scratch, "MOST_VALUES_IN_MEMORY", 0)
    monkeypatch.setattr("pertinfer.data.blocks.VALUES_PER_BLOCK", 5000)
    one, two = case.fit(), case.fit(threads=2)
    pd.testing.assert_frame_equal(one.gamma, two.gamma, check_exact=True)
    for name in ("gamma", "omega", "edges"):
        np.testing.assert_allclose(getattr(one, name), getattr(whole, name), atol=5e-3)


def test_large_results_are_parquet_and_load_again(tmp_path, monkeypatch):
    monkeypatch.setattr(matrices, "MOST_SAMPLES_AS_TEXT", 0)
    monkeypatch.setattr(matrices, "MOST_VALUES_AS_TEXT", 0)
    case = screen()
    options = {"labels": case.labels, "scale": "log", "assay": "single-cell"}
    result = nempi.cross_validate(expression=case.expression, **options)
    for _ in range(2):
        result.save(tmp_path)
    loaded = nempi.load(tmp_path)
    for name in ("gamma", "omega", "out_of_fold"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(result, name))
        assert not (tmp_path / f"{name}.tsv").exists()
    stored = pd.read_parquet(tmp_path / "gamma.by_sample.parquet").set_index("sample")
    np.testing.assert_array_equal(stored.T, result.gamma)


def test_some_new_cells_vouch_for_all(monkeypatch):
    case, new = screen(), screen(seed=1).expression
    result = nempi.fit(
        expression=case.expression, labels=case.labels, scale="log", assay="single-cell"
    )
    expected = result.predict(new)
    monkeypatch.setattr(model, "_MOST_COMPARED_CELLS", 200)
    monkeypatch.delattr(model, "adapt_expression")
    pd.testing.assert_frame_equal(result.predict(new), expected)


def test_figures_of_many_p_genes_show_some_and_say_so(monkeypatch):
    monkeypatch.setattr(plots, "_MOST_P_GENES", 2)
    monkeypatch.setattr(plots, "_MOST_VALUES", 200)
    case = screen()
    drawn = plots.nempi_plots(
        nempi.fit(expression=case.expression, labels=case.labels, scale="log")
    )
    assert len(drawn["gamma"].table) == 200
    assert drawn["gamma"].title.endswith("the 2 clearest of 4, in 100 samples")
    assert drawn["network"].table.index.tolist() == ["A", "B"]


@pytest.mark.parametrize(
    ("sizes", "message"),
    [((499, 9, 9999), "499 samples"), ((999, 3, 9999), "3 P-genes"), ((999, 9, 999), "999 pairs")],
)
def test_limits_are_checked_before_normalising(sizes, message, monkeypatch):
    monkeypatch.setattr(data, "FROM_EXPRESSION", limits.Limits("expression", *sizes))
    monkeypatch.delattr(stages, "fit_normaliser")
    case = screen()
    with pytest.raises(InputError, match=f"at most {message}"):
        nempi.fit(expression=case.expression, labels=case.labels, scale="log")
