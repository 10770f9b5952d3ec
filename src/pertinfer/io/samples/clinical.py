"""Clinical and sample tables, joined to the cohort by sample or by patient.

A column is interpreted only where it is used (`tables/meanings.py`), and no note quotes its cells.
"""

import logging
from contextlib import suppress
from functools import cache

import pandas as pd

from pertinfer.data import barcodes
from pertinfer.data.inputs import Inputs, Source
from pertinfer.data.notes import Note
from pertinfer.errors import InputError
from pertinfer.io.tables.columns import find_column
from pertinfer.io.tables.layout import header_key, position_of
from pertinfer.io.tables.matrix import check_unique
from pertinfer.io.tables.meanings import as_text, group_key, is_plain_number, read_column
from pertinfer.io.tables.sources import table_of
from pertinfer.io.tables.vocabularies import DEPTH, NO_VALUE, NUMBER, UNKNOWN, key_of

_SAMPLE_COLUMNS = (
    *("sample", "sample_id", "pan.samplesID", "Tumor_Sample_Barcode", "barcode", "cell"),
)
PATIENT_COLUMNS = (
    *("patient_id", "bcr_patient_barcode", "patient", "case_submitter_id", "cases.submitter_id"),
)
# Fields, as `field_of` gives them, of which a patient's latest counts.
LAST_CONTACT = ("daystolastfollowup", "daystofollowup", "lastcontactdaysto")
_GDC_ENTITIES = ("demographic", "diagnoses", "follow_ups")
# Columns of a sample table that later stages use.
_TECHNICAL = ("batch", "depth")


def sample_table(
    inputs: Inputs, names: pd.Index, notes: list[Note], has_batch: bool = False
) -> pd.DataFrame:
    """Return all that the sample and clinical tables say of these bulk samples.

    has_batch: the expression's own file gives the batches.
    """
    samples = pd.DataFrame(index=names)
    for source in filter(None, (inputs.samples, *inputs.clinical)):
        samples = join_table(samples, source, notes, source is inputs.samples, has_batch)
        has_batch |= source is inputs.samples and "batch" in samples
    return samples


def join_table(
    samples: pd.DataFrame,
    path: Source,
    notes: list[Note],
    technical: bool = False,
    has_batch: bool = False,
) -> pd.DataFrame:
    """Add a table's columns. Only a `technical` table may set `depth`, or replace a known batch."""
    data = "samples" if technical else "clinical"
    rows, by_patient = _read(path, technical, samples.index)
    notes += [Note(data, "read", len(rows), f"rows of {rows.shape[1]:,} fields from {path.name}")]
    rows = _one_row_each(rows, path, data, notes)
    chosen = _rows_of_samples(rows.index, samples, by_patient)
    if not (matched := sum(name is not None for name in chosen)):
        raise barcodes.no_shared_samples(path, list(rows.index), samples.index)
    unused = len(rows.index.difference([name for name in chosen if name is not None]))
    rows = rows.reindex(chosen).set_axis(samples.index)
    added = {}
    for name, cells in rows.items():
        if header_key(name) in _TECHNICAL:
            counts = technical or (header_key(name) == "batch" and not has_batch)
            name = header_key(name) if counts else f"{name} ({path.name})"
        is_id = name == "batch" or position_of([name], *PATIENT_COLUMNS) is not None
        if name == "depth":
            column = read_column(cells, DEPTH, path).astype(float)
        else:
            column = cells if is_id else _typed(cells)
        if name not in samples:
            added[name] = column
        elif not (samples[name].notna() & column.notna()).any():
            # Tables of different samples, such as one for each project.
            samples = samples.assign(**{name: _filled(samples[name], column)})
        elif not samples[name].equals(column):
            added[f"{name} ({path.name})"] = column
    joined = pd.concat([samples, pd.DataFrame(added, index=samples.index)], axis=1)
    check_unique(path, joined.columns, "column")
    notes += [
        Note(data, "matched", matched, f"of {len(samples):,} samples", "samples"),
        Note(data, "dropped", unused, "rows of other samples, or of further aliquots"),
    ]
    return joined


def _filled(first: pd.Series, second: pd.Series) -> pd.Series:
    if first.dtype.kind == second.dtype.kind == "f":
        return first.fillna(second)
    cells = [b if pd.isna(a) else a for a, b in zip(first, second, strict=True)]
    return _typed(pd.Series(cells, first.index, object).map(as_text, na_action="ignore"))


def field_of(heading: str) -> str:
    """Return a heading's key without the GDC's entity, which stands first or, in Xena, last."""
    parts = heading.partition(" (")[0].split(".")
    return header_key("".join(part for part in parts if part not in _GDC_ENTITIES))


