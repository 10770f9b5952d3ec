"""Each cell's guides, with their targets."""

import pandas as pd

from pertinfer.data.cohort import NOTHING_FOUND, Cohort

GUIDE_COLUMNS = ["sample", "guide", "gene"]


def guide_table(cohort: Cohort) -> pd.DataFrame:
    """A row per cell and guide, in the columns `sample`, `guide` and `gene`.

    `gene` is `control` for a non-targeting guide, also in a cell that has targets. A guide with
    two targets has a row for each. A label whose guide is unknown has a row with an empty `guide`.
    """
    labels = cohort.labels[(cohort.labels["gene"] != NOTHING_FOUND) & (cohort.labels["weight"] > 0)]
    table = labels.assign(guide="")[GUIDE_COLUMNS].drop_duplicates()
    if cohort.guides is not None:
        table = pd.concat([cohort.guides, table[~shares_target(table, cohort.guides)]])
    return table.astype(object).sort_values(GUIDE_COLUMNS, ignore_index=True)


def shares_target(rows: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """Whether, for each row, `others` has the same gene in the same sample."""
    own, theirs = (pd.MultiIndex.from_frame(part[["sample", "gene"]]) for part in (rows, others))
    return pd.Series(own.isin(theirs), rows.index)
