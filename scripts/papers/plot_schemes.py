from pathlib import Path

from pertinfer.papers.nempi.scheme_figures import plot_schemes
from pertinfer.workflow.job import job

with job(snakemake):
    plot_schemes(snakemake.params.seed, Path(snakemake.output.fig1_png).parent)
