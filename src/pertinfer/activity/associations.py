"""Which activities differ with a lesion, a clinical column or survival, beyond the confounders."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from pertinfer.activity.survival import cox_effects
from pertinfer.data.cohort import Cohort
from pertinfer.data.genotypes import MUTANT, UNKNOWN, genotypes_of
from pertinfer.data.p_genes import PGene, p_gene_names, with_p_genes
from pertinfer.data.types import COPY_NUMBER, LESIONS
from pertinfer.errors import InputError, examples
from pertinfer.io.follow_up import follow_up
from pertinfer.io.results.tables import read_table
from pertinfer.preprocess.confounders import (
    Confounders,
    named_column,
    orthonormal_basis,
    shared_confounders,
    with_burden,
)
from pertinfer.preprocess.lesions import lesions
from pertinfer.preprocess.matrices import Floats
from pertinfer.progress import with_progress
from pertinfer.settings import AssociationSettings
from pertinfer.statistics import benjamini_hochberg

LEAST_IN_GROUP, MOST_GROUPS = 5, 20
INDEX = ["variable", "kind", "activity"]
COLUMNS = [
    "type",
    "effect",
    "lower_95",
    "upper_95",
    "p_value",
    "q_value",
    "samples",
    "cases",
    "reason",
]


class Variable(NamedTuple):
    name: str
    type: str  # lesion, clinical or survival
    values: Floats  # per sample; NaN where unknown
    held: Confounders


class Estimates(NamedTuple):
    effects: Floats
    errors: Floats
    freedom: float

    def p_values(self) -> Floats:
        size = -np.abs(self.effects / self.errors)
        return 2 * (ndtr(size) if np.isinf(self.freedom) else stdtr(self.freedom, size))

    def columns(self) -> dict[str, Floats]:
        reach = self.errors * (
            ndtri(0.975) if np.isinf(self.freedom) else stdtrit(self.freedom, 0.975)
        )
        bounds = {"lower_95": self.effects - reach, "upper_95": self.effects + reach}
        return {"effect": self.effects, **bounds, "p_value": self.p_values()}


class Associations(NamedTuple):
    table: pd.DataFrame | None  # a row per variable and activity; None if nothing is asked
    held_fixed: list[str]  # the mutation burden among them only for a gene's labels


class UntestableError(Exception):
    """Its text is the reason, for the table."""


def associate(
    activities: dict[str, pd.DataFrame],
    cohort: Cohort,
    expression: pd.DataFrame,
    settings: AssociationSettings,
    adjust_for: Sequence[str] = (),
) -> Associations:
    """q-values are within each variable and kind.

    activities: by kind, each with the same samples as columns.
    expression: normalised, to find twins and projects.
    """
    times = follow_up(cohort.samples, settings.survival)
    if not (settings.genes or settings.associate or times is not None):
        return Associations(None, [])
    table = pd.concat(activities, names=INDEX[1:])
    samples = table.columns[table.ne(0).any() & table.notna().all()]
    values = table[samples].to_numpy(float)
    held = shared_confounders(cohort, expression.rename(columns=str)[samples], adjust_for)
    variables = [*_lesions(cohort, samples, settings.genes or (), held)]
    clinical = cohort.samples.rename(index=str).loc[samples]
    variables += [
        one for name in settings.associate for one in _clinical(named_column(clinical, name), held)
    ]
    if times is not None:
        times = times.rename(index=str).reindex(samples)
        variables.append(
            Variable(
                f"survival ({times.columns[1]})", "survival", times.iloc[:, 1].to_numpy(), held
            )
        )
    parts = {}
    for variable in with_progress(variables, len(variables), "Associations"):
        cases = once_per_patient(variable)
        is_group = set(variable.values[cases]) <= {0, 1}
        facts = {
            "samples": len(cases),
            "cases": variable.values[cases].sum() if is_group else np.nan,
        }
        try:
            if not len(cases):
                raise UntestableError("no patient has a value")
            if variable.type == "survival":
                assert times is not None
                found = _hazards(values[:, cases], times.iloc[cases], held.design[cases])
            else:
                found = differences(values, variable)
            columns = {**found.columns(), "reason": ""}
        except UntestableError as reason:
            columns = {"p_value": np.nan, "reason": str(reason)}
        part = pd.DataFrame({"type": variable.type, **facts, **columns}, table.index)
        part["q_value"] = part.groupby("kind")["p_value"].transform(
            lambda p: benjamini_hochberg(p.to_numpy())
        )
        parts[variable.name] = part.sort_values("p_value", kind="stable")
    return Associations(
        pd.concat(parts, names=INDEX[:1]).reindex(columns=COLUMNS).astype({"cases": float}),
        list(dict.fromkeys(name for variable in variables for name in variable.held.names)),
    )


def once_per_patient(variable: Variable) -> np.ndarray:
    known = np.flatnonzero(~np.isnan(variable.values))
    return known[np.sort(np.unique(variable.held.units[known], return_index=True)[1])]


def differences(activities: Floats, variable: Variable) -> Estimates:
    """The slope of each row on the variable, by least squares beside the confounders."""
    cases = once_per_patient(variable)
    given = variable.values[cases]
    is_group = set(given) <= {0, 1}
    fewest = min(given.sum(), (1 - given).sum()) if is_group else len(given) / 2
    if fewest < LEAST_IN_GROUP:
        sizes = (
            f"{given.sum():.0f} with it and {(1 - given).sum():.0f} without"
            if is_group
            else len(given)
        )
        raise UntestableError(f"too few patients: {sizes}")
    basis = orthonormal_basis(variable.held.design[cases])
    own, freedom = given - basis @ (basis.T @ given), len(cases) - basis.shape[1] - 1
    if own @ own < LEAST_IN_GROUP / 4 or freedom < 2:
        raise UntestableError(f"confounded with {', '.join(variable.held.names)}")
    rest = activities[:, cases] - activities[:, cases] @ basis @ basis.T
    slopes = rest @ own / (own @ own)
    squares = np.maximum(np.square(rest).sum(axis=1) - slopes**2 * (own @ own), 1e-24)
    return Estimates(slopes, np.sqrt(squares / freedom / (own @ own)), freedom)


def _lesions(
    cohort: Cohort, samples: pd.Index, genes: Sequence[str], held: Confounders
) -> Iterator[Variable]:
    """Each gene's labels, and its deep changes of copy number where those are frequent enough."""
    genotypes = genotypes_of(with_p_genes(cohort, genes).labels.astype({"sample": str}), samples)
    changes = lesions(cohort, COPY_NUMBER, p_gene_names(genes))
    for p_gene in map(PGene.parse, genes):
        gene, status = p_gene.name, genotypes.status(p_gene.name)
        with_others = with_burden(held, cohort.labels, samples, gene, *p_gene.genes)
        yield Variable(
            gene, "lesion", np.where(status == UNKNOWN, np.nan, status == MUTANT), with_others
        )
        for sign in (1, -1) if changes is not None else ():
            assert changes is not None
            states = changes.loc[gene].rename(index=str)[samples].to_numpy()
            if (states == sign).sum() >= LEAST_IN_GROUP:
                name = f"{gene} {LESIONS[COPY_NUMBER].words[sign]}"
                yield Variable(
                    name, "lesion", np.where(np.isnan(states), np.nan, states == sign), held
                )


