"""Real TCGA files, against the counts that come with them."""

import shutil

import pytest

from pertinfer.errors import InputError
from pertinfer.io.genes.symbols import read_gene_map
from pertinfer.io.tables.matrix import read_matrix
from pertinfer.io.tumours import gdc
from pertinfer.io.tumours.calls import read_calls
from pertinfer.io.tumours.reading import TumourFiles, read_tumours

DRIVERS = ["CBFB", "CDKN1B", "GATA3", "GPS2", "MAP2K4", "NCOR1", "PTPRD", "TBX3"]


@pytest.fixture
def tcga(shared_data):
    return shared_data / "tcga"


@pytest.mark.parametrize(
    ("name", "shape", "kind"),
    [
        ("firehose/all_thresholded.by_genes.ACC_corner.txt", (24, 22), "calls"),
        ("firehose/all_thresholded.by_genes.GBM_10genes.txt", (10, 577), "calls"),
        ("firehose/all_data_by_genes.GBM_10genes.txt", (10, 577), "log-ratio"),
        ("cbioportal/data_cna.importer_test_fixture.txt", (8, 788), "calls"),
    ],
)
def test_copy_number_specimens(tcga, name, shape, kind):
    path = tcga / "formats" / name
    assert read_matrix(path).shape == shape
    cohort = read_tumours(TumourFiles(path, scale="log", copy_number=path), "")
    assert cohort.copy_number_kind == kind


@pytest.mark.parametrize(
    ("pattern", "calls", "has_callers"),
    [
        ("gdc/242b*", 141, True),
        ("gdc/3d14*", 10, True),
        ("gdc/TCGA-43*", 669, True),
        ("gdc", 820, True),
        ("pancanatlas/mc3_rows.maf", 10, True),
        ("cbioportal/data_mutations.txt", 102, None),
    ],
)
def test_mutation_specimens(tcga, pattern, calls, has_callers):
    rows = read_calls(next((tcga / "formats").glob(pattern))).rows
    assert len(rows) == calls
    assert not has_callers or (rows["callers"] != "").all()


def test_per_sample_specimens(tcga):
    formats = tcga / "formats"
    star = gdc.read_sample_counts(formats / "gdc/star_gene_counts.gdc_test_fixture.tsv.gz")
    assert (len(star), star["TSPAN6"]) == (100, 429)
    rsem = read_tumours(TumourFiles(formats / "firehose", scale="linear"), "")
    assert "A1BG" in rsem.genes
    htseq = read_tumours(TumourFiles(formats / "gdc/bulk_download"), "")
    assert htseq.expression.shape == (2, 60_483)
    assert 5761 in htseq.expression[:, 0]


def test_sample_sheet_specimens(tcga):
    old = gdc.read_sample_sheet(tcga / "formats/gdc/gdc_sample_sheet.old_columns.tsv")
    assert old["219459d7-3dfd-406e-a357-239ee4ef7558.vcf"][:2] == ("TCGA-CC-5258-01A", False)
    new = gdc.read_sample_sheet(tcga / "formats/gdc/gdc_sample_sheet.new_columns.tsv")
    assert ("C3L-03744-31", True) in [entry[:2] for entry in new.values()]


def test_cbioportal_specimens(tcga, tmp_path, write):
    source = tcga / "formats/cbioportal"
    for path in (*source.glob("meta_*"), source / "data_mutations.txt"):
        shutil.copyfile(path, tmp_path / path.name)
    expression = tmp_path / "data_mrna_seq_v2_rsem.txt"
    shutil.copyfile(source / "data_mrna_seq_v2_rsem.lfs_pointer.txt", expression)
    shutil.copyfile(source / "data_cna.importer_test_fixture.txt", tmp_path / "data_cna.txt")
    files = TumourFiles(tmp_path, clinical=[source / "data_clinical_patient.txt"])
    with pytest.raises(InputError, match="Git LFS pointer"):
        read_tumours(files, "")
    expression.write_text("gene,TCGA-A1-A0SB-01,TCGA-VD-A8KA-01\nX,1,2\n")
    write("data_methylation_hm450.txt", "gene,TCGA-A1-A0SB-01\nX,0.5\n")
    cohort = read_tumours(files, "")
    assert "SF3B1" in set(cohort.labels["gene"])
    assert cohort.samples["SEX"].iloc[0] == "Female"
    assert (cohort.measurements["copy_number"].shape, cohort.measurements["methylation"].shape) == (
        (8, 2),
        (1, 2),
    )


def complete_labels(cohort):
    """The labels of samples that also have copy number."""
    measured = cohort.measurements["copy_number"].columns[
        cohort.measurements["copy_number"].notna().any()
    ]
    return cohort.labels[cohort.labels["sample"].isin(measured)]


@pytest.mark.full
def test_brca_joins_to_the_stated_counts(tcga):
    brca = tcga / "brca"
    files = TumourFiles(
        brca / "expr_counts_1354genes.tsv.gz",
        mutations=sorted(brca.glob("*_snv.tsv.gz")),
        mutation_rule="paper",
        copy_number=brca / "Gistic2_CopyNumber_Gistic2_all_data_by_genes.gz",
        clinical=[brca / "BRCA_clinicalMatrix.tsv.gz", brca / "clinical_cdr.tsv.gz"],
    )
    cohort = read_tumours(files, "BRCA")
    assert ((~cohort.is_control).sum(), cohort.is_control.sum()) == (1052, 113)
    assert complete_labels(cohort)["sample"].nunique() == 916
    assert cohort.labels["sample"][cohort.labels["gene"].isin(DRIVERS)].nunique() == 105


@pytest.mark.full
def test_brca_on_a_log_scale_joins_methylation(tcga):
    expression = tcga / "brca/expr_rsem_log2p1_tumours_and_normals.tsv.gz"
    files = TumourFiles(expression, "log", methylation=tcga / "brca/meth_beta_gene_mean.tsv.gz")
    cohort = read_tumours(files, "BRCA")
    assert (len(cohort.samples), cohort.measurements["methylation"].notna().any().sum()) == (
        902,
        671,
    )
    with pytest.raises(InputError, match="look like logarithms"):
        read_tumours(TumourFiles(expression, "log-counts"), "BRCA")


@pytest.mark.full
def test_gbm_joins_to_the_stated_counts(tcga):
    files = TumourFiles(
        tcga / "gbm/expr_htseq_counts.tsv.gz",
        gene_map=tcga / "reference/gencode_v22.probemap.tsv.gz",
        symbols=tcga / "reference/hgnc_symbols.tsv.gz",
        mutations=[tcga / "gbm/mutations_mc3.maf.tsv.gz"],
        copy_number=tcga / "gbm/cn_gene_log2ratio.tsv.gz",
    )
    labels = complete_labels(read_tumours(files, "GBM"))
    assert labels["sample"].nunique() == 144
    assert labels["gene"].value_counts()[["TP53", "RB1"]].tolist() == [50, 13]


@pytest.mark.full
def test_the_real_probe_map_is_read(tcga):
    genes = read_gene_map(tcga / "reference/hm450_probe_to_gene.tsv.gz")
    assert (len(genes), genes["cg00007981"]) == (365_860, "PANX1")
