"""A run from the original program's files, to a folder of results."""

from functools import partial
from pathlib import Path

from pertinfer.errors import InputError
from pertinfer.io.pathways import coverage, read_pathways
from pertinfer.paradigm.original.config import Config, read_config
from pertinfer.paradigm.original.files import activities_text, evidence_path, read_evidence
from pertinfer.paradigm.original.params import original_params_text
from pertinfer.paradigm.original.result import Result
from pertinfer.paradigm.original.run import run_original
from pertinfer.results.record import Run
from pertinfer.steps.produce import Draw, produce


def run_from_original_files(
    config_file: Path, pathway: Path, prefix: str, out: Path, threads: int, draw: Draw | None = None
) -> Result:
    """Write the original's formats, and plain tables."""
    config = read_config(config_file)
    named = config.files + [evidence_path(prefix, matrix) for matrix in config.matrices]
    run = Run.of(config=config_file, pathway=pathway, prefix=prefix, named_files=named)
    compute = partial(_analyse, config, pathway, prefix, run, threads)
    return produce(Result.layout(), compute, run.inputs, out, threads, draw)


def _analyse(config: Config, pathway: Path, prefix: str, run: Run, threads: int) -> Result:
    network, *others = read_pathways(pathway)
    if others:
        raise InputError(f"{pathway} holds {len(others) + 1:,} pathways. Give one of them.")
    evidence = read_evidence(prefix, config.matrices, network.genes)
    result = run_original(network, evidence, config, threads)
    fitted, trace = result.fit.tables, result.fit.log_likelihoods
    nodes = {matrix.suffix: matrix.node for matrix in config.matrices}
    return Result(
        result.ipa,
        result.samples,
        coverage([network], evidence.genes),
        output=activities_text(result.ipa, result.samples["log_likelihood"]),
        params=original_params_text(fitted, trace),
        params_shared=original_params_text(fitted, trace, nodes),
        convergence={
            "inference": result.inference,
            "converged": result.fit.converged,
            "iterations": len(trace),
            "unconverged_runs": (~result.samples["converged"]).sum(),
            "reversed_tables": result.reversed_tables,
            "settings_without_effect": config.without_effect,
            "pathway_irregularities": network.irregularities,
        },
        run=run,
    )
