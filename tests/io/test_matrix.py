import bz2
import gzip
import lzma

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pertinfer.errors import InputError
from pertinfer.io.tables.layout import clean
from pertinfer.io.tables.matrix import read_matrix

CLEAN = "gene,A_1,NA\nNA,1.5,-2\nHLA-A+,NA,0.25\nTP53,3,4e2\n"
EXPECTED = pd.DataFrame(
    [[1.5, -2], [np.nan, 0.25], [3, 400]], ["NA", "HLA-A+", "TP53"], ["A_1", "NA"]
)
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "crlf and bom": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "quotes": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "empty rows": ",,\n" + CLEAN + ",,\n",
    "comments": "# one, two, three\n" + CLEAN + "# end\n",
    "title": "Expression, March\n\n" + CLEAN.replace("gene", "anything"),
    "padded title": "Expression,,\n" + CLEAN.replace("gene", ""),
    "commented header": "#" + CLEAN,
    "no corner": CLEAN.removeprefix("gene,"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "padded cells": CLEAN.replace(",", " , "),
    "no last newline": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "bzip2 -1": bz2.compress(CLEAN.encode(), 1),
    "two gzip members": gzip.compress(CLEAN[:20].encode()) + gzip.compress(CLEAN[20:].encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "gistic": "GENE SYMBOL,locus id,Cytoband,A_1,NA\nNA,1,p,1.5,-2\nHLA-A+,2,,,.25\nTP53,3,,3,400",
    "firehose rsem": (
        "Hybridization REF,A_1,A_1,A_1,NA,NA,NA\n"
        "gene_id,raw_count,scaled_estimate,transcript_id,raw_count,scaled_estimate,transcript_id\n"
        "NA,1.5,0,uc1,-2,0,uc1\nHLA-A+,NA,0,uc2,0.25,0,uc2\nTP53,3,0,uc3,400,0,uc3\n"
    ),
}
FAULTS = {
    "text": (CLEAN.replace("0.25", "high"), "line 3, column 'NA': 'high' is not a number"),
    "wide digit": (CLEAN.replace("0.25", "\uff12"), "line 3.*not a number"),
    "short line": (CLEAN[:-5], "line 4: 2 cells.*truncated"),
    "long line": (CLEAN + "X,1,2,3\n", "line 5: 4 cells"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-12], "truncated"),
    "cut bzip2": (bz2.compress(CLEAN.encode())[:-12], "truncated"),
    "cut xz": (lzma.compress(CLEAN.encode())[:-12], "truncated"),
    "gzip without its checksum": (gzip.compress(CLEAN.encode())[:-8], "truncated"),
    "damaged gzip": (gzip.compress(CLEAN.encode())[:10] + b"\xff" * 40, "damaged"),
    "damaged bzip2": (bz2.compress(CLEAN.encode())[:10] + b"\xff" * 40, "damaged"),
    "damaged xz": (lzma.compress(CLEAN.encode())[:10] + b"\xff" * 40, "damaged"),
    "same sample": (CLEAN.replace("A_1", "NA"), "duplicate sample names: 'NA'"),
    "same gene": (CLEAN.replace("TP53", "NA"), "duplicate row names: 'NA'"),
    "infinite": (CLEAN.replace("-2", "-Inf"), "row 'NA', column 'NA'.*infinite"),
    "empty": ("", "is empty"),
    "only header": ("gene,A,B\n", "no data"),
    "no header": ("TP53,1,2\nRB1,3,4\n", "Add a header"),
    "one column": ("gene\nTP53\n", "no columns"),
    "workbook": (b"PK\x03\x04rest", "workbook"),
    "web page": ("<!DOCTYPE html>\n<p>a, b</p>", "web page"),
    "thousands": ("gene\tA\tB\nX\t1,234\t5\n", "line 2: '1,234'.*thousands"),
    "open quote": (CLEAN.replace("HLA", '"HLA'), "line"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_matrix(write, form):
    pd.testing.assert_frame_equal(read_matrix(write("m.txt", FORMS[form])), EXPECTED)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_with_its_file(write, fault):
    content, message = FAULTS[fault]
    with pytest.raises(InputError, match=f"m.txt.*{message}"):
        read_matrix(write("m.txt", content))


@pytest.mark.parametrize("form", ["clean", "xz"])
def test_a_misleading_ending_does_no_harm(write, form):
    pd.testing.assert_frame_equal(read_matrix(write("m.gz", FORMS[form])), EXPECTED)


def test_a_gene_named_like_a_header_is_data(write):
    assert list(read_matrix(write("m", "id,a,b\nX,1,2\ngene,3,4\n")).index) == ["X", "gene"]


@pytest.mark.parametrize("rows_after", [0, 30_000])
def test_an_unclosed_quote_is_placed(write, rows_after):
    with pytest.raises(InputError, match="line 3: a quote is not closed"):
        read_matrix(write("m", 'gene,a,b\ng1,1,2\n"g2,1,2\n' + "g,1,2\n" * rows_after))


@pytest.mark.parametrize("threads", [1, 2])
def test_blocks_join_and_keep_line_numbers(write, monkeypatch, threads):
    monkeypatch.setattr("pertinfer.io.tables.text._BLOCK_LENGTH", 50)
    text = "gene,a,b\n" + "".join(f"g{row},{row},1\n" for row in range(300))
    assert read_matrix(write("m", text), threads)["a"].tolist() == list(range(300))
    with pytest.raises(InputError, match="line 302"):
        read_matrix(write("m", text + "last,x,1\n"), threads)


@pytest.mark.parametrize(
    "limit", ["table.MAX_COLUMNS", "table.MAX_ROWS", "table.MAX_NUMBERS", "text.MAX_LINE_LENGTH"]
)
def test_sizes_past_a_limit_are_refused(write, monkeypatch, limit):
    monkeypatch.setattr(f"pertinfer.io.tables.{limit}", 2)
    with pytest.raises(InputError, match=r"(more than|over) 2 "):
        read_matrix(write("m", CLEAN))


NAMES = st.lists(
    st.text("AN1é+-_/.,;\"' |", min_size=1, max_size=5).filter(lambda name: name == clean(name)),
    min_size=1,
    max_size=5,
    unique=True,
)


@given(genes=NAMES, samples=NAMES, delimiter=st.sampled_from("\t,;"))
def test_any_names_survive(tmp_path_factory, genes, samples, delimiter):
    values = np.random.default_rng(0).normal(size=(len(genes), len(samples)))
    frame, path = pd.DataFrame(values, genes, samples), tmp_path_factory.mktemp("any") / "m"
    frame.to_csv(path, sep=delimiter, index_label="gene")
    pd.testing.assert_frame_equal(read_matrix(path), frame, check_exact=True)


def test_a_header_may_be_longer_than_any_cell(tmp_path):
    wide = pd.DataFrame(1, ["A", "B"], [f"a_long_name_{number:020}" for number in range(5000)])
    wide.rename_axis("gene").to_csv(tmp_path / "wide.tsv", sep="\t")
    assert read_matrix(tmp_path / "wide.tsv").shape == wide.shape
