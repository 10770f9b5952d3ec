from pathlib import Path

from pertinfer.steps.ingest import run_log_odds
from pertinfer.workflow.job import job
from pertinfer.workflow.stages import stages_of

with job(snakemake):
    run_log_odds(stages_of(snakemake), *map(Path, snakemake.output))
