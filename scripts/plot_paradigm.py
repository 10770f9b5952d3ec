from pathlib import Path

from pertinfer.paradigm.result import OF_NULLS, Fitted
from pertinfer.plots.pathways import paradigm_plots
from pertinfer.plots.style import save_plots
from pertinfer.workflow.job import job

with job(snakemake):
    result = Fitted.read(Path(snakemake.input.ipa).parent, without=OF_NULLS)
    save_plots(paradigm_plots(result), Path(snakemake.output.ipa_png).parent)
