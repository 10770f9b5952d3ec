"""Screens with a known truth, made of real cells.

Cells without a response are dealt to made-up guides, and effects are planted by thinning their
counts. The effects, the guides and any batch or guide noise are therefore simulated.
"""

from functools import cache
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData, read_h5ad
from scipy.sparse import csr_matrix

# Papalexi's targets that a classifier can tell from the controls.
ACTIVE = "STAT1 JAK2 IFNGR1 IFNGR2 SMAD4 IRF1 SPI1 MYC BRD4 STAT2 CUL3".split()  # noqa: SIM905
SCREENS = ("papalexi2021", "gasperini2019")


class Design(NamedTuple):
    targets: int = 40
    cells: int = 100  # of a target
    controls: int = 1500
    acting: int = 20  # targets
    changed: int = 20  # genes of each
    sizes: tuple[float, ...] = (0.3, 0.5, 0.75, 1.0)  # of the falls, in log2
    among: int = 100  # the most abundant genes, from which the changed ones are drawn
    guides: int = 2  # of a target; with 0, no guide has a name
    control_guides: int = 10
    panel: int = 0  # if given, only so many genes are measured, and no depth
    skew: float = 0.0  # the share of a target's cells that are drawn from one batch
    guide_noise: float = 0.0  # the deviation of log expression that a guide's cells share
    depth: float = 1.0  # the share of the counts that is kept
    phenotypes: int = 0  # if given, the acting targets share so many sets of genes


DESIGNS = {
    "ordinary": Design(),
    "few controls": Design(controls=100, control_guides=2),
    "few cells": Design(100, 20, acting=50, sizes=(1, 2)),
    "rare hits": Design(100, 60, changed=1, sizes=(1.5,)),
    "panel without depths": Design(changed=4, sizes=(0.6, 1), among=24, panel=72),
    "unequal batches": Design(skew=0.7),
    "no controls": Design(controls=0),
    "one guide a target": Design(guides=1, guide_noise=0.1),
    "a tenth of the counts": Design(depth=0.1, sizes=(1, 2)),
    "few controls, no guide names": Design(controls=100, guides=0),
}


@cache
def unperturbed(data: Path, name: str) -> AnnData:
    whole = read_h5ad(data / f"perturbseq/{name}.h5ad")
    labels = whole.obs["perturbation"]
    plain = (
        labels.isin(["unassigned", "control"])
        if "unassigned" in set(labels)
        else ~labels.isin(ACTIVE)
    )
    obs = whole.obs.rename(columns={"replicate": "batch", "prep_batch": "batch"})
    return AnnData(whole.X, obs[["batch", "total_umis"]], whole.var[[]])[plain.to_numpy()].copy()


def deal(pool: AnnData, design: Design, seed: int) -> tuple[AnnData, pd.DataFrame]:
    """The screen, and its true log2 fold changes as targets by genes."""
    rng = np.random.default_rng(seed)
    targets = [f"simT{number}" for number in range(design.targets)]
    codes = np.repeat(
        np.arange(design.targets + 1), [design.cells] * design.targets + [design.controls]
    )
    cells = pool[_drawn(pd.factorize(pool.obs["batch"])[0], codes, design, rng)]
    abundant = np.argsort(-np.ravel(pool.X.sum(axis=0)), kind="stable")
    genes = abundant[: design.panel or None]
    truth = np.zeros((design.targets + 1, len(genes)))
    for target in range(design.acting):
        if design.phenotypes and target >= design.phenotypes:
            truth[target] = truth[target % design.phenotypes] * rng.uniform(0.5, 1)
        else:
            changed = rng.choice(design.among, design.changed, replace=False)
            truth[target, changed] = -rng.choice(design.sizes, design.changed)
    labels = pd.Series(np.append(targets, "control")[codes])
    numbers = rng.integers(np.where(labels == "control", design.control_guides, design.guides or 1))
    guides = labels + "_g" + (numbers + 1).astype(str)
    logs = np.log(2) * truth[codes] + np.log(design.depth)
    if design.guide_noise:
        noise = rng.normal(-3, 1, (guides.nunique(), len(genes))).clip(max=0) * design.guide_noise
        logs += noise[pd.factorize(guides)[0]]
    counts = rng.binomial(cells.X.toarray()[:, genes].astype(int), np.exp(logs))
    obs = cells.obs.assign(perturbation=labels.to_numpy(), guide=guides.to_numpy())
    obs = obs.drop(columns=["guide"] * (not design.guides) + ["total_umis"] * bool(design.panel))
    screen = AnnData(csr_matrix(counts), obs, pool.var.iloc[genes], {"simulated": True})
    return screen, pd.DataFrame(truth[:-1], targets, screen.var_names)


def with_pairs(pool: AnnData, droplets: float, scale: float, seed: int) -> AnnData:
    """Six targets of 400 cells, each of which halves 20 genes, and 40 droplets for each pair.

    droplets: the share that hold one cell of either target. The others hold one cell with both
        targets, whose effects are `scale` times the sum of the two.
    """
    rng, pairs = np.random.default_rng(seed), list(combinations(range(6), 2))
    abundant = np.argsort(-np.ravel(pool.X.sum(axis=0)))[:100]
    effects = np.zeros((7, pool.n_vars))
    for row in effects[:6]:
        row[rng.choice(abundant, 20, replace=False)] = -1
    rows = [(target, target) for target in range(7)] * 400 + [(6, 6)] * 600 + pairs * 40
    first, second = np.array(rows).T
    is_pair = first != second
    is_droplet = is_pair & (rng.random(len(rows)) < droplets)
    one_batch = np.flatnonzero(pool.obs["batch"] == pool.obs["batch"].mode()[0])
    cells = pool[rng.choice(one_batch, len(rows) + is_droplet.sum(), replace=False)]
    counts, depths = cells.X.toarray().astype(int), cells.obs["total_umis"].to_numpy(float).copy()
    changes = effects[first]
    changes[is_pair & ~is_droplet] = scale * (changes + effects[second])[is_pair & ~is_droplet]
    counts = rng.binomial(counts, 2 ** np.vstack([changes, effects[second[is_droplet]]]))
    for values in (counts, depths):
        values[: len(rows)][is_droplet] += values[len(rows) :]
    names = [*(f"simT{number}" for number in range(6)), "control"]
    labels = ["+".join(dict.fromkeys([names[a], names[b]])) for a, b in rows]
    obs = pd.DataFrame({"perturbation": labels, "total_umis": depths[: len(rows)]})
    return AnnData(
        csr_matrix(counts[: len(rows)]), obs.rename(index=str), pool.var, {"simulated": True}
    )


def _drawn(
    batches: np.ndarray, codes: np.ndarray, design: Design, rng: np.random.Generator
) -> np.ndarray:
    """A cell for each code, without replacement."""
    order, chosen = rng.permutation(len(batches)), np.full(len(codes), -1)
    is_placed = (rng.random(len(codes)) < design.skew) & (codes < design.targets)
    for batch in range(batches.max() + 1):
        places = np.flatnonzero(is_placed & (codes % (batches.max() + 1) == batch))
        chosen[places] = order[batches[order] == batch][: len(places)]
    chosen[~is_placed] = rng.permutation(np.setdiff1d(order, chosen))[: (~is_placed).sum()]
    return chosen
