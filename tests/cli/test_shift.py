import json

import pytest

from pertinfer.errors import InputError
from pertinfer.results.tables import read_table
from tests.cli.commands import PATHWAY_FILES, shift


def test_the_command_writes_calls_scores_and_a_record(tumour_files, tmp_path):
    shift(tumour_files, tmp_path, genes="simGUARD,absent")
    calls = read_table(tmp_path / "shift.tsv", ["gene"])["call"]
    assert calls.to_dict() == {"simGUARD": "loss", "absent": "none"}
    assert len(read_table(tmp_path / "scores.tsv")) == 200
    assert json.loads((tmp_path / "run.json").read_text())["not_scored"] == 1


def test_without_a_scored_gene_the_tables_and_the_ranking_are_empty(tumour_files, tmp_path):
    shift(tumour_files, tmp_path, genes="absent", figures=True)
    assert read_table(tmp_path / "scores.tsv", ["gene", "sample"]).empty
    assert {path.stem for path in (tmp_path / "figures").iterdir()} == {"ranking"}


def test_mutations_or_labels_are_needed(tumour_files, tmp_path):
    with pytest.raises(InputError, match="--mutations"):
        shift({"expression": tumour_files["expression"]}, tmp_path)


@pytest.mark.full
def test_any_gene_name_stays_in_the_figures_folder(tumour_files, tmp_path):
    def renamed(path):
        (tmp_path / path.name).write_text(path.read_text().replace("simGUARD", "../$G_{$"))
        return tmp_path / path.name

    pathways = list(map(renamed, PATHWAY_FILES))
    files = {name: renamed(path) for name, path in tumour_files.items()}
    shift(files, tmp_path / "out", pathways, genes="../$G_{$", figures=True)
    assert len(list((tmp_path / "out/figures").glob("*.png"))) == 4
