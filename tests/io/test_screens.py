import bz2
import gzip
import lzma

import h5py
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy.sparse import csc_matrix, csr_matrix, issparse

from pertinfer.errors import InputError
from pertinfer.io.frames import cohort_from_anndata
from pertinfer.io.screens import cell_matrices
from pertinfer.io.screens.guides import perturbation_labels
from pertinfer.results.h5ad import read_cohort, write_cohort
from tests.io.guides import guide_labels
from tests.io.screens import CELLS, COUNTS, GENES, IDS, read, save, targets, write_10x

GUIDES = ["TP53-1", "TP53-2", "MYC_sg1", "Non_Target-1"]
GUIDE_UMIS = np.array([[50, 40, 1, 0], [30, 0, 30, 30], [0, 0, 2, 90], [1, 0, 0, 0]])
GUIDE_TARGETS = {"AAAC-1": "TP53", "AAAC-10": "MYC TP53", "CCGT-1": "control"}
IDENTITY_HEADER = (
    "cell BC,guide identity,read count,UMI count,coverage,good coverage,number of cells"
)


def annotated(values=COUNTS, **obs):
    return AnnData(values, pd.DataFrame(obs, CELLS), pd.DataFrame(index=GENES))


def assert_is_the_example(cohort):
    assert cohort.assay == "single-cell"
    assert issparse(cohort.expression)
    assert (list(cohort.samples.index), list(cohort.genes)) == (CELLS, GENES)
    assert (cohort.expression.toarray() == COUNTS).all()
    assert list(cohort.samples["depth"]) == [4, 11, 15, 3]
    assert list(cohort.samples["batch"]) == ["1", "10", "1", "2"]


@pytest.mark.parametrize(
    "names",
    [
        ("matrix.mtx", "genes.tsv", "barcodes.tsv"),
        ("matrix.mtx.gz", "features.tsv.gz", "barcodes.tsv.gz"),
        ("GSM1_matrix.mtx.txt.gz", "x_genes.tsv.gz", "y.barcodes.tsv.gz"),
    ],
)
def test_10x_folders(tmp_path, names):
    write_10x(tmp_path, names, COUNTS.astype(float))
    assert_is_the_example(read(tmp_path))


def test_three_explicit_paths(tmp_path):
    matrix, features, barcodes = write_10x(tmp_path, ("a.mtx.txt", "b.txt", "c.txt"))
    assert_is_the_example(read(matrix, features=features, barcodes=barcodes))
    with pytest.raises(InputError, match="Name one file as `features`"):
        read(matrix)
    with pytest.raises(InputError, match=r"c\.txt has 4 lines, but .* 3 rows"):
        read(matrix, features=barcodes, barcodes=features)


def test_each_run_in_a_folder_keeps_its_own_gene_list(tmp_path):
    first, *_ = write_10x(tmp_path, ("A_matrix.mtx", "A_genes.tsv", "A_barcodes.tsv"))
    second, genes, _ = write_10x(tmp_path, ("B_matrix.mtx", "B_genes.tsv", "B_barcodes.tsv"))
    save(genes, "ENSG07\tX\r\nENSG08\tX\r\nENSG09\tY\r\n")
    assert_is_the_example(read(first))
    assert list(read(second).genes) == ["ENSG07", "ENSG08", "Y"]
    with pytest.raises(InputError, match="Name one file as `expression`"):
        read(tmp_path)


def write_h5(path, counts, new_layout):
    matrix, size = csc_matrix(counts.T.astype(np.int32)), counts.shape[1]
    names, ids = (GENES + GUIDES)[:size], (IDS + GUIDES)[:size]
    types = ["Gene Expression"] * 3 + ["CRISPR Guide Capture"] * 4
    new = {"name": names, "id": ids, "feature_type": types, "genome": ["GRCh38"] * size}
    texts = {f"features/{key}": value for key, value in new.items()}
    with h5py.File(path, "w") as file:
        group = file.create_group("matrix" if new_layout else "GRCh38")
        for key in ("data", "indices", "indptr", "shape"):
            group[key] = getattr(matrix, key)
        group["barcodes"] = np.array(CELLS, "S")
        for key, value in (texts if new_layout else {"genes": ids, "gene_names": names}).items():
            group[key] = np.array(value, "S")
    return path


