"""Log odds, base 2, that a gene shows an effect in a tumour or cell.

With normals, the odds of a value are its tail probability among the tumours over that among the
normals, both from kernel estimates. Without, they are its density under N(m, (2s)²) over that under
N(m, s²), for the gene's median m and robust spread s. Cells are treated in `cell_log_odds.py`.
Of the labels, only which samples are normals, or controls, is used. Zero is no evidence.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.cohort import Cohort
from pertinfer.data.schema import stored
from pertinfer.errors import InputError, examples
from pertinfer.preprocess.cell_log_odds import tabulate_log_odds
from pertinfer.preprocess.density import (
    GRID_POINTS,
    Curves,
    join_curves,
    plug_in_bandwidths,
    tail_probabilities,
)
from pertinfer.preprocess.matrices import (
    Floats,
    fitted_rows,
    measured_per_row,
    row_deviations,
    row_medians,
    varying_rows,
)
from pertinfer.settings import Recipe
from pertinfer.stats.scaling import MAD_TO_DEVIATION
from pertinfer.threads import blocks, in_threads

Fitted = TypeVar("Fitted")

# One gene in one sample gives odds of at most 64 to 1, either way.
CAP = 6.0
# The fewest normals that serve as the baseline, and the fewest samples that show a spread.
MIN_NORMALS, MIN_SAMPLES = 10, 3
# A group's spread is at least this share of the standard deviation over all samples,
# so that tied values, such as zero counts, do not make every other value extreme.
MIN_RELATIVE_SPREAD = 0.25
# Without normals, an effect is taken to widen a gene's distribution by this factor.
EFFECT_WIDTH = 2.0
# The default's table keeps every fourth point of the normals' grid.
THINNING = 4
GENES_PER_BLOCK = 256


@dataclass(frozen=True)
class LogOddsModel(ABC):
    """Fitted log odds of the E-genes `genes`."""

    genes: list[str]

    def transform(self, normalised: pd.DataFrame, threads: int = 1) -> pd.DataFrame:
        """E-genes by the columns of `normalised`; zero where a gene or value is missing."""
        log_odds = fitted_rows(normalised, self.genes, "normalised expression")

        def fill(rows: slice) -> None:
            block = self._log_odds(log_odds[rows], rows)
            log_odds[rows] = np.where(np.isfinite(block), block, 0.0)

        list(in_threads(fill, blocks(len(self.genes), GENES_PER_BLOCK), threads))
        return pd.DataFrame(
            log_odds, pd.Index(self.genes, name="gene"), normalised.columns, copy=False
        )

    @abstractmethod
    def _log_odds(self, values: Floats, rows: slice) -> Floats:
        """Log odds for `values` of the genes at `rows`; what is not finite counts as zero."""


@stored("paper_log_odds", "genes tumours normals")
@dataclass(frozen=True)
class PaperLogOdds(LogOddsModel):
    """The ratio of a value's tail probabilities among tumours and among normals."""

    tumours: Curves
    normals: Curves

    def _log_odds(self, values: Floats, rows: slice) -> Floats:
        return _log_ratio(self.tumours[rows].at(values), self.normals[rows].at(values))


@stored("log_odds_against_normals", "genes table")
@dataclass(frozen=True)
class LogOddsAgainstNormals(LogOddsModel):
    """The capped ratio of tail probabilities, tabulated over the normals' range."""

    table: Curves

    def _log_odds(self, values: Floats, rows: slice) -> Floats:
        return self.table[rows].at(values)


@stored("cell_log_odds", "genes table")
@dataclass(frozen=True)
class CellLogOdds(LogOddsAgainstNormals):
    """A table of single cells' log odds, under either recipe; see `cell_log_odds.py`."""


@stored("log_odds_against_cohort", "genes centres spreads")
@dataclass(frozen=True)
class LogOddsAgainstCohort(LogOddsModel):
    """The ratio of two normal densities around the cohort's median, one EFFECT_WIDTH as wide."""

    centres: Floats
    spreads: Floats

    def _log_odds(self, values: Floats, rows: slice) -> Floats:
        scores = (values - self.centres[rows, None]) / self.spreads[rows, None]
        slope = (1 - EFFECT_WIDTH**-2) / (2 * np.log(2))
        return np.minimum(slope * scores**2 - np.log2(EFFECT_WIDTH), CAP)


