from pathlib import Path

from pertinfer.steps.ingest import run_normalise
from pertinfer.workflow.job import job
from pertinfer.workflow.stages import stages_of

with job(snakemake):
    run_normalise(stages_of(snakemake), snakemake.params.recipe, *map(Path, snakemake.output))
