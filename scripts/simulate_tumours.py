from pathlib import Path

from pertinfer.io.pathways import read_pathways
from pertinfer.results.tables import write_table
from pertinfer.studies.simulate_tumours import (
    DRIVERS,
    TumourDesign,
    simulate_tumours,
    tumour_priors,
)
from pertinfer.workflow.job import job

with job(snakemake):
    pathways = read_pathways(Path(snakemake.input.pathways[0]).parent)
    design = pathways, DRIVERS, TumourDesign(background=8), snakemake.params.seed
    for name, table in vars(simulate_tumours(*design)).items():
        write_table(table, Path(snakemake.output[name]))
    tumour_priors(*design).write(Path(snakemake.output.regulons).parent)
