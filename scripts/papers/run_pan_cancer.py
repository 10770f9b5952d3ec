from pathlib import Path

import pandas as pd

from pertinfer.papers.nempi.cancer import Study, compare_with_measurements, draw_genes
from pertinfer.results.h5ad import read_cohort, read_frame
from pertinfer.results.tables import write_table
from pertinfer.workflow.job import job

with job(snakemake):
    given, params, wildcards = snakemake.input, snakemake.params, snakemake.wildcards
    cohort, log_odds, tables = read_cohort(Path(given.cohort)), read_frame(Path(given.log_odds)), []
    for run in range(int(wildcards.first), int(wildcards.last) + 1):
        genes = draw_genes(cohort, params.draw["genes"], params.draw["p_genes"], run, params.seed)
        study = Study(cohort, log_odds, genes, params.seed + run)
        scores = compare_with_measurements(study, params.methods, **params.settings)
        tables.append(scores.assign(run=run, genes=", ".join(genes)))
    write_table(pd.concat(tables), Path(snakemake.output.scores))
