"""The signs of OmniPath's edges, for pathways and for priors alike."""

import pandas as pd

from pertinfer.io.tables.columns import find_column
from pertinfer.io.tables.meanings import read_column
from pertinfer.io.tables.vocabularies import FLAG


def flagged_signs(rows: pd.DataFrame, origin: object) -> pd.Series | None:
    """Return 1, -1 or 0 for each edge, or None if the table has no pair of OmniPath's flags.

    `is_stimulation` and `is_inhibition` give the sign. Where they give none, the consensus does.
    """
    signs = None
    for prefix in ("is", "consensus"):
        up, down = (
            find_column(rows, (f"{prefix}_{way}",)) for way in ("stimulation", "inhibition")
        )
        if up is not None and down is not None:
            raises, lowers = (read_column(flags, FLAG, origin) == 1 for flags in (up, down))
            found = raises.astype(int) - lowers
            signs = found if signs is None else signs.where(signs != 0, found)
    return signs
