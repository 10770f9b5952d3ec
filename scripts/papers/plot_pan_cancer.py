from pathlib import Path

import pandas as pd

from pertinfer.papers.nempi.cancer_figures import plot_pan_cancer
from pertinfer.results.h5ad import read_cohort
from pertinfer.results.tables import read_table
from pertinfer.workflow.job import job

with job(snakemake):
    runs = pd.concat(map(read_table, snakemake.input.runs), ignore_index=True)
    cohort = read_cohort(Path(snakemake.input.cohort))
    plot_pan_cancer(cohort, runs, snakemake.params.estimator, Path(snakemake.output[0]).parent)
