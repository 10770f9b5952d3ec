"""A random forest per P-gene: 500 trees, ⌊√genes⌋ candidates per split, and the share of votes."""

import numpy as np

from pertinfer.baselines.training import Mask, Matrix, Training, each_gene
from pertinfer.baselines.trees import vote_shares

_TREES = 500  # as in the NEMπ paper


def predict(features: Matrix, training: Training, seed: int) -> Matrix:
    rng = np.random.default_rng(seed)
    features = np.ascontiguousarray(features, dtype=np.float32)  # once for all forests

    def score(target: Mask) -> Matrix:
        return vote_shares(features, training.rows, target, _TREES, int(rng.integers(2**31)))[:, 1]

    return each_gene(training, len(features), score)
