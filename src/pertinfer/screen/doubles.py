"""How far a double perturbation departs from the sum of its two singles."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.effects import Effects
from pertinfer.screen.expectation import Counts
from pertinfer.screen.sums import Sums
from pertinfer.screen.testing import Baseline, sum_by

PARTS = 20  # of the cells, each left out in turn for the intervals
CHANGED_LEVEL = 0.05
LESS, MORE, UNLIKE = DEPARTURES = "less than the sum", "more than the sum", "unlike the sum"
COLUMNS = [
    *("gene", "first", "second", "e_genes", "scale", "scale_lower_95", "scale_upper_95"),
    *("departure", "departure_lower_95", "departure_upper_95", "verdict"),
]


def measure_doubles(
    counts: Counts,
    baseline: Baseline,
    q_values: pd.DataFrame,
    ranks: NDArray[np.intp],
    threads: int,
) -> pd.DataFrame:
    """On the genes that any of the three changes, in log fold changes weighted by their precision.

    `scale` is the double's size along the sum, where 1 is additive. `departure` is the size of
    their difference beyond noise, as a share of the size of the larger.
    """
    trios = [(name, *name.split("+")) for name in q_values.index if name.count("+") == 1]
    trios = [trio for trio in trios if set(trio) <= set(q_values.index)]
    if not trios:
        return pd.DataFrame(columns=COLUMNS)
    design = baseline.design
    rows = design.members[design.members["gene"].isin({name for trio in trios for name in trio})]
    rows = pd.concat([rows, design.controls.assign(gene="")], ignore_index=True)
    rows["part"] = (
        rows.assign(rank=ranks[rows["cell"]]).groupby("gene")["rank"].rank().astype(int) % PARTS
    )
    table, sums = sum_by(rows, ["gene", "part"], counts, baseline.model, threads)
    places = table.groupby("gene").indices

    def left_out(name: str, genes: NDArray[np.bool_]) -> Sums:
        """The sums of all cells, and then without each part."""
        parts = np.zeros((3, PARTS + 1, genes.sum()))
        parts[:, 1 + table["part"].to_numpy()[places[name]]] = [
            one[places[name]][:, genes] for one in sums
        ]
        return Sums(*(parts.sum(axis=1, keepdims=True) - parts))

    found = []
    for trio in trios:
        genes = (q_values.loc[list(trio)] < CHANGED_LEVEL).any().to_numpy()
        if not genes.any():
            found.append([*trio, 0, *[np.nan] * 6, "no effects to compare"])
            continue
        shape = type(baseline.shape)(*(part[genes] for part in baseline.shape))
        ratios = [_log_ratios(left_out(name, genes), shape.variance) for name in (*trio, "")]
        scale, squared = (_with_interval(values) for values in _measures(*ratios))
        departure = np.sqrt(np.maximum(squared, 0))
        found.append([*trio, genes.sum(), *scale, *departure, _verdict(scale, departure)])
    return pd.DataFrame(found, columns=COLUMNS)


def _log_ratios(sums: Sums, variance: Floats) -> Effects:
    ratios, counting = (
        (sums.found + 0.5) / (sums.expected + 0.5),
        sums.counting / (sums.expected + 1e-9),
    )
    errors = np.sqrt(variance * (counting / ratios + 1 - counting) / (sums.expected + 0.5))
    return Effects(np.log(ratios), errors, ratios)


def _measures(
    double: Effects, first: Effects, second: Effects, plain: Effects
) -> tuple[Floats, Floats]:
    """Squares and products lose what noise adds to them, that of the shared controls included."""
    both, summed = double[0] - plain[0], first[0] + second[0] - 2 * plain[0]
    noise = double[1] ** 2, first[1] ** 2 + second[1] ** 2, plain[1] ** 2
    weights = 1 / np.sum(noise, axis=0)[0]
    of_both = (both**2 - noise[0] - noise[2]) @ weights
    of_sum = (summed**2 - noise[1] - 4 * noise[2]) @ weights
    product = (both * summed - 2 * noise[2]) @ weights
    # A sum that is no larger than its noise gives no scale.
    scale = product / np.where(of_sum > 2 * np.sqrt(2 * len(weights)), of_sum, np.nan)
    return scale, (of_both + of_sum - 2 * product) / np.maximum(np.maximum(of_both, of_sum), 1)


def _with_interval(values: Floats) -> Floats:
    """By the jackknife. The first value is of all cells."""
    reach = stdtrit(PARTS - 1, 0.975) * np.sqrt((PARTS - 1) * values[1:].var())
    return values[0] + np.array([0, -reach, reach])


def _verdict(scale: Floats, departure: Floats) -> str:
    if scale[2] < 1:
        return LESS
    if scale[1] > 1:
        return MORE
    return UNLIKE if departure[1] > 0 else "cannot be told from the sum"
