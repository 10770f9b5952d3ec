"""The log odds as the sampler reads them, and its two passes over them."""

from typing import NamedTuple

import numpy as np

from pertinfer.data.schema import stored
from pertinfer.errors import InputError
from pertinfer.kernels import kernel
from pertinfer.nempi.network.tally import Table
from pertinfer.nempi.sums import LogOdds, Matrix, Places, Terms, add_columns
from pertinfer.threads import blocks

# Values are capped this many spreads from the centre, so that no outlier decides a call.
_CAP = 4.0
_TRIMMED_SHARE = 0.005
_ENTRIES_FOR_SCALE = 1 << 20
_BLOCK = 256


@stored("sampler_scale", "centre spread")
class Scale(NamedTuple):
    centre: float
    spread: float


class Values(NamedTuple):
    """The table, and per E-gene the number, sum and sum of squares of its observed values."""

    table: Table
    counts: Matrix
    totals: Matrix
    squares: Matrix
    # Where log odds of zero lie.
    zero: float


def find_scale(log_odds: LogOdds) -> Scale:
    """The median, and a standard deviation that ignores the tails."""
    step = -(-log_odds.size // _ENTRIES_FOR_SCALE)
    some = log_odds[:, ::step].astype(float).ravel()
    some = some[np.isfinite(some)]
    if not len(some):
        return Scale(0.0, 1.0)
    low, centre, high = np.quantile(some, [_TRIMMED_SHARE, 0.5, 1 - _TRIMMED_SHARE])
    spread = np.abs((some.clip(low, high) if low < high else some) - centre).mean()
    return Scale(float(centre), float(spread * np.sqrt(np.pi / 2)) or 1.0)


def standardise(log_odds: LogOdds, scale: Scale) -> Table:
    """E-genes by samples to a `Table`, a block at a time."""
    e_genes, samples = log_odds.shape
    pieces = blocks(samples, _BLOCK)
    gaps = any(np.isnan(log_odds[:, piece]).any() for piece in pieces)
    table = np.empty((samples, e_genes * (1 + gaps)), dtype=np.float32)
    for piece in pieces:
        block = log_odds[:, piece].T.astype(float)
        if np.isinf(block).any():
            raise InputError(
                "log odds: some values are infinite. Cap them, or set them to NaN for no evidence."
            )
        block = ((block - scale.centre) / scale.spread).clip(-_CAP, _CAP)
        if gaps:
            table[piece, e_genes:] = missing = np.isnan(block)
            block[missing] = 0
        table[piece, :e_genes] = block
    return table


def summarise(table: Table, e_genes: int, zero: float) -> Values:
    """Add to a table what never changes during a fit."""
    sums, observed = table.sum(axis=0, dtype=float), table[:, :e_genes]
    counts = len(table) - (sums[e_genes:] if len(sums) > e_genes else np.zeros(e_genes))
    squares = np.einsum("jk,jk->k", observed, observed, dtype=float)
    return Values(table, counts, sums[:e_genes], squares, zero)


@kernel
def sum_by_parent(
    table: Table, parents: Places, slopes: Matrix, offsets: Matrix, nodes: int
) -> Matrix:
    """Sum slope · value + offset over each node's observed E-genes, as samples by nodes.

    The parent `nodes` stands for none.
    """
    e_genes, sums = len(parents), np.zeros((len(table), nodes))
    starts, columns = np.zeros(nodes + 1, np.intp), np.empty(e_genes, np.uintp)
    factors = np.empty(e_genes)
    for node in range(nodes):
        end, offset = starts[node], 0.0
        for k in range(e_genes):
            if parents[k] == node:
                columns[end], factors[end] = k, slopes[k]
                end, offset = end + 1, offset + offsets[k]
        starts[node + 1] = end
        sums[:, node] = offset
    add_columns(sums, table, Terms(starts, columns, factors))
    if table.shape[1] > e_genes:
        for term in range(starts[-1]):
            factors[term] = -offsets[columns[term]]
            columns[term] += np.uintp(e_genes)
        add_columns(sums, table, Terms(starts, columns, factors))
    return sums
