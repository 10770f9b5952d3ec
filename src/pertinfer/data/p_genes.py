"""P-genes as users name them: `TP53`, `TP53:missense`, `BRAF:p.V600E`, `RAS=KRAS|NRAS|HRAS`."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.cohort import Cohort
from pertinfer.data.labels import MUTATION, NOT_GENES, OTHER_MUTATION, combine_labels, make_labels
from pertinfer.data.mutations import CLASSES, TRUNCATING, codons, protein_changes
from pertinfer.errors import InputError, examples

logger = logging.getLogger(__name__)

_CLASSES = {name: (name,) for name in CLASSES} | {"truncating": TRUNCATING}


class Part(NamedTuple):
    gene: str
    # A class, a protein change or a codon; empty for any perturbation of the gene.
    which: str = ""

    def __str__(self) -> str:
        return f"{self.gene}:{self.which}" if self.which else self.gene


class PGene(NamedTuple):
    name: str  # in labels and results
    parts: tuple[Part, ...]

    @classmethod
    def parse(cls, text: str) -> "PGene":
        name, equals, members = (piece.strip() for piece in text.partition("="))
        pieces = (member.partition(":") for member in (members if equals else name).split("|"))
        parts = tuple(Part(gene.strip(), which.strip()) for gene, _, which in pieces)
        if not name or not all(part.gene for part in parts):
            raise InputError(f"genes: {text!r} lacks a name. Write a group as RAS=KRAS|NRAS|HRAS.")
        return cls(name, parts)

    @property
    def genes(self) -> list[str]:
        return list(dict.fromkeys(part.gene for part in self.parts))


def gene_of(name: str) -> str:
    """The gene whose transcript is a P-gene's own. A group has none, unless it is named for one."""
    return name.partition(":")[0]


def own_transcripts(p_genes: pd.Index, genes: pd.Index) -> NDArray[np.intp]:
    """Each P-gene's place among the genes, or -1."""
    return genes.get_indexer(
        pd.Index([name if name in genes else gene_of(str(name)) for name in p_genes])
    )


def p_gene_names(named: Iterable[str]) -> list[str]:
    return [PGene.parse(text).name for text in named]


def renamed(text: str, current: Callable[[str], str]) -> str:
    """The name of a P-gene, with each gene in it replaced by its current name."""
    if (whole := current(text)) != text:
        return whole
    name, parts = PGene.parse(text)
    members = "|".join(str(part._replace(gene=current(part.gene))) for part in parts)
    return f"{name}={members}" if "=" in text else members


def with_p_genes(cohort: Cohort, named: Sequence[str] | None) -> Cohort:
    """The cohort with labels for these P-genes under their `p_gene_names`; None means all genes.

    A label of weight 0 marks a sample that is neither mutant nor wild type: its panel lacks one of
    the genes, or it has another mutation in one. The labels that make up a group or a class give
    way to it, unless their gene is named too, so that they do not count as mutation burden.
    """
    labels = cohort.labels
    if not cohort.panels and not any(mark in text for text in named or () for mark in ":=|"):
        return cohort
    labelled = set(labels["gene"].unique()) - set(NOT_GENES)
    # A label table may use any name, also one with these marks.
    p_genes = [
        PGene(text, (Part(text),)) if text in labelled else PGene.parse(text)
        for text in dict.fromkeys(sorted(labelled) if named is None else named)
    ]
    names = pd.Index([p_gene.name for p_gene in p_genes])
    if names.has_duplicates:
        raise InputError(f"genes: {examples(names[names.duplicated()])} is named twice. Keep one.")
    added, used = [], pd.Series(False, labels.index)
    for p_gene in p_genes:
        if p_gene.parts != (Part(p_gene.name),):
            _check_name(p_gene, cohort, labelled)
            own = labels[labels["gene"].isin(p_gene.genes)]
            carried = _carried(p_gene, own, cohort)
            others = own[~own["sample"].isin(own["sample"][carried])]
            added.append(own[carried].assign(gene=p_gene.name))
            added.append(others.assign(gene=p_gene.name, weight=0.0, source=OTHER_MUTATION))
            used[own.index[carried & ~own["gene"].isin(names)]] = True
            # Such as KRAS=KRAS:p.G12|KRAS:p.G13.
            used |= labels["gene"] == p_gene.name
    for genes, samples in cohort.panels:
        covered = set(genes)
        lacking = [p_gene.name for p_gene in p_genes if not covered.issuperset(p_gene.genes)]
        pairs = pd.MultiIndex.from_product([samples, lacking])
        unknown = make_labels(pairs.get_level_values(0), pairs.get_level_values(1), MUTATION)
        added.append(unknown.assign(weight=0.0))
    return replace(cohort, labels=combine_labels([labels[~used], *added], cohort.name))


def _check_name(p_gene: PGene, cohort: Cohort, labelled: set[str]) -> None:
    gene = gene_of(p_gene.name)
    if gene not in p_gene.genes and (gene in labelled or gene in cohort.genes or gene in NOT_GENES):
        raise InputError(f"genes: {gene!r} already names something else. Rename the group.")
    if strangers := [name for name in p_gene.genes if name not in labelled]:
        logger.warning("No sample is labelled with %s, of %s.", examples(strangers), p_gene.name)


def _carried(p_gene: PGene, labels: pd.DataFrame, cohort: Cohort) -> pd.Series:
    """Which of these labels make their sample a carrier."""
    carried = pd.Series(False, labels.index)
    for part in p_gene.parts:
        fits = labels["gene"] == part.gene
        if part.which:
            carriers = cohort.mutations["sample"][_is_named(part, cohort.mutations)]
            fits &= (labels["source"] == MUTATION) & labels["sample"].isin(carriers)
        carried |= fits
    return carried


def calls_of(p_gene: PGene, mutations: pd.DataFrame) -> pd.DataFrame:
    """The rows of a table of mutations that count for this P-gene."""
    return mutations[np.any([_is_named(part, mutations) for part in p_gene.parts], axis=0)]


def _is_named(part: Part, mutations: pd.DataFrame) -> NDArray[np.bool_]:
    is_own = (mutations["gene"] == part.gene).to_numpy(bool, copy=True)
    if not part.which:
        return is_own
    classes, changes = _CLASSES.get(part.which.lower()), protein_changes(part.which)
    if not classes and not changes:
        raise InputError(
            f"genes: {str(part)!r} is no label, and {part.which!r} is no class or protein change. "
            f"Write one such as p.V600E or p.V600, or one of: {', '.join(_CLASSES)}."
        )
    if not (mutations["class" if classes else "protein_change"] != "").any():
        raise InputError(
            f"genes: {str(part)!r} needs mutation calls that give it. Give a MAF (--mutations) "
            f"with the column {'Variant_Classification' if classes else 'HGVSp_Short'}."
        )
    if classes:
        return is_own & mutations["class"].isin(classes).to_numpy()
    given = mutations["protein_change"][is_own]
    is_own[is_own.copy()] = given.isin(changes) | codons(given).isin(changes)
    return is_own
