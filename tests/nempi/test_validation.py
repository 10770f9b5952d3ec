import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from pertinfer import nempi
from pertinfer.data.inputs import Inputs
from pertinfer.errors import InputError
from pertinfer.nempi.ranking import area_under_roc, average_precision
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import NempiSettings
from pertinfer.steps.nempi import run_nempi


@pytest.mark.parametrize("seed", range(5))
def test_ranking_scores_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    positive = rng.random(80) < 0.3
    scores = rng.integers(6, size=80) + positive.astype(float)
    assert average_precision(positive, scores) == pytest.approx(
        average_precision_score(positive, scores)
    )
    assert area_under_roc(positive, scores) == pytest.approx(roc_auc_score(positive, scores))


@pytest.fixture(scope="module")
def case():
    """A and B act on 15 genes each; C has no effect. S0 and S1 are really A's."""
    rng = np.random.default_rng(0)
    truth = pd.Series(["A", "A", *rng.choice(["A", "B", "none"], 238)]).rename("S{}".format)
    effects = np.repeat([truth == "A", truth == "B", truth == ""], 15, axis=0)
    expression = pd.DataFrame(rng.normal(8 + 2 * effects), columns=truth.index).rename("G{}".format)
    given = [*truth[2:].items(), ("S0", "B"), *((name, "C") for name in truth.index[2::6])]
    return {
        "expression": expression,
        "labels": pd.DataFrame(given, columns=["sample", "gene"]),
        "scale": "log",
    }


@pytest.fixture(scope="module")
def validation(case):
    return nempi.cross_validate(**case)


def test_only_genes_with_an_effect_are_trusted(validation):
    assert validation.accuracy["trust"].to_dict() == {"A": "good", "B": "good", "C": "none"}


def test_a_wrong_label_and_missing_ones_are_listed(validation):
    assert validation.contradicted[["sample", "gene"]].to_numpy().tolist() == [["S0", "B"]]
    suspects = validation.suspects.set_index(["sample", "gene"])["assayed"]
    assert suspects.to_dict() == {("S0", "A"): True, ("S1", "A"): False}


def test_threads_do_not_change_the_result(case, validation):
    threaded = nempi.cross_validate(**case, threads=2)
    pd.testing.assert_frame_equal(threaded.out_of_fold, validation.out_of_fold, check_exact=True)


def test_a_samples_own_label_never_reaches_its_out_of_fold_probability(case):
    noise = case["expression"].apply(np.random.default_rng(1).permutation, axis=1, raw=True)
    result = nempi.cross_validate(**case | {"expression": noise})
    assert (result.accuracy["auc"] < 0.62).all()
    assert result.suspects.empty


@pytest.mark.parametrize("nones", [0, 3])
def test_positive_labels_alone_do_not_make_wild_types_suspects(case, nones):
    labels = case["labels"]
    kept = [labels.query("gene in ['A', 'B']"), labels.query("gene == 'none'")[:nones]]
    result = nempi.cross_validate(**case | {"labels": pd.concat(kept)})
    assert result.suspects["sample"][0] == "S0"
    unlabelled = result.gamma.drop(columns=pd.concat(kept)["sample"])
    assert unlabelled.loc["A"].idxmax() == "S1"
    assert unlabelled.drop(columns="S1").max(axis=None) < 0.5
    assert (result.accuracy["trust"] == "good").all()


def test_a_gene_that_cannot_be_tested_is_not_said_to_lack_signal(case, caplog, tmp_path):
    labels = case["labels"].query("gene != 'C'")
    rare = labels.query("gene == 'B'")[1:3].assign(gene="RARE")
    run_nempi(
        Stages(Inputs(**case | {"labels": pd.concat([labels, rare])})), NempiSettings(), tmp_path
    )
    record = json.loads((tmp_path / "run.json").read_text())
    assert (record["untested"], record["no_signal"]) == (["RARE"], [])
    assert not record["no_effects"]


def test_effects_are_tested_without_cross_validation(case, caplog):
    accuracy = nempi.fit(**case).accuracy
    assert accuracy["has_effects"].to_dict() == {"A": "yes", "B": "yes", "C": "no"}
    assert set(accuracy["trust"]) == {"untested"}
    assert "NEMπ finds no effect of 'C'" in caplog.text


def test_weights_may_be_text_as_in_a_fit(case):
    labels = case["labels"].assign(weight="1")
    result = nempi.cross_validate(case["expression"] - 9, labels, method="paper", folds=2)
    assert result.accuracy.loc["A", "labelled"] == (labels["gene"] == "A").sum()


def test_messages_about_expression_do_not_speak_of_log_odds(case):
    with pytest.raises(InputError, match="no sample of the data is labelled with 'Z'"):
        nempi.fit(**case, genes=["Z"])
