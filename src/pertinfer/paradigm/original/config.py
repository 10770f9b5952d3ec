"""The original program's config, dogma and interaction map. What is not supported is refused."""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.errors import InputError, examples
from pertinfer.io.pathways.original_params import numbered_lines, read_original_params
from pertinfer.paradigm.em import EmSettings
from pertinfer.paradigm.graph import GENE_NODES
from pertinfer.paradigm.original.dogma import check_dogma, check_interaction_map
from pertinfer.paradigm.tables import Tables

# These steer the original's way to a fixed point, not the model.
_SOLVER_KEYS = ("updates", "maxiter", "logdomain", "verbose")
_KEYS = {
    "pathway": ("max_in_degree", "param_file", "interaction_map", "dogma"),
    "inference": ("method", "tol", *_SOLVER_KEYS),
    "evidence": ("suffix", "node", "disc", "epsilon", "epsilon0"),
    "em": ("max_iters", "log_z_tol"),
    "em_step": None,  # its keys name tables
}
_DIRECTIVE = re.compile(r"(\w+)\s*\[(.*)\]")
_TOLERANCE = 1e-9  # of belief propagation, if the config gives no `tol`


class Matrix(NamedTuple):
    suffix: str
    node: str
    cuts: tuple[float, float]


@dataclass(frozen=True)
class Config:
    matrices: list[Matrix]
    tables: Tables  # by suffix: where EM starts, or what is used without it
    learned: list[str]  # the suffixes whose tables EM updates
    em: EmSettings
    max_in_degree: int | None
    method: str | None  # JTREE or BP; None leaves the choice open
    tolerance: float  # of belief propagation
    symbols: Collection[str] | None  # those that an interaction map defines
    without_effect: list[str]
    files: list[Path]  # that the config names


class _Directive(NamedTuple):
    place: str
    values: dict[str, str]

    def text(self, key: str) -> str:
        if not self.values.get(key):
            raise InputError(f"{self.place}: {key} is missing. Add {key}=... in the brackets.")
        return self.values[key]

    def refusal(self, key: str, remedy: str) -> InputError:
        return InputError(f"{self.place}: {key}={self.values[key]} is not supported. {remedy}")

    def number(self, key: str, least: float, most: float = math.inf) -> float:
        number = _as_number(self.text(key))
        if not least <= number < most:
            limit = f" and below {most:g}" if math.isfinite(most) else ""
            raise self.refusal(key, f"Give a number of at least {least:g}{limit}.")
        return number

    def whole_number(self, key: str, least: int) -> int:
        if not (number := self.number(key, least)).is_integer():
            raise self.refusal(key, "Give a whole number.")
        return int(number)


def _as_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def read_config(path: Path) -> Config:
    """Files that the config names are looked for beside it."""
    directives = _read_directives(path)
    pathway, inference, em_step, em = (
        next(iter(directives[name]), _Directive(f"{path}, directive {name}", {}))
        for name in ("pathway", "inference", "em_step", "em")
    )
    matrices = [_matrix(directive) for directive in directives["evidence"]]
    nodes = {matrix.suffix: matrix.node for matrix in matrices}
    if not matrices or len(nodes) < len(matrices):
        raise InputError(f"{path}: give one evidence line for each matrix, with its own suffix.")
    files = {
        key: path.parent / pathway.text(key)
        for key in ("dogma", "interaction_map", "param_file")
        if key in pathway.values
    }
    if "dogma" in files:
        check_dogma(files["dogma"])
    imap = files.get("interaction_map")
    symbols = check_interaction_map(imap) if imap else None
    given = _given_tables(files["param_file"], nodes) if "param_file" in files else {}
    tables = {
        matrix.suffix: given[matrix.suffix] if matrix.suffix in given else _start(directive)
        for matrix, directive in zip(matrices, directives["evidence"], strict=True)
    }
    learned = _learned(em_step, nodes)
    method = inference.text("method") if inference.values else None
    if method not in (None, "JTREE", "BP"):
        raise inference.refusal("method", "Use JTREE or BP.")
    is_split = "max_in_degree" in pathway.values
    return Config(
        matrices=matrices,
        tables=tables,
        learned=learned,
        em=_em_settings(em, learned),
        max_in_degree=pathway.whole_number("max_in_degree", 2) if is_split else None,
        method=method,
        tolerance=inference.number("tol", 1e-12, 1) if "tol" in inference.values else _TOLERANCE,
        symbols=symbols,
        without_effect=[f"{k}={v}" for k, v in inference.values.items() if k in _SOLVER_KEYS],
        files=list(files.values()),
    )


