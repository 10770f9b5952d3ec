"""Mutation calls, panels and label tables as labs write them. `data/` holds simulated files."""

import shutil
from pathlib import Path

import pytest

from pertinfer.errors import InputError
from pertinfer.results.tables import read_table
from tests.cli.commands import pertinfer, shift

DATA = Path(__file__).parent / "data"
COUNTS = DATA / "annovar_synonymous/counts.tsv"
SAMPLES = [f"T{number:02}" for number in range(48)]
GENES = "TP53,KRAS,KEAP1"
EVEN = {"TP53": 12, "KRAS": 12, "KEAP1": 12, "none": 12}


def observed(out, weight=1):
    labels = read_table(out / "observed/labels.tsv")
    return labels["gene"][labels["weight"] == weight].value_counts().to_dict()


@pytest.fixture
def fit(tmp_path):
    """Run `nempi` on a table whose rows are dealt out to the samples in turn, in place of `@`."""

    def run(header, rows, genes=GENES, option="mutations", **options):
        lines = [rows[at % len(rows)].replace("@", name) for at, name in enumerate(SAMPLES)]
        (path := tmp_path / "table.txt").write_text("\n".join([header, *lines]).replace("~", "\t"))
        options = {"folds": 0, option: path} | options
        pertinfer("nempi", expression=COUNTS, genes=genes, out=tmp_path / "out", **options)
        return observed(tmp_path / "out")

    return run


