"""What PARADIGM-SHIFT returns, and its folder."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import pandas as pd

from pertinfer.data.annotations import Annotations
from pertinfer.data.genotypes import MUTANT, WILD_TYPE
from pertinfer.errors import InputError
from pertinfer.results.interface import BaseResult, Explanation, Question, find_name, find_sample
from pertinfer.results.parts import Table
from pertinfer.results.record import Facts, Run

if TYPE_CHECKING:
    from anndata import AnnData

_WORDS = ["call", "reason", "hotspot", "reversed_members"]
_COUNTS = {"regulators": "Int64", "targets": "Int64"}  # they are missing for a gene without a score


@dataclass(frozen=True, repr=False, eq=False)
class ShiftTables:
    """The first index level of every table is the focus gene; docs/shift.md lists the columns."""

    # A row per gene, scored or not.
    shift: Annotated[pd.DataFrame, Table(["gene"], _WORDS, dtypes=_COUNTS)]
    # A row per scored gene and sample, background model, or edge of either run.
    scores: Annotated[pd.DataFrame, Table(["gene", "sample"])]
    background: Annotated[pd.DataFrame, Table(["gene", "model"], dtypes={"model": int})]
    neighbourhoods: Annotated[pd.DataFrame, Table(["gene", "run"], ["source", "target", "symbol"])]
    # The IPAs of each run's entities by samples, and each gene's observation tables.
    activities: Annotated[pd.DataFrame, Table(["gene", "run", "entity"])]
    params: Annotated[pd.DataFrame, Table(["gene", "data_type"])]
    held_fixed: list[str]
    repeated_samples: int  # of a patient who has another
    method: str  # `PUBLISHED` or `REGULONS`


# The columns that are written even if no gene could be scored.
COLUMNS = {
    "shift": [
        *("m_separation", "p_value", "q_value", "call", "background_z", "background_p"),
        *("by_regulators", "by_targets", "by_own_expression", "published_m_separation"),
        *("mutants", "wild_types", "regulators", "targets", "targets_p", "regulator_weight"),
        *("truncating_share", "hotspot", "hotspot_share", "measured", "reversed_members", "reason"),
    ],
    "scores": ["status", "regulator_run", "target_run", "shift", "z_score"],
    "background": ["m_separation"],
    "neighbourhoods": ["source", "target", "symbol"],
    "activities": [],
    "params": ["hidden", "observed", "probability"],
}


@dataclass(frozen=True, repr=False, eq=False)
class ShiftResult(ShiftTables, BaseResult):
    """Calls of loss or gain of function; docs/shift.md lists the tables' columns.

    Attributes
    ----------
    shift
        A row per gene, with its `call`, or the `reason` why it has none.
    scores
        A row per scored gene and sample.
    background, neighbourhoods, activities, params
        Each scored gene's background models, edges, activities and observation tables.
    held_fixed
        The confounders in which mutants and wild types were made alike.
    confounders
        By sample, whatever was held fixed; None if nothing was.
    method
        `regulons` if those were given, or else `paradigm`, the published method.
    """

    METHOD = "shift"

    run: Run

    @property
    def collection(self) -> str:
        return self.run.settings.get("collection", "pathways")

    def annotate(self, adata: "AnnData", *, prefix: str = "", key: str = "shift") -> None:
        """Write each sample's shifts into `adata.obsm[key]`, and into `obs` as `<key>:<gene>`.

        Parameters
        ----------
        adata
            Its rows are matched by name. Those without a result get NaN.
        prefix, key
            Together they start every new name.

        Examples
        --------
        >>> result = paradigm.shift(pathways, tumours, mutations=maf, backgrounds=20)
        >>> result.annotate(tumours)
        >>> "shift:simGUARD" in tumours.obs
        True
        """
        if self.scores.empty:
            raise InputError("No gene could be scored, so there is nothing to write.")
        self.annotations(key).add_to(adata, prefix)

    def annotations(self, key: str = "shift") -> Annotations:
        shifts = {key: self.scores["shift"].unstack("gene")}
        return Annotations(shifts, shifts)

    def explain(self, name: str, sample: str | None = None) -> pd.DataFrame:
        """Name the regulators and targets behind a gene's shift.

        Parameters
        ----------
        name
            A gene of the result.
        sample
            One of its samples. Without one, the mutants' mean stands in for it.

        Returns
        -------
        A row per `run` and `entity`: its `activity`, the mean of the `wild_types`, and their
        `difference`, the largest first.

        Examples
        --------
        >>> result = paradigm.shift(pathways, counts, mutations=maf, backgrounds=20)
        >>> "difference" in result.explain("simGUARD")
        True
        """
        return self.explanation(Question(name, sample)).table

    def explanation(self, question: Question) -> Explanation:
        gene = find_name(question.name, self.shift.index, "gene")
        if pd.isna((row := self.shift.loc[gene])["p_value"]):
            raise InputError(f"{gene} could not be scored: {row['reason']}. Choose another gene.")
        scores = self.scores.loc[gene].rename(index=str)
        values = self.activities.loc[gene].rename(columns=str)[scores.index]
        chosen, whose = scores.index[scores["status"] == MUTANT], "its mutants"
        if question.sample is not None:
            whose = find_sample(question.sample, scores.index)
            chosen = pd.Index([whose])
        own = values[chosen].mean(axis=1)
        wild = values.loc[:, scores["status"] == WILD_TYPE].mean(axis=1)
        table = pd.DataFrame({"activity": own, "wild_types": wild, "difference": own - wild})
        table = table.sort_values("difference", key=abs, ascending=False, kind="stable")
        shift = scores.loc[chosen, "shift"].mean()
        heading = f"{gene} in {whose}: shift {shift:+.3f}. The gene's call is {row['call']!r}."
        return Explanation.of(heading, table.reset_index())

    @classmethod
    def assembled(cls, read: Callable[[str], Any], record: Facts) -> dict[str, Any]:
        return {name: record[name] for name in ("held_fixed", "repeated_samples", "method")}

    def facts(self) -> dict[str, Any]:
        scored = int(self.shift["p_value"].notna().sum())
        return {
            "method": self.method,
            "scored": scored,
            "not_scored": len(self.shift) - scored,
            "held_fixed": self.held_fixed,
            "repeated_samples": self.repeated_samples,
        }

    def describe(self) -> str:
        calls = self.shift["call"]
        return (
            f"SHIFT result: {self.facts()['scored']:,} of {len(calls):,} genes scored, "
            f"{(calls == 'loss').sum()} as loss and {(calls == 'gain').sum()} as gain"
        )
