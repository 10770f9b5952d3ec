"""A pathway compiled for inference, and runs of it over blocks of samples.

Real patients, null samples and decoys differ only in the states that they hand to `infer`.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pertinfer.data.pathway import Pathway
from pertinfer.data.types import DATA_TYPES
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.exact import compile_exact
from pertinfer.paradigm.exact.backend import LANES
from pertinfer.paradigm.graph import Backend, Beliefs, FactorGraph, Variables, expand
from pertinfer.paradigm.ipa import integrated_activity
from pertinfer.paradigm.likelihood import observe
from pertinfer.paradigm.loopy import LoopyBackend, compile_loopy
from pertinfer.paradigm.tables import Tables
from pertinfer.progress import with_progress
from pertinfer.threads import blocks, in_threads

Result = TypeVar("Result")

SAMPLES_PER_BLOCK = 64  # a piece of work for one thread


class Inferred(NamedTuple):
    ipa: NDArray[np.float64]  # entities × samples
    log_likelihood: NDArray[np.float64]
    converged: NDArray[np.bool_]


@dataclass(frozen=True)
class CompiledPathway:
    pathway: Pathway
    graph: FactorGraph
    backend: Backend
    data_types: list[str]
    rows: NDArray[np.intp]  # per measured protein: its gene's row in the evidence
    observed: NDArray[np.int32]  # the variables that take evidence, sorted
    slots: NDArray[np.intp]  # data types × measured proteins: positions in `observed`
    active: NDArray[np.intp]  # per entity: its variable
    prior: Beliefs  # without any observation

    @property
    def inference(self) -> str:
        return "bp" if isinstance(self.backend, LoopyBackend) else "exact"

    def infer(self, states: NDArray[np.int8], tables: Tables, wanted: Variables) -> Beliefs:
        """Beliefs given data types × measured proteins × samples, with ln Z as log-likelihood."""
        likelihood = np.ones((len(self.observed), 3, states.shape[2]))
        for name, slots, observations in zip(self.data_types, self.slots, states, strict=True):
            observe(likelihood, slots, observations, tables[name])
        marginals, log_z, converged = self.backend.infer(likelihood, wanted)
        return Beliefs(marginals, log_z - self.prior.log_z, converged & self.prior.converged)

    def activities(
        self, states: NDArray[np.int8], tables: Tables, entities: slice = slice(None)
    ) -> Inferred:
        """The entities' IPAs, given states that are shaped as for `infer`."""
        wanted = self.active[entities]
        marginals, log_z, converged = self.infer(states, tables, wanted)
        ipa = integrated_activity(marginals, self.prior.marginals[wanted])
        return Inferred(ipa, log_z, converged)

    def observed_part(self, tolerance: float) -> "CompiledPathway":
        """The part that decides the likelihood and the observed variables, without any entity.

        It is far narrower, since most complexes and processes lie downstream of all data. Where
        it still needs belief propagation, that stops at this residual.
        """
        graph, kept = self.graph.upstream_of(self.observed)
        observed = np.searchsorted(kept, self.observed).astype(np.int32)
        backend = compile_exact(graph, observed) or compile_loopy(graph, observed, tolerance)
        prior, active = _prior(backend, observed), self.active[:0]
        return replace(
            self, graph=graph, backend=backend, observed=observed, active=active, prior=prior
        )


def _prior(backend: Backend, observed: Variables) -> Beliefs:
    return backend.infer(np.ones((len(observed), 3, 1)))


def compile_pathway(pathway: Pathway, evidence: Evidence) -> CompiledPathway:
    """Plan exact inference where that is affordable, and belief propagation otherwise."""
    nodes = [DATA_TYPES[name].node for name in evidence.data_types]
    return attach_evidence(pathway, *expand(pathway), evidence, nodes, _backend)


def _backend(graph: FactorGraph, observed: NDArray[np.int32]) -> Backend:
    return compile_exact(graph, observed) or compile_loopy(graph, observed)


def attach_evidence(
    pathway: Pathway,
    graph: FactorGraph,
    variables: dict[tuple[str, str], int],
    evidence: Evidence,
    nodes: list[str],
    plan: Callable[[FactorGraph, NDArray[np.int32]], Backend],
) -> CompiledPathway:
    """Let each data type observe its node; `plan` makes a back end for the observed variables."""
    rows = evidence.rows(pathway.genes)
    measured = [name for name, row in zip(pathway.proteins, rows, strict=True) if row >= 0]
    targets = np.array([[variables[name, node] for name in measured] for node in nodes], np.int32)
    observed = np.unique(targets)
    backend = plan(graph, observed)
    return CompiledPathway(
        pathway=pathway,
        graph=graph,
        backend=backend,
        data_types=evidence.data_types,
        rows=rows[rows >= 0],
        observed=observed,
        slots=np.searchsorted(observed, targets),
        active=np.array([variables[name, "active"] for name in pathway.entities]),
        prior=_prior(backend, observed),
    )


def compile_pathways(
    pathways: Sequence[Pathway], evidence: Evidence, threads: int
) -> list[CompiledPathway]:
    work = partial(compile_pathway, evidence=evidence)
    compiled = in_threads(work, pathways, threads, ahead=len(pathways))
    return list(with_progress(compiled, len(pathways), "Compiling pathways"))


def _even_blocks(samples: int) -> list[slice]:
    """Blocks of like size, in pairs, so that even one pathway keeps two threads busy."""
    count = 2 * math.ceil(samples / (2 * SAMPLES_PER_BLOCK))
    return blocks(samples, LANES * math.ceil(samples / (count * LANES))) if samples else []


def over_cohort(
    work: Callable[[CompiledPathway, NDArray[np.int8]], Result],
    compiled: Sequence[CompiledPathway],
    evidence: Evidence,
    threads: int,
    step: str = "Patients",
) -> Iterator[tuple[int, slice, Result]]:
    """Run `work(pathway, states)` on all blocks; yield (pathway's position, samples, result)."""

    def run(piece: tuple[int, slice]) -> tuple[int, slice, Result]:
        position, samples = piece
        pathway = compiled[position]
        return position, samples, work(pathway, evidence.states[:, pathway.rows, samples])

    cuts = _even_blocks(len(evidence.samples))
    # Small pathways hold the GIL for much of their time, so they run beside large ones.
    pieces = [(position, samples) for samples in cuts for position in range(len(compiled))]
    results = in_threads(run, pieces, threads, ahead=len(compiled) + 4)
    return with_progress(results, len(pieces), step)
