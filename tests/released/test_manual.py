"""The released manual's examples run unchanged, and the names that it shows are still there."""

import gzip
import pkgutil
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from anndata import read_h5ad
from scipy.io import mmwrite
from scipy.sparse import csr_matrix

from pertinfer import nempi, paradigm
from pertinfer.bundled import workflow_folder
from pertinfer.io.frames import cohort_from_anndata
from pertinfer.preprocess.normalise import fit_normaliser
from tests.manual import RELEASED, blocks, commands, run_examples, write_example_files
from tests.processes import PERTINFER, call
from tests.workflow.configs import check

PAGES = {path.stem: path for path in sorted((RELEASED / "manual").iterdir())}
TARGETS = {"simRECEPTOR": "JAK2", "simKINASE": "STAT1", "simTF1": "IRF1"}
# Pages that name the files of their configs.
CONFIG_FILES = {"downloads": ["luad.yaml"]}
NAMES_IN_PROSE = (
    *("nempi.effects.estimate", "data.guides.guide_table", "data.schema.stored"),
    *("report.write_report", "plots.plot_gamma", "plots.plot_network", "plots.plot_convergence"),
    *("plots.plot_ipa", "plots.plot_shift", "plots.plot_screen"),
    *("plots.plot_activities", "plots.plot_associations"),
    *("io.frames.cohort_from_anndata", "io.pathways.coverage"),
)


@pytest.fixture
def folder(tmp_path, tumours, monkeypatch):
    folder = tmp_path / "analysis"
    folder.mkdir()
    write_example_files(folder, tumours)
    monkeypatch.chdir(folder)
    return folder


@pytest.mark.parametrize("name", NAMES_IN_PROSE)
def test_the_names_in_prose_import(name):
    assert callable(pkgutil.resolve_name(f"pertinfer.{name}"))


def test_the_names_in_the_reference_import():
    entry = r"auto(?:function|class|exception):: (\S+)(?:\n +:members: (.+))?"
    found = re.findall(entry, PAGES["reference"].read_text())
    assert found
    for name, members in found:
        named = pkgutil.resolve_name(name)
        assert all(callable(getattr(named, member)) for member in re.findall(r"\w+", members))


def test_results_have_the_attributes_in_prose(folder):
    counts, labels = pd.read_table("counts.tsv", index_col=0), pd.read_table("labels.tsv")
    given = {"expression": counts, "labels": labels, "genes": ["TP53", "RB1"]}
    fitted = paradigm.fit("pathways", counts, nulls=20)
    log_odds = pd.read_table("log_odds.tsv", index_col=0)
    gamma = nempi.fit(log_odds, "log_odds_labels.tsv", method="paper").gamma
    for result, names in (
        (nempi.fit(**given), "gamma omega phi edges theta trace converged predict"),
        (nempi.cross_validate(**given), "out_of_fold accuracy contradicted suspects"),
        (nempi.fit_nem(log_odds, gamma), "phi theta score"),
        (fitted, "ipa pathways pathway_by_sample significance params predict"),
        (paradigm.predict(fitted.model, counts), "ipa pathways pathway_by_sample params"),
        (paradigm.shift("pathways", **given, backgrounds=20), "shift scores background"),
    ):
        assert all(getattr(result, name) is not None for name in names.split())


@pytest.mark.parametrize("page", [name for name in PAGES if blocks(PAGES[name], "yaml")])
def test_the_configs_are_accepted(page):
    for text in blocks(PAGES[page], "yaml"):
        config = yaml.safe_load(text)
        if page == "paradigm_paper":  # it names a data set that the reader has defined
            config["datasets"] = {"my_tumours": {"expression": "counts.tsv"}}
        check(**config)


@pytest.mark.full
@pytest.mark.parametrize(
    "page",
    ["running", "api", "nempi", "paradigm", "shift", "baselines", "activity", "screen_results"],
)
def test_commands_and_python_examples(page, folder):
    run_examples(PAGES[page])


@pytest.mark.full
def test_reading_and_preprocessing(folder):
    for name in ("counts.tsv", "calls.maf"):
        Path(f"{name}.gz").write_bytes(gzip.compress(Path(name).read_bytes(), 1))
    read = {}
    exec(*blocks(PAGES["input"], "python"), read)
    cohort = read["cohort"]
    run_examples(PAGES["preprocessing"], names={"cohort": cohort, "new_cohort": cohort})


@pytest.mark.full
def test_the_effects_model_alone(folder):
    cohort = cohort_from_anndata(read_h5ad("screen.h5ad"))
    normalised = fit_normaliser(cohort).transform(cohort)
    names = {"cohort": cohort, "normalised": normalised, "labels": cohort.labels}
    new = {"new": normalised.iloc[:, :5], "new_covariates": cohort.samples.iloc[:5]}
    run_examples(PAGES["nempi_method"], names=names | new)


@pytest.mark.full
def test_screens(folder):
    screen = read_h5ad("screen.h5ad")
    targets = screen.obs["perturbation"].cat.rename_categories(TARGETS)
    screen.obs["perturbation"] = targets
    screen.write_h5ad("screen.h5ad")
    (matrix := Path("filtered_feature_bc_matrix")).mkdir()
    mmwrite(matrix / "matrix.mtx", csr_matrix(screen.X).T)
    (matrix / "barcodes.tsv").write_text("\n".join(screen.obs_names))
    features = (f"{gene}\t{gene}\tGene Expression\n" for gene in screen.var_names)
    (matrix / "features.tsv").write_text("".join(features))
    guides = targets.dropna().astype(str).replace("control", "NTC") + "-1"
    guides.rename("feature_call").rename_axis("cell_barcode").to_csv(
        "protospacer_calls_per_cell.csv"
    )
    run_examples(PAGES["screens"])


def test_the_original_programs_files(folder):
    Path("data").mkdir()
    Path("data/brca_mRNA.tab").write_text("id\tTP53\nlow\t0.1\nhigh\t0.9\n")
    Path("pid_66_pathway.tab").write_text("protein\tTP53\nprotein\tMDM2\nTP53\tMDM2\t-t>\n")
    evidence = "evidence [suffix=mRNA.tab,node=mRNA,disc=0.3;0.7,epsilon=0.01,epsilon0=0.2]"
    Path("config.txt").write_text(evidence)
    run_examples(PAGES["original"])


@pytest.mark.full
@pytest.mark.parametrize("page", ["running", "downloads", "paradigm_paper"])
def test_the_workflows_can_be_planned(page, folder, request):
    """tests/deployment runs the commands for Slurm and conda, and tests/workflow the default."""
    for name, text in zip(CONFIG_FILES.get(page, []), blocks(PAGES[page], "yaml"), strict=False):
        Path(name).write_text(text)
    if "config/real_data.yaml" in PAGES[page].read_text():
        shutil.copytree(workflow_folder() / "config", "config")
        Path("../shared").symlink_to(request.getfixturevalue("shared_data").parent)
    runs = [words[1:] for words in commands(PAGES[page]) if words[0] == "run"]
    runs += commands(PAGES[page], "snakemake", "sh|")
    assert runs
    for words in runs:
        assert "Job stats" in call(*PERTINFER, "run", *words, "--dry-run", folder=folder)
