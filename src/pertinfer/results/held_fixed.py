"""`held_fixed.tsv`: the confounders that a result allowed for, per sample."""

from pathlib import Path

import pandas as pd

from pertinfer.results.tables import read_table, write_table

HELD_FIXED = "held_fixed.tsv"


def write_held_fixed(table: pd.DataFrame, path: Path) -> list[str]:
    """Return the columns of groups, which must be read again as text."""
    write_table(table.rename_axis(index="sample"), path)
    return [str(name) for name, cells in table.items() if cells.dtype.kind != "f"]


def read_held_fixed(path: Path, groups: list[str]) -> pd.DataFrame:
    table = read_table(path, ["sample"], groups)
    table = table.astype({name: object if name in groups else float for name in table})
    return table.mask(table == "")
