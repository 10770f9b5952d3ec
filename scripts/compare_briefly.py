from pathlib import Path

from pertinfer.settings import NempiSettings
from pertinfer.steps.baselines import run_brief_comparison
from pertinfer.workflow.job import job
from pertinfer.workflow.stages import chosen_genes, stages_of

with job(snakemake):
    params, fitted = snakemake.params, Path(snakemake.input.accuracy).parent
    stages, settings = (
        stages_of(snakemake, params.sources),
        NempiSettings(**params.nempi | chosen_genes(snakemake)),
    )
    run_brief_comparison(stages, settings, fitted, Path(snakemake.output.brief))
