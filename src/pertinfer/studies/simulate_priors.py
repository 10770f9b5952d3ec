"""Regulons and footprints of the simulated data sets, with the faults of real ones.

The directions of the genes' responses are drawn with the data, so the priors are made with them.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pertinfer.errors import writing

COLUMNS = ["source", "target", "weight"]
_REGULATORS = 16  # those that the data lack are made up
_DECOY_TARGETS = 15  # of a made-up regulator
_WRONG_TARGETS = 0.25  # added to a regulon, per true one
_WRONG_SIGNS = 0.1  # share of the true edges
_HEADING = "# Simulated: every name is invented, and some edges are wrong on purpose.\n"


class Priors(NamedTuple):
    regulons: pd.DataFrame
    footprints: pd.DataFrame

    def write(self, folder: Path) -> None:
        for name, table in self._asdict().items():
            with writing(path := folder / f"{name}.tsv"):
                path.write_text(_HEADING + table.to_csv(sep="\t", index=False), "utf-8")


def simulate_priors(
    edges: pd.DataFrame,
    programmes: Mapping[str, Sequence[str]],
    bystanders: Sequence[str],
    seed: int,
) -> Priors:
    """Make regulons and footprints from the true edges, with wrong ones added.

    edges: the true regulation, with the `COLUMNS`.
    programmes: for each footprint, the regulators whose targets it has.
    """
    rng = np.random.default_rng([seed, 1])

    def unrelated(source: str, size: int) -> pd.DataFrame:
        targets = rng.choice(bystanders, min(size, len(bystanders)), replace=False)
        signs = rng.choice([-1, 1], len(targets))
        return pd.DataFrame({"source": source, "target": targets, "weight": signs})

    def with_errors(true: pd.DataFrame, decoys: Sequence[str]) -> pd.DataFrame:
        flips = np.where(rng.random(len(true)) < _WRONG_SIGNS, -1, 1)
        sizes = {name: round(_WRONG_TARGETS * len(rows)) for name, rows in true.groupby("source")}
        sizes |= dict.fromkeys(decoys, _DECOY_TARGETS)
        wrong = [unrelated(str(name), size) for name, size in sizes.items() if size]
        table = pd.concat([true.assign(weight=true["weight"] * flips), *wrong])
        return table.sort_values(COLUMNS, ignore_index=True)

    decoys = [f"simDECOY{n + 1}" for n in range(_REGULATORS - edges["source"].nunique())]
    joined = pd.concat(
        edges[edges["source"].isin(sources)].assign(source=name)
        for name, sources in programmes.items()
    )
    regulons, footprints = with_errors(edges, decoys), with_errors(joined, ["sim_decoy"])
    footprints["weight"] = (footprints["weight"] * rng.uniform(0.5, 3, len(footprints))).round(2)
    return Priors(regulons, footprints)
