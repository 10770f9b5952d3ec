"""Expression and the other data types: one row per gene and one column per sample."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data import barcodes
from pertinfer.data.blocks import submatrix
from pertinfer.data.inputs import Inputs, Source
from pertinfer.data.notes import Note, dropped_samples
from pertinfer.data.scratch import drop_pages
from pertinfer.data.types import DATA_TYPES, CopyNumberKind, Scale, in_words
from pertinfer.errors import InputError, examples
from pertinfer.io.genes.orientation import (
    summary_rows,
    with_samples_in_columns,
    without_summary_rows,
)
from pertinfer.io.genes.symbols import (
    first_symbol,
    is_gene_id,
    mostly,
    read_gene_map,
)
from pertinfer.io.reading import Reading
from pertinfer.io.tables.matrix import check_cells
from pertinfer.io.tables.scales import (
    Values,
    are_integers,
    settle_copy_number_kind,
    settle_scale,
    value_range,
)

_PROBE = re.compile(r"cg\d{8}")
_LARGEST_LOG_LEVEL = 100  # of a protein; larger values are intensities, and not their logarithms


class MatrixReader:
    """Reads the matrices of one cohort, and adds what it did to `notes`."""

    def __init__(self, inputs: Inputs, reading: Reading, notes: list[Note]) -> None:
        self.inputs, self.reading, self.notes = inputs, reading, notes
        self.namer, self.discrete = reading.namer, inputs.discrete
        # Those of the expression, which is read first; and what it called its samples.
        self.genes = self.samples = pd.Index([])
        self.given_names: list[str] = []
        self.copy_number_kind: CopyNumberKind | None = None

    def expression(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, Scale]:
        """Keep the tumours and normals of an `oriented` frame, settle its scale and merge genes."""
        path, declared = self.inputs.matrix, self.inputs.scale
        data = "expression"
        is_summary = summary_rows(frame, data, self.notes)
        columns = self._cohort_columns(frame, path)
        if is_summary.all():
            raise InputError(f"{path} has only summary rows. Give a table with genes.")
        self.given_names = frame.columns[list(columns.values())].tolist()
        kept = np.flatnonzero(~is_summary), np.fromiter(columns.values(), np.intp)
        values = submatrix(frame.to_numpy(), *kept)
        frame = pd.DataFrame(values, frame.index[~is_summary], list(columns), copy=False)
        fitted = self.reading.fitted_scale
        are_estimates = declared == "counts" and not are_integers(values)
        scale = "log" if self.discrete else settle_scale(values, declared, path, fitted)
        if declared in ("log", "log-counts") and scale == "counts":
            self.notes.append(Note(data, "restored", len(columns), "samples from log(count + 1)"))
        if are_estimates:
            self.notes.append(Note(data, "rounded", len(columns), "samples of estimated counts"))
        if scale == "linear" and (negative := values < 0).any():
            values[negative] = 0
            self.notes.append(Note(data, "raised", int(negative.sum()), "negative values to 0"))
        if self.discrete:
            frame = self._by_gene_with_direction(frame, path, data, 0)
        else:
            rule = ("mean", _mean) if scale == "log" else ("sum", _sum)
            frame = self._by_gene(frame, path, data, *rule)
        self.genes, self.samples = frame.axes
        drop_pages(frame.to_numpy())
        return frame, scale

    def measurement(self, data_type: str, frame: pd.DataFrame, path: Source) -> pd.DataFrame:
        """Check a further data type, merge its genes, and join it to the expression's samples."""
        data = in_words(data_type)
        frame = without_summary_rows(self.oriented(frame, path, data), data, self.notes)
        low, high = value_range(frame.to_numpy(), path)
        quantity, span = DATA_TYPES[data_type].quantity, f"{path}: values from {low:g} to {high:g}"
        if quantity == "copies":
            declared, values = self.inputs.copy_number_kind, frame.to_numpy()
            kind = "calls" if self.discrete else settle_copy_number_kind(values, declared, path)
            self.copy_number_kind = kind
        elif quantity == "beta":
            if not self.discrete and (low < 0 or high > 1):
                raise InputError(
                    f"{span} are not betas. Give betas from 0 to 1; an M-value m is the beta "
                    "2^m / (1 + 2^m)."
                )
            frame.index = self._genes_of_probes(frame.index, path, data)
        elif max(-low, high) > _LARGEST_LOG_LEVEL:
            raise InputError(f"{span} are not logarithms. Give log2 levels.")
        if self.discrete or quantity == "copies":
            neutral = 2 if self.copy_number_kind == "absolute" else 0
            frame = self._by_gene_with_direction(frame, path, data, neutral)
        else:
            frame = self._by_gene(frame, path, data, "median", _median)
        return self._joined(frame, path, data)

    def _genes_of_probes(self, rows: pd.Index, path: Source, data: str) -> pd.Index:
        probe_map = self.inputs.probe_map
        are_probes = mostly(rows, _PROBE.fullmatch)
        genes = read_gene_map(probe_map) if probe_map else {}
        if matched := sum(name in genes for name in rows):
            self.notes.append(Note(data, "matched", matched, "probes to genes"))
            return pd.Index([genes.get(name, "") for name in rows])
        if are_probes:
            raise InputError(
                f"{path}: the rows {examples(rows)} are probes. Give a probe map that lists them."
            )
        return pd.Index(["" if _PROBE.fullmatch(name) else first_symbol(name) for name in rows])

    def oriented(self, frame: pd.DataFrame, path: Source, data: str) -> pd.DataFrame:
        frame = with_samples_in_columns(frame, path, data, self.notes, self.given_names)
        detail = f"samples by {len(frame):,} rows from {path.name}"
        self.notes.append(Note(data, "read", frame.shape[1], detail, "samples"))
        if self.discrete:
            wrong = ~(frame.isin((-1, 0, 1)) | frame.isna()).to_numpy()
            check_cells(
                path, frame, wrong, "not -1, 0 or 1. Do not declare these data as discrete."
            )
        return frame

    def _cohort_columns(self, frame: pd.DataFrame, path: Source) -> dict[str, int]:
        columns, notes = barcodes.columns_by_sample(frame.columns, "expression")
        self.notes += notes
        is_empty = np.isnan(frame.to_numpy()).all(axis=0)
        empty = [name for name, at in columns.items() if is_empty[at]]
        self.notes.append(dropped_samples("expression", empty, "samples without any value"))
        measured = [name for name, at in columns.items() if not is_empty[at]]
        kept = {name: columns[name] for name in barcodes.in_cohort(measured)}
        others = [name for name in measured if name not in kept]
        what = "samples that are not primary tumours, normals or a patient's only metastasis"
        self.notes.append(dropped_samples("expression", others, what))
        detail = "metastases of patients without a primary tumour"
        self.notes.append(
            Note("expression", "kept", sum(map(barcodes.is_metastasis, kept)), detail)
        )
        if all(map(barcodes.is_normal, kept)):
            raise InputError(
                f"{path} has no primary tumour or metastasis with values among "
                f"{examples(frame.columns)}. "
                "To analyse other TCGA samples, give them names that are not barcodes."
            )
        return kept

    def _joined(self, frame: pd.DataFrame, path: Source, data: str) -> pd.DataFrame:
        cohort = self.samples
        columns, notes = barcodes.columns_by_sample(frame.columns, data, cohort)
        self.notes += notes + barcodes.match_samples(columns, cohort, path, data)
        others = frame.index.difference(self.genes)
        # Symbols without expression may still be P-genes; ids can be nothing.
        if len(others) == len(frame) and mostly(others, is_gene_id):
            raise InputError(
                f"{path} shares no gene with the expression data: it has {examples(frame.index)}, "
                f"they have {examples(self.genes)}. Use the same names, or give a gene map."
            )
        self.notes.append(Note(data, "kept", len(others), "genes that have no expression"))
        positions = np.array([columns.get(name, -1) for name in cohort])
        values = frame.to_numpy().take(positions, axis=1).astype(np.float64, copy=False)
        values[:, positions < 0] = np.nan
        return pd.DataFrame(values, frame.index, cohort, copy=False)

    def _by_gene(
        self,
        frame: pd.DataFrame,
        path: Source,
        data: str,
        rule: str,
        merge: Callable[[Values], Values],
    ) -> pd.DataFrame:
        codes, genes = self.namer.genes_of_rows(list(frame.index), path, data, rule, self.notes)
        source = values = frame.to_numpy()
        if len(genes) < len(codes):
            rows = pd.Series(codes).groupby(codes).indices
            first = np.array([rows[gene][0] for gene in range(len(genes))], np.intp)
            values = submatrix(source, first, np.arange(source.shape[1]))
            for gene in np.flatnonzero(np.bincount(codes[codes >= 0]) > 1):
                values[gene] = merge(source[rows[gene]])
                drop_pages(source)
        return pd.DataFrame(values, genes, frame.columns, copy=False)

    def _by_gene_with_direction(
        self, frame: pd.DataFrame, path: Source, data: str, neutral: float
    ) -> pd.DataFrame:
        """Merge a gene's rows to their most extreme value, or to NaN if they gain and lose."""
        conflicts = []

        def merge(rows: Values) -> Values:
            low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
            opposed = (low < neutral) & (high > neutral)
            conflicts.append(int(opposed.sum()))
            return np.where(opposed, np.nan, np.where(high > neutral, high, low))

        frame = self._by_gene(frame, path, data, "most extreme value", merge)
        detail = "values where a gene's rows show both gain and loss, now missing"
        self.notes.append(Note(data, "dropped", sum(conflicts), detail))
        return frame


def _measured(rows: Values) -> NDArray[np.intp]:
    return (~np.isnan(rows)).sum(axis=0)


def _sum(rows: Values) -> Values:
    return np.where(_measured(rows) > 0, np.nansum(rows, axis=0), np.nan)


def _mean(rows: Values) -> Values:
    return _sum(rows) / np.maximum(_measured(rows), 1)


def _median(rows: Values) -> Values:
    """Return each column's median without the missing values, which sort last."""
    ordered, measured, columns = np.sort(rows, axis=0), _measured(rows), np.arange(rows.shape[1])
    return (ordered[(measured - 1) // 2, columns] + ordered[measured // 2, columns]) / 2
