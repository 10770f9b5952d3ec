"""`pertinfer nempi`."""

from dataclasses import replace

import typer

from pertinfer.cli import options as opt
from pertinfer.data.inputs import Inputs
from pertinfer.data.types import FURTHER_TYPES, LESIONS
from pertinfer.errors import InputError
from pertinfer.settings import NempiSettings


@opt.with_settings(
    "discrete", *(name for name in FURTHER_TYPES if name not in LESIONS), adjusts=True
)
def nempi(
    out: opt.Out,
    inputs: Inputs,
    settings: NempiSettings,
    figures: opt.Figures = False,
    threads: opt.Threads = 1,
) -> None:
    """Infer which genes are perturbed in each sample.

    Give --expression or --log-odds. Strong changes in any further data type become labels.
    """
    if inputs.mutations and settings.genes is None:
        raise InputError("With --mutations, name the P-genes: --genes TP53,PIK3CA.")

    from pertinfer.preprocess.stages import Stages
    from pertinfer.steps.nempi import run_nempi

    settings = replace(settings, label_sources=inputs.given(*LESIONS))
    result = run_nempi(Stages(inputs, threads), settings, out, opt.drawing(figures))
    typer.echo(f"{result.describe()}: see {out}")
