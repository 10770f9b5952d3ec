"""NEMπ from files to a folder of results."""

from pathlib import Path

from pertinfer.data.inputs import paths_in
from pertinfer.nempi.analysis import analyse
from pertinfer.nempi.result import NEMPI, Result
from pertinfer.preprocess.stages import Stages
from pertinfer.results.folder import check_folder
from pertinfer.settings import NempiSettings


def run_nempi(stages: Stages, settings: NempiSettings, out: Path) -> Result:
    check_folder(out, NEMPI, [*paths_in(stages.inputs), *paths_in(settings)])
    result = analyse(stages, settings)
    result.save(out)
    return result
