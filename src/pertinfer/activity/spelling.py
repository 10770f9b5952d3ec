"""Symbols that differ only in letter case, as those of mouse and human do."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from pertinfer.data.cohort import Cohort
from pertinfer.data.notes import Note
from pertinfer.errors import counted, examples


def _respellings(
    names: Iterable[str], known: Iterable[str], data: str, other: str
) -> tuple[dict[str, str], list[Note]]:
    """The names that are unknown as they stand, but are one known name in another case."""
    known = set(known)
    times = Counter(map(str.upper, known))
    spelling = {name.upper(): name for name in known if times[name.upper()] == 1}
    found = {
        name: spelling[key]
        for name in sorted(set(names) - known)
        if (key := name.upper()) in spelling
    }
    if not found:
        return {}, []
    pairs = examples(f"{old} = {new}" for old, new in found.items())
    logging.getLogger(__name__).warning(
        "%s",
        f"{counted(len(found), 'gene')} of the {data} matched {other} only in another letter case: "
        f"{pairs}. If these are two species, such as mouse and human, orthologues with different "
        "names, such as Trp53 and TP53, are missed.",
    )
    return found, [Note(data, "matched", len(found), f"genes in another letter case: {pairs}")]


def prior_for(
    cohort: Cohort, edges: pd.DataFrame, data: str, *, has_gene_sources: bool = True
) -> tuple[pd.DataFrame, list[Note]]:
    """A prior with its genes spelled as in the cohort, and a note if any was respelled."""
    ends = ["source", "target"] if has_gene_sources else ["target"]
    found, notes = _respellings(edges[ends].to_numpy().ravel(), cohort.genes, data, "the data")
    if found:
        spelled = {end: edges[end].map(found).fillna(edges[end]) for end in ends}
        edges = edges.assign(**spelled).drop_duplicates(["source", "target", "weight"])
    return edges, notes


def cohort_for(genes: list[str], cohort: Cohort) -> Cohort:
    """New samples with their genes spelled as a model spells them."""
    absent = set(genes).difference(cohort.genes)
    names = cohort.genes.difference(genes)
    found, notes = _respellings(names, absent, "expression", "the model's")
    # Two genes never become one.
    claims = Counter(found.values())
    found = {old: new for old, new in found.items() if claims[new] == 1}
    if not found:
        return cohort
    return replace(
        cohort,
        genes=cohort.genes.map(lambda name: found.get(name, name)),
        measurements={kind: rows.rename(index=found) for kind, rows in cohort.measurements.items()},
        notes=[*cohort.notes, *notes],
    )
