"""The network: one P-gene is above another if it has that one's effects, with the same signs.

Only the shape of an effect counts, so a weaker form of the same phenotype is grouped with the
stronger one, and is not placed below it. Each resample of the patients, or of the guides and their
cells, gives a verdict on each pair. An edge's probability is the mean of these.

Only P-genes with effects are compared, and those that surely have one phenotype are one node.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtr

from pertinfer.data.blocks import block_slices
from pertinfer.data.cohort import LEAST_CONTROLS
from pertinfer.nempi.effects.features import MOST_SAMPLES, TINY, Matrix
from pertinfer.nempi.effects.signatures import Regression, Signatures
from pertinfer.nempi.network.closure import Network
from pertinfer.preprocess.matrices import Floats
from pertinfer.preprocess.reference import evenly
from pertinfer.progress import with_progress
from pertinfer.stats.false_discovery import benjamini_hochberg
from pertinfer.threads import in_threads

RESAMPLES, BLOCKS = 200, 64
# A P-gene's targets: the E-genes that it moves at this false discovery rate, or its strongest ones.
DISCOVERY_RATE, MOST_TARGETS = 0.05, 200
# An effect recurs if it has the same sign and this share of the size.
LEAST_SIZE = 0.25
# Soft limits, each with its width. Effects are weighted by their squares.
RECURRING = 0.5, 0.04  # the share of a descendant's effects that recur in its ancestor
BEYOND_CHANCE = 2.75, 0.25  # the agreement of the two, in standard deviations of chance
FURTHER = 0.08, 0.02  # how much more an ancestor has of its own than its descendant has
APART = 0.3, 0.04  # the most that genes of one phenotype have of their own
# An effect is missing if it falls short by half, and by this many standard errors.
SHORTFALL = 2.5
# A P-gene joins a node if each is this likely above the other. So many alike nodes are tried.
ONE_PHENOTYPE, NODES_TRIED = 0.95, 3


class Profile(NamedTuple):
    """A P-gene's effects on the E-genes that any P-gene moves."""

    z: Floats
    draws: Matrix  # resamples by E-genes, as z-scores
    targets: NDArray[np.intp]
    own: int  # its transcript, or -1
    error: float
    typical: float  # the root mean square of its z-scores
    reach: float  # see `_reach`


def discoveries(z: Floats) -> NDArray[np.bool_]:
    """Tell each P-gene's significant effects, from z-scores of P-genes by E-genes."""
    return benjamini_hochberg(2 * ndtr(-np.abs(z.T))).T <= DISCOVERY_RATE


def edge_probabilities(
    regression: Regression, signatures: Signatures, own: NDArray[np.intp], seed: int, threads: int
) -> Floats:
    """The row being the ancestor. A P-gene that moves only its own transcript gets no edges."""
    z = signatures.z.copy()
    z[own >= 0, own[own >= 0]] = 0
    is_target = discoveries(z) & signatures.tests.has_effects[:, None]
    is_target &= (-np.abs(z)).argsort(kind="stable").argsort() < MOST_TARGETS
    placed, rows = np.flatnonzero(is_target.any(axis=1)), np.flatnonzero(is_target.any(axis=0))
    edges = np.eye(len(z))
    if len(placed) < 2:
        return edges
    # The strongest P-gene of a phenotype comes first, and stands for it.
    placed = placed[np.argsort(-np.square(z * is_target)[placed].sum(axis=1), kind="stable")]
    patterns, typical = (z * is_target)[placed], np.sqrt(np.square(z[placed]).mean(axis=1))
    reach = _reach(regression, patterns[:, rows] / signatures.noise[rows], rows)
    agreement = patterns @ z[placed].T / np.outer(reach, typical)
    agreement = np.maximum(agreement, agreement.T)
    draws = _resampled(regression, signatures, placed, rows, np.random.default_rng(seed))
    place_of = {row: place for place, row in enumerate(rows.tolist())}
    profiles = (
        Profile(
            z[gene, rows],
            (z[gene, rows] + changes / signatures.errors[gene]).astype(np.float32),
            np.flatnonzero(is_target[gene, rows]),
            place_of.get(own[gene], -1),
            signatures.errors[gene],
            typical[number],
            reach[number],
        )
        for number, (gene, changes) in enumerate(zip(placed, draws, strict=True))
    )
    nodes, node_of, belonging = _phenotypes(
        with_progress(profiles, len(placed), "Finding phenotypes"), agreement
    )
    # Pairs that agree no better than chance usually does are not resampled.
    pairs = [(a, b) for a, b in combinations(nodes, 2) if agreement[a, b] > 1]
    verdicts = in_threads(lambda pair: _verdict(nodes[pair[0]], nodes[pair[1]]), pairs, threads)
    between = np.eye(len(placed))
    for verdict, (a, b) in zip(with_progress(verdicts, len(pairs), "Network"), pairs, strict=True):
        between[a, b], between[b, a] = verdict
    edges[np.ix_(placed, placed)] = between[np.ix_(node_of, node_of)] * np.outer(
        belonging, belonging
    )
    np.fill_diagonal(edges, 1)
    return edges


