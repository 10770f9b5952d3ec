"""Labels as noisy evidence about a sample's set of direct perturbations.

Whether a sample is unlabelled, a control and so on depends on whether its set is empty, holds
hidden genes only, or holds a P-gene. Labels that name P-genes are wrong altogether at one rate.
Otherwise each source reports a perturbed P-gene, and one that is not, at rates of its own.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from pertinfer.data.cohort import CONTROL, NOTHING_FOUND
from pertinfer.kernels import inlined, kernel
from pertinfer.nempi.inputs import LabelRows
from pertinfer.nempi.network.draws import log_dirichlet
from pertinfer.nempi.sums import Matrix, Places

Flags = NDArray[np.bool_]

# Kinds of sample; of several, the later one holds.
UNLABELLED, NONE, OTHER_GENE, IS_CONTROL, P_GENE = range(5)
# Classes of set.
EMPTY, HIDDEN_ONLY, KNOWN = range(3)

# Classes by kinds: the most that a kind's chance may be, relative to the class that it points to.
_POINTS_TO = np.array([EMPTY, EMPTY, HIDDEN_ONLY, EMPTY, KNOWN])
_LOG_LIMITS = np.log([[1, 1, 1, 1, 0.25], [np.inf, 1, 1, 1e-4, 0.25], [np.inf, 0.5, 0.5, 1e-4, 1]])
# Beta priors, as counts of yes and no. That of false reports is per P-gene.
_WRONG = (0.5, 4.0)
_REPORTED = (8.0, 1.0)
_FALSE_REPORT = (0.5, 20.0)
_RATE_LIMIT = 1e-9


class Labels(NamedTuple):
    """What was observed."""

    # Per sample: kind, weight of at most one, and the log chance of its P-genes in a blind draw.
    kinds: Places
    strengths: Matrix
    by_chance: Matrix
    # Per report of a P-gene. Weights are relative to the sample's strength.
    samples: Places
    genes: Places
    sources: Places
    weights: Matrix
    p_genes: int
    # Samples by P-genes that could not have been reported; empty if there are none.
    unknown: Flags = np.empty((0, 0), bool)

    def of(self, chosen: Flags) -> "Labels":
        """Those of the chosen samples."""
        kept = chosen[self.samples]
        return Labels(
            self.kinds[chosen],
            self.strengths[chosen],
            self.by_chance[chosen],
            (np.cumsum(chosen) - 1)[self.samples[kept]],
            self.genes[kept],
            self.sources[kept],
            self.weights[kept],
            self.p_genes,
            self.unknown[chosen] if self.unknown.size else self.unknown,
        )


class Rates(NamedTuple):
    log_kinds: Matrix  # classes by kinds
    wrong: float
    reported: Matrix  # per source
    false: Matrix


class LabelTerms(NamedTuple):
    """The log-likelihood of each sample's labels, in the pieces that kernels put together."""

    kinds: Places
    strengths: Matrix
    by_chance: Matrix
    log_kinds: Matrix
    log_wrong: float
    # If the labels are not wrong altogether: a term per sample, one per sample and P-gene in its
    # set, and one by the number of those P-genes.
    base: Matrix
    bonus: Matrix
    by_count: Matrix


def read_labels(rows: LabelRows, p_genes: pd.Index, samples: int) -> Labels:
    """Sort samples into kinds. A repeated label counts once per source, at its largest weight."""
    genes, weights = p_genes.get_indexer(rows.genes), np.minimum(rows.weights, 1)
    cases = [genes >= 0, rows.genes == CONTROL, rows.genes == NOTHING_FOUND]
    row_kinds = np.select(cases, [P_GENE, IS_CONTROL, NONE], OTHER_GENE)
    kinds = np.zeros(samples, dtype=np.intp)
    np.maximum.at(kinds, rows.samples, row_kinds)
    strengths = (kinds == UNLABELLED).astype(float)
    np.maximum.at(strengths, rows.samples, weights * (row_kinds == kinds[rows.samples]))

    named = genes >= 0
    sources = np.unique(rows.sources[named], return_inverse=True)[1]
    keys = np.stack([rows.samples[named], genes[named], sources])
    reports, place = np.unique(keys, axis=1, return_inverse=True)
    largest = np.zeros(reports.shape[1])
    np.maximum.at(largest, place.ravel(), weights[named])
    at, genes, sources = np.ascontiguousarray(reports)
    relative = largest / strengths[at]
    by_chance = _log_chance(at, sources * len(p_genes) + genes, relative, samples)
    return Labels(kinds, strengths, by_chance, at, genes, sources, relative, len(p_genes))


