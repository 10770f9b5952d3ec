"""Activities with the record of their run, and the ways to keep them."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from pertinfer.data.annotations import Annotations
from pertinfer.errors import counted
from pertinfer.paradigm.activities import Activities
from pertinfer.paradigm.folder import write_activities
from pertinfer.results.folder import Kind
from pertinfer.results.record import Facts, Recorded, Run, save_results
from pertinfer.results.tables import write_table

if TYPE_CHECKING:
    from anndata import AnnData

_MEASURES = ("score", "mean_ipa", "q_value")


@dataclass(frozen=True, repr=False, eq=False)
class Fitted(Activities, Recorded):
    run: Run
    kind: Kind  # a fit, or a prediction
    associations: pd.DataFrame | None = None

    @property
    def collection(self) -> str:
        """The name of its pathways as a whole."""
        return self.run.settings.get("collection", "pathways")

    def annotations(self, key: str | None = None) -> Annotations:
        key = key or self.collection
        matrices = {
            f"{key}_{measure}": self.pathway_by_sample[measure].astype(float).unstack("pathway")
            for measure in _MEASURES
        }
        return Annotations(matrices, {key: matrices[f"{key}_score"]})

    def annotate(self, adata: "AnnData", *, key: str = "paradigm") -> None:
        """Write each pathway's results per sample into an AnnData.

        It gains `<key>_score`, `<key>_mean_ipa` and `<key>_q_value` in `obsm`, and each
        pathway's score in `obs`, as `<key>:<pathway>`.

        Parameters
        ----------
        adata
            Its rows are matched by name. Those without a result, such as normals, get NaN.
        key
            The start of every new name.

        Examples
        --------
        >>> paradigm.fit(pathways, tumours, nulls=0).annotate(tumours)
        >>> "paradigm:sim_damage" in tumours.obs
        True
        """
        self.annotations(key).add_to(adata)

    def save(self, folder: str | PathLike[str], *, threads: int = 1) -> None:
        """Write the folder that `pertinfer paradigm` or `pertinfer predict` writes.

        Parameters
        ----------
        folder
            Only the unchanged results of an earlier run of this kind are replaced in it.
        threads
            Those that format the tables.

        Examples
        --------
        >>> paradigm.fit(pathways, counts, nulls=0).save("activities")
        """

        def write(scratch: Path) -> Facts:
            if self.associations is not None:
                write_table(self.associations, scratch / "associations.tsv")
            return write_activities(self, scratch, threads)

        save_results(Path(folder), self.kind, self.run, write)

    def __repr__(self) -> str:
        size = f"{counted(len(self.pathways), 'pathway')} in {counted(self.ipa.shape[1], 'sample')}"
        return f"<PARADIGM result: {size}; {len(self.ipa):,} entities>"
