"""The real-data jobs of docs/performance.md: what a user runs, without the steps inside it."""

from benchmarks import inputs
from benchmarks.analyses import BRCA_GENES, BRCA_MUTATED, PRIORS, SIGNALLING
from benchmarks.bench import Bench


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


COSTS = {group.__name__: group for group in (tumour_costs, screen_costs)}
