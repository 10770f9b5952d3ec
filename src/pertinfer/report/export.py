"""The results beside the expression, for scanpy."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pertinfer.data.cohort import CONTROL
from pertinfer.nempi.validation import CALL
from pertinfer.report.activities import extremes, own_activities
from pertinfer.report.findings import Findings, Perturbations
from pertinfer.results.annotated import write_annotated


def write_h5ad(findings: Findings, patients: pd.DataFrame, path: Path) -> None:
    """What each result's `annotate` writes, and what only the joined table knows."""
    samples = findings.cohort.samples
    own: dict[str, pd.Series] = {}
    facts: dict[str, Any] = {}
    if nempi := findings.nempi:
        labels = findings.cohort.labels
        labels = labels[labels["gene"].isin([*findings.genes, CONTROL]) & (labels["weight"] > 0)]
        marked = patients[patients["perturbed_without_lesion"]]
        own = {
            "observed": _joined(labels),
            "inferred": _inferred(nempi, labels),
            "perturbed_without_lesion": _joined(marked),
        }
        facts = {"accuracy": nempi.accuracy, "held_fixed": np.array(nempi.held_fixed, object)}
    parts = [pd.DataFrame(own), *(each.obs() for each in findings.annotations)]
    if activity := findings.activity:
        values = own_activities(activity, findings.genes).get("activity", pd.DataFrame())
        parts += [values.T.rename(columns="activity:{}".format), extremes(activity)]
    matrices = {name: table for each in findings.annotations for name, table in each.obsm.items()}
    obs = pd.concat([part.reindex(samples.index) for part in parts], axis=1)
    obs = samples.rename(columns={name: f"{name}_given" for name in obs}).join(obs)
    write_annotated(findings.cohort, findings.expression, obs, matrices, path, facts)


def _inferred(nempi: Perturbations, labels: pd.DataFrame) -> pd.Series:
    """Per sample, the likeliest trusted gene of those that it is labelled with or suspected of."""
    trusted = nempi.out_of_fold[nempi.is_trusted]
    rows, columns = np.nonzero(trusted.to_numpy() > CALL)
    called = [trusted.index[rows], trusted.columns[columns]]
    probability = pd.Series(trusted.to_numpy()[rows, columns], called)
    pairs = [pd.MultiIndex.from_frame(one[["gene", "sample"]]) for one in (labels, nempi.suspects)]
    is_backed = probability.index.isin(pairs[0]) | probability.index.isin(pairs[1])
    calls = probability[is_backed].sort_values(kind="stable").index
    return pd.Series({sample: gene for gene, sample in calls}, dtype=object)


def _joined(pairs: pd.DataFrame) -> pd.Series:
    """Per sample its genes, as in `A+B`."""
    distinct = pairs.drop_duplicates(["sample", "gene"])
    return (distinct["gene"] + "+").groupby(distinct["sample"]).sum().astype(object).str[:-1]
