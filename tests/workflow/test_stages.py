"""Which data sets get `activity`, `screen` and SHIFT on activities, and with which priors."""

import json

import numpy as np
import pandas as pd
import pytest

from pertinfer.errors import InputError
from pertinfer.studies.simulate_screen import ScreenDesign, simulate_screen
from pertinfer.studies.simulate_tumours import DRIVERS, TumourDesign, tumour_priors
from tests.sources.server import Server
from tests.sources.specimens import stock_priors
from tests.workflow.configs import check
from tests.workflow.running import run_workflow

COHORT = {"expression": "e.tsv", "mutations": "m", "genes": ["A"], "pathways": ["simulated"]}
PUBLIC = ["CollecTRI_regulons.csv", "progeny.tsv", "interactions.tsv"]


def only(entry, **changes):
    return check(analyse=["a"], datasets={"a": entry}, **changes)


def fetched_priors(datasets):
    names = [path.rpartition("/")[2] for path in datasets.needed_downloads()]
    return [name for name in names if name in PUBLIC]


def test_local_files_get_no_priors_unasked():
    datasets = only(COHORT)
    assert datasets.needed_downloads() == datasets.for_activity() == datasets.for_screen() == []
    assert datasets.for_shift()["collection"] == ["simulated"]


def test_tcga_gets_the_public_priors_if_it_needs_the_network_anyway():
    entry = {"tcga": "OV", "genes": ["TP53"]}
    assert fetched_priors(only(entry)) == PUBLIC
    assert fetched_priors(only(entry | {"regulons": None})) == ["progeny.tsv"]
    assert fetched_priors(only(entry, references={"progeny": "p", "omnipath": "o"})) == PUBLIC[:1]
    assert not fetched_priors(only(entry | {"expression": "e"}))
    assert not fetched_priors(only(entry, downloads={"addresses": {"xena_gdc": "/mirror"}}))
    assert not fetched_priors(only(entry, activity={"regulons": None, "footprints": None}))


def test_a_data_sets_own_priors_beat_the_section():
    datasets = only(COHORT | {"regulons": "r"}, activity={"regulons": "s", "footprints": "f"})
    assert datasets.priors("a") == {"regulons": "r", "footprints": "f"}
    assert "simulated" in datasets.priors("simulated_tumours")["regulons"]
    assert datasets.for_shift()["collection"] == ["regulons", "simulated"]
    assert datasets.signalling("a") == [datasets.collection("simulated")]
    assert datasets.settings("a", "shift")["regulons"] is None  # what the paper's targets read


@pytest.mark.parametrize(("chosen", "paths"), [("n.tsv", ["n.tsv"]), (None, [])])
def test_the_signalling_network_can_be_chosen(chosen, paths):
    assert only(COHORT | {"regulons": "collectri", "signalling": chosen}).signalling("a") == paths


@pytest.mark.parametrize(
    ("entry", "is_screen"),
    [
        ({"expression": "a.h5ad"}, True),
        ({"expression": "a.h5ad", "assay": "bulk"}, False),
        ({"expression": "a.tsv", "assay": "single-cell"}, True),
        ({"adamson": "pilot"}, True),
    ],
)
def test_single_cells_get_screen_and_bulk_samples_activity(entry, is_screen):
    datasets = only(entry | {"regulons": "r"})
    assert (bool(datasets.for_screen()), bool(datasets.for_activity())) == (
        is_screen,
        not is_screen,
    )


def test_a_collection_cannot_take_a_stages_folder():
    entry = COHORT | {"pathways": ["regulons"]}
    assert not only(entry, pathways={"regulons": "p"}).is_regulon_shift("a", "regulons")
    with pytest.raises(InputError, match="another name"):
        only(entry | {"regulons": "r"}, pathways={"regulons": "p"})


def test_the_simulated_regulons_mostly_match_their_cohort(tumours, simulated_pathways):
    regulons = tumour_priors(simulated_pathways, DRIVERS, TumourDesign(), seed=0).regulons
    assert regulons["source"].nunique() >= 15
    lesion = tumours.truth.loc["simKIN"]
    edges = regulons[regulons["source"] == "simKIN"].set_index("target")["weight"]
    logs = np.log1p(tumours.expression[lesion.index])
    agrees = (logs - logs.mean()).loc[edges.index].corrwith(lesion, axis=1) * edges > 0.2
    assert 0.55 < agrees.mean() < 0.9


@pytest.mark.full
def test_contrasts_run_only_activity_and_a_screen_without_counts_goes_on(tumours, tmp_path):
    logs = np.log2(tumours.expression + 1)
    contrasts = logs.iloc[:, :3].sub(logs.iloc[:, -1], axis=0)
    contrasts.to_csv(tmp_path / "contrasts.tsv", sep="\t")
    cells = simulate_screen(ScreenDesign(cells=200), 0)
    cells.X = np.log1p(cells.X / 3.3)
    cells.write_h5ad(tmp_path / "logs.h5ad")
    datasets = {
        "contrasts": {
            "expression": "contrasts.tsv",
            "scale": "fold-change",
            "pathways": ["pid_v1"],
        },
        "logs": {"expression": "logs.h5ad", "scale": "log", "screen": {"shards": 2}},
    }
    with Server() as server:
        stock_priors(server)
        config = {"analyse": list(datasets), "datasets": datasets, "downloads": server.settings()}
        printed = run_workflow(tmp_path, config=config)
        assert len(server.requests) == 2
    results = tmp_path / "results"
    assert pd.read_table(results / "contrasts/activity/regulators.tsv", index_col=0).shape == (1, 3)
    assert json.loads((results / "contrasts/activity/run.json").read_text())["kind"] == "activity"
    assert not (results / "contrasts/stages").exists()
    assert "`screen` is skipped" in printed
    assert "no counts" in (results / "logs/screen/skipped.txt").read_text()
    assert (results / "logs/report.html").exists()
