"""The standard scores that the estimator reads: asinh((x - mean) / deviation), per gene."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.data.blocks import BlockedMatrix
from pertinfer.data.schema import stored
from pertinfer.data.scratch import scratch_matrix
from pertinfer.preprocess.reference import MAX_SCORE, evenly
from pertinfer.stats.scaling import Scaling

Matrix = NDArray[np.float32]

TINY = 1e-12  # keeps a divisor, or a probability, away from zero
MOST_SAMPLES = 20_000  # that a covariance, or the share of missing values, is taken from


def clipped_scores(
    scaling: Scaling, values: NDArray[np.floating], rows: NDArray[np.intp]
) -> Matrix:
    """The standard scores of `values[rows]`, cut at `MAX_SCORE`. A row of -1 gives zeros."""
    scores = scaling.apply(values.T.take(rows, axis=1).T)
    scores[rows < 0] = 0
    return scores.clip(-MAX_SCORE, MAX_SCORE, out=scores).astype(np.float32)


def all_scores(scaling: Scaling, values: NDArray[np.floating], order: NDArray[np.intp]) -> Matrix:
    """The compressed standard scores of `values[:, order]`, as a scratch matrix."""
    scores, rows = scratch_matrix(len(values), len(order)), np.arange(len(values))
    for block, part in BlockedMatrix(values, axis=1).blocks(order, "Standardising"):
        BlockedMatrix(scores, axis=1).write(block, compress(clipped_scores(scaling, part, rows)))
    return scores


def compress(scores: Matrix) -> Matrix:
    """Shorten the tails in place, so that a rare count weighs less than a common shift."""
    return np.arcsinh(scores, out=scores)


@stored("effects_transcripts", "rows surprise", fields={"surprise": "residuals"})
class Transcripts(NamedTuple):
    """The P-genes' own transcripts. Only models of earlier releases weigh their residuals."""

    # Per P-gene: its row, or -1.
    rows: NDArray[np.intp]
    # P-genes by genes: gives the part of a transcript that co-expression does not explain.
    residuals: Matrix

    def features(self, scores: Matrix) -> Matrix:
        """P-genes by (level, residual, size of the residual) by samples; zero where unmeasured."""
        level = np.where(self.rows[:, None] >= 0, scores[self.rows], np.float32(0))
        residual = np.where(level == 0, level, self.residuals @ scores)
        return np.stack([level, residual, np.maximum(np.abs(residual) - 1, 0)], axis=1)


def typical_scores(scores: Matrix, samples: NDArray[np.intp]) -> Matrix:
    """Read the scores of these samples or, if they are many, of an even choice of them."""
    return BlockedMatrix(scores, axis=1).read(samples[evenly(len(samples), MOST_SAMPLES)])
