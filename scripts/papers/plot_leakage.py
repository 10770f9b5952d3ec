from pathlib import Path

from pertinfer.papers.nempi.crispr_figures import plot_leakage, read_runs
from pertinfer.workflow.job import job

with job(snakemake):
    runs = read_runs(snakemake.input.runs, snakemake.params.screens)
    plot_leakage(runs, Path(snakemake.output[0]).parent)
