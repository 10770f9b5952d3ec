"""Ready-made contrasts: a matrix, or the results of DESeq2, edgeR, limma, Seurat or scanpy."""

import logging
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pertinfer.data.inputs import Source
from pertinfer.data.notes import Note
from pertinfer.errors import InputError, examples
from pertinfer.io.tables.columns import Roles, ignored_columns, is_summary, named_and_unknown
from pertinfer.io.tables.layout import header_key, is_number
from pertinfer.io.tables.matrix import (
    check_names_rows,
    checked_frame,
    open_matrix,
    row_names,
    text_columns,
)
from pertinfer.io.tables.meanings import groups_of, unread_signs
from pertinfer.io.tables.table import MISSING, Table

logger = logging.getLogger(__name__)

_DATA = "expression"
# Headings are as `header_key` gives them. These are scanpy's and presto's for the gene.
_GENES = ("names", "feature")
# These always name a row's contrast. The others do so where they tell a gene's rows apart.
_CONTRASTS = ("contrast", "comparison", "cluster", "clusterid", "coef", "coefficient")
_GROUPS = ("group", "condition", "treatment", "celltype", "perturbation", "timepoint")
_TEST = re.compile(r".*pval(ue)?s?(adj)?|padj.*|fdr|aveexpr|basemean")
_OTHER_STATISTICS = re.compile(
    r"pct(\d|in|out|nz.*)|x?intercept|se|stderr|df|ci[lr]|auc|avgexpr|lfdr|abs.*(fc|foldchange)"
    r"|.*(lfc|log2?fc|foldchange)(se|sd|stderr)"
)
# The signed statistics, the best first. Without a test beside them, `T` and `Z` may be contrasts.
_SIGNED = ("stat", "statistic", "waldstat", "tstat", "t", "scores", "score", "zscore", "z")
_LOGARITHM = re.compile(r"(log(2|10)?|ln)(fc|fold|ratio)|l2fc|^lfc|lfc$")
_RATIO = re.compile(r"fold[\W_]?change|(?<![a-z])(fc|ratio)(?![a-z])", re.IGNORECASE)
_LEAST_GENES = 5  # of a contrast, and among those that repeat, to show a long table
_NEARLY_ALL = 0.9  # if this share of the genes repeats, the rows are contrasts and not probes
_ENOUGH_VALUES = 20  # to tell ratios from logarithms without a heading


def read_contrasts(source: Source, threads: int, notes: list[Note]) -> pd.DataFrame:
    """Read genes by contrasts, as signed values around zero. A gene's name may repeat."""
    table = open_matrix(source, _GENES)
    texts = text_columns(table)
    header, keys = table.columns, list(map(header_key, table.columns))
    named = [
        at
        for at, key in enumerate(keys)
        if key in (*_CONTRASTS, *_GROUPS) and (texts[at] or _holds_codes(table, at))
    ]
    names, unknown = _gene_columns(header, texts, named)
    numeric = [at for at in unknown if not texts[at] and at not in named]
    statistics = _statistics(header, numeric)
    chosen = _value_columns(table, numeric, statistics)
    others = sorted({0, *named, *names, *unknown} - {names[0], *statistics, *chosen})
    as_text = list(dict.fromkeys([*names, *others]))
    cells, values = table.numbers(as_text, chosen, np.float64, threads)
    read = dict(zip(as_text, cells, strict=True))
    genes = row_names([read[at] for at in names])
    # Rows without a value are padding, or genes that were not tested.
    rows = pd.DataFrame({at: read[at] for at in others}, genes)[~np.isnan(values).all(axis=1)]
    keyed = [at for at in named if keys[at] in _CONTRASTS or _share_told_apart(rows[at]) > 0.5]
    if not keyed:
        check_names_rows(table, names[0], genes)
    frame = checked_frame(table, genes, chosen, values).dropna(how="all")
    contrasts = _contrast_names(table, rows[keyed])
    suspects = rows.drop(columns=keyed).rename(columns=dict(enumerate(header)))
    _check_not_long(table, contrasts, [suspects, frame] if len(chosen) > 1 else [suspects])
    frame = as_logarithms(table.path, frame, notes)
    # Some programs give the size of a change, and `up` or `down` beside it.
    if len(chosen) == 1 and not (frame < 0).any(axis=None):
        worded = [rows[at].rename(header[at]) for at in others if texts[at] and at not in keyed]
        if (signs := unread_signs(worded, table.path)) is not None:
            frame, chosen = (
                frame.mul(signs.to_numpy(float), axis=0),
                [*chosen, header.index(str(signs.name))],
            )
    for heading in frame.columns[~(frame < 0).any() & (frame.count() >= _ENOUGH_VALUES)]:
        logger.warning(
            "%s: the column %r has no negative value, but is read as logarithms.", source, heading
        )
    unused = sorted({*others, *statistics} - {*names, *keyed, *chosen})
    if ignored := [header[at] for at in unused if header[at]]:
        logger.warning("%s: ignored, and not read as contrasts: %s.", source, examples(ignored, 12))
    notes.append(ignored_columns(header, Roles([*names, *keyed], chosen), _DATA))
    if not keyed:
        return frame
    sizes = contrasts.value_counts()
    if len(small := sizes.index[sizes < _LEAST_GENES]):
        logger.warning(
            "%s: the contrasts %s have too few genes for an activity. Check their spelling.",
            *(source, examples(small)),
        )
    detail = f"contrasts by the column {examples(header[at] for at in keyed)}"
    notes.append(Note(_DATA, "used", contrasts.nunique(), detail))
    return _side_by_side(frame, contrasts)


