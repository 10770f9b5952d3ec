"""Time pertinfer against its targets and its peers. Run it on an idle machine with two cores."""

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
from benchmarks.groups import GROUPS
from benchmarks.inputs import DATA
from benchmarks.large_nempi import large_nempi
from benchmarks.large_screens import enhancer_screen, large_screens, screen_peers
from benchmarks.measure import SOURCE

PAGE = Path(__file__).resolve().parents[1] / "docs" / "performance.md"
LARGE = {
    group.__name__: group for group in (large_nempi, large_screens, enhancer_screen, screen_peers)
}


def main() -> None:
    arguments = _arguments()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    compileall.compile_dir(SOURCE, quiet=1)  # as an installation does
    load, start = os.getloadavg()[0], time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.seed, arguments.quick, arguments.peers)
        for name in arguments.groups or (LARGE if arguments.large else GROUPS):
            (GROUPS | LARGE)[name](bench)
    minutes = (time.perf_counter() - start) / 60
    head = (
        f"{_machine()}\nSeed {bench.seed}. The run took {minutes:.1f} minutes; the load average "
        f"before it was {load:.1f}.\n\n"
    )
    print(head + bench.markdown())
    if arguments.docs:
        text = f"{head}{bench.markdown(with_targets=False)}\n"
        mark = "measured at scale" if arguments.large else "measured"
        place = re.compile(rf"(?<=<!-- {mark} -->\n).*?(?=<!-- end of {mark} -->)", re.DOTALL)
        PAGE.write_text(place.sub(lambda _: text, PAGE.read_text("utf-8")), "utf-8")


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS | LARGE))
    parser.add_argument("--large", action="store_true", help="the large screens instead")
    parser.add_argument("--peers", type=Path, help="a Python as in python_peers.py")
    parser.add_argument("--quick", action="store_true", help="leave out the long cases")
    parser.add_argument("--docs", action="store_true", help=f"put the tables in {PAGE.name}")
    parser.add_argument(
        "--seed", type=int, default=secrets.randbelow(10**6), help="by default a fresh one"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS | LARGE):
        parser.error(f"no group {', '.join(unknown)}; choose from {', '.join(GROUPS | LARGE)}")
    if arguments.docs and (arguments.groups or arguments.quick):
        parser.error("--docs replaces all the tables, so it needs the whole run")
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
