from pathlib import Path

from pertinfer.plots.shift_figures import ranking_plot
from pertinfer.settings import ShiftSettings
from pertinfer.steps.shift import run_shift
from pertinfer.workflow.job import job
from pertinfer.workflow.pathway_jobs import pathway_arguments

with job(snakemake):
    result = run_shift(*pathway_arguments(snakemake, ShiftSettings))
    ranking_plot(result).save(Path(snakemake.output.record).with_name("ranking"))