def _holds_codes(table: Table, column: int) -> bool:
    """Say whether a column's numbers are those of clusters or doses, and no fold changes."""
    cells = table.text({"cells": column})["cells"]
    return cells.nunique() * _LEAST_GENES <= len(cells) and not cells.str.startswith("-").any()


def _gene_columns(
    header: Sequence[str], texts: Sequence[bool], named: list[int]
) -> tuple[list[int], list[int]]:
    """Return the columns that name the genes, and those that do not describe them."""
    keys = list(map(header_key, header))
    if "gene" not in keys:
        header = ["gene" if key in _GENES else name for key, name in zip(keys, header, strict=True)]
    texts = [is_words and at not in named for at, is_words in enumerate(texts)]
    names, unknown = named_and_unknown(header, texts)
    # Numbers before the genes are row numbers, unless their heading says otherwise.
    is_value = keys[0] in _SIGNED or _LOGARITHM.search(keys[0]) or _RATIO.search(header[0])
    return names, sorted({0, *unknown}) if is_value and 0 not in names else unknown


def _statistics(header: Sequence[str], numeric: list[int]) -> list[int]:
    """Find the columns that describe a test. Beside limma's `F`, `B` and `T` are coefficients."""
    keys = {at: header_key(header[at]) for at in numeric}
    is_tested = any(map(_TEST.fullmatch, keys.values()))
    short = ("f", "lr") if "f" in keys.values() else ("b", "lr", *_SIGNED)
    return [
        at
        for at, key in keys.items()
        if is_summary(header[at])
        or _TEST.fullmatch(key)
        or _OTHER_STATISTICS.fullmatch(key)
        or (is_tested and key in short)
    ]


def _value_columns(table: Table, numeric: list[int], statistics: list[int]) -> list[int]:
    """Choose the log fold changes, or else the ratios, a signed statistic, or all other numbers."""
    header = table.columns
    keys = {at: header_key(header[at]) for at in numeric}
    effects = [
        at
        for at, key in keys.items()
        if not _OTHER_STATISTICS.fullmatch(key) and not _TEST.fullmatch(key)
    ]
    signed = [at for key in _SIGNED for at in statistics if keys[at] == key]
    plain = [at for at in numeric if at not in statistics]
    logs = [at for at in effects if _LOGARITHM.search(keys[at])]
    ratios = [at for at in effects if _RATIO.search(header[at])]
    if chosen := logs or ratios or signed[:1] or plain:
        return chosen
    raise InputError(
        f"{table.path} has no column of fold changes among {examples(header, 8)}. Give a column "
        "of log2 fold changes for each contrast, or one such as `log2FoldChange`, `stat` or `t`."
    )


def _share_told_apart(cells: pd.Series) -> float:
    """Return the share of the index's repeated names whose rows have different cells."""
    repeated = cells[cells.index.duplicated(keep=False) & (cells.index != "")]
    return float((repeated.groupby(level=0).nunique() > 1).mean()) if len(repeated) else 0.0


def _contrast_names(table: Table, cells: pd.DataFrame) -> pd.Series:
    """Name each row's contrast from these columns. Without any, the names are empty."""
    names = np.full(len(cells), "", object)
    for at, column in cells.items():
        if (missing := column.isin(set(MISSING) - {"None"}).to_numpy()).any():
            raise InputError(
                f"{table.path}: the column {table.columns[at]!r} names no contrast for "
                f"{examples(cells.index[missing])}. Fill it in on every row."
            )
        groups = groups_of(column).to_numpy()
        names += np.where(names == "", "", " / ") + np.where(pd.isna(groups), column, groups)
    return pd.Series(names, cells.index)


