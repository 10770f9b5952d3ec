"""The cases of the Python interface. Each function prepares its input and returns the timed call.

They import what they use, so that a case's peak memory holds no other case's libraries.
"""

import ctypes
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pertinfer
from benchmarks import inputs
from benchmarks.inputs import Shape
from benchmarks.measure import Work
from pertinfer.data.inputs import InMemory, Inputs
from pertinfer.settings import ParadigmSettings, Recipe

Sources = Mapping[str, Any]

ITERATIONS = 5  # on the large shapes, as R nempi was timed
_SCALED_PATHWAYS = slice(0, None, 8)  # of pid_v1


def ingest(sources: Sources, threads: int = 1) -> Work:
    from pertinfer.preprocess.stages import Stages

    return lambda: Stages(Inputs(**sources), threads).cohort


def log_odds(sources: Sources, recipe: Recipe = "default") -> Work:
    from pertinfer.preprocess.stages import Stages

    read = Inputs(InMemory("expression", ingest(sources)()))
    return lambda: Stages(read).log_odds(recipe)


def discretise(sources: Sources) -> Work:
    from pertinfer.paradigm.evidence import discretise

    return partial(discretise, ingest(sources)())


def on_oracle(method: str, cases: list[str]) -> Work:
    problems = [inputs.oracle_problem(case)._asdict() for case in cases]
    return lambda: [pertinfer.nempi.fit(**problem, method=method) for problem in problems]


def paper_iterations(shape: Shape, seed: int, threads: int = 1, **storage: str) -> Work:
    problem = inputs.shaped_problem(shape, seed, **storage)._asdict()
    options = {"max_iterations": ITERATIONS, "tolerance": -math.inf, "threads": threads}
    return partial(pertinfer.nempi.fit, **problem, method="paper", **options)


def nempi(function: str, method: str, shape: Shape, seed: int) -> Work:
    problem = inputs.shaped_problem(shape, seed)._asdict()
    return partial(getattr(pertinfer.nempi, function), **problem, method=method)


def nempi_on_expression(sources: Sources, genes: str) -> Work:
    return partial(pertinfer.nempi.fit, expression=ingest(sources)(), genes=genes.split(","))


def nempi_predict(shape: Shape, seed: int) -> Work:
    fitted: Any = paper_iterations(shape, seed)()
    return partial(fitted.predict, inputs.shaped_problem(shape, seed + 1).log_odds)


def paradigm(pathways: Path, sources: Sources, options: Mapping[str, Any]) -> Work:
    return partial(pertinfer.paradigm.fit, pathways, ingest(sources)(), **options)


def paradigm_on_draws(pathways: Path, samples: int, seed: int, threads: int) -> Work:
    """Planning and inference for tumours drawn from LUSC with replacement."""
    from pertinfer.io.pathways import read_pathways
    from pertinfer.paradigm.analysis import analyse

    real: Any = discretise(inputs.LUSC)()
    drawn = np.random.default_rng(seed).integers(len(real.samples), size=samples)
    names = [f"draw{number}" for number in range(samples)]
    evidence = replace(real, samples=names, states=real.states.take(drawn, axis=2))
    return partial(analyse, read_pathways(pathways), evidence, _inference_alone(), threads)


def paradigm_on_states(samples: int, seed: int) -> Work:
    from pertinfer.io.pathways import read_pathways
    from pertinfer.paradigm.analysis import analyse
    from pertinfer.paradigm.evidence import discretise

    pathways = read_pathways(inputs.PID_V1)[_SCALED_PATHWAYS]
    genes = sorted({gene for pathway in pathways for gene in pathway.genes})
    expression, copy_number = inputs.random_states(genes, samples, seed)
    cohort = ingest({"expression": expression, "copy_number": copy_number, "discrete": True})()
    evidence = discretise(cohort, discrete=True)
    return partial(analyse, pathways, evidence, _inference_alone())


def _inference_alone() -> ParadigmSettings:
    return ParadigmSettings(InMemory("params", inputs.lung_params()), nulls=0)


def paradigm_working_megabytes(samples: int, seed: int) -> float:
    """The peak of inference, less what stays resident with its evidence and its result."""
    work = paradigm_on_states(samples, seed)
    release_freed_memory = partial(ctypes.CDLL(None).malloc_trim, 0)
    release_freed_memory()
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    _result = work()
    release_freed_memory()
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    peak, kept = (int(status[name].split()[0]) for name in ("VmHWM", "VmRSS"))
    return (peak - kept) * 1024 / 1e6


def paradigm_predict(fitted: Path, sources: Sources) -> Work:
    return partial(pertinfer.paradigm.predict, fitted, ingest(sources)())


def explain(fitted: Path, sample: str, entity: str) -> Work:
    return partial(pertinfer.paradigm.explain, fitted, sample, entity)


def shift(pathways: Path, sources: Sources, genes: str) -> Work:
    return partial(pertinfer.paradigm.shift, pathways, ingest(sources)(), genes=genes.split(","))


def baseline(method: str, shape: Shape, seed: int) -> Work:
    from pertinfer import baselines

    values, labels, _ = inputs.shaped_problem(shape, seed)
    return partial(
        baselines.predict, method, values.T, pd.crosstab(labels["sample"], labels["gene"])
    )


def heat_map(shape: Shape, seed: int, folder: Path) -> Work:
    from pertinfer.plots.heat_maps import draw_gamma, gamma_table
    from pertinfer.plots.style import save_figure

    fitted: Any = paper_iterations(shape, seed)()
    table = gamma_table(fitted.gamma, inputs.shaped_problem(shape, seed).labels)
    return partial(save_figure, draw_gamma, table, folder / "gamma", "Γ", "simulated")


def write_matrix(shape: tuple[int, int], folder: Path) -> Work:
    from pertinfer.results.tables import write_table

    values = np.random.default_rng(0).standard_normal(shape, np.float32)
    return partial(write_table, pd.DataFrame(values), folder / "matrix.tsv")
