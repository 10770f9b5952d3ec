"""The bulk samples that a subset keeps."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data import barcodes
from pertinfer.data.inputs import Inputs
from pertinfer.data.notes import Note, dropped_samples
from pertinfer.errors import InputError
from pertinfer.io.samples.clinical import sample_table
from pertinfer.io.screens.annotations import in_subset


def chosen_samples(
    inputs: Inputs, known: pd.DataFrame, data: str, notes: list[Note]
) -> NDArray[np.bool_]:
    """Mark the rows of `known` that are in the subset, by its columns and the clinical ones."""
    if not inputs.subset:
        return np.ones(len(known), bool)
    keys = pd.Index(barcodes.sample_keys(map(str, known.index)))
    given = sample_table(inputs, keys.unique(), []).reindex(keys).set_axis(known.index)
    table = pd.concat([known.drop(columns=given.columns, errors="ignore"), given], axis=1)
    if table.columns.empty:
        raise InputError(
            f"{inputs.matrix} has no columns to take a subset by. "
            "Give a table that has them, as --samples or --clinical."
        )
    chosen = in_subset(table, inputs.subset, inputs.matrix)
    notes.append(dropped_samples(data, known.index[~chosen], "samples outside the subset"))
    return chosen


def in_subset_columns(
    frame: pd.DataFrame, inputs: Inputs, data: str, notes: list[Note], known: pd.DataFrame | None
) -> pd.DataFrame:
    """Keep the samples of the subset. `known` is what a sample sheet says of them."""
    if not inputs.subset:
        return frame
    table = (pd.DataFrame() if known is None else known).reindex(frame.columns)
    chosen = chosen_samples(inputs, table, data, notes)
    return frame if chosen.all() else frame.loc[:, chosen]
