from pathlib import Path

from pertinfer.settings import EvidenceSettings
from pertinfer.steps.paradigm import run_discretise
from pertinfer.workflow.job import job
from pertinfer.workflow.stages import stages_of

with job(snakemake):
    stages, settings = stages_of(snakemake, snakemake.params.sources), snakemake.params.settings
    run_discretise(stages, EvidenceSettings(**settings), Path(snakemake.output.evidence))
