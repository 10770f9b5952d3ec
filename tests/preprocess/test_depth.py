"""Depth, composition and failed libraries do not pass for biology."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from numpy.testing import assert_allclose

from pertinfer import nempi, paradigm
from pertinfer.data.inputs import Inputs
from pertinfer.io.frames import cohort_from_anndata
from pertinfer.preprocess.normalise import fit_normaliser
from pertinfer.preprocess.stages import Stages
from pertinfer.studies.simulate_screen import ScreenDesign, simulate_screen
from tests.preprocess.cohorts import cohort_of, named, planted

FORMS = {
    "counts": ("counts", lambda counts: counts),
    "log2 counts": ("log", lambda counts: np.log2(counts + 1)),
    "ln counts": ("log", np.log1p),
    "log2 estimates": ("log", lambda counts: np.log2(0.37 * counts + 1)),
    "log10 estimates": ("log", lambda counts: np.log10(0.37 * counts + 0.5)),
    "estimates": ("linear", lambda counts: 0.37 * counts),
}
PER_MILLION = {
    "cpm": ("linear", lambda counts: 1e6 * counts / counts.sum().clip(lower=1)),
    "log cpm": ("log", lambda counts: np.log2(1e6 * counts / counts.sum().clip(lower=1) + 1)),
}


def normalised(expression, scale=None):
    return Stages(Inputs(expression, scale)).normalised()[0]


def thinned(counts, reads):
    return np.random.default_rng(0).multinomial(reads, counts / counts.sum())


@pytest.mark.parametrize("form", FORMS)
def test_mean_ipa_does_not_follow_depth(form, tumours, simulated_pathways):
    rng, (scale, convert) = np.random.default_rng(0), FORMS[form]
    even = tumours.expression / tumours.expression.sum() * tumours.expression.sum().min()
    depths = rng.uniform(0.15, 1, even.shape[1])
    counts = even.transform(lambda gene: rng.poisson(gene * depths), axis=1)
    ipa = paradigm.fit(simulated_pathways, convert(counts), scale=scale, nulls=0).ipa
    assert abs(np.corrcoef(ipa.mean(), np.log(depths))[0, 1]) < 0.2


@pytest.mark.parametrize("base", [2, np.e, 10])
def test_logged_counts_give_what_the_counts_give(base):
    counts = planted(0)[0] // 30
    logs = np.log1p(counts) / np.log(base)
    normaliser = fit_normaliser(Stages(Inputs(counts)).cohort)
    pd.testing.assert_frame_equal(normalised(logs, "log"), normalised(counts))
    new = Stages(Inputs(logs[["S1"]], "log"), fitted_scale=normaliser.scale)
    assert_allclose(new.transformed(normaliser), normalised(counts)[["S1"]])


def test_normalised_logarithms_stay_but_a_stray_sample_is_levelled():
    rng = np.random.default_rng(0)
    logs = named(rng.normal(rng.uniform(2, 12, (400, 1)), 0.6, (400, 60)))
    normaliser = fit_normaliser(cohort_of(logs, "log"))
    assert_allclose(normaliser.transform(cohort_of(logs, "log")), logs, rtol=1e-6)
    assert_allclose(normaliser.transform(cohort_of(logs - 3, "log")), logs, atol=0.2)
    # Another base is no matter of depth.
    assert_allclose(normaliser.transform(cohort_of(0.69 * logs, "log")), 0.69 * logs, rtol=1e-6)


@pytest.mark.parametrize("form", ["counts", *PER_MILLION])
def test_silencing_an_abundant_gene_raises_no_other_in_bulk(form):
    rng, (scale, convert) = np.random.default_rng(0), (FORMS | PER_MILLION)[form]
    means = rng.lognormal(5, 1, (60, 1)) * rng.lognormal(0, 0.25, (60, 120))
    means[0] = 0.44 / 0.56 * means[1:].sum(axis=0) * np.repeat([0.02, 1], [20, 100])
    values = normalised(convert(named(rng.poisson(means))), scale).iloc[1:]
    assert abs(values.iloc[:, :20].mean(axis=None) - values.iloc[:, 20:].mean(axis=None)) < 0.06


def panel_with_an_abundant_gene():
    """simIDLE silences a gene that holds 44% of the counts, and does nothing else."""
    data = simulate_screen(ScreenDesign(genes_per_target=10, other_genes=50), 1)
    counts = data.to_df()
    share = 0.44 / 0.56 * counts.sum(axis=1).mean() / data.obs["total_umis"].mean()
    left = np.where(data.obs["true_target"] == "simIDLE", 0.02, 1)
    counts["simIDLE"] = np.random.default_rng(0).poisson(share * left * data.obs["total_umis"])
    return AnnData(counts.astype(float), data.obs.drop(columns="total_umis"))


@pytest.mark.parametrize("given", ["nothing", "totals", "logarithms", "linear"])
def test_silencing_an_abundant_gene_raises_no_other_in_cells(given):
    data, scale = panel_with_an_abundant_gene(), {"logarithms": "log", "linear": "linear"}
    totals = data.X.sum(axis=1)
    if given == "totals":
        data.obs["total_umis"] = totals
    elif given in scale:
        data.X = np.log1p(data.X) if given == "logarithms" else 0.37 * data.X
    values = normalised(data, scale.get(given)).drop("simIDLE").T
    means = (values / values.std()).groupby(data.obs["true_target"]).mean()
    assert abs((means.loc["simIDLE"] - means.loc["control"]).mean()) < 0.05
    assert values.corrwith(pd.Series(totals, values.index)).mean() < 0.1


def test_an_abundant_gene_is_no_ones_ancestor():
    edges = nempi.fit(expression=panel_with_an_abundant_gene()).edges
    assert edges.loc["simIDLE"].drop("simIDLE").max() < 0.5


def test_a_new_cells_depth_needs_only_some_of_the_genes():
    data = panel_with_an_abundant_gene()
    depth = fit_normaliser(cohort_from_anndata(data)).depth
    whole, part = (depth.of(cohort_from_anndata(new)) for new in (data, data[:, 1::2].copy()))
    assert np.median(part / whole) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("form", ["counts", "log2 counts", "log2 estimates", *PER_MILLION])
def test_failed_libraries_get_no_ipa(form, tumours, simulated_pathways, caplog):
    scale, convert = (FORMS | PER_MILLION)[form]
    good = tumours.expression
    failed = pd.DataFrame({"empty": 0, "thin": thinned(good.iloc[:, 0], 100)}, good.index)
    fitted = paradigm.fit(simulated_pathways, convert(good.join(failed)), scale=scale, nulls=50)
    assert "'empty', 'thin'" in caplog.text
    assert (fitted.pathway_by_sample.query("sample in @failed.columns")["q_value"] == 1).all()
    without = paradigm.fit(simulated_pathways, convert(good), scale=scale, nulls=0)
    assert_allclose(fitted.ipa[good.columns], without.ipa, atol=0.02)
    for result in (fitted, fitted.predict(convert(failed.join(good.iloc[:, :30])))):
        assert (result.ipa[failed.columns] == 0).all(axis=None)
        assert "'empty', 'thin'" in result.run.cohort.notes[-1].detail


def test_a_library_of_300_reads_gets_the_base_rate_and_teaches_nothing(caplog):
    counts, _, shifted = planted(0)
    mutant = shifted.iloc[0]
    labels = pd.DataFrame({"sample": counts.columns, "gene": np.where(mutant, "A", "none")})
    thin = pd.DataFrame(dict.fromkeys(["hidden", "known"], thinned(counts[mutant.idxmax()], 300)))
    thin = thin.set_axis(counts.index)
    without = nempi.fit(expression=counts, labels=labels)
    labels.loc[len(labels)] = "known", "A"
    fitted = nempi.fit(expression=counts.join(thin), labels=labels)
    assert "'hidden', 'known'" in caplog.text
    assert "'hidden', 'known'" in fitted.run.cohort.notes[-1].detail
    assert fitted.gamma.loc["A", "hidden"] == pytest.approx(mutant.mean(), abs=0.02)
    assert fitted.gamma.loc["A", "known"] > 0.9
    assert_allclose(fitted.gamma[counts.columns], without.gamma, atol=0.01)
    caplog.clear()
    assert_allclose(without.predict(thin), mutant.mean(), atol=0.02)
    assert "'hidden', 'known'" in caplog.text


def test_a_shallow_library_keeps_its_abundant_genes():
    counts = planted(0)[0]
    values = normalised(counts.assign(thin=thinned(counts["S0"], 8000)))
    kept = values["thin"].notna()
    assert 0.25 < kept.mean() < 0.75
    assert abs((values["thin"] - values["S0"]).mean()) < 0.15


def test_a_cell_with_too_few_counts_is_no_evidence():
    data = simulate_screen(ScreenDesign(), 0)
    data.X = data.X.toarray()
    data.X[0], data.X[1] = 0, thinned(data.X[1], 10)
    data.obs.loc["simCELL0002", "total_umis"] = 100
    empty = normalised(data).isna().all()
    assert list(empty.index[empty]) == ["simCELL0001", "simCELL0002"]
    gamma = nempi.fit(expression=data).predict(data)
    assert_allclose(gamma["simCELL0002"], gamma["simCELL0001"])
    assert_allclose(gamma["simCELL0002"], gamma.mean(axis=1), atol=0.03)


@pytest.mark.parametrize("samples", [2, 40])
@pytest.mark.parametrize("form", ["counts", "log2 estimates", "estimates"])
def test_the_order_of_samples_has_no_say(form, samples):
    scale, convert = FORMS[form]
    values = convert(planted(0, tumours=samples)[0])
    forth, back = (normalised(frame, scale) for frame in (values, values.iloc[:, ::-1]))
    assert_allclose(forth, back[forth.columns], atol=1e-10)


@pytest.mark.parametrize("depths", ["given", "estimated"])
def test_the_order_of_cells_has_no_say(depths):
    data = simulate_screen(replace(ScreenDesign(), control_share=0), 0)
    if depths == "estimated":
        del data.obs["total_umis"]
    cohorts = (cohort_from_anndata(cells, controls="none") for cells in (data, data[::-1].copy()))
    forth, back = map(normalised, cohorts)
    assert_allclose(forth, back[forth.columns], atol=1e-6)
