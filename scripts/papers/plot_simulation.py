from pathlib import Path

import pandas as pd

from pertinfer.papers.nempi.simulation_figures import plot_simulation
from pertinfer.results.tables import read_table
from pertinfer.workflow.job import job

with job(snakemake):
    runs = pd.concat(map(read_table, snakemake.input.runs), ignore_index=True)
    plot_simulation(snakemake.wildcards.name, runs, Path(snakemake.output.png).parent)
