"""Runs decoupler, SCEPTRE, Mixscape, scanpy's Wilcoxon test and PyDESeq2, in their own environment.

uv venv peers && uv pip install --python peers decoupler pydeseq2 scanpy==1.11.4 filelock \\
    pertpy==1.0.3 'mudata<0.4' 'anndata<0.13' 'pandas<3' 'statsmodels<0.15' 'scikit-learn<1.8' \\
    pysceptre==0.6.0

Benchmarks take that environment's interpreter as `--peers`, and call `run`.
"""

import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Call = tuple[str, dict[str, Any]]


def run(python: Path, calls: list[Call]) -> list[tuple[Any, float]]:
    """Each call's arrays and CPU seconds, without start-up. Arguments are arrays and lists."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "calls")
        path.write_bytes(pickle.dumps(calls))
        subprocess.run([python, __file__, path], check=True, stdout=subprocess.DEVNULL)
        return pickle.loads(path.read_bytes())


def ulm(
    values: np.ndarray, genes: list[str], edges: dict[str, list]
) -> tuple[np.ndarray, list[str]]:
    """values: samples by genes."""
    import decoupler

    table = pd.DataFrame(values, columns=genes).rename(index=str)
    scores = decoupler.mt.ulm(table, pd.DataFrame(edges), tmin=5, empty=False)[0]
    return scores.to_numpy(), scores.columns.tolist()


def _normalised(counts: np.ndarray, depths: np.ndarray, obs: dict[str, list]) -> Any:
    from anndata import AnnData

    values = np.log1p(1e4 * counts / depths[:, None]).astype(np.float32)
    return AnnData(values, pd.DataFrame(obs, dtype="category").rename(index=str))


def sceptre(
    counts: np.ndarray, depths: np.ndarray, batches: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Targets by genes: the p-values of the pairs that pass its default quality control.

    targets: each cell's number, or -1 for a control.
    """
    from pysceptre import run_discovery_analysis

    cells = {str(n): np.flatnonzero(targets == n) for n in range(targets.max() + 1)}
    controls, is_counted = np.flatnonzero(targets < 0), counts > 0
    in_reference = is_counted[controls if len(controls) else slice(None)].sum(axis=0)
    passes = np.array([is_counted[own].sum(axis=0) for own in cells.values()]) >= 7
    rows, columns = np.nonzero(passes & (in_reference >= 7))
    low = {"moi": "low", "ntc_grna_cells": {"control": controls}} if len(controls) else {}
    found = run_discovery_analysis(
        counts.T,
        list(map(str, range(counts.shape[1]))),
        np.column_stack([np.log(depths), np.eye(batches.max() + 1)[batches]]),
        cells,
        pd.DataFrame({"response_id": columns.astype(str), "grna_target": rows.astype(str)}),
        seed=0,
        **low,
    )
    p_values = np.full(passes.shape, np.nan)
    p_values[found["grna_target"].astype(int), found["response_id"].astype(int)] = found["p_value"]
    return p_values


def sceptre_pairs(
    counts: np.ndarray, depths: np.ndarray, batches: np.ndarray, cells: list, pairs: np.ndarray
) -> np.ndarray:
    """The p-values of a fall, with many guides a cell.

    cells: those of each target. pairs: rows of the numbers of a target and a gene.
    """
    from pysceptre import run_discovery_analysis

    listed = pd.DataFrame(pairs.astype(str), columns=["grna_target", "response_id"], dtype=object)
    found = run_discovery_analysis(
        counts.T,
        list(map(str, range(counts.shape[1]))),
        np.column_stack([np.log(depths), np.eye(batches.max() + 1)[batches]]),
        {str(number): own for number, own in enumerate(cells)},
        listed,
        side="left",
        seed=0,
    )
    return listed.merge(found, "left")["p_value"].to_numpy(float)


def mixscape(counts: np.ndarray, depths: np.ndarray, obs: dict[str, list]) -> np.ndarray:
    """Each cell's probability. Its signature takes exact neighbours, which is much faster."""
    import pertpy
    from sklearn.decomposition import PCA
    from sklearn.neighbors import NearestNeighbors

    data = _normalised(counts, depths, obs)
    places = PCA(15, random_state=0).fit_transform(data.X)
    signature = np.empty_like(data.X)
    for batch in data.obs["batch"].unique():
        cells = (data.obs["batch"] == batch).to_numpy()
        controls = cells & (data.obs["gene"] == "control").to_numpy()
        near = (
            NearestNeighbors(n_neighbors=20).fit(places[controls]).kneighbors_graph(places[cells])
        )
        signature[cells] = near @ data.X[controls] / 20 - data.X[cells]
    data.layers["X_pert"] = signature
    pertpy.tl.Mixscape().mixscape(data, "gene", "control", layer="X_pert", random_state=0)
    return data.obs["mixscape_class_p_ko"].to_numpy(float)


def wilcoxon(counts: np.ndarray, depths: np.ndarray, obs: dict[str, list]) -> dict[str, np.ndarray]:
    """p-values by target."""
    import scanpy

    data = _normalised(counts, depths, obs)
    scanpy.tl.rank_genes_groups(
        data, "gene", reference="control", method="wilcoxon", tie_correct=True
    )
    table = scanpy.get.rank_genes_groups_df(data, None).set_index(["group", "names"])["pvals"]
    return {name: table[name][data.var_names].to_numpy() for name in table.index.unique(0)}


def deseq(counts: np.ndarray, depths: np.ndarray, obs: dict[str, list]) -> dict[str, np.ndarray]:
    """p-values by target, from sums per target and batch."""
    from pydeseq2.dds import DeseqDataSet
    from pydeseq2.ds import DeseqStats

    sums = pd.DataFrame(counts).rename(columns=str).groupby([obs["gene"], obs["batch"]]).sum()
    design = sums.index.to_frame(index=False, name=["gene", "batch"]).astype(str).rename(index=str)
    kept = sums.set_axis(design.index).loc[:, (sums > 0).any().to_numpy()].astype(int)
    data = DeseqDataSet(counts=kept, metadata=design, design="~batch + gene", quiet=True, n_cpus=1)
    data.deseq2()
    found = {}
    for name in set(obs["gene"]) - {"control"}:
        test = DeseqStats(data, ["gene", name, "control"], quiet=True, n_cpus=1)
        test.summary()
        found[name] = test.results_df["pvalue"].reindex(sums.columns).to_numpy()
    return found


_MODULES = {
    "sceptre": "pysceptre",
    "sceptre_pairs": "pysceptre",
    "ulm": "decoupler",
    "mixscape": "pertpy",
    "wilcoxon": "scanpy",
    "deseq": "pydeseq2.ds",
}


def _timed(name: str, arguments: dict[str, Any]) -> tuple[Any, float]:
    __import__(_MODULES[name])
    start = time.process_time()
    return globals()[name](**arguments), time.process_time() - start


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.path.pop(0)  # this folder's modules would hide the peers' own
    exchange = Path(sys.argv[1])
    exchange.write_bytes(
        pickle.dumps([_timed(*call) for call in pickle.loads(exchange.read_bytes())])
    )
