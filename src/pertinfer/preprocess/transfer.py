"""Whether new data can be scored by a fitted model, and the least change that lets them.

A sample's distance d is the size of what the fitted programmes leave unexplained (`reference.py`).
Among held-out fitted samples, log d has the mean μ and the variance σ². A selection of samples,
such as a subtype, shares a part ρ of that variance, so the middle log d of n samples has the
variance σ² (ρ + (1 − ρ) / n). Data are like the fitted ones if theirs is within that range.

The data are tried as given, and then in another base or unit. Failing that, each gene's mean and
spread are matched to the fitted ones. That would erase biology unless the new samples are a cohort
like the fitted one, which only their co-expression can show. Anything else is refused.
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit
from threadpoolctl import threadpool_limits

from pertinfer.data.cohort import Cohort
from pertinfer.errors import InputError, counted, examples
from pertinfer.io.tables.scales import BASES
from pertinfer.preprocess.matrices import (
    Floats,
    fitted_rows,
    measured_per_row,
    row_deviations,
    row_means,
)
from pertinfer.preprocess.normalise import BulkNormaliser, Normaliser, fit_normaliser
from pertinfer.preprocess.reference import (
    MAX_GENES,
    MAX_SAMPLES,
    MIN_SAMPLES,
    Coexpression,
    Places,
    Reference,
    by_name,
    cases_among,
    evenly,
    in_single_precision,
)
from pertinfer.preprocess.stages import Stages

logger = logging.getLogger(__name__)
Action = Literal["unchecked", "as given", "converted", "matched"]

# The chance that samples like the fitted ones are judged to be unlike them.
LEVEL = 0.001
# ρ in tumours. The cells of one target may share all of their distance, so there it is one.
SHARED_VARIANCE = 0.2
# An outlier lies this many times as far out as one sample may. More than this share is a mixture.
OUTLIER_FACTOR, MAX_SHARE_OF_OUTLIERS = 1.4, 0.05
# The fewest samples that show their genes' means, spreads and co-expression.
MIN_COHORT = 30
# A whole cohort whose genes' spreads differ by this factor from the fitted ones has another unit.
MAX_SPREAD_RATIO = 1.28
# Matching needs these shares of the resemblance and of the breadth that held-out samples reach.
MIN_RESEMBLANCE, MIN_BREADTH = 0.7, 0.6
# It also needs the skewness along the first programme to differ by no more than this and its error.
MAX_SKEW_CHANGE = 0.3
# With less resemblance among themselves, the fitted samples give matching nothing to go by.
MIN_HELD_OUT_RESEMBLANCE = 0.3
# How near the slope between two data sets' levels must be to a change of the logarithm's base.
BASE_TOLERANCE = 0.1


@dataclass(frozen=True)
class Comparison:
    """What was found and done for one data type. `run.json` holds it."""

    data: str
    action: Action
    summary: str
    fitted_genes: int = 0
    shared_genes: int = 0
    # The median distance of the samples as given, over that of held-out fitted samples.
    distance: float | None = None
    # The resemblance of their co-expression, likewise; None for too few samples.
    resemblance: float | None = None
    # Single samples unlike the fitted ones, which count as not measured.
    outliers: list[str] = field(default_factory=list)
    # Whether the samples passed only because they are too few to be judged as a cohort.
    doubtful: bool = False

    @property
    def changes_values(self) -> bool:
        return self.action in ("converted", "matched") or bool(self.outliers)

    @property
    def is_warned_of(self) -> bool:
        return self.changes_values or self.doubtful or self.action == "unchecked"


def as_facts(comparisons: Sequence[Comparison]) -> dict[str, Any]:
    """The entry of `run.json`, whose format calls the outliers `strangers`."""
    entries = list(map(asdict, comparisons))
    for entry in entries:
        entry["strangers"] = entry.pop("outliers")
    return {"comparison": entries} if entries else {}


def _keeps_counts(normaliser: Normaliser) -> bool:
    """Whether the normalised values are still counts, as under the paper's recipe."""
    is_bulk = isinstance(normaliser, BulkNormaliser)
    return is_bulk and (normaliser.recipe, normaliser.scale) == ("paper", "counts")


def comparable(normalised: pd.DataFrame, normaliser: Normaliser) -> pd.DataFrame:
    """Normalised expression on the scale of its reference."""
    return np.log2(normalised + 1) if _keeps_counts(normaliser) else normalised


