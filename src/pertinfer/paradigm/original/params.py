"""Write observation tables in the form of the original program's parameter files."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray


def original_params_text(
    tables: Mapping[str, NDArray[np.float64]],
    trace: list[float],
    nodes: Mapping[str, str] | None = None,
) -> str:
    """Format hidden × observed tables by suffix; in the later form if their `nodes` are given."""
    fit = f"em_iters={len(trace)} logZ={trace[-1] if trace else 0:.6g}"
    lines = [f"> parameters {fit}" if nodes else f"> {fit}"]
    for suffix, table in tables.items():
        if nodes:
            shape = "[pseudo_count=1,target_dim=3,total_dim=9]"
            lines.append(f"> shared CondProbEstimation {shape} {suffix}={nodes[suffix]}")
            lines += [f"{value:.6g}" for value in table.flat]
        else:
            lines.append(f"> child='{suffix}' edge1='-obs>'")
            lines += [
                f"{observed}\t{hidden}\t{value:.6g}"
                for (hidden, observed), value in np.ndenumerate(table)
            ]
    return "\n".join(lines) + "\n"
