"""Which genes are perturbed in a sample, and what that does to its pathways."""

import gc
import importlib
import os
from types import ModuleType

__version__ = "0.3.0"

_PUBLIC = ("activity", "baselines", "drivers", "nempi", "paradigm", "plots", "report", "screen")

# A job of the workflow starts here. Its imports make many objects and no garbage, and looking for
# some would take a tenth of their time. `workflow.job` lowers the threshold again.
if "PERTINFER_JOB" in os.environ:
    gc.set_threshold(1_000_000)


def __getattr__(name: str) -> ModuleType:
    """Import a subpackage on first use, so that the command line starts without numba."""
    if name in _PUBLIC:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
