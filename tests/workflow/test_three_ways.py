"""With default settings, the command, Python and the workflow give the same tables."""

import json

import pandas as pd
import pytest
from anndata import read_h5ad

from pertinfer import activity, drivers, nempi, paradigm, screen
from tests.cli.commands import pertinfer
from tests.paths import SIMULATED_PATHWAYS

pytestmark = pytest.mark.full

GENES = ["simRTK", "simKIN", "simGUARD", "simBRAKE"]


@pytest.fixture
def cohort(default_run):
    return default_run / "results/simulated_tumours"


def given(cohort, *names):
    """The workflow's simulated files, and the same as a Python user reads them."""
    files = {name: cohort / f"simulated/{name}.tsv" for name in names}
    frames = {
        name: pd.read_table(
            path,
            index_col=None if name in ("labels", "mutations") else 0,
            float_precision="round_trip",
        )
        for name, path in files.items()
    }
    return files, frames


def assert_same_tables(workflow, folder, least):
    """Byte for byte. `observed/` holds what each was given, and is no result."""
    expected = {path.name: path.read_bytes() for path in workflow.glob("*.tsv")}
    assert least in expected
    for way in (folder / "command", folder / "python"):
        found = {path.name: path.read_bytes() for path in way.glob("*.tsv")}
        assert found.keys() == expected.keys()
        assert [name for name in expected if found[name] != expected[name]] == [], way.name
        assert json.loads((way / "run.json").read_text())["settings"]["seed"] == 1


def test_nempi_on_a_cohort(cohort, tmp_path):
    files, frames = given(cohort, "expression", "mutations", "labels")
    pertinfer("nempi", **files, genes=",".join(GENES), out=tmp_path / "command")
    result = nempi.cross_validate(**frames, genes=GENES)
    result.save(tmp_path / "python")
    assert_same_tables(cohort / "nempi", tmp_path, "out_of_fold.tsv")
    pd.testing.assert_frame_equal(nempi.fit(**frames, genes=GENES).gamma, result.gamma)


def test_nempi_on_a_screen(default_run, tmp_path):
    results = default_run / "results/simulated_screen"
    cells = results / "simulated/screen.h5ad"
    pertinfer("nempi", expression=cells, out=tmp_path / "command")
    nempi.cross_validate(expression=read_h5ad(cells)).save(tmp_path / "python")
    assert_same_tables(results / "nempi", tmp_path, "out_of_fold.tsv")


def test_paradigm(cohort, tmp_path):
    files, frames = given(cohort, "expression", "copy_number", "labels")
    pertinfer("paradigm", pathways=SIMULATED_PATHWAYS, **files, out=tmp_path / "command")
    paradigm.fit(SIMULATED_PATHWAYS, **frames).save(tmp_path / "python")
    assert_same_tables(cohort / "paradigm/simulated", tmp_path, "q_values.tsv")


def test_shift(cohort, tmp_path):
    files, frames = given(cohort, "expression", "copy_number", "labels", "mutations")
    options = {"genes": ",".join(GENES), "out": tmp_path / "command"}
    pertinfer("shift", pathways=SIMULATED_PATHWAYS, **files, **options)
    paradigm.shift(SIMULATED_PATHWAYS, **frames, genes=GENES).save(tmp_path / "python")
    assert_same_tables(cohort / "shift/simulated", tmp_path, "shift.tsv")


def priors_in(folder):
    return {name: folder / f"{name}.tsv" for name in ("regulons", "footprints")}


def test_activity(cohort, tmp_path):
    files, frames = given(cohort, "expression", "copy_number", "labels", "mutations", "clinical")
    priors = priors_in(cohort / "simulated/tumour_priors")
    pertinfer("activity", **files, **priors, genes=",".join(GENES), out=tmp_path / "command")
    activity.fit(**frames, **priors, genes=GENES).save(tmp_path / "python")
    assert_same_tables(cohort / "activity", tmp_path, "associations.tsv")


def test_shift_on_activities(cohort, tmp_path):
    files, frames = given(cohort, "expression", "copy_number", "labels", "mutations")
    regulons = cohort / "simulated/tumour_priors/regulons.tsv"
    options = {"regulons": regulons, "genes": ",".join(GENES), "out": tmp_path / "command"}
    pertinfer("shift", pathways=SIMULATED_PATHWAYS, **files, **options)
    result = paradigm.shift(SIMULATED_PATHWAYS, **frames, regulons=regulons, genes=GENES)
    result.save(tmp_path / "python")
    assert_same_tables(cohort / "shift/regulons", tmp_path, "shift.tsv")


def test_drivers(cohort, tmp_path):
    files, frames = given(cohort, "expression", "copy_number", "labels", "mutations", "clinical")
    priors = {"regulons": cohort / "simulated/tumour_priors/regulons.tsv"}
    priors["pathways"] = SIMULATED_PATHWAYS
    pertinfer("drivers", **files, **priors, genes=",".join(GENES), out=tmp_path / "command")
    drivers.fit(**frames, **priors, genes=GENES).save(tmp_path / "python")
    assert_same_tables(cohort / "drivers", tmp_path, "variants.tsv")


def test_screen(default_run, tmp_path):
    results = default_run / "results/simulated_screen"
    cells, priors = (
        results / "simulated/screen.h5ad",
        priors_in(results / "simulated/screen_priors"),
    )
    pertinfer("screen", expression=cells, **priors, out=tmp_path / "command")
    screen.fit(read_h5ad(cells), **priors).save(tmp_path / "python")
    assert_same_tables(results / "screen", tmp_path, "activities.tsv")
    expected = pd.read_parquet(results / "screen/effects.parquet")
    for way in ("command", "python"):
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / way / "effects.parquet"), expected)
