"""`pertinfer paradigm`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from pertinfer.cli import options as opt
from pertinfer.data.inputs import Inputs
from pertinfer.settings import AssociationSettings, EvidenceSettings, ParadigmSettings


@opt.with_settings("log_odds", *opt.OF_CELLS, adjusts=True)
def paradigm(
    pathways: Annotated[Path, opt.input_path("A tab, edge-table or BioPAX file; a folder; a zip.")],
    out: opt.Out,
    inputs: Inputs,
    states: EvidenceSettings,
    settings: ParadigmSettings,
    asked: AssociationSettings,
    figures: opt.Figures = False,
    threads: opt.Threads = 1,
) -> None:
    """Infer the activity of every pathway entity in each patient."""
    from pertinfer.paradigm.reading import Collection, given_data_types
    from pertinfer.preprocess.stages import Stages
    from pertinfer.steps.paradigm import run_paradigm

    states = replace(states, data_types=given_data_types(inputs))
    stages = Stages(inputs, threads)
    result = run_paradigm(
        Collection.of(pathways), stages, states, settings, out, asked, opt.drawing(figures)
    )
    typer.echo(f"{result.describe()}: see {out}")
