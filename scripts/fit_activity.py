from pathlib import Path

from pertinfer.plots.activities import activity_plots
from pertinfer.plots.style import save_plots
from pertinfer.settings import ActivitySettings, AssociationSettings
from pertinfer.steps.activity import run_activity
from pertinfer.workflow.job import job
from pertinfer.workflow.stages import chosen_genes, stages_of

with job(snakemake):
    params, out = snakemake.params, Path(snakemake.output.record).parent
    settings = (
        ActivitySettings(**params.settings),
        AssociationSettings(**params.asked | chosen_genes(snakemake)),
    )
    result = run_activity(stages_of(snakemake, params.sources), *settings, out)
    save_plots(activity_plots(result), Path(snakemake.output.figures))
