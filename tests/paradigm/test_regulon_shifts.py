"""SHIFT on regulons, in a simulated cohort with planted lesions."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from pertinfer import paradigm
from pertinfer.cli import app
from pertinfer.errors import InputError
from pertinfer.paradigm.shifts.calls import REGULONS, make_calls
from tests.paradigm.reference import pathway

SAMPLES = [f"s{n:03}" for n in range(200)]
FACTORS = [f"TF{n}" for n in range(60)]
# TF0 is lost, KIN gains and inhibits TF1 through MID, and PASS is a passenger.
MUTANTS = {
    "TF0": SAMPLES[:30],
    "KIN": SAMPLES[30:60],
    "PASS": SAMPLES[60:90],
    "FAR": SAMPLES[90:99],
}
EDGES = [("KIN", "MID_PARTNER", 1), ("MID", "TF1", -1), ("TF2", "KIN", 1), ("PASS", "TF3", 1)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("regulon_shifts")
    activities = pd.DataFrame(rng.normal(size=(len(FACTORS), 200)), FACTORS, SAMPLES)
    activities.loc["TF0", MUTANTS["TF0"]] -= 2
    activities.loc["TF1", MUTANTS["KIN"]] -= 2
    activities.loc["TF1"] -= activities.loc["TF2"]
    rows = [(name, f"{name}T{n}", 1 if n else -1) for name in FACTORS for n in range(12)]
    regulons = pd.DataFrame(rows, columns=["source", "target", "weight"])
    values = activities.loc[regulons["source"]].to_numpy() * regulons[["weight"]].to_numpy()
    values = 8 + 0.4 * values + rng.normal(0, 0.4, values.shape)
    calls = [
        (
            sample,
            gene,
            *(
                ("Nonsense_Mutation", f"p.R{n + 1}*")
                if gene == "TF0"
                else ("Missense_Mutation", "p.G12D")
            ),
        )
        for gene, samples in (MUTANTS | {"OTHER": SAMPLES[99:]}).items()
        for n, sample in enumerate(samples)
    ]
    columns = ["Tumor_Sample_Barcode", "Hugo_Symbol", "Variant_Classification", "HGVSp_Short"]
    tables = {
        "expression": pd.DataFrame(
            values, regulons["target"].rename("gene"), SAMPLES
        ).reset_index(),
        "regulons": regulons,
        "pathways": pd.DataFrame(EDGES, columns=regulons.columns),
        "mutations": pd.DataFrame(calls, columns=columns),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.tsv", sep="\t", index=False)
    return {name: folder / f"{name}.tsv" for name in tables}


def run(files, **options):
    defaults = {"genes": list(MUTANTS), "scale": "log", "backgrounds": 199, "permutations": 499}
    return paradigm.shift(**files | defaults | options)


def test_a_factor_and_a_kinase_are_called_and_the_others_have_reasons(files):
    result = run(files)
    table = result.shift
    assert table["call"].to_dict() == {"TF0": "loss", "KIN": "gain", "PASS": "none", "FAR": "none"}
    assert ((table["reason"] == "") == (table["call"] != "none")).all()
    assert "not in the signalling network" in table.loc["FAR", "reason"]
    assert table.loc[["TF0", "KIN"], "regulators"].tolist() == [0, 1]
    assert table.loc["TF0", "regulator_weight"] == 0 < table.loc["KIN", "regulator_weight"]
    scores = result.scores.loc["KIN"]
    assert scores["shift"].corr(scores["regulator_run"]) == pytest.approx(0, abs=1e-6)
    spectrum = table[["truncating_share", "hotspot", "hotspot_share"]]
    assert spectrum.loc[["TF0", "KIN"]].to_numpy().tolist() == [[1, "", 0], [0, "p.G12", 1]]


def test_a_pathways_edges_on_activity_serve_as_the_network(files):
    lines = ["KIN C -a>", "MID C component>", "MID TF1 -a|", "TF2 KIN -a>", "KIN TF5 -t>"]
    result = run(files, pathways=[pathway(lines, C="complex")], genes=["KIN"])
    pd.testing.assert_frame_equal(result.scores, run(files, genes=["KIN"]).scores)


def test_without_a_network_only_regulators_are_scored(files):
    table = run(files, pathways=[]).shift
    assert table["p_value"].dropna().index.tolist() == ["TF0"]
    assert "no signalling network" in table.loc["KIN", "reason"]
    with pytest.raises(InputError, match="--regulons"):
        run(files, pathways=None, regulons=None)


def test_classes_and_groups_are_scored(files):
    table = run(files, genes=["TF0:truncating", "BOTH=KIN|FAR"]).shift
    assert table["call"].to_dict() == {"TF0:truncating": "loss", "BOTH": "gain"}
    assert table.loc["BOTH", ["hotspot", "hotspot_share"]].tolist() == ["KIN:p.G12", 30 / 39]


def with_rows(files, name, rows):
    table = pd.read_table(files[name])
    return {name: pd.concat([table, pd.DataFrame(rows, columns=table.columns)])}


def with_edges(files, tmp_path, edges):
    path = tmp_path / "network.tsv"
    with_rows(files, "pathways", edges)["pathways"].to_csv(path, sep="\t", index=False)
    return path


def test_a_gene_and_its_inhibitor_do_not_cancel_in_a_group(files, tmp_path):
    network = with_edges(files, tmp_path, [("FAR", "TF0", -1)])
    table = run(files, pathways=network, genes=["FAR|TF0", "TF0|FAR"]).shift
    assert table[["call", "reversed_members"]].to_numpy().tolist() == [["loss", "FAR"]] * 2


def test_a_gene_whose_reporters_are_mostly_unmeasured_gets_no_call(files, tmp_path):
    unmeasured = [(name, f"U{n}", 1) for name in ("TFA", "TFB") for n in range(12)]
    network = with_edges(files, tmp_path, [("MID", "TFA", 1), ("MID", "TFB", 1)])
    row = run(files, pathways=network, **with_rows(files, "regulons", unmeasured)).shift.loc["KIN"]
    assert row["measured"] == pytest.approx(1 / 3)
    assert row["q_value"] < 0.05
    assert row["call"] == "none"


def test_an_incoherent_regulon_gives_way_to_the_regulators_below(files):
    # Second-hand targets with signs that are mostly wrong: on these alone, KIN is a loss.
    listed = [("KIN", f"TF1T{n}", 1 if n < 8 else -1) for n in range(1, 12)]
    listed += [("KIN", f"TF{k}T{n}", (-1) ** n) for k in (7, 8) for n in range(1, 5)]
    result = run(files, genes=["KIN"], **with_rows(files, "regulons", listed))
    assert result.neighbourhoods["target"].iloc[0] == "TF1"
    assert result.shift.loc["KIN", "call"] == "gain"


def test_regulators_may_stand_out_more_but_the_targets_must_differ_too():
    loss = {"m_separation": -5, "background_z": -3, "by_targets": -2, "by_regulators": 4}
    loss |= {"measured": 1, "q_value": 0.01, "background_p": 0.01, "targets_p": 0.03}
    calls = make_calls(pd.DataFrame([loss, loss | {"targets_p": 0.06}]), REGULONS)
    assert calls["call"].tolist() == ["loss", "none"]


def test_the_command_names_the_method_and_draws_figures(files, tmp_path):
    options = files | {"genes": "TF0,KIN,FAR", "scale": "log", "out": tmp_path / "out"}
    options |= {"backgrounds": 199, "permutations": 499}
    words = [f"--{name}={value}" for name, value in options.items()]
    done = CliRunner().invoke(app, ["shift", "--figures", *words], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    assert json.loads((tmp_path / "out/run.json").read_text())["method"] == "regulons"
    assert [path.name for path in tmp_path.glob("out/figures/*map.png")] == ["KIN_circlemap.png"]
    loaded, direct = paradigm.load(tmp_path / "out"), run(files, genes=["TF0", "KIN", "FAR"])
    assert loaded.method == direct.method
    pd.testing.assert_frame_equal(loaded.shift, direct.shift, check_dtype=False, atol=1e-4)
