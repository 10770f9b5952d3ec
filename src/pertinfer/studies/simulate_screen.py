"""A simulated CRISPR screen with a known nested network."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from pertinfer.data.cohort import CONTROL
from pertinfer.studies.simulate_priors import COLUMNS, Priors, simulate_priors

if TYPE_CHECKING:
    from anndata import AnnData

# Each target and all that lie below it. simIDLE is expressed, but nothing depends on it.
DESCENDANTS = {
    "simRECEPTOR": ("simRECEPTOR", "simKINASE", "simTF1", "simTF2"),
    "simKINASE": ("simKINASE", "simTF1", "simTF2"),
    "simTF1": ("simTF1",),
    "simTF2": ("simTF2",),
    "simSOLO": ("simSOLO",),
    "simIDLE": (),
}
DOUBLE = ("simSOLO", "simTF1")  # whose effects add up
IDLE_GUIDE = "simTF2_g3"
DRUG_TARGET = "simSOLO"
PROGRAMMES = {"sim_signalling": ("simRECEPTOR", "simKINASE"), "sim_solo": ("simSOLO",)}


@dataclass(frozen=True)
class ScreenDesign:
    cells: int = 1500
    genes_per_target: int = 30
    other_genes: int = 150
    batches: int = 3
    control_share: float = 0.2
    # Cells whose guide was not captured, and cells in which it did nothing.
    unlabelled_share: float = 0.2
    escape_share: float = 0.1
    # In natural logarithms: the change of an affected gene, and two standard deviations.
    effect: float = 0.9
    batch_spread: float = 0.2
    depth_spread: float = 0.4
    overdispersion: float = 0.1
    # Named guides per target; the controls have twice as many. From three on, one does not act.
    guides: int = 0
    double_share: float = 0.0  # of the cells with a target
    # Whether half of the cells get a drug, in which DRUG_TARGET lowers its genes much further.
    has_drug: bool = False


GUIDED = ScreenDesign(cells=1800, guides=3, double_share=0.08, has_drug=True)  # the workflow's


def simulate_screen(design: ScreenDesign, seed: int) -> "AnnData":
    """Negative binomial counts of a panel of genes, as the cells of a knock-out screen.

    `obs` has the observed `perturbation`, and the truth in `true_target` and `escaped`.
    `var["parent"]` is the target on which a gene depends, and `var["direction"]` its change when
    that is lost. A design with guides names them in `obs["guide"]`.
    """
    from anndata import AnnData

    random = np.random.default_rng(seed)
    obs = _with_guides(_cells(design, random), design, np.random.default_rng([seed, 2]))
    active = [target for target, below in DESCENDANTS.items() if below]
    parents = [*np.repeat(active, design.genes_per_target), *[""] * design.other_genes]
    var = pd.DataFrame({"parent": parents}, [f"simE{gene + 1}" for gene in range(len(parents))])
    reach = {target: np.isin(parents, below) for target, below in DESCENDANTS.items()}
    reach[CONTROL] = np.zeros(len(var), dtype=bool)
    reach["+".join(DOUBLE)] = reach[DOUBLE[0]] | reach[DOUBLE[1]]
    affected = np.array([reach[target] for target in obs["true_target"]])
    affected[obs["escaped"]] = False
    logs = random.normal(1, 0.8, len(var)) + np.log(obs[["total_umis"]].to_numpy() / 1e4)
    directions = random.choice([-1, 1], len(var))
    var["direction"] = directions * (var["parent"] != "")
    logs += affected * design.effect * directions
    logs += random.normal(0, design.batch_spread, (design.batches, len(var)))[obs["batch"] - 1]
    means = np.exp(logs) * random.gamma(
        1 / design.overdispersion, design.overdispersion, logs.shape
    )
    counts = random.poisson(means)
    if design.has_drug:
        is_treated = random.random(len(obs)) < 0.5
        obs["treatment"] = pd.Categorical(np.where(is_treated, "with simDRUG", "untreated"))
        is_lowered = affected & np.outer(is_treated, reach[DRUG_TARGET] & (directions < 0))
        counts[is_lowered] = random.binomial(counts[is_lowered], 0.25)
    return AnnData(csr_matrix(counts, dtype=np.int32), obs, var, uns={"simulated": True})


def screen_priors(var: pd.DataFrame, seed: int) -> Priors:
    """Make priors from a simulated screen's `var`. A target activates what falls without it."""
    rows = var[var["parent"] != ""]
    columns = rows["parent"].astype(str).to_numpy(), rows.index, -rows["direction"].to_numpy()
    true = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
    return simulate_priors(true, PROGRAMMES, list(var.index.difference(rows.index)), seed)


def _with_guides(
    obs: pd.DataFrame, design: ScreenDesign, random: np.random.Generator
) -> pd.DataFrame:
    """Some cells get the double, and each the guides of its targets."""
    is_double = (obs["true_target"] != CONTROL) & (random.random(len(obs)) < design.double_share)
    targets, seen = (
        obs["true_target"].mask(is_double, "+".join(DOUBLE)),
        obs["perturbation"].notna(),
    )
    obs = obs.assign(perturbation=targets.where(seen).astype("category"), true_target=targets)
    if not design.guides:
        return obs

    def guide(gene: str) -> str:
        return f"{gene}_g{random.integers(design.guides * (2 if gene == CONTROL else 1)) + 1}"

    guides = targets.map(lambda target: "|".join(map(guide, target.split("+"))))
    escaped = obs["escaped"] | (guides == IDLE_GUIDE)
    return obs.assign(guide=guides.where(seen).astype("category"), escaped=escaped)


def _cells(design: ScreenDesign, random: np.random.Generator) -> pd.DataFrame:
    size = design.cells
    is_control = random.random(size) < design.control_share
    targets = np.where(is_control, CONTROL, random.choice(list(DESCENDANTS), size))
    seen = random.random(size) >= design.unlabelled_share
    columns = {
        "perturbation": pd.Series(targets).where(seen).astype("category").array,
        "true_target": targets,
        "escaped": ~is_control & (random.random(size) < design.escape_share),
        "batch": random.integers(1, design.batches + 1, size),
        "total_umis": np.rint(1e4 * random.lognormal(0, design.depth_spread, size)),
    }
    return pd.DataFrame(columns, [f"simCELL{cell + 1:04}" for cell in range(size)])
