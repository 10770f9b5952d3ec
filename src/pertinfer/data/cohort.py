"""The cohort: what every data source becomes, so that later stages need not know the source."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.disk_rows import CellMatrix
from pertinfer.data.mutations import Panel, no_mutations
from pertinfer.data.notes import Note
from pertinfer.data.types import EXPRESSION, Assay, CopyNumberKind, Scale

# The two entries of a label table's `gene` column that are not genes.
CONTROL = "control"
NOTHING_FOUND = "none"
LABEL_COLUMNS = ["sample", "gene", "weight", "source"]
LEAST_CONTROLS = 20  # unperturbed cells or samples that are enough to serve as the baseline
SMALLEST_GROUP = 5  # cells or samples with one label or guide that are enough to be a group


@dataclass(frozen=True, repr=False)
class Cohort:
    """Samples that have expression, with all else that is known of them, joined by name."""

    name: str
    assay: Assay
    scale: Scale
    # Samples by genes; NaN is missing. Single cells are sparse, and on disk if they are many.
    expression: NDArray[np.floating] | CellMatrix
    # Indexed by sample: `batch` and `depth` where known, and any clinical columns.
    samples: pd.DataFrame
    genes: pd.Index
    # LABEL_COLUMNS, a row per observed perturbation of any gene. Absent samples are unlabelled.
    labels: pd.DataFrame
    # By further data type: genes by the cohort's samples, NaN where not measured.
    measurements: dict[str, pd.DataFrame] = field(default_factory=dict)
    copy_number_kind: CopyNumberKind | None = None
    simulated: bool = False
    notes: list[Note] = field(default_factory=list)
    # Of a screen that names its guides. Read it through `data.guides.guide_table`.
    guides: pd.DataFrame | None = None
    # The classes and protein changes behind the labels from calls; see `with_p_genes` for both.
    mutations: pd.DataFrame = field(default_factory=no_mutations)
    panels: list[Panel] = field(default_factory=list)
    # The genes' names by their Ensembl ids without versions, where a screen's file has both.
    gene_ids: dict[str, str] = field(default_factory=dict)

    @property
    def is_control(self) -> NDArray[np.bool_]:
        """Whether each sample is a normal tissue or a non-targeting cell."""
        return self.samples.index.isin(self.labels["sample"][self.labels["gene"] == CONTROL])

    @property
    def unit(self) -> str:
        return "cells" if self.assay == "single-cell" else "samples"

    @property
    def data_types(self) -> list[str]:
        return [EXPRESSION, *self.measurements]

    def expression_frame(self) -> pd.DataFrame:
        """Dense expression as genes by samples."""
        return pd.DataFrame(self.expression[:].T, self.genes, self.samples.index)

    def noting(self, notes: Sequence[Note]) -> "Cohort":
        """The same cohort with further notes."""
        return replace(self, notes=[*self.notes, *notes])

    def renamed(self, names: Sequence[str]) -> "Cohort":
        """The same cohort with these names for its samples, in their order."""
        index = pd.Index(names)
        if index.equals(self.samples.index):
            return self
        of_sample = dict(zip(self.samples.index, names, strict=True))
        guides = self.guides
        if guides is not None:
            guides = guides.assign(sample=guides["sample"].map(of_sample))
        return replace(
            self,
            guides=guides,
            samples=self.samples.set_axis(index),
            labels=self.labels.assign(sample=self.labels["sample"].map(of_sample)),
            mutations=self.mutations.assign(sample=self.mutations["sample"].map(of_sample)),
            panels=[
                Panel(genes, [of_sample[s] for s in samples]) for genes, samples in self.panels
            ],
            measurements={
                name: frame.set_axis(index, axis=1) for name, frame in self.measurements.items()
            },
        )

    def __repr__(self) -> str:
        size = f"{len(self.samples):,} {'simulated ' * self.simulated}{self.unit}"
        held = ", ".join(self.data_types)
        return f"<Cohort {self.name!r}: {size} by {len(self.genes):,} genes; {held}>"
