"""Measurements to the three states that PARADIGM observes, each data type by its own rule.

A value, less its gene's centre, is down below one cut and up above another. Expression and protein
are centred on each gene's median and cut at the thirds of all values. Methylation is centred
likewise and has fixed cuts. Copy number has fixed cuts around its own zero.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pertinfer.data.cohort import Cohort
from pertinfer.data.schema import stored
from pertinfer.data.types import DATA_TYPES, EXPRESSION, CopyNumberKind, in_words
from pertinfer.errors import InputError
from pertinfer.preprocess.matrices import Floats, fitted_rows, measured_per_row, row_medians
from pertinfer.preprocess.normalise import Normaliser, fit_normaliser
from pertinfer.settings import Centre, Recipe

MISSING = 2
STATE_NAMES = {-1: "down", 0: "neutral", 1: "up"}
# The cuts on either side of zero: of log2 copy ratios, and of changes in methylation's beta.
LOG_RATIO_CUT, BETA_CHANGE_CUT = 0.3, 0.2
# Fewer genes than this cannot tell a doubled genome from gains.
MIN_GENES_FOR_PLOIDY = 200
# Per kind of copy number: the cut on either side of zero, and what zero stands for.
COPY_NUMBER_RULES = {
    "calls": (0.0, "a call of 0"),
    "log-ratio": (LOG_RATIO_CUT, "a log2 ratio of 0"),
    "absolute": (LOG_RATIO_CUT, "two copies, or the tumour's ploidy if higher (log2 ratio)"),
}


@stored("cuts", "genes centres lower upper relative_to")
@dataclass(frozen=True)
class Cuts:
    """A value, less its gene's centre, is -1 below `lower`, 1 above `upper`, and otherwise 0."""

    genes: list[str]
    centres: Floats
    lower: float
    upper: float
    relative_to: str

    def states(self, frame: pd.DataFrame, data: str) -> pd.DataFrame:
        # Single precision throughout: a value on a cut stays on it, however it was stored.
        values = fitted_rows(frame, self.genes, data).astype(np.float32, copy=False)
        values -= self.centres[:, None]
        states = (values > self.upper).view(np.int8) - (values < self.lower).view(np.int8)
        states[np.isnan(values)] = MISSING
        return pd.DataFrame(states, pd.Index(self.genes, name="gene"), frame.columns)


@stored("discretiser", "normaliser cuts copy_number_kind")
@dataclass(frozen=True)
class Discretiser:
    """Fitted cuts for each data type of a cohort."""

    normaliser: Normaliser
    cuts: dict[str, Cuts]  # by data type, of those that were fitted
    copy_number_kind: CopyNumberKind | None

    def transform(
        self, cohort: Cohort, threads: int = 1, normalised: pd.DataFrame | None = None
    ) -> dict[str, pd.DataFrame]:
        """Per data type, genes by the samples that are not controls: -1, 0, 1 or MISSING.

        `normalised` is what the normaliser makes of the cohort, where that is at hand.
        """
        tumours = _tumours(cohort)
        if normalised is None:
            normalised = self.normaliser.transform(cohort, threads)
        states = {}
        for data_type in cohort.data_types:
            data = f"{in_words(data_type)} of {cohort.name!r}"
            self._check_fitted(data_type, cohort, data)
            if data_type == EXPRESSION:
                frame = normalised.astype(np.float32)
            else:
                frame = centred_measurement(cohort, data_type)
            every_sample = self.cuts[data_type].states(frame, data)
            states[data_type] = every_sample.reindex(columns=tumours, fill_value=MISSING)
        return states

    def _check_fitted(self, data_type: str, cohort: Cohort, data: str) -> None:
        if data_type not in self.cuts:
            raise InputError(
                f"The model was fitted without such data as the {data}. "
                "Leave that file out, or fit a new model with it."
            )
        if _is_copies(data_type) and cohort.copy_number_kind != self.copy_number_kind:
            raise InputError(
                f"The {data} is of kind {cohort.copy_number_kind!r}, but the model was fitted on "
                f"{self.copy_number_kind!r}. Give that kind, or fit a new model."
            )


def fit_discretiser(
    cohort: Cohort,
    centre: Centre = "tumours",
    recipe: Recipe = "default",
    threads: int = 1,
    normalised: tuple[pd.DataFrame, Normaliser] | None = None,
) -> Discretiser:
    """Fit the cuts. Both recipes start from log expression of the expressed genes."""
    _tumours(cohort)
    if centre == "normals" and not cohort.is_control.any():
        raise InputError(
            f"{cohort.name!r} has no normal samples to centre on. "
            "Label them 'control', or centre on the tumours."
        )
    if normalised is None:
        normaliser = fit_normaliser(cohort)
        normalised = normaliser.transform(cohort, threads), normaliser
    cuts = {EXPRESSION: _cut_in_thirds(normalised[0], cohort, centre, recipe)}
    cuts |= {name: _fit_cuts(cohort, name, centre, recipe) for name in cohort.measurements}
    return Discretiser(
        normalised[1], cuts, cohort.copy_number_kind if any(map(_is_copies, cuts)) else None
    )