def _read_directives(path: Path) -> dict[str, list[_Directive]]:
    directives = defaultdict(list)
    for place, line in numbered_lines(path):
        if not (match := _DIRECTIVE.fullmatch(line)):
            raise InputError(f"{place}: {line[:80]!r} is not of the form name [key=value,...].")
        name = match[1]
        pairs = [pair.partition("=") for pair in match[2].split(",") if pair.strip()]
        values = {key.strip(): value.strip() for key, _, value in pairs}
        if name not in _KEYS:
            raise InputError(
                f"{place}: the directive {name} [{match[2]}] is not supported. Remove it; "
                f"these are: {', '.join(_KEYS)}."
            )
        if len(values) < len(pairs) or (name in directives and name != "evidence"):
            raise InputError(f"{place}: repeating {name}, or a key of it, is not supported.")
        directive, keys = _Directive(place, values), _KEYS[name]
        if keys and (unknown := [key for key in values if key not in keys]):
            raise directive.refusal(unknown[0], f"Remove it; {name} takes {', '.join(keys)}.")
        directives[name].append(directive)
    return directives


def _matrix(evidence: _Directive) -> Matrix:
    if evidence.text("node") not in GENE_NODES:
        raise evidence.refusal("node", f"Use one of {', '.join(GENE_NODES)}.")
    cuts = [_as_number(cut) for cut in evidence.text("disc").split(";")]
    if len(cuts) != 2 or not cuts[0] < cuts[1]:
        raise evidence.refusal("disc", "Give two rising cut points, such as 0.333;0.667.")
    return Matrix(evidence.text("suffix"), evidence.text("node"), (cuts[0], cuts[1]))


def _start(evidence: _Directive) -> NDArray[np.float64]:
    """The starting table, hidden × observed. As in the original, its columns sum to one."""
    errors = np.array([evidence.number(key, 0, 1) for key in ("epsilon", "epsilon0", "epsilon")])
    return np.where(np.eye(3, dtype=bool), 1 - errors, errors / 2)


def _given_tables(path: Path, nodes: dict[str, str]) -> Tables:
    tables = read_original_params(path)
    if others := [table.name for table in tables if not table.is_observation]:
        raise InputError(
            f"{path}: the tables {examples(others, len(others))} are not supported: only "
            "observation tables can be given. Delete them, and the fixed vote takes their place."
        )
    for table in tables:
        if table.child not in nodes or table.parents not in (None, (nodes[table.child],)):
            raise InputError(
                f"{path}: the table {table.name!r} belongs to no evidence line "
                f"({examples(f'{suffix}={node}' for suffix, node in nodes.items())}). "
                "Rename or delete it."
            )
    return {table.child: table.values.reshape(3, 3) for table in tables}


def _learned(em_step: _Directive, nodes: dict[str, str]) -> list[str]:
    for suffix, edge in em_step.values.items():
        if suffix not in nodes or edge not in ("-obs>", nodes[suffix]):
            raise em_step.refusal(
                suffix, "Only observation tables are learned: write SUFFIX=-obs> for each."
            )
    return list(em_step.values)


def _em_settings(em: _Directive, learned: list[str]) -> EmSettings:
    if not learned and not em.values:
        return EmSettings(max_iterations=0)
    iterations = em.whole_number("max_iters", 0)
    if iterations and not learned:
        raise em.refusal("max_iters", "Name the tables to learn in an em_step, or set it to 0.")
    tolerance = em.number("log_z_tol", 0) if iterations else 0.0
    return EmSettings(tolerance=tolerance, max_iterations=iterations)
