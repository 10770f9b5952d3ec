"""Which combinations of targets are droplets that hold two cells.

Such a droplet has the counts of both cells. So the log depths of a combination's cells are a
mixture of those of single cells and of sums of two. The droplets' share has a prior that is fitted
to all combinations, and cannot much exceed the number of pairs that chance would bring together.
"""

from math import factorial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import pdtrc, softmax

from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.design import Design, parts_of

SHARES = np.linspace(0, 1, 21)
HIGHEST_RATE = 0.3  # of droplets with two cells, in any screen
LEAST_SPREAD = 0.1  # of log depth


def droplet_shares(design: Design, log_depths: Floats, batches: NDArray[np.intp]) -> pd.DataFrame:
    """Per combination: its `cells`, and the posterior mean `share` of droplets with its `error`."""
    members = design.members
    parts = {name: parts_of(name) for name in members["gene"].unique()}
    is_several = members["gene"].map({name: len(own) > 1 for name, own in parts.items()})
    singles = np.concatenate([members["cell"][~is_several], design.controls["cell"]]).astype(int)
    if design.contrast != "controls" or not is_several.any():
        return pd.DataFrame(columns=["cells", "share", "error"], dtype=float)
    usual = pd.Series(log_depths[singles]).groupby(batches[singles]).median()
    depths = (
        log_depths - usual.reindex(range(batches.max() + 1)).fillna(usual.mean()).values[batches]
    )
    one = np.sort(depths[singles])
    two = np.logaddexp(one, np.random.default_rng(0).permutation(one))
    codes, names = pd.factorize(members["gene"][is_several])
    given = depths[members["cell"][is_several]]
    log_odds = (two.mean() - one.mean()) * (given - (one.mean() + two.mean()) / 2)
    odds = np.exp((log_odds / max(one.std(), LEAST_SPREAD) ** 2).clip(-5, 5))
    logs = np.array([np.bincount(codes, np.log(1 - share + share * odds)) for share in SHARES]).T

    frequency = members["gene"].value_counts() / len(singles)
    by_chance = [
        factorial(len(parts[name])) * np.prod([frequency.get(part, 0) for part in parts[name]])
        for name in names
    ]
    most = HIGHEST_RATE * len(singles) * np.array(by_chance)[:, None]
    needed = np.rint(np.bincount(codes)[:, None] * SHARES)
    logs += np.log(np.where(needed > 0, pdtrc((needed - 1).clip(0), most), 1) + 1e-300)
    prior = np.ones(len(SHARES))
    for _ in range(50):
        posterior = softmax(logs + np.log(prior), axis=1)
        prior = posterior.sum(axis=0) + 1 / len(SHARES)
    shares = posterior @ SHARES
    errors = np.sqrt((posterior @ SHARES**2 - shares**2).clip(0))
    return pd.DataFrame({"cells": np.bincount(codes), "share": shares, "error": errors}, names)
