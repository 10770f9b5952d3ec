"""Real pathways against decoys: the same topology on random genes."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pertinfer.data.cohort import Cohort
from pertinfer.data.pathway import Pathway
from pertinfer.errors import InputError
from pertinfer.papers.paradigm.spia import fold_changes, spia
from pertinfer.paradigm.analysis import analyse
from pertinfer.paradigm.evidence import Evidence
from pertinfer.settings import ParadigmSettings
from pertinfer.stats.permutations import generator_of

logger = logging.getLogger(__name__)

_LEAST_NORMALS = 2  # for SPIA's t-tests


def make_decoy(pathway: Pathway, evidence: Evidence, seed: int) -> Pathway:
    """Replace each measured gene by a different random one that has the same data types."""
    name = f"decoy of {pathway.name}"
    rng = generator_of(name, seed)
    rows = np.setdiff1d(evidence.rows(pathway.genes), -1)
    substitute: dict[str, str] = {}
    for coverage in np.unique(evidence.coverage[rows]):
        own = rows[evidence.coverage[rows] == coverage]
        drawn = rng.choice(np.flatnonzero(evidence.coverage == coverage), len(own), replace=False)
        substitute |= {
            evidence.genes[a]: evidence.genes[b] for a, b in zip(own, drawn, strict=True)
        }
    genes = [substitute.get(gene, gene) for gene in pathway.genes]
    return replace(pathway, name=name, renamed=dict(zip(pathway.proteins, genes, strict=True)))


def rank_with_decoys(
    cohort: Cohort,
    evidence: Evidence,
    pathways: Sequence[Pathway],
    settings: ParadigmSettings,
    threads: int = 1,
) -> pd.DataFrame:
    """A row per method and pathway, real or decoy; a higher score ranks first.

    EM sees the real pathways and the decoys together, so its tables favour neither.
    """
    if not settings.nulls:
        raise InputError("The ranking needs null samples. Set paradigm.nulls above 0.")
    both = [*pathways, *(make_decoy(pathway, evidence, settings.seed) for pathway in pathways)]
    ranking = analyse(both, evidence, settings, threads).pathways
    parts = {"PARADIGM": ranking["significant_per_entity"].to_frame("score")}
    if cohort.is_control.sum() >= _LEAST_NORMALS and evidence.discretiser:
        impact = spia(both, fold_changes(cohort), settings.seed)
        parts["SPIA"] = impact.assign(score=-np.log10(impact["pG"].clip(np.finfo(float).tiny)))
    else:
        logger.warning("SPIA is left out: it needs measured expression of two or more normals.")
    table = pd.concat(parts, names=["method"]).reset_index()
    table.insert(2, "real", table["pathway"].isin([pathway.name for pathway in pathways]))
    return table.sort_values(["method", "score"], ascending=[True, False], ignore_index=True)
