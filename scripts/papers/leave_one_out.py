from pathlib import Path

from pertinfer.papers.nempi.cancer import leave_one_out
from pertinfer.papers.nempi.cancer_inputs import read_study
from pertinfer.results.tables import write_table
from pertinfer.workflow.job import job

with job(snakemake):
    given, params = snakemake.input, snakemake.params
    study = read_study(given.cohort, given.log_odds, params.genes, params.seed)
    scores = leave_one_out(study, params.methods, int(snakemake.wildcards.batch), params.batches)
    write_table(scores, Path(snakemake.output.scores))
