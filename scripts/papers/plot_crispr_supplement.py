from pathlib import Path

from pertinfer.papers.nempi.crispr_figures import plot_supplement, read_runs
from pertinfer.workflow.job import job

with job(snakemake):
    runs = read_runs(snakemake.input.runs, snakemake.params.screens)
    plot_supplement(runs, snakemake.params.share, Path(snakemake.output[0]).parent)
