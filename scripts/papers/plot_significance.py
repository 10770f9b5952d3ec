from pathlib import Path

from pertinfer.papers.paradigm.figures import significance
from pertinfer.results.h5ad import read_cohort
from pertinfer.workflow.job import job

with job(snakemake):
    given, params = snakemake.input, snakemake.params
    cohort, folder = read_cohort(Path(given.cohort)), Path(snakemake.output[0]).parent
    significance(cohort, Path(given.model).parent, params.pathway, folder)
