import numpy as np
import pandas as pd
import pytest

from pertinfer.errors import InputError
from pertinfer.nempi.effects import EffectsModel
from pertinfer.results.store import load_model, save_model
from pertinfer.studies.metrics import average_precision
from tests.nempi.effects.cases import GENES, screen, simulate, tumours


@pytest.fixture(scope="module")
def fitted():
    case = screen()
    return case, case.fit()


def with_labels(case, samples, gene, **columns):
    added = pd.DataFrame({"sample": samples, "gene": gene, **columns})
    labels = pd.concat([case.labels.assign(weight=1.0), added])
    return case._replace(labels=labels.fillna({"weight": 1.0}))


def test_finds_hidden_guides_the_network_and_signed_effects(fitted):
    case, result = fitted
    assert average_precision(case.truth[case.hidden], result.gamma) > 0.9
    assert result.phi.to_numpy().tolist() == [[1, 1, 0], [0, 1, 0], [0, 0, 1]]
    expected = np.repeat(["A", "B", "C", "none"], [10, 10, 10, 30])
    assert (result.theta == expected).mean() > 0.9
    assert result.model.effects.loc["C", "E20"] < -0.5 < 0.5 < result.model.effects.loc["C", "E21"]
    assert result.omega.loc["B", case.truth.loc["A"]].mean() > 0.9
    assert (result.omega >= result.gamma).all(axis=None)


def test_controls_and_unmodelled_guides_are_not_called(fitted):
    case, result = fitted
    others = case.hidden[~case.truth[case.hidden].any()]
    # Three fifths of the cells carry a modelled guide, which is what a blind call would give.
    assert result.gamma[others].sum().mean() < 0.25


def test_stored_model_repeats_gamma_whatever_the_order_and_company(fitted, tmp_path):
    case, result = fitted
    save_model(result.model, tmp_path)
    some = case.hidden[:7]
    predicted = load_model(tmp_path, EffectsModel).predict(case.expression[some].iloc[::-1])
    np.testing.assert_allclose(predicted, result.gamma[some], atol=1e-5)


def test_missing_values_are_no_evidence(fitted):
    case, result = fitted
    blank = case.expression[case.hidden[:3]].copy()
    blank.iloc[40:] = np.nan
    predict = result.model.predict
    pd.testing.assert_frame_equal(predict(blank), predict(blank.iloc[:40]))
    np.testing.assert_allclose(predict(blank * np.nan), 0.2, atol=0.03)


def test_threads_do_not_change_the_result(fitted):
    case, result = fitted
    again = case.fit(threads=3)
    assert again.gamma.equals(result.gamma)
    assert again.edges.equals(result.edges)


def test_a_given_network_is_kept():
    given = pd.DataFrame([[1, 0, 0], [0, 1, 0], [1, 0, 1]], GENES, GENES)
    assert (screen().fit(network=given).phi == given).all(axis=None)


@pytest.mark.parametrize("make", [screen, tumours])
def test_pure_noise_gives_no_confident_call(make):
    case = make(strength=0)
    result = case.fit()
    assert result.gamma[case.hidden].max(axis=None) < 0.6
    assert np.array_equal(result.phi, np.eye(len(GENES)))


def test_doubles_are_called_for_both_genes():
    case = screen(guides=("A", "B", "C", "B+C", "control"))
    doubles = case.hidden[case.truth[case.hidden].sum() == 2]
    assert case.fit().gamma.loc[["B", "C"], doubles].mean(axis=1).min() > 0.75


def test_own_transcript_informs_gamma_but_not_the_network():
    case = screen(strength=0)
    # B's transcript also falls under A, which must not become an edge.
    case.expression.iloc[:3] -= 3 * case.truth.to_numpy()
    case.expression.iloc[1] -= 3 * case.truth.loc["A"]
    case.expression.index = [*GENES, *case.expression.index[3:]]
    result = case.fit()
    assert average_precision(case.truth[case.hidden], result.gamma) > 0.8
    assert np.array_equal(result.phi, np.eye(len(GENES)))
    assert result.theta["C"] == "C"


def test_a_pool_of_mostly_unperturbed_cells_lowers_the_calls():
    labelled = [[guide] for guide in ("A", "B", "C", "control") * 150]
    pool = [[guide] for guide in ("A", "B", "C", *["control"] * 27) * 20]
    case = simulate(labelled + pool, "single-cell", 0, 0.6)
    assert case.fit().gamma[case.hidden].sum().mean() == pytest.approx(0.1, abs=0.07)


