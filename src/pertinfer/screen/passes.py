"""The two passes over the targets' cells, a piece of the plan at a time.

The first measures effects. The second scores cells, with the help of all targets' effects.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pertinfer.nempi.effects.responses import (
    Patterns,
    Responses,
    Teachers,
    measure_patterns,
    score_cells,
)
from pertinfer.progress import progress_bar
from pertinfer.screen.plan import Plan
from pertinfer.screen.testing import Tests, test_targets
from pertinfer.threads import in_threads

Found = TypeVar("Found")

SHOWN_CONTROLS = 300


class Measured(NamedTuple):
    tests: Tests
    patterns: Patterns


def measure(plan: Plan, pieces: Sequence[pd.DataFrame], threads: int) -> list[Measured]:
    def work(plan: Plan, number: int) -> Measured:
        members = pieces[number]
        rows, targets = cell_rows(members), np.unique(members["target"])
        return Measured(
            test_targets(plan.counts, plan.baseline, members, plan.genes),
            measure_patterns(plan.reader(), rows, targets, plan.background),
        )

    reads = 2 * sum(members["cell"].nunique() for members in pieces)
    return _each(work, plan, len(pieces), threads, "Testing the targets", reads)


def score(
    plan: Plan,
    pieces: Sequence[pd.DataFrame],
    measured: Sequence[Measured],
    teachers: Sequence[Teachers],
    threads: int,
) -> list[Responses]:
    """`measured` is of these pieces, and `teachers` are of all."""

    def work(plan: Plan, number: int) -> Responses:
        rows, (tests, patterns) = cell_rows(pieces[number]), measured[number]
        p_values = np.nan_to_num(tests.q, nan=1).min(axis=1)
        found = score_cells(plan.reader(), rows, patterns, teachers, plan.background, p_values)
        return found._replace(unperturbed=found.unperturbed[:, :SHOWN_CONTROLS].copy())

    reads = sum(members["cell"].nunique() for members in pieces)
    return _each(work, plan, len(pieces), threads, "Scoring the cells", reads)


def cell_rows(members: pd.DataFrame) -> pd.DataFrame:
    """A row per cell and target, in the order of a piece's responses."""
    return members.drop_duplicates(["cell", "target"])


def _each(
    work: Callable[[Plan, int], Found], plan: Plan, count: int, threads: int, step: str, reads: int
) -> list[Found]:
    with threadpool_limits(1), progress_bar(step, reads) as bar:
        watched = plan._replace(counts=plan.counts._replace(on_read=bar.update))
        return list(in_threads(lambda number: work(watched, number), range(count), threads))
