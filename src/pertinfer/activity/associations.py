"""Which activities differ with a lesion, a clinical column or survival, beyond the confounders.

For a lesion or a clinical column x, each activity a is fitted by least squares as a = βx + Zγ + ε,
where Z holds the confounders. Patients whose samples differ in x get an intercept each, and their
estimate of β is pooled with that of the others. For survival, the model is Cox's, with the hazard
h(t) exp(βa + Zγ). A patient counts once, and a sample only for the activities that it has.

A lesion in tumours is tested once more, with the cohort's subtypes and purity in Z. That β is
specific: the difference between carriers and the wild types of their own subtype.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from pertinfer.data.blocks import sample_columns
from pertinfer.data.cohort import Cohort
from pertinfer.data.genotypes import MUTANT, WILD_TYPE, genotypes_of
from pertinfer.data.p_genes import PGene, p_gene_names, with_p_genes
from pertinfer.data.types import COPY_NUMBER, LESIONS
from pertinfer.errors import InputError, examples
from pertinfer.io.samples.follow_up import follow_up
from pertinfer.io.tables.columns import named_column
from pertinfer.io.tables.meanings import groups_of, variable_of
from pertinfer.preprocess.confounders import (
    Confounders,
    shared_confounders,
    table_with_burden,
    with_burden,
    with_subjects,
)
from pertinfer.preprocess.lesions import lesions
from pertinfer.preprocess.matrices import Floats
from pertinfer.preprocess.overlooked import warn_beside
from pertinfer.preprocess.subtypes import programme_count, subtype_covariates, with_subtypes
from pertinfer.progress import with_progress
from pertinfer.settings import AssociationSettings
from pertinfer.stats.cox import fit_cox
from pertinfer.stats.false_discovery import benjamini_hochberg
from pertinfer.stats.regression import (
    Estimates,
    adjusted_slopes,
    orthonormal_basis,
    residuals,
)
from pertinfer.stats.scaling import standardised

# The fewest patients on either side of a comparison, and the most groups of a clinical column.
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
    "gene",
    "lesion",
    "specific_effect",
    "specific_p_value",
    "specific_q_value",
]
ASSOCIATION_LEVEL = 0.05  # an association is significant below this q-value
LABELLED = "labelled"  # the `lesion` of a gene's mutations or given labels


class Variable(NamedTuple):
    name: str
    type: str  # lesion, clinical or survival
    values: Floats  # per sample; NaN where unknown
    held: Confounders
    gene: str = ""  # of a lesion
    lesion: str = ""  # `LABELLED`, or the word for a change of copy number


class Associations(NamedTuple):
    table: pd.DataFrame | None  # a row per variable and activity; None if nothing is asked
    held_fixed: list[str]  # the mutation burden among them only for a gene's labels
    confounders: pd.DataFrame | None  # their values by sample


NOTHING_ASKED = Associations(None, [], None)


class UntestableError(Exception):
    """Its text is the reason, for the table."""


def associate(
    activities: dict[str, pd.DataFrame],
    cohort: Cohort,
    expression: pd.DataFrame,
    settings: AssociationSettings,
    adjust_for: Sequence[str] = (),
) -> Associations:
    """Test each activity against each variable, with q-values within a variable and kind.

    activities: by kind, each with the same samples as columns; NaN where not measured.
    expression: normalised, to find duplicates, projects and subtypes.
    """
    times = follow_up(cohort.samples, settings.survival)
    if not (settings.genes or settings.associate or times is not None):
        return NOTHING_ASKED
    table = pd.concat(activities, names=INDEX[1:])
    samples = table.columns[table.fillna(0).ne(0).any()]
    table = table[samples].astype(float)
    tumours = sample_columns(expression, expression.columns.map(str).get_indexer(samples))
    tumours.columns = samples
    held = shared_confounders(cohort, tumours, adjust_for)
    clinical = cohort.samples.rename(index=str).loc[samples]
    held, labelled = with_subjects(held, clinical), with_p_genes(cohort, settings.genes or ())
    variables = [*_lesions(cohort, labelled, samples, settings.genes or (), held)]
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
    used = [str(named_column(clinical, name).name) for name in settings.associate]
    used += [] if times is None else times.columns.tolist()
    warn_beside(held, labelled, expression, p_gene_names(settings.genes or ()), used)
    # Activities that are measured in the same samples are tested together.
    patterns = [row.tobytes() for row in table.isna().to_numpy()]
    groups, parts = [rows for _, rows in table.groupby(pd.Index(patterns), sort=False)], {}
    subtypes = cache(partial(subtype_covariates, tumours, clinical, held.design))
    # In an experiment, the leading programmes are the effects themselves.
    is_observed = not samples.isin(cohort.samples.index[cohort.is_control].map(str)).any()

    def tested(variable: Variable) -> pd.DataFrame:
        part = pd.concat([_tested(rows, variable, times) for rows in groups]).reindex(table.index)
        by_kind = part.groupby("kind")["p_value"]
        return part.assign(q_value=by_kind.transform(lambda p: benjamini_hochberg(p.to_numpy())))

    for variable in with_progress(variables, len(variables), "Associations"):
        part = tested(variable)
        if variable.type == "lesion" and is_observed and part["p_value"].notna().any():
            covariates = subtypes(programme_count(len(once_per_patient(variable))))
            beyond = tested(variable._replace(held=with_subtypes(variable.held, covariates)))
            part = part.join(beyond.add_prefix("specific_"))
        parts[variable.name] = part.reindex(columns=COLUMNS).sort_values(
            ["specific_p_value", "p_value"], kind="stable"
        )
    names = list(dict.fromkeys(name for variable in variables for name in variable.held.names))
    return Associations(
        pd.concat(parts, names=INDEX[:1]).astype({"cases": float}),
        names,
        table_with_burden(held, names, cohort.labels),
    )


def with_verdicts(associations: pd.DataFrame) -> pd.DataFrame:
    """Judge each row by its test beyond the subtypes or, if it has none, by its plain test.

    The rows come back with the most significant first. Those that `may_be_subtype` pass the plain
    test alone.
    """
    q_values = associations["specific_q_value"].fillna(associations["q_value"])
    effects = associations["specific_effect"].fillna(associations["effect"])
    significant = q_values < ASSOCIATION_LEVEL
    judged = associations.assign(
        significant=significant,
        may_be_subtype=(associations["q_value"] < ASSOCIATION_LEVEL) & ~significant,
        direction=np.where(effects > 0, "higher", "lower"),
    )
    p_values = associations["specific_p_value"].fillna(associations["p_value"])
    return judged.iloc[np.lexsort((p_values, q_values))]


def specific_counts(associations: pd.DataFrame | None) -> str:
    """Say how many specific associations each lesion has; nothing if none was tested for them."""
    if associations is None or (q_values := associations["specific_q_value"].dropna()).empty:
        return ""
    counts = (q_values < ASSOCIATION_LEVEL).groupby("variable").sum()
    counts = counts[counts > 0].sort_values(ascending=False, kind="stable")
    found = [f"{count:,} with {name}" for name, count in counts.items()]
    return f"associations beyond subtypes: {', '.join(found) or 'none'}"


def _tested(
    activities: pd.DataFrame, variable: Variable, times: pd.DataFrame | None
) -> pd.DataFrame:
    """The rows of one variable and of some activities, which all lack the same samples."""
    values = activities.to_numpy()
    variable = variable._replace(values=np.where(np.isnan(values[0]), np.nan, variable.values))
    cases = once_per_patient(variable, by_value=variable.type != "survival")
    is_group = set(variable.values[cases]) <= {0, 1}
    facts = {"samples": len(cases), "cases": variable.values[cases].sum() if is_group else np.nan}
    try:
        if not len(cases):
            raise UntestableError("no patient has a value")
        if variable.type == "survival":
            assert times is not None
            found = _hazards(values[:, cases], times.iloc[cases], variable.held.design[cases])
        else:
            found = differences(values, variable)
        columns = {**found.columns(), "reason": ""}
    except UntestableError as reason:
        columns = {"p_value": np.nan, "reason": str(reason)}
    named = {"type": variable.type, "gene": variable.gene, "lesion": variable.lesion}
    return pd.DataFrame({**named, **facts, **columns}, activities.index)


def once_per_patient(variable: Variable, by_value: bool = False) -> np.ndarray:
    """Each patient's first sample with a value or, `by_value`, the first with each value."""
    keys = pd.DataFrame({"patient": variable.held.units, "value": variable.values}).dropna()
    return keys.drop_duplicates(None if by_value else "patient").index.to_numpy()


