"""The `pertinfer` command. Commands import what they need when they run, so help is instant."""

import logging

import typer

from pertinfer.cli import (
    activity,
    drivers,
    explain,
    init,
    nempi,
    original,
    paradigm,
    predict,
    report,
    run,
    screen,
    shift,
)
from pertinfer.errors import exit_on_user_error
from pertinfer.garbage import collect_rarely

app = typer.Typer(
    help="Which genes are perturbed in a sample, and what that does to its pathways.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(init.init)
app.command(context_settings=run.PASS_ARGUMENTS_ON)(run.run)
app.command()(drivers.drivers)
app.command()(nempi.nempi)
app.command()(screen.screen)
app.command()(activity.activity)
app.command()(paradigm.paradigm)
app.command()(shift.shift)
app.command()(predict.predict)
app.command()(report.report)
app.command()(explain.explain)
app.command()(original.original)


def main() -> None:
    collect_rarely()
    logging.basicConfig(format="%(levelname)s: %(message)s")
    with exit_on_user_error():
        app()
