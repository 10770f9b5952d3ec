"""The simulator of Pirkl and Beerenwinkel (2021): a random network, samples, noise and labels.

Each E-gene has one P-gene as its parent. Its log odds in a sample are normal with deviation σ,
around +1 if that parent or an ancestor of it is perturbed there, and otherwise around −1.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from pertinfer.errors import InputError, check_count
from pertinfer.nempi.estimate import NULL_PARENT
from pertinfer.nempi.network.closure import Network, close

# P-genes by samples.
Perturbations = NDArray[np.bool_]

# The sizes and shares are those of the authors' simulations.
_E_GENES_PER_P_GENE = 10
_SAMPLES_PER_P_GENE = 20
_SAMPLES_WITH_UNKNOWN_GENES = 1000
# How many perturbations a sample is redrawn with, and the draws per informative sample.
_COMBINATIONS = ((2, 0.2), (3, 0.1))
_UNINFORMATIVE_SAMPLES = 0.1  # without a perturbation, per informative sample
_MOST_WRONG_GENES = 3  # in one wrong label
_MOST_ATTEMPTS = 100_000  # to draw labels that leave each P-gene one


@dataclass(frozen=True)
class Simulation:
    """Simulated inputs of a fit and their truth, cut to the known P-genes."""

    # E-genes by samples, and a row (`sample`, `gene`) per observed label.
    log_odds: pd.DataFrame
    labels: pd.DataFrame
    # P-genes by samples: 0/1 direct perturbations, and those propagated through the whole network.
    gamma: pd.DataFrame
    omega: pd.DataFrame
    # The closed network, the row being the ancestor.
    phi: pd.DataFrame
    # Each E-gene's parent, which may be the null parent or an unknown P-gene.
    theta: pd.Series


def simulate(
    p_genes: int = 10,
    *,
    sigma: float = 1.0,
    unlabelled: float = 0.5,
    wrong: float = 0.0,
    known: int | None = None,
    samples: int | None = None,
    seed: int = 0,
) -> Simulation:
    """Draw one data set: ±1 plus Gaussian noise, to be read directly as base-2 log odds.

    unlabelled: the share of all samples that lose their label; every known P-gene keeps one.
    wrong: the share of the labelled samples that each get a new, random label.
    known: how many of the P-genes are known; by default all.
    samples: informative samples, by default 20 per P-gene, or 1,000 with unknown P-genes.
        A tenth as many without any perturbation are appended.
    """
    known = p_genes if known is None else known
    if samples is None:
        samples = _SAMPLES_PER_P_GENE * p_genes if known == p_genes else _SAMPLES_WITH_UNKNOWN_GENES
    for name, value, least in (("known", known, 1), ("p_genes", p_genes, known), ("seed", seed, 0)):
        check_count(name, value, least)
    check_count("samples", samples, p_genes)
    if not (0 <= unlabelled < 1 and 0 <= wrong <= 1 and 0 <= sigma < math.inf):
        raise InputError("Expected 0 ≤ unlabelled < 1, 0 ≤ wrong ≤ 1 and a finite sigma ≥ 0.")

    rng = np.random.default_rng(seed)
    phi = random_network(p_genes, rng)
    direct = _perturbations(p_genes, samples, rng)
    propagated = phi.T @ direct
    parents, states = _effects(propagated, samples, rng)
    log_odds = rng.normal(np.where(states, 1.0, -1.0), sigma)
    kept = np.sort(rng.choice(p_genes, known, replace=False))
    observed = _corrupt(hide_labels(direct[kept], unlabelled, rng), wrong, rng)

    names, e_genes = _names("P", p_genes), _names("E", len(parents))
    genes, columns = names[kept], _names("S", direct.shape[1]).rename(None)
    labelled, labels = np.nonzero(observed.T)
    return Simulation(
        log_odds=pd.DataFrame(log_odds, e_genes, columns),
        labels=pd.DataFrame({"sample": columns[labelled], "gene": genes[labels]}),
        gamma=pd.DataFrame(direct[kept].astype(int), genes, columns),
        omega=pd.DataFrame(propagated[kept].astype(int), genes, columns),
        phi=pd.DataFrame(phi[np.ix_(kept, kept)].astype(int), genes, genes.rename(None)),
        theta=pd.Series(np.array([*names, NULL_PARENT])[parents], e_genes, name="parent"),
    )


def random_network(size: int, rng: Generator) -> Network:
    """A closed acyclic network whose density is roughly uniform between 0 and 1."""
    density = rng.random()
    edges = rng.random((size, size)) < density
    edges = edges[np.argsort(-edges.sum(axis=1), kind="stable")]
    edges = edges[:, np.argsort(edges.sum(axis=0), kind="stable")]
    edges = np.triu(close(np.triu(edges)), 1)
    budget = math.floor(density * size * (size - 1) / 2)
    while (excess := edges.sum() - budget) > 0:
        # Only edges that no path implies are removed, so the rest stays closed.
        edges ^= _choose(edges & ~(edges @ edges), excess, rng)
    order = rng.permutation(size)
    return close(edges[np.ix_(order, order)])


def misspecify(phi: pd.DataFrame, fault: Literal["false", "missing"], seed: int) -> pd.DataFrame:
    """Add half as many false edges as a closed acyclic network has, or remove half; close again."""
    rng = np.random.default_rng(seed)
    phi = phi[phi.index]
    edges = close(phi.to_numpy()) & ~np.eye(len(phi), dtype=bool)
    if fault == "false":
        # Sorting by the number of ancestors gives a topological order.
        rank = np.argsort(np.lexsort((rng.random(len(phi)), edges.sum(axis=0))))
        absent = (rank[:, None] < rank) & ~edges
        edges |= _choose(absent, edges.sum() // 2 if edges.any() else 1, rng)
    elif fault == "missing":
        edges ^= _choose(edges, edges.sum() // 2, rng)
    else:
        raise InputError(f"Unknown fault {fault!r}. Choose 'false' or 'missing'.")
    return pd.DataFrame(close(edges).astype(int), phi.index, phi.columns)


def _choose(allowed: NDArray[np.bool_], most: int, rng: Generator) -> NDArray[np.bool_]:
    """A mask of `most` random entries among the allowed ones, or of all if there are fewer."""
    chosen = np.zeros(allowed.shape, dtype=bool)
    chosen.flat[rng.permutation(np.flatnonzero(allowed))[:most]] = True
    return chosen


def _perturbations(size: int, samples: int, rng: Generator) -> Perturbations:
    """Equally many samples per P-gene, some redrawn as pairs and triples; then unperturbed ones."""
    direct = np.zeros((size, samples + math.floor(_UNINFORMATIVE_SAMPLES * samples)), dtype=bool)
    singles = rng.permutation(np.repeat(np.arange(size), math.ceil(samples / size)))[:samples]
    direct[singles, np.arange(samples)] = True
    for count, share in _COMBINATIONS:
        if count <= size:
            single = np.flatnonzero(direct.sum(axis=0) == 1)
            for sample in rng.choice(single, math.ceil(share * samples)):
                direct[:, sample] = rng.permutation(size) < count
    return direct


def _effects(
    propagated: Perturbations, informative: int, rng: Generator
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Each E-gene's parent (-1 for the uninformative ones), and its state in every sample."""
    size = len(propagated)
    parents = rng.permutation(np.repeat(np.arange(size), _E_GENES_PER_P_GENE))
    coin_flips = np.zeros_like(propagated)
    coin_flips[:, :informative] = rng.random((size, informative)) < 0.5
    return np.concatenate([parents, np.full(size, -1)]), np.vstack(
        [propagated[parents], coin_flips]
    )


