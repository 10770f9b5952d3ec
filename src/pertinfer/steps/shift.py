"""PARADIGM-SHIFT from files to a folder of results."""

from pathlib import Path

from pertinfer.data.inputs import paths_in
from pertinfer.paradigm.reading import Collection
from pertinfer.paradigm.shifts.fitting import fit_shifts
from pertinfer.paradigm.shifts.result import SHIFT, ShiftResult
from pertinfer.preprocess.stages import Stages
from pertinfer.results.folder import check_folder
from pertinfer.results.record import Facts, save_results
from pertinfer.settings import EvidenceSettings, ShiftSettings

_FIGURES = tuple(
    f"figures/{name}.{ending}"
    for name in ("ranking", "*_tracks", "*_separation", "*_circlemap")
    for ending in ("tsv", "pdf", "png")
)


def run_shift(
    pathways: Collection,
    stages: Stages,
    states: EvidenceSettings,
    settings: ShiftSettings,
    out: Path,
    figures: bool = False,
) -> ShiftResult:
    kind = SHIFT._replace(files=SHIFT.files + _FIGURES) if figures else SHIFT
    check_folder(out, kind, [*pathways.files, *paths_in(stages.inputs), *paths_in(settings)])
    result = fit_shifts(pathways, stages, states, settings)

    def write(folder: Path) -> Facts:
        if figures:
            draw_shifts(result, folder / "figures")
        return result.write(folder)

    save_results(out, kind, result.run, write)
    return result


def draw_shifts(result: ShiftResult, folder: Path) -> None:
    from pertinfer.plots.shift_figures import shift_plots
    from pertinfer.plots.style import save_plots

    save_plots(shift_plots(result), folder)
