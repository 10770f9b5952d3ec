"""A screen's cells as the tests see them: what is held fixed in them, and which are left out."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.cohort import Cohort
from pertinfer.errors import InputError, examples
from pertinfer.io.tables.columns import named_column
from pertinfer.io.tables.meanings import groups_of, variable_of
from pertinfer.preprocess.cell_groups import cell_groups, crossed
from pertinfer.preprocess.cells import depth_from_values
from pertinfer.preprocess.confounders import encoded
from pertinfer.preprocess.depth import CellDepth, cell_totals, fit_cell_depth
from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.expectation import Counts
from pertinfer.screen.quality import count_genes_and_cells, is_broken
from pertinfer.settings import ScreenSettings

LEAST_MEAN, LEAST_TOTAL = 0.005, 10  # counts of a gene that is tested: per cell, and in all
PANEL_GENES = 2000  # with no more, a cell's total moves with the effects and is no depth
# If the median cell has more guides, their number is held fixed: no one target then sets it.
FEW_GUIDES = 2


class Cells(NamedTuple):
    counts: Counts  # of the genes that are tested
    mean_counts: Floats  # of those genes
    is_panel: bool
    # By cell.
    held: pd.DataFrame  # whatever is held fixed
    quality: pd.DataFrame  # its measures, its number of `guides`, and whether it `is_broken`
    conditions: pd.Series | None
    states: pd.Series | None
    batches_across_states: NDArray[np.intp]


def read_cells(
    cohort: Cohort, guides: pd.DataFrame, adjust_for: Sequence[str], settings: ScreenSettings
) -> Cells:
    samples = cohort.samples
    conditions, states = (
        None if name is None else groups_of(named_column(samples, name))
        for name in (settings.condition, settings.state)
    )
    given = {"batch": groups_of(samples["batch"])} if "batch" in samples else {}
    chosen = {str(cells.name): cells for cells in (conditions, states) if cells is not None}
    batches = pd.DataFrame(given | cell_groups(samples, cohort.labels) | chosen, samples.index)
    batches = batches.loc[:, batches.nunique(dropna=False) > 1]
    further = {name: variable_of(named_column(samples, name)) for name in adjust_for}
    further = {name: cells for name, cells in further.items() if cells.name not in chosen}

    totals, quality = count_genes_and_cells(cohort)
    genes, codes = _tested_genes(cohort, totals, guides["gene"].unique()), crossed(batches)
    quality["is_broken"] = is_broken(quality, codes) & (not settings.keep_broken)
    quality["guides"] = guides["sample"].value_counts().reindex(samples.index, fill_value=0)

    estimated = _estimated_depth(cohort)
    depths = estimated.of(cohort) if estimated else samples["depth"].to_numpy(float)
    columns = [np.ones(len(depths)), np.log(depths), *(encoded(*item) for item in further.items())]
    if quality["guides"].median() > FEW_GUIDES:
        columns.append(np.log1p(quality["guides"]))
    covariates = np.column_stack(columns)
    covariates[:, 1:] -= covariates[:, 1:].mean(axis=0)
    return Cells(
        counts=Counts(cohort.expression, genes, covariates.astype(np.float32), codes),
        mean_counts=totals[genes] / len(samples),
        is_panel=estimated is not None and len(cohort.genes) <= PANEL_GENES,
        held=pd.DataFrame(dict(batches.items()) | further, samples.index),
        quality=quality,
        conditions=conditions,
        states=states,
        batches_across_states=codes
        if states is None
        else crossed(batches.drop(columns=states.name, errors="ignore")),
    )


def _tested_genes(cohort: Cohort, totals: Floats, targets: Sequence[str]) -> NDArray[np.intp]:
    """Choose the genes that are counted often enough."""
    least = np.where(cohort.genes.isin(targets), 0, LEAST_MEAN * len(cohort.samples))
    if not len(genes := np.flatnonzero(totals >= np.maximum(least, LEAST_TOTAL))):
        raise InputError(
            f"No gene of {cohort.name!r} is counted often enough, in every cell, to be tested."
        )
    if (is_missing := np.isnan(totals)).any():
        logging.getLogger(__name__).warning(
            "Genes with missing counts are not tested: %s.", examples(cohort.genes[is_missing])
        )
    return genes


def _estimated_depth(cohort: Cohort) -> CellDepth | None:
    """Fit depths to the counts, or give None if the cohort's own will do."""
    if "depth" in cohort.samples and (cohort.samples["depth"] > 0).all():
        return depth_from_values(cohort) if len(cohort.genes) <= PANEL_GENES else None
    return fit_cell_depth(cohort, cell_totals(cohort))
