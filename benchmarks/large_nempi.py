"""`nempi` at the sizes of today's screens, with its accuracy on the planted truth."""

import numpy as np

from benchmarks.bench import Bench
from benchmarks.calibration import calibration_error
from benchmarks.measure import Usage, apart
from benchmarks.planted_screen import Size, Truth, write_planted_screen
from pertinfer import nempi
from pertinfer.nempi.accuracy import TRUSTED
from pertinfer.nempi.ranking import average_precision

SMALL, TEN_TIMES = Size(10_000, 2000, 20), Size(100_000, 2000, 20)
MANY_TARGETS = Size(100_000, 2000, 500)
_FILE, _OUT = "planted.h5ad", "planted_nempi"
_LEAST_CALL = 0.1  # nearly all probabilities are below it, and would hide any error


def large_nempi(bench: Bench) -> None:
    small = _run(bench, SMALL)
    bench.at_most(f"`nempi`, {SMALL}", small.cpu, 15, "CPU s")
    bench.at_most("The same: memory", small.megabytes, 1500, "MB")
    if bench.quick:
        return
    many = _run(bench, TEN_TIMES)
    bench.at_most("`nempi`, ten times the cells", many.cpu / small.cpu, 11, "× the time")
    bench.at_most("The same: memory", many.megabytes - small.megabytes, 150, "MB more")
    used = _run(bench, MANY_TARGETS)
    bench.at_most(f"`nempi`, {MANY_TARGETS}", used.cpu, 300, "CPU s")
    bench.at_most("The same: memory", used.megabytes, 4000, "MB")
    bench.command("`predict` from that fit", "predict", _OUT, _FILE, out="planted_prediction")


def _run(bench: Bench, size: Size) -> Usage:
    truth = apart(write_planted_screen, bench.folder / _FILE, size, bench.seed)
    used = bench.command(f"`nempi`, {size}", "nempi", expression=_FILE, out=_OUT)
    row = {"Case": f"`nempi`, {size}", **accuracy(nempi.load(bench.folder / _OUT), truth)}
    bench.add("Accuracy of `nempi` on the planted truth", row)
    return used


def accuracy(result: nempi.Result, truth: Truth) -> dict[str, float]:
    """Hidden labels are those of the targets with effects, in the cells that the file leaves open.

    Expression cannot tell the targets of one phenotype apart, but for their own transcripts.
    """
    genes, cells = result.gamma.axes
    phenotypes = truth.phenotypes[genes].to_numpy()
    acts, hidden = phenotypes >= 0, ~cells.isin(result.run.samples.labels["sample"])
    carries = genes.to_numpy()[acts, None] == truth.cells["target"][cells[hidden]].to_numpy()
    gamma = result.gamma.to_numpy()[np.ix_(acts, hidden)]
    called, trusted = gamma > _LEAST_CALL, result.accuracy["trust"].isin(TRUSTED)
    others = ~np.eye(len(genes), dtype=bool)
    real = truth.ancestry[np.ix_(phenotypes, phenotypes)] & np.outer(acts, acts) & others
    found = result.phi.to_numpy(bool) & others
    return {
        "Hidden labels: AP": float(np.nanmean(list(map(average_precision, carries, gamma)))),
        "Chance": carries.mean(),
        f"ECE above {_LEAST_CALL}": calibration_error(carries[called], gamma[called]),
        "Targets with effects: trusted": trusted[acts].mean(),
        "Edges found": found[real].mean(),
        "False": (found & ~real).sum() / max(found.sum(), 1),
    }
