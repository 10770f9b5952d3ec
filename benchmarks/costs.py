"""The jobs of docs/performance.md alone: what a user runs, without the steps inside it."""

from benchmarks import inputs, large_nempi, large_screens
from benchmarks.analyses import BRCA_GENES, BRCA_MUTATED, PRIORS, SIGNALLING
from benchmarks.bench import Bench
from benchmarks.measure import apart
from benchmarks.planted_screen import write_planted_screen


def example_costs(bench: Bench) -> None:
    bench.workflow("Default")


def tumour_costs(bench: Bench) -> None:
    bench.command("`drivers`, BRCA", "drivers", **BRCA_MUTATED, out="drivers")
    priors = PRIORS | {"pathways": SIGNALLING}
    bench.command("`drivers`, BRCA, with priors", "drivers", **BRCA_MUTATED, **priors, out="all")
    bench.command("↳ `report`", "report", "all", out="all.html")
    case = "`activity`, BRCA, with associations"
    bench.command(case, "activity", **BRCA_MUTATED, **PRIORS, genes=BRCA_GENES, out="activity")


def screen_costs(bench: Bench) -> None:
    screen, genes = inputs.PAPALEXI, inputs.PAPALEXI_GENES
    bench.command("`screen`, Papalexi", "screen", **screen, out="screened")
    bench.command("↳ `report`", "report", "screened", out="screened.html")
    bench.command("`nempi`, Papalexi, 5 folds", "nempi", **screen, genes=genes, out="papalexi")


def large_costs(bench: Bench) -> None:
    cases = (("screen", large_screens.ESSENTIAL, 2), ("nempi", large_nempi.MANY_TARGETS, 1))
    for method, size, threads in cases:
        apart(write_planted_screen, bench.folder / "large.h5ad", size, bench.seed)
        case = f"`{method}`, {size}" + f", {threads} threads" * (threads > 1)
        bench.command(case, method, expression="large.h5ad", out=f"large_{method}", threads=threads)


COSTS = {
    group.__name__: group for group in (example_costs, tumour_costs, screen_costs, large_costs)
}
