from pathlib import Path

from pertinfer.papers.nempi.cancer_figures import plot_dawnrank
from pertinfer.papers.nempi.cancer_inputs import read_network, read_study
from pertinfer.workflow.job import job

with job(snakemake):
    given, params = snakemake.input, snakemake.params
    study = read_study(given.cohort, given.log_odds, params.genes, params.seed)
    edges = read_network(params.source, given.symbols)
    plot_dawnrank(study, edges, params.source["name"], Path(snakemake.output[0]).parent)
