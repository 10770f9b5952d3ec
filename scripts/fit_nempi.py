from pathlib import Path

from pertinfer.plots.perturbations import nempi_plots
from pertinfer.plots.style import save_plots
from pertinfer.settings import NempiSettings
from pertinfer.steps.baselines import run_brief_comparison
from pertinfer.steps.nempi import run_nempi
from pertinfer.workflow.job import job
from pertinfer.workflow.stages import chosen_genes, stages_of

with job(snakemake):
    params, output = snakemake.params, snakemake.output
    stages = stages_of(snakemake, params.sources)
    settings = NempiSettings(**params.settings | chosen_genes(snakemake))
    result = run_nempi(stages, settings, Path(output.record).parent)
    run_brief_comparison(stages, settings, result.out_of_fold, Path(output.brief))
    save_plots(nempi_plots(result), Path(output.gamma_png).parent)