def _phenotypes(
    profiles: Iterable[Profile], agreement: Floats
) -> tuple[dict[int, Profile], NDArray[np.intp], Floats]:
    """The nodes, by their first P-genes; each P-gene's node; and the chance that it is of it."""
    nodes: dict[int, Profile] = {}
    node_of, belonging = np.arange(len(agreement)), np.ones(len(agreement))
    likeness = agreement / np.sqrt(np.diag(agreement))
    for gene, profile in enumerate(profiles):
        for node in sorted(nodes, key=likeness[gene].item, reverse=True)[:NODES_TRIED]:
            if (chance := min(_verdict(nodes[node], profile))) >= ONE_PHENOTYPE:
                node_of[gene], belonging[gene] = node, chance
                break
        else:
            nodes[gene] = profile
    return nodes, node_of, belonging


def _reach(regression: Regression, patterns: Floats, rows: NDArray[np.intp]) -> Floats:
    """Along each pattern: how far an unrelated effect of unit size reaches by chance."""
    is_plain = regression.is_baseline
    plain = np.flatnonzero(is_plain | (is_plain.sum() < LEAST_CONTROLS))
    plain = plain[evenly(len(plain), MOST_SAMPLES)]
    cuts = block_slices(len(plain), len(rows))
    along = np.vstack([regression.residuals(plain[cut], rows) @ patterns.T for cut in cuts])
    return along.std(axis=0) + TINY


def attach(signatures: Signatures, phi: Network) -> NDArray[np.intp]:
    """Each E-gene's parent, or -1: the P-gene that, with its ancestors, explains it best."""
    z = signatures.z * signatures.tests.has_effects[:, None]
    moved = discoveries(z)
    strongest = np.abs(z).argmax(axis=0), np.arange(z.shape[1])
    alike = z * np.sign(z[strongest])
    # The log likelihood ratio of a change half the size of the strongest, against none.
    expected = np.abs(z * signatures.errors[:, None])[strongest] / signatures.errors[:, None] / 2
    fit = phi.T.astype(float) @ (expected * (alike - expected / 2)) + TINY * alike
    return np.where(moved.any(axis=0), fit.argmax(axis=0), -1)


def _resampled(
    regression: Regression,
    signatures: Signatures,
    genes: NDArray[np.intp],
    rows: NDArray[np.intp],
    rng: np.random.Generator,
) -> Iterator[Floats]:
    """Per P-gene, resamples by E-genes: how its effects change, by the wild bootstrap.

    The residuals of random blocks of whole patients get random signs. So does what each guide's
    cells have in common beyond noise, but for the guide's strength.
    """
    units = np.unique(regression.held.units, return_inverse=True)[1]
    # Numbered by their first samples, so that the draws do not depend on how units were coded.
    units = np.argsort(np.argsort(np.unique(units, return_index=True)[1]))[units]
    block = rng.permutation(units.max() + 1)[units] % BLOCKS
    noise, parts = signatures.noise[rows], np.zeros((len(genes), BLOCKS, len(rows)), np.float32)
    for number in with_progress(range(BLOCKS), BLOCKS, "Resampling"):
        own = np.flatnonzero(block == number)
        for cut in block_slices(len(own), len(rows)):
            influence = regression.influence(own[cut], genes)
            parts[:, number] += influence.T @ regression.residuals(own[cut], rows) / noise
    sizes = regression.source_sizes[:, None]
    common = regression.source_sums[:, rows] / noise / sizes
    expected = regression.source_labels @ (signatures.z[:, rows] * signatures.errors[:, None])
    expected /= np.linalg.norm(expected, axis=1, keepdims=True) + TINY
    common -= expected * (common * expected).sum(axis=1, keepdims=True)
    noise_share = 1 / (sizes * np.square(common).mean(axis=1, keepdims=True) + TINY)
    common *= np.sqrt(np.maximum(1 - noise_share, 0))
    signs = rng.choice(np.array([-1, 1], np.float32), (RESAMPLES, BLOCKS + len(common)))
    of_sources = regression.source_influence[:, genes].T.astype(np.float32)
    common = common.astype(np.float32)
    return (
        signs[:, :BLOCKS] @ by_block + signs[:, BLOCKS:] * weights @ common
        for by_block, weights in zip(parts, of_sources, strict=True)
    )


