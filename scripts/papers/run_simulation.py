from pathlib import Path

import pandas as pd

from pertinfer.papers.nempi.simulation_studies import run_grid
from pertinfer.results.tables import write_table
from pertinfer.workflow.job import job

with job(snakemake):
    params, wildcards = snakemake.params, snakemake.wildcards
    runs = range(int(wildcards.first), int(wildcards.last) + 1)
    scores = [run_grid(params.grid, params.methods, run, params.seed) for run in runs]
    write_table(pd.concat(scores), Path(snakemake.output.scores))
