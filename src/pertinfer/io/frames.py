"""What a caller holds in memory, as the inputs of a data set."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from pertinfer.data.cohort import Cohort
from pertinfer.data.inputs import Inputs
from pertinfer.data.types import Assay, DeclaredScale
from pertinfer.io.data_sets import read_data_set

if TYPE_CHECKING:
    from anndata import AnnData
    from pandas import Series

    from pertinfer.data.inputs import TableLike

    Expression: TypeAlias = AnnData | TableLike | Cohort
    Labels: TypeAlias = TableLike | Series


def cohort_from_anndata(
    adata: "AnnData",
    labels: "Labels | None" = None,
    assay: Assay = "single-cell",
    scale: DeclaredScale | None = None,
    layer: str | None = None,
    controls: Sequence[str] = (),
) -> Cohort:
    """Read an AnnData as an .h5ad is read, without changing it.

    Parameters
    ----------
    adata
        Cells or samples by genes.
    labels
        A column of `adata.obs`, or a table of labels. By default, `obs["perturbation"]`.
    assay
        What the rows are.
    scale
        The scale of the values. Non-negative integers need none.
    layer
        The layer to read in place of `X`.
    controls
        Further names of a screen's control guides or targets, or `"none"` if it has no controls.

    Returns
    -------
    The cohort that preprocessing and all engines take.

    Examples
    --------
    >>> cohort = cohort_from_anndata(screen, labels="perturbation")
    >>> cohort.assay
    'single-cell'
    """
    inputs = inputs_of(
        expression=adata, labels=labels, assay=assay, scale=scale, layer=layer, controls=controls
    )
    return read_data_set(inputs)


def inputs_of(*, labels: Any = None, **arguments: Any) -> Inputs:
    """Make the inputs of a Python call. Text for `labels` names a column, unless it is a file."""
    if isinstance(labels, str):
        is_column = labels in getattr(arguments.get("expression"), "obs", ())
        if is_column or not (Path(labels).exists() or Path(labels).suffix):
            return Inputs(label_column=labels, **arguments)
    return Inputs(labels=labels, **arguments)
