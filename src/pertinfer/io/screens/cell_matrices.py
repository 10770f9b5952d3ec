"""10x folders, Matrix Market files, Cell Ranger's .h5, .h5ad, .h5mu and Zarr, as an AnnData."""

import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from pertinfer.data.inputs import is_store, is_zarr
from pertinfer.errors import InputError, examples
from pertinfer.io.genes.symbols import ENSEMBL_ID
from pertinfer.io.screens.modalities import of_modalities
from pertinfer.io.screens.stores import open_store, read_group
from pertinfer.io.tables.columns import find_column
from pertinfer.io.tables.compression import COMPRESSED, open_bytes
from pertinfer.io.tables.damage import naming_damage
from pertinfer.io.tables.layout import DELIMITERS, header_key, position_of, split_rows
from pertinfer.io.tables.text import check_is_data, open_text

if TYPE_CHECKING:
    from anndata import AnnData

# Indices stay within 32 bits.
MAX_ENTRIES = 2_000_000_000
_MATRIX_ENDINGS = tuple(
    ending + packed for ending in (".mtx", ".mtx.txt") for packed in ("", *COMPRESSED)
)
GENE_FEATURE, GUIDE_FEATURE = header_key("Gene Expression"), header_key("CRISPR Guide Capture")
# The columns of a list of features, with their headings in `var` and in lists such as Parse's.
FEATURE_COLUMNS = {
    "gene_ids": ("gene_ids", "gene_id", "ensembl_id", "feature_id"),
    "symbol": ("gene_name", "gene_symbol", "gene_symbols", "feature_name", "symbol"),
    "feature_types": ("feature_types", "feature_type"),
}
_CELL_HEADINGS = ("bcwells", "barcode", "barcodes", "cellbarcode", "cell", "cellid")


def is_cell_matrix(path: Path) -> bool:
    """Say whether a path is of a kind that `read_cell_matrix` reads."""
    if path.is_dir():
        names = (file.name.lower() for file in path.iterdir())
        return is_zarr(path) or any(name.endswith(_MATRIX_ENDINGS) for name in names)
    return is_store(path) or path.name.lower().endswith((*_MATRIX_ENDINGS, ".h5"))


