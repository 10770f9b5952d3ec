"""What every step does with its result: check the folder, compute, and save."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from pertinfer.results.folder import Kind, check_folder
from pertinfer.results.interface import BaseResult

Made = TypeVar("Made", bound=BaseResult)
Draw = Callable[[Any, Path], None]  # writes a result's figures into a folder


def produce(
    kind: Kind,
    compute: Callable[[], Made],
    inputs: Iterable[Path],
    out: Path,
    threads: int,
    draw: Draw | None = None,
) -> Made:
    """Refuse a folder in which a file would be lost before anything is read or computed."""
    check_folder(out, kind, inputs)
    result = compute()
    result.write(out, threads, draw)
    return result