def differences(activities: Floats, variable: Variable) -> Estimates:
    """The slope of each row on the variable, by least squares beside the confounders.

    Patients whose samples differ in the variable are compared with themselves, and the others with
    one another. If too few are of the first kind, every patient counts once.
    """
    units, first = variable.held.units, once_per_patient(variable)
    patients, counts = np.unique(units[once_per_patient(variable, True)], return_counts=True)
    is_paired = np.isin(units, patients[counts > 1]) & ~np.isnan(variable.values)
    if not is_paired.any():
        return _between_patients(activities, variable, first)
    others = first[~is_paired[first]]
    try:
        within = _within_patients(activities, variable, np.flatnonzero(is_paired))
    except UntestableError:
        if not len(others):
            raise
        return _between_patients(activities, variable, first)
    try:
        return _pooled(within, _between_patients(activities, variable, others))
    except UntestableError:
        return within


def _between_patients(activities: Floats, variable: Variable, cases: np.ndarray) -> Estimates:
    held = variable.held
    return _slopes(activities[:, cases], variable.values[cases], held.design[cases], held.names)


def _within_patients(activities: Floats, variable: Variable, cases: np.ndarray) -> Estimates:
    """Each patient has its own level. Replicates are averaged, if there are enough patients."""
    held, given = variable.held, variable.values[cases]
    units, values = held.units[cases], activities[:, cases]
    design = np.hstack([held.design[cases], units[:, None] == np.unique(units)])
    if len(np.unique(units)) >= LEAST_IN_GROUP:
        values, design, given = (
            pd.DataFrame(part).groupby([units, given]).mean().to_numpy().T
            for part in (values.T, design, given)
        )
        design, given = design.T, given[0]
    return _slopes(values, given, design, [*held.names, "patient"])


