"""Which axis of a matrix holds the genes, and which of its rows are none."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data import barcodes
from pertinfer.data.inputs import Source
from pertinfer.data.notes import Note
from pertinfer.errors import examples
from pertinfer.io.genes.spellings import genes_are_columns
from pertinfer.io.genes.symbols import ENSEMBL_ID, SUMMARY_ROW, mostly
from pertinfer.io.tables.matrix import check_samples


def with_samples_in_columns(
    frame: pd.DataFrame, path: Source, data: str, notes: list[Note], samples: Collection[str] = ()
) -> pd.DataFrame:
    """Transpose a matrix if its names show the need. `samples` are those known so far."""
    rows, columns = (list(map(str, axis.tolist())) for axis in frame.axes)
    known = set(samples)
    if not known.isdisjoint(columns):
        return frame
    if not (
        mostly(rows, barcodes.is_barcode)
        or mostly(columns, ENSEMBL_ID.fullmatch)
        or 2 * len(known.intersection(rows)) > min(len(known) or len(rows), len(rows))
        or genes_are_columns(rows, columns)
    ):
        return frame
    frame = without_summary_rows(frame, data, notes).T
    check_samples(path, frame.columns)
    notes.append(Note(data, "transposed", frame.shape[1], "samples that were in rows"))
    return frame


def summary_rows(frame: pd.DataFrame, data: str, notes: list[Note]) -> NDArray[np.bool_]:
    """Mark the rows such as `Total` or `N_unmapped`, and note them as dropped."""
    found = np.array([bool(SUMMARY_ROW.fullmatch(str(name))) for name in frame.index], bool)
    detail = f"summary rows that are not genes: {examples(frame.index[found])}"
    notes.append(Note(data, "dropped", int(found.sum()), detail))
    return found


def without_summary_rows(frame: pd.DataFrame, data: str, notes: list[Note]) -> pd.DataFrame:
    found = summary_rows(frame, data, notes)
    return frame.loc[~found] if found.any() else frame
