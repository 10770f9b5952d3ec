import numpy as np
import pandas as pd
import pytest

from pertinfer.errors import InputError
from pertinfer.io.genes.symbols import read_symbol_table
from pertinfer.io.tumours.reading import TumourFiles, read_tumours

PLAIN = "gene,a,b,c\nX,1,2,3\nY,40,50,60\n"
MAF = "Hugo_Symbol\tTumor_Sample_Barcode\tVariant_Classification"
HGNC = "symbol\talias_symbol\tprev_symbol\nMET\t\t\nSLTM\tMET|Z\t\nKMT2D\tZ\tMLL2\nKMT2B\tMLL2\t\n"


@pytest.fixture
def read(write):
    """Read a cohort from texts; whatever holds a line break becomes a file."""

    def as_path(name, value):
        if isinstance(value, list):
            return [as_path(f"{name}{number}", item) for number, item in enumerate(value)]
        return write(name, value) if isinstance(value, str) and "\n" in value else value

    def read_cohort(expression=PLAIN, **others):
        given = {"expression": expression, **others}
        return read_tumours(TumourFiles(**{k: as_path(k, v) for k, v in given.items()}), "test")

    return read_cohort


def pairs(cohort):
    return set(zip(cohort.labels["sample"], cohort.labels["gene"], strict=True))


def noted(cohort, words):
    return sum(note.number for note in cohort.notes if words in note.detail)


def test_summary_rows_are_not_genes(read):
    cohort = read(PLAIN + "__no_feature,9,9,9\nN_unmapped,9,9,9\nTotal,9,9,9\n")
    assert cohort.expression.sum(axis=1).tolist() == [41, 52, 63]
    assert noted(cohort, "summary rows") == 3


@pytest.mark.parametrize(
    "barcode",
    ["TCGA-AA-0001", "TCGA-AA-0001-01", "TCGA.AA.0001.01B", "TCGA-AA-0001-01A-11D-A41F-09"],
)
def test_barcodes_join_by_sample_and_normals_inherit_nothing(read, barcode):
    cohort = read(
        "gene,TCGA.AA.0001.01A,TCGA-AA-0001-11A,TCGA-AA-0001-06A\nX,1,2,3\n",
        mutations=[f"{MAF}\nTP53\t{barcode}\tMissense_Mutation\n"],
        copy_number=f"gene,{barcode}\nX,-1\n",
    )
    assert pairs(cohort) == {("TCGA-AA-0001-01", "TP53"), ("TCGA-AA-0001-11", "control")}
    np.testing.assert_equal(cohort.measurements["copy_number"].to_numpy(), [[-1, np.nan]])
    assert noted(cohort, "not primary") == 1


@pytest.mark.parametrize(
    "other",
    [
        {"labels": "sample,gene\nz,X\n"},
        {"mutations": [f"{MAF}\nX\tz\tSilent\n"]},
        {"copy_number": "gene,z\nX,-1\n"},
        {"methylation": "gene,z\nX,0.5\n"},
        {"clinical": ["sample,age\nz,1\n"]},
    ],
)
def test_no_shared_sample_shows_both_sides(read, other):
    with pytest.raises(InputError, match=r"shares no sample.*'z'.*'a'.*transposed"):
        read(**other)


@pytest.mark.parametrize("columns", ["-01A,{0}-01B\nX,1,2", "-01B,{0}-01A\nX,2,1"])
def test_the_first_aliquot_is_kept_in_any_order(read, columns):
    cohort = read(("gene,{0}" + columns).format("TCGA-AA-0001"))
    assert cohort.expression.tolist() == [[1]]
    assert noted(cohort, "further aliquots") == 1


def test_samples_in_rows_are_turned(read):
    cohort = read("id,X,Y\nTCGA-AA-0001-01,1,2\n")
    assert (list(cohort.genes), cohort.expression.tolist()) == (["X", "Y"], [[1, 2]])


def test_sequenced_without_a_mutation_differs_from_not_sequenced(read):
    maf = f"#version 2\n{MAF}\tAllele\nX\ta\tFrame_Shift_Del\tT\nX\tb\tSilent\tT\nY\tb\tIntron\tT\n"
    assert pairs(read(mutations=[maf])) == {("a", "X"), ("b", "none")}


