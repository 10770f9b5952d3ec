"""The one way to a cohort, from files, DataFrames or an AnnData."""

from dataclasses import fields, replace

import numpy as np
import pandas as pd

from pertinfer.data.cohort import CONTROL, Cohort
from pertinfer.data.inputs import InMemory, Inputs
from pertinfer.data.labels import label_rows
from pertinfer.data.notes import Note, warn_of_losses
from pertinfer.data.types import FURTHER_TYPES
from pertinfer.errors import InputError, examples
from pertinfer.io.genes.orientation import with_samples_in_columns, without_summary_rows
from pertinfer.io.reading import Reading
from pertinfer.io.samples.clinical import sample_table
from pertinfer.io.screens.annotations import is_annotated, with_technical
from pertinfer.io.screens.reading import read_screen
from pertinfer.io.tables.matrix import (
    check_unique,
    read_matrix,
)
from pertinfer.io.tumours.calls import is_maf
from pertinfer.io.tumours.labels import all_labels
from pertinfer.io.tumours.reading import read_tumours
from pertinfer.io.tumours.subset import in_subset_columns

_OF_ANNOTATED = ("layer", "label_column")
_OF_GUIDES = ("guides", "guide_targets", "controls")
_OF_CELLS = ("features", "barcodes", *_OF_GUIDES)
_OF_BULK = ("mutations", *FURTHER_TYPES, "sample_sheet", "discrete")
# All that still applies to a Cohort, which has been read already.
_OF_A_COHORT = (
    "expression",
    "labels",
    "mutations",
    "min_callers",
    "mutation_rule",
    "discrete",
    "adjust_for",
)
_OF_NAMES_AND_KINDS = ("gene_map", "symbols", "scale", "assay", "copy_number_kind")
_NO_GENES = pd.Index([], dtype=object)


def read_data_set(inputs: Inputs, name: str = "", reading: Reading | None = None) -> Cohort:
    """Read a cohort. By default tables hold bulk samples, and AnnData and 10x hold single cells."""
    cohort = _read(inputs, name, reading)
    warn_of_losses(cohort.notes)
    return cohort


def _read(inputs: Inputs, name: str, reading: Reading | None) -> Cohort:
    inputs.check_files()
    reading, source = reading or Reading.of(inputs), inputs.matrix
    inputs = _with_maf_as_mutations(inputs)
    if isinstance(source, InMemory) and isinstance(source.value, Cohort):
        return _relabelled(source.value, inputs, reading)
    annotated = is_annotated(source)
    if (inputs.assay or ("single-cell" if annotated else "bulk")) == "single-cell":
        _refuse(inputs, _OF_BULK, "is read as single cells", ", or set the assay to 'bulk'")
        return read_screen(inputs, name or source.name, reading)
    _refuse(inputs, _OF_GUIDES, "is read as bulk samples", ", or set the assay to 'single-cell'")
    if not annotated:
        _refuse(inputs, _OF_ANNOTATED, "is a plain matrix of bulk samples")
    return read_tumours(inputs, name or source.name, reading)


def read_log_odds(inputs: Inputs, reading: Reading) -> tuple[pd.DataFrame, Cohort]:
    """Return given log odds, and their samples under their own names as a cohort without genes."""
    inputs.check_files()
    _refuse(inputs, (*_OF_ANNOTATED, *_OF_CELLS, *FURTHER_TYPES), "holds log odds")
    inputs, source = _with_maf_as_mutations(inputs), inputs.matrix
    notes: list[Note] = []
    log_odds = read_matrix(source, reading.threads, notes, "log odds")
    log_odds = with_samples_in_columns(log_odds, source, "log odds", notes)
    check_unique(source, log_odds.columns, "sample")
    log_odds = without_summary_rows(log_odds, "log odds", notes)
    log_odds = in_subset_columns(log_odds, inputs, "log odds", notes, pd.DataFrame())
    names = list(map(str, log_odds.columns.tolist()))
    detail = f"samples by {len(log_odds):,} E-genes from {source.name}"
    notes.append(Note("log odds", "read", len(names), detail, "samples"))
    labels = all_labels(inputs, names, reading.namer, notes)
    samples = with_technical(sample_table(inputs, pd.Index(names), notes), inputs, by_name=False)
    empty = np.empty((len(names), 0))
    notes = [note for note in notes if note.number]
    warn_of_losses(notes)
    return log_odds, Cohort(
        source.name,
        inputs.assay or "bulk",
        "log",
        empty,
        samples,
        _NO_GENES,
        notes=notes,
        **labels._asdict(),
    )


def _with_maf_as_mutations(inputs: Inputs) -> Inputs:
    if inputs.labels and is_maf(inputs.labels):
        return replace(inputs, labels=None, mutations=(inputs.labels, *inputs.mutations))
    return inputs


def _relabelled(cohort: Cohort, inputs: Inputs, reading: Reading) -> Cohort:
    kept = (*_OF_A_COHORT, *_OF_NAMES_AND_KINDS)
    others = tuple(field.name for field in fields(Inputs) if field.name not in kept)
    _refuse(inputs, others, "is a Cohort, which brings its own data")
    if not (inputs.labels or inputs.mutations):
        return cohort
    notes = [note for note in cohort.notes if note.data not in ("labels", "mutations")]
    samples = cohort.samples.index.tolist()
    controls = [row for row in label_rows(cohort.labels) if row[1] == CONTROL]
    labels = all_labels(inputs, samples, reading.namer, notes, genes=cohort.genes, known=controls)
    notes = [note for note in notes if note.number]
    return replace(cohort, **labels._asdict(), guides=None, notes=notes)


def _refuse(inputs: Inputs, keys: tuple[str, ...], reason: str, other_remedy: str = "") -> None:
    if given := inputs.given(*keys):
        raise InputError(
            f"{inputs.matrix} {reason}, so it takes no {examples(given)}. "
            f"Leave that out{other_remedy}."
        )
