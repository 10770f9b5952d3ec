from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, read_h5ad
from numpy.testing import assert_allclose

from pertinfer.data.inputs import Inputs
from pertinfer.errors import InputError
from pertinfer.io.frames import cohort_from_anndata
from pertinfer.nempi.data import Preparation, read_data
from pertinfer.papers.nempi.leaky_log_odds import leaky_log_odds
from pertinfer.preprocess import cells
from pertinfer.preprocess.normalise import fit_normaliser
from pertinfer.preprocess.stages import Stages
from pertinfer.results.store import load_model, save_model
from pertinfer.settings import NempiSettings
from pertinfer.studies.simulate_screen import DESCENDANTS, ScreenDesign, simulate_screen

PANEL = ScreenDesign(genes_per_target=10, other_genes=50, batch_spread=0.4)


@pytest.fixture(scope="module")
def screen():
    return simulate_screen(PANEL, 0)


def normalised(cohort):
    return fit_normaliser(cohort).transform(cohort)


def fitted(cohort, recipe="default", threads=1):
    return Stages(Inputs(cohort), threads).log_odds(recipe)


@pytest.mark.parametrize("controls", [0.2, 0])
def test_depth_and_batch_are_removed_from_a_panel_of_100_genes(controls):
    data = simulate_screen(replace(PANEL, control_share=controls), 0)
    values = normalised(cohort_from_anndata(data, controls="none"))
    assert values.shape == (100, 1500)
    assert (values.dtypes == np.float32).all()
    for nuisance in (data.obs["total_umis"], data.obs["batch"] == 1):
        assert data.to_df().corrwith(nuisance).abs().mean() > 0.15
        assert values.T.corrwith(nuisance).abs().mean() < 0.06


def test_an_effect_that_has_a_batch_to_itself_stays(screen):
    data = screen[screen.obs["true_target"].isin(["control", "simSOLO"])].copy()
    is_target = data.obs["true_target"] == "simSOLO"
    data.obs["batch"] = is_target | (np.arange(len(data)) % 6 == 0)
    values = normalised(cohort_from_anndata(data, data.obs["perturbation"]))
    assert values.loc[data.var["parent"] == "simSOLO", is_target].mean(axis=1).abs().mean() > 0.8


@pytest.mark.full
def test_the_residuals_are_scanpys(screen):
    from scanpy.experimental.pp import normalize_pearson_residuals

    data = AnnData(screen.X.toarray().astype(float))
    cohort = cohort_from_anndata(data)
    ours = fit_normaliser(cohort).residuals(data.X, cohort.samples["depth"].to_numpy())
    theirs = normalize_pearson_residuals(data, clip=cells.MAX_RESIDUAL, inplace=False)["X"]
    assert_allclose(ours, theirs, atol=1e-4)


def test_the_cap_keeps_variable_genes_and_targets(monkeypatch):
    data = simulate_screen(replace(PANEL, batch_spread=0, overdispersion=0.001), 0)
    data.var_names = [*data.var_names[:-1], "simIDLE"]
    monkeypatch.setattr(cells, "MAX_GENES", 20)
    *variable, target = fit_normaliser(cohort_from_anndata(data)).genes
    assert (len(variable), target) == (20, "simIDLE")
    assert (data.var.loc[variable, "parent"] != "").all()


def test_log_odds_depend_on_no_label_but_control(screen):
    cohort = cohort_from_anndata(screen)
    hidden = replace(cohort, labels=cohort.labels[cohort.labels["gene"] == "control"])
    assert fitted(cohort)[0].equals(fitted(hidden, threads=2)[0])