@pytest.mark.parametrize(
    ("rows", "message"), [("", "no calls below the header"), ("\ta\tSilent\n", "names a gene")]
)
def test_a_maf_that_says_nothing_is_refused(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(mutations=[f"{MAF}\n{rows}"])


def test_callers_are_counted_per_gene_and_sample(read):
    rows = "X\ta\tNonsense_Mutation\tmuse\nX\ta\tSplice_Site\tpindel*\nX\tb\tSplice_Site\tmuse\n"
    maf = f"{MAF}\tcallers\n{rows}"
    assert pairs(read(mutations=[maf], min_callers=2)) == {("a", "X"), ("b", "none")}
    with pytest.raises(InputError, match="3 callers must agree, but there are only 2"):
        read(mutations=[maf], min_callers=3)


def test_the_papers_rule_needs_all_files_and_no_silent_call(read):
    common = "sample,gene,effect\na,X,missense_variant\na,Y,intron_variant\nb,X,stop_gained\n"
    tables = [common + "c,X,stop_gained\n"] * 3 + [common + "a,X,synonymous_variant\n"]
    assert pairs(read(mutations=tables, mutation_rule="paper")) == {("a", "Y"), ("b", "X")}
    assert pairs(read(mutations=tables)) == {("a", "X"), ("b", "X"), ("c", "X")}


def test_log_counts_are_restored_and_refused_as_counts(read):
    counts = np.array([[0, 2, 5], [11, 900, 123456]])
    text = pd.DataFrame(np.log2(counts + 1), ["X", "Y"], list("abc")).to_csv()
    cohort = read(text, scale="log-counts")
    assert (cohort.scale, cohort.expression.T.tolist()) == ("counts", counts.tolist())
    for scale in ("counts", "linear", None):
        with pytest.raises(InputError, match=r"look like log2\(count \+ 1\)"):
            read(text, scale=scale)


@pytest.mark.parametrize(
    ("row", "scale", "message"),
    [
        ("0.5,900.25", None, "look like a linear"),
        ("0.5,900.25", "log", "look like a linear"),
        ("-1.5,3", "linear", "look like logarithms"),
        ("0.5,3.3", "log-counts", "look like logarithms"),
        ("0,900", "log", "look like counts"),
        ("0,900", "tpm", "Choose one of"),
    ],
)
def test_a_wrong_scale_is_refused(read, row, scale, message):
    with pytest.raises(InputError, match=message):
        read(f"gene,a,b\nX,{row}\n", scale=scale)


@pytest.mark.parametrize(
    ("row", "kind", "wrong"),
    [
        ("-1,0,2", "calls", "absolute"),
        ("0,0,2", "calls", "absolute"),
        ("2,2,7", "absolute", "log-ratio"),
        ("2,2,1", "absolute", "calls"),
        ("-0.4,0,1.2", "log-ratio", "calls"),
    ],
)
def test_copy_number_kinds_are_never_confused(read, row, kind, wrong):
    text = f"gene,a,b,c\nX,{row}\n"
    assert read(copy_number=text).copy_number_kind == kind
    with pytest.raises(InputError, match=f"look like {kind}"):
        read(copy_number=text, copy_number_kind=wrong)


def test_an_open_copy_number_kind_must_be_declared(read):
    with pytest.raises(InputError, match="calls or absolute"):
        read(copy_number="gene,a,b,c\nX,1,1,2\n")


def test_opposite_calls_are_not_averaged(read):
    cohort = read(copy_number="gene,a,b,c\nX,-2,0,-1\nX,2,1,-2\n")
    np.testing.assert_equal(cohort.measurements["copy_number"].to_numpy(), [[np.nan, 1, -2]])
    assert noted(cohort, "both gain and loss") == 1


def test_discrete_matrices_are_checked(read):
    text = "gene,a,b\nX,1,1\nY,0,1\n"
    cohort = read(text, copy_number=text, discrete=True)
    assert (cohort.scale, cohort.copy_number_kind) == ("log", "calls")
    with pytest.raises(InputError, match="row 'X', column 'b': 2 is not -1, 0 or 1"):
        read(discrete=True)


def test_gene_names_are_mapped_and_counted(read):
    cohort = read(
        "gene,a\nENSG01.7,1\nENSG02.1,2\nTP53|7157,3\n1-Mar,4\nMLL2,5\nENSG03,6\n",
        gene_map="#id\tgene\nENSG01.2\tMET\nENSG02.1\tMET\n",
        symbols=HGNC,
        labels="sample,gene\na,MLL2\n",
    )
    assert list(cohort.genes) == ["MET", "TP53", "MARCH1", "KMT2D", "ENSG03"]
    assert cohort.expression.tolist() == [[3, 3, 4, 5, 6]]
    assert (noted(cohort, "ids mapped"), pairs(cohort)) == (2, {("a", "KMT2D")})


def test_too_few_matched_genes_are_an_error(read):
    with pytest.raises(InputError, match="gene map lacks 1 of 1 ids"):
        read("gene,a\nENSG09.1,1\n", gene_map="id,gene\nENSG01,MET\n")
    with pytest.raises(InputError, match="only 0 of the 2 rows"):
        read(symbols=HGNC)


def test_an_approved_symbol_beats_an_alias(write, read):
    symbols = read_symbol_table(write("hgnc", HGNC))
    assert symbols.current(["MET", "MLL2", "Z", "other"]) == ["MET", "KMT2D", "Z", "other"]
    assert list(read("gene,a\nMLL2,1\nKMT2D,2\n", symbols=HGNC).genes) == ["MLL2", "KMT2D"]


def test_probes_become_the_median_of_their_gene(read):
    betas = "id,a,b\ncg00000001,0,NA\ncg00000002,0.25,0.5\ncg00000003,1,1\ncg00000004,1,1\n"
    probes = "id\tgene\ncg00000001\tX;Y\ncg00000002\tX\ncg00000003\tX,Z\ncg00000004\t.\n"
    methylation = read(methylation=betas, probe_map=probes).measurements["methylation"]
    np.testing.assert_equal(methylation.to_numpy(), [[0.25, 0.75, np.nan]])
    with pytest.raises(InputError, match="Give a probe map"):
        read(methylation=betas)
    with pytest.raises(InputError, match="not betas"):
        read(methylation="gene,a\nX,-3\n")


def test_tables_join_by_sample_or_patient(read):
    cohort = read(
        "gene,TCGA-AA-0001-01,TCGA-AA-0001-11\nX,1,2\n",
        clinical=[
            "bcr_patient_barcode,age,depth,arm\nTCGA-AA-0001,50,deep,A\nTCGA-AA-0001,50,,B\n"
        ],
        samples="Sample,Batch,Depth\nTCGA-AA-0001-01A,01,2.5\n",
    )
    assert cohort.samples["age"].tolist() == [50, 50]
    assert cohort.samples["arm"].isna().all()
    assert cohort.samples.iloc[0][["batch", "depth"]].tolist() == ["01", 2.5]
    with pytest.raises(InputError, match=r"'depth' has 'deep' .* as for 'a'"):
        read(samples="sample,depth\na,deep\n")


def test_a_gdc_folder_is_named_by_its_sheet(write, read, tmp_path):
    star = "# model\ngene_id\tgene_name\tunstranded\nN_unmapped\t\t9\n"
    write("gdc/1/t.rna_seq.augmented_star_gene_counts.tsv", star + "E1\tX\t1\nE2\tY\t2\n")
    normal = write("gdc/2/n.rna_seq.augmented_star_gene_counts.tsv", star + "E2\tY\t4\nE1\tX\t3\n")
    write("gdc/3/m.maf", f"#version\n{MAF}\n")
    sheet = (
        "File Name\tSample ID\tTissue Type\nm.maf.gz\tblood, t\tNormal, Tumor\n"
        f"t{normal.name[1:]}\tt\tTumor\n{normal.name}\tn\tNormal\n"
    )
    files = {"expression": tmp_path / "gdc", "mutations": [tmp_path / "gdc"], "sample_sheet": sheet}
    cohort = read(**files)
    assert pd.DataFrame(cohort.expression, cohort.samples.index, cohort.genes).to_dict() == {
        "X": {"t": 1, "n": 3},
        "Y": {"t": 2, "n": 4},
    }
    assert pairs(cohort) == {("t", "none"), ("n", "control")}
    normal.write_text(star + "E2\tY\t4\n")
    with pytest.raises(InputError, match="other genes"):
        read(**files)
    normal.unlink()
    with pytest.raises(InputError, match="Finish the download"):
        read(**files)


def test_a_cbioportal_study_supplies_its_files(write, read, tmp_path):
    genes = "Hugo_Symbol\tEntrez_Gene_Id\ta\tb\n"
    probes = "ENTITY_STABLE_ID\tNAME\tDESCRIPTION\ta\ncg00000001\tX\tBody\t0.5\n"
    profiles = [
        ("MRNA_EXPRESSION", "Z-SCORE", genes + "X\t1\t-3\t3\n"),
        ("MRNA_EXPRESSION", "CONTINUOUS", genes + "X\t1\t-0.5\t99.5\n\t7\t1\t2\n"),
        ("COPY_NUMBER_ALTERATION", "DISCRETE", genes + "X\t1\t1\t1\n"),
        ("MUTATION_EXTENDED", "MAF", f"{MAF}\nX\ta\tMissense_Mutation\n"),
        ("METHYLATION", "LIMIT-VALUE", probes),
        ("CLINICAL", "PATIENT_ATTRIBUTES", "#Patient\tAge\nPATIENT_ID\tAGE\np\t61\n"),
        ("CLINICAL", "SAMPLE_ATTRIBUTES", "PATIENT_ID\tSAMPLE_ID\np\ta\np\tb\n"),
    ]
    for number, (alteration, datatype, text) in enumerate(profiles):
        write(f"study/data_{number}.txt", text)
        meta = f"genetic_alteration_type: {alteration}\ndatatype: {datatype}\n"
        write(f"study/meta_{number}.txt", f"{meta}data_filename: data_{number}.txt")
    write("study/case_lists/cases_sequenced.txt", "case_list_ids: a\tb")
    cohort = read(tmp_path / "study", scale="linear")
    assert (list(cohort.genes), cohort.expression.tolist()) == (["X", "7"], [[0, 1], [99.5, 2]])
    assert pairs(cohort) == {("a", "X"), ("b", "none")}
    assert (cohort.copy_number_kind, cohort.measurements["methylation"].loc["X", "a"]) == (
        "calls",
        0.5,
    )
    assert cohort.samples["AGE"].tolist() == [61, 61]


def test_log_counts_are_restored_where_xena_averaged_aliquots(read):
    counts = np.random.default_rng(0).integers(12, size=(50, 10)).astype(float)
    counts[:, 0] += 1 / 3
    text = pd.DataFrame(np.log2(counts + 1)).add_prefix("s").add_prefix("G", axis=0).to_csv()
    assert (counts.round() == read(text, scale="log-counts").expression.T).all()
    with pytest.raises(InputError, match=r"look like log2\(count \+ 1\)"):
        read(text, scale="counts")


def test_logarithms_near_zero_are_not_counts(read):
    with pytest.raises(InputError, match="look like logarithms"):
        read("gene,a,b,c\nX,0.01,0.02,0.03\nY,0.04,7.3,9.1\n", scale="log-counts")


def test_start_and_end_are_samples_unless_they_follow_a_chromosome(read):
    assert list(read("gene,Start,End,a\nX,1,2,3\n").samples.index) == ["Start", "End", "a"]
    assert list(read("Geneid,Chr,Start,End,Strand,a\nX,1,1,2,+,3\n").samples.index) == ["a"]


def test_a_depth_with_a_thousands_point_is_refused(read):
    with pytest.raises(InputError, match=r"'depth' has '12\.000', which may hold"):
        read(samples="sample;depth\na;12.000\nb;900\n")


@pytest.mark.parametrize("header", [",Geneid,a\n1,X", "symbol,entrez,a\nX,7157"])
def test_row_numbers_and_entrez_ids_are_neither_genes_nor_samples(read, header):
    cohort = read(f"{header},5\n")
    assert (list(cohort.genes), list(cohort.samples.index)) == (["X"], ["a"])


def test_a_matrix_of_unmatched_ids_shows_both_sides(read):
    with pytest.raises(InputError, match=r"shares no gene.*'ENSG01'.*'X'"):
        read(copy_number="gene,a,b\nENSG01,-1,0\n")
