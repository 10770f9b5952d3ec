"""Whether a pathway is up or down in a patient, judged alike on both sides.

The votes favour "down": a tie goes down, and a complex follows its lowest part. So data and their
mirror image do not give opposite IPAs. A pathway's change is the part of the model's response that
does turn with the data. With S the mean hidden activity of its entities, and o_gt = -1, 0 or +1
the observation of gene g in data type t, or 0 where that is missing,

    change = Σ w_gt o_gt,   with w_gt = (E[S | o_gt = +1] − E[S | o_gt = −1]) / 2.

The null hypothesis is that the pathway's genes could as well be any genes of the same patient with
the same data types. So whatever moves a whole genome, such as aneuploidy or poor RNA, is no change.
The mean and variance of the change over all such choices are exact, and its tails are taken as
normal. The p-value is twice the tail on the change's own side.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from pertinfer.data.blocks import Floats
from pertinfer.paradigm.engine import CompiledPathway
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.tables import Tables
from pertinfer.preprocess.discretise import MISSING
from pertinfer.stats.regression import ROUNDING
from pertinfer.threads import in_threads

_LEVELS = np.array([-1, 0, 1])
_TILT = 1e-4  # the step of a numerical derivative; far above the error of belief propagation


class _Pool(NamedTuple):
    """The genes that have the same data types, and each patient's moments over them."""

    holds: NDArray[np.bool_]  # per gene
    mean: Floats  # data types × samples
    covariance: Floats  # data types × data types × samples


def pathway_changes(
    compiled: Sequence[CompiledPathway],
    evidence: Evidence,
    tables: Tables,
    is_tested: bool,
    threads: int,
) -> tuple[Floats, Floats]:
    """The changes and their p-values, each as pathways × samples. Untested, the latter are NaN."""
    signs = evidence.states * (evidence.states != MISSING)
    kinds = np.unique(evidence.coverage) if is_tested else ()
    pools = [_pool(signs, evidence.coverage == kind) for kind in kinds]

    def work(pathway: CompiledPathway) -> tuple[Floats, Floats]:
        genes, protein_gene = np.unique(pathway.rows, return_inverse=True)
        weights = np.zeros((len(genes), len(signs)))
        np.add.at(weights, protein_gene, observation_weights(pathway, tables).T)
        change = np.einsum("gt,tgs->s", weights, signs[:, genes])
        if not is_tested:
            return change, np.full(len(change), np.nan)
        mean, variance = np.sum([_moments(weights[one.holds[genes]], one) for one in pools], axis=0)
        z = np.sign(change) * (change - mean) / np.sqrt(np.maximum(variance, ROUNDING))
        return change, (2 * ndtr(-z)).clip(np.finfo(float).tiny, 1)

    changes, p_values = zip(*in_threads(work, compiled, threads), strict=True)
    return np.array(changes), np.array(p_values)


def observation_weights(pathway: CompiledPathway, tables: Tables) -> Floats:
    """The weights w, as data types × measured proteins.

    If the model is tilted by exp(εS), the derivative of ln P(o) by ε is E[S | o] − E[S]. So two
    runs of inference give all weights of a piece's part of S.
    """
    tilts = np.exp(_TILT * np.outer(_LEVELS, [1, -1]))
    weights = np.zeros(pathway.slots.shape)
    for piece in pathway.pieces:
        backend: Any = piece.backend
        tilted = replace(backend, observed=piece.active.astype(backend.observed.dtype))
        hidden = tilted.infer(np.tile(tilts, (len(piece.active), 1, 1)), piece.observed).marginals
        for own, name, slots in zip(weights, pathway.data_types, pathway.slots, strict=True):
            down, _, up = np.log(np.einsum("ghr,ho->ogr", hidden[slots], tables[name]))
            own += (up - down) @ [1, -1]
    return weights / (4 * _TILT * len(pathway.pathway.entities))


def _pool(signs: NDArray[np.int8], holds: NDArray[np.bool_]) -> _Pool:
    own = signs[:, holds]
    mean, products = own.mean(axis=1), np.array([(own * layer).mean(axis=1) for layer in own])
    return _Pool(holds, mean, products - mean[:, None] * mean)


def _moments(weights: Floats, pool: _Pool) -> tuple[Floats, Floats]:
    """Per patient, the mean and variance of Σ w o over genes drawn without replacement."""
    size, total = pool.holds.sum(), weights.sum(axis=0)
    spread = (size * weights.T @ weights - np.outer(total, total)) / max(size - 1, 1)
    return total @ pool.mean, np.einsum("tu,tus->s", spread, pool.covariance)
