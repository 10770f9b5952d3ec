from pathlib import Path

from pertinfer.papers.nempi.crispr import Design, run_leaky_screen, run_screen
from pertinfer.results.h5ad import read_cohort, read_frame
from pertinfer.results.tables import write_table
from pertinfer.workflow.job import job

with job(snakemake):
    given, design = snakemake.input, Design(**snakemake.params.design)
    data = read_cohort(Path(given.cohort)), read_frame(Path(given.log_odds))
    if snakemake.wildcards.kind == "leaky":
        scores = run_leaky_screen(*data, read_frame(Path(given.normalised)), design)
    else:
        scores = run_screen(*data, design)
    write_table(scores.assign(screen=snakemake.wildcards.screen), Path(snakemake.output.scores))
