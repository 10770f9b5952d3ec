"""Expression and the other data types: one row per gene and one column per sample."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data import barcodes
from pertinfer.data.inputs import Inputs, Source
from pertinfer.data.notes import Note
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
from pertinfer.io.tables.scales import (
    Values,
    are_integers,
    settle_copy_number_kind,
    settle_scale,
    value_range,
)

_PROBE = re.compile(r"cg\d{8}")
_LARGEST_LOG_LEVEL = 100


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
        """Tumours and normals, of a frame that is `oriented`."""
        path, declared = self.inputs.matrix, self.inputs.scale
        data = "expression"
        is_summary = summary_rows(frame, data, self.notes)
        columns = self._cohort_columns(frame, path)
        if is_summary.all():
            raise InputError(f"{path} has only summary rows. Give a table with genes.")
        self.given_names = frame.columns[list(columns.values())].tolist()
        values = frame.to_numpy()[np.ix_(~is_summary, np.fromiter(columns.values(), int))]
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
        return frame, scale

    def measurement(self, data_type: str, frame: pd.DataFrame, path: Source) -> pd.DataFrame:
        """A further data type, by the samples of the expression."""
        data = in_words(data_type)
        read = {"copies": self._copies, "beta": self._betas, "log level": self._log_levels}
        frame = without_summary_rows(self.oriented(frame, path, data), data, self.notes)
        frame = read[DATA_TYPES[data_type].quantity](frame, path, data)
        return self._joined(frame, path, data)

    def _copies(self, frame: pd.DataFrame, path: Source, data: str) -> pd.DataFrame:
        declared, values = self.inputs.copy_number_kind, frame.to_numpy()
        kind = "calls" if self.discrete else settle_copy_number_kind(values, declared, path)
        self.copy_number_kind = kind
        return self._by_gene_with_direction(frame, path, data, 2 if kind == "absolute" else 0)

    def _betas(self, frame: pd.DataFrame, path: Source, data: str) -> pd.DataFrame:
        low, high = value_range(frame.to_numpy(), path)
        if not self.discrete and (low < 0 or high > 1):
            raise InputError(
                f"{path}: values from {low:g} to {high:g} are not betas. Give betas from 0 to 1; "
                "an M-value m is the beta 2^m / (1 + 2^m)."
            )
        frame.index = self._genes_of_probes(frame.index, path, data)
        return self._levels(frame, path, data)

    def _log_levels(self, frame: pd.DataFrame, path: Source, data: str) -> pd.DataFrame:
        low, high = value_range(frame.to_numpy(), path)
        if max(-low, high) > _LARGEST_LOG_LEVEL:
            raise InputError(
                f"{path}: values from {low:g} to {high:g} are not logarithms. Give log2 levels."
            )
        return self._levels(frame, path, data)

    def _levels(self, frame: pd.DataFrame, path: Source, data: str) -> pd.DataFrame:
        if self.discrete:
            return self._by_gene_with_direction(frame, path, data, 0)
        return self._by_gene(frame, path, data, "median", _median)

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
            _check_discrete(frame, path)
        return frame

    def _cohort_columns(self, frame: pd.DataFrame, path: Source) -> dict[str, int]:
        columns, notes = barcodes.columns_by_sample(frame.columns, "expression")
        self.notes += notes
        is_empty = np.isnan(frame.to_numpy()).all(axis=0)
        empty = [name for name, at in columns.items() if is_empty[at]]
        self._note_dropped("expression", empty, "samples without any value")
        measured = [name for name, at in columns.items() if not is_empty[at]]
        kept = {name: columns[name] for name in barcodes.in_cohort(measured)}
        others = [name for name in measured if name not in kept]
        what = "samples that are not primary tumours, normals or a patient's only metastasis"
        self._note_dropped("expression", others, what)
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
        names, notes = self.namer.rename_rows(list(frame.index), path, data)
        rows: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            rows.setdefault(name, []).append(position)
        unnamed = rows.pop("", [])
        if not rows:
            raise InputError(f"{path}: no row has a gene's name. Put names in the first column.")
        repeated = [name for name, positions in rows.items() if len(positions) > 1]
        detail = f"genes on several rows, by their {rule}: {examples(repeated)}"
        self.notes += [
            *notes,
            Note(data, "dropped", len(unnamed), "rows without a gene, or with an ambiguous date"),
            Note(data, "merged", len(repeated), detail),
        ]
        source = values = frame.to_numpy()
        if len(rows) < len(names):
            values = source[[positions[0] for positions in rows.values()]]
            for target, positions in enumerate(rows.values()):
                if len(positions) > 1:
                    values[target] = merge(source[positions])
        return pd.DataFrame(values, pd.Index(list(rows)), frame.columns, copy=False)

    def _by_gene_with_direction(
        self, frame: pd.DataFrame, path: Source, data: str, neutral: float
    ) -> pd.DataFrame:
        """Rows of one gene give their most extreme value; a gain against a loss gives none."""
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

    def _note_dropped(self, data: str, names: pd.Index | list[str], what: str) -> None:
        self.notes.append(
            Note(data, "dropped", len(names), f"{what}: {examples(names)}", "samples")
        )


def _check_discrete(frame: pd.DataFrame, path: Source) -> None:
    values = frame.to_numpy()
    wrong = ~(np.isin(values, (-1, 0, 1)) | np.isnan(values))
    if wrong.any():
        row, column = np.unravel_index(wrong.argmax(), wrong.shape)
        raise InputError(
            f"{path}, row {frame.index[row]!r}, column {frame.columns[column]!r}: "
            f"{values[row, column]:g} is not -1, 0 or 1. Do not declare these data as discrete."
        )


def _measured(rows: Values) -> NDArray[np.intp]:
    return (~np.isnan(rows)).sum(axis=0)


def _sum(rows: Values) -> Values:
    return np.where(_measured(rows) > 0, np.nansum(rows, axis=0), np.nan)


def _mean(rows: Values) -> Values:
    return _sum(rows) / np.maximum(_measured(rows), 1)


def _median(rows: Values) -> Values:
    """Ignores missing values, which sort last."""
    ordered, measured, columns = np.sort(rows, axis=0), _measured(rows), np.arange(rows.shape[1])
    return (ordered[(measured - 1) // 2, columns] + ordered[measured // 2, columns]) / 2
