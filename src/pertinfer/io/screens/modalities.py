"""A MuData as one AnnData: its RNA, with its guides and with what it says of all cells."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, vstack

from pertinfer.errors import InputError, examples
from pertinfer.io.screens.layers import are_counts
from pertinfer.io.screens.stores import cell_blocks
from pertinfer.io.tables.layout import header_key
from pertinfer.io.tables.matrix import check_unique

if TYPE_CHECKING:
    from anndata import AnnData

# How the name of a modality of guides, or of their counts in `obsm`, starts.
GUIDE_PREFIXES = ("guide", "grna", "sgrna", "crispr", "gdo")
# The key of the guides' counts in `obsm`, and of their `var` in `uns`.
GUIDE_MODALITY = "guide modality"
_RNA = ("rna", "mrna", "gene", "genes", "gex", "expression", "geneexpression", "transcriptome")
# Layers of calls, as the IGVF's pipeline and pertpy write them, and of counts.
_CALLS, _COUNTS = ("guide_assignment", "assigned_guides"), ("counts", "raw_counts")


def of_modalities(
    names: Collection[str], modality: "Callable[[str], AnnData]", obs: pd.DataFrame, origin: object
) -> "AnnData":
    """Join the modalities on the cells of the RNA, whose matrices are not copied.

    modality: opens one of `names`.
    obs: the MuData's own.
    """
    from anndata import AnnData

    of_guides = [name for name in names if header_key(name).startswith(GUIDE_PREFIXES)]
    others = [name for name in names if name not in of_guides]
    of_rna = [name for name in others if header_key(name) in _RNA]
    if len(of_rna) != 1 or len(of_guides) > 1:
        raise InputError(
            f"{origin} is a MuData with the modalities {examples(names, 12) or 'none'}. Name one "
            "'rna' and at most one 'guide', or save one alone: mdata[name].write_h5ad(file)."
        )
    rna = modality(of_rna[0])
    tables, obsm, uns = [rna.obs, obs], dict(rna.obsm), dict(rna.uns)
    for name in of_guides:
        guides = modality(name)
        # Its numbers, such as `total_umis`, are of the guides and would pass for the RNA's.
        tables.append(guides.obs.select_dtypes(exclude="number"))
        check_unique(origin, guides.obs_names, "cell")
        if (counts := _guide_counts(guides, rna.obs_names, origin)) is not None:
            obsm, uns[GUIDE_MODALITY] = {GUIDE_MODALITY: counts} | obsm, guides.var
    raw = None if rna.raw is None else {"X": rna.raw.X, "var": rna.raw.var}
    joined = _joined(tables, [*of_rna, *of_guides], origin)
    layers = {name: rna.layers[name] for name in filter(None, rna.layers)}
    return AnnData(rna.X, joined, rna.var.copy(), uns, obsm=obsm, layers=layers, raw=raw)


def _joined(tables: list[pd.DataFrame], modalities: list[str], origin: object) -> pd.DataFrame:
    """Join tables of cells. Of columns that share a name, or are `rna:name`, the first stays."""
    columns: dict[str, pd.Series] = {}
    repeated = {f"{modality}:{name}" for modality in modalities for one in tables for name in one}
    for table in tables:
        check_unique(origin, table.index, "cell")
        for name, column in table.reindex(tables[0].index).items():
            if name not in repeated:
                columns.setdefault(name, column)
    return pd.DataFrame(columns, tables[0].index)


def _guide_counts(guides: "AnnData", cells: pd.Index, origin: object) -> csr_matrix | None:
    """Return the calls if there are any, or else the counts. A cell that is absent has none."""

    def layers(names: tuple[str, ...]) -> list[Any]:
        return [guides.layers[name] for name in names if name in guides.layers]

    matrices = [*layers(_CALLS), guides.X, *layers(_COUNTS)]
    matrix = next((one for one in matrices if are_counts(one, origin)), None)
    if matrix is None:
        return None
    rows = guides.obs_names.get_indexer(cells)
    if (rows < 0).all():
        raise InputError(
            f"{origin}: the guides' cells, such as {examples(guides.obs_names, 1)}, are not those "
            f"of the RNA, such as {examples(cells, 1)}. Give both the same names."
        )
    empty = csr_matrix((1, guides.n_vars), dtype=np.float32)
    return vstack([*(part for _, part in cell_blocks(matrix, origin)), empty], "csr")[rows]
