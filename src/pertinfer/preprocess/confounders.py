"""What can pass for a gene's effect, and is therefore held fixed; and which samples are one case.

Tissue, batch and mutation burden move expression and make labels more or less common at once.
"""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data import barcodes
from pertinfer.data.blocks import sample_columns
from pertinfer.data.cohort import CONTROL, NOTHING_FOUND, SMALLEST_GROUP, Cohort
from pertinfer.data.genotypes import genotypes_of
from pertinfer.data.labels import MUTATION, NOT_GENES
from pertinfer.data.mutations import GENE_PANEL
from pertinfer.data.p_genes import gene_of
from pertinfer.data.types import DATA_TYPES, Assay, in_words
from pertinfer.errors import InputError, examples
from pertinfer.io.samples.clinical import PATIENT_COLUMNS
from pertinfer.io.tables.columns import find_column, named_column
from pertinfer.io.tables.layout import header_key
from pertinfer.io.tables.meanings import MOST_CODES, groups_of, variable_of
from pertinfer.preprocess.cell_groups import cell_groups, crossed
from pertinfer.preprocess.matrices import Floats
from pertinfer.preprocess.relatives import (
    Codes,
    Neighbours,
    lies_among_others,
    merged,
    nearest_neighbours,
    projects_of_sites,
    with_duplicates,
)
from pertinfer.stats.scaling import standardised

BURDEN = "mutation burden"
# Labels that name this many genes beside the P-genes are a whole MAF, not one cut to a few genes.
WHOLE_MAF_GENES = 100
_PROJECT_COLUMNS = ("project", "project_id", "cancer_type_acronym", "cancer type abbreviation")
_TCGA_PROJECT_COLUMNS = ("type", "_primary_disease")
# Of cBioPortal, the GDC and DepMap, and the plain word.
_TISSUE_COLUMNS = (
    *("cancer_type", "project.project_id", "cases.project.project_id"),
    *("OncotreeLineage", "lineage", "tissue"),
)
_ALL_TISSUE_COLUMNS = (*_PROJECT_COLUMNS, *_TCGA_PROJECT_COLUMNS, *_TISSUE_COLUMNS)
_SUBJECT_COLUMNS = (*PATIENT_COLUMNS, "donor", "donor_id", "subject", "cell_line", "pair")
_LESION_SOURCES = [*DATA_TYPES, *map(in_words, DATA_TYPES)]


class Confounders(NamedTuple):
    """What is held fixed, and which samples are not independent. Arrays have a row per sample."""

    names: list[str]
    # An intercept, an indicator per group, and a linear spline with two knots per number.
    design: Floats
    # Samples with one code share a fold: those of a patient, and near-identical ones.
    units: Codes
    # Cells with one code share noise: those of a guide, or of a patient whose label they all have.
    sources: Codes
    # The values behind the design, a column for each of `names`. None for a bare design.
    values: pd.DataFrame | None = None

    @property
    def table(self) -> pd.DataFrame:
        assert self.values is not None
        return self.values

    def take(self, rows: NDArray) -> "Confounders":
        values = None if self.values is None else self.values.iloc[rows]
        arrays = self.design[rows], self.units[rows], self.sources[rows]
        return Confounders(self.names, *arrays, values)

    def apart_from(self, column: str) -> "Confounders":
        """Drop this column or, if it names tissues, all columns that do."""
        same = {header_key(column)}
        if same <= (tissues := {*map(header_key, _ALL_TISSUE_COLUMNS)}):
            same = tissues
        kept = {name: cells for name, cells in self.table.items() if header_key(name) not in same}
        return _of_columns(kept, self.table.index, self.units, self.sources)

    def by_sample(self) -> pd.DataFrame | None:
        """The table that results keep. A patient goes by the name of its first sample."""
        table = self.table
        if len(np.unique(self.units)) < len(self.units):
            first = table.index.to_series().groupby(self.units).transform("min").astype(object)
            table = table.assign(**{"patient" + " (inferred)" * ("patient" in table): first})
        return for_results(table)


def for_results(table: pd.DataFrame) -> pd.DataFrame | None:
    """The table as results keep it, with only its index named `sample`; None if it is empty."""
    table = table.rename(columns={"sample": "sample (column)"}).rename_axis(index="sample")
    return None if table.empty else table


def _of_columns(
    columns: Mapping[str, pd.Series], samples: pd.Index, units: Codes, sources: Codes
) -> Confounders:
    held = {name: column for name, column in columns.items() if column.nunique() > 1}
    design = np.hstack([np.ones((len(samples), 1)), *(encoded(*item) for item in held.items())])
    return Confounders(list(held), design, units, sources, pd.DataFrame(held, samples))


