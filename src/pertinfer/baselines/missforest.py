"""missForest (Stekhoven and Bühlmann, 2012), imputing the label set as one categorical column.

With no other value missing, every round fits the same data, so one forest gives the answer.
"""

import numpy as np

from pertinfer.baselines.training import Matrix, Training
from pertinfer.baselines.trees import vote_shares

_TREES = 100  # as in the NEMπ paper


def predict(features: Matrix, training: Training, seed: int) -> Matrix:
    label_sets, classes = training.label_sets()
    shares = vote_shares(features, training.rows, classes, _TREES, seed)
    # Less than one vote of noise breaks ties, which would otherwise favour the last P-gene.
    shares += np.random.default_rng(seed).random(shares.shape) / (2 * _TREES)
    return label_sets[shares.argmax(axis=1)].astype(float)
