"""A fit of activities, with its preprocessing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pertinfer.activity.factors import LEAST_TARGETS, Activities, Factors
from pertinfer.activity.learning import Learner
from pertinfer.activity.scores import Scores, Standardiser, fit_standardiser
from pertinfer.activity.spelling import prior_for
from pertinfer.data.blocks import has_values, submatrix
from pertinfer.data.inputs import Source
from pertinfer.data.notes import Note
from pertinfer.data.schema import stored
from pertinfer.errors import InputError, examples
from pertinfer.io.pathways.priors import read_prior
from pertinfer.preprocess.matrices import fitted_samples
from pertinfer.preprocess.normalise import Normaliser
from pertinfer.preprocess.reference import Reference, evenly
from pertinfer.preprocess.stages import Stages

REGULATORS, FOOTPRINTS = "regulators", "footprints"
ROW_NAMES = {REGULATORS: "regulator", FOOTPRINTS: "pathway"}
# Beside the priors' genes, these many set a sample's baseline and serve as decoys.
BACKGROUND_GENES = 3000
# The fewest samples that give a mean and a spread to be relative to.
LEAST_SAMPLES = 3


@stored("activity", "standardiser factors normaliser reference")
@dataclass(frozen=True, repr=False)
class ActivityModel:
    """What `model/` holds."""

    standardiser: Standardiser
    factors: dict[str, Factors]  # of `REGULATORS` and `FOOTPRINTS`
    # None for ready-made contrasts, and for values that were normalised elsewhere.
    normaliser: Normaliser | None = None
    reference: Reference | None = None

    def activities(self, scores: Scores) -> dict[str, Activities]:
        found = {}
        for kind, factors in self.factors.items():
            parts = (factors.apply(as_read_by(kind, b), ROW_NAMES[kind]) for b in scores.blocks())
            found[kind] = Activities(*(pd.concat(one, axis=1) for one in zip(*parts, strict=True)))
        return found

    def measured(self, activities: dict[str, Activities], scores: Scores) -> dict[str, Activities]:
        """Put NaN where too little was measured, in place of a value that would look average."""
        return {
            kind: found.where(self.factors[kind].coverage(scores).has_value())
            for kind, found in activities.items()
        }

    def __repr__(self) -> str:
        sizes = (f"{len(factors.names):,} {kind}" for kind, factors in self.factors.items())
        return f"<Activity model of {' and '.join(sizes)}>"


def read_priors(
    stages: Stages, regulons: Source | None, footprints: Source | None = None
) -> tuple[dict[str, pd.DataFrame], list[Note]]:
    """The given priors by kind, with genes named as the cohort names them, and notes on that."""
    sources = {REGULATORS: regulons, FOOTPRINTS: footprints}
    priors = {
        kind: read_prior(source, stages.reading.namer) for kind, source in sources.items() if source
    }
    notes = []
    for kind, edges in priors.items():
        priors[kind], said = prior_for(
            stages.cohort, edges, kind, has_gene_sources=kind == REGULATORS
        )
        notes += said
    return priors, notes


def as_read_by(kind: str, scores: Scores) -> Scores:
    """The scores for one kind of prior. Footprints were fitted without regard to copy number."""
    return scores.unadjusted() if kind == FOOTPRINTS else scores


def fit_model(
    expression: pd.DataFrame,
    copies: pd.DataFrame | None,
    priors: dict[str, pd.DataFrame],
    is_contrast: bool,
    seed: int,
) -> ActivityModel:
    """Fit `read_prior`'s tables, by kind, to log2 expression or contrasts as genes by samples."""
    samples = np.flatnonzero(has_values(expression.to_numpy()))
    samples = samples[fitted_samples(expression.columns[samples])]
    if not is_contrast and len(samples) < LEAST_SAMPLES:
        raise InputError(
            f"Activities are relative to a cohort, which takes {LEAST_SAMPLES} samples. Apply a "
            "fitted model with `predict`, or give contrasts with the scale 'fold-change'."
        )
    named = {
        gene for edges in priors.values() for end in ("source", "target") for gene in edges[end]
    }
    others = expression.index.difference(list(named))
    genes = expression.index.intersection(list(named)).union(
        others[evenly(len(others), BACKGROUND_GENES)]
    )
    genes = genes.sort_values()
    values = submatrix(expression.to_numpy(), expression.index.get_indexer(genes), samples)
    expression = pd.DataFrame(values, genes, expression.columns[samples], copy=False)
    with threadpool_limits(1):  # BLAS's own threads could change the last bits
        standardiser = fit_standardiser(expression, copies, is_contrast)
        scores, factors = standardiser.transform(expression, copies), {}
        for kind, edges in priors.items():
            learner = Learner(as_read_by(kind, scores), standardiser, kind == REGULATORS, seed)
            if (found := learner.fit(edges)) is None:
                raise InputError(
                    f"None of the {kind} has {LEAST_TARGETS} measured targets. They name "
                    f"{examples(edges['target'].unique())}, and the data "
                    f"{examples(expression.index)}. Name genes the same way, or give --gene-map."
                )
            factors[kind] = found
    return ActivityModel(standardiser, factors)
