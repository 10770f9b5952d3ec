from pertinfer.settings import ShiftSettings
from pertinfer.steps.shift import run_shift
from pertinfer.workflow.job import job
from pertinfer.workflow.pathway_jobs import pathway_arguments

with job(snakemake):
    run_shift(*pathway_arguments(snakemake, ShiftSettings))
