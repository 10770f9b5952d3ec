from pathlib import Path

from pertinfer.settings import NempiSettings
from pertinfer.steps.nempi import run_nempi
from pertinfer.workflow.job import job
from pertinfer.workflow.stages import chosen_genes, stages_of

with job(snakemake):
    stages, settings = stages_of(snakemake, snakemake.params.sources), snakemake.params.settings
    run_nempi(
        stages,
        NempiSettings(**settings | chosen_genes(snakemake)),
        Path(snakemake.output.record).parent,
    )
