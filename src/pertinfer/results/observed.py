"""`observed/`: what was seen of a result's samples and genes, for its figures and its report."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pertinfer.data.cohort import Cohort
from pertinfer.data.labels import NOT_GENES, label_table
from pertinfer.data.notes import Note
from pertinfer.data.p_genes import gene_of
from pertinfer.data.types import DATA_TYPES, EXPRESSION
from pertinfer.results.held_fixed import HELD_FIXED
from pertinfer.results.migration import samples_without_observed
from pertinfer.results.tables import read_table, write_table

# What any result may keep of its samples.
OBSERVED = (*(f"observed/{name}.tsv" for name in ("labels", "samples", *DATA_TYPES)), HELD_FIXED)
_DESCRIBED = ("name", "assay", "copy_number_kind")
_NO_GENES = pd.Index([], dtype=object)


def cut_to_genes(
    cohort: Cohort,
    genes: Collection[str] = (),
    expression: pd.DataFrame | None = None,
) -> Cohort:
    """The cohort's samples with only these genes' labels, and `expression` in place of its own."""
    samples = cohort.samples.index
    values = pd.DataFrame(np.empty((0, len(samples))), _NO_GENES, samples)
    if expression is not None:
        values = expression.reindex(columns=samples)
    own_genes = [gene_of(gene) for gene in genes]
    is_own = cohort.labels["gene"].isin([*genes, *NOT_GENES])
    # Of a sample's other labels, one shows that it was assayed.
    shows_assay = ~cohort.labels.assign(own=is_own).duplicated(["sample", "source", "own"])
    return replace(
        cohort,
        scale="log",
        expression=values.to_numpy().T,
        genes=values.index,
        labels=cohort.labels[is_own | shows_assay].reset_index(drop=True),
        measurements={},
        mutations=cohort.mutations[cohort.mutations["gene"].isin(own_genes)],
        samples=cohort.samples[[]],
    )


def write_observed(cohort: Cohort, folder: Path) -> dict[str, Any]:
    """Return what the run's record must hold to read it again. Clinical columns stay out."""
    folder = folder / "observed"
    folder.mkdir()
    write_table(pd.DataFrame({"sample": cohort.samples.index}), folder / "samples.tsv")
    write_table(cohort.labels, folder / "labels.tsv")
    matrices = {EXPRESSION: cohort.expression_frame(), **cohort.measurements}
    matrices = matrices if len(cohort.genes) else dict(cohort.measurements)
    for name, matrix in matrices.items():
        write_table(matrix.rename_axis(index="gene"), folder / f"{name}.tsv")
    return {key: getattr(cohort, key) for key in _DESCRIBED} | {"data_types": list(matrices)}


def read_observed(folder: Path, record: Mapping[str, Any]) -> Cohort:
    described, matrices = record["cohort"], {}
    samples, labels = samples_without_observed(folder, record), label_table([], folder)
    folder = folder / "observed"
    if samples is None:
        samples = read_table(folder / "samples.tsv", text=["sample"])["sample"].tolist()
        labels = read_table(folder / "labels.tsv", text=["sample", "gene", "source"])
    for name in described["data_types"]:
        matrices[name] = read_table(folder / f"{name}.tsv", ["gene"]).astype(float)
    expression = matrices.pop(EXPRESSION, None)
    return Cohort(
        **{key: described[key] for key in _DESCRIBED},
        scale="log",
        expression=np.empty((len(samples), 0)) if expression is None else expression.to_numpy().T,
        samples=pd.DataFrame(index=pd.Index(samples, dtype=object)),
        genes=_NO_GENES if expression is None else expression.index,
        labels=labels.astype({"weight": float}),
        measurements=matrices,
        simulated=record["simulated"],
        notes=[Note(**note) for note in record["intake"]],
    )
