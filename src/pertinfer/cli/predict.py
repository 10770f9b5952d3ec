"""`pertinfer predict`."""

from pathlib import Path
from typing import Annotated

import typer

from pertinfer.cli import options as opt
from pertinfer.data.inputs import Inputs
from pertinfer.errors import InputError
from pertinfer.settings import SEED


@opt.with_settings("assay", "discrete", "guides", "guide_targets", "controls", *opt.OF_CALLS)
def predict(
    *,
    fitted: Annotated[
        Path, typer.Argument(help="The results of `nempi`, `activity` or `paradigm`.", exists=True)
    ],
    data: Annotated[
        Path | None,
        typer.Argument(help="The new samples, of the kind that was fitted.", exists=True),
    ] = None,
    out: opt.Out,
    inputs: Inputs,
    seed: opt.Seed = SEED,
    figures: opt.Figures = False,
    threads: opt.Threads = 1,
) -> None:
    """Apply a fitted model, with its preprocessing, to new samples.

    They are compared with the fitted ones first. A cohort from another platform is matched to
    those; data that the model cannot judge are refused.
    """
    if sum(path is not None for path in (data, inputs.expression, inputs.log_odds)) != 1:
        raise InputError(
            "Give the new samples once: after the fit, or by --expression or --log-odds."
        )

    from pertinfer.steps.predict import run_predict

    result = run_predict(fitted, inputs, data, out, threads, opt.drawing(figures))
    for comparison in result.comparisons:
        if not comparison.is_warned_of:
            typer.echo(comparison.summary)
    typer.echo(f"{result.describe()}: see {out}")
