"""Each cell's guides, from tables of calls or from counts; and tables of the guides' targets."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_matrix, csr_matrix, vstack

from pertinfer.data import barcodes
from pertinfer.data.inputs import Source
from pertinfer.data.notes import Note
from pertinfer.errors import InputError, examples
from pertinfer.io.screens import annotations
from pertinfer.io.screens.calling import MIN_UMIS, call_guides
from pertinfer.io.screens.guides import GUIDE_SEPARATOR, is_control_name
from pertinfer.io.screens.layers import are_counts
from pertinfer.io.screens.modalities import GUIDE_MODALITY, GUIDE_PREFIXES
from pertinfer.io.screens.stores import cell_blocks
from pertinfer.io.tables.columns import find_column
from pertinfer.io.tables.layout import header_key
from pertinfer.io.tables.matrix import (
    check_unique,
    read_rows,
)
from pertinfer.io.tables.meanings import read_column
from pertinfer.io.tables.sources import table_of
from pertinfer.io.tables.table import MISSING, Table
from pertinfer.io.tables.vocabularies import AMOUNT, FLAG, Meaning

if TYPE_CHECKING:
    from anndata import AnnData

# In order of preference.
GUIDE_NAMES = (
    *("guide identity", "feature_call", "guide", "guide_id", "guide_ids", "guide_name", "guides"),
    *("assigned_guide", "gRNA", "grna_id", "sgRNA", "sgRNA_id", "sgRNA_name", "sgID_AB", "sgID"),
)
TARGET_NAMES = (
    *("target_gene_name", "gene_target", "target_gene", "target_gene_symbol", "grna_target"),
    *("guide_target", "target", "gene", "gene_symbol", "target_gene_id", "intended_target_name"),
)
_CELL_NAMES = ("cell BC", "cell_barcode", "cell", "cell_id", "barcode", "bc_wells", "CBC", "sample")
_UMI_NAMES = ("UMI_counts", "UMI_count", "num_umis", "umis", "umi", "n_umi", "count", "counts")
_ASSIGNED_NAMES = ("assigned", "is_assigned", "called", "is_called", "pass", "passed")
_SUMS = ("total", "sum", "grandtotal", "unmapped")
_LISTED = r"[|;,+]"
_THOUSANDS = r"[,.\s](?=\d{3}\b)"
_EPISTASIS_TREATMENTS = {"1": "tunicamycin", "2": "thapsigargin", "3": "DMSO"}
# A table in which this share of the rows has too few UMIs for a call holds counts, not calls.
_SHARE_OF_BACKGROUND = 0.1


class Calls(NamedTuple):
    # By cell, `guide`: its guides joined by `|`. Adamson's tables give more columns.
    cells: pd.DataFrame
    # By guide, the target that the same file declares.
    targets: dict[str, str]
    origin: str


def read_calls(
    source: Source, cells: pd.Index, notes: list[Note], beside: "AnnData | None" = None
) -> Calls:
    """Read guides from a row per cell, a row per cell and guide, or a matrix of counts.

    beside: the expression, whose file may declare the targets that `source` does not.
    """
    if annotations.is_annotated(source):
        data = annotations.open_annotated(source)
        check_unique(source, data.obs_names, "cell")
        calls = calls_within(data, source) or _of_features(
            data.X, data.var, data.obs_names, source.name, source
        )
    else:
        table = table_of(source, known=(*_CELL_NAMES, *GUIDE_NAMES))
        is_matrix = len(cells.intersection(table.columns)) or table.find(*GUIDE_NAMES) is None
        calls = _of_matrix(source, table, cells) if is_matrix else _of_table(table, cells)
    notes += barcodes.match_samples(calls.cells.index, cells, source, "guides")
    declared = {} if beside is None else _targets_within(beside)
    return Calls(calls.cells.reindex(cells), declared | calls.targets, calls.origin)


def calls_within(data: "AnnData", origin: Source) -> Calls | None:
    """Call guides from an AnnData's guide-capture features, or from counts in its `obsm`."""
    if (is_guide := annotations.is_guide_feature(data.var)).any():
        counts = vstack([part[:, is_guide] for _, part in cell_blocks(data.X, origin)], "csr")
        if are_counts(counts, origin):
            place = "guide-capture features"
            return _of_features(counts, data.var[is_guide], data.obs_names, place, origin)
    if GUIDE_MODALITY in data.uns:
        counts, var = data.obsm[GUIDE_MODALITY], data.uns[GUIDE_MODALITY]
        return _of_features(counts, var, data.obs_names, f"the {GUIDE_MODALITY}", origin)
    for key, counts in data.obsm.items():
        names = getattr(counts, "columns", data.uns.get("guide_names", ()))
        is_named = header_key(key).startswith(GUIDE_PREFIXES) and len(names) == counts.shape[1]
        if is_named and are_counts(counts, origin):
            targets, place = _targets_in_uns(data, names), f"obsm[{key!r}]"
            return _of_counts(counts, pd.Index(names), data.obs_names, targets, place, origin)
    return None


