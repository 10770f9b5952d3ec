"""One random-forest imputation of the label set by MICE (Doove, van Buuren and Dusseldorp, 2014).

A sample takes the labels of a random donor from its leaves in ten trees. With no other value
missing, further iterations would only repeat the draw.
"""

import numpy as np

from pertinfer.baselines.training import Matrix, Training
from pertinfer.baselines.trees import grow

_TREES = 10  # as in the NEMπ paper


def predict(features: Matrix, training: Training, seed: int) -> Matrix:
    label_sets, classes = training.label_sets()
    donors = np.zeros((len(features), len(label_sets)), dtype=int)
    for leaves, nodes in grow(features, training.rows, classes, _TREES, seed):
        in_node = np.zeros((len(nodes), len(label_sets)), dtype=int)
        np.add.at(in_node, (leaves[training.rows], classes), 1)
        donors += in_node[leaves]
    drawn = np.random.default_rng(seed).integers(donors.sum(axis=1))
    return label_sets[(donors.cumsum(axis=1) > drawn[:, None]).argmax(axis=1)].astype(float)
