"""Simulated screens of any size with a planted truth, written a block of cells at a time.

A third of the targets have effects. Three of those share each phenotype, and the phenotypes nest
in small trees. Counts are negative binomial, with depths, batches and programmes such as the cell
cycle. A fifth of the cells escape their guide.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import h5py
import numba
import numpy as np
import pandas as pd
from anndata.io import sparse_dataset, write_elem
from scipy.sparse import csr_matrix

from pertinfer.data.cohort import CONTROL
from pertinfer.threads import blocks

TARGETS_PER_PHENOTYPE, PHENOTYPES_PER_TREE, GENES_PER_PHENOTYPE = 3, 4, 25
GUIDES, CONTROL_GUIDES, BATCHES, PROGRAMMES = 2, 20, 8, 5
CONTROL_SHARE, UNLABELLED_SHARE, ESCAPE_SHARE = 0.05, 0.05, 0.2
EFFECT, KNOCK_DOWN = 1.3, -2.5  # in log2: of a changed gene, and of a target's own transcript
_SIZE = 4  # of the negative binomial: its variance is m + m² / 4
_LOG_MEAN = -1.0  # of a usual gene's count, which leaves about a third of the entries non-zero


class Size(NamedTuple):
    cells: int
    genes: int
    targets: int

    def __str__(self) -> str:
        return f"{self.cells:,} × {self.genes:,} × {self.targets:,}"


class Truth(NamedTuple):
    cells: pd.DataFrame  # the `target` that each carries, and whether it `responded`
    effects: pd.DataFrame  # targets by genes, in log2, in the cells that responded
    phenotypes: pd.Series  # per target; -1 without effects
    ancestry: np.ndarray  # phenotypes by phenotypes, closed; the row is the ancestor


def write_planted_screen(path: Path, size: Size, seed: int) -> Truth:
    """An .h5ad with `perturbation`, `guide`, `batch` and `total_umis`; the truth is not in it."""
    random = np.random.default_rng(seed)
    effects, phenotypes, ancestry = _effects(size, random)
    is_control = random.random(size.cells) < max(CONTROL_SHARE, 2 / size.targets)
    codes = np.where(is_control, size.targets, random.integers(size.targets, size=size.cells))
    targets = pd.Series(np.append(effects.index, CONTROL)[codes])
    guides = 1 + random.integers(np.where(is_control, CONTROL_GUIDES, GUIDES))
    is_seen, is_hit = random.random((2, size.cells)) >= [[UNLABELLED_SHARE], [ESCAPE_SHARE]]
    batches, depths = random.integers(BATCHES, size=size.cells), random.normal(0, 0.35, size.cells)
    columns = {
        "perturbation": targets.where(is_seen).astype("category"),
        "guide": (targets + "_g" + guides.astype(str)).where(is_seen).astype("category"),
        "batch": pd.Categorical(batches.astype(str)),
        "total_umis": np.rint(1e4 * np.exp(depths)),
    }
    obs = pd.DataFrame(columns).set_axis([f"simCELL{cell}" for cell in range(size.cells)])
    levels = random.normal(_LOG_MEAN, 1.2, size.genes) + random.normal(
        0, 0.1, (BATCHES, size.genes)
    )
    loadings = random.normal(0, 0.3, (PROGRAMMES, size.genes))
    loadings *= random.random(loadings.shape) < 0.1
    changes = np.vstack([effects.to_numpy() * np.log(2), np.zeros(size.genes)])

    def logs_of(block: slice) -> np.ndarray:
        logs = levels[batches[block]] + changes[np.where(is_hit, codes, -1)[block]]
        return logs + depths[block, None] + random.normal(size=(len(logs), PROGRAMMES)) @ loadings

    _write(path, obs, effects.columns, logs_of, random)
    responded = is_hit & (np.append(phenotypes, -1)[codes] >= 0)
    cells = pd.DataFrame({"target": targets, "responded": responded}).set_axis(obs.index)
    return Truth(cells, effects, phenotypes, ancestry)


def write_enhancer_screen(
    folder: Path, size: Size, guides: int, pairs: int, seed: int
) -> pd.DataFrame:
    """`enhancers.h5ad`, `calls.tsv` with `guides` a cell, and `pairs.tsv`; and the pairs' truth.

    A tenth of the targets lower the first of their genes by a quarter.
    """
    random = np.random.default_rng(seed)
    genes = pd.Index([f"simE{number + 1}" for number in range(size.genes)], dtype=object)
    names = np.array([*(f"simT{number + 1}" for number in range(size.targets)), CONTROL], object)
    owners = np.sort(np.arange(pairs) % size.targets)
    places = (
        random.integers(size.genes, size=size.targets)[owners] + np.arange(pairs)
    ) % size.genes
    is_true = (np.diff(owners, prepend=-1) > 0) & (owners % 10 == 0)
    listed = pd.DataFrame({"gene": names[owners], "e_gene": genes[places]})
    listed.to_csv(folder / "pairs.tsv", sep="\t", index=False)
    shape = size.targets + 1, size.genes
    changes = csr_matrix((np.log(0.75) * is_true, (owners, places)), shape)

    cells = np.array([f"simCELL{cell}" for cell in range(size.cells)], object)
    carriers = np.arange(size.cells).repeat(random.poisson(guides, size.cells))
    numbers = random.integers(GUIDES * size.targets + 5 * CONTROL_GUIDES, size=len(carriers))
    targets = np.minimum(numbers // GUIDES, size.targets)
    calls = {
        "cell": cells[carriers],
        "guide": names[targets] + "_g" + (numbers + 1).astype(str).astype(object),
    }
    pd.DataFrame(calls).drop_duplicates().to_csv(folder / "calls.tsv", sep="\t", index=False)
    carries = csr_matrix(
        (np.ones(len(carriers)), (carriers, targets)), (size.cells, shape[0])
    ).sign()

    batches, depths = random.integers(BATCHES, size=size.cells), random.normal(0, 0.35, size.cells)
    obs = pd.DataFrame({"batch": batches, "total_umis": np.rint(1e4 * np.exp(depths))}, cells)
    levels = random.normal(_LOG_MEAN, 1.2, size.genes) + random.normal(
        0, 0.1, (BATCHES, size.genes)
    )

    def logs_of(block: slice) -> np.ndarray:
        return levels[batches[block]] + depths[block, None] + (carries[block] @ changes).toarray()

    _write(folder / "enhancers.h5ad", obs, genes, logs_of, random)
    return listed.assign(is_true=is_true)


def _write(
    path: Path,
    obs: pd.DataFrame,
    genes: pd.Index,
    logs_of: Callable[[slice], np.ndarray],
    random: np.random.Generator,
) -> None:
    """`logs_of` gives the log means of a block of cells."""
    with h5py.File(path, "w") as file:
        file.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
        parts = {"obs": obs, "var": pd.DataFrame(index=genes), "uns": {"simulated": True}}
        for name, part in parts.items():
            write_elem(file, name, part)
        for block in blocks(len(obs), 2000):
            logs = logs_of(block)
            counts = csr_matrix(_counts(np.exp(logs), random.random(logs.shape)))
            if block.start:
                sparse_dataset(file["X"]).append(counts)
            else:
                write_elem(file, "X", counts, dataset_kwargs={"indptr_dtype": np.int64})


def _effects(size: Size, random: np.random.Generator) -> tuple[pd.DataFrame, pd.Series, np.ndarray]:
    targets = pd.Index([f"simT{number + 1}" for number in range(size.targets)], dtype=object)
    measured = min(size.targets, size.genes // 4)  # targets whose own transcript is among the genes
    others = [f"simE{number + 1}" for number in range(size.genes - measured)]
    ranks, acting = random.permutation(size.targets), -(-size.targets // 3)
    phenotypes = np.where(ranks < acting, ranks // TARGETS_PER_PHENOTYPE, -1)
    ancestry = np.eye(phenotypes.max() + 1, dtype=bool)
    own = np.zeros((len(ancestry) + 1, size.genes))
    # A gene has one parent, as long as there are genes enough.
    places = np.resize(random.permutation(len(others)), (len(ancestry), GENES_PER_PHENOTYPE))
    for phenotype, genes in enumerate(places):
        own[phenotype, measured + genes] = EFFECT * random.choice([-1, 1], len(genes))
        if earlier := phenotype % PHENOTYPES_PER_TREE:
            ancestry[:, phenotype] |= ancestry[:, phenotype - 1 - random.integers(earlier)]
    own[:-1] = ancestry @ own[:-1]
    effects = own[phenotypes]
    effects[np.arange(measured), np.arange(measured)] = KNOCK_DOWN
    genes = pd.Index([*targets[:measured], *others], dtype=object)
    return pd.DataFrame(effects, targets, genes), pd.Series(phenotypes, targets), ancestry


@numba.njit(cache=True)
def _counts(means: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """The negative binomial's quantiles, which take a tenth of the time of NumPy's draws."""
    counts = np.zeros(means.shape, np.float32)
    for cell, gene in np.ndindex(means.shape):
        failure = means[cell, gene] / (means[cell, gene] + _SIZE)
        mass, rest, count = (1 - failure) ** _SIZE, quantiles[cell, gene], 0
        while rest > mass > 1e-30:
            rest -= mass
            mass *= failure * (count + _SIZE) / (count + 1)
            count += 1
        counts[cell, gene] = count
    return counts
