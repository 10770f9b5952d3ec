"""`pertinfer shift`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from pertinfer.cli import options as opt
from pertinfer.data.inputs import Inputs
from pertinfer.settings import EvidenceSettings, ShiftSettings


@opt.with_settings("log_odds", *opt.OF_CELLS, adjusts=True)
def shift(
    *,
    pathways: Annotated[
        list[Path] | None,
        typer.Option(
            help="A pathway file or folder, or a signalling network. Several are merged.",
            metavar="PATH",
        ),
    ] = None,
    out: opt.Out,
    inputs: Inputs,
    states: EvidenceSettings,
    settings: ShiftSettings,
    figures: opt.Figures = False,
    threads: opt.Threads = 1,
) -> None:
    """Call each gene's mutations a loss or a gain of function.

    Without --genes, every gene that is mutated often enough is scored. With --regulons,
    `--pathways omnipath` downloads OmniPath's signalling network once.
    """
    from pertinfer.paradigm.reading import given_data_types
    from pertinfer.paradigm.shifts.fitting import collection_for
    from pertinfer.preprocess.stages import Stages
    from pertinfer.steps.shift import run_shift

    stages, states = Stages(inputs, threads), replace(states, data_types=given_data_types(inputs))
    collection = collection_for(pathways or None, settings)
    result = run_shift(collection, stages, states, settings, out, opt.drawing(figures))
    typer.echo(f"{result.describe()}: see {out}")
