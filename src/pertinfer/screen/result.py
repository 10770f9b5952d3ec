"""What a user holds of a screen's analysis: its tables, and the ways to keep them."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from typing import Annotated, Any

import numpy as np
import pandas as pd

from pertinfer.data.annotations import Annotations
from pertinfer.errors import counted
from pertinfer.results.interface import BaseResult, Explanation, Question, find_name, find_sample
from pertinfer.results.parts import Parquet, Table
from pertinfer.results.record import Facts, Run
from pertinfer.screen.calibration import share_below_level
from pertinfer.screen.design import parts_of
from pertinfer.screen.discoveries import Q_LEVEL


@dataclass(frozen=True, repr=False, eq=False)
class Result(BaseResult):
    """What a screen shows; docs/screen_results.md explains the columns.

    Attributes
    ----------
    effects
        A row per target `gene` and `e_gene`: the log2 fold change, its error and its test, and
        the shrunken change with its false sign rate.
    cells
        A row per cell and target: the `probability` that it responded, and its `strength`.
    targets, guides
        A row for each, with a `verdict` or a `flag` in words.
    doubles
        A row per double whose singles are present: how far it departs from their sum.
    activities
        A row per target and regulator or pathway, if priors were given.
    programme_targets, programme_genes
        The sets of genes that several targets move together: a row per programme and target, and
        per programme and gene.
    pairs
        If pairs were listed, a row for each: its effect, its test, and its detectable change.
    condition_effects, interactions
        If a condition was named, the effects in each, and their differences.
    guide_effects
        On request, the effects of each guide.
    states, abundance
        If states or a library were given, each target's shares of the states, and its cells
        against the number that the library leads one to expect.
    quality
        A row per cell: its measures of quality, and whether it `is_broken` and so left out.
    calibration
        What the control guides give when they are tested like targets.
    control_strengths
        Targets by some unperturbed cells: the strengths that those would be given.
    contrast
        `controls`, or `others` for the cells without the target.
    side
        `both`, or the one direction in which pairs were tested.
    confounders
        By sample, whatever was held fixed; None if nothing was.
    """

    METHOD = "screen"

    effects: Annotated[pd.DataFrame, Parquet(["gene", "e_gene"])]
    cells: Annotated[pd.DataFrame, Table(text=["sample", "gene", "guide"])]
    targets: Annotated[pd.DataFrame, Table(["gene"], ["group", "verdict"])]
    guides: Annotated[pd.DataFrame, Table(text=["gene", "guide", "flag"])]
    doubles: Annotated[
        pd.DataFrame, Table(text=["gene", "first", "second", "verdict"], if_any=True)
    ]
    activities: Annotated[pd.DataFrame, Table(text=["gene", "kind", "name"], if_any=True)]
    programme_targets: Annotated[pd.DataFrame, Table(text=["gene"], if_any=True)]
    programme_genes: Annotated[pd.DataFrame, Table(text=["e_gene"], if_any=True)]
    pairs: Annotated[
        pd.DataFrame | None, Table(text=["gene", "e_gene", "verdict"], dtypes={"cells": "Int64"})
    ]
    condition_effects: Annotated[pd.DataFrame | None, Parquet(["gene", "e_gene", "condition"])]
    interactions: Annotated[
        pd.DataFrame | None, Parquet(["gene", "e_gene", "condition", "reference"])
    ]
    guide_effects: Annotated[pd.DataFrame | None, Parquet(["gene", "e_gene", "guide"])]
    states: Annotated[pd.DataFrame | None, Table(text=["gene", "state"])]
    abundance: Annotated[pd.DataFrame | None, Table(text=["gene", "verdict"])]
    quality: Annotated[pd.DataFrame | None, Table(text=["sample"])]
    calibration: Annotated[pd.DataFrame, Table()]
    control_strengths: Annotated[pd.DataFrame, Table(["gene"])]
    contrast: str
    side: str
    run: Run

    def annotations(self) -> Annotations:
        likeliest = self.cells.sort_values("probability", kind="stable").drop_duplicates(
            "sample", keep="last"
        )
        return Annotations(
            {}, {"response": likeliest.set_index("sample")[["gene", "probability", "strength"]]}
        )

    def explain(self, name: str | None = None, sample: str | None = None) -> pd.DataFrame:
        """Name a target's changed genes, or a cell's responses.

        Parameters
        ----------
        name
            A target.
        sample
            A cell. With a target too, only its response to that one is given.

        Returns
        -------
        For a target its changed rows of `effects`, the clearest first; for a cell its `cells`.

        Examples
        --------
        >>> from pertinfer.screen import fit
        >>> "log2_fold_change" in fit(screen).explain("simTF1")
        True
        """
        return self.explanation(Question(name, sample)).table

    def explanation(self, question: Question) -> Explanation:
        if question.sample is None:
            target = find_name(question.name, self.targets.index, "target")
            rows = self.effects[self.effects["gene"] == target]
            rows = rows[rows["q_value"] < Q_LEVEL].sort_values("p_value", kind="stable")
            return Explanation.of(f"{target}: {self.targets.loc[target, 'verdict']}", rows)
        cell = find_sample(question.sample, self.run.samples.samples.index)
        rows = self.cells[self.cells["sample"].astype(str) == cell]
        heading = f"{cell} carries {counted(len(rows), 'analysed target')}."
        if question.name is not None:
            rows = rows[rows["gene"] == find_name(question.name, self.targets.index, "target")]
        return Explanation.of(heading, rows.sort_values("probability", ascending=False))

    @classmethod
    def assembled(cls, read: Callable[[str], Any], record: Facts) -> dict[str, Any]:
        return {"contrast": record["contrast"], "side": record["side"]}

    def facts(self) -> dict[str, Any]:
        is_single = np.array([len(parts_of(name)) == 1 for name in self.targets.index], bool)
        responds = self.targets["share_responding"] > 0
        return {
            "contrast": self.contrast,
            "side": self.side,
            "targets": int(is_single.sum()),
            "combinations": int((~is_single).sum()),
            "targets_with_responses": int(responds[is_single].sum()),
            "control_p_values_below_0.05": share_below_level(self.calibration),
        }

    def describe(self) -> str:
        facts = self.facts()
        targets = counted(facts["targets"], "target")
        if self.pairs is not None:
            changed, tested = (self.pairs["q_value"] < Q_LEVEL).sum(), self.pairs["p_value"].count()
            return (
                f"Screen of {targets}, with {changed:,} of {counted(int(tested), 'pair')} changed"
            )
        further = f", and {counted(facts['combinations'], 'combination')}" * bool(
            facts["combinations"]
        )
        responding = f"{facts['targets_with_responses']:,} with responding cells"
        return f"Screen of {targets}, {responding}{further}"


def load(folder: str | PathLike[str]) -> Result:
    """Read what `Result.save`, `pertinfer screen` or the workflow wrote.

    Parameters
    ----------
    folder
        The folder with `run.json`.

    Returns
    -------
    The result, ready to annotate and plot.

    Examples
    --------
    >>> from pertinfer.screen import fit, load
    >>> fit(screen).save("screened")
    >>> load("screened").contrast
    'controls'
    """
    return Result.read(folder)
