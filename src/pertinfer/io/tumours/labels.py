"""All that labels bulk samples: their barcodes, a label table and mutation calls."""

from collections.abc import Collection, Iterable
from itertools import chain
from typing import NamedTuple

import pandas as pd

from pertinfer.data import barcodes
from pertinfer.data.cohort import CONTROL
from pertinfer.data.inputs import Inputs
from pertinfer.data.labels import Label, label_rows, label_table
from pertinfer.data.mutations import Panel, no_mutations, typed_mutations
from pertinfer.data.notes import Note
from pertinfer.io.genes.symbols import GeneNamer
from pertinfer.io.samples.labels import read_labels
from pertinfer.io.tumours import gdc
from pertinfer.io.tumours.calls import read_calls
from pertinfer.io.tumours.cbioportal import Sequencing
from pertinfer.io.tumours.mutations import mutation_labels


class Labelling(NamedTuple):
    """The fields of a Cohort that say what is perturbed."""

    labels: pd.DataFrame
    mutations: pd.DataFrame
    panels: list[Panel]


def all_labels(
    inputs: Inputs,
    samples: list[str],
    namer: GeneNamer,
    notes: list[Note],
    *,
    genes: Collection[str] = (),
    known: Collection[Label] = (),
    sheet: gdc.SampleSheet | None = None,
    sequenced: Sequencing | None = None,
) -> Labelling:
    """Collect the samples' labels. Those `known` from an AnnData give way to a table of labels.

    `genes` are the measured ones. `sequenced` samples may be absent from the calls.
    """
    listed = {entry.sample for entry in (sheet or {}).values() if entry.is_normal}
    normals = [name for name in samples if barcodes.is_normal(name) or name in listed]
    notes.append(Note("labels", "kept", len(normals), "normal tissues as controls"))
    rows = read_labels(inputs.labels, samples, namer, notes, genes) if inputs.labels else [*known]
    controls = {sample for sample, gene, *_ in rows if gene == CONTROL}
    rows += [(name, CONTROL, 1.0, "sample type") for name in normals if name not in controls]
    mutations, panels, sequenced = no_mutations(), [], sequenced or Sequencing()
    called: Iterable[Label] = ()
    if inputs.mutations:
        sources = [read_calls(source, sheet, samples) for source in dict.fromkeys(inputs.mutations)]
        sources[0].sequenced.update(sequenced.samples)
        controls.update(normals)
        tumours = [name for name in samples if name not in controls]
        keys = pd.Index(barcodes.sample_keys(tumours)).unique()
        mutated, mutations = mutation_labels(sources, keys, namer, inputs, notes)
        names = barcodes.names_by_key(tumours)
        assayed = set(mutated["sample"])
        mutated, mutations = (
            table.assign(sample=table["sample"].map(names.get)).explode("sample")
            for table in (mutated, mutations)
        )
        called, mutations = label_rows(mutated), typed_mutations(mutations)
        for covered, listed_samples in sequenced.panels:
            found = assayed.intersection(barcodes.sample_keys(listed_samples, keys))
            own = [name for key in sorted(found) for name in names[key]]
            panels.append(Panel(list(namer.names(covered).values()), own))
            detail = f"samples on a panel of {len(covered):,} genes; other genes are unknown"
            notes.append(Note("mutations", "kept", len(own), detail))
    labels = label_table(chain(rows, called), inputs.labels or inputs.matrix)
    return Labelling(labels, mutations, panels)
