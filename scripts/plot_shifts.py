from pathlib import Path

from pertinfer.paradigm.shifts.result import ShiftResult
from pertinfer.plots.shift_figures import shift_plots
from pertinfer.plots.style import save_plots
from pertinfer.workflow.job import job

with job(snakemake):
    result = ShiftResult.read(Path(snakemake.input.shift).parent)
    save_plots(shift_plots(result), Path(snakemake.output.figures))
