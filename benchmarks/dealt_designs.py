"""Screens with listed pairs, conditions or cell states, made of real cells as in `dealt_screens`.

The guides, the conditions, the states and all effects are simulated.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import csr_matrix

CONTROL_GUIDES = 20


def _abundant(pool: AnnData, count: int) -> np.ndarray:
    return np.argsort(-np.ravel(pool.X.sum(axis=0)), kind="stable")[:count]


def _thinned(cells: AnnData, kept: np.ndarray, rng: np.random.Generator, **obs: object) -> AnnData:
    counts = rng.binomial(cells.X.toarray().astype(int), kept)
    return AnnData(csr_matrix(counts), cells.obs.assign(**obs), cells.var, {"simulated": True})


class Enhancers(NamedTuple):
    """Each cell has several guides. Half of the targets lower the first of their eight genes."""

    cells: AnnData
    carriers: list[np.ndarray]  # of each target, and then of each control guide
    pairs: pd.DataFrame  # `gene`, `e_gene` and `is_true`

    @classmethod
    def dealt(cls, pool: AnnData, seed: int, targets: int = 160, size: int = 10_000) -> "Enhancers":
        """A target has 200 cells, and its genes are drawn from the more abundant half."""
        rng, genes = np.random.default_rng(seed), _abundant(pool, pool.n_vars // 2)
        sizes = [200] * targets + [100] * CONTROL_GUIDES
        rows = [
            (f"simE{target}", pool.var_names[gene], place == 0 and target % 2 == 0)
            for target in range(targets)
            for place, gene in enumerate(rng.choice(genes, 8, replace=False))
        ]
        return cls(
            pool[rng.choice(pool.n_obs, size, replace=False)].copy(),
            [rng.choice(size, count, replace=False) for count in sizes],
            pd.DataFrame(rows, columns=["gene", "e_gene", "is_true"]),
        )

    def planted(self, factors: np.ndarray | float, seed: int) -> tuple[AnnData, pd.DataFrame]:
        """The screen in which the true pairs keep these shares of their counts; and its guides."""
        true, targets = self.pairs[self.pairs["is_true"]], self.pairs["gene"].unique().tolist()
        kept = np.ones(self.cells.shape)
        for row, factor in zip(true.itertuples(), np.broadcast_to(factors, len(true)), strict=True):
            gene = self.cells.var_names.get_loc(row.e_gene)
            kept[self.carriers[targets.index(row.gene)], gene] *= factor
        calls = [
            (cell, f"{targets[n]}_g{place % 2 + 1}" if n < len(targets) else f"control_g{n}")
            for n, own in enumerate(self.carriers)
            for place, cell in enumerate(self.cells.obs_names[own])
        ]
        screen = _thinned(self.cells, kept, np.random.default_rng(seed))
        return screen, pd.DataFrame(calls, columns=["cell", "guide"])


def _labelled(kinds: dict[str, int], cells: int, rng: np.random.Generator) -> pd.DataFrame:
    """A row per cell, of targets named after their kinds with three guides each, and controls."""
    targets = [f"sim{kind}{number}" for kind, count in kinds.items() for number in range(count)]
    labels = pd.Series([*np.repeat(targets, cells), *["control"] * 1500])
    numbers = rng.integers(np.where(labels == "control", CONTROL_GUIDES // 2, 3)) + 1
    return pd.DataFrame({"perturbation": labels, "guide": labels + "_g" + numbers.astype(str)})


def _halved(obs: pd.DataFrame, pool: AnnData, rng: np.random.Generator) -> pd.DataFrame:
    """Targets by genes: 20 of the 100 most abundant genes for each target."""
    table = pd.DataFrame(False, obs["perturbation"].unique(), pool.var_names)
    for row in range(len(table) - 1):
        table.iloc[row, rng.choice(_abundant(pool, 100), 20, replace=False)] = True
    return table


def with_conditions(pool: AnnData, seed: int, each: int = 10) -> tuple[AnnData, pd.DataFrame]:
    """A target has 125 cells a condition. It halves its genes in ONE, in BOTH, or in NONE.

    Treatment itself lowers a third of all genes, up to a hundredfold. The table marks the
    genes whose effects differ.
    """
    rng = np.random.default_rng(seed)
    obs = _labelled({"ONE": each, "BOTH": each, "NONE": each}, 250, rng)
    halved, is_treated = _halved(obs, pool, rng), np.arange(len(obs)) % 2 == 1
    labels = obs["perturbation"]
    acts = labels.str.contains("BOTH") | (labels.str.contains("ONE\\d") & is_treated)
    acts &= ~labels.str.contains("NONE")
    treatment = np.where(rng.random(pool.n_vars) < 1 / 3, 0.01 ** rng.random(pool.n_vars) ** 3, 1)
    kept = np.where(halved.loc[labels].to_numpy() & acts.to_numpy()[:, None], 0.5, 1)
    kept *= np.where(is_treated[:, None], treatment, 1)
    columns = {name: column.to_numpy() for name, column in obs.items()}
    cells = pool[rng.choice(pool.n_obs, len(obs), replace=False)]
    screen = _thinned(cells, kept, rng, **columns, drug=np.where(is_treated, "treated", "DMSO"))
    return screen, halved[:-1].mul(halved.index[:-1].str.startswith("simONE"), axis=0)


def with_states(pool: AnnData, seed: int, guide_spread: float, each: int = 10) -> AnnData:
    """A target has 150 cells. It doubles a state's share of 30% (SHIFT), or halves its genes
    (GENES), or does neither (NONE). The state halves 55 genes.

    guide_spread: the standard deviation of the guides' own log odds of the state.
    """
    rng = np.random.default_rng(seed)
    obs = _labelled({"SHIFT": each, "GENES": each, "NONE": 3 * each}, 150, rng)
    halved, labels, guides = (
        _halved(obs, pool, rng),
        obs["perturbation"],
        pd.factorize(obs["guide"])[0],
    )
    odds = np.where(labels.str.contains("SHIFT"), 0.6 / 0.4, 0.3 / 0.7)
    odds *= rng.lognormal(0, guide_spread, guides.max() + 1)[guides]
    is_arrested = rng.random(len(obs)) < odds / (1 + odds)
    kept = np.where(
        halved.loc[labels].to_numpy() & labels.str.contains("GENES").to_numpy()[:, None], 0.5, 1
    )
    kept[np.ix_(is_arrested, rng.choice(_abundant(pool, 100), 55, replace=False))] *= 0.5
    columns = {name: column.to_numpy() for name, column in obs.items()}
    cells = pool[rng.choice(pool.n_obs, len(obs), replace=False)]
    return _thinned(cells, kept, rng, **columns, phase=np.where(is_arrested, "arrested", "cycling"))
