from pathlib import Path

from pertinfer.settings import DriverSettings
from pertinfer.steps.drivers import judge_stored
from pertinfer.workflow.job import job
from pertinfer.workflow.stages import chosen_genes, stages_of

with job(snakemake):
    given, asked = snakemake.input, snakemake.params.asked
    judge_stored(
        stages_of(snakemake, snakemake.params.sources),
        DriverSettings(asked["genes"], asked["survival"]),
        chosen_genes(snakemake).get("genes"),
        Path(given.accuracy).parent,
        [Path(table).parent for table in given.shifts],
        Path(snakemake.output.record).parent,
    )
