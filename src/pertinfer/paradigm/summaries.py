"""IPAs summarised per pathway, and per pathway and patient."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pertinfer.data.blocks import Floats
from pertinfer.paradigm.engine import CompiledPathway
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.significance import LEVEL, Significance
from pertinfer.stats.false_discovery import benjamini_hochberg

logger = logging.getLogger(__name__)

WELL_MEASURED = 0.5  # share of a pathway's genes
_DECIMALS = 6  # of a change; beyond them lies rounding, which has no direction
_DIRECTIONS = np.array(["down", "none", "up"], object)


def by_sample(ipa: pd.DataFrame, changes: Floats, p_values: Floats) -> pd.DataFrame:
    """A row per pathway and sample. The q-values are over one patient's pathways."""
    names = ipa.index.unique("pathway")
    sizes = ipa.groupby("pathway", sort=False).size()
    parts = np.split(ipa.to_numpy(), sizes.cumsum().to_numpy()[:-1])
    changes = changes.ravel().round(_DECIMALS)
    return pd.DataFrame(
        {
            "score": np.concatenate([np.abs(part).mean(axis=0) for part in parts]),
            "direction": _DIRECTIONS[np.sign(changes).astype(int) + 1],
            "change": changes,
            "mean_ipa": np.concatenate([part.mean(axis=0) for part in parts]),
            "p_value": p_values.ravel(),
            "q_value": benjamini_hochberg(p_values).ravel(),
        },
        pd.MultiIndex.from_product([names, ipa.columns], names=["pathway", "sample"]),
    )


def by_pathway(
    compiled: Sequence[CompiledPathway],
    evidence: Evidence,
    samples: pd.DataFrame,
    converged: pd.DataFrame,
    significance: Significance | None,
) -> pd.DataFrame:
    """A row per pathway, ranked by significant patients per entity, and then by score."""
    has_expression = evidence.has("expression")
    measured = np.array(
        [has_expression[one.rows].sum() / max(len(one.pathway.proteins), 1) for one in compiled]
    )
    table = pd.DataFrame(
        {
            "inference": [one.inference for one in compiled],
            "unconverged": (~converged).sum(axis=1),
            "genes_measured": measured,
            "score": samples["score"].astype(float).groupby("pathway").mean(),
            "poorly_measured": measured < WELL_MEASURED,
            "entities": [len(one.pathway.entities) for one in compiled],
            "title": [one.pathway.title for one in compiled],
        },
        index=converged.index,
    )
    _warn(table)
    if significance is None:
        return table.sort_values("score", ascending=False, kind="stable")
    table = table.assign(
        significant_per_entity=significance.entities["significant"].groupby("pathway").mean(),
        significant_samples=(samples["q_value"] <= LEVEL).groupby("pathway").sum(),
        unconverged_nulls=significance.unconverged,
    )
    return table.sort_values(["significant_per_entity", "score"], ascending=False)


def _warn(table: pd.DataFrame) -> None:
    if poor := table["poorly_measured"].sum():
        logger.warning(
            "%d of %d pathways have expression for under half their genes; see pathways.tsv.",
            *(poor, len(table)),
        )
    if unconverged := table["unconverged"].sum():
        logger.warning(
            "Belief propagation did not converge in %d runs; see unconverged.tsv.", unconverged
        )
