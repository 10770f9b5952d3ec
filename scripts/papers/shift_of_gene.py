from pathlib import Path

from pertinfer.plots.shift_figures import gene_plots
from pertinfer.settings import ShiftSettings
from pertinfer.steps.shift import run_shift
from pertinfer.workflow.job import job
from pertinfer.workflow.pathway_jobs import pathway_arguments

with job(snakemake):
    result = run_shift(*pathway_arguments(snakemake, ShiftSettings))
    for name, plot in gene_plots(result, result.shift.index[0]).items():
        plot.save(Path(snakemake.output.record).with_name(name))