def confounders_of(
    values: pd.DataFrame,
    labels: pd.DataFrame,
    table: pd.DataFrame | None,
    assay: Assay,
    genes: Collection[str],
    adjust_for: Sequence[str] = (),
) -> Confounders:
    """Find the confounders of the columns of `values`, genes by samples, for the P-genes `genes`.

    table: by sample, with any of `batch`, `patient`, `guide`, a project or tissue, the groups
        of a screen's cells, and `adjust_for`.
    """
    samples = values.columns.map(str)
    table = (pd.DataFrame() if table is None else table).rename(index=str).reindex(samples)
    labels = labels.astype({"sample": str})
    held = {name: _chosen(table, labels, name) for name in adjust_for}
    if "batch" in table:
        held["batch"] = groups_of(table["batch"])
    patients = _patients(table, labels, assay)
    sources = patients
    if assay == "bulk":
        is_tumour = ~samples.isin(labels["sample"][labels["gene"] == CONTROL])
        neighbours = cache(lambda: nearest_neighbours(sample_columns(values, is_tumour).to_numpy()))
        patients = patients.copy()
        patients[~is_tumour] += len(patients)
        # The replicates of a strong knock-out are as alike as one tumour entered twice.
        if not (experiment := is_experiment(values, labels, genes)):
            patients[is_tumour] = with_duplicates(
                pd.factorize(patients[is_tumour])[0], neighbours()
            )
        projects = _projects(table, is_tumour, neighbours)
        held |= _tissues(table, projects, is_tumour | experiment)
        held[BURDEN] = _burden(labels, genes).reindex(samples)
        # The burden is logged, so an offset for each panel scales it by that panel's size.
        if (panels := find_column(table, (GENE_PANEL,))) is not None:
            held[str(panels.name)] = groups_of(panels)
        sources = np.arange(len(samples))
    else:
        held |= cell_groups(table, labels)
        if patients.max() + 1 == len(patients) and "guide" in table:
            sources = _codes(table["guide"])
    return _of_columns(held, samples, patients, sources)


def with_burden(
    held: Confounders, labels: pd.DataFrame, samples: Sequence[str], *genes: str
) -> Confounders:
    """Add the burden of mutations in all genes but these, to confounders that lack it."""
    burden = _burden(labels.astype({"sample": str}), genes).reindex(samples)
    if burden.nunique() < 2:
        return held
    design = np.hstack([held.design, encoded(BURDEN, burden)])
    return held._replace(names=[*held.names, BURDEN], design=design)


def table_with_burden(
    held: Confounders, names: Collection[str], labels: pd.DataFrame
) -> pd.DataFrame | None:
    """The table of these confounders, for results whose genes each had a burden of their own.

    It shows the burden in all genes.
    """
    table = held.table.assign(**{BURDEN: _burden(labels.astype({"sample": str}), ())})
    return held._replace(values=table[list(names)]).by_sample()


def is_whole_maf(labels: pd.DataFrame, genes: Collection[str]) -> bool:
    return _further_mutations(labels, genes)["gene"].nunique() >= WHOLE_MAF_GENES


def is_experiment(values: pd.DataFrame, labels: pd.DataFrame, genes: Collection[str]) -> bool:
    """Whether bulk controls are the wild types, as beside knock-outs, and not normal tissue.

    They are if nothing speaks of tumours, and either no other samples could serve as wild types
    or the controls look like some of them.
    """
    names, labelled = values.columns.map(str), labels["sample"].astype(str)
    labels, is_control = (
        labels[labelled.isin(names)],
        names.isin(labelled[labels["gene"] == CONTROL]),
    )
    return bool(
        is_control.any()
        and not (labels["gene"] == NOTHING_FOUND).any()
        and not ("source" in labels and labels["source"].isin([MUTATION, *_LESION_SOURCES]).any())
        and not any(map(barcodes.is_barcode, names))
        and not is_whole_maf(labels, genes)
        and (
            (~names.isin(labelled)).sum() < SMALLEST_GROUP
            or lies_among_others(is_control, nearest_neighbours(values.to_numpy()))
        )
    )


def _chosen(table: pd.DataFrame, labels: pd.DataFrame, name: str) -> pd.Series:
    """A column or, failing that, whether a gene is mutated."""
    if name not in table and find_column(table, (name,)) is None and (labels["gene"] == name).any():
        weighted = labels if "weight" in labels else labels.assign(weight=1.0, source="")
        return pd.Series(genotypes_of(weighted, table.index).status(name), table.index, object)
    return variable_of(named_column(table, name))


def _codes(names: pd.Series) -> Codes:
    """Number the names. A sample without a name gets a code of its own."""
    codes = pd.factorize(names)[0]
    codes[codes < 0] = codes.max() + 1 + np.arange(np.count_nonzero(codes < 0))
    return codes


def _patients(table: pd.DataFrame, labels: pd.DataFrame, assay: Assay) -> Codes:
    """Number the patients. A donor whose samples have different perturbations is not one case."""
    names = table.index.to_series()
    if assay == "bulk":
        names = names.map(barcodes.patient_of)
    if (column := find_column(table, PATIENT_COLUMNS)) is None:
        return _codes(names)
    named = _codes(column.astype(object).fillna(names))
    if assay == "bulk" and named.max() >= len(named) / 10 - 1:
        return named
    genes = labels.groupby("sample")["gene"].first().reindex(table.index).dropna()
    of_patient = pd.Series(named, table.index)[genes.index]
    commonest = genes.groupby(of_patient).value_counts().groupby(level=0).max().sum()
    return named if commonest >= 0.9 * len(genes) else _codes(names)


