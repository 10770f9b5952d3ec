"""What the `obs` and `var` of an AnnData say of samples and genes."""

import warnings
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.inputs import Inputs, Source, is_store
from pertinfer.data.notes import Note
from pertinfer.errors import InputError, examples
from pertinfer.io.genes.symbols import ENSEMBL_ID
from pertinfer.io.screens.cell_matrices import (
    FEATURE_COLUMNS,
    GENE_FEATURE,
    GUIDE_FEATURE,
    is_cell_matrix,
    read_cell_matrix,
)
from pertinfer.io.screens.guides import perturbation_labels
from pertinfer.io.screens.modalities import of_modalities
from pertinfer.io.tables.columns import find_column, named_column
from pertinfer.io.tables.layout import header_key
from pertinfer.io.tables.matrix import check_unique
from pertinfer.io.tables.meanings import as_text, group_key, read_numbers

if TYPE_CHECKING:
    from anndata import AnnData

Subset = Mapping[str, Any]

# In order of preference.
DEPTH = ("depth", "total_umis", "size_factor", "ncounts")
BATCH = ("batch", "replicate", "gem_group")
_LABEL_COLUMNS = ("perturbation", "condition")


def gene_names(var: pd.DataFrame) -> pd.Index:
    """Name the genes by their symbols, or by their ids where they lack or share a symbol."""
    names = pd.Series(var.index.astype(str), dtype=object)
    ids = find_column(var, FEATURE_COLUMNS["gene_ids"])
    symbols = find_column(var, FEATURE_COLUMNS["symbol"])
    if symbols is not None and names.str.fullmatch(ENSEMBL_ID).mean() > 0.5:
        ids, names = names, pd.Series(symbols.to_numpy(object)).fillna("")
    if ids is not None:
        names = names.mask(names.duplicated(keep=False) | (names == ""), ids.to_numpy(object))
    return pd.Index(names.fillna("").astype(str))


def _feature_types(var: pd.DataFrame) -> NDArray[np.object_]:
    types = find_column(var, FEATURE_COLUMNS["feature_types"])
    keys = [] if types is None else [header_key(str(kind)) for kind in types]
    # Other tools keep a gene's biotype under the same name.
    return np.asarray(
        keys if {GENE_FEATURE, GUIDE_FEATURE} & set(keys) else [GENE_FEATURE] * len(var),
        dtype=object,
    )


def is_gene_feature(var: pd.DataFrame) -> NDArray[np.bool_]:
    return _feature_types(var) == GENE_FEATURE


def is_guide_feature(var: pd.DataFrame) -> NDArray[np.bool_]:
    return _feature_types(var) == GUIDE_FEATURE


def is_annotated(source: Source) -> bool:
    """Say whether the expression is an AnnData, or a file that is read as one."""
    return is_cell_matrix(source) if isinstance(source, Path) else hasattr(source.value, "obs")


def open_annotated(
    source: Source,
    features: Path | None = None,
    barcodes: Path | None = None,
    files: ExitStack | None = None,
) -> "AnnData":
    """Open a file as `read_cell_matrix` does, or take an AnnData or a MuData in memory."""
    if isinstance(source, Path):
        return read_cell_matrix(source, features, barcodes, files)
    if (modalities := getattr(source.value, "mod", None)) is not None:
        return of_modalities(modalities, modalities.__getitem__, source.value.obs, source)
    return source.value


def annotated_data(
    inputs: Inputs,
    notes: list[Note] | None = None,
    find_layer: "Callable[[AnnData], str | None]" = lambda _: None,
    files: ExitStack | None = None,
) -> "AnnData | None":
    """Return the expression with the chosen or found layer as `X`, or None if it is a plain matrix.

    files: as for `read_cell_matrix`.
    """
    source = inputs.matrix
    if not is_annotated(source):
        return None
    data = open_annotated(source, inputs.features, inputs.barcodes, files)
    if data.is_view or (data.isbacked and files is None):
        data = data.to_memory(copy=True)
    layer = inputs.layer or find_layer(data) or "X"
    if notes is not None and (any(data.layers) or data.raw is not None):
        notes.append(Note("expression", "read", data.n_obs, f"rows of the layer {layer!r}"))
    if layer != "X" or layer in data.layers:
        data = _with_layer(data, layer, source)
    if data.X is None or not data.n_obs or not data.n_vars:
        raise InputError(
            f"{source} has no expression in X. Give samples by genes, or name a layer."
        )
    check_unique(source, data.obs_names, "cell or sample")
    return data