def adapt_expression(
    stages: Stages, normaliser: Normaliser, reference: Reference | None
) -> tuple[pd.DataFrame, Comparison]:
    """What the fitted normaliser would make of the samples, had they been measured alike."""
    cohort, origin = stages.cohort, ""
    is_bulk, fitted_bulk = cohort.assay == "bulk", isinstance(normaliser, BulkNormaliser)
    # For another assay, or another scale without a reference, the normaliser refuses.
    adjustable = reference is not None and is_bulk == fitted_bulk
    if cohort.scale != normaliser.scale and adjustable:
        origin = f"Its scale is {cohort.scale!r}, and the model's {normaliser.scale!r}. "
        normalised = logs = _own_logs(stages, normaliser.genes)
    else:
        normalised = stages.transformed(normaliser)
        logs = comparable(normalised, normaliser)
        if reference and adjustable and _levels_every_sample(normaliser):
            new = _shared(logs, cohort, reference)
            if new and not new.is_like:  # then the fitted profile says nothing of their depths
                normalised = logs = _own_logs(stages, normaliser.genes)
    adapted, comparison = adapt(logs, cohort, reference, "expression", origin)
    if not comparison.changes_values:
        adapted = normalised
    elif _keeps_counts(normaliser):
        adapted = (np.exp2(adapted) - 1).clip(lower=0)
    return adapted, comparison


def _levels_every_sample(normaliser: Normaliser) -> bool:
    levels = normaliser.levels if isinstance(normaliser, BulkNormaliser) else None
    return levels is not None and not levels.tolerance


def _own_logs(stages: Stages, genes: list[str]) -> pd.DataFrame:
    """Normalise the cohort by itself. A few samples of logarithms are left as they are."""
    cohort = stages.cohort
    if cohort.assay == "bulk" and cohort.scale == "log" and len(cohort.samples) < MIN_COHORT:
        own = cohort.expression_frame()
    else:
        own = stages.transformed(fit_normaliser(cohort))
    rows = fitted_rows(own, genes, f"expression of {cohort.name!r}")
    return pd.DataFrame(rows, pd.Index(genes, name="gene"), own.columns)


def adapt(
    frame: pd.DataFrame, cohort: Cohort, reference: Reference | None, data: str, origin: str = ""
) -> tuple[pd.DataFrame, Comparison]:
    """Genes by the cohort's samples, on the reference's scale: `frame` itself if it is already.

    origin: a sentence on the scale of the data, if that is not the fitted one.
    """
    subject = f"The {data} of {cohort.name!r}"
    with threadpool_limits(1):
        if reference is None or (new := _shared(frame, cohort, reference)) is None:
            return frame, _unchecked(data, subject, reference)
        action, done, adapted = _choose(new, subject, origin)
    outliers = adapted.outliers()
    if len(outliers) > MAX_SHARE_OF_OUTLIERS * len(new.samples):
        raise InputError(
            f"{subject} is mixed. Far from the fitted samples, and from the others given: "
            f"{examples(outliers)}. Give each platform or tissue in a run of its own, and leave "
            "out failed samples."
        )
    summary = f"{subject} {done}. {origin}"
    summary += f"It has {len(new.values):,} of the model's {counted(len(reference.genes), 'gene')}."
    if adapted is not new:
        changed = pd.DataFrame(adapted.values, new.reference.genes, new.samples)
        frame = changed.reindex(index=frame.index, columns=frame.columns)
    if len(outliers):
        frame = frame.drop(columns=outliers).reindex(columns=frame.columns)
        summary += f" Far from all others, and so taken as not measured: {examples(outliers)}."
    comparison = new.described(data, action, summary, reference, outliers.tolist())
    if action != "matched" and adapted.distance > adapted.limit(max(len(new.samples), MIN_COHORT)):
        summary += (
            " But it lies as far out as a cohort that is refused, and so few samples cannot tell "
            "a rare subtype from a related tissue. Rely on the result only if the tissue and the "
            "platform are the fitted ones."
        )
        comparison = replace(comparison, summary=summary, doubtful=True)
    if comparison.is_warned_of:
        logger.warning(summary)
    return frame, comparison


def check_log_odds(frame: pd.DataFrame, cohort: Cohort, reference: Reference | None) -> Comparison:
    """Accept or refuse given log odds. They have their own zero and unit, and are not adjusted."""
    subject = f"The table of log odds {cohort.name!r}"
    with threadpool_limits(1):
        if reference is None or (new := _shared(frame, cohort, reference)) is None:
            return _unchecked("log odds", subject, reference)
        if not new.needs_no_change:
            raise InputError(
                f"{subject} is unlike the fitted one: it lies {new.distance:.1f} times as far from "
                f"the fitted patterns, and has {new.spread:.2f} times the spread. Check the genes' "
                "names, and compute the log odds in base 2 and as for the fit; or fit on "
                "expression, which can be adjusted."
            )
        summary = f"{subject} is like the fitted one, and is used as given."
        return new.described("log odds", "as given", summary, reference, [])


