"""A BioPAX level 3 file as one pathway.

All forms of a protein, wherever and however modified, become its gene. A reaction becomes edges
from its controllers and its inputs to what it makes.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pertinfer.data.pathway import PROTEIN, Pathway, PathwayDraft, signed_symbol
from pertinfer.errors import InputError
from pertinfer.io.pathways.naming import pathway_name
from pertinfer.io.tables.text import open_text

Entity = tuple[str, str]  # name and type

_SYMBOL = re.compile(r"[A-Z][A-Z0-9]+(-[A-Z0-9]+)?|C\w{1,2}orf\d+")
_REACTOME_NAME = re.compile(r"(?:UniProt|ENSEMBL):\S+ (\S+)")
# These take part in so many reactions that they would tie unrelated proteins together.
_CURRENCY = re.compile(
    r"[ACGU][TDM]P|H2O|water|H\+|P?Pi|(ortho|pyro|di)?phosphate|O2|CO2|NADP?[H+]?|CoA(-SH)?",
    re.IGNORECASE,
)
_OTHER_TYPES = {"SmallMolecule": "smallMolecule", "Rna": "rna", "RnaRegion": "rna"}


def read_biopax(path: Path) -> Pathway:
    objects = _parse(path)
    translation = _Translation(PathwayDraft(path))
    for item in objects:
        if _is(item, "Complex"):
            translation.entity(item)
    for item in objects:
        if _is(item, "Control"):
            translation.add_control(item)
        elif _is(item, "Conversion"):
            translation.add_conversion(item)
        elif _is(item, "MolecularInteraction", "GeneticInteraction"):
            translation.draft.skipped["unsigned"].add(_label(item))
    pathways = [item for item in objects if _is(item, "Pathway")]
    inner = {part for pathway in pathways for part in pathway.pathway_component}
    outer = [_label(pathway) for pathway in pathways if pathway not in inner]
    return translation.draft.finish(pathway_name(path), outer[0] if len(outer) == 1 else "")


def _parse(path: Path) -> list[Any]:
    """Return the file's objects in the order of their ids, and load nothing from outside it."""
    from lxml import etree
    from pybiopax.biopax.model import PYBIOPAX_TQDM_CONFIG, BioPaxModel

    PYBIOPAX_TQDM_CONFIG["disable"] = True
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True
    )
    with open_text(path) as stream:
        content = stream.read().lstrip().encode()
    try:
        objects = BioPaxModel.from_xml(etree.fromstring(content, parser)).objects
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path} is not complete XML: {error.msg}. Download it again.") from None
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not valid BioPAX 3: {error}. Export it again.") from None
    return [objects[key] for key in sorted(objects, key=str)]


def _is(item: Any, *classes: str) -> bool:
    return any(base.__name__ in classes for base in type(item).__mro__)


def _names(item: Any) -> list[str]:
    names = [getattr(item, key, None) for key in ("display_name", "standard_name")]
    return [" ".join(name.split()) for name in [*names, *getattr(item, "name", [])] if name]


def _label(item: Any) -> str:
    return next(iter(_names(item)), str(getattr(item, "uid", item)))


def _stated_symbol(*items: Any) -> str | None:
    """Return the gene symbol in a cross-reference to HGNC, or in a name of Reactome's form."""
    for item in items:
        for xref in getattr(item, "xref", []):
            is_hgnc = (getattr(xref, "db", None) or "").lower().startswith("hgnc")
            # Some releases of Pathway Commons write Raf1 for RAF1.
            if is_hgnc and _SYMBOL.fullmatch((xref.id or "").upper()):
                return str(xref.id if "orf" in xref.id else xref.id.upper())
        for name in _names(item):
            if match := _REACTOME_NAME.fullmatch(name):
                return match[1]
    return None


def _is_inactive(item: Any) -> bool:
    kinds = [getattr(feature, "modification_type", None) for feature in item.feature]
    return any("inactive" in term for kind in kinds for term in getattr(kind, "term", []))


def _sides(conversion: Any, direction: str | None = None) -> tuple[list[Any], list[Any]]:
    """Return what is used up and what is made."""
    left, right = conversion.left, conversion.right
    if (direction or conversion.conversion_direction or "").upper().startswith("RIGHT"):
        left, right = right, left
    return [one for one in left if one not in right], [one for one in right if one not in left]


