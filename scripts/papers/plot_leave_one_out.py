from pathlib import Path

import pandas as pd

from pertinfer.papers.nempi.cancer_figures import plot_leave_one_out
from pertinfer.results.h5ad import read_cohort
from pertinfer.results.tables import read_table
from pertinfer.workflow.job import job

with job(snakemake):
    runs = pd.concat(
        [read_table(path, text=["sample"]) for path in snakemake.input.runs], ignore_index=True
    )
    cohort = read_cohort(Path(snakemake.input.cohort))
    plot_leave_one_out(cohort, runs.infer_objects(), Path(snakemake.output[0]).parent)
