from pathlib import Path

from pertinfer.plots.results import save_figures
from pertinfer.results.kinds import result_class
from pertinfer.workflow.job import job

with job(snakemake):
    folder = Path(snakemake.input.table).parent
    save_figures(result_class(folder).read(folder), snakemake.output.figures)
