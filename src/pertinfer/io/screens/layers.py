"""Which of an AnnData's matrices holds a screen's counts."""

import logging
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import issparse

from pertinfer.data.inputs import Inputs
from pertinfer.data.types import Scale
from pertinfer.errors import InputError, examples
from pertinfer.io.screens.stores import is_by_gene
from pertinfer.io.tables.damage import naming_damage
from pertinfer.io.tables.layout import header_key

if TYPE_CHECKING:
    from anndata import AnnData

logger = logging.getLogger(__name__)
_COUNTS = ("counts", "count", "rawcounts", "raw", "umi", "umis", "umicounts", "rnacounts")
# Values are judged by so many cells, or genes if that is how they are stored.
_CELLS = 1000


def find_layer(data: "AnnData", inputs: Inputs, fitted: Scale | None) -> str | None:
    """Return the layer with the counts, or `raw`, if X has none and no other scale is asked for."""
    origin = inputs.matrix
    if (inputs.scale or fitted or "counts") != "counts" or are_counts(data.X, origin):
        return None
    layers = [name for name in data.layers if name and are_counts(data.layers[name], origin)]
    named = [name for key in _COUNTS for name in layers if header_key(name) == key]
    if data.raw is not None and "raw" not in data.layers and are_counts(data.raw.X, origin):
        named.append("raw")
    if named:
        logger.warning(f"{origin} has no counts in X, so its layer {named[0]!r} is read.")
        return named[0]
    if layers:
        raise InputError(
            f"{origin} has no counts in X, but {examples(layers, 12)} may hold them. "
            "Name one as `layer`, or declare the `scale` of X."
        )
    if data.X is not None and ((values := _first_values(data.X, origin)) < 0).any():
        raise InputError(
            f"{origin}: the values, from {np.nanmin(values):g} to {np.nanmax(values):g}, "
            "may be z-scores, and no layer has counts. Give counts, or set the scale to 'log' "
            "to take the values as they are."
        )
    return None


def _first_values(matrix: Any, origin: object) -> np.ndarray:
    with naming_damage(origin):
        part = matrix[:, :_CELLS] if is_by_gene(matrix) else matrix[:_CELLS]
    return part.data if issparse(part) else np.asarray(part).ravel()


def are_counts(matrix: Any, origin: object) -> bool:
    if matrix is None:
        return False
    values = _first_values(matrix, origin)
    return values.dtype.kind in "biuf" and not ((values < 0) | (values % 1 > 0)).any()
