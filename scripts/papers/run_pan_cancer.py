from pathlib import Path

from pertinfer.papers.nempi.cancer import Study, compare_with_measurements, draw_genes
from pertinfer.results.h5ad import read_cohort, read_frame
from pertinfer.results.tables import write_table
from pertinfer.workflow.job import job

with job(snakemake):
    given, params = snakemake.input, snakemake.params
    cohort, run = read_cohort(Path(given.cohort)), int(snakemake.wildcards.run)
    genes = draw_genes(cohort, params.draw["genes"], params.draw["p_genes"], run, params.seed)
    study = Study(cohort, read_frame(Path(given.log_odds)), genes, params.seed + run)
    scores = compare_with_measurements(study, params.methods, **params.settings)
    write_table(scores.assign(run=run, genes=", ".join(genes)), Path(snakemake.output.scores))
