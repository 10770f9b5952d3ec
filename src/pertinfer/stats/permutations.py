"""Tests against null values that are drawn at random, such as those of shuffled labels."""

import zlib

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pertinfer.stats.regression import ROUNDING


def generator_of(name: str, seed: int, *stream: int) -> np.random.Generator:
    """The random numbers of one gene or pathway, which do not depend on what else is tested."""
    return np.random.default_rng([seed, zlib.crc32(name.encode()), *stream])


def shuffled(
    values: NDArray, count: int, rng: np.random.Generator, strata: NDArray[np.intp] | None = None
) -> NDArray:
    """`count` rows, each with the values permuted within their strata."""
    rows = np.tile(values, (count, 1))
    if strata is None:
        return rng.permuted(rows, axis=1, out=rows)
    for members in strata == np.unique(strata)[:, None]:
        rows[:, members] = rng.permuted(rows[:, members], axis=1)
    return rows


def empirical_p(observed: ArrayLike, null: ArrayLike) -> NDArray[np.float64]:
    """The share of null values that are at least as large, with the observed one counted as a draw.

    So it is never zero (Phipson and Smyth, 2010). Values that differ only by rounding are ties.
    A matrix of null values has a row for each row of `observed`.
    """
    observed, ordered = np.asarray(observed), np.sort(null, axis=-1)
    least = observed - ROUNDING * (1 + np.abs(observed))
    if ordered.ndim == 1:
        smaller = np.searchsorted(ordered, least)
    else:
        smaller = np.array(list(map(np.searchsorted, ordered, least)))
    draws = ordered.shape[-1] + 1
    return (draws - smaller) / draws  # 1 - 19 / 20 would round to above 0.05
