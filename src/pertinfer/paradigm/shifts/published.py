"""SHIFT as published (Ng et al., 2012): a run of PARADIGM on either side of a gene.

One run has the gene and its regulators, and the other the gene and its targets. In tumour i,

    shift_i = IPA_i(gene | its targets' data) − IPA_i(gene | its regulators' data).

The shifts of mutants and wild types are compared by their m-separation, a t statistic. It has two
null distributions: that of shuffled labels, and that of background models, in which random genes
lend their data to the same two graphs.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pertinfer.data.blocks import Floats
from pertinfer.data.inputs import Source
from pertinfer.data.p_genes import PGene
from pertinfer.data.pathway import Pathway
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.shifts.calls import PUBLISHED
from pertinfer.paradigm.shifts.groups import reversed_members
from pertinfer.paradigm.shifts.neighbourhood import (
    Neighbourhood,
    find_neighbourhood,
    merge_pathways,
)
from pertinfer.paradigm.shifts.runs import background_shifts, draw_backgrounds, prepare_runs
from pertinfer.paradigm.shifts.separation import Shifts
from pertinfer.paradigm.tables import given_tables, tables_to_params
from pertinfer.preprocess.discretise import MISSING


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

    def shifts(
        self, p_gene: PGene, neighbourhood: Neighbourhood, models: int, rng: np.random.Generator, /
    ) -> Shifts:
        gene, evidence = neighbourhood.gene, self._evidence
        runs = prepare_runs(neighbourhood, evidence, self._tables)
        nearby = neighbourhood.candidates | {*p_gene.genes, *runs.evidence.genes}
        others = sorted(self._variance.keys() - nearby)
        substitutes = draw_backgrounds(runs, evidence, others, models, rng)
        sides = {run.pathway.name: run for run in (runs.regulators, runs.targets)}
        activities = {name: runs.activities(run) for name, run in sides.items()}
        by_regulators, by_targets = (table.loc[gene].to_numpy() for table in activities.values())
        edges = {name: pd.DataFrame(list(run.pathway.interactions)) for name, run in sides.items()}
        # The authors' regulator run also sees the gene's own data.
        with_own = evidence.states[:, evidence.rows(runs.evidence.genes)]
        return Shifts(
            by_regulators,
            by_targets,
            by_targets - by_regulators,
            lambda chosen: background_shifts(runs, evidence, substitutes[chosen], self._threads),
            facts={
                "regulators": len(neighbourhood.regulators.proteins) - 1,
                "targets": len(neighbourhood.targets.proteins) - 1,
                "measured": neighbourhood.measured,
                "reversed_members": reversed_members(neighbourhood.signs),
            },
            tables={
                "neighbourhoods": pd.concat(edges).droplevel(1).replace({gene: p_gene.name}),
                "activities": pd.concat(activities).rename({gene: p_gene.name}, level="entity"),
                "params": tables_to_params(runs.tables).set_index("data_type"),
            },
            published=by_targets - runs.focus_activity(runs.regulators, with_own),
        )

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
