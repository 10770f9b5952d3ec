"""PARADIGM's assumption, checked: does a gene's expression follow its activator?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.cohort import Cohort
from pertinfer.data.pathway import Pathway
from pertinfer.errors import InputError
from pertinfer.preprocess.matrices import row_means
from pertinfer.preprocess.normalise import fit_normaliser
from pertinfer.stats.permutations import empirical_p

SHUFFLES = 200  # of the targets among the edges
_LEAST_SAMPLES = 3  # for a correlation other than ±1
_ACTIVATING = ("-a>", "-t>")


def activating_pairs(pathways: Sequence[Pathway]) -> pd.DataFrame:
    """Each pair of different genes once, marked if any pathway has it as transcriptional."""
    pairs = []
    for pathway in pathways:
        gene = dict(zip(pathway.proteins, pathway.genes, strict=True))
        pairs += [
            (gene[edge.source], gene[edge.target], edge.is_transcriptional)
            for edge in pathway.interactions
            if edge.symbol in _ACTIVATING and edge.source in gene and edge.target in gene
        ]
    table = pd.DataFrame(pairs, columns=["source", "target", "transcriptional"])
    table = table[table["source"] != table["target"]]
    return table.groupby(["source", "target"], as_index=False).any()


def row_correlations(first: NDArray[np.floating], second: NDArray[np.floating]) -> NDArray:
    """Pearson's r of each pair of rows, over the samples that have both; NaN where undefined."""
    both = ~(np.isnan(first) | np.isnan(second))
    x, y = (
        np.where(both, values - row_means(np.where(both, values, np.nan))[:, None], 0)
        for values in (first, second)
    )
    spread = np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))
    defined = (spread > 0) & (both.sum(axis=1) >= _LEAST_SAMPLES)
    return (x * y).sum(axis=1) / np.where(defined, spread, np.nan)


def edge_correlations(
    cohort: Cohort, pathways: Sequence[Pathway], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The correlation of each pair, and the means against those with the targets shuffled.

    E2E correlates the activator's expression with the target's, and C2E its copy number.
    """
    tumours = cohort.samples.index[~cohort.is_control]
    if len(tumours) < _LEAST_SAMPLES:
        raise InputError(
            f"{cohort.name!r} has too few tumours to correlate. Give {_LEAST_SAMPLES} or more."
        )
    expression = fit_normaliser(cohort).transform(cohort)[tumours]
    pairs = activating_pairs(pathways)
    pairs = pairs[pairs[["source", "target"]].isin(set(expression.index)).all(axis=1)]
    if pairs.empty:
        raise InputError(
            f"No activating edge joins two expressed genes of {cohort.name!r}. "
            "Choose another collection, or name genes the same way in both."
        )
    rng = np.random.default_rng(seed)
    targets = expression.loc[pairs["target"]].to_numpy()
    other_targets = pairs["target"].to_numpy()
    tables, summaries = [], []
    for measure, frame in (("E2E", expression), ("C2E", cohort.measurements.get("copy_number"))):
        if frame is None:
            continue
        sources = frame.reindex(index=pairs["source"], columns=tumours).to_numpy()
        shuffled = np.empty((SHUFFLES, len(pairs)))
        for row in shuffled:
            order = rng.permutation(len(pairs))
            row[:] = row_correlations(sources, targets[order])
            row[pairs["source"].to_numpy() == other_targets[order]] = np.nan
        real = row_correlations(sources, targets)
        table = pairs.assign(measure=measure, correlation=real, shuffled=shuffled[0])
        tables.append(table)
        summaries += _summaries(table, pd.DataFrame(shuffled.T, table.index))
    return pd.concat(tables, ignore_index=True), pd.DataFrame(summaries)


def _summaries(table: pd.DataFrame, shuffled: pd.DataFrame) -> list[dict[str, object]]:
    transcriptional = table["transcriptional"]
    subsets = {
        "all": table,
        "transcription": table[transcriptional],
        "activity": table[~transcriptional],
    }
    rows = []
    for edges, subset in subsets.items():
        if pairs := subset["correlation"].count():
            mean, chance = subset["correlation"].mean(), shuffled.loc[subset.index].mean().dropna()
            rows.append(
                {
                    "measure": subset["measure"].iat[0],
                    "edges": edges,
                    "pairs": pairs,
                    "mean": mean,
                    "shuffled_mean": chance.mean(),
                    "p_value": float(empirical_p(mean, chance)),
                }
            )
    return rows
