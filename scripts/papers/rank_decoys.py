from pathlib import Path

from pertinfer.io.pathways import read_pathways
from pertinfer.papers.paradigm.figures import decoys
from pertinfer.paradigm.evidence import Evidence
from pertinfer.results.h5ad import read_cohort
from pertinfer.results.store import load_model
from pertinfer.settings import ParadigmSettings
from pertinfer.workflow.job import job

with job(snakemake):
    given, params = snakemake.input, snakemake.params
    cohort, folder = read_cohort(Path(given.cohort)), Path(snakemake.output[0]).parent
    pathways = read_pathways(Path(params.pathways), Path(given.symbols) if given.symbols else None)
    evidence = load_model(Path(given.evidence), Evidence)
    settings = ParadigmSettings(**params.settings)
    decoys(cohort, evidence, pathways, settings, folder, snakemake.threads)
