"""A screen from files to a folder of results."""

from collections.abc import Callable
from pathlib import Path

from pertinfer.data.inputs import paths_in
from pertinfer.preprocess.stages import Stages
from pertinfer.results.folder import check_folder
from pertinfer.results.record import Facts, save_results
from pertinfer.screen.analysis import analyse
from pertinfer.screen.result import SCREEN, Result
from pertinfer.settings import ScreenSettings

Analysis = Callable[[Stages, ScreenSettings], Result]

_FIGURES = tuple(
    f"figures/{name}.{ending}"
    for name in ("knock_down", "volcano", "responses", "effects", "calibration")
    for ending in ("tsv", "pdf", "png")
)


def run_screen(
    stages: Stages,
    settings: ScreenSettings,
    out: Path,
    figures: bool = False,
    analysis: Analysis = analyse,
) -> Result:
    kind = SCREEN._replace(files=SCREEN.files + _FIGURES) if figures else SCREEN
    check_folder(out, kind, [*paths_in(stages.inputs), *paths_in(settings)])
    result = analysis(stages, settings)

    def write(folder: Path) -> Facts:
        if figures:
            from pertinfer.plots.screens import screen_plots
            from pertinfer.plots.style import save_plots

            save_plots(screen_plots(result), folder / "figures")
        return result.write(folder)

    save_results(out, kind, result.run, write)
    return result
