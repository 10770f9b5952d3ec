import json
import subprocess

import numpy as np
import pandas as pd

from pertinfer import nempi, paradigm
from pertinfer.results.tables import read_table, write_table
from pertinfer.studies.simulate import simulate
from tests.cli.commands import pertinfer
from tests.paths import SIMULATED_PATHWAYS
from tests.processes import PERTINFER


def test_nempi_from_log_odds_writes_what_python_returns(tmp_path):
    data = simulate(5)
    files = {"log_odds": tmp_path / "log_odds.tsv", "labels": tmp_path / "labels.tsv"}
    write_table(data.log_odds.rename_axis("gene"), files["log_odds"])
    write_table(data.labels, files["labels"])
    pertinfer("nempi", **files, method="paper", out=tmp_path / "a")
    expected = nempi.fit(data.log_odds, data.labels, method="paper")
    gamma = read_table(tmp_path / "a/gamma.tsv", ["gene"])
    np.testing.assert_allclose(gamma[expected.gamma.columns], expected.gamma, atol=1e-12)
    pertinfer("nempi", **files, method="paper", network=tmp_path / "a/phi.tsv", out=tmp_path / "b")
    assert (tmp_path / "b/phi.tsv").read_text() == (tmp_path / "a/phi.tsv").read_text()


def test_nempi_from_expression_and_mutations(tumour_files, tumours, tmp_path):
    files = {name: tumour_files[name] for name in ("expression", "mutations", "labels")}
    pertinfer("nempi", **files, genes="simKIN, simGUARD", out=tmp_path)
    gamma = read_table(tmp_path / "gamma.tsv", ["gene"])
    assert list(gamma.index) == ["simGUARD", "simKIN"]
    assert set(tumours.truth.columns) <= set(gamma.columns)
    record = json.loads((tmp_path / "run.json").read_text())
    assert set(record["inputs"]) == set(map(str, files.values()))


def test_paradigm_writes_what_python_returns(tumour_files, tumours, tmp_path):
    files = {name: tumour_files[name] for name in ("expression", "copy_number", "labels")}
    pertinfer("paradigm", pathways=SIMULATED_PATHWAYS, **files, out=tmp_path)
    expected = paradigm.fit(
        SIMULATED_PATHWAYS, tumours.expression, tumours.copy_number, labels=tumours.labels
    )
    ipa = read_table(tmp_path / "ipa.tsv", ["pathway", "entity"])
    pd.testing.assert_frame_equal(ipa, expected.ipa, check_dtype=False)


def test_bad_input_ends_in_one_line_and_leaves_nothing(tumour_files, tmp_path):
    command = [*PERTINFER, "nempi", "--genes", "ABSENT", "--out", "out"]
    command += [
        "--expression",
        tumour_files["expression"],
        "--mutations",
        tumour_files["mutations"],
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1
    assert "'ABSENT'" in done.stderr
    assert list(tmp_path.iterdir()) == []