def _pooled(*parts: Estimates) -> Estimates:
    """Weigh independent estimates by their precision, with Meier's allowance for its error."""
    precisions = np.array([part.errors**-2 for part in parts])
    shares = precisions / precisions.sum(axis=0)
    freedoms = np.array([[part.freedom] for part in parts])
    variances = (1 + 4 * (shares * (1 - shares) / freedoms).sum(axis=0)) / precisions.sum(axis=0)
    effects = (shares * [part.effects for part in parts]).sum(axis=0)
    return Estimates(effects, np.sqrt(variances), 1 / (shares**2 / freedoms).sum(axis=0))


def _slopes(activities: Floats, given: Floats, design: Floats, names: list[str]) -> Estimates:
    is_group = set(given) <= {0, 1}
    fewest = min(given.sum(), (1 - given).sum()) if is_group else len(given) / 2
    if fewest < LEAST_IN_GROUP:
        sizes = (
            f"{given.sum():.0f} with it and {(1 - given).sum():.0f} without"
            if is_group
            else len(given)
        )
        raise UntestableError(f"too few patients: {sizes}")
    basis = orthonormal_basis(design)
    own = residuals(given, basis)
    if own @ own < LEAST_IN_GROUP / 4 or len(given) - basis.shape[1] < 3:
        raise UntestableError(f"confounded with {', '.join(names)}")
    return adjusted_slopes(activities, given, basis)


def _lesions(
    cohort: Cohort, labelled: Cohort, samples: pd.Index, genes: Sequence[str], held: Confounders
) -> Iterator[Variable]:
    """Each gene's labels, and its deep changes of copy number where those are frequent enough.

    labelled: the cohort with the P-genes' labels. Controls that have activities are those of an
        experiment, and are then the only wild types.
    """
    genotypes = genotypes_of(labelled.labels.astype({"sample": str}), samples)
    is_control = samples.isin(cohort.samples.index[cohort.is_control].map(str))
    changes = lesions(cohort, COPY_NUMBER, p_gene_names(genes))
    for p_gene in map(PGene.parse, genes):
        gene, status = p_gene.name, genotypes.status(p_gene.name)
        with_others = with_burden(held, cohort.labels, samples, gene, *p_gene.genes)
        is_wild = is_control if is_control.any() else status == WILD_TYPE
        values = np.select([status == MUTANT, is_wild], [1.0, 0.0], np.nan)
        yield Variable(gene, "lesion", values, with_others, gene, LABELLED)
        for sign in (1, -1) if changes is not None else ():
            assert changes is not None
            states = changes.loc[gene].rename(index=str)[samples].to_numpy()
            if (states == sign).sum() >= LEAST_IN_GROUP:
                word = LESIONS[COPY_NUMBER].words[sign]
                values = np.where(np.isnan(states), np.nan, states == sign)
                yield Variable(f"{gene} {word}", "lesion", values, held, gene, word)


def _clinical(column: pd.Series, held: Confounders) -> Iterator[Variable]:
    """A column's variables: a standardised number, the later of two groups, or each of more."""
    column, held = variable_of(column), held.apart_from(str(column.name))
    if column.dtype.kind == "f" and column.nunique() > 2:
        values = np.where(column.isna(), np.nan, standardised(column.to_numpy(float), ddof=1))
        yield Variable(f"{column.name} (per SD)", "clinical", values, held)
        return
    text = groups_of(column)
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
    return fit_cox(standardised(activities), time, event, basis).log_hazard_ratios
