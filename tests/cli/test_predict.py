import numpy as np
import pytest

from pertinfer.errors import InputError
from pertinfer.results.tables import read_table, write_table
from pertinfer.studies.simulate import simulate
from tests.cli.commands import pertinfer
from tests.paths import SIMULATED_PATHWAYS


@pytest.mark.parametrize("method", ["posterior", "paper"])
def test_a_new_tumour_alone_is_scored_as_among_others(method, tumour_files, tumours, tmp_path):
    files = {name: tumour_files[name] for name in ("expression", "mutations", "labels")}
    pertinfer(
        "nempi", **files, genes="simKIN,simGUARD", method=method, folds=0, out=tmp_path / "fit"
    )
    write_table(tumours.expression.iloc[::-1, :1], tmp_path / "one.tsv")
    pertinfer("predict", tmp_path / "fit", tmp_path / "one.tsv", out=tmp_path / "one")
    pertinfer("predict", tmp_path / "fit", expression=files["expression"], out=tmp_path / "all")
    for name in ("gamma.tsv", "omega.tsv"):
        one, every = (read_table(tmp_path / run / name, ["gene"]) for run in ("one", "all"))
        np.testing.assert_allclose(one, every[one.columns], atol=1e-5)
        assert every.loc["simGUARD"].std() > 0.05


def test_a_model_of_log_odds_predicts_from_log_odds_only(tmp_path):
    data, file = simulate(4, sigma=1), tmp_path / "log_odds.tsv"
    write_table(data.log_odds.rename_axis("gene"), file)
    write_table(data.labels, tmp_path / "labels.tsv")
    pertinfer("nempi", log_odds=file, labels=tmp_path / "labels.tsv", folds=0, out=tmp_path / "fit")
    pertinfer("predict", tmp_path / "fit", log_odds=file, out=tmp_path / "new")
    fitted, new = (read_table(tmp_path / run / "omega.tsv", ["gene"]) for run in ("fit", "new"))
    assert (fitted - new).abs().mean(axis=None) < 0.05
    with pytest.raises(InputError, match="Give the new samples as log odds"):
        pertinfer("predict", tmp_path / "fit", expression=file, out=tmp_path / "new")
    with pytest.raises(InputError, match="expression alone"):
        pertinfer("predict", tmp_path / "fit", file, copy_number=file, out=tmp_path / "new")
    with pytest.raises(InputError, match="would be lost"):
        pertinfer("predict", tmp_path / "fit", file, out=tmp_path / "fit")


def test_paradigms_model_gives_the_ipas_of_its_own_cohort_back(tumour_files, tmp_path):
    files = {name: tumour_files[name] for name in ("expression", "copy_number")}
    pertinfer("paradigm", pathways=SIMULATED_PATHWAYS, **files, nulls=0, out=tmp_path / "fit")
    pertinfer("predict", tmp_path / "fit", **files, out=tmp_path / "new")
    assert (tmp_path / "new/ipa.tsv").read_text() == (tmp_path / "fit/ipa.tsv").read_text()
