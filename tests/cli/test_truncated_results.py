"""A truncated result is named in a message, and is never read in part. All data are simulated."""

import numpy as np
import pandas as pd
import pytest

from pertinfer.errors import InputError
from pertinfer.io.frames import cohort_from_anndata
from pertinfer.report.api import load_result
from pertinfer.results import matrices
from pertinfer.results.files import files_below
from pertinfer.results.h5ad import read_cohort, write_cohort
from pertinfer.studies.simulate_screen import ScreenDesign, simulate_screen
from tests.cli.commands import PATHWAY_FILES, pertinfer, shift

KINDS = ("nempi", "large", "screen", "activity", "paradigm", "shift")
ALWAYS_READ = (".json", ".npz", ".parquet")


@pytest.fixture(scope="module")
def cells():
    return simulate_screen(ScreenDesign(cells=300, other_genes=20), 0)


@pytest.fixture(scope="module")
def results(tumours, tumour_files, cells, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    cells.write_h5ad(folder / "s.h5ad")
    given = {name: tumour_files[name] for name in ("expression", "mutations")}
    genes = tumours.expression.index[:60]
    regulons = pd.DataFrame({"source": np.repeat(["A", "B", "C"], 20), "target": genes})
    regulons.to_csv(folder / "regulons.csv", index=False)
    pertinfer("nempi", **given, genes="simKIN,simGUARD", folds=2, out=folder / "nempi")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matrices, "is_large", lambda *_: True)
        pertinfer("nempi", **given, genes="simKIN,simGUARD", folds=0, out=folder / "large")
    pertinfer("screen", expression=folder / "s.h5ad", out=folder / "screen")
    pertinfer("activity", **given, regulons=folder / "regulons.csv", out=folder / "activity")
    pertinfer("paradigm", **given, pathways=PATHWAY_FILES[0], nulls=20, out=folder / "paradigm")
    shift(tumour_files, folder / "shift", genes="simKIN")
    return folder


def each_truncated(files):
    """Each file in turn: empty, cut anywhere, and cut at the end of a line."""
    random = np.random.default_rng(0)
    for file in files:
        whole = file.read_bytes()
        for end in (0, random.integers(len(whole) - 1), whole[:-2].rfind(b"\n") + 1):
            file.write_bytes(whole[:end])
            yield file
        file.write_bytes(whole)


def content(result, folder):
    result.save(folder)
    return {file: file.read_bytes() for file in files_below(folder) if file.suffix == ".tsv"}


@pytest.mark.parametrize("kind", KINDS)
def test_a_folder_is_refused_or_loads_as_it_was(results, kind, tmp_path):
    folder, refused = results / kind, set()
    right = content(load_result(folder), tmp_path)
    for file in each_truncated(files_below(folder)):
        try:
            assert content(load_result(folder), tmp_path) == right, file
        except InputError as error:
            assert str(file) in str(error)  # noqa: PT017
            refused.add(file)
    assert refused > {file for file in files_below(folder) if file.suffix in ALWAYS_READ}


@pytest.mark.parametrize("kind", ["nempi", "activity", "paradigm"])
def test_commands_name_the_file(results, kind, tumours, tumour_files, tmp_path):
    folder, sample = results / kind, tumours.expression.columns[0]
    for file in each_truncated([folder / "run.json", *files_below(folder / "model")]):
        with pytest.raises(InputError, match=file.name):
            pertinfer("report", folder, out=tmp_path / "report.html")
        with pytest.raises(InputError, match=file.name):
            pertinfer("predict", folder, tumour_files["expression"], out=tmp_path / "new")
        if kind != "nempi":
            with pytest.raises(InputError, match=file.name):
                pertinfer("explain", folder, sample=sample, entity="A")


def test_a_cohort(cells, tmp_path):
    write_cohort(cohort_from_anndata(cells), tmp_path / "cohort.h5ad")
    for file in each_truncated([tmp_path / "cohort.h5ad"]):
        with pytest.raises(InputError, match=r"cohort\.h5ad is truncated"):
            read_cohort(file)
