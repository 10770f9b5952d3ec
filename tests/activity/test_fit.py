import numpy as np
import pandas as pd
import pytest

from pertinfer import activity, nempi
from pertinfer.data import blocks, scratch
from pertinfer.errors import InputError
from pertinfer.preprocess import matrices
from tests.activity.cases import NAMES, simulate
from tests.cli.commands import pertinfer

CASE = simulate()


def fit(expression=CASE.expression, **options):
    return activity.fit(expression, **{"regulons": CASE.regulons, "scale": "log"} | options)


@pytest.fixture(scope="module")
def result():
    return fit(footprints=CASE.regulons.assign(source="of " + CASE.regulons["source"]))


def test_learning_recovers_activities_better_than_the_prior(result):
    learned = result.regulators.corrwith(CASE.truth, axis=1)[NAMES[1:19]]
    plain = result.footprints.rename(lambda name: name[3:]).corrwith(CASE.truth, axis=1)[
        NAMES[1:19]
    ]
    assert learned.mean() > plain.mean() + 0.02 > 0.85


def test_a_cohort_in_blocks_on_disk_has_the_same_activities(result, monkeypatch):
    monkeypatch.setattr(scratch, "MOST_VALUES_IN_MEMORY", 0)
    monkeypatch.setattr(blocks, "VALUES_PER_BLOCK", 40 * len(CASE.expression))
    np.testing.assert_allclose(fit().regulators, result.regulators, atol=1e-3)


def test_a_large_cohort_is_fitted_on_a_part_whatever_its_order_and_scored_whole(monkeypatch):
    monkeypatch.setattr(matrices, "MOST_FITTED_SAMPLES", 100)
    found = fit().regulators
    assert found.corrwith(CASE.truth, axis=1)[NAMES[:19]].mean() > 0.85
    assert found.notna().all(axis=None)
    backwards = fit(CASE.expression.iloc[:, ::-1]).regulators
    np.testing.assert_allclose(backwards[CASE.expression.columns], found, atol=1e-4)


def test_an_own_mrna_counts_only_where_it_varies(result):
    shares = result.summary["regulators"]["own_mrna_share"]
    assert shares["R0"] > 0.75
    assert shares.drop("R0").max() < 0.3


def test_a_regulon_that_does_nothing_has_no_support_and_few_calls(result):
    assert result.summary["regulators"].query("not supported").index.tolist() == ["R19"]
    called = (result.p_values["regulators"] < 0.05).mean(axis=1)
    assert called["R19"] < 0.08 < 0.15 < called[NAMES[1:19]].mean()


def test_shuffled_regulons_are_significant_by_chance_alone():
    targets = np.random.default_rng(1).permutation(CASE.expression.index[:1000])[:400]
    assert (fit(regulons=CASE.regulons.assign(target=targets)).p_values["regulators"] < 0.05).mean(
        axis=None
    ) < 0.06


@pytest.mark.parametrize("name", ["R0", "R5", "of R5"])
def test_contributions_add_up_to_the_activity(result, name):
    table = pd.concat([result.regulators, result.footprints])
    assert result.explain(name, "S3")["contribution"].sum() == pytest.approx(
        table.loc[name, "S3"], abs=1e-5
    )


def test_one_new_patient_gets_what_the_cohort_gave(result, tmp_path):
    result.save(tmp_path)
    loaded = activity.load(tmp_path)
    np.testing.assert_array_equal(loaded.regulators, result.regulators)
    one = loaded.predict(CASE.expression[["S7"]])
    np.testing.assert_allclose(one.regulators, result.regulators[["S7"]], atol=1e-5)
    np.testing.assert_allclose(
        one.p_values["footprints"], result.p_values["footprints"][["S7"]], atol=1e-5
    )


def test_the_order_of_genes_samples_and_edges_changes_nothing(result):
    again = fit(CASE.expression.iloc[::-1, ::-1], regulons=CASE.regulons[::-1])
    np.testing.assert_allclose(
        again.regulators[result.regulators.columns], result.regulators, atol=1e-4
    )


def test_copy_number_explains_targets_away():
    rows = CASE.regulons.query("source == 'R19'").set_index("target")["weight"]
    gains = pd.DataFrame(0.0, *CASE.expression.axes)
    gains.loc[rows.index] = np.outer(rows, np.where(np.arange(150) < 30, 0.8, 0.01))
    without, given = (
        fit(CASE.expression + gains, copy_number=copies).regulators.loc["R19"][:30].mean()
        for copies in (None, gains)
    )
    assert abs(given) < 0.5 < 1.2 < without


def test_a_small_cohort_keeps_close_to_the_prior():
    weights = [
        np.abs(
            fit(CASE.expression.iloc[:, :size])
            .explain("R5", "S0")
            .query("role != 'own mRNA'")["weight"]
        )
        for size in (5, 150)
    ]
    small, large = (one.std() / one.mean() for one in weights)
    assert small < 0.75 * large


def test_one_contrast_and_a_gmt(tmp_path):
    contrast = pd.DataFrame({"treated": np.random.default_rng(0).normal(size=200)}).rename(
        "G{}".format
    )
    contrast.iloc[:15] += 60 * (np.arange(15) == 0)[:, None] + 3
    sets = {"raised": range(15), "other": range(50, 70)}
    path = tmp_path / "sets.gmt"
    path.write_text(
        "".join(
            "\t".join([name, "", *(f"G{n}" for n in genes)]) + "\n" for name, genes in sets.items()
        )
    )
    p_values = activity.fit(contrast, footprints=path, scale="fold-change").p_values["footprints"][
        "treated"
    ]
    assert p_values["raised"] < 0.01 < p_values["other"]


def test_refusals_name_their_cause(result):
    with pytest.raises(InputError, match="relative to a cohort"):
        fit(CASE.expression.iloc[:, :2])
    with pytest.raises(InputError, match="None of the regulators has 5 measured targets"):
        fit(CASE.expression.rename("x{}".format))
    with pytest.raises(InputError, match=r"no activity 'R55'.*'R5'"):
        result.explain("R55", "S0")
    with pytest.raises(InputError, match="Only `activity` takes"):
        nempi.fit(expression=CASE.expression - CASE.expression.mean(), scale="fold-change")


def test_the_commands(tmp_path, capsys):
    CASE.expression.to_csv(expression := tmp_path / "expression.tsv", sep="\t")
    CASE.regulons.to_csv(regulons := tmp_path / "regulons.csv", index=False)
    pertinfer("activity", expression=expression, scale="log", regulons=regulons, out=tmp_path / "a")
    pertinfer("predict", tmp_path / "a", expression, out=tmp_path / "b")
    pertinfer("explain", tmp_path / "b", sample="S0", entity="R0", out=tmp_path / "why.tsv")
    for folder in "ab":
        np.testing.assert_allclose(
            activity.load(tmp_path / folder).regulators, fit().regulators, atol=1e-4
        )
    assert pd.read_table(tmp_path / "why.tsv")["role"][0] == "own mRNA"


def test_the_fold_changes_of_a_table_of_results_are_its_contrasts(tmp_path):
    changes = (CASE.expression["S0"] - CASE.expression.mean(axis=1)).rename_axis("gene")
    table = pd.DataFrame({"baseMean": 100.0, "log2FoldChange": changes, "lfcSE": 0.2, "padj": 0.5})
    table.to_csv(tmp_path / "results.csv")
    found, expected = (
        fit(given, scale="fold-change").regulators
        for given in (tmp_path / "results.csv", changes.to_frame("x"))
    )
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_few_low_values_do_not_make_logarithms_counts(result):
    assert result.model.normaliser.scale == "log"
