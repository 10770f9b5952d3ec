"""What the numbers are: the scale of expression and the kind of copy number."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pertinfer.data.types import FOLD_CHANGE, CopyNumberKind, DeclaredScale, Scale
from pertinfer.errors import InputError

Values = NDArray[np.floating]

LARGEST_LOG = 40.0  # no log2 of expression is larger
# With fewer values than this, a small maximum does not show that they are logarithms.
_ENOUGH_VALUES = 1000
# Logarithms below _SMALL_LOG restore counts this closely, even if rounded to two decimals.
_SMALL_LOG = 4.0
_COUNT_TOLERANCE = 0.06
# Xena averages a sample's aliquots, so not all do. Of other logarithms, about an eighth would.
_SHARE_RESTORING = 0.75
_ENOUGH_SMALL_VALUES = 20  # fewer could restore counts by chance
# Batch correction leaves linear values slightly below zero.
_LOWEST_LINEAR = -1.0
BASES = (2.0, np.e, 10.0)  # in which expression is logged
_OF_ESTIMATES = " For estimated counts, as from Salmon, kallisto or RSEM, set it to 'counts'."
_DESCRIPTIONS = {
    "counts": "counts",
    "linear": "a linear scale such as TPM or RSEM",
    "log": "logarithms",
    "log-counts": "log2(count + 1)",
}


def value_range(values: Values, path: object) -> tuple[float, float]:
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if np.isnan(low):
        raise InputError(f"{path}: every value is missing. Give a table with measurements.")
    return float(low), float(high)


def are_integers(values: Values) -> bool:
    return not any((np.rint(part) != part)[part == part].any() for part in _parts(values))


def _are_per_million(values: Values) -> bool:
    """Say whether the columns add up as those of TPM or CPM do, even without some genes."""
    totals = np.nansum(values, axis=0)
    return bool(((totals > 0.9e6) & (totals < 1.001e6)).all())


def _parts(values: Values) -> Iterable[Any]:
    """Walk over the values in small blocks, so that no temporary array is as large as they are."""
    return np.nditer(values, flags=["external_loop", "buffered", "zerosize_ok"])


def _share_restoring_counts(values: Values, base: float = 2.0, least: int = 1) -> float:
    """Return the share of small positive values that are log(count + 1); NaN if under `least`."""
    close = total = 0
    bits = float(np.log2(base))
    for part in _parts(values):
        counts = np.exp2(part[(part > 0) & (part < _SMALL_LOG / bits)] * bits) - 1
        close += int((np.abs(counts - np.rint(counts).clip(1)) < _COUNT_TOLERANCE).sum())
        total += counts.size
    return close / total if total >= least else np.nan


def _base_of_logged_counts(values: Values, high: float) -> float | None:
    """Return the base in which non-negative values are log(count + 1), if there is one."""
    for base in BASES:
        if high * np.log2(base) > LARGEST_LOG:
            break
        if _share_restoring_counts(values, base, _ENOUGH_SMALL_VALUES) >= _SHARE_RESTORING:
            return base
    return None


def settle_scale(
    values: Values, declared: DeclaredScale | None, path: object, fitted: Scale | None = None
) -> Scale:
    """Check the declared scale against the values. Restores log-counts to counts, in place.

    Undeclared values that are no counts are taken to be on the `fitted` scale, if they can be.
    Logarithms of raw counts are restored too, since only counts show their depth and noise.
    Fractions that are declared as counts are estimates, and are rounded.
    """
    low, high = value_range(values, path)
    if declared == FOLD_CHANGE:
        return "log"
    restoring = _share_restoring_counts(values) if low >= 0 and high <= LARGEST_LOG else 0.0
    if low >= 0 and are_integers(values):
        looks = "counts"
    elif high > LARGEST_LOG:
        looks = "linear"
    else:
        looks = "log-counts" if restoring >= _SHARE_RESTORING else "log"
    may_be_linear = low >= 0 and looks == "log" and values.size < _ENOUGH_VALUES
    fits = {
        "counts": looks == "counts",
        "linear": may_be_linear or (looks in ("counts", "linear") and low >= _LOWEST_LINEAR),
        "log": high <= LARGEST_LOG,
        "log-counts": not restoring < _SHARE_RESTORING,
    }
    if declared == "counts" and looks == "linear" and low >= 0 and not _are_per_million(values):
        np.rint(values, out=values)
        return "counts"
    scale = declared or "counts"
    to_restore = fitted == "counts" or (declared and not fitted and values.size >= _ENOUGH_VALUES)
    logged = low >= 0 and looks in ("log", "log-counts") and declared in ("log", None)
    if to_restore and logged and (base := _base_of_logged_counts(values, high)):
        return _restored(values, base)
    if not declared and fitted and looks != "counts":
        scale = fitted if fits[fitted] else scale
    if not fits[scale]:
        if looks == "linear" and low < _LOWEST_LINEAR:
            raise InputError(
                f"{path}: values from {low:g} to {high:g} fit no scale of expression. "
                "Give counts, TPM or their logarithms, not z-scores."
            )
        claim = f"is declared as {declared}" if declared else "is not declared"
        other = _OF_ESTIMATES if looks == "linear" and not declared else ""
        raise InputError(
            f"{path}: the scale {claim}, but the values, from {low:g} to {high:g}, look like "
            f"{_DESCRIPTIONS[looks]}. If they are, set the scale to '{looks}'.{other}"
        )
    return _restored(values, 2.0) if scale == "log-counts" else scale


def _restored(values: Values, base: float) -> Scale:
    values *= np.log2(base)
    np.rint(np.exp2(values, out=values), out=values)
    values -= 1
    return "counts"


def settle_copy_number_kind(
    values: Values, declared: CopyNumberKind | None, path: object
) -> CopyNumberKind:
    """Return the declared kind if the values allow it, or else the only kind that they allow."""
    low, high = value_range(values, path)
    integers = are_integers(values)
    # Most genes are near neutral: 0 in calls and log ratios, 2 in absolute copy number.
    measured = np.count_nonzero(values == values)
    fits: dict[CopyNumberKind, bool] = {
        "calls": integers and low >= -2 and high <= 2,
        "log-ratio": True,
        "absolute": low >= 0 and bool(2 * np.count_nonzero(values >= 1) >= measured),
    }
    if low >= 0 and 2 * np.count_nonzero(values >= 1.5) > measured:
        fits["calls"] = fits["log-ratio"] = False
    if declared and fits[declared]:
        return declared
    fits["log-ratio"] &= not integers
    possible = [kind for kind, allowed in fits.items() if allowed]
    if not declared and len(possible) == 1:
        return possible[0]
    claim = f"is declared as {declared}" if declared else "is not declared"
    raise InputError(
        f"{path}: the copy-number kind {claim}, but the values, from {low:g} to {high:g}, look "
        f"like {' or '.join(possible) or 'none of the kinds'}. Set the kind: 0 is neutral in "
        "'calls' (-2 to 2) and 'log-ratio', 2 in 'absolute'."
    )