def _clinical(column: pd.Series, held: Confounders) -> Iterator[Variable]:
    """A number per SD; of two groups the later one; of more, each against the rest."""
    if column.dtype.kind in "iuf" and column.nunique() > 2:
        values = ((column - column.mean()) / column.std()).to_numpy(float)
        yield Variable(f"{column.name} (per SD)", "clinical", values, held)
        return
    text = column.astype(object).map(
        lambda cell: f"{cell:g}" if isinstance(cell, float) else str(cell), na_action="ignore"
    )
    groups = sorted(text.dropna().unique())
    if not groups:
        yield Variable(str(column.name), "clinical", np.full(len(column), np.nan), held)
    if len(groups) > MOST_GROUPS:
        raise InputError(
            f"{column.name!r} has {len(groups):,} different values, such as {examples(groups)}. "
            f"Associate numbers, or at most {MOST_GROUPS} groups."
        )
    for group in groups[1:] if len(groups) == 2 else groups:
        values = np.where(text.isna(), np.nan, text == group)
        yield Variable(f"{column.name} = {group}", "clinical", values, held)


def _hazards(activities: Floats, times: pd.DataFrame, design: Floats) -> Estimates:
    time, event = times.to_numpy(float).T
    basis = orthonormal_basis(design)
    if event.sum() < LEAST_IN_GROUP + basis.shape[1]:
        raise UntestableError(f"too few events: {event.sum():.0f}")
    return Estimates(*cox_effects(activities, time, event, basis), np.inf)


def read_associations(folder: Path) -> pd.DataFrame | None:
    path = folder / "associations.tsv"
    return read_table(path, INDEX, ["type", "reason"]) if path.exists() else None
