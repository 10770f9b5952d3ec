"""`pertinfer drivers`."""

from pathlib import Path
from typing import Annotated

import typer

from pertinfer.cli import options as opt
from pertinfer.data.inputs import Inputs
from pertinfer.settings import ActivitySettings, DriverSettings

_PATHWAYS = "For SHIFT: pathways, or with --regulons a signalling network or `omnipath`."


@opt.with_settings("log_odds", "assay", "discrete", "protein", *opt.OF_CELLS, adjusts=True)
def drivers(
    *,
    out: opt.Out,
    inputs: Inputs,
    settings: DriverSettings,
    priors: ActivitySettings,
    pathways: Annotated[list[Path] | None, typer.Option(help=_PATHWAYS, metavar="PATH")] = None,
    figures: opt.Figures = False,
    threads: opt.Threads = 1,
) -> None:
    """Judge a cohort's drivers: loss or gain, which variants act, and what mimics them.

    Without --genes, the cohort's likely drivers are chosen. It runs NEMπ; with --regulons or
    --footprints also `activity`; and with --regulons or --pathways also SHIFT.
    """
    from pertinfer.preprocess.stages import Stages
    from pertinfer.steps.drivers import run_drivers

    stages = Stages(inputs, threads)
    result = run_drivers(stages, settings, priors, pathways or None, out, opt.drawing(figures))
    for gene, verdict in result.genes["verdict"].items():
        typer.echo(f"{gene}: {verdict}")
    typer.echo(f"{result.describe()}: see {out}")
