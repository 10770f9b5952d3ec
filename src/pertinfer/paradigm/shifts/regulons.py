"""SHIFT on regulators' activities: what a gene's targets show, less what its regulators predict.

Let T be the weighted sum of the activities of the regulators downstream of the gene, itself
included, and R that of the regulators upstream. Both are standardised over the tumours. In tumour
i,

    shift_i = T_i − b R_i,   with b = max(corr(T, R), 0).

The shifts of mutants and wild types are compared by their m-separation, a t statistic. It has two
null distributions: that of shuffled labels, and that of the same weights on random regulators.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.activity.factors import LEAST_TARGETS, Factors
from pertinfer.activity.scores import Scores
from pertinfer.data.blocks import Floats
from pertinfer.data.p_genes import PGene
from pertinfer.data.pathway import signed_symbol
from pertinfer.paradigm.shifts.calls import REGULONS
from pertinfer.paradigm.shifts.groups import NOTHING, joined, member_signs, reversed_members
from pertinfer.paradigm.shifts.neighbourhood import UnscorableError
from pertinfer.paradigm.shifts.separation import Shifts
from pertinfer.paradigm.shifts.signalling import Signalling
from pertinfer.stats.scaling import standardised

LEAST_OTHERS = 10  # regulators, to draw the background from
_AS_BY_CHANCE = 0.5  # the `support` of a regulon whose targets vary together as unrelated genes do


class Reporters(NamedTuple):
    """Signed weights by regulator. One that is on both sides counts as below."""

    below: pd.Series
    above: pd.Series
    measured: float  # the share of the weight below that lies on regulators with an activity
    signs: dict[str, int]  # of a group's members


class RegulonShifts:
    """Activities count by their targets alone, since a mutation may change a gene's own mRNA."""

    name = REGULONS

    def __init__(
        self,
        factors: Factors,
        scores: Scores,
        regulons: pd.DataFrame,
        signalling: pd.DataFrame,
        expression: pd.DataFrame,
    ) -> None:
        self.samples = scores.samples
        self._factors, self._scores = factors, scores
        self._network, self._names = Signalling(signalling), pd.Index(factors.names)
        self._expression = expression
        self._sizes = pd.Series(np.diff(factors.starts), factors.names)
        listed = regulons.loc[regulons["source"] != regulons["target"], "source"].value_counts()
        self._listed = listed[listed >= LEAST_TARGETS]
        self._incoherent = self._names[factors.support > _AS_BY_CHANCE]

    def neighbours(self, p_gene: PGene) -> Reporters:
        genes, walk = p_gene.genes, self._network.reporters
        effects = {gene: self._below(gene, self._sizes) for gene in genes}
        signs = member_signs(effects)
        if (below := joined(effects, signs)).empty:
            raise UnscorableError(self._why_unreported(genes))
        above = joined({gene: walk(gene, self._sizes, upwards=True) for gene in genes}, signs)
        # The reporters that the gene would have, were every target measured.
        all_below = joined({gene: self._below(gene, self._listed) for gene in genes}, signs).abs()
        measured = all_below.reindex(self._names).sum() / max(all_below.sum(), NOTHING)
        return Reporters(below, above.drop(below.index, errors="ignore"), measured, signs)

    def _below(self, gene: str, sizes: pd.Series) -> pd.Series:
        """The gene's own regulon, unless that is incoherent and there are regulators below it.

        The listed targets of a gene that binds no DNA are second-hand effects, often of unknown
        sign. They do not vary together, so their sum follows whichever of them varies most.
        """
        found = self._network.reporters(gene, sizes)
        if gene in sizes and (found.empty or gene not in self._incoherent):
            return pd.Series({gene: 1.0})
        return found

    def shifts(
        self, p_gene: PGene, reporters: Reporters, models: int, rng: np.random.Generator, /
    ) -> Shifts:
        (below, above, measured, signs), gene = reporters, p_gene.name
        activities = self._activities(p_gene.genes)
        places = self._names.get_indexer([*below.index, *above.index])

        def sides(rows: NDArray[np.intp]) -> list[Floats]:
            """The standardised scores of both sides, for each choice of regulators in `rows`."""
            lower, upper = np.split(rows, [len(below)], axis=-1)
            return [
                standardised(_sums(chosen, side.to_numpy(), activities))
                for chosen, side in ((lower, below), (upper, above))
            ]

        by_targets, by_regulators = (side[0] for side in sides(places[None]))
        # The same weights on other regulators: a subtype moves those too.
        others = np.setdiff1d(np.arange(len(activities)), places)
        if len(others) < LEAST_OTHERS:
            raise UnscorableError(
                f"{len(others)} other regulators to compare with; {LEAST_OTHERS} are needed"
            )
        draws = rng.choice(others, (models, len(places)))
        runs = ["targets"] * len(below) + ["regulators"] * len(above)
        edges = [
            (gene, name, signed_symbol(weight, "t" if name in p_gene.genes else "a"))
            for name, weight in below.items()
        ]
        edges += [(name, gene, signed_symbol(weight, "a")) for name, weight in above.items()]
        return Shifts(
            by_regulators,
            by_targets,
            _unexplained(by_targets, by_regulators),
            lambda chosen: _unexplained(*sides(draws[chosen])),
            facts={
                "regulator_weight": _slope(by_targets, by_regulators).item(),
                "regulators": len(above),
                "targets": len(below),
                "measured": measured,
                "reversed_members": reversed_members(signs),
            },
            tables={
                "neighbourhoods": pd.DataFrame(edges, runs, ["source", "target", "symbol"]),
                "activities": pd.DataFrame(
                    activities[places], [runs, self._names[places]], self.samples
                ),
            },
        )

    def own_expression(self, gene: str) -> Floats:
        return self._expression.reindex([gene]).to_numpy(float)[0]

    def _activities(self, genes: list[str]) -> Floats:
        """The regulators' standardised activities, without these genes' own transcripts."""
        is_other = ~pd.Index(self._scores.genes).isin(genes)[self._factors.targets]
        factors = self._factors._replace(weights=self._factors.weights * is_other)
        return standardised(factors.of_targets(self._scores).astype(float))

    def _why_unreported(self, genes: list[str]) -> str:
        if self._network.names.empty:
            return "it has no regulon with measured targets, and no signalling network was given"
        if not any(gene in self._network.names for gene in genes):
            return "it has no regulon with measured targets, and is not in the signalling network"
        return "no regulator with measured targets lies within three steps below it"


def _sums(choices: NDArray[np.intp], weights: Floats, activities: Floats) -> Floats:
    """For each row of `choices`, the weighted sum of those regulators' activities."""
    return np.array([weights @ activities[rows] for rows in choices])


def _slope(by_targets: Floats, by_regulators: Floats) -> Floats:
    """The slope b of the standardised scores. A negative one would contradict the network."""
    return np.mean(by_targets * by_regulators, axis=-1, keepdims=True).clip(0)


def _unexplained(by_targets: Floats, by_regulators: Floats) -> Floats:
    """The shift. Regulators count only as far as they predict the targets."""
    return by_targets - _slope(by_targets, by_regulators) * by_regulators
