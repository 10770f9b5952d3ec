"""A screen from files to a folder of results."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from pertinfer.data.inputs import paths_in
from pertinfer.preprocess.stages import Stages
from pertinfer.screen.analysis import analyse
from pertinfer.screen.result import Result
from pertinfer.settings import ScreenSettings
from pertinfer.steps.produce import Draw, produce

Analysis = Callable[[Stages, ScreenSettings], Result]


def run_screen(
    stages: Stages,
    settings: ScreenSettings,
    out: Path,
    draw: Draw | None = None,
    analysis: Analysis = analyse,
) -> Result:
    inputs = [*paths_in(stages.inputs), *paths_in(settings)]
    compute = partial(analysis, stages, settings)
    return produce(Result.layout(), compute, inputs, out, stages.threads, draw)
