"""The stages before the engines, from files to files. Only the workflow keeps their results."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from pertinfer.data.inputs import Inputs
from pertinfer.io.data_sets import read_data_set
from pertinfer.io.reading import Reading
from pertinfer.results.h5ad import write_cohort, write_frame
from pertinfer.results.store import save_model
from pertinfer.results.tables import write_table
from pertinfer.settings import Recipe

if TYPE_CHECKING:  # reading needs no numba
    from pertinfer.preprocess.stages import Stages


def run_ingest(
    inputs: Inputs, name: str, simulated: bool, cohort_file: Path, intake: Path, threads: int
) -> None:
    cohort = read_data_set(inputs, name, Reading.of(inputs, threads))
    write_cohort(replace(cohort, simulated=simulated or cohort.simulated), cohort_file)
    write_table(pd.DataFrame(cohort.notes), intake)


def run_normalise(stages: "Stages", recipe: Recipe, matrix: Path, model: Path) -> None:
    _save(stages.normalised(recipe), matrix, model)


def run_log_odds(stages: "Stages", matrix: Path, model: Path) -> None:
    _save(stages.log_odds(), matrix, model)


def _save(stage: tuple[pd.DataFrame, object], matrix: Path, model: Path) -> None:
    write_frame(stage[0], matrix)
    save_model(stage[1], model)
