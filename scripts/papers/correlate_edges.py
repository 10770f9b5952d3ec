from pathlib import Path

from pertinfer.io.pathways import read_pathways
from pertinfer.papers.paradigm.figures import correlations
from pertinfer.results.h5ad import read_cohort
from pertinfer.workflow.job import job

with job(snakemake):
    given, params = snakemake.input, snakemake.params
    cohort, folder = read_cohort(Path(given.cohort)), Path(snakemake.output[0]).parent
    pathways = read_pathways(Path(params.pathways), Path(given.symbols) if given.symbols else None)
    correlations(cohort, pathways, params.seed, folder)
