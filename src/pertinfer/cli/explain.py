"""`pertinfer explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pertinfer.cli import options as opt
from pertinfer.settings import SEED

if TYPE_CHECKING:
    from pandas import DataFrame

_SHOWN = 10  # observations per pathway


def explain(
    results: Annotated[
        Path,
        typer.Argument(
            help="The results of `activity` or `paradigm`.", exists=True, file_okay=False
        ),
    ],
    sample: Annotated[str, typer.Option(help="The patient.")],
    entity: Annotated[
        str, typer.Option(help="A regulator, a footprint, or an entity of PARADIGM.")
    ],
    pathway: Annotated[
        str | None, typer.Option(help="Name or title. By default, all that hold the entity.")
    ] = None,
    nearest: Annotated[int, typer.Option(help="Most observations tried per pathway.", min=1)] = 500,
    out: Annotated[Path | None, typer.Option(help="A new file for the whole table.")] = None,
    seed: opt.Seed = SEED,
    threads: opt.Threads = 1,
) -> None:
    """Show which genes moved one activity in one patient, and by how much."""
    from pertinfer.errors import InputError
    from pertinfer.results.folder import RUN_RECORD, read_record
    from pertinfer.results.tables import write_table

    if out and out.exists():
        raise InputError(f"{out}: exists. Move it, or name another file.")
    if (results / RUN_RECORD).exists() and read_record(results)["kind"].startswith("activity"):
        table = _of_activity(results, sample, entity)
    else:
        table = _of_paradigm(results, sample, entity, pathway, nearest, threads)
    if out:
        write_table(table, out)


def _of_activity(results: Path, sample: str, entity: str) -> "DataFrame":
    from pertinfer.activity import load

    table = load(results).explain(entity, sample)
    shown = table.head(_SHOWN)
    typer.echo(
        f"{entity}: activity {table['contribution'].sum():+.3f}. "
        f"The {len(shown)} largest contributions of {len(table):,} genes:"
    )
    typer.echo(shown.to_string(index=False, float_format="{:+.3f}".format))
    return table


def _of_paradigm(
    results: Path, sample: str, entity: str, pathway: str | None, nearest: int, threads: int
) -> "DataFrame":
    from pertinfer.paradigm import explanation

    table = explanation.explain(results, sample, entity, pathway, nearest=nearest, threads=threads)
    if table.empty:
        typer.echo(f"No observation of {sample} is connected to {entity}, so its IPA is 0.")
    for (name, found), rows in table.groupby(["pathway", "entity"], sort=False):
        shown = rows.drop(columns=["pathway", "entity", "ipa", "converged"]).head(_SHOWN)
        note = "" if rows["converged"].all() else "; belief propagation did not always converge"
        typer.echo(
            f"{found} in {name}: IPA {rows['ipa'].iat[0]:+.3f}. "
            f"The {len(shown)} largest effects of {len(rows):,} observations{note}:"
        )
        typer.echo(shown.to_string(index=False, float_format="{:+.3f}".format) + "\n")
    return table
