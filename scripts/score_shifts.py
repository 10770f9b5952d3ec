from pathlib import Path

from pertinfer.plots.shift_figures import shift_plots
from pertinfer.plots.style import save_plots
from pertinfer.settings import ShiftSettings
from pertinfer.steps.shift import run_shift
from pertinfer.workflow.job import job
from pertinfer.workflow.pathway_jobs import pathway_arguments

with job(snakemake):
    result = run_shift(*pathway_arguments(snakemake, ShiftSettings))
    save_plots(shift_plots(result), Path(snakemake.output.figures))
