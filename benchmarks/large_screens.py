"""`screen` at the sizes of today's screens, with its accuracy on the planted truth."""

import numpy as np
import pandas as pd
from anndata import read_h5ad
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks import python_peers
from benchmarks.bench import Bench
from benchmarks.measure import Usage, Work, apart
from benchmarks.planted_screen import Size, Truth, write_enhancer_screen, write_planted_screen
from pertinfer import screen
from pertinfer.screen.discoveries import Q_LEVEL
from pertinfer.stats.false_discovery import benjamini_hochberg

BESIDE_PEERS, MANY_TARGETS = Size(50_000, 5000, 100), Size(150_000, 2000, 2000)
ESSENTIAL, GENOME_WIDE = Size(310_000, 8500, 2050), Size(2_000_000, 8500, 9900)
FEW_CELLS, TEN_TIMES = Size(50_000, 2000, 200), Size(500_000, 2000, 200)
ENHANCERS, GUIDES_PER_CELL, PAIRS = Size(200_000, 8000, 6000), 28, 80_000  # Gasperini's shape
_FILE = "planted.h5ad"


def large_screens(bench: Bench) -> None:
    used = _run(bench, MANY_TARGETS)
    bench.at_most(f"`screen`, {MANY_TARGETS}", used.cpu, 60, "CPU s")
    bench.at_most("The same: memory", used.megabytes, 3000, "MB")
    bench.python(f"`screen`, {MANY_TARGETS}", _fit, bench.folder / _FILE)
    few, many = _run(bench, FEW_CELLS), _run(bench, TEN_TIMES)
    bench.at_most("`screen`, ten times the cells", many.cpu / few.cpu, 11, "× the time")
    growth = (many.megabytes - few.megabytes) * 1e6 / (TEN_TIMES.cells - FEW_CELLS.cells)
    bench.add("Memory", {"Work": "`screen`", "Bytes per further cell": growth})
    used = _run(bench, ESSENTIAL, threads=2)
    bench.at_most(f"`screen`, {ESSENTIAL}, 2 threads", used.wall, 300, "s")
    bench.at_most("The same: memory", used.megabytes, 6000, "MB")
    _extrapolate(bench, used)
    planted = {"expression": bench.folder / _FILE, "simulated": True}
    config = {"analyse": ["planted"], "datasets": {"planted": planted}}
    bench.workflow(f"`screen`, {ESSENTIAL}, in shards", "screen", config=config)


def enhancer_screen(bench: Bench) -> None:
    truth = apart(
        write_enhancer_screen, bench.folder, ENHANCERS, GUIDES_PER_CELL, PAIRS, bench.seed
    )
    case = f"`screen`, {ENHANCERS}, {GUIDES_PER_CELL} guides a cell, {PAIRS:,} pairs, 2 threads"
    files = {"expression": "enhancers.h5ad", "guides": "calls.tsv", "pairs": "pairs.tsv"}
    used = bench.command(case, "screen", **files, side="down", out="paired", threads=2)
    bench.at_most(case, used.wall, 300, "s")
    bench.at_most("The same: memory", used.megabytes, 6000, "MB")
    rows = truth.merge(screen.load(bench.folder / "paired").pairs)
    called = rows["q_value"] < Q_LEVEL
    shares = {"Found": called[rows["is_true"]].mean(), "False": (~rows["is_true"][called]).mean()}
    bench.add("Accuracy of `screen` on the planted truth", {"Case": case, **shares})


def screen_peers(bench: Bench) -> None:
    """Our whole process against the peers' calls alone, without their start-up and reading."""
    truth = apart(write_planted_screen, bench.folder / _FILE, BESIDE_PEERS, bench.seed)
    used = _time(bench, BESIDE_PEERS, truth)
    if not bench.peers:
        return
    data = read_h5ad(bench.folder / _FILE)
    data = data[data.obs["perturbation"].notna()]
    obs = {"gene": data.obs["perturbation"].tolist(), "batch": data.obs["batch"].tolist()}
    given = {"counts": data.X.toarray(), "depths": data.obs["total_umis"].to_numpy(), "obs": obs}
    (p_values, testing), (responses, scoring) = python_peers.run(
        bench.peers, [("wilcoxon", given), ("mixscape", given)]
    )
    work = f"`screen`, {BESIDE_PEERS}"
    bench.at_least(work, (testing + scoring) / used.cpu, 20, "× Wilcoxon and Mixscape")
    p_values = pd.DataFrame(p_values).T.loc[truth.effects.index].to_numpy()
    case = f"The same by Wilcoxon ({testing:.0f} CPU s) and Mixscape ({scoring:.0f})"
    q_values = benjamini_hochberg(p_values.ravel()).reshape(p_values.shape)
    _judge(bench, case, truth, p_values, q_values, pd.Series(responses, data.obs_names))


def _fit(path: object) -> Work:
    return lambda: screen.fit(path)


def _run(bench: Bench, size: Size, threads: int = 1) -> Usage:
    truth = apart(write_planted_screen, bench.folder / _FILE, size, bench.seed)
    return _time(bench, size, truth, threads)


def _time(bench: Bench, size: Size, truth: Truth, threads: int = 1) -> Usage:
    case = f"`screen`, {size}" + f", {threads} threads" * (threads > 1)
    used = bench.command(case, "screen", expression=_FILE, out="screened", threads=threads)
    result = screen.load(bench.folder / "screened")
    effects = result.effects
    axes = result.targets.index, effects["e_gene"].cat.categories
    p_values, q_values = (
        pd.DataFrame(effects[name].to_numpy().reshape(len(axes[0]), -1), *axes)
        .reindex_like(truth.effects)
        .to_numpy()
        for name in ("p_value", "q_value")
    )
    found = result.targets["has_effects"].reindex(truth.phenotypes.index, fill_value=False)
    responses = result.cells.set_index("sample")["probability"]
    _judge(bench, f"`screen`, {size}", truth, p_values, q_values, responses, found)
    return used


def _judge(
    bench: Bench,
    case: str,
    truth: Truth,
    p_values: np.ndarray,
    q_values: np.ndarray,
    responses: pd.Series,
    has_effects: pd.Series | None = None,
) -> None:
    """Responses are judged among the cells of the targets with effects."""
    changed, acts = truth.effects.to_numpy() != 0, truth.phenotypes >= 0
    called = q_values < Q_LEVEL
    cells = truth.cells.loc[responses.index]
    cells = cells[cells["target"].isin(acts.index[acts])]
    scores = -np.nan_to_num(p_values[acts], nan=1).ravel()
    row = {
        "Case": case,
        "Changed genes: AP": average_precision_score(changed[acts].ravel(), scores),
        "Found": called[changed].mean(),
        "False": (~changed[called]).mean(),
        "Responding cells: AUC": roc_auc_score(cells["responded"], responses[cells.index]),
        "Targets with effects: found": "" if has_effects is None else has_effects[acts].mean(),
        "Others called": "" if has_effects is None else has_effects[~acts].mean(),
    }
    bench.add("Accuracy of `screen` on the planted truth", row)


def _extrapolate(bench: Bench, used: Usage) -> None:
    """Time follows the cells, and memory the targets, of the largest case."""
    row = {
        "Work": f"`screen`, {GENOME_WIDE}, in one job",
        "CPU minutes": used.cpu / 60 * GENOME_WIDE.cells / ESSENTIAL.cells,
        "Peak MB": used.megabytes * GENOME_WIDE.targets / ESSENTIAL.targets,
    }
    bench.add("Extrapolated, not measured", row)
