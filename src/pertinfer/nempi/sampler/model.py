"""Draws from the posterior, kept to classify new samples."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pertinfer.data.schema import stored
from pertinfer.nempi.inputs import numbers_of, places_in_model
from pertinfer.nempi.sampler.labelling import no_terms
from pertinfer.nempi.sampler.sets import Means, Nodes, Sets, draw_sets, expand
from pertinfer.nempi.sampler.values import Scale, standardise, sum_by_parent
from pertinfer.nempi.sums import Matrix, Places

_SETTLING_SWEEPS, _COUNTED_SWEEPS = 4, 6


@stored("sampler_draw", "parents slopes offsets nodes markers")
class Draw(NamedTuple):
    """Per E-gene, its parent and the line from its value to evidence; and the nodes."""

    parents: Places
    slopes: Matrix
    offsets: Matrix
    nodes: Nodes
    # P-genes by nodes: the part of Ω that is read from each node, not from the P-gene's own.
    markers: Matrix


def with_markers(gamma: Matrix, omega: Matrix, draws: list[Draw], marked: Matrix) -> Matrix:
    """Ω, P-genes by samples, given the markers' part of it."""
    kept = 1 - np.mean([draw.markers.sum(axis=1) for draw in draws], axis=0)
    return np.maximum(kept[:, None] * omega + marked, gamma)


@stored("sampler", "p_genes e_genes scale draws")
@dataclass(frozen=True)
class SamplerModel:
    """All that the sampler needs to classify a sample."""

    p_genes: list[str]
    e_genes: list[str]
    scale: Scale
    draws: list[Draw]

    def predict_both(
        self, log_odds: pd.DataFrame, covariates: object = None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Γ and Ω of new samples. E-genes are matched by name; absent ones give no evidence.

        All samples get the same random numbers, so none depends on the others.
        """
        values, places = numbers_of(log_odds, "log odds"), places_in_model(self.e_genes, log_odds)
        rows = np.argsort(places)[np.count_nonzero(places < 0) :]
        table, places = standardise(values[rows], self.scale), places[rows]
        samples, slots = len(table), len(self.draws[0].nodes.log_sizes) - 1
        terms, rng = no_terms(samples, len(self.p_genes), slots), np.random.default_rng(0)
        means, ignored = (Means(*np.zeros((2, len(self.p_genes), n))) for n in (samples, 0))
        marked = np.zeros((len(self.p_genes), samples))
        for parents, slopes, offsets, nodes, markers in self.draws:
            lines = slopes[places], offsets[places]
            evidence = sum_by_parent(table, parents[places], *lines, len(nodes.phi))
            sets = Sets(np.zeros((samples, slots), dtype=np.intp), np.zeros(samples, dtype=np.intp))
            for sweep in range(-_SETTLING_SWEEPS, _COUNTED_SWEEPS):
                uniforms = np.tile(rng.random(4), (samples, 1))
                draw_sets(sets, nodes, evidence, terms, uniforms, ignored if sweep < 0 else means)
            marked += markers @ expand(sets, nodes.phi)[1].T / len(self.draws)
        gamma, omega = (sums / (2 * _COUNTED_SWEEPS * len(self.draws)) for sums in means)
        omega = with_markers(gamma, omega, self.draws, marked)
        axes = pd.Index(self.p_genes, name="gene"), log_odds.columns
        return pd.DataFrame(gamma.clip(0, 1), *axes), pd.DataFrame(omega.clip(0, 1), *axes)
