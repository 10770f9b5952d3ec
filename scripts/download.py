from pertinfer.sources.downloads import obtain
from pertinfer.workflow.job import job

with job(snakemake):
    download, config_keys = snakemake.params.download
    obtain(download, snakemake.config["downloads"], config_keys)
