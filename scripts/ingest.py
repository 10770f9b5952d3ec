from pathlib import Path

from pertinfer.data.inputs import Inputs
from pertinfer.steps.ingest import run_ingest
from pertinfer.workflow.job import job

with job(snakemake):
    params, outputs = snakemake.params, map(Path, snakemake.output)
    inputs, name = Inputs(**params.sources), snakemake.wildcards.dataset
    run_ingest(inputs, name, params.simulated, *outputs, snakemake.threads)
