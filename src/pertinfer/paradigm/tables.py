"""Observation tables: P(observed | hidden), one per data type, shared by all genes."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.inputs import InMemory, Source
from pertinfer.data.types import DATA_TYPES
from pertinfer.errors import InputError, examples
from pertinfer.io.pathways.params import PARAMS_COLUMNS, read_params
from pertinfer.io.tables.matrix import read_matrix
from pertinfer.settings import ParadigmSettings, ShiftSettings

Tables = dict[str, NDArray[np.float64]]  # per data type: hidden × observed

Settings = TypeVar("Settings", ParadigmSettings, ShiftSettings)
_STATES = (-1, 0, 1)
_SOFT_START = np.array([[1 / 2, 1 / 3, 1 / 6], [1 / 4, 1 / 2, 1 / 4], [1 / 6, 1 / 3, 1 / 2]])


def starting_tables(data_types: list[str]) -> Tables:
    """Where EM starts: an observation is a weak hint at its hidden state."""
    return {name: _SOFT_START[:, :: DATA_TYPES[name].sign] for name in data_types}


def tables_to_params(tables: Tables) -> pd.DataFrame:
    """Turn the tables into the long form that `params.tsv` holds."""
    rows = [
        (name, hidden, observed, table[hidden + 1, observed + 1])
        for name, table in tables.items()
        for hidden in _STATES
        for observed in _STATES
    ]
    return pd.DataFrame(rows, columns=PARAMS_COLUMNS)


def with_params_read(settings: Settings) -> Settings:
    """So that a bad file of parameters is refused before the large ones are read."""
    if isinstance(settings.params, Path):
        return replace(settings, params=InMemory("params", read_params(settings.params)))
    return settings


def given_tables(params: Source | None, data_types: list[str]) -> Tables | None:
    if params is None:
        return None
    frame = read_params(params) if isinstance(params, Path) else read_matrix(params)
    return params_to_tables(frame, data_types)


def params_to_tables(params: pd.DataFrame, data_types: list[str]) -> Tables:
    """The tables of the given data types, as they are. States are -1, 0, 1 or 0, 1, 2."""
    if absent := [name for name in PARAMS_COLUMNS if name not in params]:
        raise InputError(f"The parameters lack the column {examples(absent)}. Add it.")
    tables = {}
    for name in data_types:
        rows = params[params["data_type"] == name].sort_values(["hidden", "observed"])
        pairs = rows[["hidden", "observed"]].to_numpy(float)
        if len(rows) != 9 or (pairs - pairs.min() != list(np.ndindex(3, 3))).any():
            raise InputError(
                f"The parameters have {len(rows)} rows for {name}. "
                "Give one for each pair of hidden and observed states -1, 0 and 1."
            )
        table = rows["probability"].to_numpy(float).reshape(3, 3)
        if not ((table >= 0) & (table <= 1)).all() or not table.any(axis=0).all():
            raise InputError(
                f"The parameters for {name} are not probabilities under which every observation "
                "is possible. Give numbers from 0 to 1."
            )
        tables[name] = table
    return tables
