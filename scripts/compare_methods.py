from pathlib import Path

from pertinfer.settings import BaselineSettings, NempiSettings
from pertinfer.steps.baselines import run_baselines
from pertinfer.workflow.job import job
from pertinfer.workflow.stages import chosen_genes, stages_of

with job(snakemake):
    params, out = snakemake.params, Path(snakemake.output.summary).parent
    settings = (
        BaselineSettings(**params.settings),
        NempiSettings(**params.nempi | chosen_genes(snakemake)),
    )
    run_baselines(stages_of(snakemake, params.sources), *settings, out)
