"""Screens in the containers that other tools write. All data are simulated."""

from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import h5py
import hdf5plugin
import numpy as np
import pandas as pd
import pytest
import zarr
from anndata import AnnData
from anndata.io import write_elem
from scipy.sparse import csc_matrix, csr_matrix

from pertinfer.bundled import workflow_folder
from pertinfer.data.inputs import Inputs
from pertinfer.errors import InputError
from pertinfer.io.frames import cohort_from_anndata
from pertinfer.io.screens.annotations import as_fitted
from pertinfer.io.screens.cell_matrices import read_cell_matrix
from pertinfer.io.screens.stores import is_in_memory
from pertinfer.workflow.datasets import Datasets
from tests.cli.test_screen_layouts import (
    CELLS,
    GENES,
    GUIDE,
    OPAQUE,
    RIGHT,
    TARGETS,
    _in_scratch,  # noqa: F401
    named,
    run,
    screen,
)

DECLARED = np.repeat([*TARGETS, "Non-Targeting"], 2)
COUNTS = np.eye(8, dtype=np.float32)[GUIDE] * 40


def stays_on_disk(name):
    with ExitStack() as files:
        return not is_in_memory(read_cell_matrix(Path(name), files=files).X)


def write_h5mu(obs=None, **modalities):
    with h5py.File("s.h5mu", "w") as file:
        file.attrs["encoding-type"] = "MuData"
        write_elem(file, "obs", pd.DataFrame(obs, CELLS))
        for name, data in modalities.items():
            write_elem(file.require_group("mod"), name, data)
    return "s.h5mu"


def guide_modality():
    """Its cells are in another order than the RNA's."""
    var = pd.DataFrame({"intended_target_name": DECLARED}, OPAQUE)
    return AnnData(COUNTS, pd.DataFrame({"total_umis": 0}, CELLS), var)[::-1].copy()


@pytest.mark.parametrize("place", ["rna", "shared", "guide obs", "guide counts", "guide calls"])
def test_mudata(place):
    rna, guides, labels, obs = screen(), guide_modality(), {"perturbation": named()}, None
    if place == "rna":
        rna, obs = screen(**labels), {"rna:perturbation": named()}
    elif place == "shared":
        obs = labels
    elif place == "guide obs":
        guides.obs["perturbation"] = named()[::-1]
    elif place == "guide calls":
        guides.layers["guide_assignment"] = csr_matrix(guides.X > 0)
    if place != "guide counts":
        guides.X = guides.X * 0.01
    assert run(write_h5mu(obs, adt=screen(), rna=rna, gdo=guides)) == RIGHT
    assert stays_on_disk("s.h5mu")


def test_a_mudata_in_python_and_a_cell_that_its_guides_lack():
    modalities = {"gene": screen(), "guide": guide_modality()[:-1]}
    data = SimpleNamespace(mod=modalities, obs=pd.DataFrame(index=CELLS))
    labels = cohort_from_anndata(data).labels.set_index("sample")["gene"]
    assert labels.to_dict() == dict(zip(CELLS[1:], named(control="control")[1:], strict=True))


def test_a_mudata_in_the_workflow_and_as_new_cells():
    rna = screen()
    rna.layers["spliced"] = rna.X
    config = {"datasets": {"s": {"expression": write_h5mu(rna=rna)}}, "downloads": {"folder": "d"}}
    assert Datasets(config, workflow_folder()).files_read_in_blocks("s") == ["s.h5mu"]
    assert as_fitted(Inputs(expression="s.h5mu"), {"layer": "spliced"}).layer == "spliced"


def test_a_mudata_whose_rna_is_not_evident_is_stopped():
    with pytest.raises(InputError, match="MuData with the modalities 'a', 'b'"):
        run(write_h5mu(a=screen(), b=screen()))


