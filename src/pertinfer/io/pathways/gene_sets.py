"""Named sets of genes, from a GMT file or from a collection of pathways."""

from collections.abc import Iterable
from pathlib import Path

from pertinfer.data.pathway import Pathway
from pertinfer.errors import InputError
from pertinfer.io.tables.text import check_is_data, open_text


def read_gmt(path: Path) -> dict[str, set[str]]:
    """Read a line per set: its name, a description and its genes, separated by tabs."""
    check_is_data(path)
    sets: dict[str, set[str]] = {}
    with open_text(path) as stream:
        for number, line in enumerate(stream, 1):
            if not line.strip():
                continue
            name, *cells = (cell.strip() for cell in line.split("\t"))
            genes = set(cells[1:]) - {""}
            if not (name and genes):
                raise InputError(
                    f"{path}, line {number}: expected a name, a description and genes. "
                    "Separate them by tabs."
                )
            if name in sets:
                raise InputError(f"{path}, line {number}: a second set {name!r}. Rename it.")
            sets[name] = genes
    return sets


def pathway_gene_sets(pathways: Iterable[Pathway]) -> dict[str, set[str]]:
    return {
        f"{pathway.title} ({pathway.name})" if pathway.title else pathway.name: set(pathway.genes)
        for pathway in pathways
    }