def _projects(
    table: pd.DataFrame, is_tumour: NDArray[np.bool_], neighbours: Callable[[], Neighbours]
) -> pd.Series:
    """Each sample's project, from a column or else from TCGA's source sites."""
    names = table.index[is_tumour]
    is_tcga = len(names) > 0 and all(map(barcodes.is_barcode, names))
    column = find_column(table, _PROJECT_COLUMNS + _TCGA_PROJECT_COLUMNS * is_tcga)
    if column is not None and (not is_tcga or column[is_tumour].notna().all()):
        return groups_of(column)
    found = pd.Series(None, table.index, object)
    if is_tcga:
        sites = pd.factorize(names.str[5:7].str.upper(), sort=True)[0]
        found[is_tumour] = [f"sites {code + 1}" for code in projects_of_sites(sites, neighbours())]
    return found


def _tissues(
    table: pd.DataFrame, projects: pd.Series, is_case: NDArray[np.bool_]
) -> dict[str, pd.Series]:
    """The projects, and each column of tissues that divides the cases further."""
    held = {"project": projects}
    for column in (find_column(table, (name,)) for name in _TISSUE_COLUMNS):
        if column is None:
            continue
        more = held | {str(column.name): (groups := groups_of(column))}
        before, after = (crossed(pd.DataFrame(one)[is_case]).max(initial=0) for one in (held, more))
        if _is_too_fine(groups):
            logging.getLogger(__name__).warning(
                "The column %r is not held fixed, since most of its groups have one sample. "
                "Give larger groups with --adjust-for.",
                column.name,
            )
        elif after > before:
            held = more
    return held


def _is_too_fine(groups: pd.Series) -> bool:
    return groups.nunique() > max(len(groups) / 2, 2)


def with_subjects(held: Confounders, table: pd.DataFrame) -> Confounders:
    """Also make one unit of the samples of each named patient, donor or cell line."""
    found = (find_column(table, (name,)) for name in _SUBJECT_COLUMNS)
    named = (groups_of(column) for column in found if column is not None)
    subjects = next((one for one in named if 1 < one.nunique() < one.count()), None)
    if subjects is None:
        return held
    codes = _codes(subjects)
    first = np.unique(codes, return_index=True)[1][codes]
    return held._replace(units=merged(held.units, np.arange(len(codes)), first))


def _further_mutations(labels: pd.DataFrame, genes: Collection[str]) -> pd.DataFrame:
    own = [*genes, *(gene_of(str(gene)) for gene in genes), *NOT_GENES]
    further = ~labels["gene"].isin(own) & labels["gene"].notna()
    if "weight" in labels:
        further &= labels["weight"] != 0
    return labels[
        further & ~labels["source"].isin(_LESION_SOURCES) if "source" in labels else further
    ]


def _burden(labels: pd.DataFrame, genes: Collection[str]) -> pd.Series:
    """Each sequenced tumour's number of mutated genes other than the P-genes."""
    further = _further_mutations(labels, genes)
    codes, names = pd.factorize(further["gene"])
    if len(names) < WHOLE_MAF_GENES:
        return pd.Series(dtype=float)
    counts = pd.Series(codes).groupby(further["sample"].to_numpy()).nunique()
    sequenced = labels["sample"][labels["gene"] != CONTROL].unique()
    return counts.reindex(sequenced, fill_value=0).astype(float)


def encoded(name: str, column: pd.Series) -> Floats:
    """A confounder's part of the design. Missing values are a group, and the burden is logged."""
    column = np.log1p(column) if name == BURDEN else column
    missing = column.isna().to_numpy()
    if column.dtype.kind in "iuf" and column.nunique() > MOST_CODES:
        values = standardised(column.to_numpy(float, na_value=np.nan), ddof=1)
        hinges = np.maximum(values[:, None] - np.quantile(values[~missing], [1 / 3, 2 / 3]), 0)
        return np.column_stack([values, hinges, missing])
    codes, groups = pd.factorize(column.astype(object).map(str, na_action="ignore"), sort=True)
    if _is_too_fine(column):
        raise InputError(
            f"{name!r} has {len(groups):,} different values in {len(column):,} samples, such as "
            f"{examples(groups)}, so nothing is left to compare once it is held fixed. "
            "Give numbers, or larger groups."
        )
    return (codes[:, None] == np.unique(codes)).astype(float)


def shared_confounders(
    cohort: Cohort, expression: pd.DataFrame, adjust_for: Sequence[str] = ()
) -> Confounders:
    """All confounders of these samples but the mutation burden, which differs by gene."""
    labels = cohort.labels
    # With every gene named, none is left to count as burden.
    every_gene = labels["gene"].unique().tolist()
    return confounders_of(expression, labels, cohort.samples, cohort.assay, every_gene, adjust_for)
