"""A stored model of any method, applied to new samples."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pertinfer.data.inputs import Inputs, paths_in
from pertinfer.io.screens.annotations import as_fitted
from pertinfer.preprocess.stages import Stages
from pertinfer.results.interface import PREDICTION
from pertinfer.results.kinds import registered
from pertinfer.results.record import read_settings
from pertinfer.results.store import load_model, stored_kind
from pertinfer.steps.produce import Draw, produce


def run_predict(
    fitted: Path, inputs: Inputs, data: Path | None, out: Path, threads: int, draw: Draw | None
) -> Any:
    """`data` holds the new samples, unless the inputs name them."""
    stored = fitted / "model"
    kind = PREDICTION.format(stored_kind(stored))
    layout, apply_model = registered(kind, "result").layout(True), registered(kind, "predictor")
    model: Any = load_model(stored, object)
    if data:
        inputs = replace(inputs, **{getattr(model, "reads", "expression"): data})  # type: ignore[arg-type]

    def predict() -> Any:
        stages = Stages(as_fitted(inputs, read_settings(fitted)), threads)
        return apply_model(model, stages, fitted=stored)

    return produce(layout, predict, paths_in(inputs), out, threads, draw)
