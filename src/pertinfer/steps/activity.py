"""Activities from files to a folder of results."""

from pathlib import Path

from pertinfer.activity.analysis import analyse
from pertinfer.activity.result import ACTIVITY, Result
from pertinfer.data.inputs import paths_in
from pertinfer.preprocess.stages import Stages
from pertinfer.results.folder import check_folder
from pertinfer.results.record import Facts, save_results
from pertinfer.settings import ActivitySettings, AssociationSettings

_FIGURES = tuple(
    f"figures/{name}.{ending}"
    for name in ("activities", "associations")
    for ending in ("tsv", "pdf", "png")
)


def run_activity(
    stages: Stages,
    settings: ActivitySettings,
    asked: AssociationSettings,
    out: Path,
    figures: bool = False,
) -> Result:
    kind = ACTIVITY._replace(files=ACTIVITY.files + _FIGURES) if figures else ACTIVITY
    check_folder(out, kind, [*paths_in(stages.inputs), *paths_in(settings)])
    result = analyse(stages, settings, asked)

    def write(folder: Path) -> Facts:
        if figures:
            from pertinfer.plots.activities import activity_plots
            from pertinfer.plots.style import save_plots

            save_plots(activity_plots(result), folder / "figures")
        return result.write(folder)

    save_results(out, kind, result.run, write)
    return result
