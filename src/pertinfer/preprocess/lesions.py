"""Copy number and methylation as further labels: only events that are likely to matter."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pertinfer.data.cohort import NOTHING_FOUND, Cohort
from pertinfer.data.labels import MUTATION, combine_labels, make_labels
from pertinfer.data.notes import Note, warn_of_losses
from pertinfer.data.p_genes import PGene
from pertinfer.data.types import DATA_TYPES, LESIONS
from pertinfer.errors import InputError
from pertinfer.preprocess.discretise import centred_measurement
from pertinfer.results.observed import cut_to_genes

# Beyond this are calls of ±2, and log2 ratios that more than double or halve the copies.
DEEP_CHANGE = 1.0
BETA_GAIN = 0.3  # above the gene's median in the cohort


def lesions(cohort: Cohort, source: str, genes: Iterable[str]) -> pd.DataFrame | None:
    """Genes by samples: 1 amplified or hypermethylated, -1 deleted, else 0 or NaN if unmeasured."""
    if source not in cohort.measurements:
        return None
    values = centred_measurement(cohort, source).reindex(list(genes))
    if DATA_TYPES[source].quantity == "copies":
        return np.sign(values) * (values.abs() > DEEP_CHANGE)
    medians = values.T.median()
    return (values.sub(medians, axis=0) > BETA_GAIN).astype(float).where(values.notna())


def with_lesion_labels(
    cohort: Cohort, sources: Iterable[str], genes: Sequence[str] | None
) -> Cohort:
    """The cohort, its tumours also labelled by these sources' lesions in the P-genes.

    Any label makes a tumour a negative example for the P-genes that it does not name. So where
    mutations are given, a tumour that was not sequenced stays unlabelled; and where lesions are
    the only labels, a tumour that was measured and has none is labelled so.
    """
    parts, notes = [cohort.labels], list(cohort.notes)
    tumours = ~cohort.is_control
    labelled = cohort.samples.index.isin(cohort.labels["sample"]) & tumours
    eligible = labelled if (cohort.labels["source"] == MUTATION).any() else tumours
    # A lesion counts for a gene and its groups, but is no mutation of a named class.
    members = [
        part.gene for text in genes or () for part in PGene.parse(text).parts if not part.which
    ]
    wanted = dict.fromkeys(members) if genes else cohort.labels["gene"].unique()
    for source in sources:
        found = lesions(cohort, source, wanted)
        if found is None:
            raise InputError(f"{cohort.name!r} has no {source} to take labels from. Give its file.")
        hit = (found.abs() == 1).to_numpy() & tumours
        rows, columns = np.nonzero(hit & eligible)
        labels = make_labels(found.columns[columns], found.index[rows], source)
        parts.append(labels.assign(weight=LESIONS[source].weight))
        notes.append(Note("labels", "kept", len(labels), f"lesions shown by {source}", "labels"))
        if left := int(hit.sum()) - len(labels):
            notes.append(
                Note("labels", "dropped", left, f"{source} lesions: tumour not sequenced", "labels")
            )
        if not labelled.any():
            measured = found.columns[found.notna().any() & tumours]
            parts.append(make_labels(measured, NOTHING_FOUND, source))
    warn_of_losses(notes[len(cohort.notes) :])
    return replace(cohort, labels=combine_labels(parts, cohort.name), notes=notes)


def observed_part(cohort: Cohort, genes: pd.Index, expression: pd.DataFrame) -> Cohort:
    """What a result keeps of its cohort: `expression`, and all that shows these genes' lesions."""
    held = {
        name: centred_measurement(cohort, name) for name in cohort.measurements if name in LESIONS
    }
    kind = cohort.copy_number_kind
    return replace(
        cut_to_genes(cohort, genes, expression),
        measurements={name: frame[frame.index.isin(genes)] for name, frame in held.items()},
        copy_number_kind="log-ratio" if kind == "absolute" else kind,
    )