def hide_labels(direct: Perturbations, share: float, rng: Generator) -> Perturbations:
    """Remove labels, drawing again until every P-gene keeps one."""
    samples = direct.shape[1]
    for _ in range(_MOST_ATTEMPTS):
        observed = direct & (rng.permutation(samples) >= math.floor(share * samples))
        if observed.any(axis=1).all():
            return observed
    raise InputError("Some P-gene keeps no label. Use more samples, or hide fewer labels.")


def _corrupt(observed: Perturbations, share: float, rng: Generator) -> Perturbations:
    """Give samples one to three random P-genes each, drawing again if a P-gene loses all labels."""
    labelled = observed.sum(axis=0) > 0
    for _ in range(_MOST_ATTEMPTS):
        corrupted = observed.copy()
        for sample in np.flatnonzero(_choose(labelled, math.floor(share * labelled.sum()), rng)):
            count = rng.integers(1, _MOST_WRONG_GENES, endpoint=True)
            corrupted[:, sample] = rng.permutation(len(observed)) < count
        if corrupted.any(axis=1).all():
            return corrupted
    raise InputError("Some P-gene keeps no label. Simulate more samples, or corrupt fewer labels.")


def _names(prefix: str, count: int) -> pd.Index:
    width = len(str(count))
    return pd.Index([f"{prefix}{number:0{width}}" for number in range(1, count + 1)], name="gene")
