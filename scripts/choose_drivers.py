from pathlib import Path

import pandas as pd

from pertinfer.drivers.tumours import Tumours, likely_drivers
from pertinfer.results.tables import write_table
from pertinfer.workflow.job import job
from pertinfer.workflow.stages import stages_of

with job(snakemake):
    genes = likely_drivers(Tumours.of(stages_of(snakemake)))
    write_table(pd.DataFrame({"gene": genes}), Path(snakemake.output.chosen))
