"""The two passes over the targets' cells, a piece of the plan at a time.

The first tests the targets. The second scores their cells, once all targets' effects are known.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import pandas as pd
from threadpoolctl import threadpool_limits

from pertinfer.progress import progress_bar
from pertinfer.screen.plan import Plan
from pertinfer.screen.responses import Expected, Responses, score_cells
from pertinfer.screen.testing import Tests, test_targets
from pertinfer.threads import in_threads

Found = TypeVar("Found")


def measure(plan: Plan, pieces: Sequence[pd.DataFrame], threads: int) -> list[Tests]:
    def work(plan: Plan, members: pd.DataFrame) -> Tests:
        return test_targets(plan.counts, plan.baseline, members, plan.genes)

    reads = sum(members["cell"].nunique() for members in pieces)
    return _each(work, plan, pieces, threads, "Testing the targets", reads)


def score(
    plan: Plan, pieces: Sequence[pd.DataFrame], expected: Expected, threads: int
) -> list[Responses]:
    def work(plan: Plan, members: pd.DataFrame) -> Responses:
        return score_cells(plan.reader(), cell_rows(members), expected, plan.background)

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
