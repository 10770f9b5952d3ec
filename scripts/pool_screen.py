from pertinfer.steps.screen_shards import pool_shards
from pertinfer.workflow.job import job

with job(snakemake):
    files, out = snakemake.input, snakemake.output
    pool_shards(files.plan, files.measured, out.findings, out.expected)