def test_tumours_have_several_drivers_and_calibrated_calls():
    case = tumours(size=1200)
    gamma, truth = case.fit().gamma[case.hidden], case.truth[case.hidden]
    assert gamma.loc[["A", "C"], truth.loc["A"] & truth.loc["C"]].mean(axis=1).min() > 0.75
    called = gamma.to_numpy() > 0.5
    assert gamma.to_numpy()[called].mean() == pytest.approx(
        truth.to_numpy()[called].mean(), abs=0.05
    )


def test_expression_can_overrule_a_missing_mutation_and_a_wrong_one():
    case = tumours(strength=1.5)
    visible = case.truth.drop(columns=case.hidden)
    silent, passenger = visible.columns[visible.loc["C"]][:4], visible.columns[~visible.any()][:4]
    lost = case.labels["sample"].isin(silent) & (case.labels["gene"] == "C")
    case.labels.loc[lost, "gene"] = "TTN"
    gamma = with_labels(case, passenger, "C").fit().gamma.loc["C"]
    assert gamma[silent].mean() > 0.5
    assert gamma[passenger].max() < 0.95 < gamma[visible.columns[visible.loc["C"]][4:]].median()


def test_a_lighter_label_counts_for_less():
    case = tumours(strength=0)
    case = with_labels(case, case.hidden[:3], "A", weight=[1.0, 0.5, 0.0], source="methylation")
    full, half, without = case.fit().gamma.loc["A", case.hidden[:3]]
    assert full > 0.9 > half > without


def test_normals_do_not_change_the_calls_on_tumours():
    case = tumours()
    normals = pd.DataFrame(9.0, case.expression.index, ["n1", "n2", "n3"])
    extended = with_labels(case, normals.columns, "control")
    gamma = extended._replace(expression=case.expression.join(normals)).fit().gamma
    np.testing.assert_allclose(gamma[case.expression.columns], case.fit().gamma, atol=1e-3)
    assert not gamma[normals.columns].any(axis=None)


@pytest.mark.parametrize("make", [screen, tumours])
def test_positive_labels_alone_suffice(make):
    case = make(strength=1.5)
    gamma = case._replace(labels=case.labels[case.labels["gene"] == "C"]).fit(genes=["C"]).gamma
    assert average_precision(case.truth.loc[["C"], case.hidden], gamma) > 0.9


@pytest.mark.parametrize("assay", ["bulk", "single-cell"])
@pytest.mark.parametrize("e_genes", [1, 60])
def test_one_label_per_gene_gives_probabilities(assay, e_genes):
    case = simulate([[gene] for gene in GENES * 2], assay, 0, 1.0)
    result = case._replace(expression=case.expression.iloc[:e_genes]).fit()
    assert ((result.gamma >= 0) & (result.omega <= 1)).all(axis=None)
    assert result.gamma[case.hidden].max(axis=None) < 0.9


def test_refuses_what_cannot_be_fitted():
    case = tumours()
    with pytest.raises(InputError, match="Unknown assay"):
        case._replace(assay="spatial").fit()
    with pytest.raises(InputError, match="no gene varies"):
        case._replace(expression=case.expression * 0 + 2.5).fit()
    with pytest.raises(InputError, match="every sample is labelled with 'A'"):
        with_labels(case, case.expression.columns, "A").fit()


def test_depth_lets_deep_cells_count_for_more():
    case, blank = screen(cells=2000), screen(cells=2000, strength=0)
    shallow = case.expression.columns[np.arange(2000) % 2 == 0]
    case.expression[shallow] = blank.expression[shallow]
    depth = pd.DataFrame({"depth": 5000.0}, case.expression.columns[::-1])
    depth.loc[shallow] = 500.0
    result = case.fit(covariates=depth)
    with_depth, without = (
        ((gamma - case.truth)[case.hidden] ** 2).mean(axis=None)
        for gamma in (result.gamma, case.fit().gamma)
    )
    assert with_depth < 0.95 * without
    predicted = result.model.predict(case.expression[case.hidden], depth)
    np.testing.assert_allclose(predicted, result.gamma[case.hidden], atol=1e-5)
