"""`pertinfer screen`."""

import typer

from pertinfer.cli import options as opt
from pertinfer.data.inputs import Inputs
from pertinfer.data.types import FURTHER_TYPES
from pertinfer.settings import ScreenSettings

_OF_TUMOURS = ("copy_number_kind", "genome_build", "probe_map", "sample_sheet", "clinical")


@opt.with_settings(
    "log_odds", "assay", "discrete", *FURTHER_TYPES, *opt.OF_CALLS, *_OF_TUMOURS, adjusts=True
)
def screen(
    out: opt.Out,
    inputs: Inputs,
    settings: ScreenSettings,
    figures: opt.Figures = False,
    threads: opt.Threads = 1,
) -> None:
    """Find which guides worked, which cells responded, and which genes changed."""
    from pertinfer.preprocess.stages import Stages
    from pertinfer.steps.screen import run_screen

    result = run_screen(Stages(inputs, threads), settings, out, opt.drawing(figures))
    typer.echo(f"{result.describe()}: see {out}")
