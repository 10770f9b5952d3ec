"""The original PARADIGM program's parameter files, in their public and their later form."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.errors import InputError
from pertinfer.io.tables.text import open_text

_NODES = ("genome", "mRNA", "protein", "active")
_FILE_HEADER = re.compile(r">\s*(parameters\b|em_iters=).*")
_PUBLIC_HEADER = re.compile(r">\s*child='(.+)' edge1='-obs>'")
_LATER_HEADER = re.compile(
    r">\s*shared CondProbEstimation "
    r"\[pseudo_count=1,target_dim=3,total_dim=(?P<size>\d+)\] (?P<child>.+)=(?P<parents>[^=]*)"
)


class ParameterTable(NamedTuple):
    child: str  # of an observation table: the suffix of its matrix
    parents: tuple[str, ...] | None  # None in the public form, which does not name them
    values: NDArray[np.float64]  # the child's state changes fastest

    @property
    def name(self) -> str:
        return self.child if self.parents is None else f"{self.child}={','.join(self.parents)}"

    @property
    def is_observation(self) -> bool:
        return self.parents is None or (len(self.values) == 9 and self.child not in _NODES)


def numbered_lines(path: Path) -> list[tuple[str, str]]:
    """Return the lines that are neither blank nor comments, each after its place for messages."""
    with open_text(path) as stream:
        lines = [(f"{path}, line {number}", line.strip()) for number, line in enumerate(stream, 1)]
    return [(place, line) for place, line in lines if line and not line.startswith("#")]


def read_original_params(path: Path) -> list[ParameterTable]:
    lines = [one for one in numbered_lines(path) if not _FILE_HEADER.fullmatch(one[1])]
    starts = [at for at, (_, line) in enumerate(lines) if at == 0 or line.startswith(">")]
    if not starts:
        raise InputError(f"{path} holds no table. Give a parameter file that EM has written.")
    ends = [*starts[1:], len(lines)]
    return [_table(lines[start:end]) for start, end in zip(starts, ends, strict=True)]


def _table(lines: list[tuple[str, str]]) -> ParameterTable:
    (place, header), *body = lines
    if public := _PUBLIC_HEADER.fullmatch(header):
        rows = _numbers(place, body, (9, 3))
        observed, hidden, values = rows[np.lexsort((rows[:, 0], rows[:, 1]))].T
        if list(zip(hidden, observed, strict=True)) != list(np.ndindex(3, 3)):
            raise InputError(f"{place}: give one line for each pair of the states 0, 1 and 2.")
        table = ParameterTable(public[1], None, values)
    elif later := _LATER_HEADER.fullmatch(header):
        values = _numbers(place, body, (int(later["size"]), 1))[:, 0]
        table = ParameterTable(later["child"], tuple(later["parents"].split(",")), values)
    else:
        raise InputError(
            f"{place}: the table {header[:120]!r} is not supported. Tables have three states, a "
            "pseudo_count of 1 and no mask, and a header like > child='mRNA.tab' edge1='-obs>'."
        )
    if not ((table.values >= 0) & (table.values <= 1)).all():
        raise InputError(f"{place}: the table must hold probabilities, from 0 to 1.")
    return table


def _numbers(
    place: str, body: list[tuple[str, str]], shape: tuple[int, int]
) -> NDArray[np.float64]:
    try:
        return np.array([line.split() for _, line in body], float).reshape(shape)
    except ValueError:
        raise InputError(
            f"{place}: this table needs {shape[0]} lines of {shape[1]} number(s), with decimal "
            "points. Mend it or, if the file is truncated, copy it again."
        ) from None
