import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy.sparse import coo_matrix

from pertinfer.data.inputs import Inputs
from pertinfer.errors import InputError
from pertinfer.io.frames import cohort_from_anndata
from pertinfer.io.screens.guide_files import read_calls
from pertinfer.preprocess.stages import Stages
from tests.io.guides import guide_labels
from tests.io.screens import market, read, save, targets, write_10x


@pytest.fixture
def formats(shared_data):
    return shared_data / "perturbseq/formats"


def test_cell_ranger_features_and_barcodes(formats, tmp_path):
    (features,), (barcodes,) = (
        formats.glob(f"*/*_{kind}.tsv.gz") for kind in ("features", "barcodes")
    )
    names = pd.read_table(features, header=None)[1]
    guides = pd.Index(names).get_indexer_for(["SNP-8-2", "CD55-W87X-2", "NTC-GV2-15"])
    rows, columns = [*range(11_765), 0, 1, 2], [*[0] * 11_765, *guides]
    counts = coo_matrix((np.full(len(rows), 20), (rows, columns)), (11_765, len(names)))
    cohort = read(save(tmp_path / "m.mtx", market(counts)), features=features, barcodes=barcodes)
    assert cohort.expression.shape == (11_765, 36_601)
    assert cohort.genes.is_unique
    assert (cohort.samples["depth"] == 20).all()
    assert list(targets(cohort.labels).values()) == ["SNP-8", "CD55", "control"]


def test_cell_ranger_guide_calls(formats):
    path = formats / "cellranger/protospacer_calls_per_cell.head.csv"
    guides = read_calls(path, pd.read_csv(path, index_col=0).index, []).cells
    labels = targets(guide_labels(guides["guide"], ()))
    assert len(labels) == 15
    assert set(labels.values()) == {"control", "RAB1A"}
    assert labels["AACGGGTCACGCATAT-1"] == "RAB1A"


def with_identities(formats, folder, run, **sources):
    (guides,) = formats.glob(f"adamson_geo/*_{run}_cell_identities.head.csv")
    cells = list(pd.read_csv(guides)["cell BC"][::-1])
    write_10x(folder, counts=np.ones((len(cells), 3), int), cells=cells)
    return read(folder, guides=guides, **sources)


def test_adamson_identity_tables(formats, tmp_path):
    pilot = with_identities(formats, tmp_path, "10X001")
    assert targets(pilot.labels)["GTGTCAGATCGTTT-1"] == "control"
    assert targets(pilot.labels)["CTACTCCTCTCCAC-1"] == "EP300"
    assert "treatment" not in pilot.samples
    untreated = with_identities(formats, tmp_path, "10X005", subset={"treatment": "DMSO"})
    assert untreated.samples.index.str.endswith("-3").all()
    assert targets(untreated.labels)["ACGGTATGCTTAGG-3"] == "EIF2AK3 ERN1"
    assert targets(untreated.labels)["ACGAACACGTGCTA-3"] == "ATF6 EIF2AK3 ERN1"


def test_every_adamson_guide(formats):
    table = pd.read_table(formats / "adamson_geo/guide_identity_counts.tsv")
    labels = guide_labels(table["guide_identity"], ()).rename(columns={"sample": "row"})
    labels = labels.join(table, on="row")
    is_control = labels["gene"] == "control"
    assert list(labels[is_control].groupby("sample")["n_cells"].sum()) == [1769, 3388, 7629]
    assert list(labels[~is_control].groupby("sample")["gene"].nunique()) == [7, 11, 90]
    assert "*" not in set(labels["guide_identity"])


def test_scperturb_columns(formats):
    obs = pd.read_csv(formats / "scperturb/seurat_metadata.csv", index_col=0)
    cohort = cohort_from_anndata(AnnData(np.ones((len(obs), 2)), obs))
    cells = cohort.labels["gene"].value_counts()
    assert (len(cells), cells["ZAP70"], cells["control"], cells.sum()) == (21, 400, 200, 7500)
    assert list(cohort.samples["depth"]) == list(obs["ncounts"])


def test_gears_needs_a_scale_and_then_agrees_with_its_counts(formats):
    with pytest.raises(InputError, match="set the scale to 'log'"):
        read(formats / "gears/adamson_mini.h5ad")
    logs = read(formats / "gears/adamson_mini.h5ad", scale="log")
    counts = read(formats.parent / "adamson2016_main_mini.h5ad")
    assert logs.labels.equals(counts.labels)
    assert logs.genes.equals(counts.genes)
    log_odds = [Stages(Inputs(cohort)).log_odds()[0].stack() for cohort in (logs, counts)]
    assert log_odds[0].corr(log_odds[1]) > 0.6


def test_one_study_of_perturbench(formats):
    cohort = read(formats / "perturbench/devel.h5ad", scale="log", subset={"dataset": "norman19"})
    assert len(cohort.samples) == 3375
    assert cohort.labels.equals(read(formats.parent / "norman2019.h5ad").labels)
