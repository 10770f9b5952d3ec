import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from pertinfer import paradigm
from pertinfer.activity.result import ASSOCIATIONS
from pertinfer.cli import app
from pertinfer.data.inputs import Inputs
from pertinfer.errors import InputError
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import AssociationSettings
from pertinfer.steps.paradigm import run_associations

SAMPLES = [f"s{n:03}" for n in range(100)]


@pytest.fixture
def files(tmp_path):
    """Simulated states: the genes of `hit` are low in the mutants of A0."""
    rng = np.random.default_rng(0)
    genes = [f"{letter}{n}" for letter in "ABX" for n in range(20)]
    states = pd.DataFrame(rng.integers(-1, 2, (len(genes), 100)), genes, SAMPLES)
    states.iloc[:6, :30] = -1
    states.to_csv(tmp_path / "states.tsv", sep="\t")
    (tmp_path / "pathways").mkdir()
    for name, letter in (("hit", "A"), ("idle", "B")):
        lines = [f"{letter}0\tactivates\t{letter}{n}\n" for n in range(1, 6)]
        (tmp_path / f"pathways/{name}.sif").write_text("".join(lines))
    labels = pd.DataFrame({"sample": SAMPLES, "gene": ["A0"] * 30 + ["none"] * 70})
    labels.to_csv(tmp_path / "labels.tsv", sep="\t", index=False)
    clinical = pd.DataFrame({"sample": SAMPLES, "age": rng.normal(60, 9, 100)})
    clinical.to_csv(tmp_path / "clinical.tsv", sep="\t", index=False)
    return tmp_path


def fit(files, **options):
    tables = {name: files / f"{name}.tsv" for name in ("labels", "clinical")}
    return paradigm.fit(
        files / "pathways", files / "states.tsv", discrete=True, nulls=0, **tables, **options
    )


def test_python_the_command_and_the_step_find_the_planted_pathway(files):
    table = fit(files, genes=["A0"], associate=["age"]).associations
    assert table.index[table["q_value"] < 0.01].tolist() == [("A0", "pathway", "hit")]
    assert table.loc[("A0", "pathway", "hit"), "upper_95"] < 0

    given = {name: files / f"{name}.tsv" for name in ("labels", "clinical")}
    options = given | {"expression": files / "states.tsv", "pathways": files / "pathways"}
    options |= {"genes": "A0", "associate": "age", "nulls": 0, "out": files / "out"}
    words = [f"--{name}={value}" for name, value in options.items()]
    assert CliRunner().invoke(app, ["paradigm", "--discrete", *words]).exit_code == 0
    inputs = Inputs(files / "states.tsv", discrete=True, **given)
    asked = AssociationSettings(["A0"], ["age"])
    written = files / "associations.tsv", files / "held_fixed.tsv"
    run_associations(Stages(inputs), files / "out", asked, *written)
    for other in (
        paradigm.load(files / "out").associations,
        ASSOCIATIONS.read(files, "associations"),
    ):
        assert other.index.equals(table.index)
        np.testing.assert_allclose(other["effect"], table["effect"], atol=1e-4)

    run_associations(Stages(inputs), files / "out", AssociationSettings(), *written)
    assert ASSOCIATIONS.read(files, "associations").empty
    assert written[1].read_text() == "sample\n"


def test_nothing_asked_gives_no_table_and_an_absent_column_is_refused(files):
    assert fit(files).associations is None
    with pytest.raises(InputError, match="stage"):
        fit(files, associate=["stage"])


def test_a_gene_can_be_held_fixed(files):
    table = fit(files, genes=["A0"], adjust_for=["A0"]).associations
    assert set(table["reason"]) == {"confounded with A0"}
