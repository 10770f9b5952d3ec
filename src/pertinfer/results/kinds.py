"""The kinds of result, for code that is given a folder and must find out what it holds.

Classes and functions are named, not imported, so that a command loads only the method it needs.
"""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from pertinfer.errors import InputError
from pertinfer.results.folder import RUN_RECORD, read_record
from pertinfer.results.interface import BaseResult
from pertinfer.results.store import stored_kind


class Entry(NamedTuple):
    """Each of the names is a `module:name` inside the package."""

    result: str
    figures: str  # a function from the result to its plots, by their names
    predictor: str = ""  # of a prediction: the function from a model and new samples to it


_ACTIVITY = Entry("activity.result:Result", "plots.activities:activity_plots")
_PARADIGM = Entry("paradigm.api:Result", "plots.pathways:paradigm_plots")
_KINDS = {
    "nempi": Entry("nempi.result:Result", "plots.perturbations:nempi_plots"),
    "screen": Entry("screen.result:Result", "plots.screens:screen_plots"),
    "activity": _ACTIVITY,
    "paradigm": _PARADIGM,
    "shift": Entry("paradigm.shifts.result:ShiftResult", "plots.shift_figures:shift_plots"),
    "drivers": Entry("drivers.result:Result", "plots.drivers:driver_plots"),
    "original": Entry("paradigm.original.result:Result", "plots.pathways:original_plots"),
    "nempi prediction": Entry(
        "nempi.result:Prediction",
        "plots.perturbations:prediction_plots",
        "nempi.result:apply_model",
    ),
    "activity prediction": _ACTIVITY._replace(predictor="activity.result:apply_model"),
    "paradigm prediction": _PARADIGM._replace(predictor="paradigm.fitting:apply_model"),
}


def registered(kind: str, role: str) -> Any:
    """Import what a field of `Entry` names for this kind."""
    if kind not in _KINDS:
        raise InputError(f"This pertinfer knows no results of the kind {kind!r}. Upgrade it.")
    return resolve_name(f"pertinfer.{getattr(_KINDS[kind], role)}")


def result_class(folder: Path) -> type[BaseResult]:
    """The class of what a folder holds. A model that was copied alone names its own kind."""
    is_model = not (folder / RUN_RECORD).exists() and (folder / "model").is_dir()
    kind = stored_kind(folder / "model") if is_model else read_record(folder)["kind"]
    return registered(kind, "result")