def read_cell_matrix(
    path: Path,
    features: Path | None = None,
    barcodes: Path | None = None,
    files: ExitStack | None = None,
) -> "AnnData":
    """Read cells by features, with all that the files say of both. Names may repeat.

    files: given this, the matrices of a store stay on disk, and are open while it is.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* names are not unique")
        if path.suffix.lower() == ".h5" or is_store(path):
            return _read_binary(path, files)
        matrix = _only(path, _MATRIX_ENDINGS, "expression") if path.is_dir() else path
        return _read_10x(
            matrix,
            features or _beside(matrix, ("features", "genes"), ("genes.csv", "all_guides.csv")),
            barcodes or _beside(matrix, ("barcodes",), ("cell_metadata.csv", "barcodes.csv")),
        )


def _read_binary(path: Path, files: ExitStack | None) -> "AnnData":
    import h5py
    import hdf5plugin  # noqa: F401  # lets HDF5 read zstd, Blosc and LZ4

    if not (path.is_dir() or h5py.is_hdf5(path)):
        check_is_data(path)
    if is_store(path):
        with naming_damage(path):
            return _read_store(path, files)
    # scanpy 1.13 points to `scanpy.io`, which earlier versions lack.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        from scanpy import read_10x_h5

        with naming_damage(path, "Cell Ranger's count matrix"):
            return read_10x_h5(path, gex_only=False)


def _read_store(path: Path, files: ExitStack | None) -> "AnnData":
    import anndata
    from anndata.io import read_elem

    with ExitStack() as own, warnings.catch_warnings():
        warnings.simplefilter("ignore", anndata.OldFormatWarning)
        root, in_memory = open_store(path, files or own), files is None
        if "mod" in root:
            modalities, obs = root["mod"], read_elem(root["obs"])
            return of_modalities(
                list(modalities), lambda name: read_group(modalities[name], in_memory), obs, path
            )
        if hasattr(root["obs"], "dtype"):  # as anndata wrote before its version 0.7
            return anndata.read_zarr(path) if path.is_dir() else anndata.read_h5ad(path)
        return read_group(root, in_memory)


def _only(folder: Path, endings: tuple[str, ...], key: str, prefix: str = "") -> Path:
    """Find the one file with such an ending or, of several, the one that starts with `prefix`."""
    found = sorted(file for file in folder.glob("[!.]*") if file.name.lower().endswith(endings))
    if len(found) > 1:
        found = [file for file in found if file.name.startswith(prefix)] or found
    if len(found) != 1:
        have = examples(file.name for file in found) or f"no file *{endings[0]}"
        raise InputError(f"{folder} has {have}. Name one file as `{key}`.")
    return found[0]


def _beside(matrix: Path, kinds: tuple[str, ...], of_parse: tuple[str, ...]) -> Path:
    forms = [ending + packed for ending in (".tsv", ".txt") for packed in ("", *COMPRESSED)]
    endings = tuple(kind + form for kind in kinds for form in forms)
    if not any(file.name.lower().endswith(endings) for file in matrix.parent.iterdir()):
        endings += tuple(name + packed for name in of_parse for packed in ("", *COMPRESSED))
    return _only(matrix.parent, endings, kinds[0], matrix.name.rpartition("matrix")[0])


def _read_10x(matrix: Path, features: Path, barcodes: Path) -> "AnnData":
    from anndata import AnnData

    var, (obs, is_headed) = _read_features(features), _read_cells(barcodes)
    # Parse and kallisto write cells by genes. Swapped lists must not pass for that.
    are_cells = is_headed or obs.index.str.contains("[ACGT]{8}").all()
    counts = _read_counts(matrix)
    shape = counts.shape
    is_turned = are_cells and shape == (len(obs), len(var))
    if len(obs) == len(var):
        is_turned &= obs.index.name == "bc_wells"
    obs = obs.rename_axis(None)
    names = [(features, len(var)), (barcodes, len(obs))]
    for (file, lines), size, axis in zip(names, shape, ("rows", "columns"), strict=True):
        if lines != size and not is_turned:
            raise InputError(
                f"{file} has {lines:,} lines, but {matrix} has {size:,} {axis}. Give the files "
                "of one run, without headers, and a matrix of features by cells."
            )
    return AnnData(csr_matrix(counts if is_turned else counts.T, dtype=np.float32), obs, var)


def _read_features(path: Path) -> pd.DataFrame:
    var = _read_names(path)
    if (
        headed := _under_header(var, FEATURE_COLUMNS["gene_ids"] + FEATURE_COLUMNS["symbol"])
    ) is not None:
        found = {new: find_column(headed, names) for new, names in FEATURE_COLUMNS.items()}
        var = pd.DataFrame({name: cells for name, cells in found.items() if cells is not None})
    else:
        var = _by_content(var.iloc[:, : len(FEATURE_COLUMNS)])
    var.index = pd.Index(var.pop("symbol") if "symbol" in var else var["gene_ids"]).rename(None)
    return var


def _by_content(var: pd.DataFrame) -> pd.DataFrame:
    """Name the columns of a list without a header. Ids come first, unless Ensembl's come later."""
    types = [at for at in var if GENE_FEATURE in set(map(header_key, var[at].unique()))][:1]
    names = [at for at in var if at not in types]
    names[:2] = sorted(names[:2], key=lambda at: var[at].str.fullmatch(ENSEMBL_ID).mean() <= 0.5)
    found = {"gene_ids": 0} | dict(zip(FEATURE_COLUMNS, names, strict=False))
    found |= {"feature_types": types[0]} if types else {}
    return pd.DataFrame({name: var[at] for name, at in found.items()})


def _read_cells(path: Path) -> tuple[pd.DataFrame, bool]:
    """Read a list of cells with its further columns, and say whether it has a header."""
    names = _read_names(path)
    if (obs := _under_header(names, _CELL_HEADINGS)) is None:
        return pd.DataFrame(index=pd.Index(names[0]).rename(None)), False
    key = next(name for name in obs if header_key(name) in _CELL_HEADINGS)
    return obs.set_index(key).replace("", None), True


def _under_header(names: pd.DataFrame, headings: tuple[str, ...]) -> pd.DataFrame | None:
    if names.empty or position_of(names.iloc[0], *headings) is None:
        return None
    table = names[1:].set_axis(list(names.iloc[0]), axis=1)
    return table.loc[:, (table.columns != "") & ~table.columns.duplicated()]


def _read_names(path: Path) -> pd.DataFrame:
    """Read all rows of a list, which may lack a header and may have a single column."""
    check_is_data(path)
    with open_text(path) as stream:
        lines = stream.readlines()
        delimiter = max(DELIMITERS, key=lambda mark: sum(mark in line for line in lines))
        rows = [row.cells for row in split_rows(lines, delimiter)]
    return pd.DataFrame(rows, columns=None if rows else [0], dtype=object).fillna("")


def _read_counts(path: Path) -> Any:
    """Read a Matrix Market file, whose size is checked before its entries are."""
    from scipy.io import mminfo, mmread

    check_is_data(path)
    with naming_damage(path, "in Matrix Market format"):
        with open_bytes(path) as stream:
            if mminfo(stream)[2] > MAX_ENTRIES:
                raise InputError(
                    f"{path} has more than {MAX_ENTRIES:,} entries. Give a part of it."
                )
        with open_bytes(path) as stream:
            counts = mmread(stream, spmatrix=True)
    if not isinstance(counts, np.ndarray):
        # In place, so that no copy of the indices stands beside double precision.
        counts.data = counts.data.astype(np.float32)
    return counts
