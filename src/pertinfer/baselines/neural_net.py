"""A neural net per P-gene, with one hidden layer of logistic units on the raw features.

The model is P(perturbed | x) = σ(a + vᵀσ(b + Wx)). It is fitted by 100 steps of L-BFGS on the log
loss, without weight decay.
"""

import warnings

import numpy as np

from pertinfer.baselines.training import Mask, Matrix, Training, each_gene

_ITERATIONS = 100  # as in the NEMπ paper


def predict(features: Matrix, training: Training, seed: int, units: int = 2) -> Matrix:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    train = features[training.rows]
    net = MLPClassifier(
        (units,),
        activation="logistic",
        solver="lbfgs",
        alpha=0,
        max_iter=_ITERATIONS,
        random_state=np.random.RandomState(np.random.MT19937(seed)),
    )

    def score(target: Mask) -> Matrix:
        return net.fit(train, target).predict_proba(features)[:, 1]

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return each_gene(training, len(features), score)
