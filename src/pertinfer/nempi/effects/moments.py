"""The sums that the regressions rest on, taken for all folds in one pass over the samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from pertinfer.data.blocks import BlockedMatrix
from pertinfer.nempi.effects.design import Design
from pertinfer.nempi.effects.features import Matrix, Samples, Transcripts
from pertinfer.preprocess.matrices import Floats


class Moments(NamedTuple):
    """Of the training samples of one fit. Sums and products are of centred values."""

    size: int
    centre: Samples
    # Of the targets: classes by classes; and with the scores: genes by classes.
    products: Floats
    sums: Floats
    # Of the features of each P-gene's transcript: with each other; and, for each pair in
    # `np.nonzero(members)`, with that class's target.
    transcript_products: Floats
    transcript_sums: Floats


def moments_of(scores: Matrix, transcripts: Transcripts, parts: Sequence[Design]) -> list[Moments]:
    """The first part has the training samples of all the others."""
    training, (classes, genes) = parts[0].training, np.nonzero(parts[0].members)
    count, (width, p_genes) = len(parts), parts[0].members.shape
    # Each part's targets, and below them a one for each of its samples, by all training samples.
    weights = vstack([_weights(part, training) for part in parts], "csc")
    of_pairs = (np.arange(count)[:, None] * (width + 1) + classes).ravel()
    sums, own_sums = np.zeros((weights.shape[0], len(scores))), np.zeros((len(of_pairs), 3))
    totals, squares = np.zeros((p_genes, 3, count)), np.zeros((p_genes, 3, 3, count))
    for block, values in BlockedMatrix(scores, axis=1).blocks(training, "Summing the samples"):
        features, chosen = transcripts.features(values), weights[:, block].tocsr()
        sums += chosen @ values.T
        inside = chosen[width :: width + 1].toarray().T
        totals += features @ inside
        squares += (features[:, :, None] * features[:, None]) @ inside
        pairs = chosen[of_pairs].tocoo()
        own = features[genes[pairs.row % len(genes)], :, pairs.col]
        np.add.at(own_sums, pairs.row, own * pairs.data[:, None])

    def centred(number: int, part: Design) -> Moments:
        size, amounts = len(part.training), part.targets.sum(axis=0)
        by_class = sums.reshape(count, width + 1, -1)[number]
        mean, own_mean = by_class[-1] / size, totals[..., number] / size
        return Moments(
            size,
            Samples(mean[:, None].astype(np.float32), own_mean[..., None].astype(np.float32)),
            (part.targets.T @ part.targets).toarray() - np.outer(amounts, amounts) / size,
            (by_class[:-1].T - np.outer(mean, amounts)).astype(np.float32),
            squares[..., number] - size * own_mean[:, :, None] * own_mean[:, None],
            own_sums.reshape(count, -1, 3)[number] - own_mean[genes] * amounts[classes, None],
        )

    return [centred(number, part) for number, part in enumerate(parts)]


def gram_of(scores: Matrix, samples: NDArray[np.intp]) -> Matrix:
    """Genes by genes, not centred: so that of a fold can be taken from that of all samples."""
    gram = np.zeros((len(scores), len(scores)), np.float32)
    for _, values in BlockedMatrix(scores, axis=1).blocks(samples):
        gram += values @ values.T
    return gram


def _weights(part: Design, training: NDArray[np.intp]) -> csr_array:
    own = vstack([part.targets.T, csr_array(np.ones((1, len(part.training))))], "coo")
    columns = np.searchsorted(training, part.training)[own.col]
    return csr_array((own.data, (own.row, columns)), (own.shape[0], len(training)), np.float32)