def _targets_within(data: "AnnData") -> dict[str, str]:
    """Collect the targets that an AnnData declares, wherever `calls_within` would look."""
    var = data.uns.get(GUIDE_MODALITY, data.var[annotations.is_guide_feature(data.var)])
    return _targets_in_uns(data, data.uns.get("guide_names", ())) | _targets_of_features(var)


def _targets_in_uns(data: "AnnData", guides: Any) -> dict[str, str]:
    targets = data.uns.get("guide_targets", ())
    if isinstance(targets, dict):
        return _declared(targets.keys(), targets.values())
    return _declared(guides, targets) if len(targets) == len(guides) else {}


def _targets_of_features(var: pd.DataFrame) -> dict[str, str]:
    """Map guides' ids and names to targets. A name that several guides share is their target's."""
    ids, targets = (find_column(var, names) for names in (("gene_ids",), TARGET_NAMES))
    if var.index.has_duplicates and ids is not None:
        return _declared(ids, var.index if targets is None else targets)
    if targets is None:
        return {}
    return ({} if ids is None else _declared(ids, targets)) | _declared(var.index, targets)


def _declared(guides: Iterable[Any], targets: Iterable[Any]) -> dict[str, str]:
    pairs = zip(guides, targets, strict=True)
    return {str(guide): str(name) for guide, name in pairs if pd.notna(name) and name}


def _of_features(
    counts: Any, var: pd.DataFrame, cells: pd.Index, place: str, origin: Source
) -> Calls:
    """Call guides from the counts of features, which go by their ids where names repeat."""
    ids = find_column(var, ("gene_ids",))
    names = pd.Index(ids) if var.index.has_duplicates and ids is not None else var.index
    return _of_counts(counts, names, cells, _targets_of_features(var), place, origin)


def _of_matrix(source: Source, table: Table, cells: pd.Index) -> Calls:
    """Call guides from a matrix of counts, whose cells may be rows or columns."""
    try:
        frame = read_rows(source, np.float32)
    except InputError as error:
        raise InputError(
            f"{error} It was read as a matrix of guide counts. A table of calls has the columns "
            f"'cell' and 'guide', not {examples(table.columns, 6)}."
        ) from None
    if frame.columns.isin(cells).sum() > frame.index.isin(cells).sum():
        frame = frame.T
    check_unique(source, frame.index, "cell")
    frame = frame.loc[:, ~frame.columns.map(header_key).isin(_SUMS)]
    if "" in frame.columns:
        raise InputError(
            f"{source}: a guide has no name. Put the names in the first row or column."
        )
    return _of_counts(frame.fillna(0), frame.columns, frame.index, {}, source.name, source)


def _of_counts(
    values: Any, guides: pd.Index, cells: pd.Index, targets: dict, place: str, origin: object
) -> Calls:
    counts = csr_matrix(
        values.to_numpy(float) if hasattr(values, "columns") else values, dtype=float
    )
    if (wrong := ~(counts.data >= 0) | (counts.data != np.rint(counts.data))).any():
        raise InputError(
            f"{origin}: {counts.data[wrong][0]:g} in {place} is no count of a guide's UMIs. "
            "Give raw counts, or each cell's guides as `guides`."
        )
    called, cells = call_guides(counts), cells.astype(str)
    joined = _joined(cells[called.row], guides.astype(str)[called.col]).reindex(cells)
    return Calls(joined.to_frame("guide"), targets, f"the counts in {place}")


def _joined(cells: pd.Index, guides: pd.Index) -> pd.Series:
    found: dict[str, set[str]] = {}
    for cell, guide in zip(cells.tolist(), guides.tolist(), strict=True):
        found.setdefault(cell, set()).add(guide)
    calls = {cell: GUIDE_SEPARATOR.join(sorted(names - {""})) for cell, names in found.items()}
    return pd.Series(calls, dtype=object)


