"""PARADIGM's pathway format: `type<TAB>name` and `source<TAB>target<TAB>symbol` lines."""

import re
from pathlib import Path

from pertinfer.data.pathway import SYMBOLS, Interaction, Pathway, assemble_pathway
from pertinfer.errors import InputError
from pertinfer.io.pathways.naming import pathway_name
from pertinfer.io.tables.text import open_text

_TYPES = ("protein", "complex", "family", "abstract", "chemical", "smallMolecule", "rna", "miRNA")
_TYPE_BY_LOWER_CASE = {kind.lower(): kind for kind in _TYPES}
# Other separators count too, so that a file saved with them is told to use tabs.
_DECLARATION = re.compile(rf'[ "]*({"|".join(_TYPES)})[ "]*[\t,;][^\t,;]+[\s,;]*', re.IGNORECASE)
_INTERACTION = re.compile(rf'.+[\s,;"]({"|".join(map(re.escape, SYMBOLS))})[\s,;"]*')


def is_pathway_tab(lines: list[str]) -> bool:
    """Say whether a file that starts with these lines is meant to be in this format."""
    return any(_DECLARATION.fullmatch(line) or _INTERACTION.fullmatch(line) for line in lines)


def read_pathway_tab(path: Path) -> Pathway:
    """Read one file. The pathway takes the file's name, without `_pathway.tab`."""
    with open_text(path) as stream:
        lines = stream.read().splitlines()
    declarations, interactions = [], []
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("#"):
            continue
        fields = [_unquoted(field.strip()) for field in line.strip().split("\t")]
        if len(fields) == 2 and fields[0].lower() in _TYPE_BY_LOWER_CASE:
            declarations.append((fields[1], _TYPE_BY_LOWER_CASE[fields[0].lower()]))
        elif len(fields) == 3 and all(fields) and fields[2].lower() in SYMBOLS:
            interactions.append(Interaction(fields[0], fields[1], fields[2].lower()))
        else:
            raise InputError(
                f"{path}, line {number}: {line[:80]!r} is neither a type ({', '.join(_TYPES)}) "
                f"and a name, nor a source, a target and a symbol ({' '.join(SYMBOLS)}), "
                "separated by tabs. Mend the line, or start it with #."
            )
    if not declarations and not interactions:
        raise InputError(f"{path}: holds no entity. Give a pathway file that is not empty.")
    return assemble_pathway(pathway_name(path), declarations, interactions)


def _unquoted(field: str) -> str:
    """Undo a spreadsheet's quoting."""
    quoted = len(field) > 1 and field[0] == field[-1] == '"'
    return field[1:-1].replace('""', '"') if quoted else field
