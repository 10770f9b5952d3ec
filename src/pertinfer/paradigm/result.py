"""PARADIGM's activities with the record of their run, and their folder."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
import pandas as pd

from pertinfer.activity.associations import specific_counts
from pertinfer.activity.result import ASSOCIATIONS
from pertinfer.data.annotations import Annotations
from pertinfer.errors import counted
from pertinfer.io.pathways import coverage
from pertinfer.paradigm.activities import Activities, ParadigmModel
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.explanation import NEAREST, explain
from pertinfer.paradigm.significance import Significance
from pertinfer.results.interface import BaseResult, Explanation, Question
from pertinfer.results.parts import Part, Stored, Table
from pertinfer.results.record import Facts, Run

if TYPE_CHECKING:
    from anndata import AnnData

_MEASURES = ("score", "mean_ipa", "q_value")
_BY_ENTITY, _BY_SAMPLE = ["pathway", "entity"], ["pathway", "sample"]
OF_NULLS = ("p_within", "p_any", "q_values", "entities")  # the tables of `significance`


@dataclass(frozen=True, repr=False, eq=False)
class Fitted(Activities, BaseResult):
    """A fit or a prediction."""

    METHOD = "paradigm"
    FURTHER: ClassVar[dict[str, Part]] = {
        **dict.fromkeys(OF_NULLS, Table(_BY_ENTITY)),
        "unconverged": Table(_BY_SAMPLE),
        "params": Table(),
        "coverage": Table(),
    }

    ipa: Annotated[pd.DataFrame, Table(_BY_ENTITY, dtype=np.float32)]
    pathways: Annotated[pd.DataFrame, Table(["pathway"], ["title"])]
    pathway_by_sample: Annotated[pd.DataFrame, Table(_BY_SAMPLE)]
    log_likelihood: Annotated[pd.DataFrame, Table(["pathway"], dtype=float)]
    evidence: Annotated[pd.DataFrame, Table()]
    trace: Annotated[pd.DataFrame, Table()]
    model: Annotated[ParadigmModel, Stored(ParadigmModel)]
    states: Annotated[Evidence, Stored(Evidence)]
    run: Run
    associations: Annotated[pd.DataFrame | None, ASSOCIATIONS] = None

    @property
    def collection(self) -> str:
        return self.run.settings.get("collection", "pathways")

    @property
    def is_tested(self) -> bool:
        """Without null samples no pathway can be called changed."""
        return bool(self.pathway_by_sample["q_value"].notna().any())

    def describe(self) -> str:
        size = f"{counted(len(self.pathways), 'pathway')} in {counted(self.ipa.shape[1], 'sample')}"
        parts = size, f"{len(self.ipa):,} entities", specific_counts(self.associations)
        return f"PARADIGM result: {'; '.join(filter(None, parts))}"

    def contents(self) -> dict[str, Any]:
        converged = self.converged.rename_axis(columns="sample").stack()
        measured = compress(self.states.genes, self.states.has("expression"))
        return {
            **{name: getattr(self.significance, name, None) for name in OF_NULLS},
            "unconverged": pd.DataFrame(index=converged.index[~converged]),
            "coverage": coverage(self.model.pathways, list(measured)),
        }

    @classmethod
    def assembled(cls, read: Callable[[str], Any], record: Facts) -> dict[str, Any]:
        ipa, by_sample = read("ipa"), read("pathway_by_sample")
        names = ipa.index.unique("pathway")
        converged = ~by_sample.index.isin(read("unconverged").index)
        significance = None
        if read("p_any") is not None:
            significance = Significance(
                **{name: read(name) for name in OF_NULLS},
                unconverged=read("pathways")["unconverged_nulls"][names],
            )
        return {
            "significance": significance,
            "converged": pd.DataFrame(converged.reshape(len(names), -1), names, ipa.columns),
            "em_converged": record["converged"],
            "em_constrained": tuple(record["constrained_tables"]),
        }

    def explanation(self, question: Question) -> Explanation:
        return _explanation(self, question)

    @classmethod
    def explain_folder(cls, folder: Path, question: Question) -> Explanation:
        """The model and the states are enough, so the large tables are not read."""
        return _explanation(folder, question)

    def explain(self, name: str, sample: str, pathway: str | None = None) -> pd.DataFrame:
        """Show which observations moved one patient's IPA of one entity, as `explain` does."""
        return self.explanation(Question(name, sample, pathway)).table

    def annotations(self, key: str | None = None) -> Annotations:
        key = key or self.collection
        matrices = {
            f"{key}_{measure}": self.pathway_by_sample[measure].astype(float).unstack("pathway")
            for measure in _MEASURES
        }
        return Annotations(matrices, {key: matrices[f"{key}_score"]})

    def annotate(self, adata: "AnnData", *, prefix: str = "", key: str = "paradigm") -> None:
        """Write each pathway's results per sample into an AnnData.

        It gains `<key>_score`, `<key>_mean_ipa` and `<key>_q_value` in `obsm`, and each
        pathway's score in `obs`, as `<key>:<pathway>`.

        Parameters
        ----------
        adata
            Its rows are matched by name. Those without a result, such as normals, get NaN.
        prefix, key
            Together they start every new name.

        Examples
        --------
        >>> paradigm.fit(pathways, tumours, nulls=0).annotate(tumours)
        >>> "paradigm:sim_damage" in tumours.obs
        True
        """
        self.annotations(key).add_to(adata, prefix)


def _explanation(fitted: Activities | Path, question: Question) -> Explanation:
    entity, sample, pathway, nearest, _, threads = question
    table = explain(fitted, sample, entity, pathway, nearest=nearest or NEAREST, threads=threads)
    if table.empty:
        text = f"No observation of {sample} is connected to {entity}, so its IPA is 0."
        return Explanation.of(text, table)
    sections = []
    for (name, found), rows in table.groupby(_BY_ENTITY, sort=False):
        note = "" if rows["converged"].all() else "; belief propagation did not always converge"
        heading = f"{found} in {name}: IPA {rows['ipa'].iat[0]:+.3f}{note}."
        sections.append((heading, rows.drop(columns=[*_BY_ENTITY, "ipa", "converged"])))
    return Explanation(table, sections)