@pytest.mark.full
def test_both_layouts_of_h5_and_guide_capture_features_become_labels(tmp_path):
    assert_is_the_example(read(write_h5(tmp_path / "old.h5", COUNTS, False)))
    cohort = read(write_h5(tmp_path / "new.h5", np.hstack([COUNTS, GUIDE_UMIS]), True))
    assert_is_the_example(cohort)
    assert targets(cohort.labels) == GUIDE_TARGETS


def test_guide_calls_collapse_to_genes_and_a_cell_without_any_is_unlabelled(tmp_path):
    write_10x(tmp_path)
    calls = "cell_barcode,feature_call\nAAAC-1,TP53-1|TP53-2\nAAAC-10,TP53-1|MYC_sg1|NTC-3\n"
    guides = save(tmp_path / "calls.csv", calls + "CCGT-1,Non_Target-1\nTTTT-1,MYC_sg1\n")
    cohort = read(tmp_path, guides=guides)
    assert targets(cohort.labels) == GUIDE_TARGETS
    assert list(cohort.is_control) == [False, False, True, False]


def test_identities_join_on_the_whole_barcode(tmp_path):
    write_10x(tmp_path)
    rows = [
        "GGTA-2,*,0,0,0,TRUE,0",
        "AAAC-10,63(mod)_pBA580,9,3,3,True,1",
        "TTTT-1,XBP1_pBA578,9,3,3,TRUE,1",
        "AAAC-1,ERN1_pBA574,9,3,3,TRUE,1",
    ]
    guides = save(tmp_path / "identities.csv.gz", "\n".join([IDENTITY_HEADER, *rows]))
    cohort = read(tmp_path, guides=guides)
    assert targets(cohort.labels) == {"AAAC-1": "ERN1", "AAAC-10": "control"}
    for subset, cells in (
        ({"gem_group": 1}, ["AAAC-1", "CCGT-1"]),
        (["gem_group=10", "gem_group=2"], ["AAAC-10", "GGTA-2"]),
        ({"gem_group": [1, 10], "good_coverage": True}, ["AAAC-1", "AAAC-10"]),
    ):
        assert list(read(tmp_path, guides=guides, subset=subset).samples.index) == cells
    write_cohort(cohort, tmp_path / "cohort.h5ad")
    assert_is_the_example(read_cohort(tmp_path / "cohort.h5ad"))


def test_doubtful_identities_give_no_label(tmp_path):
    write_10x(tmp_path)
    rows = [
        "AAAC-1,ERN1_pBA574,9,3,3,FALSE,1",
        "AAAC-10,63(mod)_pBA580,9,3,3,TRUE,2",
        "CCGT-1,ERN1_pBA574,9,3,3,TRUE,2",
    ]
    guides = save(tmp_path / "identities.csv", "\n".join([IDENTITY_HEADER, *rows]))
    assert targets(read(tmp_path, guides=guides).labels) == {"CCGT-1": "ERN1"}
    save(guides, guides.read_text().replace("FALSE", "maybe"))
    with pytest.raises(InputError, match=r"'good coverage' has 'maybe'.*'AAAC-1'"):
        read(tmp_path, guides=guides)


@pytest.mark.parametrize(
    ("guide", "expected"),
    [
        ("ATF6_PERK_IRE1_pMJ158", "ATF6 EIF2AK3 ERN1"),
        ("PERK_only_pMJ146", "EIF2AK3"),
        ("3x_neg_ctrl_pMJ144-2", "control"),
        ("Gal4-4(mod)_pBA582", "control"),
        ("NTg7", "control"),
        ("*", None),
        ("multiplet", None),
        ("STAT2g2", "STAT2"),
        ("sgTP53_1", "TP53"),
        ("NKX2-1", "NKX2-1"),
        ("NKX2-1-3", "NKX2-1"),
        ("NT5E-1", "NT5E"),
        ("Atg5", "Atg5"),
    ],
)
def test_guide_names(guide, expected):
    labels = guide_labels(pd.Series({"cell": guide}), {"NKX2-1", "NKX2"})
    assert targets(labels).get("cell") == expected


