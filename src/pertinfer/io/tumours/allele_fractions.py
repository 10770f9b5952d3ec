"""The allele fraction of a call: the share of a tumour's reads that show the variant."""

import logging

import numpy as np
import pandas as pd

from pertinfer.errors import InputError
from pertinfer.io.tables.meanings import read_column
from pertinfer.io.tables.table import Table
from pertinfer.io.tables.vocabularies import AMOUNT

# A plain `AF` is left out, since annotators give a population's frequency under that name.
_COLUMNS = {
    "fraction": (
        *("t_vaf", "tumor_vaf", "tumour_vaf", "dna_vaf", "VAF", "tumor_f", "i_tumor_f"),
        *("allele_fraction", "variant_allele_frequency"),
    ),
    "variant_reads": ("t_alt_count",),
    "reference_reads": ("t_ref_count",),
    "depth": ("t_depth",),
}


def fraction_columns(table: Table) -> dict[str, int]:
    """Find the columns that give the fraction, or the reads behind it."""
    found = {key: table.find(*names) for key, names in _COLUMNS.items()}
    return {key: at for key, at in found.items() if at is not None}


def read_fractions(columns: dict[str, pd.Series], origin: object) -> pd.Series | float:
    """Compute each call's fraction from the cells of the `fraction_columns`; NaN if unknown.

    No label depends on it. So cells that are not understood do not stop the run: all fractions
    are then left out, and a warning shows those cells.
    """
    try:
        return _fractions(columns, origin)
    except InputError as error:
        logging.getLogger(__name__).warning("%s No allele fraction is used.", error)
        return np.nan


def _fractions(columns: dict[str, pd.Series], origin: object) -> pd.Series | float:
    def numbers(key: str) -> pd.Series:
        return read_column(columns[key].str.removesuffix("%"), AMOUNT, origin).astype(float)

    if "variant_reads" in columns and columns.keys() & {"reference_reads", "depth"}:
        key, reads = "variant_reads", numbers("variant_reads")
        depth = numbers("depth") if "depth" in columns else reads + numbers("reference_reads")
        fractions = reads / depth.where(depth > 0)
    elif "fraction" in columns:
        key, fractions = "fraction", numbers("fraction")
        if fractions.median() > 1 or columns[key].str.endswith("%").any():
            fractions /= 100
    else:
        return np.nan
    if (fractions > 1).any():
        raise InputError(f"{origin}: the column {columns[key].name!r} gives fractions above one.")
    return fractions
