"""PARADIGM-SHIFT from files to a folder of results."""

from functools import partial
from pathlib import Path

from pertinfer.data.inputs import paths_in
from pertinfer.paradigm.reading import Collection
from pertinfer.paradigm.shifts.fitting import fit_shifts
from pertinfer.paradigm.shifts.result import ShiftResult
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import EvidenceSettings, ShiftSettings
from pertinfer.steps.produce import Draw, produce


def run_shift(
    pathways: Collection,
    stages: Stages,
    states: EvidenceSettings,
    settings: ShiftSettings,
    out: Path,
    draw: Draw | None = None,
) -> ShiftResult:
    inputs = [*pathways.files, *paths_in(stages.inputs), *paths_in(settings)]
    compute = partial(fit_shifts, pathways, stages, states, settings)
    return produce(ShiftResult.layout(), compute, inputs, out, stages.threads, draw)
