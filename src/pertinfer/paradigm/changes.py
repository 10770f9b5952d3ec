"""Whether a pathway is up or down in a patient, judged alike on both sides.

The votes favour "down": a tie goes down, and a complex follows its lowest part. So data and their
mirror image do not give opposite IPAs. A pathway's change is the part of the model's response that
does turn with the data. With S the mean hidden activity of its entities, and o_gt = -1, 0 or +1
the observation of gene g in data type t, or 0 where that is missing,

    change = Σ w_gt o_gt,   with w_gt = (E[S | o_gt = +1] − E[S | o_gt = −1]) / 2.

In a null sample (`nulls`) the genes are independent, so the change's null distribution is the
convolution of theirs. The p-value is the probability of a change at least as far from zero.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pertinfer.data.blocks import Floats
from pertinfer.paradigm.engine import CompiledPathway
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.nulls import KINDS
from pertinfer.paradigm.tables import Tables
from pertinfer.preprocess.discretise import MISSING
from pertinfer.threads import in_threads

_LEVELS = np.array([-1, 0, 1])
_TILT = 1e-4  # the step of a numerical derivative; far above the error of belief propagation
_LARGEST_WEIGHT = 32  # For the test, weights are whole numbers up to this, so that it is exact.


def pathway_changes(
    compiled: Sequence[CompiledPathway],
    evidence: Evidence,
    tables: Tables,
    is_tested: bool,
    threads: int,
) -> tuple[Floats, Floats]:
    """The changes and their p-values, each as pathways × samples. Untested, the latter are NaN."""
    shares = _pattern_shares(evidence) if is_tested else None
    work = partial(_change, evidence=evidence, tables=tables, shares=shares)
    changes, p_values = zip(*in_threads(work, compiled, threads), strict=True)
    return np.array(changes), np.array(p_values)


def observation_weights(pathway: CompiledPathway, tables: Tables) -> Floats:
    """The weights w, as data types × measured proteins.

    If the model is tilted by exp(εS), the derivative of ln P(o) by ε is E[S | o] − E[S]. So two
    runs of inference give all weights.
    """
    backend: Any = pathway.backend
    tilts = np.exp(_TILT * np.outer(_LEVELS, [1, -1]))
    tilted = replace(backend, observed=pathway.active.astype(backend.observed.dtype))
    marginals = tilted.infer(
        np.tile(tilts, (len(pathway.active), 1, 1)), pathway.observed
    ).marginals
    weights = []
    for name, slots in zip(pathway.data_types, pathway.slots, strict=True):
        down, _, up = np.log(np.einsum("ghr,ho->ogr", marginals[slots], tables[name]))
        weights.append((up - down) @ [1, -1] / (4 * _TILT * len(pathway.active)))
    return np.array(weights)


def _change(
    pathway: CompiledPathway, evidence: Evidence, tables: Tables, shares: Floats | None
) -> tuple[Floats, Floats]:
    genes, protein_gene = np.unique(pathway.rows, return_inverse=True)
    weights = np.zeros((len(genes), len(evidence.data_types)))
    np.add.at(weights, protein_gene, observation_weights(pathway, tables).T)
    signs = _signs(evidence.states[:, genes])
    change = np.einsum("gt,tgs->s", weights, signs)
    if shares is None:
        return change, np.full(len(change), np.nan)
    whole = np.rint(_LARGEST_WEIGHT * weights / (np.abs(weights).max(initial=0) or 1)).astype(int)
    sizes = np.abs(np.einsum("gt,tgs->s", whole, signs))
    tails = [_tail(whole, _donor_shares(evidence, shares, genes, kind)) for kind in KINDS]
    return change, np.max(tails, axis=0)[sizes]


def _signs(states: NDArray[np.int8]) -> NDArray[np.int8]:
    return states * (states != MISSING)


def _pattern_shares(evidence: Evidence) -> Floats:
    """Genes × patterns: the share of samples in which a gene's data types have those states."""
    codes = reduce(lambda code, states: 3 * code + _signs(states) + 1, evidence.states, np.int16(0))
    patterns = 3 ** len(evidence.data_types)
    return np.array([np.bincount(row, minlength=patterns) for row in codes]) / codes.shape[1]


def _donor_shares(evidence: Evidence, shares: Floats, genes: NDArray[np.intp], kind: str) -> Floats:
    """For each of these genes, the shares among the genes whose data a null sample may give it."""
    pool = genes if kind == "within" else slice(None)
    kinds, own = np.unique(evidence.coverage[genes], return_inverse=True)
    is_alike = kinds[:, None] == evidence.coverage[pool]
    return (is_alike @ shares[pool] / is_alike.sum(axis=1, keepdims=True))[own]


def _tail(weights: NDArray[np.intp], shares: Floats) -> Floats:
    """P(|change| ≥ k) for k = 0, 1, ..., given whole weights and each gene's shares of patterns."""
    patterns = np.array(list(product(_LEVELS, repeat=weights.shape[1])))
    chances = np.ones(1)  # of each value of the sum so far, with zero in the middle
    for values, own in zip(weights @ patterns.T, shares, strict=True):
        chances = np.convolve(chances, np.bincount(values + values.max(), own))
    by_size = np.bincount(np.abs(np.arange(len(chances)) - len(chances) // 2), chances)
    return np.cumsum(by_size[::-1])[::-1].clip(np.finfo(float).tiny, 1)
