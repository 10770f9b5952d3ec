"""Garbage collection in a process that is ours alone: a command, or a job of the workflow."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # at Python's 700, collecting is a seventh of a report's time


def collect_rarely() -> None:
    gc.freeze()  # what the imports made is never garbage
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # spares the last collection, which takes 0.4 s after numba
