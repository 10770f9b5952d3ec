"""The report of any results, from Python and for `pertinfer report`."""

import hashlib
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from pertinfer import activity, nempi, paradigm, screen
from pertinfer.data.inputs import as_source, names_in
from pertinfer.errors import InputError
from pertinfer.io.samples.clinical import join_table
from pertinfer.plots.activities import activity_plots
from pertinfer.plots.results import nempi_plots
from pertinfer.plots.screens import screen_plots
from pertinfer.plots.shift_figures import shift_plots
from pertinfer.plots.style import Plot
from pertinfer.progress import with_progress
from pertinfer.report.findings import METHODS, AnyResult, findings_of, results_by_folder
from pertinfer.report.heat_maps import clinical_groups
from pertinfer.report.page import render_page
from pertinfer.report.patients import patient_table
from pertinfer.results.files import stopping_cleanly, whole_file
from pertinfer.results.folder import RUN_RECORD, read_record

if TYPE_CHECKING:
    from pertinfer.data.inputs import TableLike

Given = AnyResult | str | PathLike[str]
_WITHOUT_REPORT = ("nempi prediction", "original")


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
        Results of `nempi`, `screen`, `activity`, `paradigm` and `shift`, or their folders. A
        folder that holds such folders, as the workflow's does, stands for all of them.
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
    if out.exists() and not _is_unchanged_report(out):
        raise InputError(
            f"{out}: exists and is not an unchanged report. Move it, or name another file."
        )
    listed = [results] if isinstance(results, AnyResult | str | PathLike) else list(results)
    named = results_by_folder([result for given in listed for result in _results(given)])
    findings = findings_of(named)
    samples = findings.cohort.samples
    if source := as_source(clinical, "clinical"):
        samples = join_table(samples, source, [])
    findings = replace(findings, groups=clinical_groups(samples, names_in(groups) or ()))
    with stopping_cleanly(), tempfile.TemporaryDirectory(prefix="pertinfer-") as scratch:
        plots = _plots(named)
        figures = {name: Path(scratch, f"{number}.png") for number, name in enumerate(plots)}
        for name in with_progress(plots, len(plots), "Drawing figures"):
            plots[name].save_picture(figures[name])
        page = render_page(findings, patient_table(findings), figures).encode()
    with whole_file(out) as partial:
        partial.write_bytes(page + _seal(page))


def load_result(folder: Path) -> AnyResult:
    kind = read_record(folder)["kind"]
    if kind == "nempi":
        return nempi.load(folder)
    if kind == "screen":
        return screen.load(folder)
    if kind.startswith("activity"):
        return activity.load(folder)
    if kind in _WITHOUT_REPORT:
        raise InputError(
            f"{folder} holds the results of {kind}, which have no report. Give those of {METHODS}."
        )
    return paradigm.load(folder, significance=False)


def _results(given: Given) -> list[AnyResult]:
    if isinstance(given, AnyResult):
        return [given]
    if not isinstance(given, str | PathLike):
        raise InputError(
            f"results: a {type(given).__name__} has no report. "
            f"Give whole results of {METHODS}, or their folders."
        )
    folder = Path(given)
    below = [] if (folder / RUN_RECORD).exists() else sorted(folder.rglob(RUN_RECORD))
    found = [path.parent for path in below]
    kinds = {each: read_record(each)["kind"] for each in found}
    passed_over = (*_WITHOUT_REPORT, *["activity prediction"] * ("activity" in kinds.values()))
    shown = [each for each in found if kinds[each] not in passed_over]
    return [load_result(each) for each in shown or found or [folder]]


def _plots(results: dict[str, AnyResult]) -> dict[str, Plot]:
    """Those that the page shows, by the names that the workflow saves them under."""
    plots: dict[str, Plot] = {}
    for folder, result in results.items():
        collection = folder.partition("/")[2]
        if isinstance(result, nempi.Result):
            own = nempi_plots(result)
            names = ["network", *["gamma"] * (result.run.samples.assay == "single-cell")]
            plots |= {f"figures/{name}": own[name] for name in names}
        elif isinstance(result, screen.Result):
            plots |= {f"figures/screen/{name}": one for name, one in screen_plots(result).items()}
        elif isinstance(result, activity.Result):
            if len((plot := activity_plots(result)["associations"]).table):
                plots["figures/activity/associations"] = plot
        elif isinstance(result, paradigm.ShiftResult) and len(result.run.samples.genes):
            own = shift_plots(result)
            maps = (name for name in own if name.endswith("_circlemap"))
            plots |= {f"figures/{collection}/shift/{name}": own[name] for name in maps}
    return plots


def _seal(page: bytes) -> bytes:
    """A last line by which a later run knows the page as its own and unchanged."""
    return f"\n<!-- pertinfer {hashlib.sha256(page).hexdigest()} -->\n".encode()


def _is_unchanged_report(path: Path) -> bool:
    content = path.read_bytes() if path.is_file() else b""
    return content.endswith(_seal(content[: -len(_seal(b""))]))
