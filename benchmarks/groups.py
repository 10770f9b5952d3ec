"""What is timed, and the targets. Each group runs its quick cases first.

A second thread speeds up only a part of a process. Imports, discretising, matching names and the
planning of a single network are serial, and the passes over log odds are bound by memory.
"""

from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks import analyses, calls, ingest, inputs, kernels, peers
from benchmarks.bench import Bench
from benchmarks.inputs import (
    BRCA,
    BRCA_SHAPE,
    GBM,
    LARGE_SHAPE,
    LUSC,
    SCREEN_SHAPE,
    SMALL_SHAPE,
    Shape,
)
from benchmarks.measure import Usage, apart
from pertinfer.results.files import files_below
from pertinfer.results.tables import write_table

TWO_THREADS, TENFOLD = 1.8, 12
_MEMORY_NOISE = 5  # megabytes, allowed for the allocator
_SCREEN_SHARE = 0.05  # of the cells of Adamson's main screen


def startup(bench: Bench) -> None:
    used = bench.command("`--help`", "--help")
    bench.at_most("`pertinfer --help`", used.wall, 0.3, "s")
    used = _small_nempi(bench, "paper")
    bench.at_most("A small `pertinfer nempi --method paper`", used.wall, 2, "s")
    used = bench.workflow("Dry run of `nempi_paper`", "nempi_paper", "--dry-run")
    bench.at_most("A dry run of `nempi_paper`", used.wall, 5, "s")


def preprocess(bench: Bench) -> None:
    bench.python("Read LUSC", calls.ingest, LUSC)
    bench.python("Discretise LUSC", calls.discretise, LUSC)
    bench.python("Normalise LUSC, and log odds", calls.log_odds, LUSC)
    if bench.quick:
        return
    bench.python("Read BRCA", calls.ingest, BRCA)
    bench.python("Read BRCA, 2 threads", calls.ingest, BRCA, 2)
    bench.python("Discretise BRCA", calls.discretise, BRCA)
    ingest.write_screen(bench.folder, _SCREEN_SHARE)
    screen = {
        "expression": bench.folder / "matrix.mtx.txt.gz",
        "guides": bench.folder / "cell_identities.csv",
    }
    size = f"{ingest.GENES:,} × {round(ingest.CELLS * _SCREEN_SHARE):,}"
    bench.python(f"Read a simulated screen, {size}", calls.ingest, screen)
    bench.python("Normalise it, and log odds", calls.log_odds, screen)
    for shape in ((10_000, 1000), (15, 50_000)):
        case = "Write {:,} × {:,} numbers".format(*shape)
        bench.python(case, calls.write_matrix, shape, bench.folder)


