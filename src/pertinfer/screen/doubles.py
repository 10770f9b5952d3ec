"""How far a double perturbation departs from the sum of its two singles.

The log fold changes that a double is held against are the sum of its singles', mixed with their
mean as far as its cells are droplets that hold one cell of each.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.baseline import sum_by
from pertinfer.screen.design import parts_of
from pertinfer.screen.effects import PSEUDO_COUNT
from pertinfer.screen.findings import Findings
from pertinfer.screen.plan import Plan
from pertinfer.stats.false_discovery import benjamini_hochberg

PARTS = 20  # of the cells, each left out in turn for the intervals
CHANGED_LEVEL = 0.05  # the q-value of the genes that are compared, and of a departure
LESS, MORE, UNLIKE = DEPARTURES = "less than the sum", "more than the sum", "unlike the sum"
COLUMNS = [
    *("gene", "first", "second", "e_genes", "scale", "scale_lower_95", "scale_upper_95"),
    *("departure", "departure_lower_95", "departure_upper_95", "verdict"),
    *("p_value", "q_value", "droplet_share"),
]


class Ratios(NamedTuple):
    """Of counts to their expectation, in all cells and then without each part."""

    logs: Floats
    variances: Floats


def measure_doubles(plan: Plan, findings: Findings, threads: int) -> pd.DataFrame:
    """On the genes that any of the three changes, in log fold changes weighted by their precision.

    `scale` is the double's size along the sum, where 1 is additive. `departure` is the size of
    their difference beyond noise, as a share of the size of the larger.
    """
    counts, baseline, ranks = plan.counts, plan.baseline, plan.ranks
    q_values = pd.DataFrame(findings.q_values, findings.targets.index, copy=False)
    trios = [(name, *parts_of(name)) for name in q_values.index if len(parts_of(name)) == 2]
    trios = [trio for trio in trios if set(trio) <= set(q_values.index)]
    if not trios or plan.scope.is_paired:
        return pd.DataFrame(columns=COLUMNS)
    design = baseline.design
    rows = design.members[design.members["gene"].isin({name for trio in trios for name in trio})]
    rows = pd.concat([rows, design.controls.assign(gene="")], ignore_index=True)
    rows["part"] = (
        rows.assign(rank=ranks[rows["cell"]]).groupby("gene")["rank"].rank().astype(int) % PARTS
    )
    table, sums = sum_by(rows, ["gene", "part"], counts, baseline.model, threads)
    places = table.groupby("gene").indices

    def ratios(name: str, genes: NDArray[np.bool_]) -> Ratios:
        parts = np.zeros((3, PARTS + 1, genes.sum()))
        parts[:, 1 + table["part"].to_numpy()[places[name]]] = [
            one[places[name]][:, genes] for one in sums[:3]
        ]
        found, expected, counting = parts.sum(axis=1, keepdims=True) - parts
        return _ratios(found, expected, counting, baseline.variance[genes])

    found = []
    for trio in trios:
        genes = (q_values.loc[list(trio)] < CHANGED_LEVEL).any().to_numpy()
        share, error = plan.droplets.reindex([trio[0]]).fillna(0).iloc[0][["share", "error"]]
        row = dict(zip(COLUMNS, [*trio, genes.sum()], strict=False)) | {"droplet_share": share}
        if genes.any():
            # A droplet has twice the counts, which tell more as far as noise is of counting.
            weight = 1 + (baseline.total.counting / (baseline.total.expected + 1e-9))[genes]
            four = [ratios(name, genes) for name in (*trio, "")]
            usual, more = (
                _measures(four, own * weight / (own * weight + 1 - own))
                for own in (share, min(share + error, 1))
            )
            row |= _tested(*map(_with_error, usual, more))
        found.append(row)
    table = pd.DataFrame(found, columns=COLUMNS).astype({"p_value": float})
    table["q_value"] = benjamini_hochberg(table["p_value"].to_numpy())
    verdicts = {
        "no effects to compare": table["e_genes"] == 0,
        "cannot be told from the sum": ~(table["q_value"] < CHANGED_LEVEL),
        LESS: table["scale_upper_95"] < 1,
        MORE: table["scale_lower_95"] > 1,
    }
    return table.assign(verdict=np.select(list(verdicts.values()), list(verdicts), UNLIKE))


def _ratios(found: Floats, expected: Floats, counting: Floats, variance: Floats) -> Ratios:
    ratios, share = (found + PSEUDO_COUNT) / (expected + PSEUDO_COUNT), counting / (expected + 1e-9)
    return Ratios(
        np.log(ratios), variance * (share / ratios + 1 - share) / (expected + PSEUDO_COUNT)
    )


def _measures(ratios: list[Ratios], droplets: Floats) -> tuple[Floats, Floats]:
    """The scale and the squared departure, from the double, its singles and the controls.

    Squares and products lose what noise adds to them, that of the shared controls included.
    """
    double, first, second, plain = ratios
    both, one, two = (own.logs - plain.logs for own in (double, first, second))
    summed = np.log((1 - droplets) * np.exp(one + two) + droplets * (np.exp(one) + np.exp(two)) / 2)
    slope = 1 - droplets / 2  # of that on either single
    noise = double.variances, slope**2 * (first.variances + second.variances), plain.variances
    weights = 1 / np.sum(noise, axis=0)[0]
    of_both = (both**2 - noise[0] - noise[2]) @ weights
    of_sum = (summed**2 - noise[1] - 4 * slope**2 * noise[2]) @ weights
    product = (both * summed - 2 * slope * noise[2]) @ weights
    # A sum that is no larger than its noise gives no scale.
    scale = product / np.where(of_sum > 2 * np.sqrt(2 * len(weights)), of_sum, np.nan)
    return scale, (of_both + of_sum - 2 * product) / np.maximum(np.maximum(of_both, of_sum), 1)


def _with_error(values: Floats, shifted: Floats) -> tuple[float, float]:
    """The value of all cells, and its jackknife error with that of the droplets' share.

    shifted: the values if that share were one standard error higher.
    """
    return values[0], np.sqrt((PARTS - 1) * values[1:].var() + (shifted[0] - values[0]) ** 2)


def _tested(scale: tuple[float, float], squared: tuple[float, float]) -> dict[str, float]:
    """The intervals, and one p-value for both measures by Bonferroni's rule."""
    reach = stdtrit(PARTS - 1, 0.975) * np.array([0, -1, 1])
    ends = *(scale[0] + reach * scale[1]), *np.sqrt(np.maximum(squared[0] + reach * squared[1], 0))
    of_scale = 2 * stdtr(PARTS - 1, -abs(scale[0] - 1) / scale[1])
    p_value = 2 * np.fmin(of_scale, stdtr(PARTS - 1, -squared[0] / squared[1]))
    return dict(zip(COLUMNS[4:], ends, strict=False)) | {"p_value": min(p_value, 1)}