class _Translation:
    def __init__(self, draft: PathwayDraft) -> None:
        self.draft = draft
        self._entities: dict[Any, Entity | None] = {}
        self._groups_by_name: dict[str, list[set[Entity]]] = defaultdict(list)
        self._parts: dict[Entity, set[Entity]] = defaultdict(set)  # at any depth

    def entity(self, item: Any) -> Entity | None:
        """Return an object's entity, or None for DNA, a currency metabolite or a missing one."""
        if item not in self._entities:
            self._entities[item] = None  # in case it contains itself
            self._entities[item] = self._translate(item)
        return self._entities[item]

    def _entities_of(self, items: list[Any]) -> set[Entity]:
        return {entity for item in items if (entity := self.entity(item))}

    def _translate(self, item: Any) -> Entity | None:
        if isinstance(item, str):
            self.draft.skipped["referred to but not in the file"].add(item)
            return None
        if _is(item, "Dna", "DnaRegion", "DnaReference") or _CURRENCY.fullmatch(_label(item)):
            return None
        reference = getattr(item, "entity_reference", None) or item
        members = getattr(item, "member_physical_entity", None)
        if members := members or getattr(reference, "member_entity_reference", None):
            return self._group(item, members, "family")
        if _is(item, "Complex"):
            return self._group(item, item.component, "complex")
        if _is(item, "Protein", "ProteinReference"):
            return self._gene(item, reference), PROTEIN
        if _is(item, "Rna") and (symbol := _stated_symbol(reference, item)):
            return symbol, PROTEIN
        kind = _OTHER_TYPES.get(type(item).__name__.removesuffix("Reference"), "abstract")
        return f"{_label(item)} ({kind})", kind

    def _gene(self, item: Any, reference: Any) -> str:
        if symbol := _stated_symbol(reference, item):
            return symbol
        names = [*_names(reference), *_names(item)]
        symbol = next(filter(_SYMBOL.fullmatch, names), None)
        doubt = "gene symbol taken from the names" if symbol else "proteins without a gene symbol"
        self.draft.doubts[doubt].add(symbol or _label(item))
        return symbol or _label(item)

    def _group(self, item: Any, contents: list[Any], kind: str) -> Entity:
        """Add a complex or family. Those of one name are one only if they have the same parts."""
        parts = self._entities_of(contents)
        name = f"{_label(item)} ({kind})"
        if parts not in self._groups_by_name[name]:
            self._groups_by_name[name].append(parts)
        number = self._groups_by_name[name].index(parts) + 1
        group = (name if number == 1 else f"{name} {number}", kind)
        for part in parts:
            self.draft.connect(part, group, "component>" if kind == "complex" else "member>")
            self._parts[group] |= {part} | self._parts[part]
        return group

    def add_conversion(self, conversion: Any) -> None:
        """Add an edge from each input to each new product, unless one contains the other."""
        used, made = map(self._entities_of, _sides(conversion))
        for source in used - made:
            for target in made - used:
                if source not in self._parts[target] and target not in self._parts[source]:
                    self.draft.connect(source, target, "-a>")

    def add_control(self, control: Any) -> None:
        effects = list(self._effects(control, ()))
        sources = self._entities_of(control.controller)
        if not effects or not sources:
            reason = "control of or by nothing usable" if _control_sign(control) else "unsigned"
            self.draft.skipped[reason].add(_label(control))
        for source in sources:
            for target, sign, kind in effects:
                self.draft.connect(source, target, signed_symbol(sign, kind))

    def _effects(self, control: Any, outer: tuple[Any, ...]) -> Iterator[tuple[Entity, int, str]]:
        """Return what a control acts on, with the sign and the kind of edge."""
        sign, process = _control_sign(control), control.controlled
        if not sign or process is None or control in outer:
            return
        if _is(process, "Control"):
            for target, inner_sign, kind in self._effects(process, (*outer, control)):
                yield target, sign * inner_sign, kind
            return
        for item, change, kind in _outcomes(process, getattr(control, "catalysis_direction", None)):
            if entity := self.entity(item):
                yield entity, sign * change, kind


def _control_sign(control: Any) -> int:
    stated = (control.control_type or "").upper()
    if stated.startswith("INHIBITION"):
        return -1
    return int(stated.startswith("ACTIVATION") or _is(control, "Catalysis"))


def _outcomes(process: Any, direction: str | None) -> list[tuple[Any, int, str]]:
    """Return what a process raises (1) or lowers (-1), and the kind of edge that says so."""
    if _is(process, "TemplateReaction"):
        return [(product, 1, "t") for product in process.product]
    if not _is(process, "Conversion"):
        return [(process, 1, "ap")]
    used, made = _sides(process, direction)
    if _is(process, "Degradation") or not process.right or not process.left:
        return [(item, -1, "a") for item in used] or [(item, 1, "a") for item in made]
    # Reactome writes expression as a reaction that turns a gene into its product.
    kind = "t" if used and all(_is(item, "Dna", "DnaRegion") for item in used) else "a"
    return [
        (item, -1 if _is(item, "PhysicalEntity") and _is_inactive(item) else 1, kind)
        for item in made
    ]
