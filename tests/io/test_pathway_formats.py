import gzip
import zipfile

import pytest

from pertinfer.errors import InputError
from pertinfer.io.pathways import coverage, read_pathways

OMNIPATH = (
    "source,target,source_genesymbol,target_genesymbol,is_directed,is_stimulation,is_inhibition,"
    "consensus_stimulation,consensus_inhibition,sources\n"
)
BIOPAX = """<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
 xmlns:bp="http://www.biopax.org/release/biopax-level3.owl#">{}</rdf:RDF>"""


def read(tmp_path, text, name="p.txt"):
    (tmp_path / name).write_text(text)
    (pathway,) = read_pathways(tmp_path / name)
    return pathway


def edges(pathway):
    return {f"{source} {symbol} {target}" for source, target, symbol in pathway.interactions}


def specimen(shared_data, name):
    return read_pathways(shared_data / "pathways/formats" / name)[0]


@pytest.mark.parametrize(
    "text",
    [
        "A\t1\tB\nA\t1\tC\nB\t-1\tC\n",
        "A activates B C\nB inhibits C\n",
        "A,B,+1\nA,C,+1\nB,C,-1\n",
        "source\tinteraction\ttarget\nA\t1\tB\nA\t1.0\tC\nB\t-1\tC\n",
        "Target;Sign;Source;weight\nB;+;A;0,5\nC;Stimulation;A;1\nC;-;B;1\n",
        "A\tB\t-a>\nA\tC\t-a>\nB\tC\t-a|\n",
    ],
)
def test_dialects_of_one_network_agree(tmp_path, text):
    assert edges(read(tmp_path, text)) == {"A -a> B", "A -a> C", "B -a| C"}


def test_a_gene_named_like_a_column_is_no_header(tmp_path):
    assert edges(read(tmp_path, "TF activates TFRC\n")) == {"TF -a> TFRC"}


def test_a_sign_column_makes_an_extended_sif_usable(tmp_path):
    text = (
        "PARTICIPANT_A\tINTERACTION_TYPE\tPARTICIPANT_B\tsign\n"
        "A\tcontrols-expression-of\tB\t-1\nB\tcontrols-state-change-of\tC\t1\n"
        "A\tin-complex-with\tC\t\n\nPARTICIPANT\tPARTICIPANT_TYPE\nA\tProteinReference\n"
    )
    pathway = read(tmp_path, text)
    assert edges(pathway) == {"A -t| B", "B -a> C"}
    assert pathway.irregularities == ("skipped, unsigned (1): 'A to C'",)


def test_unsigned_edges_are_skipped_and_counted(tmp_path, caplog):
    pathway = read(tmp_path, "A\tpp\tB\nA\tcontrols-expression-of\tC\nA\trepresses\tD\n")
    assert edges(pathway) == {"A -t| D"}
    assert "unsigned (2)" in pathway.irregularities[0]
    assert "unsigned (2)" in caplog.text


@pytest.mark.parametrize("column", ["weight", "mor"])
def test_collectri_is_transcriptional(tmp_path, column):
    pathway = read(tmp_path, f"source,target,{column}\nMYC,TERT,1\nAP1,JUN,-1\nMYC,MYC,-1\n")
    assert edges(pathway) == {"MYC -t> TERT", "AP1 -t| JUN", "MYC -t| MYC"}
    assert pathway.entities["AP1"] == "complex"


def test_omnipath_signs_complexes_and_regulons(tmp_path):
    rows = [
        "P1,P2,A,B,1,1,0,1,0,SIGNOR",
        "P1,P3,A,C,True,True,True,False,True,SIGNOR",
        "COMPLEX:P1_P2,P4,A_B,D,1,1,0,1,0,CollecTRI;TRRUST_CollecTRI",
        "P2,P3,B,C,1,1,1,1,1,SIGNOR",
        "P2,P4,B,D,1,0,0,0,0,SIGNOR",
        "P3,P4,C,D,0,1,0,0,0,SIGNOR",
    ]
    pathway = read(tmp_path, OMNIPATH + "\n".join(rows))
    parts = {"A component> A_B", "B component> A_B"}
    assert edges(pathway) == {"A -a> B", "A -a| C", "A_B -t> D", *parts}
    assert sum(note.startswith("skipped") for note in pathway.irregularities) == 3


def test_signor_gives_a_pathway_per_id(tmp_path):
    (tmp_path / "s.csv").write_text(
        "PATHWAY_ID,ENTITYA,TYPEA,ENTITYB,TYPEB,EFFECT,MECHANISM\n"
        "one,A,protein,A/B,complex,form complex,binding\n"
        "one,A/B,complex,C,protein,down-regulates quantity by repression,\n"
        "two,C,protein,D,protein,up-regulates,transcriptional regulation\n"
        "two,D,protein,C,protein,down-regulates quantity by destabilization,ubiquitination\n"
        "three,C,protein,D,protein,unknown,binding\n"
    )
    assert {one.name: edges(one) for one in read_pathways(tmp_path / "s.csv")} == {
        "one": {"A component> A/B", "A/B -t| C"},
        "two": {"C -t> D", "D -a| C"},
    }


def element(kind, label, **properties):
    body = "".join(
        f'<bp:{key} rdf:resource="{value}"/>' if "#" in value else f"<bp:{key}>{value}</bp:{key}>"
        for key, value in {"displayName": label, **properties}.items()
    )
    return f'<bp:{kind} rdf:ID="{label}">{body}</bp:{kind}>'


