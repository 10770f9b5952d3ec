"""The samples, donors, channels and lanes of a screen's cells, which are held fixed."""

import logging

import numpy as np
import pandas as pd

from pertinfer.data.cohort import CONTROL
from pertinfer.io.tables.columns import find_column
from pertinfer.io.tables.meanings import groups_of
from pertinfer.preprocess.relatives import Codes

_COLUMNS = ("donor", "donor_id", "sample", "sample_id", "channel", "lane", "orig.ident")
RESTATED = 0.9  # groups that explain this share of the labels' variation only restate them


def cell_groups(table: pd.DataFrame, labels: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns that divide the cells beyond `batch`, but for the arms of an arrayed screen."""
    found = (find_column(table, (name,)) for name in _COLUMNS)
    columns = [groups_of(column) for column in found if column is not None]
    if not columns:
        return {}
    targets = first_labels(labels, table.index)
    compared = targets.notna().to_numpy()
    kinds = [pd.factorize(kind[compared])[0] for kind in (targets, targets == CONTROL)]
    held, groups = {}, crossed(table.reindex(columns=["batch"]))
    for column in columns:
        finer = crossed(pd.DataFrame({"so far": groups, "next": column.to_numpy()}))
        if not groups.max() < finer.max() < len(table) / 2:
            continue
        if any(restates(finer[compared], kind) for kind in kinds):
            logging.getLogger(__name__).warning(
                "The column %r is not held fixed: it sets the targets apart from the cells that "
                "they are compared with, as the arms of an arrayed screen do. Whatever else "
                "differs between its groups counts as an effect.",
                column.name,
            )
        else:
            held[str(column.name)], groups = column, finer
    return held


def first_labels(labels: pd.DataFrame, cells: pd.Index) -> pd.Series:
    """Each cell's first label. Without controls, the unlabelled cells stand in for them."""
    first = labels.drop_duplicates("sample").set_index("sample")["gene"].astype(object)
    first = first.reindex(cells)
    return first if (first == CONTROL).any() else first.fillna(CONTROL)


def crossed(columns: pd.DataFrame) -> Codes:
    """A code per combination of values. Missing values are a group too."""
    codes = np.zeros(len(columns), np.intp)
    for _, column in columns.items():
        own, values = pd.factorize(column, sort=True, use_na_sentinel=False)
        codes = pd.factorize(codes * len(values) + own, sort=True)[0]
    return codes


def restates(groups: Codes, kinds: Codes) -> bool:
    """Whether the groups all but determine the kinds, by the share of unlike pairs within them."""

    def unlike(codes: Codes) -> float:
        sizes = pd.DataFrame({"group": codes, "kind": kinds}).value_counts()
        totals = sizes.groupby("group").transform("sum")
        return float((sizes * (totals - sizes) / (totals - 1).clip(lower=1)).sum())

    return unlike(groups) < (1 - RESTATED) * unlike(np.zeros_like(groups))
