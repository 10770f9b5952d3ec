"""Remove the lock that a killed run left behind, where it is certain that nothing of it lives.

Every run and job holds a shared `flock` on one file, which the system drops when the process dies.
The file lists where runs have worked since the folder was last unlocked. A `flock` may not reach
other machines, and a queued job holds none, so only this machine's own runs are cleared up.
"""

import contextlib
import fcntl
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

_LOCKS = Path(".snakemake/locks")
_PLACES = Path(".snakemake/pertinfer_runs")


def enter_folder() -> None:
    """Start a run, before Snakemake looks at its locks."""
    _PLACES.parent.mkdir(exist_ok=True)
    host = socket.gethostname()
    with contextlib.suppress(OSError), _PLACES.open("a+") as places:
        fcntl.flock(places, fcntl.LOCK_EX | fcntl.LOCK_NB)  # fails while a run or job is alive
        if _is_locked() and set(_PLACES.read_text().splitlines()) == {host}:
            _unlock()
            print("The last run here was killed; continuing where it stopped.", file=sys.stderr)
        if not _is_locked():
            places.truncate(0)
    show_presence()
    note_place(host)


def note_place(place: str) -> None:
    with _PLACES.open("a") as places:
        print(place, file=places)


def show_presence() -> None:
    """Keep the folder's lock from being cleared until this process ends."""
    with contextlib.suppress(OSError):  # some shared file systems have no flock
        fcntl.flock(os.open(_PLACES, os.O_RDONLY), fcntl.LOCK_SH)


def _is_locked() -> bool:
    return any(_LOCKS.glob("*.lock"))


def _unlock() -> None:
    """Run `snakemake --unlock`. The lock is the folder's, so an empty workflow serves."""
    with tempfile.NamedTemporaryFile(suffix=".smk") as empty:
        command = [sys.executable, "-m", "snakemake", "--unlock", "--snakefile", empty.name]
        command += ["--profile", "none", "--workflow-profile", "none"]
        subprocess.run(command, check=True, capture_output=True)
