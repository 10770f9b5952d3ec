"""A screen's analysis as several jobs, each with a shard: a run of the plan's pieces.

They hand their work on as pickles, which last only until the join. If the data do not suit the
analysis, the plan's file holds the error, the shards stay empty, and the join raises it.
"""

import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from pertinfer.errors import InputError, writing
from pertinfer.preprocess.stages import Stages
from pertinfer.screen.analysis import conclude
from pertinfer.screen.passes import measure, pool, score
from pertinfer.screen.plan import Plan, make_plan
from pertinfer.screen.result import Result
from pertinfer.settings import ScreenSettings


class Shard(NamedTuple):
    number: int  # from 1
    shards: int

    @classmethod
    def named(cls, name: str) -> "Shard":
        """From the workflow's name for it, such as `2_of_5`."""
        return cls(*map(int, name.split("_of_")))

    def of(self, plan: Plan | InputError) -> list[pd.DataFrame]:
        pieces = plan.pieces if isinstance(plan, Plan) else []
        start, stop = (len(pieces) * end // self.shards for end in (self.number - 1, self.number))
        return pieces[start:stop]


def write_plan(stages: Stages, settings: ScreenSettings, out: str) -> None:
    plan: Plan | InputError
    try:
        plan = make_plan(stages, settings).over(None)
    except InputError as error:
        if isinstance(error.__context__, OSError):
            raise
        plan = error
    _write(plan, out)


def measure_shard(stages: Stages, plan_file: str, shard: Shard, out: str) -> None:
    plan, measured = _read(plan_file), []
    if pieces := shard.of(plan):
        measured = measure(plan.over(stages.cohort.expression), pieces, stages.threads)
    _write(measured, out)


def pool_shards(plan_file: str, measured: Iterable[str], out: str, expected_out: str) -> None:
    """What needs all targets' tests at once. The shards that score cells read only `expected`."""
    plan, findings, expected = _read(plan_file), None, None
    if isinstance(plan, Plan):
        findings, expected = pool(plan, _chained(measured))
    _write(findings, out)
    _write(expected, expected_out)


def score_shard(stages: Stages, plan_file: str, shard: Shard, expected: str, out: str) -> None:
    plan, scored = _read(plan_file), []
    if pieces := shard.of(plan):
        scored = score(plan.over(stages.cohort.expression), pieces, _read(expected), stages.threads)
    _write(scored, out)


def join_shards(
    plan_file: str, findings: str, shards: Iterable[str], stages: Stages, settings: ScreenSettings
) -> Result:
    if isinstance(plan := _read(plan_file), InputError):
        raise plan
    plan = plan.over(stages.cohort.expression)
    return conclude(stages, settings, plan, _read(findings), _chained(shards))


def _write(value: object, path: str) -> None:
    with writing(Path(path)), Path(path).open("wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def _read(path: str) -> Any:
    with Path(path).open("rb") as file:
        return pickle.load(file)


def _chained(paths: Iterable[str]) -> list[Any]:
    return [piece for path in paths for piece in _read(path)]