def _with_layer(data: "AnnData", layer: str, source: Source) -> "AnnData":
    from anndata import AnnData

    is_raw = layer == "raw" and data.raw is not None and layer not in data.layers
    if layer not in data.layers and not is_raw:
        held = examples(filter(None, data.layers), 12) or "none"
        raise InputError(f"{source} has no layer {layer!r}. It has: {held}.")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* names are not unique")
        values, var = (data.raw.X, data.raw.var) if is_raw else (data.layers[layer], data.var)
        return AnnData(values, data.obs.copy(), var.copy(), dict(data.uns), obsm=dict(data.obsm))


def as_fitted(inputs: Inputs, settings: Mapping[str, Any]) -> Inputs:
    """Choose the fit's layer and batch column for new samples, if they have those too."""
    for key, part in (("layer", "layers"), ("batch_column", "obs")):
        name = settings.get(key)
        if name and not inputs.given(key) and name in _names_in(inputs.matrix, part):
            inputs = replace(inputs, **{key: name})
    return inputs


def _names_in(source: Source, part: str) -> list[str]:
    """List the names in an AnnData's `layers` or `obs`. A file's faults are left to its reader."""
    if is_store(source) if isinstance(source, Path) else is_annotated(source):
        with suppress(InputError), ExitStack() as files:
            return list(getattr(open_annotated(source, files=files), part))
    return []


def is_simulated(data: "AnnData") -> bool:
    return bool(data.uns.get("simulated", False))


def is_gears(condition: pd.Series) -> bool:
    """Say whether `condition` holds labels as GEARS writes them. Elsewhere it is a treatment."""
    return bool(condition.astype(str).str.contains(r"\+ctrl$|^ctrl\+").any())


def obs_labels(obs: pd.DataFrame, genes: Collection[str], inputs: Inputs) -> pd.DataFrame | None:
    """Read the labels of bulk samples from `obs`; return None if no column holds any."""
    if inputs.label_column:
        return perturbation_labels(named_column(obs, inputs.label_column, inputs.matrix), genes)
    names = find_column(obs, _LABEL_COLUMNS)
    if names is None or (header_key(str(names.name)) == "condition" and not is_gears(names)):
        return None
    return perturbation_labels(names, genes)


def with_technical(obs: pd.DataFrame, inputs: Inputs, by_name: bool = True) -> pd.DataFrame:
    """Add `depth` and `batch`, from the chosen column or, if `by_name`, from one so called."""
    origin = inputs.matrix
    depth, batch = (find_column(obs, names) if by_name else None for names in (DEPTH, BATCH))
    if inputs.batch_column:
        batch = named_column(obs, inputs.batch_column, origin)
    if depth is not None:
        obs = obs.assign(depth=read_numbers(depth, origin))
    if batch is not None:
        obs = obs.assign(batch=batch.astype(object).map(str, na_action="ignore"))
    return obs


def in_subset(obs: pd.DataFrame, subset: Subset, origin: object) -> NDArray[np.bool_]:
    """Mark the rows that have one of the wanted values in each column of `subset`."""
    kept = np.ones(len(obs), dtype=bool)
    for name, wanted in subset.items():
        values = named_column(obs, name, origin).astype(object).map(as_text, na_action="ignore")
        keys = values.map(group_key, na_action="ignore")
        listed = list(map(as_text, wanted if pd.api.types.is_list_like(wanted) else [wanted]))
        if absent := sorted(text for text in listed if not (keys == group_key(text)).any()):
            raise InputError(
                f"{origin}: the subset asks for {examples(absent)} in {name!r}, which holds "
                f"{examples(values.dropna().unique(), 12)}. Choose among those."
            )
        kept &= keys.isin(list(map(group_key, listed))).to_numpy()
    if not kept.any():
        raise InputError(f"{origin}: no row meets every condition of the subset. Loosen it.")
    return kept
