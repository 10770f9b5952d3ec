"""`pertinfer original`."""

from pathlib import Path
from typing import Annotated

import typer

from pertinfer.cli import options as opt
from pertinfer.settings import SEED

_PREFIX = "Start of the evidence files' paths, or their folder. Default: the config's folder."


def original(
    config: Annotated[Path, opt.input_path("Config file of the original program.")],
    pathway: Annotated[Path, opt.input_path("One pathway file.")],
    out: opt.Out,
    prefix: Annotated[str | None, typer.Option(help=_PREFIX, metavar="TEXT")] = None,
    seed: opt.Seed = SEED,
    figures: opt.Figures = False,
    threads: opt.Threads = 1,
) -> None:
    """Run from the files of the original PARADIGM program, and write its output format."""
    from pertinfer.steps.original import run_from_original_files

    prefix = str(config.parent) if prefix is None else prefix
    result = run_from_original_files(config, pathway, prefix, out, threads, opt.drawing(figures))
    typer.echo(f"{result.describe()}: see {out}")
