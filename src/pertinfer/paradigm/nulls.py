"""Null samples: each gene takes all the data of a random gene in a random sample.

That gene comes from the same pathway ("within") or from the genome ("any"). It has the same data
types as the gene that it replaces: null samples with fewer observations would be too easy to beat.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.paradigm.engine import SAMPLES_PER_BLOCK, CompiledPathway
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.tables import Tables
from pertinfer.progress import with_progress
from pertinfer.stats.permutations import generator_of
from pertinfer.threads import blocks, in_threads

KINDS = ("within", "any")


class NullDesign(NamedTuple):
    samples: int  # of each kind
    seed: int


class Nulls(NamedTuple):
    ipa: NDArray[np.float32]  # KINDS × entities × null samples
    unconverged: int


def null_states(
    evidence: Evidence, rows: NDArray[np.intp], kind: str, samples: int, rng: np.random.Generator
) -> NDArray[np.int8]:
    """Draw null samples, as data types × `rows` × samples. A gene's proteins share its draw."""
    genes, protein_gene = np.unique(rows, return_inverse=True)
    pool = genes if kind == "within" else np.arange(len(evidence.genes))
    donors = np.empty((len(genes), samples), np.intp)
    for coverage in np.unique(evidence.coverage[genes]):
        alike = evidence.coverage[genes] == coverage
        candidates = pool[evidence.coverage[pool] == coverage]
        donors[alike] = rng.choice(candidates, (alike.sum(), samples))
    patients = rng.integers(len(evidence.samples), size=donors.shape)
    return evidence.states[:, donors[protein_gene], patients[protein_gene]]


def infer_nulls(
    compiled: Sequence[CompiledPathway],
    evidence: Evidence,
    tables: Tables,
    design: NullDesign,
    threads: int,
) -> Iterator[Nulls]:
    """Yield the IPAs of each pathway's null samples, holding one pathway's at a time."""

    def run(piece: tuple[CompiledPathway, int, slice]) -> tuple[NDArray[np.float64], int]:
        pathway, kind, block = piece
        rng = generator_of(pathway.pathway.name, design.seed, kind, block.start)
        states = null_states(evidence, pathway.rows, KINDS[kind], block.stop - block.start, rng)
        ipa, _, converged = pathway.activities(states, tables)
        return ipa, int((~converged).sum())

    cuts = blocks(design.samples, SAMPLES_PER_BLOCK)
    places = [(kind, block) for kind in range(len(KINDS)) for block in cuts]
    pieces = [(pathway, *place) for pathway in compiled for place in places]
    results = with_progress(in_threads(run, pieces, threads), len(pieces), "Null samples")
    for pathway in compiled:
        ipa = np.empty((len(KINDS), len(pathway.pathway.entities), design.samples), np.float32)
        unconverged = 0
        own = islice(results, len(places))
        for (kind, block), (activities, failures) in zip(places, own, strict=True):
            ipa[kind, :, block] = activities
            unconverged += failures
        yield Nulls(ipa, unconverged)
