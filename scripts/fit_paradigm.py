from pathlib import Path

from pertinfer.plots.pathways import paradigm_plots
from pertinfer.plots.style import save_plots
from pertinfer.settings import ParadigmSettings
from pertinfer.steps.paradigm import run_paradigm
from pertinfer.workflow.job import job
from pertinfer.workflow.pathway_jobs import pathway_arguments

with job(snakemake):
    result = run_paradigm(*pathway_arguments(snakemake, ParadigmSettings))
    save_plots(paradigm_plots(result), Path(snakemake.output.ipa_png).parent)
