"""Expression with its results, as a plain AnnData file for other tools."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pertinfer.data.annotations import storable_names
from pertinfer.data.cohort import Cohort
from pertinfer.results.h5ad import encode_frame, names_frame, write_parts


def write_annotated(
    cohort: Cohort,
    expression: pd.DataFrame,
    obs: pd.DataFrame,
    obsm: Mapping[str, pd.DataFrame],
    path: Path,
    facts: Mapping[str, Any],
) -> None:
    """`expression` is genes by samples; the other tables have a row per sample, in any order.

    `facts` go to `uns["pertinfer"]`.
    """
    samples = expression.columns
    parts = {
        "X": expression.to_numpy(np.float32).T,
        "obs": _storable(obs, samples),
        "var": names_frame(expression.index),
        "obsm": {name: _storable(table, samples) for name, table in obsm.items()},
    }
    own = {
        name: encode_frame(fact)[0] if isinstance(fact, pd.DataFrame) else fact
        for name, fact in facts.items()
    }
    own["simulated"] = cohort.simulated
    write_parts(path, parts, "results", {"name": cohort.name}, own)


def _storable(table: pd.DataFrame, samples: pd.Index) -> pd.DataFrame:
    return encode_frame(storable_names(table.reindex(samples)))[0]
