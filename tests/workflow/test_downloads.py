"""Every kind of download through the workflow: a run that meets faults, and one that resumes."""

import json

import pandas as pd
import pytest

from pertinfer.io.pathways import read_pathways
from pertinfer.results.h5ad import read_cohort
from pertinfer.sources.catalogue import COLLECTIONS, REFERENCES, with_downloads
from tests.sources import specimens
from tests.sources.server import Server
from tests.workflow.running import run_workflow

pytestmark = pytest.mark.full

FOLDER = "resources/downloads"
BRCA = with_downloads({"tcga": "BRCA"})
DATASETS = {
    "brca": {"methylation": "download"},
    "lusc": {"source": "gdc", "copy_number": None, "clinical": None, "symbols": None},
}


def paths(*downloads):
    return [f"{FOLDER}/{download.target}" for download in downloads]


@pytest.fixture(scope="module")
def server(shared_data):
    with Server() as server:
        specimens.stock_references(server, shared_data)
        specimens.stock_collections(server, shared_data)
        specimens.stock_gdc(server, shared_data)
        server.counts = specimens.stock_xena(server, shared_data)
        server.cells = specimens.stock_adamson(server, shared_data)
        yield server


@pytest.fixture(scope="module")
def failed(server, tmp_path_factory):
    """The folder of a run in which every download fails, and all that the run printed."""
    folder = tmp_path_factory.mktemp("downloads")
    faults = {"page": BRCA["mutations"], "refused": BRCA["copy_number"]}
    faults |= {"cut": REFERENCES["hgnc"], "lfs": COLLECTIONS["global_v1"]}
    for fault, download in faults.items():
        server.play(download.parts[0], fault)
    server.play("gdc/data", "cut")
    config = {"datasets": DATASETS | {"ov": {"source": "gdc"}}}
    config["downloads"] = server.settings(retries=0)
    targets = [f"{FOLDER}/gdc/TCGA-{code}/expression" for code in ("LUSC", "OV")]
    targets += paths(*faults.values())
    printed = run_workflow(folder, *targets, "--keep-going", config=config, fails=True)
    assert not any((folder / target).exists() for target in targets)
    return folder, printed


@pytest.fixture(scope="module")
def finished(server, failed):
    folder, _ = failed
    server.play(BRCA["expression"].parts[0], "page", "cut")
    server.play(COLLECTIONS["pid_v1"].parts[7], "busy")
    names = [*DATASETS, "adamson_pilot"]
    config = {"analyse": names, "datasets": DATASETS, "downloads": server.settings()}
    targets = [f"results/{name}/cohort.h5ad" for name in names] + paths(*COLLECTIONS.values())
    run_workflow(folder, "download", "download_references", *targets, config=config)
    return folder


def test_each_fault_ends_in_a_message(server, failed):
    _, printed = failed
    refused = f"{server.url}/{BRCA['copy_number'].parts[0]} was refused with status 403"
    for message in (
        f"{refused}. Run again to resume, or give a local copy as `datasets.brca.copy_number`",
        "is an error page",
        "hgnc_complete_set_2024-12-03.txt broke off",
        "gdc/data broke off",
        "Git LFS pointer",
        "lists no open 'Gene Expression Quantification' files",
    ):
        assert message in printed
    assert "Traceback" not in printed


def test_the_second_run_gets_only_the_rest(server, finished):
    assert server.asked(REFERENCES["hgnc"].parts[0])[1].range
    first, *later = (len(request.body["ids"]) for request in server.asked("gdc/data"))
    assert first == 4
    assert min(later) == 1  # the MAF, sent bare
    assert max(later) < 4


def test_xena_to_a_cohort(server, finished):
    cohort = read_cohort(finished / "results/brca/cohort.h5ad")
    assert (len(cohort.samples), cohort.is_control.sum(), cohort.scale) == (18, 9, "counts")
    assert cohort.expression.sum() == server.counts.to_numpy().sum()
    assert "TSPAN6" in cohort.genes
    assert "TP53" in set(cohort.labels["gene"])
    assert cohort.copy_number_kind == "calls"
    assert list(cohort.measurements["methylation"].index) == ["PANX1"]
    assert {"PAM50Call_RNAseq", "OS.time"} <= set(cohort.samples.columns)


def test_the_gdc_to_a_cohort(finished):
    cohort = read_cohort(finished / "results/lusc/cohort.h5ad")
    assert list(cohort.samples.index) == [f"TCGA-43-{n}-01" for n in range(8118, 8122)]
    assert set(cohort.labels["sample"]) == {"TCGA-43-8118-01"}
    record = json.loads((finished / FOLDER / "gdc/TCGA-LUSC/expression.json").read_text())
    assert [len(file["md5"]) for file in record["files"]] == [32] * 4


def test_geo_to_a_cohort(server, finished):
    cohort = read_cohort(finished / "results/adamson_pilot/cohort.h5ad")
    assert (cohort.assay, len(cohort.genes)) == ("single-cell", 30)
    assert set(cohort.labels["sample"]) <= set(server.cells)
    assert "CREB1" in set(cohort.labels["gene"])


def test_collections_and_drivers_are_read(finished):
    sizes = [len(read_pathways(finished / path)) for path in paths(*COLLECTIONS.values())]
    assert sizes == [131, 918, 1, 1]
    drivers = pd.read_csv(finished / paths(REFERENCES["drivers"])[0], sep="\t")
    assert (len(drivers), drivers["Gene"].nunique()) == (739, 299)


def test_a_dry_run_elsewhere_shares_downloads_and_needs_no_network(server, finished, tmp_path):
    asked = len(server.requests)
    downloads = server.settings(folder=str(finished / FOLDER))
    config = {"analyse": ["brca", "gbm"], "downloads": downloads}
    printed = run_workflow(tmp_path, "--dry-run", "--forceall", config=config)
    planned = [line for line in printed.splitlines() if "wildcards: target=" in line]
    assert len(planned) == 5
    assert all("GBM" in line for line in planned)
    assert len(server.requests) == asked
