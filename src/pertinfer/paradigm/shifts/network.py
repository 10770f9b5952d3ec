"""Any collection of pathways as signed edges between proteins."""

import zipfile
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from pathlib import Path

import pandas as pd

from pertinfer.data.inputs import Inputs
from pertinfer.data.pathway import PROTEIN, Pathway
from pertinfer.errors import InputError
from pertinfer.io.genes.symbols import GeneNamer
from pertinfer.io.pathways.priors import read_prior
from pertinfer.io.tables.table import open_table
from pertinfer.paradigm.reading import Collection
from pertinfer.paradigm.shifts.neighbourhood import merge_pathways, proteins_in

Edge = tuple[str, str, float]
_SIGNS = ("weight", "consensus_stimulation")


def read_signalling(collection: Collection, inputs: Inputs, namer: GeneNamer) -> pd.DataFrame:
    """Read the edges as `source`, `target` and `weight`. Each protein has its complex's."""
    tables = [path for path in collection.files if _is_signed_table(path)]
    others = collection._replace(parts=[part for part in collection.parts if part not in tables])
    edges = [edge for path in tables for edge in _of_table(read_prior(path, namer))]
    edges += _of_pathways(others.read(inputs))
    names = namer.names({name for edge in edges for name in edge[:2]})
    rows = [(names[source], names[target], weight) for source, target, weight in edges]
    return pd.DataFrame(rows, columns=["source", "target", "weight"])


def _is_signed_table(path: Path) -> bool:
    """Whether a file is a table of signed edges, which `read_pathways` would take for regulons."""
    if path.is_dir() or zipfile.is_zipfile(path):
        return False
    try:
        return open_table(path, known=("source", "target", *_SIGNS)).find(*_SIGNS) is not None
    except InputError:
        return False


def _of_table(edges: pd.DataFrame) -> Iterator[Edge]:
    for source, target, weight in edges[["source", "target", "weight"]].to_numpy():
        yield from product(source.split("_"), target.split("_"), [weight])


def _of_pathways(pathways: Sequence[Pathway]) -> Iterator[Edge]:
    """The edges on activity. Small molecules stay, since they pass signals on."""
    network = merge_pathways(pathways)

    @cache
    def parts(name: str) -> list[str]:
        return [name] if network.entities[name] == PROTEIN else proteins_in(network, name) or [name]

    for edges in network.outgoing.values():
        for edge in edges:
            if edge.symbol.startswith("-a"):
                yield from product(parts(edge.source), parts(edge.target), [edge.sign])