def _unchecked(data: str, subject: str, reference: Reference | None) -> Comparison:
    why = "no gene to compare is measured"
    if reference is None:
        why = (
            "the model holds no summary of them. Another platform, base or tissue would give wrong "
            f"answers. To have that checked, fit the model again, on {MIN_SAMPLES} samples or more"
        )
    logger.warning(summary := f"{subject} was not compared with the fitted data: {why}.")
    return Comparison(data, "unchecked", summary)


def _shared(frame: pd.DataFrame, cohort: Cohort, reference: Reference) -> "_NewData | None":
    """The part of `frame` that can be compared; None if no fitted gene is measured."""
    places = frame.index.get_indexer(reference.genes)
    values = in_single_precision(frame.to_numpy()[places[places >= 0]])
    present, measured = measured_per_row(values) > 0, measured_per_row(values.T) > 0
    if not present.any():
        return None
    return _NewData(
        reference.take(np.flatnonzero(places >= 0)[present]),
        values[np.ix_(present, measured)],
        frame.columns[measured],
        cohort.is_control[measured],
        # Log odds, which have no genes of expression, may be those of cells.
        is_bulk=cohort.assay == "bulk" and len(cohort.genes) > 0,
        unit=cohort.unit,
    )


@dataclass(frozen=True)
class _NewData:
    """The shared genes by the measured samples, and how they compare with the reference."""

    reference: Reference
    values: Floats
    samples: pd.Index
    is_control: NDArray[np.bool_]
    is_bulk: bool
    unit: str

    @cached_property
    def _rows(self) -> Places:
        return evenly(len(self.values), MAX_GENES)

    @cached_property
    def _panel(self) -> Reference:
        return self.reference.take(self._rows)

    @cached_property
    def _cases(self) -> Floats:
        """The panel's values in the samples that are not controls."""
        cases = np.flatnonzero(cases_among(self.is_control))
        return self.values[np.ix_(self._rows, cases[by_name(self.samples[cases], MAX_SAMPLES)])]

    @cached_property
    def _held_out(self) -> Floats:
        """The logarithms of the held-out fitted samples' distances."""
        return np.log(np.maximum(self.reference.distances, np.finfo(np.float32).eps))

    @cached_property
    def distances(self) -> Floats:
        """Each sample's distance, over the median of the held-out ones."""
        found = self._panel.distances_of(self._panel.residuals(self.values[self._rows]))
        return found / np.exp(np.median(self._held_out))

    @cached_property
    def distance(self) -> float:
        return float(np.nanmedian(self.distances))

    def limit(self, count: int) -> float:
        """The median distance that `count` samples like the fitted ones exceed by chance LEVEL."""
        shared, fitted = SHARED_VARIANCE if self.is_bulk else 1, len(self._held_out)
        # μ is an estimate, and so is a root mean square over few genes.
        variance = self._held_out.var(ddof=1) * (shared + (1 - shared) / count + 1 / fitted)
        variance += 1 / (2 * len(self._rows))
        return math.exp(-stdtrit(fitted - 1, LEVEL) * math.sqrt(variance))

    @property
    def is_like(self) -> bool:
        return self.distance <= self.limit(len(self.samples))

    def outliers(self) -> pd.Index:
        """The bulk samples that lie far beyond both the fitted ones and the others given."""
        limit = OUTLIER_FACTOR * self.limit(1) * max(self.distance, 1)
        return self.samples[(self.distances > limit) & self.is_bulk]

    @cached_property
    def spread(self) -> float:
        """The median over genes of their standard deviation, over the fitted one."""
        return float(np.median(row_deviations(self._cases) / self._panel.deviations))

    @property
    def needs_no_change(self) -> bool:
        """Whether the values can be used. In a selection, another spread may be biology."""
        is_in_unit = 1 / MAX_SPREAD_RATIO < self.spread < MAX_SPREAD_RATIO
        return self.is_like and (is_in_unit or bool(self.obstacle))

    def conversions(self) -> list[tuple[float, float]]:
        """The factors and shifts to try for another base or unit, judged by the genes' levels."""
        means, levels = self.reference.means, row_means(self.values)
        if len(means) < MIN_COHORT or means.std() < np.median(self.reference.deviations):
            return []  # the levels of few genes, or of log ratios, tell nothing
        slope = float(np.polyfit(means, levels, 1)[0])
        factors = (math.log(given, fitted) for given in BASES for fitted in BASES)
        factor = min(factors, key=lambda factor: abs(factor * slope - 1))
        if abs(factor * slope - 1) > BASE_TOLERANCE:
            return []
        return [(factor, 0.0), (factor, float(np.median(means - factor * levels)))]

    @cached_property
    def coexpression(self) -> Coexpression | None:
        """None where the new samples are too few to show it, or the fitted ones have too little."""
        is_clear = self.reference.resemblance >= MIN_HELD_OUT_RESEMBLANCE
        if self._cases.shape[1] < MIN_COHORT or not is_clear:
            return None
        return self._panel.coexpression(self._cases)

    @property
    def resemblance(self) -> float | None:
        found = self.coexpression
        return None if found is None else found.resemblance / self.reference.resemblance

    @cached_property
    def obstacle(self) -> str:
        """Why the genes' means and spreads cannot be matched; empty if they can."""
        reference, unit, count = self.reference, self.unit, self._cases.shape[1]
        if count < MIN_COHORT:
            return (
                "Another platform, another tissue and wrong gene names all look like this. A "
                f"platform can be adjusted for from {MIN_COHORT} {unit} on, and this has {count}. "
                "Give them with the rest of their cohort, or fit a model on data like them."
            )
        if (found := self.coexpression) is None:
            return (
                f"The fitted {unit} show too little co-expression to tell another platform from "
                "another tissue or wrong gene names. Fit a model on data like the new ones."
            )
        if found.resemblance < MIN_RESEMBLANCE * reference.resemblance:
            return (
                f"Its genes do not vary together as the fitted ones do: the resemblance is "
                f"{self.resemblance:.0%}, and adjusting takes {MIN_RESEMBLANCE:.0%}. Near 0%, "
                "the genes' names are probably wrong: check the first column, and --gene-map. "
                "Otherwise it is of another tissue, one subtype or several platforms: give one "
                "whole cohort of the fitted tissue, or fit a model on data like these."
            )
        # The skewness of n normal values has the variance 6 / n.
        error = math.sqrt(6 / count + 6 / len(reference.distances))
        is_skewed = abs(found.skew - reference.skews[0]) > MAX_SKEW_CHANGE + 1.5 * error
        if is_skewed or found.breadth < MIN_BREADTH * reference.breadth:
            return (
                f"Its {unit} are also another mix of subtypes, so adjusting for the platform "
                "would erase that biology. Give the whole cohort that they were selected from."
            )
        return ""

    def matched(self) -> "_NewData":
        """The data with each gene's fitted mean and spread; NaN for a gene that does not vary."""
        cases = self.values[:, cases_among(self.is_control)].astype(float)
        deviations = row_deviations(cases)
        usable = (deviations > 1e-6) & (measured_per_row(cases) >= MIN_SAMPLES)
        factors = self.reference.deviations / np.where(usable, deviations, np.nan)
        centred = self.values - row_means(cases)[:, None]
        return replace(self, values=centred * factors[:, None] + self.reference.means[:, None])

    def described(
        self, data: str, action: Action, summary: str, whole: Reference, outliers: list[str]
    ) -> Comparison:
        resemblance = self.resemblance and round(self.resemblance, 2)
        genes = len(whole.genes), len(self.values)
        return Comparison(
            data, action, summary, *genes, round(self.distance, 2), resemblance, outliers
        )


