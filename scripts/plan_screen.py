from pertinfer.settings import ScreenSettings
from pertinfer.steps.screen_shards import write_plan
from pertinfer.workflow.job import job
from pertinfer.workflow.stages import stages_of

with job(snakemake):
    stages = stages_of(snakemake, snakemake.params.sources)
    write_plan(stages, ScreenSettings(**snakemake.params.settings), snakemake.output.plan)
