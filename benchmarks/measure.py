"""CPU time, wall time and peak memory, each case in a process of its own (Linux)."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

Result = TypeVar("Result")
Work = Callable[[], object]

# A case is repeated until it has run this often or used this much CPU, and its best times count.
MOST_RUNS, ENOUGH_SECONDS = 7, 2.5
SOURCE = Path(__file__).resolve().parents[1] / "src"


class Usage(NamedTuple):
    cpu: float  # seconds, of all threads and child processes
    wall: float
    megabytes: float  # resident in the largest process, with its libraries and inputs


def apart(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call in a new process, which inherits neither imports nor a memory peak."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def time_call(prepare: Callable[..., Work], *arguments: Any) -> Usage:
    """Time what `prepare(*arguments)` returns."""
    work = prepare(*arguments)
    return fastest(lambda: _used_by(work))


def time_program(command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> Usage:
    """One run of a program, whose output is shown only if it fails."""
    launcher = [sys.executable, str(Path(__file__).with_name("launcher.py")), *command]
    variables = {**os.environ, **environment}
    done = subprocess.run(launcher, cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr[-3000:]}")
    return Usage(*map(float, done.stdout.split()))


def fastest(run: Callable[[], Usage]) -> Usage:
    """The fastest of a few runs. One that compiled a kernel does not count."""
    runs: list[Usage] = []
    while len(runs) < MOST_RUNS and sum(usage.cpu for usage in runs) < ENOUGH_SECONDS:
        before = last_compilation()
        usage = run()
        if last_compilation() == before:
            runs.append(usage)
    cpu, wall, megabytes = zip(*runs, strict=True)
    return Usage(min(cpu), min(wall), megabytes[0])


def _used_by(work: Work) -> Usage:
    before, start = resource.getrusage(resource.RUSAGE_SELF), time.perf_counter()
    work()
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF)
    return Usage(sum(after[:2]) - sum(before[:2]), wall, after.ru_maxrss * 1024 / 1e6)


def last_compilation(source: Path = SOURCE) -> float:
    cache = Path(os.environ.get("NUMBA_CACHE_DIR", source))
    return max((path.stat().st_mtime for path in cache.rglob("*.nbi")), default=0)
