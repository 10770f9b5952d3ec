"""The bulk samples that a subset keeps."""

import pandas as pd

from pertinfer.data import barcodes
from pertinfer.data.inputs import Inputs
from pertinfer.data.notes import Note, dropped_samples
from pertinfer.errors import InputError
from pertinfer.io.samples.clinical import sample_table
from pertinfer.io.screens.annotations import in_subset


def in_subset_columns(
    frame: pd.DataFrame, inputs: Inputs, data: str, notes: list[Note], known: pd.DataFrame
) -> pd.DataFrame:
    """Keep the samples of the subset, by the clinical columns and by those `known` already."""
    if not inputs.subset:
        return frame
    known = known.reindex(frame.columns)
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
    return frame if chosen.all() else frame.loc[:, chosen]
