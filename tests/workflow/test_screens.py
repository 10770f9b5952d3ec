import json

import pandas as pd
import pytest
import yaml

from pertinfer import screen
from pertinfer.bundled import workflow_folder
from tests.workflow import shards
from tests.workflow.running import run_workflow


@pytest.mark.slow
def test_the_real_screens_run_through_nempi(shared_data, tmp_path):
    text = (workflow_folder() / "config/real_data.yaml").read_text()
    entries = yaml.safe_load(text.replace("../shared/data", str(shared_data)))["datasets"]
    screens = {name: entries[name] for name in ("papalexi", "norman", "adamson_mini")}
    run_workflow(tmp_path, config={"analyse": list(screens), "datasets": screens})
    for name in screens:
        assert (tmp_path / "results" / name / "figures/gamma.png").stat().st_size
    results = tmp_path / "results/papalexi/nempi"
    assert pd.read_table(results / "gamma.tsv", index_col=0).shape == (8, 20_729)
    assert "STAT1" not in json.loads((results / "run.json").read_text())["no_signal"]


@pytest.mark.full
def test_shards_give_the_files_of_one_job(tmp_path):
    config = shards.config_in(tmp_path)
    run_workflow(tmp_path, *shards.TARGETS, config=config)
    shards.assert_shards_change_nothing(tmp_path)
    assert "Nothing to be done" in run_workflow(tmp_path, *shards.TARGETS, config=config)


@pytest.mark.full
def test_pairs_conditions_and_states_are_the_same_in_shards(tmp_path):
    pairs = [(target, f"E{10 * at + 5}") for at, target in enumerate("ABCDEFGH")]
    pd.DataFrame(pairs, columns=["gene", "e_gene"]).to_csv(tmp_path / "pairs.csv", index=False)
    settings = {"pairs": "pairs.csv", "side": "down", "condition": "drug", "state": "phase"}
    run_workflow(tmp_path, *shards.TARGETS, config=shards.config_in(tmp_path, **settings))
    shards.assert_shards_change_nothing(tmp_path)
    found = screen.load(tmp_path / shards.TARGETS[0])
    assert found.pairs["verdict"].tolist() == ["lowers it"] * 8
    assert (len(found.interactions), len(found.states)) == (8, 24)
