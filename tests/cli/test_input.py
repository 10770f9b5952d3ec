"""What the commands make of ids, AnnData files and transposed matrices."""

import json

import pandas as pd
import pytest
from anndata import AnnData

from pertinfer.errors import InputError
from pertinfer.results.tables import read_table
from tests.cli.commands import pertinfer, shift
from tests.paths import SIMULATED_PATHWAYS


def ipa(out, pathways=SIMULATED_PATHWAYS, **options):
    pertinfer("paradigm", pathways=pathways, nulls=0, out=out, **options)
    return read_table(out / "ipa.tsv", ["pathway", "entity"])


@pytest.fixture(scope="module")
def expected(tumour_files, tmp_path_factory):
    return ipa(tmp_path_factory.mktemp("plain"), expression=tumour_files["expression"])


@pytest.fixture
def ids(tumours, tmp_path):
    """Writes the expression under Ensembl ids, and their map."""
    ids = pd.Series({gene: f"ENSG{n:011}.1" for n, gene in enumerate(tumours.expression.index)})
    tumours.expression.rename(index=ids).to_csv(tmp_path / "ids.csv")
    ids.rename("id").rename_axis("gene").to_csv(tmp_path / "map.tsv", sep="\t")
    return ids


@pytest.fixture
def default_map(ids, tmp_path, monkeypatch):
    monkeypatch.setenv("PERTINFER_GENE_MAP", str(tmp_path / "map.tsv"))
    monkeypatch.setenv("PERTINFER_DOWNLOADS", str(tmp_path / "cache"))


def test_ids_get_the_default_map_which_is_recorded(default_map, expected, tmp_path):
    pd.testing.assert_frame_equal(ipa(tmp_path / "out", expression=tmp_path / "ids.csv"), expected)
    record = json.loads((tmp_path / "out/run.json").read_text())
    assert record["settings"]["gene_map"] in record["inputs"]


def test_shift_renames_its_genes_as_the_data(default_map, ids, tumour_files, tmp_path):
    files = tumour_files | {"expression": tmp_path / "ids.csv"}
    shift(files, tmp_path / "out", genes=ids["simGUARD"])
    assert read_table(tmp_path / "out/shift.tsv", ["gene"])["call"].to_dict() == {
        "simGUARD": "loss"
    }


def test_only_pathways_of_symbols_need_the_map(ids, tumour_files, tmp_path):
    expression = tmp_path / "ids.csv"
    with pytest.raises(InputError, match="give a local copy as `--gene-map`"):
        ipa(tmp_path / "a", expression=expression)
    pathway = tmp_path / "ids_pathway.tab"
    pathway.write_text("protein\t{0}\nprotein\t{1}\n{0}\t{1}\t-t>\n".format(*ids))
    assert len(ipa(tmp_path / "b", pathway, expression=expression)) == 2
    options = {"mutations": tumour_files["mutations"], "genes": "simKIN,simGUARD"}
    pertinfer("nempi", expression=expression, **options, method="paper", out=tmp_path / "c")
    assert len(read_table(tmp_path / "c/gamma.tsv")) == 2


def test_paradigm_reads_anndata_as_bulk(tumours, expected, tmp_path):
    AnnData(tumours.expression.T).write_h5ad(tmp_path / "bulk.h5ad")
    found = ipa(tmp_path / "out", expression=tmp_path / "bulk.h5ad")
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("others", [[], ["labels"], ["copy_number"]])
def test_a_transposed_matrix_is_named_as_the_cause(tumours, tumour_files, tmp_path, others):
    tumours.expression.T.to_csv(tmp_path / "turned.csv")
    files = {name: tumour_files[name] for name in others}
    with pytest.raises(InputError, match=r"no matrix is transposed|put genes in the rows"):
        ipa(tmp_path / "out", expression=tmp_path / "turned.csv", **files)
