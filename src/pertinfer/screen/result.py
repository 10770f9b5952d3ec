"""What a user holds of a screen's analysis: its tables, and the ways to keep them."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pertinfer.data.annotations import Annotations
from pertinfer.errors import counted, writing
from pertinfer.results.folder import Kind, tables
from pertinfer.results.observed import OBSERVED
from pertinfer.results.record import Recorded, Run, read_kind, read_run, save_results
from pertinfer.results.tables import read_parquet, read_table, write_table

if TYPE_CHECKING:
    from anndata import AnnData

# Each table's index, and its other columns of text.
_TABLES: dict[str, tuple[list[str], list[str]]] = {
    "cells": ([], ["sample", "gene", "guide"]),
    "targets": (["gene"], ["group", "verdict"]),
    "guides": ([], ["gene", "guide", "flag"]),
    "doubles": ([], ["gene", "first", "second", "verdict"]),
    "activities": ([], ["gene", "kind", "name"]),
    "programme_targets": ([], ["gene"]),
    "programme_genes": ([], ["e_gene"]),
    "calibration": ([], []),
    "control_strengths": (["gene"], []),
}
_IF_ANY = ("doubles", "activities", "programme_targets", "programme_genes")
_EFFECTS = "effects.parquet"
SCREEN = Kind("screen", (*tables(*_TABLES), _EFFECTS, *OBSERVED))


@dataclass(frozen=True, repr=False, eq=False)
class Result(Recorded):
    """What a screen shows; docs/screen_results.md explains the columns.

    Attributes
    ----------
    effects
        A row per target `gene` and `e_gene`: the log2 fold change, its error and its test.
    cells
        A row per cell and target: the `probability` that it responded, and its `strength`.
    targets, guides
        A row for each, with a `verdict` or a `flag` in words.
    doubles
        A row per double whose singles are present: how far it departs from their sum.
    activities
        A row per target and regulator or pathway, if priors were given.
    calibration
        How often the control guides' p-values fall below each level.
    control_strengths
        Targets by some unperturbed cells: the strengths that those would be given.
    contrast
        `controls`, or `others` for the cells without the target.
    confounders
        By sample, whatever was held fixed; None if nothing was.
    """

    effects: pd.DataFrame
    cells: pd.DataFrame
    targets: pd.DataFrame
    guides: pd.DataFrame
    doubles: pd.DataFrame
    activities: pd.DataFrame
    programme_targets: pd.DataFrame
    programme_genes: pd.DataFrame
    calibration: pd.DataFrame
    control_strengths: pd.DataFrame
    contrast: str
    run: Run

    def annotations(self) -> Annotations:
        likeliest = self.cells.sort_values("probability", kind="stable").drop_duplicates(
            "sample", keep="last"
        )
        return Annotations(
            {}, {"response": likeliest.set_index("sample")[["gene", "probability", "strength"]]}
        )

    def annotate(self, adata: "AnnData", *, prefix: str = "") -> None:
        """Write each cell's likeliest response into `adata.obs`.

        It gains `response:gene`, `response:probability` and `response:strength`.

        Parameters
        ----------
        adata
            Its rows are matched by name. Cells without a target get NaN.
        prefix
            Put before every new name.

        Examples
        --------
        >>> from pertinfer.screen import fit
        >>> fit(screen).annotate(screen)
        >>> "response:probability" in screen.obs
        True
        """
        self.annotations().add_to(adata, prefix)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the folder that `pertinfer screen` writes.

        Parameters
        ----------
        folder
            Only the unchanged results of an earlier run of this kind are replaced in it.

        Examples
        --------
        >>> from pertinfer.screen import fit
        >>> fit(screen).save("screened")
        """
        save_results(Path(folder), SCREEN, self.run, self.write)

    def write(self, folder: Path) -> dict[str, Any]:
        """Write the tables alone; return what the run's record says of them."""
        for name in _TABLES:
            if len(table := getattr(self, name)) or name not in _IF_ANY:
                write_table(table, folder / f"{name}.tsv")
        with writing(folder / _EFFECTS):
            names = ["gene", "e_gene"]
            self.effects.to_parquet(
                folder / _EFFECTS, index=False, use_dictionary=names, write_statistics=names
            )
        return self.facts()

    def facts(self) -> dict[str, Any]:
        share = self.calibration["share_below"][np.isclose(self.calibration["level"], 0.05)]
        return {
            "contrast": self.contrast,
            "targets": len(self.targets),
            "targets_with_responses": int((self.targets["share_responding"] > 0).sum()),
            "control_p_values_below_0.05": float(share.iloc[0]) if len(share) else None,
        }

    def __repr__(self) -> str:
        facts = self.facts()
        targets = counted(facts["targets"], "target")
        return f"<Screen of {targets}, {facts['targets_with_responses']:,} with responding cells>"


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
    folder = Path(folder)
    record = read_kind(folder, SCREEN)
    found = {
        name: read_table(path, *layout)
        if (path := folder / f"{name}.tsv").exists()
        else pd.DataFrame(columns=layout[1])
        for name, layout in _TABLES.items()
    }
    run = read_run(folder, record, found["cells"]["sample"].unique().tolist())
    effects = read_parquet(folder / _EFFECTS).to_pandas()
    return Result(effects, **found, contrast=record["contrast"], run=run)
