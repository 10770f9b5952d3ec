from pathlib import Path

from pertinfer.settings import AssociationSettings
from pertinfer.steps.paradigm import run_associations
from pertinfer.workflow.job import job
from pertinfer.workflow.stages import chosen_genes, stages_of

with job(snakemake):
    params, fitted = snakemake.params, Path(snakemake.input.by_sample).parent
    stages, asked = (
        stages_of(snakemake, params.sources),
        AssociationSettings(**params.asked | chosen_genes(snakemake)),
    )
    output = snakemake.output
    run_associations(stages, fitted, asked, Path(output.table), Path(output.held_fixed))
