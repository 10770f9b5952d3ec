"""Time pertinfer against its targets and its peers. Run it on an idle machine with two cores.

A case in Python is the call alone, on one thread unless stated, with its input in memory. A command
or workflow is the whole process, and ↳ marks a part or a use of the case above it. Peak MB is that
of the largest process, of which Python with pandas and numba takes about 230. Screens are sized as
cells × genes × targets. No speed was tuned on LUSC, pid_v2 or global_v2.
"""

import argparse
import compileall
import os
import platform
import re
import secrets
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from llvmlite.binding import get_host_cpu_name

from benchmarks.bench import Bench
from benchmarks.costs import COSTS
from benchmarks.groups import GROUPS
from benchmarks.inputs import DATA
from benchmarks.large_activity import large_activity
from benchmarks.large_nempi import large_nempi
from benchmarks.large_screens import enhancer_screen, large_screens, screen_peers
from benchmarks.measure import SOURCE

LARGE = {
    group.__name__: group
    for group in (large_nempi, large_screens, enhancer_screen, screen_peers, large_activity)
}
ALL = GROUPS | LARGE | COSTS


def main() -> None:
    arguments = _arguments()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    compileall.compile_dir(SOURCE, quiet=1)  # as an installation does
    load, start = os.getloadavg()[0], time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.seed, arguments.quick, arguments.peers)
        for name in arguments.groups or (LARGE if arguments.large else GROUPS):
            ALL[name](bench)
    minutes = (time.perf_counter() - start) / 60
    head = (
        f"{_machine()}\nSeed {bench.seed}. The run took {minutes:.1f} minutes; the load average "
        f"before it was {load:.1f}.\n\n"
    )
    print(head + bench.markdown())


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(ALL))
    parser.add_argument("--large", action="store_true", help="the large screens instead")
    parser.add_argument("--peers", type=Path, help="a Python as in python_peers.py")
    parser.add_argument("--quick", action="store_true", help="leave out the long cases")
    parser.add_argument(
        "--seed", type=int, default=secrets.randbelow(10**6), help="by default a fresh one"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(ALL):
        parser.error(f"no group {', '.join(unknown)}; choose from {', '.join(ALL)}")
    if not DATA.is_dir():
        parser.error(f"the real data are missing: {DATA}")
    return arguments


def _machine() -> str:
    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1]
    processor = " ".join([*model, f"({get_host_cpu_name()})"])
    software = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "snakemake"))
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {software}."


if __name__ == "__main__":
    main()
