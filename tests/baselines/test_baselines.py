import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import average_precision_score
from sklearn.svm import SVC

from pertinfer import baselines
from pertinfer.baselines import lda, logistic, trees
from pertinfer.baselines.training import principal_components, standardise
from pertinfer.errors import InputError


def example(samples=120, genes=12, effect=2.0):
    """Features, the labels of the first half, and the truth of the second."""
    rng = np.random.default_rng(0)
    truth = pd.DataFrame(rng.random((samples, 2)) < 0.4, columns=["A", "B"]).astype(int)
    values = rng.normal(size=(samples, genes))
    values[:, :8] += effect * truth.to_numpy().repeat(4, axis=1)
    return pd.DataFrame(values), truth[: samples // 2], truth[samples // 2 :]


@pytest.mark.parametrize("method", baselines.METHODS)
def test_all_but_guessing_learn_and_none_depends_on_the_order_of_labels(method):
    features, labels, truth = example()
    scores = baselines.predict(method, features, labels, seed=1)
    precision = average_precision_score(truth, scores.loc[truth.index])
    assert precision < 0.55 if method == "random" else precision > 0.6
    assert scores.equals(baselines.predict(method, features, labels[::-1], seed=1))
    if method in baselines.HARD_LABELS:
        assert (scores.loc[labels.index] == labels).all(axis=None)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", baselines.METHODS)
def test_lone_and_constant_labels_and_missing_values_give_probabilities(method):
    features = example(samples=8)[0]
    features.iloc[0, 0], features[1], features[2] = np.nan, np.nan, 0.1
    labels = pd.DataFrame({"lone": [1, 0, 0], "always": 1, "never": 0})
    for columns in (labels.columns, ["lone"]):
        scores = baselines.predict(method, features, labels[columns])
        assert ((scores >= 0) & (scores <= 1)).all(axis=None)


def test_bad_input_is_refused():
    features, labels, _ = example()
    for message, arguments in {
        "Unknown baseline": ("boost", features, labels),
        "no features": ("lda", features[5:], labels),
        "0 or 1": ("lda", features, labels * 2),
        "infinite": ("lda", features * np.inf, labels),
    }.items():
        with pytest.raises(InputError, match=message):
            baselines.predict(*arguments)


def test_the_forest_votes_as_scikit_learns_does():
    features, labels, _ = example(effect=0.7)
    forest = RandomForestClassifier(500, random_state=0).fit(features[:60], labels["A"])
    ours = baselines.predict("random_forest", features, labels[["A"]])["A"]
    # Two forests of 500 trees differ by about 0.02 on average.
    assert np.abs(ours - forest.predict_proba(features)[:, 1]).mean() < 0.03


def test_trees_of_many_classes_vote_as_scikit_learns_forest_does():
    features, labels, _ = example(effect=0.7)
    classes = (labels["A"] + 2 * labels["B"]).to_numpy()
    forest = RandomForestClassifier(500, random_state=0).fit(features[:60], classes)
    ours = trees.vote_shares(features.to_numpy(), np.arange(60), classes, 500, seed=1)
    assert np.abs(ours - forest.predict_proba(features)).mean() < 0.03


@pytest.mark.parametrize("kinds", [2, 4])
def test_the_binned_forest_votes_as_the_plain_one_and_follows_its_seed(monkeypatch, kinds):
    pytest.importorskip("sklearnex")
    features, labels, _ = example(samples=800, effect=0.7)
    classes = (labels["A"] + 2 * labels["B"]).to_numpy() % kinds
    given = features.to_numpy(), np.arange(400), classes, 500
    plain = trees.vote_shares(*given, seed=1)
    monkeypatch.setattr(trees, "_MANY_VALUES", 0)
    first, again, other = (trees.vote_shares(*given, seed) for seed in (1, 1, 2))
    assert 0 < np.abs(first - plain).mean() < 0.025
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize("fault", ["ModuleNotFoundError", "OSError", "AttributeError"])
def test_large_forests_fall_back_to_scikit_learn(monkeypatch, tmp_path, fault):
    (tmp_path / "sklearnex.py").write_text(f"raise {fault}")
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("sklearnex", "sklearnex.ensemble"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setattr(trees, "_binned_forest", trees._binned_forest.__wrapped__)  # not cached
    features, labels, _ = example()
    given = features.to_numpy(), np.arange(60), labels["A"].to_numpy(), 20, 1
    plain = trees.vote_shares(*given)
    monkeypatch.setattr(trees, "_MANY_VALUES", 0)
    assert (trees.vote_shares(*given) == plain).all()


def test_weighting_the_drawn_samples_equals_copying_them(monkeypatch):
    features, labels, _ = example(effect=0.7)
    copied = baselines.predict("random_forest", features, labels[["A"]])
    monkeypatch.setattr(trees, "_FEW_VALUES", 0)
    assert baselines.predict("random_forest", features, labels[["A"]]).equals(copied)


def test_the_svm_is_a_sigmoid_of_scikit_learns_margins():
    features, labels, _ = example()
    scaled = standardise(features.to_numpy(), features[:60].to_numpy())
    margins = SVC(gamma="auto").fit(scaled[:60], labels["A"]).decision_function(scaled)
    ours = baselines.predict("svm", features, labels)["A"]
    assert np.corrcoef(np.log(ours / (1 - ours)), margins)[0, 1] > 0.9999


@pytest.mark.parametrize("genes", [12, 200])
def test_logistic_regression_on_components_is_scikit_learns_on_genes(genes):
    features, labels, _ = example(genes=genes, effect=0.7)
    values, penalties = features.to_numpy(), np.array([3.0, 30.0])
    design = np.column_stack([np.ones(120), principal_components(values, np.arange(60))])
    start = np.zeros((design.shape[1], 2))
    ours = design @ logistic.fit(design[:60], labels.to_numpy(bool), penalties, start)
    scaled = standardise(values, values)
    train = np.vstack([scaled[:60], *[scaled[:60].mean(axis=0)] * 2])
    weights = [1] * 60 + [logistic.PSEUDO_WEIGHT] * 2
    for margins, gene, penalty in zip(ours.T, labels, penalties, strict=True):
        model = LogisticRegression(C=1 / penalty, tol=1e-8)
        model.fit(train, [*labels[gene], 1, 0], weights)
        # Our solver stops earlier, which shows in margins far from zero.
        np.testing.assert_allclose(margins, model.decision_function(scaled), rtol=0.01, atol=0.01)


@pytest.mark.parametrize("favoured", [0, 2])
@pytest.mark.parametrize("genes", [12, 200])
def test_leave_one_out_equals_refitting(genes, favoured):
    features, labels, _ = example(samples=30, genes=genes)
    train = principal_components(features.to_numpy(), np.arange(15))[:15]
    targets = labels.to_numpy(bool)
    own = np.random.default_rng(1).normal(size=(15, 2, favoured))
    own -= own.mean(axis=0)
    held_out = lda.leave_one_out(train, targets, np.array([5.0]), own, np.array([5.0 / 9]))[0]
    for (sample, gene), score in np.ndenumerate(held_out):
        rest, design = np.arange(15) != sample, np.hstack([train, 3 * own[:, gene]])
        refitted = Ridge(5.0).fit(design[rest], targets[rest, gene] * 1.0).predict(design[[sample]])
        assert score == pytest.approx(refitted[0] - targets[rest, gene].mean(), abs=1e-9)


def hidden_precision(method, features, truth, **options):
    scores = baselines.predict(method, features, truth[:200], **options)
    return average_precision_score(truth[200:], scores[200:])


def test_the_elastic_net_finds_few_markers_among_many_genes():
    truth = pd.DataFrame({"A": np.arange(400) % 16 == 0})
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2000)))
    features.iloc[:, :3] += 2.5 * truth.to_numpy()
    assert hidden_precision("elastic_net", features, truth) > 0.85
    assert hidden_precision("lda", features, truth) < 0.6


@pytest.mark.parametrize("telling", ["transcripts", "depths"])
@pytest.mark.parametrize("method", ["logistic", "lda", "elastic_net"])
def test_a_favoured_feature_is_not_lost_among_the_genes(method, telling):
    truth = pd.DataFrame({"A": np.arange(600) % 10 == 0})
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 1000)))
    features = features.rename(columns={0: "A"})
    features["A"] -= 1.5 * truth["A"]
    options = {"transcripts": True}
    if telling == "depths":
        options = {"depths": np.exp(features.pop("A"))[::-1]}
    assert hidden_precision(method, features, truth, **options) > 0.4


def test_lda_is_scikit_learns_at_some_shrinkage():
    features, labels, _ = example(genes=80, effect=1)
    scaled = standardise(features.to_numpy(), features.to_numpy())
    ours = baselines.predict("lda", features, labels)["A"]
    models = (
        LinearDiscriminantAnalysis("lsqr", shrinkage).fit(scaled[:60], labels["A"])
        for shrinkage in np.linspace(0.05, 1, 20)
    )
    log_odds = np.log(ours / (1 - ours))
    assert max(np.corrcoef(log_odds, m.decision_function(scaled))[0, 1] for m in models) > 0.9995
