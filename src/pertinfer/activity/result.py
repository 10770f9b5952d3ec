"""What a user holds of a fit of activities: its tables, and the ways to use and keep them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
import pandas as pd

from pertinfer.activity.associations import INDEX, specific_counts
from pertinfer.activity.factors import ENOUGH_COVERAGE, Activities
from pertinfer.activity.model import FOOTPRINTS, REGULATORS, ROW_NAMES, ActivityModel, as_read_by
from pertinfer.activity.reading import new_scores
from pertinfer.activity.scores import Scores
from pertinfer.data.annotations import Annotations
from pertinfer.data.types import CopyNumberKind, DeclaredScale
from pertinfer.errors import InputError, counted, examples
from pertinfer.io.frames import inputs_of
from pertinfer.io.screens.annotations import as_fitted
from pertinfer.preprocess.stages import Stages
from pertinfer.preprocess.transfer import Comparison, as_facts
from pertinfer.results.interface import BaseResult, Explanation, Question, find_name, find_sample
from pertinfer.results.observed import cut_to_genes
from pertinfer.results.parts import Part, Stored, Table
from pertinfer.results.record import Facts, Run
from pertinfer.stats.false_discovery import benjamini_hochberg

if TYPE_CHECKING:
    from pertinfer.data.inputs import TableLike
    from pertinfer.io.frames import Expression

SUPPORT_LEVEL = 0.05  # the cohort supports a regulon below this p-value
ASSOCIATIONS = Table(INDEX, ["type", "reason", "gene", "lesion"])
_ENDINGS = ("", "_errors", "_p_values", "_q_values", "_summary")  # of either kind's tables


@dataclass(frozen=True, repr=False, eq=False)
class Result(BaseResult):
    """Activities in each sample. Positive is more active than in the cohort's average sample.

    Attributes
    ----------
    regulators, footprints
        Regulators or pathways by samples, in standard deviations of the fitted cohort. NaN where
        too few of their genes are measured.
    errors, p_values, q_values
        The same for either kind, as in `result.q_values["regulators"]`: the standard errors, and
        the test against what unrelated genes would give. q-values are within each sample.
    summary
        For either kind, a row per regulator or pathway: its number of `targets`, the share of
        its weight that is measured (`coverage`) and that its own mRNA has (`own_mrna_share`), and
        whether the cohort has `supported` it.
    associations
        A row per lesion, clinical column or outcome and activity; None if none was asked for.
        A lesion's `specific_q_value` is that of the same test beyond the cohort's subtypes.
    held_fixed
        The confounders that the associations held fixed.
    confounders
        By sample, whatever was held fixed; None if nothing was.
    """

    METHOD = "activity"
    FURTHER: ClassVar[dict[str, Part]] = {
        kind + ending: Table([row]) for kind, row in ROW_NAMES.items() for ending in _ENDINGS
    }

    activities: dict[str, Activities]
    scores: Annotated[Scores, Stored(Scores)]
    model: Annotated[ActivityModel, Stored(ActivityModel)]
    run: Run
    associations: Annotated[pd.DataFrame | None, ASSOCIATIONS] = None
    comparisons: Sequence[Comparison] = ()
    held_fixed: Sequence[str] = ()

    @property
    def regulators(self) -> pd.DataFrame:
        return self._values(REGULATORS)

    @property
    def footprints(self) -> pd.DataFrame:
        return self._values(FOOTPRINTS)

    def _values(self, kind: str) -> pd.DataFrame:
        if kind not in self.activities:
            prior = "regulons" if kind == REGULATORS else kind
            raise AttributeError(f"This fit has no {kind}. Give it `{prior}=`.")
        return self.activities[kind].values

    @property
    def errors(self) -> dict[str, pd.DataFrame]:
        return {kind: found.errors for kind, found in self.activities.items()}

    @cached_property
    def p_values(self) -> dict[str, pd.DataFrame]:
        return {kind: found.p_values() for kind, found in self.activities.items()}

    @cached_property
    def q_values(self) -> dict[str, pd.DataFrame]:
        return {
            kind: pd.DataFrame(benjamini_hochberg(p.to_numpy()), *p.axes)
            for kind, p in self.p_values.items()
        }

    @cached_property
    def summary(self) -> dict[str, pd.DataFrame]:
        found, has_data = {}, self.scores.own.any(axis=0) | self.scores.targets.any(axis=0)
        for kind, factors in self.model.factors.items():
            measured = factors.coverage(self.scores)
            coverage = measured.shares.sum(axis=1, dtype=float) / max(has_data.sum(), 1)
            # The fitted cohort's support says nothing of a regulon that is mostly absent here.
            is_absent = (coverage < ENOUGH_COVERAGE) | ~measured.has_value().any(axis=1)
            tests = factors.support, benjamini_hochberg(factors.support)
            p_values, q_values = np.where(is_absent & self.run.is_prediction, np.nan, tests)
            columns = {
                "targets": np.diff(factors.starts),
                "coverage": coverage.round(4),
                "own_mrna_share": factors.own_shares,
                "p_value": p_values,
                "q_value": q_values,
                "supported": p_values < SUPPORT_LEVEL,
            }
            found[kind] = pd.DataFrame(columns, pd.Index(factors.names, name=ROW_NAMES[kind]))
        return found

    def explain(self, name: str, sample: str) -> pd.DataFrame:
        """Name the genes behind one activity.

        Parameters
        ----------
        name
            A regulator or a pathway.
        sample
            One of the result's samples. A TCGA barcode may have any length.

        Returns
        -------
        A row per gene, the largest first: its `role`, its standard `score` in that sample, its
        `weight`, and their product, the `contribution`. These add up to the activity.

        Examples
        --------
        >>> result = activity.fit(counts, regulons=regulons)
        >>> result.explain("simGUARD", counts.columns[0]).columns[0]
        'gene'
        """
        return self.explanation(Question(name, sample)).table

    def explanation(self, question: Question) -> Explanation:
        sample = find_sample(question.sample, self.scores.samples)
        kinds = {
            name: kind for kind, one in reversed(self.model.factors.items()) for name in one.names
        }
        kind = kinds[name := find_name(question.name, kinds, "activity")]
        if np.isnan(self._values(kind).loc[name].iloc[self.scores.samples.index(sample)]):
            raise InputError(
                f"{name!r} has no value in {sample!r}: too few of its genes are measured."
            )
        table = self.model.factors[kind].contributions(as_read_by(kind, self.scores), name, sample)
        return Explanation.of(f"{name}: activity {table['contribution'].sum():+.3f}.", table)

    def predict(
        self,
        expression: "Expression",
        copy_number: "TableLike | None" = None,
        *,
        scale: DeclaredScale | None = None,
        layer: str | None = None,
        copy_number_kind: CopyNumberKind | None = None,
        gene_map: "TableLike | None" = None,
        symbols: "TableLike | None" = None,
        threads: int = 1,
    ) -> "Result":
        """Score new samples, even one, against the fitted cohort.

        Parameters
        ----------
        expression, copy_number, scale, layer, copy_number_kind, gene_map, symbols, threads
            As in `fit`. The scale and the layer are by default those of the fit.

        Returns
        -------
        The new samples' activities.

        Examples
        --------
        >>> activity.fit(counts, regulons=regulons).predict(counts.iloc[:, :1]).regulators.shape[1]
        1
        """
        inputs = inputs_of(
            expression=expression,
            copy_number=copy_number,
            scale=scale,
            layer=layer,
            copy_number_kind=copy_number_kind,
            gene_map=gene_map,
            symbols=symbols,
        )
        return apply_model(self.model, Stages(as_fitted(inputs, self.run.settings), threads))

    def annotations(self) -> Annotations:
        matrices = {kind: found.values.T for kind, found in self.activities.items()}
        footprints = matrices.get(FOOTPRINTS, pd.DataFrame(index=self.scores.samples))
        return Annotations(matrices, {"footprint": footprints})

    def contents(self) -> dict[str, Any]:
        values = {kind: found.values for kind, found in self.activities.items()}
        tables = values, self.errors, self.p_values, self.q_values, self.summary
        return {
            kind + ending: by_kind.get(kind)
            for ending, by_kind in zip(_ENDINGS, tables, strict=True)
            for kind in ROW_NAMES
        }

    @classmethod
    def assembled(cls, read: Callable[[str], Any], record: Facts) -> dict[str, Any]:
        activities = {
            kind: Activities(
                read(kind).astype(np.float32), read(f"{kind}_errors").astype(np.float32)
            )
            for kind in read("model").factors
        }
        return {"activities": activities, "held_fixed": record["held_fixed"]}

    def facts(self) -> dict[str, Any]:
        sizes = {kind: len(found.values) for kind, found in self.activities.items()}
        held = {} if self.associations is None else {"held_fixed": list(self.held_fixed)}
        return {**sizes, "samples": len(self.scores.samples), **held, **as_facts(self.comparisons)}

    def describe(self) -> str:
        sizes = [
            counted(len(found.values), ROW_NAMES[kind]) for kind, found in self.activities.items()
        ]
        samples = counted(len(self.scores.samples), "sample")
        found = f"Activities of {' and '.join(sizes)} in {samples}"
        return "; ".join(filter(None, [found, specific_counts(self.associations)]))


def apply_model(model: ActivityModel, stages: Stages, **recorded: Any) -> Result:
    scores, comparisons, stages = new_scores(model, stages)
    run = Run.of(
        stages.used_inputs, cohort=cut_to_genes(stages.cohort), is_prediction=True, **recorded
    )
    activities = model.measured(model.activities(scores), scores)
    for kind, found in activities.items():
        if len(absent := found.values.index[found.values.isna().all(axis=1)]):
            logging.getLogger(__name__).warning(
                "No value for %s, since too few of the genes are measured: %s.",
                counted(len(absent), ROW_NAMES[kind]),
                examples(absent),
            )
    return Result(activities, scores, model, run, None, comparisons)


def load(folder: str | PathLike[str]) -> Result:
    """Read what `Result.save`, `pertinfer activity` or the workflow wrote.

    Parameters
    ----------
    folder
        The folder with `run.json`.

    Returns
    -------
    The result, ready to explain, predict and annotate.

    Examples
    --------
    >>> activity.fit(counts, regulons=regulons).save("activity")
    >>> activity.load("activity").summary["regulators"].loc["simGUARD", "supported"].item()
    True
    """
    return Result.read(folder)
