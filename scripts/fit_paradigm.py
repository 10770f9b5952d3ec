from pertinfer.settings import ParadigmSettings
from pertinfer.steps.paradigm import run_paradigm
from pertinfer.workflow.job import job
from pertinfer.workflow.pathway_jobs import pathway_arguments

with job(snakemake):
    run_paradigm(*pathway_arguments(snakemake, ParadigmSettings))
