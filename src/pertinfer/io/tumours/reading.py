"""A cohort of bulk samples from the user's files or tables."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from pertinfer.data import barcodes
from pertinfer.data.cohort import Cohort
from pertinfer.data.inputs import InMemory, Inputs, Source
from pertinfer.data.labels import label_rows
from pertinfer.data.mutations import GENE_PANEL
from pertinfer.data.notes import Note
from pertinfer.data.types import DATA_TYPES, FOLD_CHANGE, Assay, in_words
from pertinfer.io.reading import Reading
from pertinfer.io.samples.clinical import sample_table
from pertinfer.io.samples.labels import with_current_genes
from pertinfer.io.screens import annotations
from pertinfer.io.tables.columns import find_column
from pertinfer.io.tables.matrix import check_finite, read_rows
from pertinfer.io.tumours import cbioportal, gdc
from pertinfer.io.tumours.contrasts import as_logarithms, read_contrasts
from pertinfer.io.tumours.labels import all_labels
from pertinfer.io.tumours.measurements import MatrixReader
from pertinfer.io.tumours.segments import are_segments, read_segments
from pertinfer.io.tumours.subset import in_subset_columns

if TYPE_CHECKING:
    from anndata import AnnData


@dataclass(frozen=True)
class TumourFiles(Inputs):
    """The inputs of a cohort of tumours; see docs/input.md."""

    assay: Assay | None = "bulk"


def read_tumours(inputs: Inputs, name: str, reading: Reading | None = None) -> Cohort:
    """Read every input and join it to the samples that have expression."""
    inputs.check_files()
    reading = reading or Reading.of(inputs)
    notes: list[Note] = []
    inputs, sequenced = _with_study(inputs, reading, notes)
    sheet = _sample_sheet(inputs, notes)
    reader = MatrixReader(inputs, reading, notes)
    data = annotations.annotated_data(inputs)
    frame, obs = _plain_rows(reader, sheet) if data is None else _annotated_rows(data, reader)
    frame = reader.oriented(frame, inputs.matrix, "expression")
    frame = in_subset_columns(frame, inputs, "expression", notes, obs)
    expression, scale = reader.expression(frame)
    del frame
    obs = obs.reindex(reader.given_names).set_axis(expression.columns)
    in_obs = annotations.obs_labels(obs, expression.index, inputs)
    labels = all_labels(
        inputs,
        expression.columns.tolist(),
        reading.namer,
        notes,
        genes=expression.index,
        known=[] if in_obs is None else with_current_genes([*label_rows(in_obs)], reading.namer),
        sheet=sheet,
        sequenced=sequenced,
    )
    has_batch = find_column(obs, ("batch",)) is not None
    given = sample_table(inputs, expression.columns, notes, has_batch)
    samples = pd.concat([obs.drop(columns=given.columns, errors="ignore"), given], axis=1)
    if labels.panels:
        sizes = {name: f"{len(genes)} genes" for genes, names in labels.panels for name in names}
        samples[GENE_PANEL] = [sizes.get(name, "all genes") for name in samples.index]
    if any(map(barcodes.is_metastasis, samples.index)):
        samples["metastasis"] = [float(barcodes.is_metastasis(name)) for name in samples.index]
    measurements = {}
    for data_type, source in inputs.measurements.items():
        rows = _measured_rows(reader, data_type, source)
        measurements[data_type] = reader.measurement(data_type, rows, source)
        del rows
    notes.append(
        Note("cohort", "kept", len(samples), f"samples by {len(expression):,} genes", "samples")
    )
    cohort = Cohort(
        name=name,
        assay="bulk",
        scale=scale,
        expression=expression.to_numpy().T,
        samples=annotations.with_technical(samples, inputs, by_name=data is not None),
        genes=expression.index,
        **labels._asdict(),
        measurements=measurements,
        copy_number_kind=reader.copy_number_kind,
        simulated=data is not None and annotations.is_simulated(data),
        notes=[note for note in notes if note.number or note.action == "read"],
    )
    # Results must join back to the table that the caller holds.
    return cohort.renamed(reader.given_names) if isinstance(inputs.matrix, InMemory) else cohort


def _with_study(
    inputs: Inputs, reading: Reading, notes: list[Note]
) -> tuple[Inputs, cbioportal.Sequencing | None]:
    """Fill in what a cBioPortal study supplies, and list the samples that it says are sequenced."""
    if not isinstance(inputs.matrix, Path) or not cbioportal.is_study(inputs.matrix):
        return inputs, None
    study = cbioportal.read_study(inputs.matrix, inputs.scale or reading.fitted_scale, notes)
    if not inputs.copy_number:
        kind = inputs.copy_number_kind or study.copy_number_kind
        inputs = replace(inputs, copy_number=study.copy_number, copy_number_kind=kind)
    filled = replace(
        inputs,
        expression=study.expression,
        mutations=inputs.mutations or study.mutations,
        methylation=inputs.methylation or study.methylation,
        clinical=(*study.clinical, *inputs.clinical),
    )
    return filled, None if inputs.mutations else study.sequenced


def _sample_sheet(inputs: Inputs, notes: list[Note]) -> gdc.SampleSheet:
    path = inputs.sample_sheet
    if not path and isinstance(inputs.matrix, Path) and inputs.matrix.is_dir():
        path = gdc.sheet_beside(inputs.matrix, notes)
    return gdc.read_sample_sheet(path) if path else {}


def _plain_rows(reader: MatrixReader, sheet: gdc.SampleSheet) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read a matrix or a folder, and what the sheet says of its samples."""
    source, notes, data = reader.inputs.matrix, reader.notes, "expression"
    if isinstance(source, Path) and source.is_dir():
        frame = gdc.read_expression_folder(source, sheet, notes)
        sheet = gdc.sheet_of(source, sheet)
    elif reader.inputs.scale == FOLD_CHANGE:
        frame = read_contrasts(source, reader.reading.threads, notes)
    elif isinstance(source, Path) and gdc.is_sample_file(source):
        frame = gdc.read_sample_file(source, sheet)
    else:
        frame = read_rows(source, np.float64, reader.reading.threads, notes, data)
    return frame, gdc.projects_of(sheet)


def _measured_rows(reader: MatrixReader, data_type: str, source: Source) -> pd.DataFrame:
    quantity = DATA_TYPES[data_type].quantity
    if quantity == "copies" and are_segments(source):
        return read_segments(source, reader.inputs, reader.notes)
    # Single precision halves the memory of a table of probes.
    dtype = np.float32 if reader.inputs.probe_map and quantity == "beta" else np.float64
    return read_rows(source, dtype, reader.reading.threads, reader.notes, in_words(data_type))


def _annotated_rows(data: "AnnData", reader: MatrixReader) -> tuple[pd.DataFrame, pd.DataFrame]:
    source = reader.inputs.matrix
    values = np.asarray(data.X.toarray() if issparse(data.X) else data.X, dtype=float)
    frame = pd.DataFrame(values.T, annotations.gene_names(data.var), data.obs_names, copy=False)
    check_finite(source, frame)
    is_contrast = reader.inputs.scale == FOLD_CHANGE
    return as_logarithms(source, frame, reader.notes) if is_contrast else frame, data.obs
