"""The regulators and targets within two steps of a focus gene. No label has a say in them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import NamedTuple

import pandas as pd

from pertinfer.data.pathway import PROTEIN, Interaction, Pathway, assemble_pathway
from pertinfer.paradigm.shifts.groups import member_signs

LEAST_PER_SIDE, MOST_PER_SIDE = 4, 15  # regulators, and likewise targets
_COMPONENT = "component>"
_CONTAINMENT = (_COMPONENT, "member>")

Route = tuple[Interaction, ...]  # from the focus gene outwards


class UnscorableError(Exception):
    """A gene cannot be scored; the message is the reason."""


class Neighbourhood(NamedTuple):
    gene: str
    regulators: Pathway
    targets: Pathway
    candidates: frozenset[str]  # on either side, chosen or not
    measured: float  # the share of the candidates that are measured, on the side with the lower one
    signs: dict[str, int]  # of a group's members


@dataclass(frozen=True)
class Network:
    """Pathways merged by entity name, under current gene symbols and without abstract entities."""

    entities: dict[str, str]
    incoming: Mapping[str, list[Interaction]]
    outgoing: Mapping[str, list[Interaction]]


def merge_pathways(pathways: Sequence[Pathway]) -> Network:
    declarations, interactions = [], []
    for pathway in pathways:
        current = {name: pathway.renamed.get(name, name) for name in pathway.entities}
        declarations += [(current[name], kind) for name, kind in pathway.entities.items()]
        interactions += [
            Interaction(current[source], current[target], symbol)
            for source, target, symbol in pathway.interactions
        ]
    merged = assemble_pathway("merged", declarations, interactions)
    entities = {name: kind for name, kind in merged.entities.items() if kind != "abstract"}
    incoming: dict[str, list[Interaction]] = {name: [] for name in entities}
    outgoing: dict[str, list[Interaction]] = {name: [] for name in entities}
    for edge in merged.interactions:
        if edge.source in entities and edge.target in entities:
            incoming[edge.target].append(edge)
            outgoing[edge.source].append(edge)
    return Network(entities, incoming, outgoing)


def find_neighbourhood(
    network: Network, genes: str | Sequence[str], variance: Mapping[str, float]
) -> Neighbourhood:
    """Choose the most variable regulators and targets, each with one shortest route.

    Only the genes in `variance` can be chosen. Several focus genes act as one node, which has the
    edges of all and the name of the first. A member that cancels another has its signs reversed.
    """
    genes = [genes] if isinstance(genes, str) else genes
    if not (proteins := sorted(name for name in genes if network.entities.get(name) == PROTEIN)):
        raise UnscorableError("not a protein of the network")
    gene = proteins[0]
    foci = {name: _reach([name], partial(_containers, network)) for name in proteins}
    signs = member_signs({name: _effects(network, name, foci[name]) for name in proteins})
    # A complex that holds members of both signs has the positive one.
    focus = {
        part: signs[name] for name in sorted(signs, key=signs.__getitem__) for part in foci[name]
    }
    downstream = _target_routes(network, gene, focus)
    upstream = _regulator_routes(network, gene, focus, barred={*focus, *downstream})
    sides, shares = [], []
    for side, routes in (("regulators", upstream), ("targets", downstream)):
        usable = {
            name: route
            for name, choices in routes.items()
            if name in variance and (route := _shortest_unambiguous(choices))
        }
        if len(usable) < LEAST_PER_SIDE:
            raise UnscorableError(
                f"{len(usable)} measured {side} within two steps; {LEAST_PER_SIDE} are needed"
            )
        shares.append(sum(name in variance for name in routes) / len(routes))
        chosen = sorted(usable, key=lambda name: (-variance[name], name))[:MOST_PER_SIDE]
        edges = {edge for name in chosen for edge in usable[name]}
        declared = {(end, network.entities[end]) for edge in edges for end in edge[:2]}
        sides.append(assemble_pathway(side, declared, edges))
    return Neighbourhood(
        gene, sides[0], sides[1], frozenset({*upstream, *downstream}), min(shares), signs
    )


def proteins_in(network: Network, entity: str) -> list[str]:
    """The proteins of a complex or family, however deeply they are nested."""

    def parts(name: str) -> list[str]:
        return [edge.source for edge in network.incoming[name] if edge.symbol in _CONTAINMENT]

    return sorted(name for name in _reach([entity], parts) if network.entities[name] == PROTEIN)


def _reach(start: Iterable[str], following: Callable[[str], Iterable[str]]) -> set[str]:
    found = set(start)
    waiting = list(found)
    while waiting:
        new = set(following(waiting.pop())) - found
        found |= new
        waiting += new
    return found


def _containers(network: Network, name: str) -> list[str]:
    return [
        edge.target
        for edge in network.outgoing[name]
        if edge.symbol in _CONTAINMENT and network.entities[edge.target] != PROTEIN
    ]


def _components(network: Network, name: str) -> list[str]:
    return [edge.source for edge in network.incoming[name] if edge.symbol == _COMPONENT]


def _effects(network: Network, gene: str, focus: set[str]) -> pd.Series:
    """The sign of one gene's effect on each of its targets, where that is clear."""
    routes = _target_routes(network, gene, dict.fromkeys(focus, 1))
    clear = {name: _shortest_unambiguous(choices) for name, choices in routes.items()}
    return pd.Series({name: _sign(route) for name, route in clear.items() if route}, dtype=float)


