"""A cohort's drivers from files to a folder of results."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from pertinfer.data.inputs import paths_in
from pertinfer.drivers.analysis import analyse, judge
from pertinfer.drivers.result import Result
from pertinfer.drivers.tumours import Tumours
from pertinfer.nempi.result import Result as NempiResult
from pertinfer.paradigm.shifts.result import ShiftResult
from pertinfer.preprocess.stages import Stages
from pertinfer.results.folder import check_folder
from pertinfer.results.record import Run
from pertinfer.settings import ActivitySettings, DriverSettings
from pertinfer.steps.produce import Draw, produce


def run_drivers(
    stages: Stages,
    settings: DriverSettings,
    priors: ActivitySettings,
    pathways: Sequence[Path] | None,
    out: Path,
    draw: Draw | None = None,
) -> Result:
    """Run the methods too, into folders below `out`."""
    inputs = [*paths_in(stages.inputs), *paths_in(priors), *(pathways or ())]
    check_folder(out / NempiResult.METHOD, NempiResult.layout(), inputs)
    compute = partial(analyse, stages, settings, priors, pathways)
    return produce(Result.layout(), compute, inputs, out, stages.threads, draw)


def judge_stored(
    stages: Stages,
    settings: DriverSettings,
    chosen: Sequence[str] | None,
    nempi: Path,
    shifts: Sequence[Path],
    out: Path,
) -> Result:
    """Judge from the folders that other jobs wrote. `chosen` stands in for named genes."""

    stages = stages.as_tumours()

    def compute() -> Result:
        fit = NempiResult.read(nempi, without=["model"])
        genes = chosen or stages.current_names(settings.genes) or fit.gamma.index.tolist()
        found = [ShiftResult.read(folder) for folder in shifts]
        result = judge(Tumours.of(stages), genes, settings, fit, found, are_chosen=bool(chosen))
        run = Run.of(stages.used_inputs, settings)
        return replace(result, run=replace(result.run, settings=run.settings, inputs=run.inputs))

    return produce(Result.layout(), compute, paths_in(stages.inputs), out, stages.threads)
