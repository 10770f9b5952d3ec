"""The posterior estimator beside the paper's on simulated data: accuracy, calibration and speed.

Run from the repository: python -m benchmarks.posterior_simulation PART... [--runs N]
The estimator was developed on seeds below 1,000; these start at 20,000.
"""

import argparse
import itertools
import resource
import time

import numpy as np
import pandas as pd

from benchmarks.calibration import calibration_error
from pertinfer import nempi
from pertinfer.nempi.sampler.labelling import no_terms
from pertinfer.nempi.sampler.sets import Means, Nodes, Sets, draw_sets
from pertinfer.studies.metrics import average_precision, network_accuracy
from pertinfer.studies.simulate import Simulation, simulate

FIRST_SEED = 20_000
FIT_SEED = 0  # that of the figures in docs/accuracy.md
SIGMAS = (1, 3, 5)
GRIDS = {
    "fig3": {"p_genes": (5, 10, 15), "sigma": SIGMAS, "unlabelled": (0.1, 0.5, 0.9)},
    "fig4": {"p_genes": (5, 10, 15), "sigma": SIGMAS, "wrong": (0.1, 0.5)},
    "fig5": {"p_genes": (50, 100), "known": (8,), "sigma": SIGMAS, "unlabelled": (0.1, 0.9)},
}
ORACLE_SWEEPS = 100


def oracle(data: Simulation, sigma: float) -> pd.DataFrame:
    """Ω given the true φ, θ, noise and set sizes, and the truth for every labelled sample."""
    genes, samples = data.gamma.shape
    sums = data.log_odds.groupby(data.theta).sum().loc[data.gamma.index]
    evidence = np.ascontiguousarray(2 * sums.to_numpy().T / sigma**2)
    labelled = data.gamma.columns.isin(data.labels["sample"])
    sizes = np.bincount(data.gamma.sum()[~labelled], minlength=4) + 1e-3
    even = np.full(genes, -np.log(genes))
    nodes = Nodes(np.array(data.phi > 0, order="C"), np.arange(genes), even, np.log(sizes))
    sets = Sets(np.zeros((samples, 3), dtype=np.intp), np.zeros(samples, dtype=np.intp))
    means, rng = Means(*np.zeros((2, genes, samples))), np.random.default_rng(0)
    terms = no_terms(samples, genes, 3)
    for _ in range(ORACLE_SWEEPS):
        draw_sets(sets, nodes, evidence, terms, rng.random((samples, 4)), means)
    return data.omega * labelled + means.omega / (2 * ORACLE_SWEEPS) * ~labelled


def grid(name: str, runs: int) -> None:
    """Both estimators on the same data sets, cell by cell."""
    rows, calls = [], {"gamma": [], "omega": []}
    cells = list(itertools.product(*GRIDS[name].values()))
    for place, (_, values) in enumerate(itertools.product(range(runs), cells)):
        cell = dict(zip(GRIDS[name], values, strict=True))
        data, row = simulate(**cell, seed=FIRST_SEED + place), {}
        for method in ("paper", "posterior"):
            start = time.process_time()
            result = nempi.fit(data.log_odds, data.labels, method=method, seed=FIT_SEED)
            row["seconds"] = time.process_time() - start
            row[f"error_{method}"] = 1 - average_precision(data.omega, result.omega)
            row[f"brier_{method}"] = ((data.omega - result.omega) ** 2).to_numpy().mean()
        if name == "fig3":
            row["error_oracle"] = 1 - average_precision(data.omega, oracle(data, cell["sigma"]))
        nodes = len(result.model.estimator.draws[0].nodes.names)
        rows.append(cell | row | {"converged": result.converged, "hidden": nodes > len(data.phi)})
        for kind, pairs in calls.items():
            pairs.append([getattr(each, kind).to_numpy().ravel() for each in (data, result)])
        if (place + 1) % len(cells) == 0:
            report(name, pd.DataFrame(rows), calls, final=len(rows) == runs * len(cells))


