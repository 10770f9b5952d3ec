from pathlib import Path

from pertinfer.papers.nempi.cancer_figures import plot_fit
from pertinfer.papers.nempi.cancer_inputs import read_study
from pertinfer.workflow.job import job

with job(snakemake):
    given, params = snakemake.input, snakemake.params
    study = read_study(given.cohort, given.log_odds, params.genes, params.seed)
    plot_fit(study, **params.settings, folder=Path(snakemake.output[0]).parent)