def _signed(edge: Interaction, sign: int) -> Interaction:
    return edge._replace(symbol=edge.symbol[:-1] + (">" if edge.sign == sign else "|"))


def _sign(route: Route) -> int:
    return prod(edge.sign for edge in route)


def _target_routes(network: Network, gene: str, focus: Mapping[str, int]) -> dict[str, list[Route]]:
    """Find each protein's routes from the gene that end by regulating its transcription."""
    first_steps = {
        _signed(edge._replace(source=gene), sign)
        for name, sign in focus.items()
        for edge in network.outgoing[name]
        if edge.symbol not in _CONTAINMENT and edge.target not in focus
    }
    routes = defaultdict(list)
    for first in first_steps:
        onward = [
            (first, second)
            for second in network.outgoing[first.target]
            if second.target not in focus and second.target != first.target
        ]
        for route in [(first,), *onward]:
            if route[-1].is_transcriptional and network.entities[route[-1].target] == PROTEIN:
                routes[route[-1].target].append(route)
    return routes


def _regulator_routes(
    network: Network, gene: str, focus: Mapping[str, int], barred: set[str]
) -> dict[str, list[Route]]:
    """Find each protein's routes to the gene.

    A partner in a complex activates the gene, unless an edge says otherwise.
    """
    first_steps = {
        _signed(edge._replace(target=gene), sign)
        for name, sign in focus.items()
        for edge in network.incoming[name]
        if edge.symbol not in _CONTAINMENT
    }
    stated = {edge.source for edge in first_steps}
    first_steps |= {
        _signed(Interaction(partner, gene, "-a>"), sign)
        for name, sign in focus.items()
        for partner in _reach([name], partial(_components, network)) - stated
        if network.entities[partner] in (PROTEIN, "family")
    }
    routes = defaultdict(list)
    for first in first_steps:
        onward = [(first, second) for second in network.incoming[first.source]]
        for route in [(first,), *onward]:
            is_clear = all(edge.source not in barred for edge in route)
            if is_clear and network.entities[route[-1].source] == PROTEIN:
                routes[route[-1].source].append(route)
    return routes


def _shortest_unambiguous(routes: Sequence[Route]) -> Route | None:
    """The first of the shortest routes, unless they disagree in sign."""
    first = min(routes, key=lambda route: (len(route), route))
    signs = {_sign(route) for route in routes if len(route) == len(first)}
    return first if len(signs) == 1 else None