def fit_log_odds(
    normalised: pd.DataFrame, cohort: Cohort, recipe: Recipe = "default", threads: int = 1
) -> LogOddsModel:
    """Fit on genes by samples of `cohort`, normals included, normalised by the same recipe."""
    is_normal = _normal_columns(normalised.columns, cohort)
    values = normalised.to_numpy()
    normals = is_normal.sum()
    if cohort.assay == "bulk" and recipe == "paper" and normals < MIN_NORMALS:
        raise InputError(
            f"The paper's log odds need {MIN_NORMALS} normal samples, and {cohort.name!r} has "
            f"{normals}. Use the default recipe, which needs none."
        )

    def by_block(fit: Callable[[Floats, Floats], Fitted]) -> list[Fitted]:
        def fit_block(rows: slice) -> Fitted:
            block = np.ascontiguousarray(values[rows], dtype=np.float64)
            return fit(block.compress(~is_normal, axis=1), block.compress(is_normal, axis=1))

        return list(in_threads(fit_block, blocks(len(values), GENES_PER_BLOCK), threads))

    def names(kept: NDArray[np.bool_]) -> list[str]:
        if not kept.any():
            raise InputError(
                f"No gene of {cohort.name!r} gives log odds: its expression is constant, missing "
                "or, by the paper's recipe, outside the normals' range. Check the matrix."
            )
        return normalised.index[kept].tolist()

    if cohort.assay == "single-cell":
        table = join_curves(by_block(tabulate_log_odds))
        table = replace(table, heights=table.heights.clip(-CAP, CAP).astype(np.float32))
        return CellLogOdds(names(table.step > 0), table[table.step > 0])
    if recipe == "paper":
        in_tumours, in_normals, informative = zip(*by_block(_paper_tails), strict=True)
        genes = names(np.concatenate(informative))
        return PaperLogOdds(genes, join_curves(list(in_tumours)), join_curves(list(in_normals)))
    if normals >= MIN_NORMALS:
        table = join_curves(by_block(_capped_table))
        kept = table.step > 0
        return LogOddsAgainstNormals(names(kept), table[kept])
    centres, spreads = np.hstack(by_block(_centres_and_spreads))
    kept = spreads > 0
    return LogOddsAgainstCohort(names(kept), centres[kept], spreads[kept])


def _normal_columns(samples: pd.Index, cohort: Cohort) -> NDArray[np.bool_]:
    positions = cohort.samples.index.get_indexer(samples)
    if (positions < 0).any():
        raise InputError(
            f"The normalised expression has samples that are not in {cohort.name!r}: "
            f"{examples(samples[positions < 0])}. Normalise that cohort again."
        )
    is_normal = cohort.is_control[positions]
    if (tumours := (~is_normal).sum()) < MIN_SAMPLES:
        raise InputError(
            f"Fitting log odds takes {MIN_SAMPLES} samples that are not controls, and "
            f"{cohort.name!r} has {tumours}. Add samples, or predict with a fitted model."
        )
    return is_normal


def _log_ratio(above: Floats, below: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log2(above / below)


def _paper_tails(tumours: Floats, normals: Floats) -> tuple[Curves, Curves, NDArray[np.bool_]]:
    """Both groups' tails for the genes whose median log odds is not zero, and which those are."""
    in_tumours = tail_probabilities(tumours, plug_in_bandwidths(tumours))
    in_normals = tail_probabilities(normals, plug_in_bandwidths(normals))
    log_odds = _log_ratio(in_tumours.at(tumours), in_normals.at(tumours))
    log_odds[~np.isfinite(log_odds) & ~np.isnan(tumours)] = 0
    kept = np.abs(row_medians(log_odds)) > 0
    return in_tumours[kept], in_normals[kept], kept


def _least_spreads(values: Floats) -> Floats:
    """The floor on each row's spread; NaN for a row that is constant."""
    return np.where(varying_rows(values), MIN_RELATIVE_SPREAD * row_deviations(values), np.nan)


def _smooth_tails(values: Floats, least_spreads: Floats) -> Curves:
    """Tails at the normal-reference bandwidth, which tied values cannot shrink to nothing."""
    measured = measured_per_row(values)
    sizes = np.where(measured >= MIN_SAMPLES, measured, np.nan)
    spreads = np.maximum(row_deviations(values), least_spreads)
    return tail_probabilities(values, spreads * (4 / sizes) ** (1 / 3))


def _capped_table(tumours: Floats, normals: Floats) -> Curves:
    least_spreads = _least_spreads(np.hstack([tumours, normals]))
    in_tumours = _smooth_tails(tumours, least_spreads)
    in_normals = _smooth_tails(normals, least_spreads)
    points = in_normals.start[:, None] + np.outer(in_normals.step, range(0, GRID_POINTS, THINNING))
    # A new tumour beyond all fitted ones is as rare as the most extreme of them, not impossible.
    rarest = 0.5 / np.maximum(measured_per_row(tumours), 1)
    tails = np.maximum(in_tumours.at(points), rarest[:, None])
    log_odds = np.clip(_log_ratio(tails, in_normals.heights[:, ::THINNING]), -CAP, CAP)
    step = np.where(in_tumours.step > 0, in_normals.step * THINNING, np.nan)
    return Curves(in_normals.start, step, log_odds.astype(np.float32))


def _centres_and_spreads(tumours: Floats, normals: Floats) -> Floats:
    values = np.hstack([tumours, normals])
    centres = row_medians(values)
    spreads = MAD_TO_DEVIATION * row_medians(np.abs(values - centres[:, None]))
    return np.array([centres, np.maximum(spreads, _least_spreads(values))])