def paper(bench: Bench) -> None:
    with_r = not bench.quick and peers.has_r_nempi()
    unit = f"× R nempi ({peers.THIS_RUN if with_r else peers.RECORDED})"
    oracle = pd.read_table(inputs.ORACLE / "summary.tsv", index_col="case").query("p_genes >= 10")
    case = f"`paper`, {len(oracle)} reference cases of 10 and 15 P-genes"
    used = bench.python(case, calls.on_oracle, "paper", oracle.index.tolist())
    seconds = oracle["cpu_seconds"]
    if with_r:
        seconds = pd.Series({k: peers.r_nempi(inputs.oracle_problem(k))[0] for k in oracle.index})
    bench.at_least(case, seconds.sum() / used.cpu, 1500, unit)
    largest, case = oracle.query("p_genes == 15").index, "`sampler`, those of 15 P-genes"
    used = bench.python(case, calls.on_oracle, "posterior", largest.tolist())
    bench.at_least(case, seconds[largest].sum() / used.cpu, 150, unit)
    for name, shape, target in (("BRCA", BRCA_SHAPE, 25), ("screen", SCREEN_SHAPE, 100)):
        seconds, megabytes = peers.R_ON_SHAPES[shape]
        if with_r:
            problem = inputs.shaped_problem(shape, bench.seed)
            seconds, megabytes = peers.r_nempi(problem, calls.ITERATIONS)
        one, two = _paper(bench, shape), _paper(bench, shape, threads=2)
        bench.at_least(f"`paper`, {name}-shaped", seconds / one.cpu, target, unit)
        bench.at_most(f"`paper`, {name}-shaped: memory", one.megabytes / megabytes, 0.5, unit)
        _judge_threads(bench, f"`paper`, {name}-shaped", one, two)
        axis = "e_genes" if shape.e_genes > shape.samples else "samples"
        tenth = _paper(bench, shape._replace(**{axis: getattr(shape, axis) // 10}))
        work = f"`paper`, ten times the {axis.replace('e_genes', 'E-genes')}"
        bench.at_most(work, one.cpu / tenth.cpu, TENFOLD, "× the time")
    if not bench.quick:
        one, two = _paper(bench, LARGE_SHAPE), _paper(bench, LARGE_SHAPE, threads=2)
        _judge_threads(bench, f"`paper`, {LARGE_SHAPE}", one, two)
    as_read = partial(calls.paper_iterations, order="F", dtype="float32")
    case = f"`paper`, {calls.ITERATIONS} iterations, {SCREEN_SHAPE}, float32 by sample"
    bench.python(case, as_read, SCREEN_SHAPE, bench.seed)


def nempi(bench: Bench) -> None:
    """The posterior estimator, cross-validation and prediction."""
    for method in ("posterior", "paper"):
        for function in ("fit", "cross_validate"):
            case = f"`{method}`, `{function}`, {SMALL_SHAPE}"
            bench.python(case, calls.nempi, function, method, SMALL_SHAPE, bench.seed)
    _small_nempi(bench, "posterior")
    bench.command("`predict` from that fit", "predict", "posterior", "log_odds.tsv", out="new")
    case = f"`paper`, `predict`, {SMALL_SHAPE}"
    bench.python(case, calls.nempi_predict, SMALL_SHAPE, bench.seed)
    if bench.quick:
        return
    shape = Shape(8, 2000, 1000)
    for function in ("fit", "cross_validate"):
        case = f"`posterior`, `{function}`, {shape}"
        bench.python(case, calls.nempi, function, "posterior", shape, bench.seed)
    bench.python(
        f"`paper`, `predict`, {SCREEN_SHAPE}", calls.nempi_predict, SCREEN_SHAPE, bench.seed
    )
    screen, genes = inputs.PAPALEXI, inputs.PAPALEXI_GENES
    bench.python("`posterior`, `fit`, Papalexi", calls.nempi_on_expression, screen, genes)
    bench.command("`nempi`, Papalexi, 5 folds", "nempi", **screen, genes=genes, out="papalexi")
    bench.command("`predict`, Papalexi", "predict", "papalexi", **screen, out="new_cells")


def paradigm(bench: Bench) -> None:
    fitted, small = bench.folder / "lusc", analyses.SMALL_PATHWAY
    case = "`paradigm`, pid_112 on LUSC, EM, 2,000 nulls"
    bench.command(case, "paradigm", pathways=small, **LUSC, nulls=1000, out=fitted)
    bench.python(case, calls.paradigm, small, LUSC, {"nulls": 1000})
    analyses.predict_and_explain(bench, fitted, LUSC)
    if bench.quick:
        return
    _against_libdai(bench, "pid_v1 on BRCA", inputs.PID_V1, BRCA, peers.LIBDAI_PID_V1, 90)
    exact = (pd.read_table(bench.folder / "large/pathways.tsv")["inference"] == "exact").sum()
    bench.at_least("`paradigm`, pid_v1: exact pathways", exact, 120, "of 131")
    _against_libdai(bench, "global_v1 on GBM", inputs.GLOBAL_V1, GBM, peers.LIBDAI_GLOBAL_V1, 300)
    unconverged = pd.read_table(bench.folder / "large/pathways.tsv")["unconverged"].sum()
    bench.at_most("`paradigm`, global_v1 on GBM: not converged", unconverged, 0, "patients")
    case = "`paradigm`, pid_v1 on BRCA, given parameters"
    given = {"params": inputs.lung_params(), "nulls": 0}
    one = bench.python(case, calls.paradigm, inputs.PID_V1, BRCA, given)
    options = given | {"threads": 2}
    two = bench.python(f"{case}, 2 threads", calls.paradigm, inputs.PID_V1, BRCA, options)
    _judge_threads(bench, "`paradigm`, pid_v1 on BRCA, in Python", one, two)
    _on_draws(bench, "pid_v2", inputs.PID_V2, 2000)
    _on_draws(bench, "global_v2", inputs.GLOBAL_V2, 500)


def cohort(bench: Bench) -> None:
    """PARADIGM on ten times the samples."""
    cpu, memory = [], []
    for samples in (400, 4000):
        case = f"`paradigm`, an eighth of pid_v1, {samples:,} simulated samples"
        cpu.append(bench.python(case, calls.paradigm_on_states, samples, bench.seed).cpu)
        memory.append(apart(calls.paradigm_working_megabytes, samples, bench.seed))
    work = "`paradigm`, ten times the samples"
    bench.at_most(work, cpu[1] / cpu[0], TENFOLD, "× the time")
    bench.at_most(f"{work}: working memory", memory[1] - memory[0], _MEMORY_NOISE, "MB more")


def exact(bench: Bench) -> None:
    for name in peers.PYAGRUM:
        own, peer, source, difference = apart(peers.exact_inference, name, bench.seed)
        row = {"Pathway": name, "µs per patient": own * 1e6, "pyAgrum, µs": peer * 1e6}
        row |= {"Timed": source, "Times as fast": peer / own, "Marginals differ by": difference}
        bench.add("Exact inference", row)


def shift(bench: Bench) -> None:
    case, sources = "`shift`, TP53 on GBM and global_v1", inputs.GBM_MUTATED
    options = {"pathways": inputs.GLOBAL_V1, "genes": "TP53", "threads": 2, "out": "shift"}
    used = bench.command(f"{case}, 2 threads", "shift", **sources, **options)
    bench.at_most(f"{case}, 1,000 backgrounds", used.wall, 15, "s")
    if not bench.quick:
        bench.python(case, calls.shift, inputs.GLOBAL_V1, sources, "TP53")
        case, sources = "`shift`, 8 genes on BRCA and pid_v1", analyses.BRCA_MUTATED
        bench.python(case, calls.shift, inputs.PID_V1, sources, analyses.BRCA_GENES)


def baselines(bench: Bench) -> None:
    for shape in [SMALL_SHAPE, *[Shape(8, 20_000, 300), Shape(8, 300, 10_000)] * (not bench.quick)]:
        for method in ("logistic", "lda", "elastic_net"):
            bench.python(f"Baseline `{method}`, {shape}", calls.baseline, method, shape, bench.seed)


def figures(bench: Bench) -> None:
    for shape in (SMALL_SHAPE, Shape(15, 165, 10_000)):
        bench.python(f"Heat map of Γ, {shape}", calls.heat_map, shape, bench.seed, bench.folder)


def workflow(bench: Bench) -> None:
    """Every stage, the figures and the report: the run lists its rules."""
    if bench.quick:
        return
    bench.at_most("The default workflow", bench.workflow("Default").wall, 40, "s")
    used = bench.workflow("Default, first run", cold=True)
    bench.at_most("The default workflow, with compilation", used.wall, 120, "s")
    bench.workflow("The full comparison of methods", "baselines")


def brca(bench: Bench) -> None:
    if bench.quick:
        return
    case = "BRCA with pid_v1: EM, 2,000 nulls, p-values, figures, report"
    config = {
        "analyse": ["large"],
        "pathways": {"local": inputs.PID_V1},
        "datasets": {"large": BRCA | {"pathways": ["local"]}},
    }
    used = bench.workflow(case, config=config)
    bench.at_most(case, used.wall, 180, "s")
    bench.at_most("The same: memory", used.megabytes, 2000, "MB")
    files = files_below(bench.folder / "workflow/results")
    on_disk = sum(file.stat().st_size for file in files) / 1e6
    bench.add("On disk", {"Work": case, "MB": on_disk})


def limits(bench: Bench) -> None:
    if not bench.quick:
        for table, row in apart(kernels.survey, bench.seed):
            bench.add(table, row)


def _small_nempi(bench: Bench, method: str) -> Usage:
    log_odds, labels, _ = inputs.shaped_problem(SMALL_SHAPE, bench.seed)
    write_table(log_odds, bench.folder / "log_odds.tsv")
    write_table(labels, bench.folder / "labels.tsv")
    options = {"log_odds": "log_odds.tsv", "labels": "labels.tsv", "method": method, "out": method}
    return bench.command(f"`nempi`, `{method}`, {SMALL_SHAPE}, 5 folds", "nempi", **options)


def _paper(bench: Bench, shape: Shape, threads: int = 1) -> Usage:
    case = f"`paper`, {calls.ITERATIONS} iterations, {shape}{', 2 threads' * (threads == 2)}"
    return bench.python(case, calls.paper_iterations, shape, bench.seed, threads)


def _against_libdai(
    bench: Bench, name: str, pathways: Path, sources: dict, per_patient: float, target: float
) -> None:
    write_table(inputs.lung_params(), bench.folder / "params.tsv")
    case = f"`paradigm`, {name}, given parameters"
    options = {"pathways": pathways, **sources, "params": "params.tsv", "nulls": 0, "out": "large"}
    one = bench.command(case, "paradigm", **options)
    two = bench.command(f"{case}, 2 threads", "paradigm", **options, threads=2)
    patients = pd.read_table(bench.folder / "large/ipa.tsv", nrows=0).shape[1] - 2
    bench.at_least(case, per_patient * patients / one.cpu, target, "× libDAI (recorded)")
    _judge_threads(bench, f"`paradigm`, {name}, whole process", one, two)


def _on_draws(bench: Bench, name: str, pathways: Path, samples: int) -> None:
    case = f"`paradigm`, {name}, states of {samples:,} tumours drawn from LUSC"
    work = calls.paradigm_on_draws, pathways, samples, bench.seed
    one, two = bench.python(case, *work, 1), bench.python(f"{case}, 2 threads", *work, 2)
    _judge_threads(bench, case, one, two)


def _judge_threads(bench: Bench, work: str, one: Usage, two: Usage) -> None:
    bench.at_least(f"Two threads: {work}", one.wall / two.wall, TWO_THREADS, "× one")


_NEMPI, _PARADIGM = (paper, nempi, baselines), (paradigm, cohort, exact, shift)
GROUPS = {
    group.__name__: group
    for group in (startup, preprocess, *_NEMPI, *_PARADIGM, figures, workflow, brca, limits)
}
GROUPS |= {group.__name__: group for group in analyses.GROUPS}
