import numpy as np
import pandas as pd

from pertinfer.preprocess.overlooked import overlooked

SAMPLES = pd.RangeIndex(300).map("s{}".format)


def named(seed):
    """Of 30 simulated columns that move expression, only the first goes with a label."""
    rng = np.random.default_rng(seed)
    columns = pd.DataFrame(rng.choice(list("abcd"), (300, 30), p=[0.5, 0.45, 0.04, 0.01]), SAMPLES)
    values = rng.normal(size=(100, 300)) + rng.normal(size=(100, 8)) @ (columns.T[:8] == "a")
    chances = {"A": np.where(columns[0] == "a", 0.6, 0.15), "B": 0.02, "C": 0.3, "none": 1}
    rows = [(name, gene) for gene, p in chances.items() for name in SAMPLES[rng.random(300) < p]]
    labels = pd.DataFrame(rows, columns=["sample", "gene"])
    return overlooked(
        columns, labels, [*"ABC"], np.ones((300, 1)), lambda at: values.to_numpy()[:, at]
    )


def test_the_confounder_is_named_and_other_columns_rarely():
    found = [named(seed) for seed in range(20)]
    assert all("0" in names for names in found)
    assert sum(len(names) > 1 for names in found) <= 1
