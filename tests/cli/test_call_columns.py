"""Each cell of a call's class and status, and of a sample's type, is understood or refused.

All data are simulated.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pertinfer.errors import InputError
from pertinfer.io.tumours import TumourFiles, read_tumours
from pertinfer.results.tables import read_table
from tests.cli.commands import pertinfer

COUNTS = Path(__file__).parent / "data/annovar_synonymous/counts.tsv"
SAMPLES = [f"T{number:02}" for number in range(48)]
MUTANTS = set(SAMPLES[::2])
# Per column, the words for a sample that gets the label and for one that does not.
WORDS = {
    "Variant_Classification": ("intron_variant,missense_variant", "Silent"),
    "HGVSp_Short": ("p.R175H", "p.T125T"),
    "Mutation_Status": ("Somatic", "Germline"),
    "Tissue Type": ("Normal", "Abnormal"),
    "Sample Type": ("Solid Tissue Normal", "Primary Tumor"),
}


def table_with(column, cells, folder):
    """The option and the file in which a column has these cells."""
    if column.endswith("Type"):
        option, others = "sample_sheet", {"File Name": SAMPLES, "Sample ID": SAMPLES}
    else:
        option, others = "mutations", {"Hugo_Symbol": "TP53", "Tumor_Sample_Barcode": SAMPLES}
        others |= {} if column == "HGVSp_Short" else {"Variant_Classification": "Missense"}
    pd.DataFrame(others | {column: cells}).to_csv(folder / "table.tsv", sep="\t", index=False)
    return {option: folder / "table.tsv"}


def carriers(labels, gene):
    return set(labels["sample"][(labels["gene"] == gene) & (labels["weight"] > 0)])


def mutants_of(tmp_path, genes="TP53", **files):
    pertinfer("nempi", expression=COUNTS, genes=genes, folds=0, out=tmp_path / "out", **files)
    return read_table(tmp_path / "out/observed/labels.tsv")


def corrupted(word, rng):
    at = int(rng.integers(3, len(word) - 1))
    return [
        word[:at] + "zq" + word[at:],
        f"not {word}",
        f"{word} maybe",
        str(rng.integers(2, 99)),
        word.upper(),
        f"  {word} ",
    ][rng.integers(6)]


@pytest.mark.parametrize("column", [name for name in WORDS if name != "HGVSp_Short"])
def test_a_corrupted_cell_gives_the_right_labels_or_is_named(column, tmp_path):
    rng, refusals = np.random.default_rng(0), []
    for _ in range(20):
        cells = list(WORDS[column]) * 24
        at = rng.integers(len(cells))
        cells[at] = corrupted(cells[at], rng)
        try:
            cohort = read_tumours(TumourFiles(COUNTS, **table_with(column, cells, tmp_path)), "")
        except InputError as error:
            refusals.append((cells[at], str(error)))
        else:
            gene = "control" if column.endswith("Type") else "TP53"
            assert carriers(cohort.labels, gene) == MUTANTS
    assert 0 < len(refusals) < 20
    for cell, message in refusals:
        assert any(f"{column!r} has {term.strip()!r}" in message for term in cell.split(","))


@pytest.mark.parametrize("column", WORDS)
def test_one_word_that_is_not_understood_stops_the_command(column, tmp_path):
    cells = [*(WORDS[column] * 24)[:-1], "see notes"]
    with pytest.raises(InputError, match=f"{column!r} has 'see notes'"):
        mutants_of(tmp_path, **table_with(column, cells, tmp_path))


def test_a_sample_sheet_without_rows_is_refused(tmp_path):
    (sheet := tmp_path / "sheet.tsv").write_text("File Name\tSample ID\n")
    with pytest.raises(InputError, match="lists no files"):
        mutants_of(tmp_path, sample_sheet=sheet)


def test_a_call_of_unknown_status_counts(tmp_path):
    files = table_with("Mutation_Status", ["Unknown", "LOH", "", "wild type"] * 12, tmp_path)
    assert carriers(mutants_of(tmp_path, **files), "TP53") == MUTANTS


def test_any_flag_of_filter_drops_a_call_and_is_named(tmp_path):
    files = table_with(
        "FILTER", ["PASS", "our_own_flag", "\uff30\uff21\uff33\uff33", "oxog"] * 12, tmp_path
    )
    assert carriers(mutants_of(tmp_path, **files), "TP53") == MUTANTS
    assert "'our_own_flag'" in (tmp_path / "out/run.json").read_text()


def test_protein_changes_stand_in_for_a_column_of_classes(tmp_path):
    classes = {
        "missense": ["p.R175H", "p.Arg175His", "B_p.R111C"],
        "nonsense": ["p.R213*", "p.R213X", "p.Y5_K6delins*"],
        "frameshift": ["p.K5Nfs*2", "p.K5fs", "p.Lys5AsnfsTer2"],
        "inframe": ["p.E746_A750del", "p.A7_V8insASV", "p.K5dup"],
        "splice": ["p.X213_splice"],
        "start_lost": ["p.M1?"],
        "stop_lost": ["p.*394Lext*9", "p.*268delinsF*"],
        None: ["p.T125=", "p.T125T", "p.?", ""],
    }
    pairs = [(name, change) for name, changes in classes.items() for change in changes]
    names, changes = zip(*(pairs * 3)[:48], strict=True)
    files = table_with("HGVSp_Short", changes, tmp_path)
    expected = {sample: name for sample, name in zip(SAMPLES, names, strict=True) if name}
    assert carriers(mutants_of(tmp_path, **files), "TP53") == set(expected)
    found = read_tumours(TumourFiles(COUNTS, **files), "").mutations
    assert found.set_index("sample")["class"].to_dict() == expected


@pytest.mark.parametrize("option", ["mutations", "labels"])
def test_veps_default_output(option, tmp_path):
    lines = ["## VEP", "#Uploaded_variation\tGene\tConsequence\tExtra"]
    for name in SAMPLES:
        effect = "missense_variant" if name in MUTANTS else "intron_variant"
        extra = f"IND={name};SYMBOL_SOURCE=HGNC;SYMBOL=TP53;HGVSp=ENSP01.4:p.Arg175His"
        lines += [f"v0\tENSG01\tmissense_variant\tZYG=HOMREF;{extra}"]
        lines += [f"v1\tENSG01\t{effect}\t{extra}", f"v2\t-\tintergenic_variant\tIND={name}"]
    (path := tmp_path / "vep.txt").write_text("\n".join(lines))
    labels = mutants_of(tmp_path, "TP53:p.R175H", **{option: path})
    assert carriers(labels, "TP53:p.R175H") == MUTANTS
    path.write_text(path.read_text().replace("IND=", "OTHER="))
    with pytest.raises(InputError, match="--individual all"):
        mutants_of(tmp_path, **{option: path})


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("ZYG", ["HET", "HOMREF", "HOM", "HOMREF"]),
        ("GT", ["0/1", "0/0", "1|1", "./."]),
        ("Mutation_Status", ["SOMATIC", "UNCALLED", "Somatic", "None"]),
    ],
)
def test_a_variant_that_a_sample_lacks_is_no_mutation(column, cells, tmp_path):
    files = table_with(column, cells * 12, tmp_path)
    assert carriers(mutants_of(tmp_path, **files), "TP53") == MUTANTS


def test_a_call_without_a_class_leaves_its_gene_unknown(tmp_path):
    files = table_with(
        "Variant_Classification", ["Missense", "Silent", "Missense", ""] * 12, tmp_path
    )
    labels = mutants_of(tmp_path, **files)
    assert carriers(labels, "TP53") == MUTANTS
    assert set(labels["sample"][labels["weight"] == 0]) == set(SAMPLES[3::4])
