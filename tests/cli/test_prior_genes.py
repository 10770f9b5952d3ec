"""Simulated data that spell a prior's genes in another case, or lack some; and SHIFT's network."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

from pertinfer import activity, paradigm, screen
from pertinfer.errors import InputError
from pertinfer.plots.activities import activity_plots
from tests.cli.commands import pertinfer
from tests.screen import cases
from tests.sources.server import Server

FACTORS, SAMPLES = [f"TF{n}" for n in range(14)], [f"s{n:02}" for n in range(60)]
REGULONS = pd.DataFrame(
    [(name, f"{name}T{n}", 1) for name in FACTORS for n in range(12)],
    columns=["source", "target", "weight"],
)
NETWORK = "source\ttarget\tweight\nKIN\tTF0\t1\n"


def simulated():
    """TF0 is lost in the first 20 samples."""
    rng = np.random.default_rng(0)
    hidden = pd.DataFrame(rng.normal(size=(14, 60)), FACTORS, SAMPLES)
    hidden.iloc[0, :20] -= 3
    targets = hidden.loc[REGULONS["source"]].set_axis(REGULONS["target"])
    values = pd.concat([hidden, targets, 0 * hidden.rename({"TF0": "KIN"})[:1]]).rename_axis("gene")
    return 8 + 0.4 * values + rng.normal(0, 0.4, values.shape)


HUMAN = simulated()
MOUSE = HUMAN.rename(str.capitalize)


@pytest.fixture
def saved(tmp_path):
    def saved(name, table):
        table.to_csv(tmp_path / name, sep="\t", index=table.index.name is not None)
        return tmp_path / name

    return saved


@pytest.fixture
def fit(saved, tmp_path):
    def fit(expression, regulons=REGULONS):
        files = {"expression": saved("x.tsv", expression), "regulons": saved("r.tsv", regulons)}
        pertinfer("activity", **files, scale="log", out=tmp_path / "fit")
        return activity.load(tmp_path / "fit")

    return fit


@pytest.fixture
def predict(fit, saved, tmp_path):
    def predict(expression):
        pertinfer("predict", tmp_path / "fit", saved("new.tsv", expression), out=tmp_path / "new")
        return activity.load(tmp_path / "new")

    return predict


@pytest.fixture
def shift(saved, tmp_path):
    def shift(expression, genes, **options):
        rows = [(sample, gene) for sample in SAMPLES[:20] for gene in genes]
        rows += [(sample, "none") for sample in SAMPLES[20:]]
        pertinfer(
            "shift",
            expression=saved("x.tsv", expression),
            regulons=saved("r.tsv", REGULONS),
            labels=saved("labels.tsv", pd.DataFrame(rows, columns=["sample", "gene"])),
            **{"scale": "log", "backgrounds": 99, "out": tmp_path / "shift"} | options,
        )
        return paradigm.load(tmp_path / "shift").shift["m_separation"]

    return shift


def test_symbols_match_in_either_case_with_a_warning(fit, caplog):
    expected = fit(HUMAN).regulators
    assert "letter case" not in caplog.text
    pd.testing.assert_frame_equal(fit(MOUSE).regulators, expected.rename(str.capitalize), atol=1e-4)
    assert "182 genes of the regulators matched the data only in another letter case" in caplog.text
    of_mouse = REGULONS.assign(
        **{end: REGULONS[end].str.capitalize() for end in ("source", "target")}
    )
    pd.testing.assert_frame_equal(fit(HUMAN, of_mouse).regulators, expected, atol=1e-4)


def test_a_pathway_keeps_its_name():
    found = activity.fit(MOUSE, footprints=REGULONS, scale="log").footprints
    assert set(found.index) == set(FACTORS)


def test_new_samples_match_in_either_case(fit, predict, caplog):
    expected = fit(HUMAN).regulators
    pd.testing.assert_frame_equal(predict(MOUSE).regulators, expected, atol=1e-4)
    assert "letter case" in caplog.text


def test_a_screens_genes_match_in_either_case(saved, tmp_path, caplog):
    cases.screen({"A_g1": (cases.moving(1, 13), 1)}).write_h5ad(tmp_path / "screen.h5ad")
    regulons = pd.DataFrame({"source": "a", "target": cases.GENES[1:13].str.lower(), "weight": 1})
    files = {"expression": tmp_path / "screen.h5ad", "regulons": saved("r.tsv", regulons)}
    pertinfer("screen", **files, out=tmp_path / "out")
    assert screen.load(tmp_path / "out").activities.set_index("name").loc["A", "activity"] < -3
    assert "letter case" in caplog.text


def test_shift_matches_regulons_and_network_in_either_case(shift, tmp_path):
    (tmp_path / "network.tsv").write_text(NETWORK)
    found = shift(MOUSE, ["Tf0", "Kin"], pathways=tmp_path / "network.tsv")
    assert (found[["Tf0", "Kin"]] < 0).all()


def test_shift_downloads_a_network_only_when_asked(shift, tmp_path, monkeypatch, caplog):
    header = "source_genesymbol\ttarget_genesymbol\tconsensus_stimulation\tconsensus_inhibition\n"
    with Server() as server:
        server.files["network"] = f"{header}KIN\tTF0\t1\t0\n".encode()
        monkeypatch.setenv("PERTINFER_DOWNLOADS", str(tmp_path / "downloads"))
        monkeypatch.setenv("PERTINFER_PATHWAYS", f"{server.url}/network")
        assert shift(HUMAN, ["TF0", "KIN"]).dropna().index.tolist() == ["TF0"]
        files = {"regulons": REGULONS, "labels": tmp_path / "labels.tsv"}
        paradigm.shift(None, HUMAN, **files, scale="log", backgrounds=99)
        assert not server.requests
        assert "`omnipath`" in caplog.text
        assert shift(HUMAN, ["TF0", "KIN"], pathways="omnipath")["KIN"] < 0
        assert len(server.requests) == 1
    with pytest.raises(InputError, match="do not exist"):
        shift(HUMAN, ["TF0"], pathways=tmp_path / "absent")


def test_a_regulator_without_measured_genes_has_no_value(fit, predict, tmp_path, caplog):
    assert fit(HUMAN).summary["regulators"].loc[["TF0", "TF2"], "supported"].all()
    absent = HUMAN.index.str.fullmatch(r"TF0(T\d+)?|TF2T[01]")
    result = predict(HUMAN[~absent])
    for table in (result.regulators, result.errors["regulators"], result.q_values["regulators"]):
        assert table.isna().all(axis=1).tolist() == table.isna().any(axis=1).tolist()
        assert table.index[table.isna().all(axis=1)].tolist() == ["TF0"]
    summary = pd.read_table(tmp_path / "new/regulators_summary.tsv", index_col=0)
    assert summary.loc[["TF0", "TF1"], "coverage"].tolist() == [0, 1]
    assert 0.7 < summary.loc["TF2", "coverage"] < 0.95
    assert summary.loc[["TF0", "TF2"], "supported"].tolist() == [False, True]
    assert "No value for 1 regulator" in caplog.text

    with pytest.raises(InputError, match="too few of its genes"):
        result.explain("TF0", "s00")
    assert "TF0" not in activity_plots(result)["activities"].table.index.unique("activity")
    samples = AnnData(obs=pd.DataFrame(index=SAMPLES))
    result.annotate(samples)
    assert samples.obsm["regulators"]["TF0"].isna().all()


@pytest.mark.parametrize("regulons", [REGULONS, REGULONS[:12]], ids=["some", "all"])
def test_the_report_says_that_genes_are_not_measured(fit, predict, tmp_path, regulons):
    fit(HUMAN, regulons)
    predict(HUMAN[~HUMAN.index.str.startswith("TF0")])
    pertinfer("report", tmp_path / "new", out=tmp_path / "report.html")
    assert "too few are measured" in (tmp_path / "report.html").read_text()