def _choose(new: _NewData, subject: str, origin: str) -> tuple[Action, str, _NewData]:
    """The least change that makes the data like the fitted ones: its name, words and result."""
    unit = new.unit
    is_usable = not origin and new.needs_no_change
    # Residuals of counts and logarithms of single cells differ by more than a line.
    for factor, shift in new.conversions() if new.is_bulk or not origin else ():
        # One sample in another base can lie within the fitted range, so its levels decide first.
        if is_usable and factor == 1:
            break
        converted = replace(new, values=factor * new.values + shift)
        if converted.needs_no_change:
            done = (
                f"is in another base or unit than that of the fitted {unit}: its logarithms "
                f"were multiplied by {factor:.3g} and shifted by {shift:.2f}"
            )
            return "converted", done, converted
    if is_usable:
        return "as given", f"is like that of the fitted {unit}, and is used as given", new
    if new.obstacle:
        raise InputError(
            f"{subject} is unlike that of the fitted {unit}: it lies {new.distance:.1f} times as "
            f"far from their patterns as they do. {origin}{new.obstacle}"
        )
    done = (
        f"differs from that of the fitted {unit} as another platform does, so each gene's mean "
        f"and spread were matched to theirs (co-expression resembles by {new.resemblance:.0%}). "
        f"This takes the {len(new.samples):,} {unit} to be a cohort like the fitted one"
    )
    return "matched", done, new.matched()
