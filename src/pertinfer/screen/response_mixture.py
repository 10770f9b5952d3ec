"""A target's scores as a mixture of the unperturbed cells' scores and a shifted copy of those.

Each guide has its own share of responding cells, drawn from a beta distribution around the
target's. The shares, the shift and the copy's spread are unknown, and are summed out on a grid.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.special import betaincinv, log_ndtr, softmax

from pertinfer.preprocess.matrices import Floats

SHARES = np.linspace(0.025, 0.975, 20)
# A guide that acts does so in most cells, not all.
SHARE_PRIOR = np.log(SHARES * np.sqrt(1 - SHARES))
LEAST_SHIFT = 0.1  # in standard deviations of the unperturbed cells
SHIFTS, SPREADS = 16, np.array([0.7, 1.0, 1.3, 1.7])
SPREAD_PRIOR = np.log([0.15, 0.55, 0.2, 0.1])
GUIDE_CONCENTRATION = 4  # how alike the responding shares of a target's guides are beforehand
# From a target's share to that of one of its guides: beta distributions.
_GUIDE_SHARES = softmax(
    np.outer(GUIDE_CONCENTRATION * SHARES - 1, np.log(SHARES))
    + np.outer(GUIDE_CONCENTRATION * (1 - SHARES) - 1, np.log(1 - SHARES)),
    axis=1,
)
_GRID = np.linspace(-12, 12, 481)


def responding(
    scores: Floats, reach: Floats, null: Floats, guides: NDArray, least_share: float
) -> tuple[Floats, float, list[float]]:
    """Each cell's probability, the mean shift, and the responding share with its 95% interval.

    reach: each cell's multiple of the shift. least_share: what the share is known to reach.
    """
    counts = np.histogram(null, len(_GRID), (_GRID[0] - 0.025, _GRID[-1] + 0.025))[0] / len(null)
    density = gaussian_filter1d(counts, 20 * len(null) ** -0.2) + 1e-4 / (1 + _GRID**2) ** 2
    mean = max(scores.mean(), LEAST_SHIFT)
    shifts = np.geomspace(0.9 * mean, max(np.quantile(scores, 0.98), 2 * mean), SHIFTS)
    # A response scatters the more, the larger it is. A very low score is none.
    spreads = SPREADS[:, None] ** np.minimum(shifts / 2, 1.5)
    scores = np.maximum(scores, -1.5)
    moved = (scores - shifts[:, None] * reach) / spreads[..., None]
    ratios = (
        np.interp(moved, _GRID, density) / spreads[..., None] / np.interp(scores, _GRID, density)
    )
    ratios = ratios.reshape(-1, len(scores)).astype(np.float32)

    # Guides by shares by kinds of response.
    members = list(pd.Series(guides).groupby(guides).indices.values())
    logs = np.array(
        [
            [np.log(1 - share + share * ratios[:, own]).sum(axis=1) for share in SHARES.tolist()]
            for own in members
        ]
    )
    peaks = logs.max(axis=1, keepdims=True).astype(float)
    of_guide = _GUIDE_SHARES if len(members) > 1 else np.eye(len(SHARES))
    likelihoods = np.exp(logs - peaks)
    by_target = of_guide @ likelihoods + 1e-300
    # The target's shares by kinds of response: the mean and the variance of its cells' share.
    sizes = np.array([len(own) for own in members])[:, None, None] / len(scores)
    first, second = (of_guide * SHARES**power @ likelihoods / by_target for power in (1, 2))
    means = (sizes * first).sum(axis=0)
    variances = (sizes**2 * (second - first**2)).sum(axis=0).clip(0) + np.diff(SHARES)[0] ** 2 / 12
    posterior = softmax(
        (np.log(by_target) + peaks).sum(axis=0)
        + SHARE_PRIOR[:, None]
        + SPREAD_PRIOR.repeat(SHIFTS)
        + log_ndtr((means - least_share) / np.sqrt(variances))
    )
    probability = np.empty(len(scores))
    for own, weights in zip(
        members, of_guide.T @ (posterior / by_target) * likelihoods, strict=True
    ):
        shares, kinds = np.nonzero(weights > 1e-3 * weights.max())
        odds = (SHARES / (1 - SHARES))[shares, None] * ratios[:, own][kinds]
        probability[own] = np.average(odds / (1 + odds), axis=0, weights=weights[shares, kinds])
    share = float(probability.mean())
    variance = (posterior * (variances + np.square(means - share))).sum()
    size = max(share * (1 - share) / variance - 1, 1)
    low, high = betaincinv(size * share, size * (1 - share), [0.025, 0.975])
    shift = float(posterior.sum(axis=0) @ np.tile(shifts, len(SPREADS)))
    return probability, shift, [share, min(max(low, least_share), share), max(high, share)]
