from functools import partial
from pathlib import Path

from pertinfer.plots.screens import screen_plots
from pertinfer.plots.style import save_plots
from pertinfer.screen import load
from pertinfer.screen.analysis import analyse
from pertinfer.settings import ScreenSettings
from pertinfer.steps.screen_shards import join_shards
from pertinfer.workflow.job import job
from pertinfer.workflow.screens import run_or_skip
from pertinfer.workflow.stages import stages_of

with job(snakemake):
    params, out = snakemake.params, Path(snakemake.output.results)
    stages = stages_of(snakemake, params.sources)
    files = snakemake.input
    analysis = analyse
    if files.get("plan"):
        analysis = partial(join_shards, files.plan, files.findings, files.shards)
    Path(snakemake.output.figures).mkdir(exist_ok=True)
    if run_or_skip(stages, ScreenSettings(**params.settings), out, params.is_asked, analysis):
        save_plots(screen_plots(load(out)), Path(snakemake.output.figures))