def test_perturbation_names():
    expected = {
        **{"KLF1+ctrl": "KLF1", "ctrl": "control", "KLF1+SET": "KLF1 SET", "SET_KLF1": "KLF1 SET"},
        **{"ZAP70_1": "ZAP70", "ZAP70_2": "ZAP70", "TP53_1": "TP53", "ERN1_pBA574": "ERN1"},
        **{name: name for name in ("A_1", "NA", "HLA-A+", "CTRL", "NKX2-1", "NKX2-5")},
        "KLF1_NegCtrl0": "KLF1",
    }
    names = pd.Series([*expected, "*", None], [*expected, "star", "missing"])
    assert targets(perturbation_labels(names, {"TP53", "CTRL"})) == expected


def test_h5ad_gives_labels_depth_and_batch(tmp_path):
    data = annotated(
        csc_matrix(COUNTS, dtype=np.float32),
        perturbation=["A+B", "control", None, "A"],
        ncounts=[40, 50, 60, 0],
        replicate=list("xxyy"),
    )
    data.write_h5ad(tmp_path / "a.h5ad")
    cohort = read(tmp_path / "a.h5ad")
    assert targets(cohort.labels) == {"AAAC-1": "A B", "AAAC-10": "control"}
    assert cohort.samples[["depth", "batch"]].values.tolist() == [[40, "x"], [50, "x"], [60, "y"]]
    labels = save(tmp_path / "labels.tsv", "cell\tgene\nCCGT-1\tA_1\n")
    samples = save(tmp_path / "samples.tsv", "cell\tBatch\nCCGT-1\tz\n")
    cohort = read(tmp_path / "a.h5ad", labels=labels, samples=samples)
    assert targets(cohort.labels) == {"CCGT-1": "A_1"}
    assert cohort.samples.at["CCGT-1", "batch"] == "z"


def test_the_assay_can_be_declared(tmp_path):
    data = annotated(perturbation=["A", "control", None, "B"])
    data.write_h5ad(tmp_path / "a.h5ad")
    bulk = read(tmp_path / "a.h5ad", assay="bulk")
    assert bulk.assay == "bulk"
    assert (bulk.expression == COUNTS).all()
    assert targets(bulk.labels) == {"AAAC-1": "A", "AAAC-10": "control", "GGTA-2": "B"}
    data.to_df().T.to_csv(tmp_path / "a.csv")
    assert read(tmp_path / "a.csv").assay == "bulk"
    assert_is_the_example(read(tmp_path / "a.csv", assay="single-cell"))


@pytest.mark.parametrize("assay", ["bulk", "single-cell"])
def test_anndata_in_memory_is_not_changed(assay):
    data = annotated(csr_matrix(np.log2(COUNTS + 1), dtype=np.float32), perturbation=list("AABB"))
    before = data.copy()
    labels = pd.DataFrame({"sample": ["GGTA-2"], "gene": ["C"]})
    cohort = cohort_from_anndata(data, labels, assay, "log-counts")
    assert (csr_matrix(cohort.expression).toarray() == COUNTS).all()
    assert targets(cohort.labels) == {"GGTA-2": "C"}
    assert (data.X != before.X).nnz == 0
    assert data.obs.equals(before.obs)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("matrix.mtx", lambda text: text[:-12], "truncated"),
        ("matrix.mtx", lambda text: text.replace("1 1 1\n", "1 1 x\n"), "Line 4"),
        ("matrix.mtx", lambda text: text.replace("1 1 1\n", "9 1 1\n"), "Line 4"),
        ("matrix.mtx", lambda text: text.replace("1 1 1\n", "1 1 -1\n"), "scale"),
        ("matrix.mtx", lambda text: "", "is empty"),
        ("matrix.mtx", lambda text: "version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (
            "barcodes.tsv",
            lambda text: text.replace("-10", "-1"),
            "duplicate cell or sample names: 'AAAC-1'",
        ),
        ("barcodes.tsv", lambda text: "x\n" + text, "without headers"),
    ],
)
def test_damaged_10x_files(tmp_path, name, change, message):
    write_10x(tmp_path)
    save(tmp_path / name, change((tmp_path / name).read_text()))
    with pytest.raises(InputError, match=message):
        read(tmp_path)


