"""Released files of TCGA and CPTAC run through the command as they are."""

import pandas as pd
import pytest

from pertinfer.errors import InputError
from pertinfer.io.tumours.calls import read_calls
from pertinfer.io.tumours.gdc import read_sample_sheet
from pertinfer.results.tables import read_table
from tests.cli.commands import pertinfer

pytestmark = pytest.mark.full


@pytest.fixture
def activity(shared_data, tmp_path):
    def run(**options):
        regulons = shared_data / "activity/collectri.tsv.gz"
        pertinfer("activity", regulons=regulons, out=tmp_path / "out", **options)
        return read_table(tmp_path / "out/associations.tsv", ["variable", "activity"])

    return run


def test_lusc_counts_with_a_vial_twice_and_then_one_star_file(shared_data, activity, tmp_path):
    tcga = shared_data / "tcga"
    found = activity(
        expression=tcga / "lusc/expr_htseq_counts.tsv.gz",
        gene_map=tcga / "reference/gencode_v22.probemap.tsv.gz",
        mutations=tcga / "lusc/mutations_firehose.maf.tsv.gz",
        genes="NFE2L2",
    ).loc["NFE2L2", "NFE2L2"]
    assert (found["samples"], found["cases"]) == (178, 27)
    assert found["effect"] > 0
    (star,) = tcga.glob("formats/gdc/*.augmented_star_gene_counts.tsv.gz")
    # That sample is total RNA of a mucinous tumour, without a squamous one's KRT5 and TP63.
    with pytest.raises(InputError, match="is unlike that of the fitted samples"):
        pertinfer("predict", tmp_path / "out", expression=star, out=tmp_path / "new")
    rows = pd.read_table(star, comment="#", index_col=0)
    lung = pd.read_table(tcga / "lusc/expr_htseq_counts.tsv.gz", index_col=0, usecols=[0, 1])
    counts = lung.iloc[:, 0].rename(lambda name: name.partition(".")[0])
    rows["unstranded"] = counts.reindex(rows.index.str.partition(".").get_level_values(0)).values
    rows.dropna(subset="unstranded").astype({"unstranded": int}).to_csv(
        star := tmp_path / star.name, sep="\t"
    )
    pertinfer("predict", tmp_path / "out", expression=star, out=tmp_path / "new")
    scores = (tmp_path / "new/regulators.tsv").read_text().splitlines()
    assert scores[0].split("\t")[1:] == [star.name.partition(".")[0]]
    with pytest.raises(InputError, match="predict"):
        activity(expression=star)


def test_cptac_colon_has_its_classes_from_protein_changes(shared_data, activity):
    found = activity(
        expression=shared_data / "cptac/colon_expr_log2.tsv.gz",
        scale="log",
        mutations=shared_data / "cptac/colon_mutations.tsv.gz",
        genes="TP53,APC:truncating",
    )
    assert found["cases"].groupby("variable").max().to_dict() == {"TP53": 56, "APC:truncating": 80}


def test_every_released_table_of_calls_and_sample_sheet_is_understood(shared_data):
    patterns = ("**/*.maf*", "*/*_snv.tsv.gz", "**/data_mutations.txt")
    paths = [path for pattern in patterns for path in (shared_data / "tcga").glob(pattern)]
    assert len(paths) >= 15
    for path in paths:
        assert (read_calls(path).rows["class"] != "").mean() > 0.99, path
    sheets = list(shared_data.glob("tcga/formats/gdc/gdc_sample_sheet*"))
    assert [len(read_sample_sheet(path)) for path in sheets] == [20, 20]