def _verdict(a: Profile, b: Profile) -> tuple[float, float]:
    """The probabilities of A above B and of B above A. Their own transcripts say nothing."""
    a, b = (p._replace(targets=np.setdiff1d(p.targets, [a.own, b.own])) for p in (a, b))
    if not (len(a.targets) and len(b.targets)):
        return 0.0, 0.0
    a_above, b_above = _above(a, b), _above(b, a)
    # Where each has most of the other's effects, both views give the same ratio of sizes.
    by_a = a_above.contains >= b_above.contains
    forward = np.where(by_a, a_above.forward, b_above.backward)
    backward = np.where(by_a, a_above.backward, b_above.forward)
    # One E-gene gives an effect no shape, and each further one agrees in sign half of the time.
    beyond_luck = 1 - 0.5 ** (min(len(a.targets), len(b.targets)) - 1)
    return beyond_luck * float(forward.mean()), beyond_luck * float(backward.mean())


class _View(NamedTuple):
    """Per resample, supposing that the upper gene has the lower one's effects."""

    contains: Floats
    forward: Floats
    backward: Floats


def _above(upper: Profile, lower: Profile) -> _View:
    of_lower, in_upper = lower.draws[:, lower.targets], upper.draws[:, lower.targets]
    of_upper, in_lower = upper.draws[:, upper.targets], lower.draws[:, upper.targets]
    weights, ratios = _shares(of_lower), in_upper / of_lower
    # A weak ancestor need only show the effects at half its own strength.
    least = np.minimum(
        LEAST_SIZE * lower.error / upper.error, _size(of_upper) / _size(of_lower) / 2
    )
    recurring = (weights * (ratios > least)).sum(axis=1)
    agreement = in_upper @ lower.z[lower.targets] / (upper.typical * lower.reach)
    contains = _soft(recurring, RECURRING) * ndtr((agreement - BEYOND_CHANCE[0]) / BEYOND_CHANCE[1])

    order = ratios.argsort(axis=1)
    middle = (np.take_along_axis(weights, order, 1).cumsum(axis=1) >= 0.5).argmax(axis=1)[:, None]
    ratio = np.take_along_axis(ratios, np.take_along_axis(order, middle, 1), 1).clip(1e-3)
    only_lower, only_upper = (
        _missing(of_lower, in_upper, ratio),
        _missing(of_upper, in_lower, 1 / ratio),
    )
    further, fewer = (_soft(sign * (only_upper - only_lower), FURTHER) for sign in (1, -1))
    alike = np.maximum(1 - further - fewer, 0) * (
        1 - _soft(np.maximum(only_lower, only_upper), APART)
    )
    return _View(contains, contains * (further + alike), contains * alike)


def _missing(effects: Matrix, others: Matrix, ratio: Floats) -> Floats:
    """The share of `effects` that `others` lack, which should be `ratio` times as large."""
    expected = ratio * np.abs(effects)
    shortfall = expected - np.sign(effects) * others
    # A resample has twice the variance of an estimate.
    error = np.sqrt(2 * (1 + ratio**2))
    return (_shares(effects) * (shortfall > np.maximum(expected / 2, SHORTFALL * error))).sum(
        axis=1
    )


def _shares(effects: Matrix) -> Floats:
    squares = np.square(effects)
    return squares / squares.sum(axis=1, keepdims=True)


def _size(effects: Matrix) -> Floats:
    return np.sqrt((_shares(effects) * np.square(effects)).sum(axis=1, keepdims=True))


def _soft(values: Floats, limit: tuple[float, float]) -> Floats:
    return expit((values - limit[0]) / limit[1])
