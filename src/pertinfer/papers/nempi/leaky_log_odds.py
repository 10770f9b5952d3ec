"""The NEMπ paper's single-cell log odds, which LEAK: each cell's are computed with its label.

A classifier recovers even meaningless labels from them. They exist to show that, and no analysis
uses them. The authors' script also reads most values from another cell's column; this does not.
"""

import numpy as np
import pandas as pd

from pertinfer.data.cohort import Cohort
from pertinfer.errors import InputError
from pertinfer.preprocess.density import GRID_MARGIN, GRID_POINTS, grid, plug_in_bandwidths
from pertinfer.preprocess.matrices import Floats

SMALLEST_SHARE = 0.01  # stands for a tail share of zero


def leaky_log_odds(normalised: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    """Genes by the cells that are not controls, in natural logarithms as the authors have them.

    Cells with the same targets form a group, as do the unlabelled ones.
    """
    is_control = normalised.columns.isin(cohort.samples.index[cohort.is_control])
    if not is_control.any():
        raise InputError(f"The paper's log odds need control cells; {cohort.name!r} has none.")
    cells, values = normalised.columns[~is_control], normalised.to_numpy()
    targets = cohort.labels.groupby("sample")["gene"].agg(frozenset).reindex(cells)
    groups = pd.factorize(targets)[0]
    control_grid, others = _grid(values[:, is_control]), values[:, ~is_control]
    log_odds = np.zeros(others.shape, np.float32)
    for group in np.unique(groups):
        own = others[:, groups == group]
        in_own, in_controls = _tail_shares(own, *_grid(own)), _tail_shares(own, *control_grid)
        in_own = np.where(in_own == 0, np.minimum(SMALLEST_SHARE, in_controls), in_own)
        in_controls = np.where(in_controls == 0, np.minimum(SMALLEST_SHARE, in_own), in_controls)
        defined = (in_own > 0) & (in_controls > 0)
        ratios = np.divide(in_own, in_controls, np.ones(own.shape), where=defined)
        log_odds[:, groups == group] = np.log(ratios)
    return pd.DataFrame(log_odds, normalised.index, cells)


def _grid(values: Floats) -> tuple[Floats, Floats]:
    return grid(values, GRID_MARGIN * plug_in_bandwidths(values))


def _tail_shares(values: Floats, start: Floats, step: Floats) -> Floats:
    """The lesser of the shares of grid points on either side of a value; NaN without a grid."""
    positions = (values - start[:, None]) / step[:, None]
    points = np.minimum(np.floor(positions) + 1, GRID_POINTS - np.ceil(positions))
    return points.clip(0) / GRID_POINTS