def _fit_cuts(cohort: Cohort, data_type: str, centre: Centre, recipe: Recipe) -> Cuts:
    frame = centred_measurement(cohort, data_type)
    match DATA_TYPES[data_type].quantity:
        case "copies" if recipe == "paper":
            return _cut_in_thirds(frame, cohort, "tumours", recipe)
        case "copies":
            cut, neutral = COPY_NUMBER_RULES[str(cohort.copy_number_kind)]
            zeros = np.zeros(len(frame), dtype=np.float32)
            return Cuts(frame.index.tolist(), zeros, 0.0 - cut, cut, neutral)
        case "beta":
            centres, baseline = _centres(frame, cohort, centre)
            return Cuts(frame.index.tolist(), centres, -BETA_CHANGE_CUT, BETA_CHANGE_CUT, baseline)
    return _cut_in_thirds(frame, cohort, centre, recipe)


def _is_copies(data_type: str) -> bool:
    return DATA_TYPES[data_type].quantity == "copies"


def as_states(frame: pd.DataFrame) -> pd.DataFrame:
    """The states of a matrix that already holds -1, 0, 1 and NaN."""
    missing = frame.isna()
    wrong = ~(missing | frame.isin(list(STATE_NAMES))).to_numpy(dtype=bool)
    if wrong.any():
        row, column = np.unravel_index(wrong.argmax(), wrong.shape)
        raise InputError(
            f"Gene {frame.index[row]!r} has the value {frame.iat[row, column]} in sample "
            f"{frame.columns[column]!r}, but discrete data hold only -1, 0, 1 or nothing. "
            "Correct the matrix, or leave out --discrete."
        )
    return frame.mask(missing, MISSING).astype(np.int8)


def _tumours(cohort: Cohort) -> pd.Index:
    tumours = cohort.samples.index[~cohort.is_control]
    if tumours.empty:
        raise InputError(f"Every sample of {cohort.name!r} is a control. Add tumours.")
    return tumours


def centred_measurement(cohort: Cohort, data_type: str) -> pd.DataFrame:
    """A further data type as it is; but absolute copies become log2 ratios to the ploidy."""
    copies = cohort.measurements[data_type]
    if not _is_copies(data_type) or cohort.copy_number_kind != "absolute":
        return copies
    by_sample = copies.to_numpy(dtype=np.float32).T
    enough = measured_per_row(by_sample) >= MIN_GENES_FOR_PLOIDY
    ploidy = np.where(enough, np.maximum(np.round(row_medians(by_sample)), 2), 2)
    # Half a copy stands in for none, which has no logarithm.
    return np.log2(copies.clip(lower=0.5) / ploidy)


def _columns(frame: pd.DataFrame, samples: pd.Index) -> Floats:
    return frame.to_numpy(dtype=np.float32)[:, frame.columns.isin(samples)]


def _centres(frame: pd.DataFrame, cohort: Cohort, centre: Centre) -> tuple[Floats, str]:
    """Each gene's median, and its description. Normals that lack this data type cannot serve."""
    values = _columns(frame, cohort.samples.index[cohort.is_control])
    if centre == "tumours" or np.isnan(values).all():
        centre, values = "tumours", _columns(frame, _tumours(cohort))
    measured = np.count_nonzero(measured_per_row(values.T))
    return row_medians(values), f"each gene's median in {measured:,} {centre}"


def _cut_in_thirds(frame: pd.DataFrame, cohort: Cohort, centre: Centre, recipe: Recipe) -> Cuts:
    """Cuts at the thirds of all the tumours' centred values. By default ties are neutral."""
    frame = frame.astype(np.float32)
    centres, baseline = _centres(frame, cohort, centre)
    pooled = (_columns(frame, _tumours(cohort)) - centres[:, None]).ravel(order="K")
    size = len(pooled) - int(np.count_nonzero(np.isnan(pooled)))

    def ranked(rank: int) -> np.float32:
        rank = max(min(rank, size - 1), 0)
        pooled.partition(rank)  # NaN goes last
        return pooled[rank]

    if recipe == "paper":
        # Ties take their highest rank, so values on the upper cut are up.
        lower = ranked(math.ceil(size / 3))
        upper = np.nextafter(ranked(math.ceil(2 * size / 3)), np.float32(-np.inf))
    else:
        lower, upper = ranked(size // 3), ranked(size - 1 - size // 3)
    return Cuts(frame.index.tolist(), centres, float(lower), float(upper), baseline)
