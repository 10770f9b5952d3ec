"""What every writer of results needs: no leftovers when a run is stopped."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pertinfer.errors import writing


def files_below(path: Path) -> list[Path]:
    """The file itself, or those in a folder."""
    return [
        file for file in (sorted(path.rglob("*")) if path.is_dir() else [path]) if file.is_file()
    ]


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """While this lasts, a signal to stop unwinds the stack, so that scratch files are removed."""
    is_main = threading.current_thread() is threading.main_thread()
    stops = (signal.SIGTERM, signal.SIGHUP) if is_main else ()
    unhandled = [stop for stop in stops if signal.getsignal(stop) is signal.SIG_DFL]
    for stop in unhandled:
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for stop in unhandled:
            signal.signal(stop, signal.SIG_DFL)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give a path to write to. The file takes its own name only once it is complete."""
    partial = path.with_name(f".{path.name}.partial")
    with stopping_cleanly(), writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
