"""The report of any results, from Python and for `pertinfer report`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from pertinfer.data.inputs import as_source, names_in
from pertinfer.drivers import Result as DriverResult
from pertinfer.errors import InputError
from pertinfer.io.samples.clinical import join_table
from pertinfer.paradigm.result import OF_NULLS
from pertinfer.paradigm.shifts.result import ShiftResult
from pertinfer.plots.results import figures_of
from pertinfer.plots.shift_figures import called_circle_maps
from pertinfer.report.embedding import MOST_PIXELS
from pertinfer.report.findings import METHODS, findings_of, results_by_folder
from pertinfer.report.heat_maps import clinical_groups
from pertinfer.report.page import Figures, render_page
from pertinfer.report.patients import patient_table
from pertinfer.results.files import whole_file
from pertinfer.results.folder import RUN_RECORD, read_record
from pertinfer.results.guard import check_replaceable, checksum
from pertinfer.results.interface import PREDICTION, BaseResult
from pertinfer.results.kinds import result_class

if TYPE_CHECKING:
    from pertinfer.data.inputs import TableLike

Given = BaseResult | str | PathLike[str]
_WITHOUT_REPORT = ("original",)
_SEAL = "\n<!-- pertinfer {} -->\n"  # the last line of a page holds the checksum of the rest


def write_report(
    results: Given | Iterable[Given],
    out: str | PathLike[str],
    *,
    clinical: "TableLike | None" = None,
    groups: str | Sequence[str] = (),
) -> None:
    """Write one page that joins the results of a data set and opens offline.

    Parameters
    ----------
    results
        Results of `drivers`, `screen`, `nempi`, `activity`, `paradigm`, `shift` and `predict`, or
        their folders. A folder that holds such folders, as the workflow's does, stands for them.
    out
        The HTML file. Only an earlier report that nobody has changed is replaced.
    clinical
        A table with a row per sample or patient, whose groups the heat maps and the samples' pages
        then show. Results keep no clinical columns themselves.
    groups
        Its columns to show. By default up to four that are named for a subtype, stage or grade.

    Examples
    --------
    >>> fitted = nempi.cross_validate(expression=counts, labels=labels)
    >>> report.write_report([fitted, paradigm.fit(pathways, counts, nulls=100)], "report.html")
    """
    out = Path(out)
    if out.exists():
        _check_unchanged(out)
    listed = [results] if isinstance(results, BaseResult | str | PathLike) else list(results)
    named = results_by_folder([result for given in listed for result in _results(given)])
    findings = findings_of(named)
    samples = findings.cohort.samples
    if source := as_source(clinical, "clinical"):
        samples = join_table(samples, source, [])
    findings = replace(findings, groups=clinical_groups(samples, names_in(groups) or ()))
    page = render_page(findings, patient_table(findings), figures_to_draw(named)).encode()
    with whole_file(out) as unfinished:
        unfinished.write_bytes(page + _SEAL.format(checksum(page)).encode())


def figures_to_draw(results: Mapping[str, BaseResult]) -> Figures:
    """For `render_page`, from results by their folders. Each is drawn only if it is shown."""
    return {
        f"{_figure_folder(folder)}/{name}": partial(plot.png, MOST_PIXELS)
        for folder, result in results.items()
        for name, plot in (
            called_circle_maps(result) if isinstance(result, ShiftResult) else figures_of(result)
        ).items()
    }


def load_result(folder: Path) -> BaseResult:
    """Read a folder of any kind, without the large tables that no report shows."""
    return result_class(folder).read(folder, without=OF_NULLS)


def _results(given: Given) -> list[BaseResult]:
    if isinstance(given, BaseResult):
        return _with_methods(given)
    if not isinstance(given, str | PathLike):
        raise InputError(
            f"results: a {type(given).__name__} has no report. "
            f"Give whole results of {METHODS}, or their folders."
        )
    folder = Path(given)
    below = [] if (folder / RUN_RECORD).exists() else sorted(folder.rglob(RUN_RECORD))
    found = [path.parent for path in below]
    of_drivers = [each for each in found if read_record(each)["kind"] == DriverResult.METHOD]
    found = [each for each in found if each.parent not in of_drivers]  # which reads those itself
    kinds = {each: read_record(each)["kind"] for each in found}
    fitted = {"nempi" if kind == DriverResult.METHOD else kind for kind in kinds.values()}
    fitted -= {"paradigm"}  # a report takes any number of its results
    passed_over = (*_WITHOUT_REPORT, *(PREDICTION.format(kind) for kind in fitted))
    shown = [each for each in found if kinds[each] not in passed_over]
    results = [load_result(each) for each in shown or found or [folder]]
    if refused := [result.kind for result in results if result.kind in _WITHOUT_REPORT]:
        raise InputError(
            f"{folder} holds the results of {refused[0]}, which have no report. "
            f"Give those of {METHODS}."
        )
    return [one for result in results for one in _with_methods(result)]


def _with_methods(result: BaseResult) -> list[BaseResult]:
    return [result, *(result.methods.values() if isinstance(result, DriverResult) else ())]


def _figure_folder(folder: str) -> str:
    """Where the workflow keeps the figures of the result in this folder."""
    method, _, collection = folder.partition("/")
    own = "" if method in ("nempi", "paradigm") else method
    return "/".join(filter(None, ["figures", collection, own]))


def _check_unchanged(report: Path) -> None:
    content = report.read_bytes() if report.is_file() else b""
    page, _, seal = content.rpartition(_SEAL.partition("{}")[0].encode())
    recorded = seal.decode(errors="replace").removesuffix(_SEAL.partition("{}")[2])
    check_replaceable({report: checksum(page)}, {report: recorded})
