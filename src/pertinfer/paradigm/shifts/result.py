"""What PARADIGM-SHIFT returns, and its folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from pertinfer.data.annotations import Annotations
from pertinfer.errors import InputError
from pertinfer.paradigm.shifts.calls import PUBLISHED
from pertinfer.results.folder import Kind, tables
from pertinfer.results.observed import OBSERVED
from pertinfer.results.record import Recorded, Run, read_run, save_results
from pertinfer.results.tables import read_table, write_table

if TYPE_CHECKING:
    from anndata import AnnData


@dataclass(frozen=True, repr=False, eq=False)
class ShiftTables:
    """The first index level of every table is the focus gene; docs/shift.md lists the columns."""

    shift: pd.DataFrame  # a row per gene, scored or not
    scores: pd.DataFrame  # a row per scored gene and sample
    background: pd.DataFrame  # a row per scored gene and background model
    neighbourhoods: pd.DataFrame  # a row per edge of either run
    activities: pd.DataFrame  # IPAs of each run's entities, by samples
    params: pd.DataFrame  # each gene's observation tables
    held_fixed: list[str]
    repeated_samples: int  # of a patient who has another
    method: str  # `PUBLISHED` or `REGULONS`


# The index of each table, and the columns that are written even if no gene could be scored.
LAYOUT = {
    "shift": (
        ["gene"],
        [
            *("m_separation", "p_value", "q_value", "call", "background_z", "background_p"),
            *("by_regulators", "by_targets", "by_own_expression", "published_m_separation"),
            *("mutants", "wild_types", "regulators", "targets", "targets_p", "regulator_weight"),
            *("truncating_share", "hotspot", "hotspot_share", "reason"),
        ],
    ),
    "scores": (["gene", "sample"], ["status", "regulator_run", "target_run", "shift", "z_score"]),
    "background": (["gene", "model"], ["m_separation"]),
    "neighbourhoods": (["gene", "run"], ["source", "target", "symbol"]),
    "activities": (["gene", "run", "entity"], []),
    "params": (["gene", "data_type"], ["hidden", "observed", "probability"]),
}


SHIFT = Kind("shift", (*tables(*LAYOUT), *OBSERVED))
_TEXT = {"shift": ["call", "reason"], "neighbourhoods": ["source", "target", "symbol"]}


@dataclass(frozen=True, repr=False, eq=False)
class ShiftResult(ShiftTables, Recorded):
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

    run: Run

    @property
    def collection(self) -> str:
        """The name of its pathways as a whole."""
        return self.run.settings.get("collection", "pathways")

    def annotate(self, adata: "AnnData", *, key: str = "shift") -> None:
        """Write each sample's shifts into `adata.obsm[key]`, and into `obs` as `<key>:<gene>`.

        Parameters
        ----------
        adata
            Its rows are matched by name. Those without a result get NaN.
        key
            The start of every new name.

        Examples
        --------
        >>> result = paradigm.shift(pathways, tumours, mutations=maf, backgrounds=20)
        >>> result.annotate(tumours)
        >>> "shift:simGUARD" in tumours.obs
        True
        """
        if self.scores.empty:
            raise InputError("No gene could be scored, so there is nothing to write.")
        shifts = {key: self.scores["shift"].unstack("gene")}
        Annotations(shifts, shifts).add_to(adata)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the folder that `pertinfer shift` writes.

        Parameters
        ----------
        folder
            Only the unchanged results of an earlier SHIFT run are replaced in it.

        Examples
        --------
        >>> paradigm.shift(pathways, counts, mutations=maf, backgrounds=20).save("shifts")
        """
        save_results(Path(folder), SHIFT, self.run, self.write)

    def write(self, folder: Path) -> Mapping[str, Any]:
        """Write the tables alone; return what the run's record says of them."""
        for name in LAYOUT:
            write_table(getattr(self, name), folder / f"{name}.tsv")
        return self.facts()

    def facts(self) -> dict[str, Any]:
        scored = int(self.shift["p_value"].notna().sum())
        return {
            "method": self.method,
            "scored": scored,
            "not_scored": len(self.shift) - scored,
            "held_fixed": self.held_fixed,
            "repeated_samples": self.repeated_samples,
        }

    def summary(self) -> str:
        calls = self.shift["call"]
        return (
            f"{self.facts()['scored']:,} of {len(calls):,} genes scored, "
            f"{(calls == 'loss').sum()} as loss and {(calls == 'gain').sum()} as gain"
        )

    def __repr__(self) -> str:
        return f"<SHIFT result: {self.summary()}>"


def read_shifts(folder: Path, record: Mapping[str, Any]) -> ShiftResult:
    # Folders that name no method have no spectrum either.
    text = _TEXT | {"shift": [*_TEXT["shift"], "hotspot"]} if "method" in record else _TEXT
    read = {
        name: read_table(folder / f"{name}.tsv", index, text.get(name, []))
        for name, (index, _) in LAYOUT.items()
    }
    read["shift"] = read["shift"].astype({"regulators": "Int64", "targets": "Int64"})
    background = read["background"].reset_index().astype({"model": int})
    read["background"] = background.set_index(LAYOUT["background"][0])
    samples = read["scores"].index.unique("sample").tolist()
    return ShiftResult(
        **read,
        held_fixed=record.get("held_fixed", []),
        repeated_samples=record.get("repeated_samples", 0),
        method=record.get("method", PUBLISHED),
        run=read_run(folder, record, samples),
    )