def _check_not_long(table: Table, contrasts: pd.Series, suspects: list[pd.DataFrame]) -> None:
    """Refuse rows of one gene and contrast that are further contrasts, and not probes."""
    pairs = pd.Index(contrasts.index + "\t" + contrasts.to_numpy()).where(contrasts.index != "", "")
    times = pairs[pairs != ""].value_counts()
    if (times > 1).sum() < _LEAST_GENES:
        return
    for heading, cells in (column for frame in suspects for column in frame.items()):
        # An id or a measurement differs between a gene's rows too, but has far more values.
        levels = cells.unique()
        are_numbers = all(is_number(str(level)) or str(level) in MISSING for level in levels)
        most = times.max() if are_numbers else len(cells) / _LEAST_GENES
        if len(levels) <= most and _share_told_apart(cells.set_axis(pairs)) >= _NEARLY_ALL:
            raise InputError(
                f"{table.path}: genes such as {examples(_repeated_genes(times))} have a row for "
                f"each value of the column {heading!r}. If it names contrasts, give it the heading "
                "'contrast' or 'condition'. Otherwise keep one row of each gene."
            )
    if (times > 1).mean() >= _NEARLY_ALL:
        raise InputError(
            f"{table.path}: nearly all genes, such as {examples(_repeated_genes(times))}, have "
            "several rows. Name each row's contrast in a column 'contrast', or keep one of each."
        )


def _repeated_genes(times: pd.Series) -> list[str]:
    return list(dict.fromkeys(pair.partition("\t")[0] for pair in times.index[times > 1]))


def _side_by_side(frame: pd.DataFrame, contrasts: pd.Series) -> pd.DataFrame:
    """Make a column per contrast. A gene with two rows in one contrast still has two."""
    rows = pd.DataFrame({"gene": frame.index, "contrast": contrasts.to_numpy()})
    rows["copy"] = rows.groupby(["gene", "contrast"]).cumcount()
    wide = frame.set_axis(pd.MultiIndex.from_frame(rows)).unstack("contrast").droplevel("copy")
    order = [(column, name) for name in contrasts.unique() for column in frame]
    names = [name if frame.shape[1] == 1 else f"{name} / {column}" for column, name in order]
    return wide[order].set_axis(names, axis=1).rename_axis(None)


def as_logarithms(origin: object, contrasts: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    """Return the contrasts with the log2 of each column that holds ratios."""
    return contrasts.apply(lambda column: _log_of_ratios(origin, column, notes))


def _log_of_ratios(path: object, column: pd.Series, notes: list[Note]) -> pd.Series:
    """Take the log2 if the column holds ratios, whether a halving is written as 0.5 or as -2."""
    heading, values = str(column.name), column.dropna().to_numpy()
    is_ratio, place = _RATIO.search(heading), f"{path}: the column {heading!r}"
    if not values.any() or (len(values) < _ENOUGH_VALUES and not is_ratio):
        return column
    is_positive, has_gap = values.min() >= 0, np.abs(values).min() >= 1
    if _LOGARITHM.search(header_key(heading)):
        return column
    if not is_positive and (not has_gap or np.abs(values).max() == 1):
        return column
    if header_key(heading) in _SIGNED:
        if not is_positive:
            return column
        raise InputError(f"{place} has no negative value. Give a signed statistic or fold changes.")
    if not is_ratio and (has_gap or not 0.5 < np.median(values) < 2):
        lacks = "negative value" if is_positive else "value between -1 and 1"
        raise InputError(
            f"{place} has no {lacks}, so it may hold ratios or selected logarithms. Add 'log2FC' "
            "to its heading if they are logarithms, or 'FC' if they are ratios. If they are "
            "expression, declare another scale."
        )
    logger.warning("%s holds ratios, so their log2 is taken.", place)
    zeros = int((values == 0).sum())
    notes += [
        Note(_DATA, "restored", len(values) - zeros, f"log2 fold changes of ratios in {heading!r}"),
        Note(_DATA, "dropped", zeros, f"ratios of 0 in {heading!r}, which have no logarithm"),
    ]
    return np.sign(column) * np.log2(column.abs().where(column != 0))