def test_biopax_controls_keep_their_sign_and_kind(tmp_path):
    elements = [
        *(element("Protein", name) for name in ("TP53", "MDM2", "ATM", "BCL2", "CDKN2A", "X1")),
        element("Protein", "p-p53", name="UniProt:P04637 TP53"),
        element("Dna", "gene"),
        element("TemplateReaction", "t", product="#BCL2"),
        element(
            "TemplateReactionRegulation",
            "r",
            controller="#TP53",
            controlled="#t",
            controlType="INHIBITION",
        ),
        element("BiochemicalReaction", "e", left="#gene", right="#MDM2"),
        element("Control", "ce", controller="#TP53", controlled="#e", controlType="ACTIVATION"),
        element("BiochemicalReaction", "p", left="#TP53", right="#p-p53"),
        element("Catalysis", "cp", controller="#ATM", controlled="#p"),
        element("Degradation", "d", left="#TP53"),
        element("Catalysis", "cd", controller="#MDM2", controlled="#d"),
        element(
            "Modulation", "m", controller="#CDKN2A", controlled="#cd", controlType="INHIBITION"
        ),
        element("Control", "u", controller="#X1", controlled="#p"),
    ]
    pathway = read(tmp_path, BIOPAX.format("".join(elements)))
    transcription = {"TP53 -t| BCL2", "TP53 -t> MDM2"}
    assert edges(pathway) == {"ATM -a> TP53", "MDM2 -a| TP53", "CDKN2A -a> TP53", *transcription}
    assert "unsigned (1)" in pathway.irregularities[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<?xml version="1.0"?>\n<pathway name="path:hsa04115"/>', "KGML"),
        ("<!DOCTYPE html><html></html>", "web page"),
        (BIOPAX.format("")[:-4], "not complete XML"),
        (BIOPAX.format(element("Nonsense", "a")), "not valid BioPAX"),
        ("source,target,weight\nA,B,0.9\n", "scores"),
        ("A activates B\nB inhibited_by C\n", "names the regulator last"),
        ("A\t1\tB\nB\t(1)\tC\n", r"'\(1\)' .* cannot be read as a sign"),
        ("A\tB\t0.9\n", "scores such as 0.9"),
        ("source,target\nA,B\n", "no column 'sign'"),
        ("A\tB\nB\tC\n", "two cells"),
        ("source,target,is_stimulation,is_inhibition\nP04637,Q00987,1,0\n", "genesymbols=1"),
        ("protein,A\nprotein,B\nA,B,-a>\n", "separated by tabs"),
        ("", "empty"),
    ],
)
def test_unusable_files_name_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_a_zip_of_mixed_formats_is_a_collection_with_coverage(tmp_path):
    path = tmp_path / "all.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("all/a.sif.gz", gzip.compress(b"OLD\t1\tB\n"))
        archive.writestr("all/pid_1_pathway.tab", "protein\tC\n")
        archive.writestr("all/names.tab", "id\tname\n1\tNa&#239;ve R&reg\n")
        archive.writestr("all/README.txt", "Two pathways.")
        archive.writestr("__MACOSX/all/._a.sif.gz", "")
    (tmp_path / "hgnc.tsv").write_text("symbol\tprev_symbol\nNEW\tOLD\n")
    pathways = read_pathways(path, tmp_path / "hgnc.tsv")
    assert [one.title for one in pathways] == ["", "Naïve R&reg"]
    assert coverage(pathways, ["NEW", "C"]).to_numpy().tolist() == [
        ["a", "B", "B", False],
        ["a", "OLD", "NEW", True],
        ["pid_1", "C", "C", True],
    ]
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("all/b.sif", "A\tpp\tB\n")
    with pytest.raises(InputError, match=r"all\.zip/all/b\.sif has no signed"):
        read_pathways(path)


def test_real_edge_tables(shared_data):
    omnipath = specimen(shared_data, "omnipath_signed_first500.tsv")
    assert len(omnipath.interactions) == 500
    assert "CALM3 -a| TRPC1" in edges(omnipath)
    signor = specimen(shared_data, "signor_luminal_breast_cancer.tsv")
    assert {"AKT -ap> Proliferation", "FGFR1 -a> FRS2", "MDM2 -a| TP53"} <= edges(signor)
    assert (signor.entities["AKT"], signor.entities["mTORC1"]) == ("family", "complex")
    assert signor.title == "Luminal Breast Cancer"


def test_real_biopax(shared_data):
    assert "MAPK14 -a> TP53" in edges(specimen(shared_data, "pid_ar_tp53.owl"))
    cascade = specimen(shared_data, "reactome_raf_map_kinase_cascade.owl")
    assert {"RAF1", "KRAS", "MAP2K1", "MAPK1", "MAPK3"} <= set(cascade.proteins)
    bmp = specimen(shared_data, "reactome_signaling_by_bmp.owl")
    assert "SMAD6 member> I-SMAD (family)" in edges(bmp)
    assert len(bmp.proteins) == 23


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("pathwaycommons_v8_extended.sif", r"unsigned \(29\)"),
        ("wikipathways_WP2828_bladder_cancer.gpml", "GPML"),
        ("wikipathways_WP2864_notch3_apoptosis.gpml", "GPML"),
    ],
)
def test_real_files_without_signed_edges_are_refused(shared_data, name, cause):
    with pytest.raises(InputError, match=cause):
        specimen(shared_data, name)