def _log_chance(at: Places, reports: Places, weights: Matrix, samples: int) -> Matrix:
    """Of drawing as many reports as a sample has, and those, by their frequencies."""
    sizes = np.bincount(at, minlength=samples)
    size_shares = np.bincount(sizes)[sizes] / np.count_nonzero(sizes)
    orders = np.cumsum(np.log(np.arange(sizes.max() + 1).clip(1)))[sizes]
    frequencies = np.log(np.bincount(reports)[reports] / len(reports))
    chance = np.log(size_shares) + orders + np.bincount(at, weights * frequencies, samples)
    return np.where(sizes > 0, np.minimum(chance, 0), 0.0)


def first_rates(labels: Labels) -> Rates:
    """The priors' means."""
    log_kinds = np.minimum(_LOG_LIMITS, 0)
    sources = np.ones(labels.sources.max(initial=0) + 1)
    false = _FALSE_REPORT[0] / (_FALSE_REPORT[1] * labels.p_genes)
    reported = _REPORTED[0] / sum(_REPORTED)
    return Rates(log_kinds, _WRONG[0] / sum(_WRONG), sources * reported, sources * false)


def no_terms(samples: int, p_genes: int, largest_set: int) -> LabelTerms:
    """For samples that nobody has tried to label."""
    kinds, zeros = np.zeros(samples, dtype=np.intp), np.zeros(samples)
    bonus, by_count = np.zeros((samples, p_genes)), np.zeros(largest_set + 2)
    return LabelTerms(kinds, zeros, zeros, np.zeros((3, 5)), 0.0, zeros, bonus, by_count)


def terms_of(labels: Labels, rates: Rates, largest_set: int) -> LabelTerms:
    """Tabulate the likelihood of the labels."""
    samples = len(labels.kinds)
    false_odds = np.log(rates.false / (1 - rates.false))
    gain = np.log(rates.reported / (1 - rates.reported)) - false_odds
    cells = labels.samples * labels.p_genes + labels.genes
    bonus = np.bincount(cells, labels.weights * gain[labels.sources], samples * labels.p_genes)
    base = np.bincount(labels.samples, labels.weights * false_odds[labels.sources], samples)
    silent = _log_silence(labels, rates, np.arange(largest_set + 2))
    if labels.unknown.size:
        # Such a gene's silence is no surprise, so what `by_count` charges for it is paid back.
        bonus = (
            bonus
            + labels.unknown.ravel() * (np.log1p(-rates.false) - np.log1p(-rates.reported)).sum()
        )
    return LabelTerms(
        *labels[:3],
        rates.log_kinds,
        math.log(rates.wrong),
        np.add(base, math.log1p(-rates.wrong)),
        np.asarray(bonus, dtype=float).reshape(samples, -1),
        silent - np.log(-np.expm1(silent)),
    )


def _log_silence(labels: Labels, rates: Rates, counts: Places) -> Matrix:
    """The log chance that no source reports anything, given the number of perturbed P-genes."""
    unperturbed = np.maximum(labels.p_genes - counts, 0)
    return counts * np.log1p(-rates.reported).sum() + unperturbed * np.log1p(-rates.false).sum()


