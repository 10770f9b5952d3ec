"""The frame around every script: a log, signs of life, checksums, and one message per error."""

import contextlib
import errno
import itertools
import logging
import os
import resource
import shutil
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from pertinfer.errors import InputError, exit_on_user_error
from pertinfer.garbage import collect_rarely
from pertinfer.workflow.lock import show_presence
from pertinfer.workflow.outputs import Outputs

SECONDS_BETWEEN_REPORTS = 60
_FULL_DISK_BYTES = 1 << 16
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_IN_CONDA = "PERTINFER_CONDA"  # set by envs/pertinfer.yaml

logger = logging.getLogger("pertinfer")


@contextlib.contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Record everything in the rule's log; show progress, warnings and errors on the terminal."""
    log, outputs = snakemake.log[0], Outputs(snakemake.config["results"])
    collect_rarely()
    try:
        with exit_on_user_error(), _naming_a_full_disk(Path(log).parent):
            _log_to(log)
            show_presence()
            _use_one_blas_thread()
            if _IN_CONDA in os.environ:
                _leave_outer_environment()
            with _reporting_progress(log), outputs.recording(snakemake.output):
                yield
    except Exception:
        logger.exception("unexpected failure")
        sys.exit(1)
    logger.info("finished; peak memory %d MB", _peak_megabytes())


def _log_to(log: str) -> None:
    terminal = logging.StreamHandler(sys.stderr)
    terminal.setLevel(logging.WARNING)
    handlers: list[logging.Handler] = [logging.FileHandler(log, "w", encoding="utf-8"), terminal]
    logging.basicConfig(format="%(levelname)s: %(message)s", handlers=handlers)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a full disk has no room for the log either
    logger.setLevel(logging.INFO)
    # After a failed write, h5py's destructors report through these; `job` handles real errors.
    sys.unraisablehook = lambda ignored: logger.info("in cleaning up: %s", ignored.exc_value)
    sys.excepthook = lambda kind, error, trace: logger.info("in cleaning up: %r", error)


def _use_one_blas_thread() -> None:
    """Snakemake gives BLAS the rule's threads, and their number would change how sums round."""
    threadpool_limits(1)
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))  # for libraries loaded later


def _leave_outer_environment() -> None:
    """Snakemake appends its own search path. That has supplied pertinfer, and now goes."""
    sys.path[:] = [path for path in sys.path if Path(path).is_relative_to(sys.prefix)]
    files = {name: getattr(module, "__file__", None) for name, module in list(sys.modules.items())}
    outer = [
        name
        for name, file in files.items()
        if file and "." not in name and not Path(file).is_relative_to(sys.prefix)
    ]
    logger.info("from outside the conda environment: %s", " ".join(sorted(outer)))


@contextlib.contextmanager
def _reporting_progress(log: str) -> Iterator[None]:
    done = threading.Event()

    def report() -> None:
        for count in itertools.count(1):
            if done.wait(SECONDS_BETWEEN_REPORTS):
                return
            minutes = count * SECONDS_BETWEEN_REPORTS / 60
            state = f"running for {minutes:g} min; peak memory {_peak_megabytes()} MB"
            logger.info(state)
            print(f"{log}: {state}", file=sys.stderr)

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _peak_megabytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit // 10**6


@contextlib.contextmanager
def _naming_a_full_disk(folder: Path) -> Iterator[None]:
    """Each library words a failed write differently, and some do not pass its cause on."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        no_room = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        if no_room or shutil.disk_usage(folder).free < _FULL_DISK_BYTES:
            raise InputError(
                f"{getattr(error, 'filename', None) or folder.parent}: the disk or your quota is "
                "full. Free some space and repeat the command; finished steps are kept."
            ) from error
        raise
