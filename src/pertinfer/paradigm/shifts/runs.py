"""The two runs of PARADIGM around a focus gene, on the cohort and on its background models."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.blocks import Floats
from pertinfer.paradigm.em import EmSettings, learn_tables
from pertinfer.paradigm.engine import CompiledPathway, compile_pathway
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.shifts.neighbourhood import Neighbourhood, UnscorableError
from pertinfer.paradigm.tables import Tables, starting_tables
from pertinfer.preprocess.discretise import MISSING
from pertinfer.threads import blocks, in_threads

_PATIENTS_PER_BLOCK = 1024  # of all background models that one thread takes at a time


@dataclass(frozen=True)
class Runs:
    """Neither run sees the focus gene's own data, so its mRNA cannot move the shift."""

    gene: str
    regulators: CompiledPathway
    targets: CompiledPathway
    evidence: Evidence  # of the neighbourhood, the focus gene's row being all missing
    tables: Tables

    def activities(self, run: CompiledPathway) -> pd.DataFrame:
        """The IPAs of one run, entities by samples."""
        ipa = run.activities(self.evidence.states[:, run.rows], self.tables).ipa
        entities = pd.Index(list(run.pathway.entities), name="entity")
        return pd.DataFrame(ipa, entities, self.evidence.samples)

    def focus_activity(self, run: CompiledPathway, states: NDArray[np.int8]) -> Floats:
        """The focus gene's IPA per patient, from states shaped like those of `evidence`."""
        row = list(run.pathway.entities).index(self.gene)
        return run.activities(states[:, run.rows], self.tables, row).ipa[0]

    def shifts(self, states: NDArray[np.int8]) -> Floats:
        by_targets = self.focus_activity(self.targets, states)
        return by_targets - self.focus_activity(self.regulators, states)


def prepare_runs(neighbourhood: Neighbourhood, cohort: Evidence, tables: Tables | None) -> Runs:
    """Compile both runs and, unless tables are given, learn them on these two graphs."""
    sides = (neighbourhood.regulators, neighbourhood.targets)
    proteins = sorted({name for side in sides for name in side.proteins})
    rows = cohort.rows(proteins)
    genes = [name for name, row in zip(proteins, rows, strict=True) if row >= 0]
    states = cohort.states[:, rows[rows >= 0]]
    states[:, np.array(genes) == neighbourhood.gene] = MISSING
    evidence = replace(cohort, genes=genes, states=states)
    compiled = [compile_pathway(side, evidence) for side in sides]
    if tables is None:
        start = starting_tables(evidence.data_types)
        tables = learn_tables(compiled, evidence, start, EmSettings()).tables
    return Runs(neighbourhood.gene, compiled[0], compiled[1], evidence, tables)


def draw_backgrounds(
    runs: Runs, cohort: Evidence, others: list[str], models: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Draw, for each background model, distinct genes whose data replace the neighbourhood's."""
    pool, needed = cohort.rows(others), len(runs.evidence.genes)
    if len(pool) < needed:
        raise UnscorableError(
            f"{len(pool)} expressed genes outside the neighbourhood; the background needs {needed}"
        )
    return np.array([rng.choice(pool, needed, replace=False) for _ in range(models)])


def background_shifts(
    runs: Runs, cohort: Evidence, substitutes: NDArray[np.intp], threads: int
) -> Floats:
    """The shifts as models × samples. A substitute is missing wherever the real gene is."""
    data_types, genes, samples = runs.evidence.states.shape
    unobserved = (runs.evidence.states == MISSING)[:, :, None]

    def run(models: slice) -> Floats:
        states = np.where(unobserved, np.int8(MISSING), cohort.states[:, substitutes[models].T])
        return runs.shifts(states.reshape(data_types, genes, -1)).reshape(-1, samples)

    pieces = blocks(len(substitutes), max(_PATIENTS_PER_BLOCK // samples, 1))
    return np.concatenate(list(in_threads(run, pieces, threads)))
