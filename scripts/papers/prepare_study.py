from pathlib import Path

from pertinfer.results.h5ad import write_frame
from pertinfer.workflow.job import job
from pertinfer.workflow.stages import stages_of

with job(snakemake):
    stages, recipe = stages_of(snakemake), snakemake.wildcards.recipe
    write_frame(stages.normalised(recipe)[0], Path(snakemake.output.normalised))
    write_frame(stages.log_odds(recipe)[0], Path(snakemake.output.log_odds))
