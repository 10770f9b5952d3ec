"""SHIFT as published (Ng et al., 2012): a run of PARADIGM on either side of a gene.

One run has the gene and its regulators, and the other the gene and its targets. In tumour i,

    shift_i = IPA_i(gene | its targets' data) − IPA_i(gene | its regulators' data).

The shifts of mutants and wild types are compared by their m-separation, a t statistic. It has two
null distributions: that of shuffled labels, and that of background models, in which random genes
lend their data to the same two graphs.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.blocks import Floats
from pertinfer.data.inputs import Source
from pertinfer.data.p_genes import PGene
from pertinfer.data.pathway import Pathway
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.shifts.calls import PUBLISHED
from pertinfer.paradigm.shifts.comparison import Comparison
from pertinfer.paradigm.shifts.groups import reversed_members
from pertinfer.paradigm.shifts.neighbourhood import (
    Neighbourhood,
    find_neighbourhood,
    merge_pathways,
)
from pertinfer.paradigm.shifts.runs import Runs, background_shifts, draw_backgrounds, prepare_runs
from pertinfer.paradigm.tables import given_tables, tables_to_params
from pertinfer.preprocess.discretise import MISSING
from pertinfer.settings import ShiftSettings
from pertinfer.stats.permutations import empirical_p, generator_of
from pertinfer.stats.regression import ROUNDING


class PublishedShifts:
    name = PUBLISHED

    def __init__(
        self, pathways: Sequence[Pathway], evidence: Evidence, params: Source | None, threads: int
    ) -> None:
        self.samples = evidence.samples
        self._evidence, self._threads = evidence, threads
        self._tables = given_tables(params, evidence.data_types)
        self._network, self._variance = merge_pathways(pathways), expression_variance(evidence)

    def neighbours(self, p_gene: PGene) -> Neighbourhood:
        return find_neighbourhood(self._network, p_gene.genes, self._variance)

    def score(
        self,
        p_gene: PGene,
        neighbourhood: Neighbourhood,
        status: NDArray[np.str_],
        comparison: Comparison,
        settings: ShiftSettings,
        /,
    ) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        gene, evidence = neighbourhood.gene, self._evidence
        rng = generator_of(gene, settings.seed)
        runs = prepare_runs(neighbourhood, evidence, self._tables)
        nearby = neighbourhood.candidates | {*p_gene.genes, *runs.evidence.genes}
        others = sorted(self._variance.keys() - nearby)
        substitutes = draw_backgrounds(runs, evidence, others, settings.backgrounds, rng)
        null_shifts = background_shifts(runs, evidence, substitutes, self._threads)
        details = _details(runs, status, null_shifts)
        details["neighbourhoods"] = details["neighbourhoods"].replace({gene: p_gene.name})
        details["activities"] = details["activities"].rename({gene: p_gene.name}, level="entity")

        shift, by_regulators, by_targets = (
            details["scores"][name].to_numpy(float)
            for name in ("shift", "regulator_run", "target_run")
        )
        observed, background = (
            float(comparison.separation(shift)),
            comparison.separation(null_shifts),
        )
        models = pd.RangeIndex(1, len(background) + 1)
        details["background"] = pd.DataFrame({"m_separation": background}, models)
        centre = background.mean()
        statistics = {
            "m_separation": observed,
            "p_value": comparison.p_value(shift, settings.permutations, rng),
            "background_z": (observed - centre) / max(background.std(ddof=1), ROUNDING),
            "background_p": float(empirical_p(abs(observed - centre), np.abs(background - centre))),
            "by_regulators": float(comparison.separation(by_regulators)),
            "by_targets": float(comparison.separation(by_targets)),
            "published_m_separation": float(comparison.separation(runs.published_shifts(evidence))),
            "regulators": len(neighbourhood.regulators.proteins) - 1,
            "targets": len(neighbourhood.targets.proteins) - 1,
            "measured": neighbourhood.measured,
            "reversed_members": reversed_members(neighbourhood.signs),
        }
        return statistics, details

    def own_expression(self, gene: str) -> Floats:
        (row,) = self._evidence.rows([gene])
        states = self._evidence.states[self._evidence.data_types.index("expression"), row]
        return np.where((states != MISSING) & (row >= 0), states, np.nan)


def expression_variance(evidence: Evidence) -> dict[str, float]:
    """The variance of each gene's discretised expression, for the genes where it varies."""
    states = evidence.states[evidence.data_types.index("expression")]
    down, up = (states == -1).sum(axis=1), (states == 1).sum(axis=1)
    seen = np.maximum((states != MISSING).sum(axis=1), 1)
    variance = (up + down - (up - down) ** 2 / seen) / states.shape[1]
    return {gene: value for gene, value in zip(evidence.genes, variance, strict=True) if value > 0}


def _details(runs: Runs, status: NDArray[np.str_], null_shifts: Floats) -> dict[str, pd.DataFrame]:
    sides = {run.pathway.name: run for run in (runs.regulators, runs.targets)}
    activities = {name: runs.activities(run) for name, run in sides.items()}
    by_regulators, by_targets = (table.loc[runs.gene] for table in activities.values())
    shift = by_targets - by_regulators
    scores = {
        "status": status,
        "regulator_run": by_regulators,
        "target_run": by_targets,
        "shift": shift,
        "z_score": (shift - null_shifts.mean()) / max(null_shifts.std(), ROUNDING),
    }
    edges = {name: pd.DataFrame(list(run.pathway.interactions)) for name, run in sides.items()}
    return {
        "scores": pd.DataFrame(scores),
        "neighbourhoods": pd.concat(edges).droplevel(1),
        "activities": pd.concat(activities),
        "params": tables_to_params(runs.tables).set_index("data_type"),
    }
