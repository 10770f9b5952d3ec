"""`pertinfer explain`."""

from pathlib import Path
from typing import Annotated

import typer

from pertinfer.cli import options as opt
from pertinfer.errors import InputError
from pertinfer.settings import SEED

_SHOWN = 10  # rows that are printed of each section
_ENTITY = "A P-gene, a screen's target, a regulator, a footprint, or an entity of PARADIGM."
_PATHWAY = "Of `paradigm`: a name or title. By default, all that hold the entity."
_NEAREST = "Of `paradigm`: the most observations that are tried per pathway."
_DATA = "Of `nempi`: the samples' expression or log odds, if that file has moved."


def explain(
    results: Annotated[
        Path, typer.Argument(help="A folder of results.", exists=True, file_okay=False)
    ],
    sample: Annotated[str | None, typer.Option(help="The patient or cell.")] = None,
    entity: Annotated[str | None, typer.Option(help=_ENTITY)] = None,
    pathway: Annotated[str | None, typer.Option(help=_PATHWAY)] = None,
    nearest: Annotated[int, typer.Option(help=_NEAREST, min=1)] = 500,
    data: Annotated[Path | None, opt.input_path(_DATA)] = None,
    out: Annotated[Path | None, typer.Option(help="A new file for the whole table.")] = None,
    seed: opt.Seed = SEED,
    threads: opt.Threads = 1,
) -> None:
    """Name the genes behind one call, activity or shift, or a cell's responses."""
    from pertinfer.results.interface import Question
    from pertinfer.results.kinds import result_class
    from pertinfer.results.tables import write_table

    if out and out.exists():
        raise InputError(f"{out}: exists. Move it, or name another file.")
    question = Question(entity, sample, pathway, nearest, data, threads)
    table, sections = result_class(results).explain_folder(results, question)
    for heading, rows in sections:
        typer.echo(heading)
        if len(shown := rows.head(_SHOWN)):
            typer.echo(shown.to_string(index=False, float_format="{:+.3g}".format))
            typer.echo(f"The first {len(shown)} of {len(rows):,} rows.\n" * (len(rows) > _SHOWN))
    if out:
        write_table(table, out)