def _read(path: Source, technical: bool, samples: pd.Index) -> tuple[pd.DataFrame, bool]:
    """Return the table's text by id, and whether the ids are declared to be those of patients."""
    table = table_of(path, known=(*_SAMPLE_COLUMNS, *PATIENT_COLUMNS))
    check_unique(path, pd.Index([name for name in table.columns if name]), "column")
    rows = table.all_text()
    key, patient = table.find(*_SAMPLE_COLUMNS), table.find(*PATIENT_COLUMNS)
    if key is None:
        # Of the patients' column and the first, or else of all, the one that names most samples.
        places = range(rows.shape[1]) if patient is None else (patient, 0)
        key = max(places, key=lambda at: len(samples.intersection(rows.iloc[:, at])))
        # Depths and batches are those of samples, also where a patient has several.
        key = 0 if technical and key == patient and not rows.iloc[:, key].is_unique else key
    fields = [at for at, name in enumerate(table.columns) if name and at != key]
    rows = rows.iloc[:, fields].set_axis(pd.Index(rows.iloc[:, key], name=""))
    rows = rows[rows.index != ""]
    unknown = [cell for cell in pd.unique(rows.to_numpy().ravel()) if key_of(cell) in UNKNOWN]
    return rows.mask(rows.isin(unknown)), key == patient


def _one_row_each(rows: pd.DataFrame, path: Source, data: str, notes: list[Note]) -> pd.DataFrame:
    """Merge the rows of each id. A value on which they disagree becomes missing, with a warning."""
    if not rows.index.has_duplicates:
        return rows
    disagree = rows.map(cache(_value_key), na_action="ignore").groupby(level=0).nunique() > 1
    merged = rows.groupby(level=0).first()
    for name in (name for name in rows if field_of(name) in LAST_CONTACT):
        # A word sorts last, so that it is refused if the column is used.
        cells = rows[name].dropna().sort_values(key=lambda s: pd.to_numeric(s, errors="coerce"))
        merged[name], disagree[name] = cells.groupby(level=0).last(), False
    if lost := [f"{name!r} ({ids:,})" for name, ids in disagree.sum().items() if ids]:
        logging.getLogger(__name__).warning(
            "%s: where rows of one id disagree, the value counts as missing: in %s. Keep one row "
            "of each id if the analysis uses such a column.",
            *(path, ", ".join(lost)),
        )
    notes += [
        Note(data, "merged", len(rows) - len(merged), "further rows with the same id"),
        Note(data, "dropped", int(disagree.sum().sum()), "values on which such rows disagree"),
    ]
    return merged.mask(disagree | merged.isna())


def _value_key(cell: str) -> str:
    """Return what all spellings of a value share, such as `1` and `1.0`, or `Dead` and `dead`."""
    return key_of(cell) if is_plain_number(cell) else group_key(cell)


def _rows_of_samples(ids: pd.Index, samples: pd.DataFrame, by_patient: bool) -> list[str | None]:
    """Return for each sample the id of its own row, or else that of its patient's."""
    keys = [
        barcodes.sample_keys([name])[0] if barcodes.sample_type(name) else barcodes.patient_of(name)
        for name in ids
    ]
    rows = {key: ids[position] for key, position in barcodes.first_aliquots(ids, keys).items()}
    # Given log odds keep their aliquots' barcodes.
    for name in filter(barcodes.sample_type, samples.index):
        if name not in rows and (key := barcodes.sample_keys([name])[0]) in rows:
            rows[name] = name if name in ids else rows[key]
    patients = pd.Series(samples.index.map(barcodes.patient_of), samples.index)
    if by_patient and (known := find_column(samples, PATIENT_COLUMNS)) is not None:
        # TCGA's own `patient_id` is only the end of a patient's barcode.
        named = known.fillna(patients).map(barcodes.patient_of)
        patients = named.where(named.isin(list(rows)), patients)
        return [rows.get(patient, rows.get(name)) for name, patient in patients.items()]
    return [rows.get(name, rows.get(patient)) for name, patient in patients.items()]


def _typed(cells: pd.Series) -> pd.Series:
    """Convert a column to floats if all its known cells are numbers. 007 and 1,234 stay text."""
    present = [cell for cell in cells.dropna().unique() if cell.lower() not in NO_VALUE]
    if all(map(is_plain_number, present)) and (present or cells.isna().all()):
        with suppress(InputError):
            return read_column(cells, NUMBER).astype(float)
    return cells