@pytest.mark.parametrize(
    ("ending", "compress"),
    [(".bz2", bz2.compress), (".xz", lzma.compress), ("", gzip.compress), (".gz", bytes)],
)
def test_10x_files_are_decompressed_by_their_content(tmp_path, ending, compress):
    files = write_10x(tmp_path)
    plain = read(tmp_path)
    for path in files:
        path.write_bytes(compress(path.read_bytes()))
        path.rename(f"{path}{ending}")
    assert (read(tmp_path).expression != plain.expression).nnz == 0


def test_truncated_binary_files(tmp_path):
    matrix, *_ = write_10x(tmp_path, ("m.mtx.txt.gz", "genes.tsv", "barcodes.tsv"))
    annotated().write_h5ad(tmp_path / "a.h5ad")
    for path in (matrix, tmp_path / "a.h5ad"):
        path.write_bytes(path.read_bytes()[:-20])
        with pytest.raises(InputError, match=r"is truncated(,| or) damaged"):
            read(path)


def test_bad_settings(tmp_path, monkeypatch):
    write_10x(tmp_path)
    strangers = save(tmp_path / "calls.csv", "cell_barcode,feature_call\nAAAC,TP53-1\n")
    for sources, message in (
        ({"guides": strangers}, "shares no sample .* 'AAAC', they have 'AAAC-1'"),
        ({"guides": strangers, "assay": "bulk"}, "takes no 'guides'"),
        ({"mutations": strangers}, "takes no 'mutations'"),
        ({"subset": {"lane": 1}}, "Choose from: 'gem_group'"),
        ({"subset": {"gem_group": 3}}, "holds '1', '10', '2'"),
        ({"subset": ["gem_group"]}, "COLUMN=VALUE"),
    ):
        with pytest.raises(InputError, match=message):
            read(tmp_path, **sources)
    with pytest.raises(InputError, match=r"'ncounts' has 'many' \(1 of 4 cells, as for 'AAAC-10'"):
        cohort_from_anndata(annotated(ncounts=["1", "many", "3", "4"]))
    monkeypatch.setattr(cell_matrices, "MAX_ENTRIES", 5)
    with pytest.raises(InputError, match="more than 5 entries"):
        read(tmp_path)


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_guides_are_no_genes_in_a_feature_list_saved_another_way(tmp_path, delimiter):
    _, features, _ = write_10x(tmp_path, counts=np.hstack([COUNTS, GUIDE_UMIS]))
    rows = [(*pair, "gene expression") for pair in zip(IDS, GENES, strict=True)]
    rows += [(guide, guide, '"CRISPR guide capture"') for guide in GUIDES]
    save(features, "".join(delimiter.join(row) + "\r\n" for row in rows))
    cohort = read(tmp_path)
    assert_is_the_example(cohort)
    assert targets(cohort.labels) == GUIDE_TARGETS


def test_a_target_beside_a_control_guide_is_no_control():
    guides = pd.Series(["KLF1_NegCtrl0__KLF1_NegCtrl0", "AHR_KLF1", "NegCtrl0_NegCtrl1"], [*"abc"])
    found = targets(guide_labels(guides, {"KLF1", "AHR"}))
    assert found == {"a": "KLF1", "b": "AHR KLF1", "c": "control"}


def test_ctrl_is_the_control_where_there_is_no_other():
    labels = perturbation_labels(pd.Series({"a": "CTRL", "b": "TP53"}), {"TP53", "CTRL"})
    assert targets(labels) == {"a": "control", "b": "TP53"}
