"""What is kept of a fit, to score new samples."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

from pertinfer.data.blocks import BlockedMatrix
from pertinfer.data.schema import stored
from pertinfer.nempi.effects.features import TINY, Matrix, Transcripts, clipped_scores, compress
from pertinfer.nempi.effects.stack import Stack, make_terms
from pertinfer.nempi.effects.views import Scorer
from pertinfer.nempi.inputs import names_of, numbers_of
from pertinfer.preprocess.matrices import Floats, gene_positions
from pertinfer.preprocess.reference import Reference
from pertinfer.results.matrices import result_matrix
from pertinfer.stats.scaling import Scaling

NEGLIGIBLE_EDGE = 1e-9
# A sample that lacks more than this share of the evidence is averaged over so many completions.
NEGLIGIBLE_EVIDENCE = 0.02
COMPLETIONS = 24


@stored("effects_classifier", "transcripts scorer stack importance")
class Classifier(NamedTuple):
    """From standard scores to the probabilities of the classes."""

    transcripts: Transcripts
    scorer: Scorer
    stack: Stack
    # Per gene: its share of the evidence of a typical training sample.
    importance: Matrix

    def probabilities(self, scores: Matrix, depth: Matrix) -> Floats:
        """Classes by samples. They return to the base rate as far as the evidence is missing."""
        blank = make_terms(self.scorer.offsets[..., None], np.zeros(1, dtype=np.float32))
        to_base = self.stack.base[:, None] - self.stack.logits(blank)
        terms = make_terms(self.scorer.score(scores, self.transcripts), depth * scores.any(axis=0))
        # Only a missing value has a score of exactly zero.
        missing = np.maximum(1 - self.importance @ (scores != 0), 0)
        return self.stack.probabilities(terms, to_base * missing)


@stored(
    "effects",
    "p_genes e_genes scaling depth_scaling classifier members signed_effects edges exclusive",
)
@dataclass(frozen=True)
class EffectsModel:
    """A fitted model. A sample's prediction does not depend on the others given with it."""

    p_genes: list[str]
    e_genes: list[str]
    scaling: Scaling
    depth_scaling: Scaling
    classifier: Classifier
    # Classes by P-genes: which P-genes are perturbed in each class.
    members: Floats
    # P-genes by E-genes: shrunken effects, in the units of the normalised expression.
    signed_effects: Floats
    edges: Floats
    # Whether a sample is of exactly one class, or each class is a P-gene of its own.
    exclusive: bool

    @property
    def effects(self) -> pd.DataFrame:
        """How perturbing each P-gene (row) moves each E-gene."""
        return pd.DataFrame(self.signed_effects, pd.Index(self.p_genes, name="gene"), self.e_genes)

    def predict(
        self, normalised: pd.DataFrame, covariates: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """Γ from expression alone. Genes are matched by name; absent ones give no evidence."""
        return self.predict_both(normalised, covariates)[0]

    def predict_both(
        self, normalised: pd.DataFrame, covariates: pd.DataFrame | None = None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Γ and Ω."""
        values = numbers_of(normalised, "expression")
        rows = gene_positions(self.e_genes, names_of(normalised.index), "expression")
        depth = standard_depth(log_depth(covariates, normalised.columns), self.depth_scaling)
        gamma, omega = (result_matrix(len(self.p_genes), len(depth)) for _ in range(2))
        reach = reached(self.members.T, self.edges)
        with threadpool_limits(1):
            for block, part in BlockedMatrix(values, axis=1).blocks(step="Predicting"):
                scores = compress(clipped_scores(self.scaling, part, rows))
                classes = self.classifier.probabilities(scores, depth[block])
                gamma[:, block] = direct = np.minimum(self.members.T @ classes, 1)
                found = reach @ classes if self.exclusive else reached(direct, self.edges)
                omega[:, block] = found.clip(direct, 1)
        axes = pd.Index(self.p_genes, name="gene"), normalised.columns
        return pd.DataFrame(gamma, *axes, copy=False), pd.DataFrame(omega, *axes, copy=False)

    def predict_incomplete(
        self, normalised: pd.DataFrame, covariates: pd.DataFrame | None, reference: Reference
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Γ and Ω, averaged over what the missing genes may be, given the measured ones."""
        gamma, omega = self.predict_both(normalised, covariates)
        gaps = (
            np.isnan(part)
            for _, part in BlockedMatrix(numbers_of(normalised, "expression"), axis=1).blocks()
        )
        if set(self.e_genes) <= set(normalised.index) and all(
            (gap == gap[0]).all() for gap in gaps
        ):
            return gamma, omega  # each sample has all genes or none
        absent = normalised.isna().reindex(self.e_genes, fill_value=True).to_numpy()
        absent = absent & (self.scaling.deviation > 0)[:, None]
        if not absent.any():
            return gamma, omega
        importance, own = self.classifier.importance, self.classifier.transcripts.rows
        lacking = 1 - importance @ ~absent > NEGLIGIBLE_EVIDENCE
        lacking |= absent[own[own >= 0]].any(axis=0)
        groups: dict[bytes, list[int]] = {}
        for column in np.flatnonzero(lacking & normalised.notna().any().to_numpy()).tolist():
            groups.setdefault(absent[:, column].tobytes(), []).append(column)
        if not groups:
            return gamma, omega
        values = normalised.reindex(reference.genes).astype(np.float32)
        nothing = values.iloc[:, :1] * np.nan
        found = np.array([gamma, omega])
        # The draws are normal, and mutants are not. That error is known for a sample without
        # data, which must get the base rate, and shrinks with the uncertainty of the scores.
        prior, whole = self._averaged(nothing, None, reference)
        error = finite_logit(prior) - finite_logit(np.array(self.predict_both(nothing)))
        for columns in groups.values():
            mean, left = self._averaged(values.iloc[:, columns], covariates, reference)
            share = np.minimum(left / np.maximum(whole, TINY), 1)
            found[..., columns] = expit(finite_logit(mean) - share[:, None] * error)
        found[1] = np.maximum(*found)
        return pd.DataFrame(found[0], *gamma.axes), pd.DataFrame(found[1], *gamma.axes)

    def _averaged(
        self, values: pd.DataFrame, covariates: pd.DataFrame | None, reference: Reference
    ) -> tuple[Floats, Floats]:
        """The mean Γ and Ω over completions, and the variance over them of each P-gene's score."""
        rows, total, scores = values.index.get_indexer(self.e_genes), np.zeros(1), []
        with threadpool_limits(1):
            slopes = self.members.T @ self.classifier.scorer.slopes.mean(axis=0)
            for completed in reference.completions(values.to_numpy(), COMPLETIONS):
                frame = pd.DataFrame(completed, *values.axes)
                total = total + np.array(self.predict_both(frame, covariates))
                scores.append(slopes @ clipped_scores(self.scaling, completed[:, :1], rows)[:, 0])
        return total / COMPLETIONS, np.var(scores, axis=0)


def finite_logit(chances: Floats) -> Floats:
    return logit(chances.astype(float).clip(TINY, 1 - TINY))


def reached(direct: Floats, edges: Floats) -> Floats:
    """The chance that a P-gene or an ancestor is perturbed, all chances being independent."""
    found = np.empty(direct.shape)
    for row, into in zip(found, edges.T, strict=True):
        above = np.flatnonzero(into > NEGLIGIBLE_EDGE)
        row[:] = 1 - np.prod(1 - into[above, None] * direct[above], axis=0)
    return found


def log_depth(covariates: pd.DataFrame | None, samples: pd.Index) -> NDArray[np.floating]:
    """One row, with NaN for a sample whose depth is unknown."""
    if covariates is None or "depth" not in covariates:
        return np.full((1, len(samples)), np.nan)
    depths = numbers_of(covariates[["depth"]], "covariates")[:, 0]
    found = np.append(depths, np.nan)[names_of(covariates.index).get_indexer(names_of(samples))]
    return np.log(np.where(found > 0, found, np.nan))[None]


def standard_depth(logs: NDArray[np.floating], scaling: Scaling) -> Matrix:
    return clipped_scores(scaling, logs, np.zeros(1, dtype=np.intp))[0]
