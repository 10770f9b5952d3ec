"""From a data set's folder in the workflow to its joined table, its report and its exports."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from pertinfer.activity.result import ASSOCIATIONS
from pertinfer.errors import writing
from pertinfer.report.api import figures_to_draw, load_result
from pertinfer.report.export import write_h5ad
from pertinfer.report.findings import Findings, findings_of
from pertinfer.report.heat_maps import clinical_groups
from pertinfer.report.page import Figures, render_page
from pertinfer.report.patients import patient_table
from pertinfer.results.folder import RUN_RECORD
from pertinfer.results.graphml import write_pathways
from pertinfer.results.h5ad import read_cohort, read_frame
from pertinfer.results.migration import current_associations
from pertinfer.results.tables import read_table, write_table

_COMPARISONS = ("baselines/summary.tsv", "baselines/brief.tsv")


def run_report(folder: Path, files: Collection[Path], groups: Sequence[str] = ()) -> None:
    """Only the methods that have results among `files` count: others in the folder are stale.

    groups: the clinical columns that the config names.
    """
    cohort = read_cohort(folder / "cohort.h5ad", lazily=True)
    normalised = folder / "stages/normalised.h5ad"
    summary = next((folder / name for name in _COMPARISONS if folder / name in files), None)
    expression = read_frame(normalised) if normalised in files else cohort.expression_frame()
    results = {
        path.parent.relative_to(folder).as_posix(): load_result(path.parent)
        for path in files
        if path.name == RUN_RECORD
    }
    findings = replace(
        findings_of(results, cohort, expression),
        baselines=read_table(summary, ["method"]) if summary else None,
        groups=clinical_groups(cohort.samples, groups),
    )
    # The workflow associates PARADIGM's pathways in a step of its own.
    for name, result in findings.paradigm.items():
        if folder / f"associations/{name}.tsv" in files:
            table = current_associations(ASSOCIATIONS.read(folder / "associations", name))
            findings.paradigm[name] = replace(result, associations=table)
    undrawn = {name: one for name, one in results.items() if one.METHOD == "shift"}
    write_findings(findings, figures_to_draw(undrawn) | _drawn(files, folder), folder)


def _drawn(files: Collection[Path], folder: Path) -> Figures:
    """The figures that other jobs have saved."""
    return {
        picture.relative_to(folder).with_suffix("").as_posix(): picture.read_bytes
        for path in files
        for picture in (sorted(path.glob("*.png")) if path.is_dir() else [path])
        if picture.suffix == ".png"
    }


def write_findings(findings: Findings, figures: Figures, folder: Path) -> None:
    """Write patients.tsv, report.html and the exports."""
    patients = patient_table(findings)
    write_table(patients, folder / "patients.tsv")
    with writing(page := folder / "report.html"):
        page.write_text(render_page(findings, patients, figures, with_exports=True), "utf-8")
    write_h5ad(findings, patients, folder / "results.h5ad")
    (folder / "networks").mkdir(exist_ok=True)
    for name, activities in findings.paradigm.items():
        path = folder / f"networks/pathways_{name}.graphml"
        mean_ipa = activities.ipa.astype(float).mean(axis=1)
        write_pathways(activities.model.pathways, mean_ipa, path, findings.cohort.simulated)
