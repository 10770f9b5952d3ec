"""Kaplan and Meier's estimate of survival: the product of 1 − events / at risk over all times."""

import numpy as np
import pandas as pd

from pertinfer.data.blocks import Floats


def kaplan_meier(time: Floats, event: Floats) -> pd.DataFrame:
    """A row for the start and each distinct time, with the patients at risk and censored then."""
    times, places = np.unique(np.append(time, 0.0), return_inverse=True)
    leaving, events = (np.bincount(places[:-1], each, len(times)) for each in (None, event))
    at_risk = leaving[::-1].cumsum()[::-1]
    curve = {"time": times, "survival": np.cumprod(1 - events / at_risk), "at_risk": at_risk}
    return pd.DataFrame(curve | {"censored": (leaving - events).astype(int)})