@pytest.mark.parametrize(
    ("folder", "said"),
    [
        ("annovar_synonymous", "leave their gene unknown in their sample: 3 with 'NA'"),
        ("maf_rejected_calls", "12 of 48 calls were dropped: 12 calls that fail FILTER"),
        ("xena_no_mutation_rows", ""),
    ],
)
def test_only_real_mutations_count(folder, said, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(shutil.copytree(DATA / folder, tmp_path / folder))
    pertinfer(*Path("command.txt").read_text().split()[1:])
    assert observed(Path("out")) == EVEN
    assert said in caplog.text if said else "dropped" not in caplog.text


# A header, then calls of TP53 p.R175H, a truncated KRAS, a spliced KEAP1 and one that is void.
LAYOUTS = {
    "vcf2maf": (
        "#version 2.4\nHugo_Symbol~Variant_Classification~Tumor_Sample_Barcode~HGVSp_Short~FILTER",
        "TP53~Missense_Mutation~@~p.R175H~wga",
        "KRAS~Frame_Shift_Del~@~p.K5Nfs*2~native_wga_mix,nonpreferredpair",
        "KEAP1~Splice_Site~@~p.X213_splice~.",
        "TP53~Missense_Mutation~@~p.R175H~oxog,wga",
    ),
    "vep": (
        "## VEP\n#Uploaded_variation~Gene~Consequence~IND~SYMBOL~HGVSp",
        "v1~ENSG01~missense_variant,splice_region_variant~@~TP53~ENSP01.4:p.Arg175His",
        "v2~ENSG02~stop_gained~@~KRAS~ENSP02.1:p.Gln61Ter",
        "v3~ENSG03~splice_donor_variant~@~KEAP1~-",
        "v4~ENSG01~synonymous_variant~@~TP53~ENSP01.4:p.Thr125%3D",
    ),
    "funcotator": (
        "## Funcotator\nHugo_Symbol~Variant_Classification~Tumor_Sample_Barcode~Protein_Change",
        "TP53~MISSENSE~@~p.R175H",
        "KRAS~NONSENSE~@~p.Q61*",
        "KEAP1~SPLICE_SITE~@~",
        "TP53~FIVE_PRIME_UTR~@~",
    ),
    "cosmic": (
        "Gene name~Sample name~Mutation AA~Mutation Description",
        "TP53_ENST00000269305~@~p.R175H~Substitution - Missense",
        "KRAS~@~p.K5fs*2~Deletion - Frameshift",
        "KEAP1~@~p.?~Substitution - Nonsense",
        "TP53~@~p.T125=~Substitution - coding silent",
    ),
    "depmap": (
        "Tumor_Sample_Barcode,HugoSymbol,VariantInfo,ProteinChange,ModelID",
        "LINE_@,TP53,missense_variant,p.R175H,@",
        "LINE_@,KRAS,frameshift_variant&splice_region_variant,p.K5NfsTer2,@",
        "LINE_@,KEAP1,splice_acceptor_variant,,@",
        "LINE_@,TP53,intron_variant,,@",
    ),
    "annovar": (
        "Func.refGene~Gene.refGene~ExonicFunc.refGene~AAChange.refGene~Sample",
        "exonic~TP53~nonsynonymous SNV~TP53:NM_1:exon1:c.G128A:p.R43H,TP53:NM_2:exon5:p.R175H~@",
        "exonic~KRAS~stopgain~KRAS:NM_3:exon3:c.C181T:p.Q61X~@",
        "splicing~KEAP1~.~.~@",
        "intergenic~TP53;KRAS~.~.~@",
    ),
    "snpeff": (
        "sample~ANN[*].GENE~ANN[*].EFFECT~ANN[*].HGVS_P",
        "@~TP53~missense_variant~p.Arg175His",
        "@~KRAS~STOP_GAINED~p.Gln61*",
        "@~KEAP1~splice_donor_variant&intron_variant~",
        "@~TP53~5_prime_UTR_premature_start_codon_gain_variant~",
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_annotators_give_classes_and_protein_changes(fit, layout):
    header, *rows = LAYOUTS[layout]
    names = ["TP53:p.R175H", "KRAS:truncating", "KEAP1:truncating"]
    assert fit(header, rows, ",".join(names)) == dict.fromkeys([*names, "none"], 12)


MAF = "Hugo_Symbol~Variant_Classification~Tumor_Sample_Barcode~HGVSp_Short"
CALLS = ["TP53~Missense~@~p.R175H", "TP53~Nonsense~@~p.R213*", "KRAS~Missense~@~p.G12D"]
CALLS += ["NRAS~Missense~@~p.G12V", "KEAP1~Silent~@~", "KEAP1~Silent~@~"]


@pytest.mark.parametrize("method", ["posterior", "paper"])
def test_other_mutants_of_a_gene_are_no_wild_types(fit, tmp_path, method):
    options = {"method": method, "folds": 2}
    found = fit(MAF, CALLS, "TP53:p.R175,RAS=KRAS|NRAS", **options)
    assert (found["TP53:p.R175"], found["RAS"]) == (8, 16)
    assert observed(tmp_path / "out", weight=0) == {"TP53:p.R175": 8}
    chance = read_table(tmp_path / "out/accuracy.tsv", ["gene"])["chance"]
    assert chance.to_dict() == pytest.approx({"RAS": 16 / 48, "TP53:p.R175": 8 / 40}, abs=1e-3)
    pertinfer("report", tmp_path / "out", out=tmp_path / "report.html")


@pytest.mark.parametrize(
    ("rows", "genes", "message"),
    [
        (["TP53~damaging~@~"], "TP53", "'Variant_Classification' has 'damaging'.*Missense"),
        (["TP53~NA~@~"], "TP53", "no class: 'NA'.*--labels"),
        (["TP53~Missense~@~"], "TP53:p.R175H", "HGVSp_Short"),
        (CALLS, "TP53:misense", "one of: nonsense"),
        (CALLS, "TP53=KRAS|NRAS", "Rename the group"),
        (CALLS, "RAS=", "lacks a name"),
        (CALLS, "TP53:p.R1", "no sample of the data is labelled with 'TP53:p.R1'"),
    ],
)
def test_what_is_not_understood_stops_the_run(fit, rows, genes, message):
    with pytest.raises(InputError, match=message):
        fit(MAF, rows, genes)


def test_a_gene_off_the_panel_is_unknown(tmp_path):
    study = shutil.copytree(DATA / "cbioportal_gene_panel/study", tmp_path / "study")
    options = {"expression": study, "scale": "log", "genes": GENES, "out": tmp_path / "out"}
    pertinfer("nempi", **options, folds=2)
    assert observed(tmp_path / "out", weight=0) == {"KEAP1": 24}
    accuracy = read_table(tmp_path / "out/accuracy.tsv", ["gene"])
    assert accuracy.loc["KEAP1", "chance"] == pytest.approx(accuracy.loc["KEAP1", "labelled"] / 24)
    panels = read_table(tmp_path / "out/held_fixed.tsv", ["sample"])["gene panel"]
    assert panels.value_counts().tolist() == [24, 24]
    (study / "data_gene_panel_small.txt").unlink()
    with pytest.raises(InputError, match="panels 'SMALL'"):
        pertinfer("nempi", **options)


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("sample~gene", ["@~TP53;KRAS", "@~Keap1", "@~WT", "@~wild-type"]),
        ("Sample~Genes", ["@~Tp53, KRAS", "@~KEAP1", "@~none", "@~WT\n@~NA"]),
        ("sample~TP53~KRAS~KEAP1", ["@~1~1~0", "@~0~0~1", "@~0~0~0", "@~0~0~NA"]),
        ("sample~TP53~KRAS~KEAP1", ["@~MUT~TRUE~WT", "@~WT~FALSE~MUT", *["@~WT~FALSE~WT"] * 2]),
        ("TP53~KRAS~KEAP1~sample", ["1~1~0~@", "0~0~1~@", *["0~0~0~@"] * 2]),
        ("sample~gene~status", ["@~TP53+KRAS~1", "@~KEAP1~1\n@~TP53~0", *["@~KRAS~WT"] * 2]),
    ],
)
def test_label_tables_are_read_as_meant(fit, header, rows):
    assert fit(header, rows, option="labels") == EVEN | {"none": 24}


def test_samples_that_do_not_match_are_announced_or_refused(fit, caplog):
    fit("sample~gene", ["@~TP53", "@~KRAS", "@~KEAP1", "@_rna~WT"], option="labels")
    assert "labels: 12 of 48 samples were dropped" in caplog.text
    with pytest.raises(InputError, match="36 of 48 samples are not in the data"):
        fit("sample~gene", ["@~TP53", *["@_rna~WT"] * 3], "TP53", option="labels")


def test_shift_places_classes_and_groups_in_the_pathway(tumours, tumour_files, tmp_path):
    calls = tumours.mutations.assign(Variant_Classification="Missense_Mutation")
    others = calls[calls["Hugo_Symbol"] == "simGUARD"]["Tumor_Sample_Barcode"].unique()[:5]
    calls.loc[calls["Tumor_Sample_Barcode"].isin(others), "Variant_Classification"] = "stop_gained"
    calls.to_csv(tmp_path / "c.csv")
    files = {"expression": tumour_files["expression"], "mutations": tmp_path / "c.csv"}
    genes = "simGUARD,simGUARD:missense,G=simGUARD|absent"
    shift(files, tmp_path / "out", genes=genes, figures=True)
    table = read_table(tmp_path / "out/shift.tsv", ["gene"])
    assert table["call"].tolist() == ["loss"] * 3
    assert table["wild_types"].nunique() == 1
    assert table.loc["simGUARD:missense", "mutants"] == table.loc["G", "mutants"] - 5
    assert (tmp_path / "out/figures/simGUARD%3Amissense_circlemap.png").exists()