def _of_table(table: Table, cells: pd.Index) -> Calls:
    # R and pandas write row names under no heading.
    unnamed = table.find(*_CELL_NAMES) is None and not table.columns[0]
    columns: dict[str, int | None] = {
        "cell": 0 if unnamed else table.require(*_CELL_NAMES),
        "guide": table.require(*GUIDE_NAMES),
    }
    if is_adamson := table.find("good coverage") is not None:
        columns["good_coverage"] = table.require("good coverage")
        columns["number_of_cells"] = table.require("number of cells")
    else:
        columns |= {"target": table.find(*TARGET_NAMES), "umis": table.find(*_UMI_NAMES)}
        columns["assigned"] = table.find(*_ASSIGNED_NAMES)
    rows, place = table.text(columns).set_index("cell"), table.path.name
    if rows.empty:
        raise InputError(f"{table.path} has no guides. Add a row per cell and guide.")
    if "" in rows.index:
        raise InputError(f"{table.path}: a row has no cell barcode. Fill it in or remove the row.")

    def read(key: str, meaning: Meaning) -> pd.Series:
        heading = None if (at := columns[key]) is None else table.columns[at]
        return read_column(rows[key].rename(heading), meaning, table.path).astype(float)

    if is_adamson:
        check_unique(table.path, rows.index, "cell")
        good, number = read("good_coverage", FLAG) == 1, read("number_of_cells", AMOUNT)
        return Calls(_trusted_identities(rows["guide"], good, number), {}, place)
    targets = _by_guide(rows[~rows["guide"].str.contains(GUIDE_SEPARATOR, regex=False)], table)
    # A row that lists guides is a call already, and lists their UMIs too.
    is_list = rows["guide"].str.contains(_LISTED) & rows["umis"].str.contains(_LISTED)
    rows["umis"] = rows["umis"].str.replace(_THOUSANDS, "", regex=True).mask(is_list, "")
    umis = read("umis", AMOUNT)
    if columns["assigned"] is not None:
        umis = umis.where(read("assigned", FLAG) == 1, 0)
    elif rows.index.has_duplicates and (umis < MIN_UMIS).mean() > _SHARE_OF_BACKGROUND:
        if (lacking := umis.isna() & ~rows["guide"].isin(MISSING)).any():
            raise InputError(
                f"{table.path} holds counts to call guides from, but a row of the cell "
                f"{lacking.idxmax()!r} has none. Give one guide and its UMIs in each row."
            )
        names = cells.union(rows.index.unique())
        column, guides = pd.factorize(rows["guide"])
        entries = (umis.fillna(0).to_numpy(), (names.get_indexer(rows.index), column))
        counts = coo_matrix(entries, (len(names), len(guides)))
        calls = _of_counts(counts, pd.Index(guides), names, targets, place, table.path)
        return calls._replace(cells=calls.cells.loc[rows.index.unique()])
    guides = rows["guide"].where(umis != 0, "")
    return Calls(_joined(rows.index, pd.Index(guides)).to_frame("guide"), targets, place)


def read_guide_targets(source: Source) -> dict[str, str]:
    """Map each guide to its target. Cell Ranger's reference names a guide by `id` and `name`."""
    table = table_of(source, known=(*GUIDE_NAMES, *TARGET_NAMES))
    target = table.require(*TARGET_NAMES)
    names = (table.find(*GUIDE_NAMES), table.find("id"), table.find("name"))
    targets: dict[str, str] = {}
    for guide in [at for at in names if at is not None] or [table.require(*GUIDE_NAMES[2:4], "id")]:
        rows = table.text({"guide": guide, "target": target})
        targets = _by_guide(rows, table) | targets
    if not targets:
        raise InputError(f"{source} has no targets. Add a row per guide.")
    return targets


def _by_guide(rows: pd.DataFrame, table: Table) -> dict[str, str]:
    is_pair = (rows["guide"] != "") & ~rows["target"].isin(MISSING)
    pairs = rows.loc[is_pair, ["guide", "target"]].drop_duplicates()
    if len(twice := pairs["guide"][pairs["guide"].duplicated()]):
        guide = twice.iloc[0]
        raise InputError(
            f"{table.path}: the guide {guide!r} has the targets "
            f"{examples(pairs['target'][pairs['guide'] == guide])}. Keep one, or write A+B."
        )
    return dict(zip(pairs["guide"], pairs["target"], strict=True))


def _trusted_identities(guides: pd.Series, good: pd.Series, number: pd.Series) -> pd.DataFrame:
    """Keep the guides of Adamson's well-covered cells.

    A multiplet's row names one of its guides, so it cannot show that a cell is a control.
    """
    is_control = guides.map(is_control_name).astype(bool)
    trusted = good & ((number == 1) | ((number > 1) & ~is_control))
    number = number if number.hasnans else number.astype(int)
    result = pd.DataFrame(
        {"guide": guides.where(trusted), "good_coverage": good, "number_of_cells": number}
    )
    if guides.str.contains("_pMJ").mean() > 0.5:
        result["treatment"] = guides.index.str.rpartition("-").get_level_values(2)
        result["treatment"] = result["treatment"].map(_EPISTASIS_TREATMENTS)
    return result
