"""oneDAL's forests against scikit-learn's trees, in the CRISPR study on the real subsets.

    python -m benchmarks.forests

Both get the same splits. The subsets are too small for oneDAL to be chosen, so it is forced.
"""

from unittest.mock import patch

import numpy as np
import pandas as pd
import yaml

from benchmarks.measure import SOURCE
from pertinfer.baselines import trees
from pertinfer.data.inputs import Inputs
from pertinfer.papers.nempi.crispr import Design, run_screen
from pertinfer.preprocess.stages import Stages

RUNS, CELLS_PER_LABEL = 5, 60
SCORES = ["paper_score", "ap_hidden_direct", "ap_hidden_propagated"]


def paired_scores(entry: dict) -> pd.DataFrame:
    stages = Stages(Inputs(expression=SOURCE.parent / entry["expression"]))
    log_odds, genes = stages.log_odds()[0], None if entry["genes"] == "all" else entry["genes"]
    tables = []
    for run in range(1, RUNS + 1):
        design = Design(["random_forest", "missforest"], 0.5, run, 1, genes, None, CELLS_PER_LABEL)
        for forest, least in (("scikit-learn", np.inf), ("oneDAL", 0)):
            with patch.object(trees, "_MANY_VALUES", least):
                tables.append(run_screen(stages.cohort, log_odds, design).assign(forest=forest))
    scores = pd.concat(tables).melt(["method", "run", "forest"], SCORES, "score")
    return scores.pivot_table("value", ["method", "score", "run"], "forest")


if __name__ == "__main__":
    datasets = yaml.safe_load((SOURCE.parent / "config/real_data.yaml").read_text())["datasets"]
    for name in ("papalexi", "norman", "adamson_mini"):
        pairs = paired_scores(datasets[name])
        pairs["difference"] = pairs["oneDAL"] - pairs["scikit-learn"]
        groups = pairs.groupby(["method", "score"])
        table = groups.mean().assign(standard_error=groups["difference"].sem())
        print(name, table.round(3).to_string(), sep="\n", flush=True)
