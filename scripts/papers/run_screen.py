from functools import partial
from pathlib import Path

import pandas as pd

from pertinfer.papers.nempi.crispr import Design, run_leaky_screen, run_screen
from pertinfer.results.h5ad import read_cohort, read_frame
from pertinfer.results.tables import write_table
from pertinfer.workflow.job import job

with job(snakemake):
    given, wildcards = snakemake.input, snakemake.wildcards
    run = partial(run_screen, read_cohort(Path(given.cohort)), read_frame(Path(given.log_odds)))
    if wildcards.kind == "leaky":
        run = partial(run_leaky_screen, *run.args, read_frame(Path(given.normalised)))
    numbers = range(int(wildcards.first), int(wildcards.last) + 1)
    scores = pd.concat(run(Design(**snakemake.params.design, run=number)) for number in numbers)
    write_table(scores.assign(screen=wildcards.screen), Path(snakemake.output.scores))
