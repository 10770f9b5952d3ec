"""Small random draws that several parts of the sampler share."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pertinfer.kernels import kernel, reordering_kernel
from pertinfer.nempi.sums import Matrix

# A term this many natural logarithms below another adds nothing to it.
NEGLIGIBLE = 25.0
# Dirichlet concentrations, equally likely beforehand: from very uneven shares to equal ones.
_CONCENTRATIONS: Matrix = np.exp2(np.arange(-1.0, 9))
_LEAST_SHARE = 1e-12


def choose(shares: Matrix, rng: Generator) -> NDArray[np.intp]:
    """A row for each column, with these probabilities."""
    return _invert(shares, rng.random(shares.shape[1:]))


@kernel
def choose_one(log_weights: Matrix, uniform: float) -> int:
    """A place, in proportion to the exponentials."""
    largest, total = log_weights.max(), 0.0
    for each in log_weights:
        total += math.exp(each - largest)
    left = uniform * total
    for place in range(len(log_weights) - 1):
        left -= math.exp(log_weights[place] - largest)
        if left < 0:
            return place
    return len(log_weights) - 1


@kernel
def log_dirichlet(counts: Matrix, rng: Generator) -> Matrix:
    """The logarithm of a Dirichlet draw."""
    draws, total = np.empty(len(counts)), 0.0
    for place, count in enumerate(counts):
        draws[place] = rng.standard_gamma(count) + _LEAST_SHARE
        total += draws[place]
    for place, draw in enumerate(draws):
        draws[place] = math.log(draw / total)
    return draws


@kernel
def log_shares(counts: Matrix, rng: Generator) -> Matrix:
    """Shares behind the counts, drawn together with how even such shares are."""
    concentration = _CONCENTRATIONS[choose_one(_evenness(counts, _CONCENTRATIONS), rng.random())]
    return log_dirichlet(counts + concentration, rng)


def thresholds(shape: int | tuple[int, ...], rng: Generator) -> Matrix:
    """A Metropolis move is accepted if its log ratio exceeds one of these."""
    return -rng.standard_exponential(shape)


@kernel
def _evenness(counts: Matrix, concentrations: Matrix) -> Matrix:
    """The Dirichlet-multinomial log-likelihood of each concentration."""
    scores, total = np.empty(len(concentrations)), 0.0
    for count in counts:
        total += count
    for place, each in enumerate(concentrations):
        score = math.lgamma(each * len(counts)) - math.lgamma(each * len(counts) + total)
        for count in counts:
            score += math.lgamma(each + count)
        scores[place] = score - len(counts) * math.lgamma(each)
    return scores


@reordering_kernel
def decay(gap: float) -> float:
    """exp(-gap) for gap ≥ 0, to within 1e-9, as a polynomial so that loops vectorise."""
    x = (gap if gap < NEGLIGIBLE else NEGLIGIBLE) / -64
    x = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    for _ in range(6):
        x *= x
    return x if gap < NEGLIGIBLE else 0.0


@reordering_kernel
def log_add(a: float, b: float) -> float:
    """log(exp(a) + exp(b)) to within 1e-7, by the series of artanh, which vectorises."""
    smaller = decay(abs(a - b))
    z = smaller / (2 + smaller)
    y = z * z
    series = 1 + y * (1 / 3 + y * (1 / 5 + y * (1 / 7 + y * (1 / 9 + y * (1 / 11 + y / 13)))))
    return (a if a > b else b) + 2 * z * series


@reordering_kernel
def shares_of(log_weights: Matrix) -> Matrix:
    """The exponentials, scaled so that each column adds up to one."""
    rows, columns = log_weights.shape
    largest, totals, shares = np.empty(columns), np.zeros(columns), np.empty((rows, columns))
    for column in range(columns):
        largest[column] = -np.inf
    for row in range(rows):
        for column in range(columns):
            weight = log_weights[row, column]
            largest[column] = weight if weight > largest[column] else largest[column]
    for row in range(rows):
        for column in range(columns):
            shares[row, column] = decay(largest[column] - log_weights[row, column])
            totals[column] += shares[row, column]
    for row in range(rows):
        for column in range(columns):
            shares[row, column] /= totals[column]
    return shares


@kernel
def _invert(shares: Matrix, uniforms: Matrix) -> NDArray[np.intp]:
    """Per column, the row at which the running sum passes the uniform, which is overwritten."""
    chosen = np.zeros(len(uniforms), dtype=np.intp)
    for row in range(len(shares) - 1):
        for column in range(len(uniforms)):
            uniforms[column] -= shares[row, column]
            chosen[column] += uniforms[column] >= 0
    return chosen
