"""What a run from the original program's files leaves: that program's formats, and plain tables."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd

from pertinfer.data.annotations import Annotations
from pertinfer.errors import InputError, counted
from pertinfer.results.interface import BaseResult, Explanation, Question
from pertinfer.results.parts import Table, Text
from pertinfer.results.record import Facts, Run


@dataclass(frozen=True, repr=False, eq=False)
class Result(BaseResult):
    METHOD = "original"

    ipa: Annotated[pd.DataFrame, Table(["entity"], dtype=float)]
    samples: Annotated[pd.DataFrame, Table(["sample"])]
    coverage: Annotated[pd.DataFrame, Table(text=["pathway", "protein", "symbol"])]
    output: Annotated[str, Text("txt")]
    params: Annotated[str, Text("txt")]
    params_shared: Annotated[str, Text("txt")]
    convergence: Facts  # how inference and EM went
    run: Run

    @classmethod
    def assembled(cls, read: Callable[[str], Any], record: Facts) -> dict[str, Any]:
        return {"convergence": record}

    def facts(self) -> dict[str, Any]:
        return dict(self.convergence)

    def describe(self) -> str:
        return f"{len(self.ipa):,} entities in {counted(self.ipa.shape[1], 'sample')}"

    def annotations(self) -> Annotations:
        return Annotations({"ipa": self.ipa.T}, {"ipa": self.ipa.T})

    def explanation(self, question: Question) -> Explanation:
        raise InputError(
            "The original program's formats keep no model to explain with. "
            "Run `pertinfer paradigm` on the same files, and explain its results."
        )
