"""Heat maps of perturbation probabilities and pathway activities."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from scipy.cluster.hierarchy import leaves_list, linkage

from pertinfer.plots.style import PROBABILITY_COLOURS, RED, SIGNED_COLOURS, shortened
from pertinfer.threads import blocks

_MOST_NAMED_COLUMNS = 40
_MOST_CLUSTERED = 3000  # clustering takes quadratic memory
_MOST_COLUMNS = 1000  # more would be thinner than a pixel
_IPA_ROWS, _IPA_ROWS_PER_PATHWAY = 60, 4
_COLOURED_SHARE = 0.99  # of the values lie within a signed colour scale


def clustered(matrix: pd.DataFrame) -> pd.DataFrame:
    """Rows and columns reordered so that similar ones are neighbours."""
    values = matrix.to_numpy(float)
    rows = _order(values)
    return matrix.iloc[rows, _order(values[rows].T)]


def _order(rows: np.ndarray) -> np.ndarray:
    if 2 < len(rows) <= _MOST_CLUSTERED:
        return leaves_list(linkage(rows, "ward"))
    return np.lexsort((-rows.max(axis=1), rows.argmax(axis=1), ~rows.any(axis=1)))


def _narrowed(matrix: pd.DataFrame) -> np.ndarray:
    """Neighbouring columns are averaged where there are too many to see."""
    size = _group_size(matrix.shape[1])
    values = matrix.to_numpy(float)
    return np.column_stack([values[:, part].mean(axis=1) for part in blocks(values.shape[1], size)])


def _group_size(columns: int) -> int:
    return -(-columns // _MOST_COLUMNS)


def samples_label(samples: int) -> str:
    size = _group_size(samples)
    return "Samples" if size == 1 else f"Samples, averaged {size:,} at a time"


def _show(axes: Axes, pixels: np.ndarray, shape: tuple[int, int], **style: Any) -> AxesImage:
    extent = (-0.5, shape[1] - 0.5, shape[0] - 0.5, -0.5)
    return axes.imshow(pixels, aspect="auto", interpolation="nearest", extent=extent, **style)


def draw_matrix(
    axes: Axes, matrix: pd.DataFrame, colours: str, low: float, high: float
) -> AxesImage:
    """One heat map with named rows; columns are named where there is room."""
    image = _show(axes, _narrowed(matrix), matrix.shape, cmap=colours, vmin=low, vmax=high)
    axes.set_yticks(range(len(matrix)), [shortened(str(name)) for name in matrix.index])
    named = matrix.columns if matrix.shape[1] <= _MOST_NAMED_COLUMNS else []
    axes.set_xticks(range(len(named)), [shortened(str(name), 20) for name in named], rotation=90)
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, linewidth=0.5)
    return image


def colour_limit(values: np.ndarray) -> float:
    """The end of a signed colour scale, which a few extreme values do not stretch."""
    return float(np.quantile(np.abs(np.nan_to_num(values)), _COLOURED_SHARE)) or 1.0


def label_right(axes: Axes, places: Iterable[float], labels: Iterable[str], size: int = 7) -> None:
    right = axes.secondary_yaxis("right")
    right.set_ticks(list(places), list(labels), size=size)
    right.tick_params(length=0)


def gamma_table(gamma: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """Γ and the observed labels, a row per gene and sample, in the order of the heat map."""
    ordered = gamma.reindex_like(clustered(gamma.fillna(0)))
    ordered = ordered.rename_axis(index="gene", columns="sample")
    table = ordered.stack(future_stack=True).to_frame("probability")
    labels = labels[labels["weight"] > 0] if "weight" in labels else labels
    table["labelled"] = table.index.isin(pd.MultiIndex.from_frame(labels[["gene", "sample"]]))
    return table.reset_index()


def draw_gamma(table: pd.DataFrame) -> Figure:
    """Γ, under a strip in each row that shows where that perturbation was observed.

    If the table has each gene's `has_effects` and `trust`, they stand beside its row.
    """
    genes, samples = table["gene"].unique(), table["sample"].unique()
    wide = table.pivot(index="gene", columns="sample")
    gamma, labelled = (wide[name].loc[genes, samples] for name in ("probability", "labelled"))
    figure = Figure((8, 2 + min(0.32 * len(genes), 2 + 0.14 * len(genes))))
    axes = figure.subplots()
    image = draw_matrix(axes, gamma, PROBABILITY_COLOURS, 0, 1)
    shares = _narrowed(labelled)
    # The top quarter of each row: red, as strong as the share of its samples that are labelled.
    strips = np.zeros((4 * len(genes), shares.shape[1], 4))
    strips[::4, :, :3] = 1 - shares[..., None] * (1 - np.array(to_rgb(RED)))
    strips[::4, :, 3] = 1
    _show(axes, strips, gamma.shape)
    axes.set(xlabel=samples_label(len(samples)), ylabel="P-genes")
    if "trust" in table:
        verdicts = table.drop_duplicates("gene")
        words = "effects: " + verdicts["has_effects"] + "; trust: " + verdicts["trust"]
        if "beyond_subtypes" in table:
            words = (words + "; " + verdicts["beyond_subtypes"].fillna("")).str.rstrip("; ")
        label_right(axes, range(len(genes)), words)
    figure.colorbar(image, label="Probability", pad=0.02)
    figure.legend(handles=[Patch(color=RED, label="observed label")], loc="outside lower right")
    return figure


def ipa_table(ipa: pd.DataFrame) -> pd.DataFrame:
    """The entities whose IPA varies most, each once and from many pathways, clustered."""
    ranked = ipa.std(axis=1, ddof=0).sort_values(ascending=False, kind="stable").index
    rows = ranked.to_frame(index=False).drop_duplicates("entity")
    each = max(_IPA_ROWS_PER_PATHWAY, _IPA_ROWS // rows["pathway"].nunique())
    rows = rows.groupby("pathway").head(each).head(_IPA_ROWS)
    return clustered(ipa.loc[pd.MultiIndex.from_frame(rows)])


def draw_ipa(table: pd.DataFrame) -> Figure:
    """The index has `pathway` and `entity`, and perhaps a `title` to show for the pathway."""
    figure = Figure((10, 1.8 + 0.135 * len(table)))
    axes = figure.subplots()
    limit = colour_limit(table.to_numpy())
    rows = table.index.to_frame()
    image = draw_matrix(axes, table.set_axis(rows["entity"]), SIGNED_COLOURS, -limit, limit)
    axes.tick_params(axis="y", labelsize=7)
    axes.set_xlabel(samples_label(table.shape[1]))
    pathways = [shortened(name, 36) for name in rows.get("title", rows["pathway"])]
    if len(set(pathways)) > 1:
        label_right(axes, range(len(table)), pathways)
    figure.colorbar(image, label="IPA (log10 odds ratio)", shrink=0.4, pad=0.02, extend="both")
    return figure
