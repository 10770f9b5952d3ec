"""A pathway compiled for inference, and runs of it over blocks of samples.

Real patients, null samples and decoys differ only in the states that they hand to `activities`.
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
from pertinfer.paradigm.graph import Backend, FactorGraph, expand
from pertinfer.paradigm.ipa import integrated_activity
from pertinfer.paradigm.likelihood import observe
from pertinfer.paradigm.loopy import LoopyBackend, compile_loopy
from pertinfer.paradigm.pieces import Piece, Planner, make_pieces
from pertinfer.paradigm.tables import Tables
from pertinfer.progress import with_progress
from pertinfer.threads import blocks, in_threads

Result = TypeVar("Result")

SAMPLES_PER_BLOCK = 64  # the work of one thread


class Inferred(NamedTuple):
    ipa: NDArray[np.float64]  # entities × samples
    log_likelihood: NDArray[np.float64]
    converged: NDArray[np.bool_]


@dataclass(frozen=True)
class CompiledPathway:
    pathway: Pathway
    graph: FactorGraph
    data_types: list[str]
    rows: NDArray[np.intp]  # per measured protein: its gene's row in the evidence
    observed: NDArray[np.int32]  # the variables that take evidence, sorted
    slots: NDArray[np.intp]  # data types × measured proteins: positions in `observed`
    pieces: list[Piece]

    @property
    def inference(self) -> str:
        return "bp" if isinstance(self.pieces[0].backend, LoopyBackend) else "exact"

    def likelihood(self, states: NDArray[np.int8], tables: Tables) -> NDArray[np.float64]:
        """Observed variables × 3 × samples, from data types × measured proteins × samples."""
        likelihood = np.ones((len(self.observed), 3, states.shape[2]))
        for name, slots, observations in zip(self.data_types, self.slots, states, strict=True):
            observe(likelihood, slots, observations, tables[name])
        return likelihood

    def activities(
        self, states: NDArray[np.int8], tables: Tables, entity: int | None = None
    ) -> Inferred:
        """The IPAs of all entities, or of the one at this position."""
        likelihood = self.likelihood(states, tables)
        ipa = np.empty((len(self.pathway.entities) if entity is None else 1, states.shape[2]))
        for backend, _, entities, active, prior in self.pieces:
            if entity is None or entity in entities:
                asked = slice(None) if entity is None else entities == entity
                marginals, log_z, converged = backend.infer(likelihood, active[asked])
                rows = entities if entity is None else [0]
                ipa[rows] = integrated_activity(marginals, prior.marginals[asked])
                found = Inferred(ipa, log_z - prior.log_z, converged & prior.converged)
        return found

    def observed_part(self, tolerance: float) -> "CompiledPathway":
        """The part that decides the likelihood and the observed variables, without any entity.

        It is far narrower, since most complexes and processes lie downstream of all data. Where
        it still needs belief propagation, that stops at this residual.
        """
        plan = partial(_backend, tolerance=tolerance)
        return replace(self, pieces=make_pieces(self.graph, self.observed, self.observed[:0], plan))


def compile_pathway(pathway: Pathway, evidence: Evidence) -> CompiledPathway:
    """Plan exact inference where that is affordable, and belief propagation otherwise."""
    nodes = [DATA_TYPES[name].node for name in evidence.data_types]
    return attach_evidence(pathway, *expand(pathway), evidence, nodes, _backend)


def _backend(graph: FactorGraph, observed: NDArray[np.int32], **loopy: float) -> Backend:
    return compile_exact(graph, observed) or compile_loopy(graph, observed, **loopy)


def attach_evidence(
    pathway: Pathway,
    graph: FactorGraph,
    variables: dict[tuple[str, str], int],
    evidence: Evidence,
    nodes: list[str],
    plan: Planner,
) -> CompiledPathway:
    """Let each data type observe its node; `plan` makes a back end for the observed variables."""
    rows = evidence.rows(pathway.genes)
    measured = [name for name, row in zip(pathway.proteins, rows, strict=True) if row >= 0]
    targets = np.array([[variables[name, node] for name in measured] for node in nodes], np.int32)
    observed = np.unique(targets)
    active = np.array([variables[name, "active"] for name in pathway.entities])
    return CompiledPathway(
        pathway=pathway,
        graph=graph,
        data_types=evidence.data_types,
        rows=rows[rows >= 0],
        observed=observed,
        slots=np.searchsorted(observed, targets),
        pieces=make_pieces(graph, observed, active, plan),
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

    def run(task: tuple[int, slice]) -> tuple[int, slice, Result]:
        position, samples = task
        pathway = compiled[position]
        return position, samples, work(pathway, evidence.states[:, pathway.rows, samples])

    cuts = _even_blocks(len(evidence.samples))
    # Small pathways hold the GIL for much of their time, so they run beside large ones.
    tasks = [(position, samples) for samples in cuts for position in range(len(compiled))]
    results = in_threads(run, tasks, threads, ahead=len(compiled) + 4)
    return with_progress(results, len(tasks), step)
