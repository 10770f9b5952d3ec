"""The NEMπ paper's simulation studies: one run of every cell of a grid."""

import itertools
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pertinfer.studies.compare import Truth, compare
from pertinfer.studies.methods import NEMPI, Task
from pertinfer.studies.simulate import misspecify, simulate

# Arguments of `simulate`: each a list of values to try, or one value.
Grid = Mapping[str, Any]
# The grid's key for the number of P-genes at which NEMπ is also given faulty networks.
GIVEN_NETWORK = "given_network_at"
# In the column `network`, beside the faults of `misspecify`.
LEARNED = "learned"


def run_grid(grid: Grid, methods: Sequence[str], run: int, seed: int) -> pd.DataFrame:
    """A row per cell, network and method: the cell's settings and the scores."""
    tables = [
        scores.assign(**cell, run=run)
        for cell in cells(grid)
        for scores in _run_cell(
            cell, methods, cell_seed(cell, run, seed), cell["p_genes"] == grid.get(GIVEN_NETWORK)
        )
    ]
    return pd.concat(tables, ignore_index=True)


def cells(grid: Grid) -> list[dict[str, Any]]:
    axes = {key: np.ravel(values).tolist() for key, values in grid.items() if key != GIVEN_NETWORK}
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def cell_seed(cell: Mapping[str, float], run: int, seed: int) -> int:
    """A seed that does not depend on the other cells, the number of runs or the methods."""
    name = repr(sorted((key, float(value)) for key, value in cell.items()))
    return int(np.random.SeedSequence([seed, run, zlib.crc32(name.encode())]).generate_state(1)[0])


def _run_cell(
    cell: dict[str, Any], methods: Sequence[str], seed: int, with_given_networks: bool
) -> Iterator[pd.DataFrame]:
    data = simulate(**cell, seed=seed)
    samples = data.omega.columns
    task = Task(data.log_odds, data.log_odds, data.labels, data.omega.index.tolist())
    truth = Truth(data.omega, samples.difference(data.labels["sample"]), data.phi, data.theta)
    # The methods' random numbers must not repeat those that made the data.
    yield compare(methods, task, truth, seed + 1).assign(network=LEARNED, all_samples=len(samples))
    estimators = [method for method in methods if method.startswith(NEMPI)]
    if with_given_networks and estimators:
        for fault in ("false", "missing"):
            given = replace(task, network=misspecify(data.phi, fault, seed + 2))
            scores = compare(estimators, given, truth, seed + 1)
            yield scores.assign(network=f"{fault} edges", all_samples=len(samples))
