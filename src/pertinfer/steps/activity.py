"""Activities from files to a folder of results."""

from functools import partial
from pathlib import Path

from pertinfer.activity.analysis import analyse
from pertinfer.activity.result import Result
from pertinfer.data.inputs import paths_in
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import ActivitySettings, AssociationSettings
from pertinfer.steps.produce import Draw, produce


def run_activity(
    stages: Stages,
    settings: ActivitySettings,
    asked: AssociationSettings,
    out: Path,
    draw: Draw | None = None,
) -> Result:
    inputs = [*paths_in(stages.inputs), *paths_in(settings)]
    compute = partial(analyse, stages, settings, asked)
    return produce(Result.layout(), compute, inputs, out, stages.threads, draw)
