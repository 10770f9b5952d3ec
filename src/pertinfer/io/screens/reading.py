"""A cohort of single cells. Its matrix stays sparse, in single precision."""

from contextlib import ExitStack
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pertinfer.data.cohort import CONTROL, Cohort
from pertinfer.data.disk_rows import DiskRows
from pertinfer.data.inputs import Inputs, Source
from pertinfer.data.notes import Note, dropped_samples
from pertinfer.errors import InputError, examples
from pertinfer.io.genes.symbols import SUMMARY_ROW
from pertinfer.io.reading import Reading
from pertinfer.io.samples.clinical import join_table
from pertinfer.io.screens import annotations
from pertinfer.io.screens.cell_matrices import FEATURE_COLUMNS
from pertinfer.io.screens.guide_files import Calls, calls_within, read_calls
from pertinfer.io.screens.labelling import Labelling
from pertinfer.io.screens.layers import find_layer
from pertinfer.io.screens.technical import with_batch, with_depth
from pertinfer.io.screens.values import Merging, clean_values
from pertinfer.io.tables.columns import find_column
from pertinfer.io.tables.matrix import check_unique, read_rows

if TYPE_CHECKING:
    from anndata import AnnData

# Beyond these, the cells are taken for empty droplets and the targets for guides or barcodes.
MOST_CELLS, MOST_TARGETS = 10_000_000, 50_000


def read_screen(inputs: Inputs, name: str, reading: Reading) -> Cohort:
    """Join the cells to the other inputs. An AnnData is left as it is."""
    with ExitStack() as files:
        return _read_screen(inputs, name, reading, files)


def _read_screen(inputs: Inputs, name: str, reading: Reading, files: ExitStack) -> Cohort:
    origin = inputs.matrix
    notes: list[Note] = []
    data = annotations.annotated_data(
        inputs, notes, lambda found: find_layer(found, inputs, reading.fitted_scale), files
    )
    data = _of_plain_matrix(origin, reading.threads) if data is None else data
    notes.insert(
        0, Note("expression", "read", data.n_obs, f"cells by {data.n_vars:,} features", "samples")
    )
    advice = "Give the filtered matrix, without empty droplets, or one experiment at a time."
    _check_limit(origin, data.n_obs, MOST_CELLS, "cells", advice)
    obs, calls = _cell_table(data, inputs, notes)
    names = annotations.gene_names(data.var)
    is_gene = annotations.is_gene_feature(data.var) & ~names.str.fullmatch(SUMMARY_ROW)
    detail = f"features that are not genes: {examples(names[~is_gene])}"
    notes.append(Note("expression", "dropped", int((~is_gene).sum()), detail))
    measured, by_id = set(names[is_gene]), _names_by_id(data.var, names)
    labels, guides = Labelling(obs, calls, measured, by_id, inputs, reading, notes).read()
    advice = "Check that the labels name targets, and not guides or cells."
    _check_limit(origin, labels["gene"].nunique(), MOST_TARGETS, "targets", advice)
    if calls and "guide" not in obs:
        obs = obs.assign(guide=calls.cells["guide"])
    obs = with_batch(obs, labels, inputs, notes)
    chosen = annotations.in_subset(obs, inputs.subset or {}, origin)
    notes.append(dropped_samples("expression", obs.index[~chosen], "cells outside the subset"))

    rule = "sum or, of logarithms, their mean"
    codes, genes = reading.namer.genes_of_rows(
        list(names[is_gene]), origin, "expression", rule, notes
    )
    merging = Merging(codes, genes)
    matrix, scale, sums = clean_values(data, chosen, is_gene, merging, inputs, reading.fitted_scale)
    obs, usable = with_depth(obs[chosen], sums, scale, inputs, notes)
    if not usable.all():
        matrix, obs = (
            matrix.take(usable) if isinstance(matrix, DiskRows) else matrix[usable],
            obs[usable],
        )
    labels = labels[labels["sample"].isin(obs.index)].reset_index(drop=True)
    if guides is not None:
        guides = guides[guides["sample"].isin(obs.index)].reset_index(drop=True)
        notes.append(Note("guides", "kept", guides["guide"].nunique(), "guides"))
    notes += _label_notes(labels, len(obs))
    notes.append(Note("cohort", "kept", len(obs), f"cells by {len(genes):,} genes", "samples"))
    notes = [note for note in notes if note.number or note.action == "read"]
    simulated = annotations.is_simulated(data)
    return Cohort(
        name,
        "single-cell",
        scale,
        matrix,
        obs,
        genes,
        labels,
        {},
        None,
        simulated,
        notes,
        guides=guides,
        gene_ids=by_id,
    )


def _check_limit(origin: Source, number: int, limit: int, unit: str, advice: str) -> None:
    if number > limit:
        raise InputError(f"{origin} has {number:,} {unit}, and the limit is {limit:,}. {advice}")


def _of_plain_matrix(source: Source, threads: int) -> "AnnData":
    from anndata import AnnData

    frame = read_rows(source, np.float32, threads)
    if frame.index.str.fullmatch(r"[ACGT]{12,}(-\d+)?").all():
        frame = frame.T
        check_unique(source, frame.columns, "cell")
    data = AnnData(frame.to_numpy().T)
    data.obs_names, data.var_names = frame.columns, frame.index
    return data


def _cell_table(
    data: "AnnData", inputs: Inputs, notes: list[Note]
) -> tuple[pd.DataFrame, Calls | None]:
    """Return all that is known of each cell. The user's tables replace columns of `obs`."""
    obs = data.obs.set_axis(data.obs_names.astype(str).rename(None))
    groups = obs.index.str.extract(r"^[ACGT]+-(\d+)$", expand=False)
    if groups.notna().all() and find_column(obs, ("gem_group",)) is None:
        obs = obs.assign(gem_group=groups)
    if inputs.guides:
        calls: Calls | None = read_calls(inputs.guides, obs.index, notes, data)
    else:
        calls = calls_within(data, inputs.matrix)
    if calls:
        carriers = int(calls.cells["guide"].notna().sum())
        notes.append(Note("guides", "read", carriers, f"cells from {calls.origin}"))
        obs = obs.assign(**calls.cells) if inputs.guides else obs
    for path in filter(None, (*inputs.clinical, inputs.samples)):
        has_batch = find_column(obs, ("batch",)) is not None
        obs = obs.assign(**join_table(obs[[]], path, notes, path is inputs.samples, has_batch))
    return obs, calls


def _names_by_id(var: pd.DataFrame, names: pd.Index) -> dict[str, str]:
    """Map Ensembl ids, by which a guide's target may go, to the names of the genes."""
    ids = find_column(var, FEATURE_COLUMNS["gene_ids"])
    pairs = zip(map(str, var.index if ids is None else ids), names, strict=True)
    return {id.partition(".")[0]: name for id, name in pairs if id.startswith("ENS")}


def _label_notes(labels: pd.DataFrame, cells: int) -> list[Note]:
    targets = labels[labels["gene"] != CONTROL]
    genes = sorted(set(targets["gene"]))
    several = targets.groupby("sample")["gene"].nunique() > 1
    return [
        Note("labels", "kept", len(genes), f"targets: {examples(genes, 8)}"),
        Note("labels", "kept", len(labels) - len(targets), "control cells"),
        Note("labels", "kept", int(several.sum()), "cells with several targets"),
        Note("labels", "kept", cells - labels["sample"].nunique(), "unlabelled cells"),
    ]
