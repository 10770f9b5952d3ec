"""Matrices and sample tables as tools and spreadsheets write them. All data are simulated."""

import gzip
import shlex
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pertinfer.errors import InputError
from pertinfer.io.tumours import TumourFiles, read_tumours
from pertinfer.preprocess import stages
from pertinfer.results.tables import read_table
from tests.cli.commands import pertinfer

DATA = Path(__file__).parent / "data"
GENES = ["TP53", "MDM2", "CDKN1A", "SEPT3", "SEPT5", "MARCH7", "MAX", *(f"G{n}" for n in range(33))]
SAMPLES = [f"é{n}" for n in range(12)]
COUNTS = pd.DataFrame(np.random.default_rng(0).poisson(200, (40, 12)), GENES, SAMPLES)
IDS = [f"ENSG{n:011}" for n in range(40)]
PLACE = {"Chr": "1", "Start": 5, "End": 9, "Strand": "+", "Length": 4}
STATISTICS = dict.fromkeys(["baseMean", "log2FoldChange", "lfcSE", "stat", "pvalue", "padj"], 0.5)


def tsv(frame, index=True):
    return frame.to_csv(sep="\t", index=index)


def before(frame=COUNTS, **columns):
    return pd.concat([pd.DataFrame(columns, frame.index), frame], axis=1)


def named(form):
    return COUNTS.set_axis([form.format(g, 7000 + n, IDS[n]) for n, g in enumerate(GENES)])


def dates(*names):
    return COUNTS.rename(index=dict(zip(GENES[3:], names, strict=False)))


def with_totals(frame):
    frame = frame.assign(Total=frame.sum(axis=1))
    return pd.concat([frame, frame.sum().to_frame("Grand Total").T])


