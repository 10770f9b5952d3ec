"""What a call of loss or gain needs, and the words for what a gene lacks."""

import numpy as np
import pandas as pd

from pertinfer.paradigm.significance import LEVEL
from pertinfer.paradigm.summaries import WELL_MEASURED

PUBLISHED, REGULONS = "paradigm", "regulons"  # the methods, as `run.json` names them


def make_calls(table: pd.DataFrame, method: str = PUBLISHED) -> pd.DataFrame:
    """Give each scored gene its `call`, and as `reason` the first condition that fails."""
    sign = np.sign(table["m_separation"])
    needs = {
        "under half of its neighbourhood is measured": table["measured"] >= WELL_MEASURED,
        f"its shift is not significant (q is {LEVEL} or more)": table["q_value"] < LEVEL,
        "unrelated genes separate its mutants as well, as in a subtype": (
            (table["background_p"] < LEVEL) & (table["background_z"] * sign > 0)
        ),
        "its targets do not move with the shift": table["by_targets"] * sign > 0,
    }
    # A mutation acts downstream: mutants that stand out only upstream differ in something else.
    if method == REGULONS:  # feedback may move regulators more than targets
        needs["its targets alone do not differ significantly"] = table["targets_p"] < LEVEL
    else:
        needs["its mutants differ more by their regulators than by their targets"] = (
            table["by_targets"].abs() > table["by_regulators"].abs()
        )
    reasons = np.select([~met for met in needs.values()], list(needs), "")
    calls = np.select([reasons != "", sign < 0], ["none", "loss"], "gain")
    return pd.DataFrame({"call": calls, "reason": reasons}, table.index)
