"""The two passes over the targets' cells, a piece of the plan at a time.

The first tests the targets. The second scores their cells, once all targets' effects are known.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import pandas as pd
from threadpoolctl import threadpool_limits

from pertinfer.progress import progress_bar
from pertinfer.screen.conditions import compare_conditions
from pertinfer.screen.findings import Findings, find
from pertinfer.screen.pairs import find_in_pairs
from pertinfer.screen.plan import Plan
from pertinfer.screen.responses import Expected, Responses, score_cells
from pertinfer.screen.testing import Tests, compare_targets
from pertinfer.threads import in_threads

Found = TypeVar("Found")


def measure(plan: Plan, pieces: Sequence[pd.DataFrame], threads: int) -> list[Tests]:
    def work(plan: Plan, members: pd.DataFrame) -> Tests:
        within = threads if len(pieces) == 1 else 1
        tests = compare_targets(plan.counts, plan.baseline, members, plan.scope, within)[0]
        further = tests.further if plan.keeps_guides else {}
        if plan.conditions:
            further |= compare_conditions(plan.counts, plan.conditions, members, plan.scope)
        return tests._replace(further=further)

    reads = sum(members["cell"].nunique() for members in pieces) * (2 if plan.conditions else 1)
    return _each(work, plan, pieces, threads, "Testing the targets", reads)


def pool(plan: Plan, measured: Sequence[Tests]) -> tuple[Findings, Expected | None]:
    """Judge all targets' tests together. Also give what the scoring of cells needs, if any."""
    tests = Tests.joined(measured)
    return (find_in_pairs(plan, tests), None) if plan.scope.is_paired else find(plan, tests)


def score(
    plan: Plan, pieces: Sequence[pd.DataFrame], expected: Expected | None, threads: int
) -> list[Responses]:
    if expected is None or (background := plan.background) is None:
        return []

    def work(plan: Plan, members: pd.DataFrame) -> Responses:
        return score_cells(plan.reader(), cell_rows(members), expected, background)

    reads = 2 * sum(rows["cell"][expected.acts[rows["target"]]].nunique() for rows in pieces)
    return _each(work, plan, pieces, threads, "Scoring the cells", reads)


def cell_rows(members: pd.DataFrame) -> pd.DataFrame:
    """A row per cell and target, in the order of a piece's responses."""
    return members.drop_duplicates(["cell", "target"])


def _each(
    work: Callable[[Plan, pd.DataFrame], Found],
    plan: Plan,
    pieces: Sequence[pd.DataFrame],
    threads: int,
    step: str,
    reads: int,
) -> list[Found]:
    with threadpool_limits(1), progress_bar(step, reads) as bar:
        watched = plan._replace(counts=plan.counts._replace(on_read=bar.update))
        return list(in_threads(lambda members: work(watched, members), pieces, threads))
