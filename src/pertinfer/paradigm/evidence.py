"""Discretised observations of a cohort, in the layout that inference reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.cohort import Cohort
from pertinfer.data.schema import stored
from pertinfer.data.types import DATA_TYPES, EXPRESSION, USUAL_TYPES
from pertinfer.errors import InputError, examples
from pertinfer.preprocess.discretise import (
    MISSING,
    STATE_NAMES,
    Discretiser,
    as_states,
    fit_discretiser,
)
from pertinfer.preprocess.normalise import Normaliser
from pertinfer.settings import EvidenceSettings

_DEFAULTS = EvidenceSettings()


@stored("states", "data_types genes samples states discretiser")
@dataclass(frozen=True)
class Evidence:
    data_types: list[str]
    genes: list[str]
    samples: list[str]
    states: NDArray[np.int8]  # data types × genes × samples: -1, 0, 1 or MISSING
    discretiser: Discretiser | None = None  # None where the data came as states

    @cached_property
    def _gene_index(self) -> dict[str, int]:
        return {gene: row for row, gene in enumerate(self.genes)}

    def rows(self, genes: Sequence[str]) -> NDArray[np.intp]:
        """Each gene's row, or -1."""
        return np.array([self._gene_index.get(gene, -1) for gene in genes], dtype=np.intp)

    def has(self, data_type: str) -> NDArray[np.bool_]:
        """Whether each gene is observed in this data type in any sample."""
        return (self.states[self.data_types.index(data_type)] != MISSING).any(axis=1)

    @cached_property
    def coverage(self) -> NDArray[np.int64]:
        """A code for each gene, which is equal for genes that have the same data types."""
        return np.sum([self.has(name) << bit for bit, name in enumerate(self.data_types)], axis=0)

    def select(self, genes: Sequence[str], samples: Sequence[str]) -> "Evidence":
        """The states alone of these samples, and of those of these genes that are measured."""
        rows = np.setdiff1d(self.rows(genes), -1)
        states = self.states[:, rows[:, None], pd.Index(self.samples).get_indexer(samples)]
        return Evidence(self.data_types, [self.genes[row] for row in rows], list(samples), states)

    def frame(self, data_type: str) -> pd.DataFrame:
        """The states of the genes that have this data type, by samples; NaN where missing."""
        states = self.states[self.data_types.index(data_type)]
        values = np.where(states == MISSING, np.float32("nan"), states)
        return pd.DataFrame(values, self.genes, self.samples).dropna(how="all")

    def centred_expression(
        self, cohort: Cohort, logged: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """Genes by samples: log2 expression less each gene's centre, or the given states.

        `logged` is the cohort's normalised expression, where that is at hand.
        """
        if self.discretiser is None:
            return self.frame("expression")
        cuts = self.discretiser.cuts["expression"]
        logged = self.discretiser.normaliser.transform(cohort) if logged is None else logged
        return logged.loc[cuts.genes, self.samples] - cuts.centres[:, None]

    def summary(self) -> pd.DataFrame:
        """A table of each data type's cuts, the share of each state, and the baseline."""
        rows = []
        for name, states in zip(self.data_types, self.states, strict=True):
            counts = {label: np.count_nonzero(states == at) for at, label in STATE_NAMES.items()}
            observations = max(sum(counts.values()), 1)
            cuts = self.discretiser.cuts[name] if self.discretiser else None
            rows.append(
                {
                    "data_type": name,
                    "genes": self.has(name).sum(),
                    "samples": (states != MISSING).any(axis=0).sum(),
                    "lower_cut": cuts.lower if cuts else np.nan,
                    "upper_cut": cuts.upper if cuts else np.nan,
                    **{label: count / observations for label, count in counts.items()},
                    "relative_to": cuts.relative_to if cuts else "the given states' zero",
                }
            )
        return pd.DataFrame(rows)


def discretise(
    cohort: Cohort,
    settings: EvidenceSettings = _DEFAULTS,
    discrete: bool = False,
    normalised: Callable[[], tuple[pd.DataFrame, Normaliser]] | None = None,
) -> Evidence:
    """Fit the cuts on a cohort and apply them, unless its values are `discrete` already.

    Expression is always used. Of the other data types, only the usual ones may be absent.
    `normalised` gives the cohort's normalised expression, where that is at hand.
    """
    held = cohort.data_types
    if absent := [name for name in settings.data_types if name not in (*held, *USUAL_TYPES)]:
        raise InputError(
            f"{cohort.name!r} has no data of type {examples(absent)}. Give the file, or choose "
            f"the data types from: {', '.join(held)}."
        )
    cohort = restricted(cohort, settings.data_types)
    if discrete:
        return evidence_of(cohort, None)
    if settings.centre == "tumours" and (~cohort.is_control).sum() == 1:
        raise InputError(
            f"{cohort.name!r} has one tumour, which would be compared with itself. Fit a cohort "
            "and apply it with `pertinfer predict`, or centre on normal samples."
        )
    fitted = normalised() if normalised else None
    discretiser = fit_discretiser(cohort, settings.centre, settings.recipe, normalised=fitted)
    return evidence_of(cohort, discretiser, normalised=fitted[0] if fitted else None)


def restricted(cohort: Cohort, data_types: Sequence[str]) -> Cohort:
    """The cohort with expression, and no other data than these."""
    kept = {name: frame for name, frame in cohort.measurements.items() if name in data_types}
    return replace(cohort, measurements=kept)


def evidence_of(
    cohort: Cohort,
    discretiser: Discretiser | None,
    threads: int = 1,
    normalised: pd.DataFrame | None = None,
) -> Evidence:
    """The states of the samples that are not controls. Without a discretiser, values are states."""
    samples = cohort.samples.index[~cohort.is_control]
    if discretiser:
        frames = discretiser.transform(cohort, threads, normalised)
    else:
        given = {EXPRESSION: cohort.expression_frame(), **cohort.measurements}
        frames = {name: as_states(frame) for name, frame in given.items()}
    data_types = [name for name in DATA_TYPES if name in frames]
    genes = pd.Index(sorted(set().union(*(frames[name].index for name in data_types))))
    states = np.full((len(data_types), len(genes), len(samples)), MISSING, np.int8)
    for layer, name in zip(states, data_types, strict=True):
        layer[genes.get_indexer(frames[name].index)] = frames[name][samples].to_numpy()
    measured = (states != MISSING).any(axis=(0, 2))
    states = states.compress(measured, axis=1)
    return Evidence(data_types, genes[measured].tolist(), samples.tolist(), states, discretiser)
