"""The depths, batches and quality of cells."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.cohort import CONTROL
from pertinfer.data.inputs import Inputs
from pertinfer.data.notes import Note, dropped_samples
from pertinfer.data.types import Scale
from pertinfer.errors import InputError
from pertinfer.io.screens import annotations
from pertinfer.io.tables.columns import find_column, named_column
from pertinfer.io.tables.meanings import read_numbers
from pertinfer.io.tables.vocabularies import NUMBER

# Of Seurat, scanpy, Parse and Replogle. Elsewhere these count guides, or normalised values.
_TOTALS = ("nCount_RNA", "total_counts", "n_counts", "tscp_count", "UMI_count")
# These may also be the arms of an arrayed screen.
_RUNS = ("lane", "orig.ident")
_GENES = ("n_genes_by_counts", "nFeature_RNA", "n_genes", "total_genes", "gene_count")
# Of mitochondrial counts. The first hold percentages, and the others may hold shares of 1.
_PERCENTAGES = ("pct_counts_mt", "percent.mt", "pct_counts_mito")
_SHARES = ("percent_mito", "mito_fraction", "mitopercent", "mt_frac")


def with_batch(
    obs: pd.DataFrame, labels: pd.DataFrame, inputs: Inputs, notes: list[Note]
) -> pd.DataFrame:
    """Add the column `batch`. Runs are batches only if each has controls, where there are any."""
    column = inputs.batch_column
    found = find_column(obs, annotations.BATCH)
    is_open = not column and (found is None or (found.name != "batch" and found.nunique() == 1))
    if not column and found is not None:
        column = str(found.name)
    if is_open and (runs := find_column(obs, _RUNS)) is not None:
        of_controls = runs[obs.index.isin(labels["sample"][labels["gene"] == CONTROL])]
        if runs.nunique() > 1 and of_controls.nunique() in (0, runs.nunique()):
            column = str(runs.name)
    if not column:
        notes.append(Note("samples", "read", 0, "batches: no column was used; see `batch_column`"))
        return obs
    batch = named_column(obs, column, inputs.matrix)
    notes.append(Note("samples", "read", batch.nunique(), f"batches from the column {column!r}"))
    return obs.assign(batch=batch.astype(object).map(str, na_action="ignore"))


def with_depth(
    obs: pd.DataFrame, totals: NDArray[np.float64], scale: Scale, inputs: Inputs, notes: list[Note]
) -> tuple[pd.DataFrame, NDArray[np.bool_]]:
    """Add the column `depth`, by default the sums of counts, and mark the cells that have one."""
    given = find_column(obs, annotations.DEPTH)
    depth = None if given is None else read_numbers(given, inputs.matrix)
    if scale == "counts":
        sums = pd.Series(totals, obs.index)
        depth = _total(obs, sums) if depth is None else depth
    if depth is not None:
        known = int(depth.notna().sum())
        notes.append(Note("samples", "read", known, f"depths from the column {depth.name!r}"))
    if scale != "counts":
        return obs if depth is None else obs.assign(depth=depth), np.ones(len(obs), dtype=bool)
    if depth is None:
        depth = sums
        notes.append(Note("samples", "kept", len(obs), "sums of counts as depths"))
    elif depth.isna().any():
        detail = "cells without a given depth: their sums of counts, scaled to the given depths"
        notes.append(Note("samples", "kept", int(depth.isna().sum()), detail))
        depth = depth.fillna(sums * (depth / sums)[(depth > 0) & (sums > 0)].median())
    usable = (depth > 0).to_numpy()
    if not usable.any():
        raise InputError(f"{inputs.matrix}: no cell has a depth above zero. Check the depths.")
    notes.append(
        dropped_samples("expression", obs.index[~usable], "cells without a depth above zero")
    )
    return obs.assign(depth=depth), usable


def given_quality(obs: pd.DataFrame) -> dict[str, pd.Series]:
    """Read the measures of quality that come with the cells, under scanpy's names."""
    columns = {
        "total_counts": find_column(obs, ("depth",)),
        "n_genes_by_counts": find_column(obs, _GENES),
        "pct_counts_mt": find_column(obs, (*_PERCENTAGES, *_SHARES)),
    }
    found = {
        name: read_numbers(cells, meaning=NUMBER)
        for name, cells in columns.items()
        if cells is not None
    }
    if "pct_counts_mt" in found and find_column(obs, _PERCENTAGES) is None:
        shares = found["pct_counts_mt"]
        found["pct_counts_mt"] = shares * (100 if shares.max() <= 1 else 1)
    return found


def _total(obs: pd.DataFrame, sums: pd.Series) -> pd.Series | None:
    """Find a column that can be the cells' UMIs: whole numbers that vary and reach the sums."""
    for name in _TOTALS:
        if (column := find_column(obs, (name,))) is not None:
            totals = pd.to_numeric(column.astype(object), errors="coerce").astype(float)
            if totals.nunique() > 1 and ((totals >= sums) & (totals % 1 == 0)).all():
                return totals
    return None
