from pathlib import Path

from pertinfer.nempi import load
from pertinfer.plots.perturbations import nempi_plots
from pertinfer.plots.style import save_plots
from pertinfer.workflow.job import job

with job(snakemake):
    result = load(Path(snakemake.input.phi).parent)
    save_plots(nempi_plots(result), Path(snakemake.output.gamma_png).parent)
