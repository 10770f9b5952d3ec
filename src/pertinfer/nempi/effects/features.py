"""What is learned without labels: each gene's scale, and what other genes say of a transcript."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pertinfer.data.blocks import BlockedMatrix
from pertinfer.data.schema import stored
from pertinfer.data.scratch import scratch_matrix
from pertinfer.preprocess.matrices import leading_components
from pertinfer.preprocess.reference import evenly
from pertinfer.stats.scaling import Scaling

Matrix = NDArray[np.float32]

# Values are cut at this many standard deviations, so that no single one decides a call.
CLIP = 6.0
MAX_PROGRAMMES = 20
MOST_SAMPLES = 20_000  # that the programmes, or the share of missing values, are taken from
SAMPLES_PER_PROGRAMME = 8
# Keeps a transcript that the programmes explain entirely from becoming rounding noise.
MIN_RESIDUAL_DEVIATION = 0.1


def clipped_scores(
    scaling: Scaling, values: NDArray[np.floating], rows: NDArray[np.intp]
) -> Matrix:
    """The standard scores of `values[rows]`, cut at `CLIP`. A row of -1 gives zeros."""
    scores = scaling.apply(values.T.take(rows, axis=1).T)
    scores[rows < 0] = 0
    return scores.clip(-CLIP, CLIP, out=scores).astype(np.float32)


def all_scores(scaling: Scaling, values: NDArray[np.floating], order: NDArray[np.intp]) -> Matrix:
    """The compressed standard scores of `values[:, order]`, as a scratch matrix."""
    scores, rows = scratch_matrix(len(values), len(order)), np.arange(len(values))
    for block, part in BlockedMatrix(values, axis=1).blocks(order, "Standardising"):
        BlockedMatrix(scores, axis=1).write(block, compress(clipped_scores(scaling, part, rows)))
    return scores


def compress(scores: Matrix) -> Matrix:
    """Shorten the tails in place, so that a rare count weighs less than a common shift."""
    return np.arcsinh(scores, out=scores)


class Samples(NamedTuple):
    """Standard scores, genes by samples, and `Transcripts.features` of the same samples."""

    scores: Matrix
    transcripts: Matrix


@stored("effects_transcripts", "rows surprise")
class Transcripts(NamedTuple):
    """The P-genes' own transcripts."""

    # Per P-gene: its row, or -1.
    rows: NDArray[np.intp]
    # P-genes by genes: gives the part of a transcript that co-expression does not explain.
    surprise: Matrix

    def features(self, scores: Matrix) -> Matrix:
        """P-genes by (level, surprise, size of the surprise) by samples; zero where unmeasured."""
        level = np.where(self.rows[:, None] >= 0, scores[self.rows], np.float32(0))
        surprise = np.where(level == 0, level, self.surprise @ scores)
        return np.stack([level, surprise, np.maximum(np.abs(surprise) - 1, 0)], axis=1)

    def beside(self, scores: Matrix) -> Samples:
        return Samples(scores, self.features(scores))


def typical_scores(scores: Matrix, samples: NDArray[np.intp]) -> Matrix:
    """Those of the samples, or of an even choice of them."""
    return BlockedMatrix(scores, axis=1).read(samples[evenly(len(samples), MOST_SAMPLES)])


def fit_transcripts(scores: Matrix, rows: NDArray[np.intp]) -> Transcripts:
    """Regress each transcript on the leading principal components of the other genes."""
    surprise = np.zeros((len(rows), len(scores)), dtype=np.float32)
    measured = np.flatnonzero(rows >= 0)
    if len(measured):
        own = rows[measured]
        rank = max(min(MAX_PROGRAMMES, min(scores.shape) // SAMPLES_PER_PROGRAMME), 1)
        loadings = leading_components(scores, rank, own)
        activity = loadings.T @ scores
        slopes = np.linalg.lstsq(activity.T, scores[own].T, rcond=None)[0]
        deviation = (scores[own] - slopes.T @ activity).std(axis=1)
        surprise[measured] = -(loadings @ slopes).T
        surprise[measured, own] = 1
        surprise[measured] /= np.maximum(deviation, MIN_RESIDUAL_DEVIATION)[:, None]
    return Transcripts(rows, surprise)
