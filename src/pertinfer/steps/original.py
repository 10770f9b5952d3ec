"""A run from the original program's files, to a folder of results."""

from pathlib import Path

from pertinfer.errors import InputError
from pertinfer.io.pathways import coverage, read_pathways
from pertinfer.paradigm.original.config import read_config
from pertinfer.paradigm.original.files import evidence_path, read_evidence, write_activities
from pertinfer.paradigm.original.params import write_original_params
from pertinfer.paradigm.original.run import OriginalResult, run_original
from pertinfer.results.folder import Kind, check_folder, tables
from pertinfer.results.record import Facts, Run, save_results
from pertinfer.results.tables import write_table

ORIGINAL = Kind(
    "original",
    ("output.txt", "params.txt", "params_shared.txt", *tables("ipa", "samples", "coverage")),
)


def run_from_original_files(
    config_file: Path, pathway: Path, prefix: str, out: Path, threads: int
) -> OriginalResult:
    """Write the original's formats, and plain tables."""
    config = read_config(config_file)
    named = config.files + [evidence_path(prefix, matrix) for matrix in config.matrices]
    run = Run.of(config=config_file, pathway=pathway, prefix=prefix, named_files=named)
    check_folder(out, ORIGINAL, run.inputs)
    network, *others = read_pathways(pathway)
    if others:
        raise InputError(f"{pathway} holds {len(others) + 1:,} pathways. Give one of them.")
    evidence = read_evidence(prefix, config.matrices, network.genes)
    result = run_original(network, evidence, config, threads)

    def write(folder: Path) -> Facts:
        fitted, trace = result.fit.tables, result.fit.log_likelihoods
        nodes = {matrix.suffix: matrix.node for matrix in config.matrices}
        write_activities(folder / "output.txt", result.ipa, result.samples["log_likelihood"])
        write_original_params(folder / "params.txt", fitted, trace)
        write_original_params(folder / "params_shared.txt", fitted, trace, nodes)
        write_table(result.ipa, folder / "ipa.tsv")
        write_table(result.samples, folder / "samples.tsv")
        write_table(coverage([network], evidence.genes), folder / "coverage.tsv")
        return {
            "inference": result.inference,
            "converged": result.fit.converged,
            "iterations": len(trace),
            "unconverged_runs": (~result.samples["converged"]).sum(),
            "reversed_tables": result.reversed_tables,
            "settings_without_effect": config.without_effect,
            "pathway_irregularities": network.irregularities,
        }

    save_results(out, ORIGINAL, run, write)
    return result
