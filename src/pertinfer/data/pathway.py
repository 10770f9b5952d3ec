"""A pathway as curated: typed entities and the interactions between them."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from pertinfer.data.schema import stored
from pertinfer.errors import InputError, examples

logger = logging.getLogger(__name__)

PROTEIN = "protein"
SYMBOLS = ("-t>", "-t|", "-a>", "-a|", "-ap>", "-ap|", "component>", "member>")


@stored("interaction", "source target symbol")
class Interaction(NamedTuple):
    source: str
    target: str
    symbol: str

    @property
    def sign(self) -> int:
        return -1 if self.symbol.endswith("|") else 1

    @property
    def is_transcriptional(self) -> bool:
        return self.symbol.startswith("-t")


@stored("pathway", "name entities interactions irregularities title renamed")
@dataclass(frozen=True)
class Pathway:
    """Entities and interactions are sorted and unique: the order of a file never matters."""

    name: str
    entities: dict[str, str]  # name to type
    interactions: tuple[Interaction, ...]
    irregularities: tuple[str, ...] = ()  # what had to be mended
    title: str = ""
    renamed: dict[str, str] = field(default_factory=dict)  # protein to its current gene symbol

    @property
    def proteins(self) -> list[str]:
        return [name for name, kind in self.entities.items() if kind == PROTEIN]

    @property
    def genes(self) -> list[str]:
        """The symbol under which each protein's data are found."""
        return [self.renamed.get(name, name) for name in self.proteins]


def assemble_pathway(
    name: str, declarations: Iterable[tuple[str, str]], interactions: Iterable[Interaction]
) -> Pathway:
    """Make a pathway of (entity, type) pairs and interactions, mending what curation left open."""
    types = defaultdict(set)
    for entity, kind in declarations:
        types[entity].add(kind)
    edges = set(interactions)
    undeclared = {end for edge in edges for end in edge[:2]} - types.keys()
    types.update({entity: {PROTEIN} for entity in undeclared})
    entities = {
        entity: PROTEIN if PROTEIN in kinds else min(kinds)
        for entity, kinds in sorted(types.items())
    }
    # A protein may regulate its own transcription; any other self-edge would vote on itself.
    loops = {
        edge
        for edge in edges
        if edge.source == edge.target
        and not (edge.is_transcriptional and entities[edge.target] == PROTEIN)
    }
    edges -= loops
    mended = {
        "undeclared, taken as proteins": undeclared,
        "declared with two types": {entity for entity, kinds in types.items() if len(kinds) > 1},
        "self-edge dropped": {edge.source for edge in loops},
        "both signs, both votes kept": {
            f"{edge.source} to {edge.target}"
            for edge in edges
            if edge.sign < 0 and edge._replace(symbol=edge.symbol[:-1] + ">") in edges
        },
    }
    notes = tuple(f"{what}: {examples(sorted(names))}" for what, names in mended.items() if names)
    return Pathway(name, entities, tuple(sorted(edges)), notes)


def signed_symbol(sign: int, kind: str) -> str:
    """The symbol of an edge on transcription ("t"), an activity ("a") or a process ("ap")."""
    return f"-{kind}{'>' if sign > 0 else '|'}"


class PathwayDraft:
    """A pathway being translated from another format, with what the translation leaves out."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.declarations: set[tuple[str, str]] = set()
        self.interactions: set[Interaction] = set()
        self.skipped: dict[str, set[str]] = defaultdict(set)  # reason to relations
        self.doubts: dict[str, set[str]] = defaultdict(set)  # what was assumed, and of what

    def connect(self, source: tuple[str, str], target: tuple[str, str], symbol: str) -> None:
        """Add an edge between two (entity, type) pairs."""
        self.declarations.update((source, target))
        self.interactions.add(Interaction(source[0], target[0], symbol))

    def finish(self, name: str, title: str = "") -> Pathway:
        pathway = assemble_pathway(name, self.declarations, self.interactions)
        filled = {edge.target for edge in self.interactions if not edge.symbol.startswith("-")}
        self.doubts["complexes and families without known parts"] = {
            entity for entity, kind in pathway.entities.items() if kind in ("complex", "family")
        } - filled
        skipped = _counted({f"skipped, {why}": what for why, what in self.skipped.items()})
        if not pathway.interactions:
            raise InputError(
                f"{self.path} has no signed, directed edge"
                f"{''.join(f'; {note}' for note in skipped)}. Give edges with a sign, 1 or -1 "
                "(from Pathway Commons, take the BioPAX file)."
            )
        if skipped:
            logger.warning("%s: %s.", name, "; ".join(skipped))
        notes = (*skipped, *_counted(self.doubts), *pathway.irregularities)
        return replace(pathway, irregularities=notes, title=title)


def _counted(cases: dict[str, set[str]]) -> list[str]:
    return [
        f"{what} ({len(names):,}): {examples(sorted(names))}"
        for what, names in sorted(cases.items())
        if names
    ]