def write_cell_ranger(**compression):
    counts = csr_matrix(np.hstack([screen().X, COUNTS]).astype(np.int32))
    texts = {
        "barcodes": CELLS,
        "features/id": [*GENES, *OPAQUE],
        "features/name": [*GENES, *(f"sg{guide}" for guide in OPAQUE)],
        "features/feature_type": ["Gene Expression"] * len(GENES) + ["CRISPR Guide Capture"] * 8,
        "features/genome": [""] * counts.shape[1],
        "features/target_gene_name": [""] * len(GENES) + list(DECLARED),
    }
    with h5py.File("s.h5", "w") as file:
        for name, cells in texts.items():
            file[f"matrix/{name}"] = np.array(cells, "S")
        for name in ("data", "indices", "indptr"):
            file.create_dataset(f"matrix/{name}", data=getattr(counts, name), **compression)
        file["matrix/shape"] = counts.shape[::-1]
    return "s.h5"


@pytest.mark.parametrize("compression", [hdf5plugin.Zstd, hdf5plugin.Blosc, hdf5plugin.LZ4])
def test_compressions(compression):
    data = screen(perturbation=named())
    data.write_h5ad("s.h5ad")
    with h5py.File("s.h5ad", "a") as file:
        write_elem(file, "X", data.X, dataset_kwargs=dict(compression()))
    assert run("s.h5ad") == run(write_cell_ranger(**compression())) == RIGHT


@pytest.mark.parametrize("form", ["{}", "sg{}"])
def test_declared_targets_count_beside_a_file_of_calls(form):
    calls = {"cell_barcode": CELLS, "feature_call": [form.format(OPAQUE[at]) for at in GUIDE]}
    pd.DataFrame(calls)[:-1].to_csv("calls.csv", index=False)
    fewer = {"controls": 19, "unlabelled": 1}
    assert run(write_cell_ranger(), guides="calls.csv") == RIGHT | fewer


@pytest.mark.parametrize("form", [np.asarray, csr_matrix, csc_matrix])
def test_the_layout_of_anndata_0_7(form):
    data, labels = screen(), pd.Categorical(named())
    with h5py.File("s.h5ad", "w") as file:
        for group, key in (("/", "X"), ("raw", "X"), ("layers", "counts")):
            write_elem(file.require_group(group), key, form(data.X))
            if form is np.asarray:
                file[group][key].attrs.clear()
        for key, names in (("obs", CELLS), ("var", GENES), ("raw/var", GENES)):
            file[f"{key}/_index"] = names
            file[key].attrs.update({"encoding-type": "dataframe", "encoding-version": "0.1.0"})
            file[key].attrs.update({"_index": "_index", "column-order": ["gene"] * (key == "obs")})
        file["obs/gene"], file["obs/__categories/gene"] = labels.codes, list(labels.categories)
        file["obs/gene"].attrs["categories"] = file["obs/__categories/gene"].ref
        file["uns/note"] = "old"
    assert run("s.h5ad") == run("s.h5ad", layer="raw") == RIGHT
    assert stays_on_disk("s.h5ad")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("version", "form"), [(2, csr_matrix), (3, np.asarray)])
def test_a_zarr_store_with_any_file_truncated_is_refused_or_read_rightly(version, form):
    data, store, random = screen(perturbation=named()), Path("s.zarr"), np.random.default_rng(0)
    data.X = form(data.X)
    write_elem(zarr.open_group(store, mode="w", zarr_format=version), "/", data)
    zarr.consolidate_metadata(store)
    assert run(store) == RIGHT
    right, refused = Path("out/gamma.tsv").read_text(), set()
    for file in sorted(filter(Path.is_file, store.rglob("*"))):
        whole = file.read_bytes()
        file.write_bytes(whole[: random.integers(len(whole))])
        try:
            assert run(store) == RIGHT
            assert Path("out/gamma.tsv").read_text() == right
        except InputError as error:
            assert "s.zarr is truncated" in str(error)  # noqa: PT017
            refused.add(file)
        file.write_bytes(whole)
    assert refused >= set(filter(Path.is_file, store.rglob("*[0-9]")))
