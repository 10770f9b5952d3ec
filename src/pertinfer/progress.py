"""Progress bars, with the time left, for whatever may take more than a few seconds."""

import logging
import sys
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

SECONDS_BEFORE_BAR, SECONDS_BETWEEN_LINES = 2.0, 5.0

logger = logging.getLogger(__name__)


class _Lines:
    """Where a bar cannot be redrawn, each of its states is a line: on stderr, and in the log."""

    def write(self, text: str) -> None:
        if line := text.strip():
            logger.info(line)
            print(line, file=sys.stderr, flush=True)

    def flush(self) -> None:
        pass


def progress_bar(step: str, total: float | None, **options: Any) -> tqdm:
    """A bar to `update`. The workflow's jobs share a terminal and keep logs, so they give lines."""
    if sys.stderr.isatty() and not logger.isEnabledFor(logging.INFO):
        options |= {"delay": SECONDS_BEFORE_BAR}
    else:
        every = SECONDS_BETWEEN_LINES
        options |= {
            "file": _Lines(),
            "delay": every,
            "mininterval": every,
            "ascii": " =",
            "position": 0,
        }
    layout = "{desc}: {percentage:3.0f}% |{bar:20}| {elapsed} so far, {remaining} left"
    options |= {"bar_format": layout} if total and "unit" not in options else {}
    return tqdm(desc=step, total=total, leave=False, miniters=1, smoothing=0, **options)


def with_progress(items: Iterable[Item], total: int, step: str) -> Iterator[Item]:
    """Pass on `total` items of about equal work. The log names the step, however short."""
    logger.info("%s: %d pieces of work", step, total)
    with progress_bar(step, total) as bar:
        for item in items:
            yield item
            bar.update()