GCT = tsv(before(id=GENES, kind="coding"), False).split("\n", 1)
LAYOUTS = {
    "totals": tsv(with_totals(COUNTS)),
    "DESeq2": tsv(before(**STATISTICS)),
    "a contrast": tsv(COUNTS.assign(KO_vs_WT_padj=0.1, KO_vs_WT_log2FoldChange=2)),
    "limma": tsv(COUNTS.assign(logFC=1, AveExpr=2, t=3, B=4, **{"adj.P.Val": 0.1})),
    "text among samples": tsv(before(COUNTS.assign(note="a kinase"), biotype="coding")),
    "symbols last": tsv(COUNTS.set_axis(IDS).assign(symbol=GENES)),
    "genes last": tsv(COUNTS.assign(Gene=GENES), False),
    "unknown heading last": tsv(COUNTS.assign(target=GENES), False),
    "numbered rows": tsv(before(No=range(40), Target=GENES), False),
    "text first": tsv(before(biotype="coding", gene=GENES), False),
    "featureCounts": "# Program:featureCounts\n" + tsv(before(Geneid=GENES, **PLACE), False),
    "tximport": tsv(before(gene_id=IDS, gene_name=GENES), False),
    "GCT 1.2": "#1.2\n40\t12\n" + tsv(before(Name=GENES, Description="na"), False),
    "GCT 1.3": f"#1.3\n40\t12\t1\t1\n{GCT[0]}\ndose\tna" + "\t10" * 12 + f"\n{GCT[1]}",
    "in rows": tsv(COUNTS.T),
    "in rows, with totals": tsv(with_totals(named("{0} ({1})").T)),
    "in rows, with Entrez": tsv(named("{0}_{1}").T),
    "in rows, with Ensembl": tsv(named("{0}_{2}").T),
    "in rows, through R": tsv(named("{0}..{1}.").T),
    "DepMap 25": tsv(before(named("{0} ({1})").T, Run="CDS-1", ModelID=SAMPLES), False),
    "RSEM names": tsv(named("{2}_{0}")),
    "months first": tsv(dates("Sep-03", "Sep-05", "Mar-07")),
    "ISO dates": tsv(dates("2024-09-03", "2024-09-05 00:00:00", "2024-03-07")),
    "dates by year": tsv(dates("2003-09-01", "2005-09-01", "2007-03-01")),
    "German dates": tsv(dates("03. Sep", "05.09.2024", "07. Mrz")),
    "UTF-16": tsv(COUNTS).encode("utf-16"),
    "Windows-1252": tsv(COUNTS).encode("cp1252"),
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run `paradigm` on files with these contents, and give the cohort that it read."""
    cohorts, read = [], stages.read_data_set

    def spy(*arguments, **options):
        cohorts.append(read(*arguments, **options))
        return cohorts[-1]

    def run(*words, **files):
        for key, content in files.items():
            if not isinstance(content, Path):
                files[key] = tmp_path / key
                files[key].write_bytes(content if isinstance(content, bytes) else content.encode())
        options = {"pathways": DATA / "depmap_names/p.tab", "nulls": 0, "out": tmp_path / "out"}
        pertinfer("paradigm", *words, **options, **files)
        return cohorts[-1]

    monkeypatch.setattr(stages, "read_data_set", spy)
    return run


def assert_counts(cohort):
    pd.testing.assert_frame_equal(cohort.expression_frame(), COUNTS.astype(float))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_counts(run, layout):
    assert_counts(run(expression=LAYOUTS[layout]))


def test_ignored_columns_are_said_and_recorded(run, tmp_path, caplog):
    run(expression=LAYOUTS["DESeq2"])
    assert "'padj'" in caplog.text
    assert "not samples: 'baseMean'" in (tmp_path / "out/run.json").read_text()


def test_a_dataframe_is_read_as_its_file():
    frame = with_totals(COUNTS).rename_axis("gene").reset_index().assign(note="text")
    assert_counts(read_tumours(TumourFiles(frame), "frame"))


def test_samples_with_numbers_are_not_genes(run):
    names = [f"{gene}_{n}" for gene in ("TP53", "KRAS", "MYC") for n in range(4)]
    assert list(run(expression=tsv(COUNTS.set_axis(names, axis=1))).samples.index) == names


def test_the_one_table_of_a_workbook_is_read(run, tmp_path, caplog):
    with pd.ExcelWriter(path := tmp_path / "counts.xlsx") as book:
        pd.Series(["Simulated", "counts"]).to_excel(book, sheet_name="about", index=False)
        (COUNTS + 1).to_excel(book, sheet_name="old")
        book.sheets["old"].sheet_state = "hidden"
        dates(datetime(2024, 9, 3)).to_excel(book, sheet_name="counts", startrow=2)
        book.sheets["counts"]["A1"] = "Table S1"
    assert_counts(run(expression=path))
    assert "'counts' is read; there is no table on 'about'" in caplog.text


def test_a_workbook_with_two_tables_is_refused(run, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "counts.xlsx") as book:
        (COUNTS + 1).to_excel(book, sheet_name="old")
        COUNTS.to_excel(book, sheet_name="new")
    with pytest.raises(InputError, match=r"several sheets: 'old', 'new'\. Hide"):
        run(expression=path)


ENTREZ = [str(7000 + n) for n in range(40)]
HGNC = pd.DataFrame({"symbol": GENES, "entrez_id": ENTREZ, "ensembl_gene_id": IDS})


@pytest.mark.parametrize("option", ["gene_map", "symbols"])
@pytest.mark.parametrize("corner", ["Entrez_Gene_Id", "ENTREZID", "GeneID", ""])
def test_entrez_ids_are_mapped_by_hgncs_table(run, option, corner):
    matrix = COUNTS.set_axis(pd.Index(ENTREZ, name=corner))
    matrix = before(matrix, Description="a kinase") if corner else matrix
    hgnc = HGNC.astype({"entrez_id": float}) if corner == "ENTREZID" else HGNC
    assert_counts(run(expression=tsv(matrix), **{option: tsv(hgnc, False)}))


@pytest.mark.parametrize(
    ("scale", "chosen"),
    [(None, "seq_reads"), ("counts", "seq_reads"), ("linear", "seq_tpm"), ("log", "array")],
)
def test_a_study_gives_the_matrix_of_the_declared_scale(run, tmp_path, scale, chosen):
    matrices = {
        "a_seq_Zscores": COUNTS / 100 - 2,
        "a_seq_mirna": COUNTS + 1,
        "array": COUNTS / 32,
        "seq_absent": None,
        "seq_fpkm": COUNTS + 0.5,
        "seq_reads": COUNTS,
        "seq_tpm": COUNTS + 0.25,
    }
    (study := tmp_path / "study").mkdir()
    for name, matrix in matrices.items():
        meta = "genetic_alteration_type: MRNA_EXPRESSION\ndatatype: CONTINUOUS\n"
        (study / f"meta_{name}.txt").write_text(f"{meta}data_filename: {name}.txt")
        if matrix is not None:
            by_id = matrix.set_axis(pd.Index(ENTREZ, name="Entrez_Gene_Id"))
            (study / f"{name}.txt").write_bytes(tsv(by_id).encode())
    words = ["--scale", scale] if scale else []
    cohort = run(*words, expression=study, gene_map=tsv(HGNC, False))
    pd.testing.assert_frame_equal(cohort.expression_frame(), matrices[chosen].astype(float))
    assert f"matrices, {chosen}.txt" in (tmp_path / "out/run.json").read_text()


@pytest.mark.parametrize("transposed", [False, True])
def test_of_two_columns_of_one_vial_the_first_is_kept(run, transposed):
    matrix = COUNTS.set_axis([f"TCGA-AA-{min(n, 10):04}-01A" for n in range(12)], axis=1)
    cohort = run(expression=tsv(matrix.T if transposed else matrix))
    assert (cohort.expression_frame().to_numpy() == COUNTS.to_numpy()[:, :11]).all()
    with pytest.raises(InputError, match="duplicate sample"):
        run(expression=tsv(matrix.rename(columns=lambda name: name[:12])))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"X\n\0\0\0\3\0\4"), "R data file"),
        (gzip.compress(b"RDX3\nX\n\0\0"), "R data file"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as .xlsx"),
        (tsv(pd.DataFrame(STATISTICS, GENES)), "not a table of statistics"),
        (tsv(COUNTS + 0.25), "Salmon.*'counts'"),
        (tsv(before(biotype="coding"), False), "does not name the rows"),
        (tsv(before(first=np.arange(40) + 0.5), False), "values and not genes"),
    ],
    ids=["rds", "RData", "xls", "statistics", "fractions", "no names", "no genes"],
)
def test_what_is_not_read_is_named(run, content, message):
    with pytest.raises(InputError, match=message):
        run(expression=content)


def test_estimated_counts_are_rounded_but_tpm_is_refused(run):
    assert_counts(run("--scale=counts", expression=tsv(COUNTS + 0.25)))
    with pytest.raises(InputError, match="TPM"):
        run("--scale=counts", expression=tsv(COUNTS / COUNTS.sum() * 1e6))


def test_salmon_folders(run, tmp_path):
    for name, counts in COUNTS.items():
        (folder := tmp_path / "salmon" / name).mkdir(parents=True)
        table = pd.DataFrame({"Name": GENES, "Length": 9, "TPM": 1.5, "NumReads": counts + 0.25})
        (folder / "quant.genes.sf").write_text(tsv(table, False))
    found = run("--scale=counts", expression=tmp_path / "salmon").expression_frame()
    assert (found[SAMPLES] == COUNTS).all(axis=None)


@pytest.mark.parametrize("stray", ["#DIV/0!", "#VALUE!", "unknown"])
def test_a_stray_word_leaves_a_column_numeric(run, stray):
    table = pd.DataFrame({"age": [stray, *range(50, 61)], "stage": ["X", *[1] * 11]}, SAMPLES)
    samples = run(expression=tsv(COUNTS), clinical=tsv(table)).samples
    np.testing.assert_equal(samples["age"].to_numpy(), [np.nan, *range(50, 61)])
    assert samples["stage"].iloc[0] == "X"


def test_a_typeset_minus_is_no_stray_word(run):
    table = pd.DataFrame({"score": ["\N{MINUS SIGN}1.5", *range(11)]}, SAMPLES)
    assert run(expression=tsv(COUNTS), clinical=tsv(table)).samples["score"].iloc[0] == -1.5


def test_a_subset_of_a_plain_matrix(run):
    table = tsv(pd.DataFrame({"arm": ["a", "b"] * 6}, SAMPLES))
    cohort = run("--subset=arm=b", expression=tsv(COUNTS), clinical=table)
    assert list(cohort.samples.index) == SAMPLES[1::2]
    with pytest.raises(InputError, match="--samples or --clinical"):
        run("--subset=arm=b", expression=tsv(COUNTS))


def test_totals_of_log_odds_change_nothing(tmp_path):
    log_odds = (COUNTS - 200) / 10
    labels = pd.DataFrame({"sample": SAMPLES[:8], "gene": ["A", "B"] * 4})
    labels.to_csv(tmp_path / "labels.csv", index=False)
    found = []
    for name, frame in {"plain": log_odds, "totals": with_totals(log_odds)}.items():
        frame.to_csv(path := tmp_path / f"{name}.csv")
        options = {"labels": tmp_path / "labels.csv", "method": "paper", "folds": 0}
        pertinfer("nempi", log_odds=path, **options, out=tmp_path / name)
        found.append(read_table(tmp_path / name / "gamma.tsv"))
    pd.testing.assert_frame_equal(*found)


GENE_MAP = (
    "id\tgene\tchrom\tchromStart\tchromEnd\n"
    "a\tTP53\tchr17\t7661779\t7687550\nb\tMDM2\tchr12\t68808172\t68850686\nc\tG1\tchr1\t5\t9\n"
)
SEGMENTS = [(17, 1, 7_665_000, 0.1), (17, 7_665_001, 80_000_000, -0.9), (12, 1, "133,000,000", 1.2)]


def seg(header="ID\tchrom\tloc.start\tloc.end\tseg.mean", rows=SEGMENTS):
    lines = ["\t".join(map(str, (name, *row))) for name in SAMPLES for row in rows]
    return "\n".join([header, *lines])


@pytest.mark.parametrize("tool", ["DNAcopy", "GDC", "CNVkit", "spreadsheet"])
def test_segments_become_genes(run, tmp_path, monkeypatch, tool):
    segments = seg() if tool == "DNAcopy" else seg("Sample\tChromosome\tStart\tEnd\tSegment_Mean")
    if tool == "spreadsheet":
        segments = segments.replace("-", "\N{MINUS SIGN}").replace(",", "\xa0")
        segments += "\nTotal\t\t9\t99\t0.4"
    if tool == "CNVkit":
        (segments := tmp_path / "cnvkit").mkdir()
        table = pd.DataFrame(SEGMENTS, columns=["chromosome", "start", "end", "log2"])
        for name in SAMPLES:
            (segments / f"{name}.cns").write_text(tsv(table.assign(gene="A,B"), False))
    (tmp_path / "map").write_text(GENE_MAP)
    monkeypatch.setenv("PERTINFER_GENE_MAP", str(tmp_path / "map"))
    monkeypatch.setenv("PERTINFER_DOWNLOADS", str(tmp_path / "cache"))
    cohort = run("--genome-build=hg38", expression=tsv(COUNTS), copy_number=segments)
    assert cohort.measurements["copy_number"]["é3"].to_dict() == {"TP53": -0.9, "MDM2": 1.2}


@pytest.mark.parametrize(
    ("words", "rows", "message"),
    [
        ([], SEGMENTS, "Declare their --genome-build"),
        (["--genome-build=hg19"], SEGMENTS, "places genes as in hg38"),
        (["--genome-build=hg38"], [(1, 1, 249_200_000, 0.5)], "beyond the end of chromosome 1"),
    ],
)
def test_the_build_of_segments_is_checked(run, words, rows, message):
    with pytest.raises(InputError, match=message):
        run(*words, expression=tsv(COUNTS), copy_number=seg(rows=rows), gene_map=GENE_MAP)


def test_one_tumour_a_patient(run):
    kinds = ["01", "06", "06", "11", "07", "06"]
    names = [f"TCGA-ZZ-000{n}-{kind}" for n, kind in zip("112233", kinds, strict=True)]
    expression = tsv(COUNTS.iloc[:, :6].set_axis(names, axis=1))
    cohort = run(expression=expression, copy_number="gene,TCGA-ZZ-0002\nTP53,-1\n")
    assert list(cohort.samples.index) == [names[at] for at in (0, 2, 3, 5)]
    assert cohort.measurements["copy_number"].at["TP53", names[2]] == -1


@pytest.mark.parametrize(
    ("folder", "more", "samples"),
    [
        ("skcm_metastases", "", 48),
        ("gdc_folder_command", "", 24),
        ("gdc_folder_command", "--sample-sheet gdc_sample_sheet.tsv", 24),
        ("depmap_names", "--nulls 0", None),
    ],
)
def test_the_command_of_a_folder(tmp_path, monkeypatch, folder, more, samples):
    monkeypatch.chdir(DATA / folder)
    words = shlex.split(f"{Path('command.txt').read_text()} {more}")[1:]
    pertinfer(*[str(tmp_path / "out") if word == "out" else word for word in words])
    if samples:
        assert read_table(tmp_path / "out/gamma.tsv", ["gene"]).shape == (3, samples)
        assert f"of {samples} samples" in (tmp_path / "out/run.json").read_text()
    else:
        assert "ACH-900000" in read_table(tmp_path / "out/ipa.tsv", ["pathway", "entity"])