def report(name: str, rows: pd.DataFrame, calls: dict[str, list], *, final: bool) -> None:
    """Print the figures so far, and at the end the cells."""
    cells, means = rows.groupby(list(GRIDS[name])).mean(), rows.mean()
    if final:
        print(cells.round(4).to_string())
    print(
        f"{name}, {len(rows) // len(cells)} runs a cell:", means[cells.columns].round(4).to_dict()
    )
    draws = np.random.default_rng(0).integers(len(rows), size=(2000, len(rows)))
    for score in ("error", "brier"):
        ours, theirs = (rows[f"{score}_{method}"].to_numpy() for method in ("posterior", "paper"))
        low, high = np.quantile(ours[draws].sum(1) / theirs[draws].sum(1), [0.025, 0.975])
        worse = (cells[f"{score}_posterior"] > cells[f"{score}_paper"]).sum()
        ratio = ours.sum() / theirs.sum()
        print(f"  {score} ratio {ratio:.3f} ({low:.2f} to {high:.2f}), worse in {worse} cells")
    for kind, pairs in calls.items():
        truth, called = np.hstack(pairs)
        overall = calibration_error(truth, called)
        high = calibration_error(truth[called > 0.5], called[called > 0.5])
        print(f"  calibration error of {kind}: {overall:.3f}, above 0.5: {high:.3f}", flush=True)


def noise(runs: int) -> None:
    """The highest call for an unlabelled sample when the values say nothing."""
    for mean in (0, -1):
        highest = np.zeros(2)
        for place, (_, size) in enumerate(itertools.product(range(runs), (5, 10))):
            data = simulate(size, seed=FIRST_SEED + place)
            values = np.random.default_rng(FIRST_SEED + place).normal(mean, 3, data.log_odds.shape)
            result = nempi.fit(
                data.log_odds * 0 + values, data.labels, method="posterior", seed=FIT_SEED
            )
            calls = (x.drop(columns=data.labels["sample"]) for x in (result.gamma, result.omega))
            highest = np.maximum(highest, [x.max(axis=None) for x in calls])
        print(f"noise of mean {mean}: highest gamma and omega {highest.round(2)}", flush=True)


def screen(p_genes: int = 82, e_genes: int = 2794, samples: int = 53_290) -> None:
    """The shape of a whole screen at σ = 5, half of it labelled, on two threads."""
    data = simulate(p_genes, samples=round(samples / 1.1), sigma=0, seed=FIRST_SEED)
    rng = np.random.default_rng(FIRST_SEED)
    states, truth = data.log_odds.to_numpy(np.float32), (data.gamma, data.omega, data.phi)
    labels, columns = data.labels, data.log_odds.columns
    values = np.empty((e_genes, len(columns)), dtype=np.float32)
    for row, source in enumerate(rng.permutation(e_genes) % len(states)):
        values[row] = states[source] + 5 * rng.standard_normal(len(columns), dtype=np.float32)
    del data, states
    log_odds = pd.DataFrame(values, columns=columns, copy=False)
    wall, cpu = time.perf_counter(), time.process_time()
    result = nempi.fit(log_odds, labels, method="posterior", seed=FIT_SEED, threads=2)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"screen {log_odds.shape}: {cpu:.0f} CPU s, {wall:.0f} s, {memory:.2f} GB; average "
        f"precision of gamma {average_precision(truth[0], result.gamma):.3f}, "
        f"of omega {average_precision(truth[1], result.omega):.3f}; "
        f"network accuracy {network_accuracy(truth[2], result.phi):.3f}"
    )


def main() -> None:
    """Run the parts that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=[*GRIDS, "noise", "screen"])
    parser.add_argument("--runs", type=int, default=5, help="data sets per cell")
    arguments = parser.parse_args()
    small = simulate(3)
    for method in nempi.METHODS:  # compile
        nempi.fit(small.log_odds, small.labels, method=method)
    for part in arguments.parts:
        if part in GRIDS:
            grid(part, arguments.runs)
        elif part == "noise":
            noise(arguments.runs)
        else:
            screen()


if __name__ == "__main__":
    main()