def draw_rates(
    labels: Labels, rates: Rates, terms: LabelTerms, direct: Flags, rng: Generator
) -> Rates:
    """New rates, from their conjugate priors. `direct` is samples by genes, the P-genes first."""
    silence = _log_silence(labels, rates, np.arange(len(terms.by_count)))
    return _next_rates(labels, terms, silence, direct, len(rates.false), rng)


@kernel
def _next_rates(
    labels: Labels, terms: LabelTerms, silence: Matrix, direct: Flags, sources: int, rng: Generator
) -> Rates:
    kinds, judged, reports, pairs = _count_reports(labels, terms, silence, direct, sources, rng)
    for kind in range(5):
        kinds[:, kind] += 0.5 * (kinds[:, kind].sum() > 0)
    drawn = log_dirichlet(kinds[0], rng), log_dirichlet(kinds[1], rng), log_dirichlet(kinds[2], rng)
    log_kinds = np.empty((3, 5))
    for row, kind in np.ndindex(3, 5):
        limit = drawn[_POINTS_TO[kind]][kind] + _LOG_LIMITS[row, kind]
        log_kinds[row, kind] = min(drawn[row][kind], limit)
    reported, false = np.empty(sources), np.empty(sources)
    rare = _FALSE_REPORT[0], _FALSE_REPORT[1] * labels.p_genes
    for source in range(sources):
        reported[source] = _draw_rate(_REPORTED, reports[1, source], pairs[1], rng)
        false[source] = min(
            _draw_rate(rare, reports[0, source], pairs[0], rng), reported[source] / 2
        )
    return Rates(
        log_kinds, _draw_rate(_WRONG, judged[0], judged[0] + judged[1], rng), reported, false
    )


@kernel
def _draw_rate(prior: tuple[float, float], hits: float, tries: float, rng: Generator) -> float:
    yes, no = rng.standard_gamma(prior[0] + hits), rng.standard_gamma(prior[1] + tries - hits)
    return min(max(yes / (yes + no), _RATE_LIMIT), 1 - _RATE_LIMIT)


@inlined
def _count_reports(
    labels: Labels, terms: LabelTerms, silence: Matrix, direct: Flags, sources: int, rng: Generator
) -> tuple[Matrix, Matrix, Matrix, Matrix]:
    """Draw whose labels are wrong altogether, and count what the rates rest on.

    Returns the samples, classes by kinds; the wrong samples and the right ones; and among those,
    for unperturbed and perturbed P-genes, each source's reports and the occasions for one.
    """
    kinds, judged, pairs = np.zeros((3, 5)), np.zeros(2), np.zeros(2)
    reports, is_right = np.zeros((2, sources)), np.zeros(len(direct), np.bool_)
    for sample, kind in enumerate(labels.kinds):
        known, held, bonus = 0, 0, 0.0
        for gene in range(direct.shape[1]):
            held += direct[sample, gene]
        for gene in range(labels.p_genes):
            known += direct[sample, gene]
            bonus += terms.bonus[sample, gene] * direct[sample, gene]
        kinds[KNOWN if known else HIDDEN_ONLY if held else EMPTY, kind] += labels.strengths[sample]
        if kind != P_GENE or not known:
            continue
        odds = terms.base[sample] + bonus + terms.by_count[known] - labels.by_chance[sample]
        is_right[sample] = rng.random() * (1 + math.exp(terms.log_wrong - odds)) < 1
        judged[int(is_right[sample])] += 1
        # Samples are labelled only if something was reported: add the silent tries before that.
        tries = is_right[sample] * (1 + np.floor(math.log1p(-rng.random()) / silence[known]))
        for gene in range(labels.p_genes):
            if not (labels.unknown.size and labels.unknown[sample, gene]):
                pairs[int(direct[sample, gene])] += tries
    for sample, gene, source in zip(labels.samples, labels.genes, labels.sources):  # noqa: B905
        reports[int(direct[sample, gene]), source] += is_right[sample]
    return kinds, judged, reports, pairs
