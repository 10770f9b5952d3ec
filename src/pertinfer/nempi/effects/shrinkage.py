"""Empirical Bayes for one P-gene's effects on all E-genes (Stephens, 2017).

An estimate is normal around its true effect. That is zero, or is drawn from one of several centred
normals, whose shares are fitted by EM.
"""

import numpy as np

from pertinfer.preprocess.matrices import Floats

# The components' variances, in units of a gene's variance: from no effect to two deviations.
VARIANCES = np.concatenate([[0], 4.0 ** np.arange(-5, 2)])
EM_STEPS = 20
# Pseudo-counts of the components, which keep each possible and favour small effects.
PSEUDO_COUNTS = 0.5 ** np.arange(len(VARIANCES))


def shrunken_effects(z: Floats, error: float) -> Floats:
    """The posterior means, from the estimates' z-scores and their common standard error."""
    spread = 1 + VARIANCES[:, None] / error**2
    logs = -(np.log(spread) + np.square(z) / spread) / 2
    likelihoods, weights = np.exp((logs - logs.max(axis=0)).clip(-40)), np.ones(len(VARIANCES))
    for _ in range(EM_STEPS):
        weights = weights * (likelihoods @ (1 / (weights @ likelihoods))) + PSEUDO_COUNTS
    return weights @ (likelihoods * (1 - 1 / spread)) / (weights @ likelihoods) * z * error
