from pathlib import Path

from pertinfer.papers.nempi.cancer import compare_with_measurements
from pertinfer.papers.nempi.cancer_inputs import read_study
from pertinfer.results.tables import write_table
from pertinfer.workflow.job import job

with job(snakemake):
    given, params = snakemake.input, snakemake.params
    study = read_study(given.cohort, given.log_odds, params.genes, params.seed)
    scores = compare_with_measurements(study, params.methods, **params.settings)
    write_table(scores, Path(snakemake.output.scores))
