"""A stored model of any engine, applied to new samples."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pertinfer.data.inputs import paths_in
from pertinfer.io.screens.annotations import as_fitted
from pertinfer.preprocess.stages import Stages
from pertinfer.preprocess.transfer import Comparison, as_facts
from pertinfer.results.folder import Kind, check_folder
from pertinfer.results.matrices import matrices, write_matrix
from pertinfer.results.observed import OBSERVED, cut_to_genes
from pertinfer.results.record import Facts, Run, read_settings, save_results
from pertinfer.results.store import load_model, stored_kind

NEMPI_PREDICTION = Kind("nempi prediction", (*matrices("gamma", "omega"), *OBSERVED))


class Outcome(NamedTuple):
    samples: int
    comparisons: Sequence[Comparison]


def run_predict(fitted: Path, stages: Stages, data: Path | None, out: Path) -> Outcome:
    """`data` holds the new samples, unless the inputs name them."""
    stored = fitted / "model"
    apply = {"paradigm": _apply_paradigm, "activity": _apply_activity}.get(
        stored_kind(stored), _apply_nempi
    )
    return apply(stored, stages, data, out)


def _apply_paradigm(stored: Path, stages: Stages, data: Path | None, out: Path) -> Outcome:
    from pertinfer.paradigm.activities import ParadigmModel
    from pertinfer.paradigm.fitting import apply_model
    from pertinfer.paradigm.folder import PREDICTION

    stages = stages.with_inputs(expression=data or stages.inputs.expression)
    check_folder(out, PREDICTION, paths_in(stages.inputs))
    stages = replace(stages, inputs=as_fitted(stages.inputs, read_settings(stored.parent)))
    result = apply_model(load_model(stored, ParadigmModel), stages, fitted=stored)
    result.save(out, threads=stages.threads)
    return Outcome(result.ipa.shape[1], result.comparisons)


def _apply_activity(stored: Path, stages: Stages, data: Path | None, out: Path) -> Outcome:
    from pertinfer.activity.model import ActivityModel
    from pertinfer.activity.result import PREDICTION, apply_model

    stages = stages.with_inputs(expression=data or stages.inputs.expression)
    check_folder(out, PREDICTION, paths_in(stages.inputs))
    stages = replace(stages, inputs=as_fitted(stages.inputs, read_settings(stored.parent)))
    result = apply_model(load_model(stored, ActivityModel), stages, fitted=stored)
    result.save(out)
    return Outcome(len(result.scores.samples), result.comparisons)


def _apply_nempi(stored: Path, stages: Stages, data: Path | None, out: Path) -> Outcome:
    from pertinfer.nempi.model import NempiModel

    model: NempiModel = load_model(stored, NempiModel)
    if data:
        stages = stages.with_inputs(**{model.reads: data})
    check_folder(out, NEMPI_PREDICTION, paths_in(stages.inputs))
    stages = replace(stages, inputs=as_fitted(stages.inputs, read_settings(stored.parent)))
    gamma, omega, cohort, comparison = model.apply(stages)

    def write(folder: Path) -> Facts:
        write_matrix(gamma, folder, "gamma")
        write_matrix(omega, folder, "omega")
        return as_facts([comparison])

    run = Run.of(stages.inputs, cohort=cut_to_genes(cohort), fitted=stored)
    save_results(out, NEMPI_PREDICTION, run, write)
    return Outcome(gamma.shape[1], [comparison])
