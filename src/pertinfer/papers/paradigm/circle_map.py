"""The CircleMap of a pathway's activities, expression and copy number."""

from pathlib import Path

import pandas as pd

from pertinfer.data.cohort import Cohort
from pertinfer.data.pathway import Pathway
from pertinfer.errors import InputError, examples
from pertinfer.io.tables.meanings import groups_of
from pertinfer.paradigm.evidence import Evidence
from pertinfer.plots.circle_map import MOST_LEVELS, circle_table, draw_circle_map
from pertinfer.plots.style import describe, save_figure

MOST_DISCS = 30  # entities that a CircleMap has room for


def phenotype_of(cohort: Cohort, column: str) -> pd.Series:
    """A clinical column as categories, the commonest first."""
    if column not in cohort.samples or cohort.samples[column].isna().all():
        raise InputError(
            f"{cohort.name!r} has no values for the phenotype {column!r}. Give a clinical table "
            f"with that column. It has: {examples(cohort.samples.columns, 8) or 'none'}."
        )
    values = groups_of(cohort.samples[column]).dropna()
    levels = values.sort_values().value_counts().index
    if len(levels) > MOST_LEVELS:
        raise InputError(
            f"The phenotype {column!r} has {len(levels):,} levels. "
            f"Choose a column with at most {MOST_LEVELS}."
        )
    return values.reindex(cohort.samples.index).astype(pd.CategoricalDtype(levels))


def pathway_circles(
    cohort: Cohort,
    evidence: Evidence,
    pathway: Pathway,
    ipa: pd.DataFrame,
    phenotype: pd.Series,
    centre: str | None = None,
) -> pd.DataFrame:
    """The table of a CircleMap around an entity, by default the one whose IPA varies most.

    `ipa` is this pathway's entities by samples. The phenotype and then the centre's IPA order them.
    """
    spread = ipa.std(axis=1).fillna(0)
    entity_of = dict(zip(pathway.genes, pathway.proteins, strict=True))
    centre = str(spread.idxmax()) if centre is None else entity_of.get(centre, centre)
    if centre not in pathway.entities:
        raise InputError(
            f"{centre!r} is not in {pathway.name}. Choose from {examples(pathway.proteins)}."
        )
    shown = part_around(pathway, centre, spread)
    measures = {"Expression": evidence.centred_expression(cohort)}
    if "copy_number" in evidence.data_types:
        measures["Copy number"] = evidence.frame("copy_number")
    genes = pd.Series(pathway.genes, pathway.proteins)
    genes = genes[genes.index.isin(shown)]
    rings = {"IPA": ipa.loc[shown]} | {
        name: table.reindex(genes).set_axis(genes.index).dropna(how="all")
        for name, table in measures.items()
    }
    order = ipa.T[centre].sort_values(kind="stable").index
    edges = [edge for edge in pathway.interactions if {edge.source, edge.target} <= set(shown)]
    return circle_table(phenotype[order].sort_values(kind="stable"), rings, edges)


def part_around(pathway: Pathway, centre: str, spread: pd.Series) -> list[str]:
    """Choose all of a small pathway, or else a connected part of near and variable entities."""
    if len(pathway.entities) <= MOST_DISCS:
        return list(pathway.entities)
    adjacent: dict[str, set[str]] = {name: set() for name in pathway.entities}
    for source, target, _ in pathway.interactions:
        adjacent[source].add(target)
        adjacent[target].add(source)
    steps = {centre: 1}
    chosen: list[str] = []
    while len(chosen) < MOST_DISCS and (frontier := sorted(steps.keys() - set(chosen))):
        best = max(frontier, key=lambda name: spread[name] / steps[name])
        chosen.append(best)
        for name in adjacent[best]:
            steps[name] = min(steps.get(name, MOST_DISCS + 1), steps[best] + 1)
    return sorted(chosen)


def plot_pathway_circles(table: pd.DataFrame, pathway: Pathway, cohort: Cohort, stem: Path) -> None:
    discs = table.loc["ring"].index.unique("entity")
    title = f"{pathway.title or pathway.name}: {len(discs)} of {len(pathway.entities):,} entities"
    save_figure(draw_circle_map, table, stem, title, describe(cohort, table.shape[1]))