@pytest.mark.parametrize("controls", [0.2, 0])
def test_log_odds_are_positive_for_effects_and_negative_otherwise(controls):
    data = simulate_screen(replace(PANEL, control_share=controls, escape_share=0), 0)
    log_odds = fitted(cohort_from_anndata(data, controls="none"))[0]
    means = log_odds.T.groupby(data.obs["true_target"]).mean().T.groupby(data.var["parent"]).mean()
    assert (means.loc[""] < 0).all()
    assert (means["simIDLE"] < 0).all()
    # Without controls, an effect that many cells share becomes part of the baseline.
    for target in DESCENDANTS if controls else ["simSOLO"]:
        assert set(means.index[means[target] > 0]) == set(DESCENDANTS[target])


def test_a_stored_model_treats_new_cells_alike_and_a_missing_gene_is_no_evidence(screen, tmp_path):
    data = read_data(Stages(Inputs(screen)), NempiSettings(method="paper"))
    save_model(data.preparation, tmp_path)
    log_odds, model = data.values, load_model(tmp_path, Preparation)
    new = screen[log_odds.columns[:1]].copy()[:, screen.var_names[:0:-1]].copy()
    again = model.log_odds.transform(model.normaliser.transform(cohort_from_anndata(new)))
    assert again.iloc[0, 0] == 0
    assert_allclose(again.iloc[1:], log_odds.iloc[1:, :1])
    new.obs["total_umis"] /= 1e4
    with pytest.raises(InputError, match="unit of the fitted cells"):
        model.normaliser.transform(cohort_from_anndata(new))


def test_missing_and_constant_values(screen):
    data = AnnData(screen.X.toarray().astype(float), screen.obs[["perturbation"]], screen.var)
    data.X[:700, 0], data.X[:, 1], data.X[:, 2] = np.nan, 0, np.nan
    log_odds = fitted(cohort_from_anndata(data))[0]
    assert np.isfinite(log_odds).all(axis=None)
    assert list(log_odds.index[:2]) == ["simE1", "simE4"]
    assert (log_odds.loc["simE1"] == 0).equals(
        pd.Series(log_odds.columns < "simCELL0701", log_odds.columns)
    )


@pytest.mark.full
def test_linnorm_agrees_with_the_r_package(shared_data, tmp_path):
    folder = shared_data / "perturbseq/linnorm_oracle"
    counts, expected = (
        pd.read_table(folder / f"{name}.tsv.gz", index_col=0) for name in ("counts", "linnorm")
    )
    cohort = cohort_from_anndata(AnnData(counts.T))
    data = read_data(Stages(Inputs(cohort)), NempiSettings(method="paper", recipe="paper"))
    save_model(data.preparation, tmp_path)
    log_odds, values = data.values, load_model(tmp_path, Preparation).normaliser.transform(cohort)
    assert_allclose(values.loc[expected.index], expected, atol=0.01, rtol=0)
    assert log_odds.to_numpy().mean() < 0


def test_linnorm_refuses_a_panel(screen):
    with pytest.raises(InputError, match=r"500 genes .* Use the default recipe"):
        fit_normaliser(cohort_from_anndata(screen), "paper")


@pytest.mark.full
def test_meaningless_labels_are_recovered_only_from_the_leaky_log_odds(shared_data):
    from sklearn.ensemble import RandomForestClassifier

    data = read_h5ad(shared_data / "perturbseq/papalexi2021.h5ad")
    data = data[data.obs["perturbation"] == "control"].copy()
    data.obs["perturbation"] = np.random.default_rng(0).choice(["control", *"ABC"], len(data))
    cohort = cohort_from_anndata(data)

    def accuracy(log_odds):
        features, labels = log_odds.T.to_numpy(), data.obs["perturbation"][log_odds.columns]
        forest = RandomForestClassifier(50, random_state=0).fit(features[::2], labels[::2])
        return forest.score(features[1::2], labels[1::2])

    # Three standard errors, for some 900 hidden cells.
    assert accuracy(fitted(cohort)[0]) == pytest.approx(1 / 3, abs=0.047)
    assert accuracy(leaky_log_odds(normalised(cohort), cohort)) > 0.9
