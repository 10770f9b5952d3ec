import pytest

from pertinfer.data.pathway import Interaction, assemble_pathway
from pertinfer.errors import InputError
from pertinfer.io.pathways.gene_sets import read_gmt
from pertinfer.papers.nempi.gene_networks import pathway_network, read_links


def test_a_gmt_file_gives_sets_without_descriptions(tmp_path):
    (tmp_path / "a.gmt").write_text("one set\tabout\tA\tB\t\r\n\ntwo\t\tNA\n")
    assert read_gmt(tmp_path / "a.gmt") == {"one set": {"A", "B"}, "two": {"NA"}}


@pytest.mark.parametrize("second", ["two about A B", "one\tagain\tC"])
def test_a_bad_gmt_line_is_named(tmp_path, second):
    (tmp_path / "a.gmt").write_text(f"one\tabout\tA\n{second}\n")
    with pytest.raises(InputError, match="line 2"):
        read_gmt(tmp_path / "a.gmt")


def test_links_go_both_ways(tmp_path):
    (tmp_path / "links.tsv").write_text("source\ttarget\tscore\nA\tB\t900\nB\tA\t900\nB\tC\t700\n")
    assert sorted(read_links(tmp_path / "links.tsv").sum(axis=1)) == ["AB", "BA", "BC", "CB"]


def test_a_complex_stands_for_its_genes():
    kinds = [("pair", "complex"), ("kin", "family"), ("death", "abstract")]
    edges = [("A", "kin", "member>"), ("kin", "pair", "component>"), ("B", "pair", "component>")]
    edges += [("pair", "C", "-t>"), ("D", "kin", "-a|"), ("C", "death", "-ap>")]
    pathway = assemble_pathway("test", kinds, [Interaction(*edge) for edge in edges])
    assert pathway_network([pathway]).sum(axis=1).tolist() == ["AC", "BC", "DA"]
