"""Networks as GraphML, which Cytoscape opens."""

import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pertinfer.data.pathway import Pathway
from pertinfer.errors import writing

LEAST_PROBABILITY = 0.05  # of an edge that is listed although φ lacks it
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def network_edges(phi: pd.DataFrame, edges: pd.DataFrame) -> pd.DataFrame:
    """NEMπ's edges, the likeliest first. An `implied` one follows from a longer route in φ."""
    genes = phi.index
    closed = phi[genes].to_numpy(bool)
    probability = edges.loc[genes, genes].to_numpy(float)
    strict = (closed & ~closed.T).astype(float)
    listed = (closed | (probability >= LEAST_PROBABILITY)) & ~np.eye(len(genes), dtype=bool)
    sources, targets = np.nonzero(listed)
    table = pd.DataFrame({"source": genes[sources], "target": genes[targets]}).assign(
        probability=probability[listed],
        in_network=closed[listed],
        implied=(strict @ strict > 0)[listed],
    )
    return table.sort_values("probability", ascending=False, kind="stable", ignore_index=True)


def network_graphml(phi: pd.DataFrame, edges: pd.DataFrame, simulated: bool) -> str:
    """The P-genes, with each edge's probability."""
    nodes = pd.DataFrame({"id": phi.index, "name": phi.index})
    return _graphml(nodes, network_edges(phi, edges), "network", simulated)


def write_pathways(
    pathways: Iterable[Pathway], mean_ipa: pd.Series, path: Path, simulated: bool
) -> None:
    """One graph in which each pathway stands apart. `mean_ipa` is by pathway and entity."""
    means = mean_ipa.to_dict()
    nodes, edges = [], []
    for pathway in pathways:
        name, ids = pathway.name, {one: f"{pathway.name}::{one}" for one in pathway.entities}
        nodes += [
            (ids[entity], entity, kind, name, pathway.title, means.get((name, entity), np.nan))
            for entity, kind in pathway.entities.items()
        ]
        edges += [
            (ids[edge.source], ids[edge.target], edge.symbol, edge.sign)
            for edge in pathway.interactions
        ]
    text = _graphml(
        pd.DataFrame(nodes, columns=["id", "name", "type", "pathway", "title", "mean_ipa"]),
        pd.DataFrame(edges, columns=["source", "target", "interaction", "sign"]),
        path.stem,
        simulated,
    )
    with writing(path):
        path.write_text(text, "utf-8")


def _graphml(nodes: pd.DataFrame, edges: pd.DataFrame, name: str, simulated: bool) -> str:
    """Columns other than ids and ends become attributes."""
    import networkx as nx

    # Two entities may be joined by several interactions. An edge's key becomes its id.
    graph = nx.MultiDiGraph(id=name, simulated=simulated)
    graph.add_nodes_from((node.pop("id"), node) for node in _records(nodes))
    for number, edge in enumerate(_records(edges)):
        graph.add_edge(edge.pop("source"), edge.pop("target"), f"e{number}", **edge)
    nx.write_graphml(graph, content := io.BytesIO(), named_key_ids=True)
    return content.getvalue().decode()


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """The rows, without missing values or the characters that XML forbids."""
    return [
        {
            name: _NOT_IN_XML.sub("\ufffd", value) if isinstance(value, str) else value
            for name, value in row.items()
            if pd.notna(value)
        }
        for row in table.to_dict("records")
    ]
