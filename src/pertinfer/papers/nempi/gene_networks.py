"""Networks of genes, as a row (`source`, `target`) per directed edge."""

import itertools
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import pandas as pd

from pertinfer.data.pathway import Pathway
from pertinfer.io.tables.table import open_table

_ENDS = ["source", "target"]


def read_links(path: Path) -> pd.DataFrame:
    """Read undirected links, such as those of STRING, and return each in both directions."""
    links = open_table(path, known=_ENDS).records(_ENDS)
    reverse = links.set_axis(_ENDS[::-1], axis=1)
    return pd.concat([links, reverse]).drop_duplicates(ignore_index=True)


def pathway_network(pathways: Iterable[Pathway]) -> pd.DataFrame:
    """List which genes regulate which. A complex or family stands for all the genes in it."""
    edges = {edge for pathway in pathways for edge in _gene_edges(pathway) if edge[0] != edge[1]}
    return pd.DataFrame(sorted(edges), columns=_ENDS)


def _gene_edges(pathway: Pathway) -> Iterator[tuple[str, str]]:
    import networkx as nx

    symbols = dict(zip(pathway.proteins, pathway.genes, strict=True))
    regulation = {edge for edge in pathway.interactions if edge.symbol.startswith("-")}
    part_of = nx.DiGraph(edge[:2] for edge in pathway.interactions if edge not in regulation)
    part_of.add_nodes_from(pathway.entities)

    @cache
    def genes_in(entity: str) -> list[str]:
        parts = {entity} | nx.ancestors(part_of, entity)
        return [symbols[part] for part in parts if part in symbols]

    for edge in regulation:
        yield from itertools.product(genes_in(edge.source), genes_in(edge.target))
