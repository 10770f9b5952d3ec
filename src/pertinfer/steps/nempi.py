"""NEMπ from files to a folder of results."""

from functools import partial
from pathlib import Path

from pertinfer.data.inputs import paths_in
from pertinfer.nempi.analysis import analyse
from pertinfer.nempi.result import Result
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import NempiSettings
from pertinfer.steps.produce import Draw, produce


def run_nempi(
    stages: Stages, settings: NempiSettings, out: Path, draw: Draw | None = None
) -> Result:
    inputs = [*paths_in(stages.inputs), *paths_in(settings)]
    compute = partial(analyse, stages, settings)
    return produce(Result.layout(), compute, inputs, out, stages.threads, draw)
