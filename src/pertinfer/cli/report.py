"""`pertinfer report`."""

from pathlib import Path
from typing import Annotated

import typer

from pertinfer.cli import options as opt
from pertinfer.settings import SEED

_RESULTS = "Folders that `drivers`, `screen`, `predict` or a single method wrote for one data set."
_CLINICAL = "A table of patients or samples, whose groups the heat maps show."
_GROUPS = "Its columns to show. By default, those that are named for a subtype, stage or grade."


def report(
    results: Annotated[list[Path], typer.Argument(help=_RESULTS, exists=True, file_okay=False)],
    out: Annotated[Path, typer.Option(help="The HTML file to write.", metavar="FILE")],
    clinical: Annotated[
        Path | None,
        typer.Option(help=_CLINICAL, metavar="FILE", exists=True, dir_okay=False),
    ] = None,
    groups: Annotated[str, typer.Option(help=_GROUPS, metavar="A,B")] = "",
    seed: opt.Seed = SEED,
    threads: opt.Threads = 1,
) -> None:
    """Join the results of several commands into one page to read."""
    from pertinfer.report import write_report

    write_report(results, out, clinical=clinical, groups=groups)
    typer.echo(f"Open {out}")
