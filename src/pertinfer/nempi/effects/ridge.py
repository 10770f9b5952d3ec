"""Bayesian linear regression of class indicators on genes, with the penalty summed out."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.special import softmax

from pertinfer.nempi.effects.features import Matrix
from pertinfer.preprocess.matrices import Floats

# Ratios of explained to unexplained variance, equally likely beforehand.
SIGNAL_RATIOS = 2.0 ** np.arange(-12, 4)
# No regression is believed to leave less than this share of a target unexplained.
MIN_UNEXPLAINED = 0.05
# Classes are rotated under the ratio that this many samples would just detect.
ROTATION_SAMPLES = 100
TINY = 1e-12


class Spectrum(NamedTuple):
    """One eigendecomposition, which serves any target and any penalty.

    It is of XXᵀ, for features X (genes by samples, centred, scaled by their prior deviation); or,
    if it keeps the `features`, of XᵀX. Either is divided by `unit`, the mean diagonal of XᵀX.
    """

    samples: int
    unit: float
    values: Floats
    vectors: Matrix
    features: Matrix | None

    @classmethod
    def of_gram(cls, gram: Matrix, samples: int, features: Matrix | None = None) -> "Spectrum":
        unit = max(float(np.trace(gram)) / samples, TINY)
        values, vectors = eigh(gram / unit, driver="evd", check_finite=False)
        return cls(samples, unit, np.maximum(values, 0).astype(float), vectors, features)

    @classmethod
    def of_features(cls, features: Matrix) -> "Spectrum":
        """By the smaller of the two products."""
        genes, samples = features.shape
        if samples > genes:
            return cls.of_gram(features @ features.T, samples)
        return cls.of_gram(features.T @ features, samples, features)

    def thinned(self, samples: int) -> "Spectrum":
        """What a random part of the samples is expected to give."""
        return self._replace(samples=samples, values=self.values * (samples / self.samples))


class Ridge:
    """With K = XᵀX scaled to a mean diagonal of one, a target is y ~ N(0, σ²(I + hK)).

    products: YᵀY, of the centred targets Y.
    projected: XY; or Y itself, if the spectrum keeps its features.
    """

    def __init__(self, spectrum: Spectrum, products: Floats, projected: Floats) -> None:
        self._samples, self._unit, self._values, self._vectors, self._features = spectrum
        self._products = products
        # `_lengths` times a squared overlap gives (yᵀXᵀv)² for a unit vector v of genes.
        self._lengths = np.ones((1, 1)) if self._features is None else self._values[:, None]
        if self._features is None:
            projected = projected / np.sqrt(self._unit)
        self._overlaps = (self._vectors.T @ projected.astype(np.float32)).astype(float)

    def discriminants(self) -> Floats:
        """Genes by targets: posterior mean slopes over the share that they leave unexplained.

        That division turns a regression on an indicator into a linear discriminant.
        """
        return self._slopes(self._weights(self._overlaps, np.diag(self._products)))

    def fine_discriminants(self) -> Floats:
        """The same with the light penalty h = 1, at the length that the inferred h supports.

        A weak effect gets a heavy penalty, which leaves only the leading components. This
        direction also finds one that lies in the minor ones.
        """
        posterior, error = self._posterior(self._overlaps, np.diag(self._products))
        ratios, gains = SIGNAL_RATIOS @ posterior, self._gains(np.ones(1)).T
        values = self._values[:, None]
        covariance = ratios * (values**2 * gains).sum()
        variance = (np.square(values * gains) * (1 + ratios * values)).sum(axis=0)
        return self._slopes(self._overlaps * gains * covariance / (variance + TINY) / error)

    def shared_discriminants(self) -> Floats:
        """The same for the targets' best explained combinations, so that alike classes pool."""
        overlaps, gains = (
            self._overlaps,
            self._gains(np.array([ROTATION_SAMPLES / self._samples])).T,
        )
        rotation = np.linalg.eigh(overlaps.T @ (gains * self._lengths * overlaps))[1]
        totals = (rotation * (self._products @ rotation)).sum(axis=0).clip(0)
        return self._slopes(self._weights(overlaps @ rotation, totals) @ rotation.T)

    def _weights(self, overlaps: Floats, totals: Floats) -> Floats:
        posterior, error = self._posterior(overlaps, totals)
        return overlaps * (self._gains(SIGNAL_RATIOS).T @ posterior) / error

    def _gains(self, ratios: Floats) -> Floats:
        """Ratios by components."""
        return ratios[:, None] / (1 + ratios[:, None] * self._values)

    def _posterior(self, overlaps: Floats, totals: Floats) -> tuple[Floats, Floats]:
        """Probabilities of the ratios (by targets), and each target's unexplained share."""
        explained = self._gains(SIGNAL_RATIOS) @ (np.square(overlaps) * self._lengths)
        unexplained = np.maximum(1 - explained / (totals + TINY), TINY)
        volume = np.log1p(SIGNAL_RATIOS[:, None] * self._values).sum(axis=1, keepdims=True)
        posterior = softmax(-0.5 * ((self._samples - 1) * np.log(unexplained) + volume), axis=0)
        # σ² times the geometric mean of I + hK: the variance of a sample given those before it.
        error = (posterior * unexplained * np.exp(volume / self._samples)).sum(axis=0)
        return posterior, error.clip(MIN_UNEXPLAINED, 1)

    def _slopes(self, weights: Floats) -> Floats:
        solution = self._vectors @ weights.astype(np.float32)
        if self._features is None:
            return solution.astype(float) / np.sqrt(self._unit)
        return (self._features @ solution).astype(float) / self._unit
