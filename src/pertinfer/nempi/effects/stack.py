"""Stacking: a hierarchical logistic regression of the labels on the views' held-out scores.

It is multinomial where classes exclude each other. Each class's weights have a normal prior around
weights that all classes share, and those around the plain mean of the views. The fit is the
posterior mode. Unlabelled samples, where they are learned from, enter through `selection`.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from pertinfer.data.schema import stored
from pertinfer.nempi.effects import selection
from pertinfer.nempi.effects.design import Design
from pertinfer.nempi.effects.features import Matrix
from pertinfer.nempi.effects.pairs import Pairs
from pertinfer.preprocess.matrices import Floats
from pertinfer.progress import progress_bar

# Prior deviations: of a weight that all classes share, of a class's departure from it, and of a
# class's intercept from its frequency.
SHARED_DEVIATION = 0.25
CLASS_DEVIATION = 0.2
INTERCEPT_DEVIATION = 3.0
MAX_ITERATIONS = 200  # of the optimiser
TOLERANCE = 1e-2  # in standard errors of the parameters
# Unlabelled samples get a prevalence of their own if they differ by this many standard errors.
SHIFT_THRESHOLD = 3.0
PREVALENCES = np.linspace(0.0025, 0.9975, 200)


@stored("effects_stack", "exclusive weights intercepts base")
class Stack(NamedTuple):
    """Weights, terms by classes, and an intercept per class."""

    exclusive: bool
    weights: Floats
    intercepts: Floats
    # The logits of the classes' frequencies, which a sample without data gets.
    base: Floats

    def shifted(self, shifts: Floats) -> "Stack":
        return self._replace(intercepts=self.intercepts + shifts, base=self.base + shifts)

    def probabilities(self, terms: Matrix, correction: Floats | float = 0.0) -> Floats:
        """Classes by samples. The correction is added to the logits."""
        logits = self.logits(terms) + correction
        return softmax(logits, axis=0) if self.exclusive else expit(logits)

    def logits(self, terms: Matrix) -> Floats:
        weighted = np.einsum("tc,tcs->cs", self.weights.astype(np.float32), terms)
        return weighted + self.intercepts[:, None]


class StackFit(NamedTuple):
    stack: Stack
    # The penalised log likelihood of the labels after each iteration.
    trace: list[float]
    converged: bool
    # Logits of the rates at which samples are labelled; see `selection`.
    rates: Floats


def make_terms(scores: Matrix, depth: Matrix) -> Matrix:
    """The views' scores, then terms that bend them and let them depend on standard log depth."""
    consensus, own = np.arcsinh(scores[:-1].mean(axis=0)), scores[-1]
    bends = [consensus, np.abs(consensus), np.abs(own)]
    by_depth = [consensus * depth, np.arcsinh(own) * depth, np.broadcast_to(depth, own.shape)]
    return np.concatenate([scores, bends, by_depth])


def prior_stack(design: Design, terms: int, views: int) -> Stack:
    """The weights that are expected beforehand, with the classes' frequencies."""
    frequency = (design.targets.sum(axis=0) + 0.5) / (len(design.training) + 1)
    base = np.log(frequency) if design.exclusive else logit(frequency)
    weights = np.zeros((terms, len(base)))
    weights[:views] = 1 / views
    return Stack(design.exclusive, weights, base, base)


def fit_stack(pairs: Pairs, design: Design, views: int, start: StackFit | None = None) -> StackFit:
    """Maximise the posterior. Each class's parameters are whitened by their curvature.

    start: a fit to similar samples, which only saves steps.
    """
    from scipy.optimize import minimize

    count, classes, pooled = len(pairs.terms), len(design.members), design.pooled
    prior, likelihood = prior_stack(design, count, views), _Likelihood(pairs, design)
    base, expected = prior.base, prior.weights[:, 0]
    usual = selection.prior_rates(design) if pooled.any() else np.zeros(2)
    precision = np.append(np.full(count, CLASS_DEVIATION**-2), INTERCEPT_DEVIATION**-2)

    near, first_rates = (start.stack, start.rates) if start else (prior, usual)
    first = np.column_stack([near.weights.T, near.intercepts])
    frequency = np.exp(base) if design.exclusive else expit(base)
    curvature = likelihood.curvature(
        likelihood.chances(first) if start else frequency[pairs.classes]
    )
    values, vectors = np.linalg.eigh(curvature + np.diag(precision))
    steps = vectors / np.sqrt(values.clip(precision.min()))[:, None]
    rate_steps = (selection.labelled_counts(design) * expit(-usual) + 1) ** -0.5

    def unpack(scaled: Floats) -> tuple[Floats, Floats]:
        moved = np.einsum("cij,cj->ci", steps, scaled[:-2].reshape(first.shape))
        return first + moved, first_rates + rate_steps * scaled[-2:]

    def objective(scaled: Floats) -> tuple[float, Floats]:
        weights, rates = unpack(scaled)
        loss, slopes, by_rates = likelihood.loss(weights, rates)
        shared = _shared_weights(weights[:, :count], expected)
        departure = weights - np.column_stack([np.tile(shared, (classes, 1)), base])
        unusual = (rates - usual) / selection.RATE_DEVIATION
        squares = precision @ np.square(departure).sum(axis=0) + unusual @ unusual
        squares += np.square((shared - expected) / SHARED_DEVIATION).sum()
        slopes += precision * departure
        by_rates = (by_rates + unusual / selection.RATE_DEVIATION) * rate_steps
        return loss + squares / 2, np.append(np.einsum("cij,ci->cj", steps, slopes), by_rates)

    trace: list[float] = []
    # Only a first fit takes long. Its bar counts to the most steps, which are seldom needed.
    with progress_bar("Calibrating", MAX_ITERATIONS, disable=bool(start)) as bar:

        def record(intermediate_result: Any) -> None:
            trace.append(-float(intermediate_result.fun))
            bar.update()

        found = minimize(
            objective,
            np.zeros(first.size + 2),
            jac=True,
            method="L-BFGS-B",
            callback=record,
            options={"maxiter": MAX_ITERATIONS, "gtol": TOLERANCE, "ftol": 1e-9},
        )
    weights, rates = unpack(found.x)
    if pooled.any():
        sums = np.bincount(pairs.classes, likelihood.chances(weights) * pairs.weights, classes)
        base = (np.log if design.exclusive else logit)((sums / len(pooled)).clip(1e-6, 1 - 1e-6))
    stack = Stack(design.exclusive, weights[:, :count].T.copy(), weights[:, count].copy(), base)
    return StackFit(stack, trace or [-float(found.fun)], found.nit < MAX_ITERATIONS, rates)


class _Likelihood:
    """Of the labels. Parameters are classes by (terms and the intercept)."""

    def __init__(self, pairs: Pairs, design: Design) -> None:
        self._pairs, self._design = pairs, design
        self._cuts = pairs.by_class(len(design.members))
        self._in_pool = design.pooled[pairs.samples]
        self._pool, self._counts = pairs.part(design.pooled), selection.labelled_counts(design)
        # The weights of the pairs whose truth is known, and that truth.
        self._counted = pairs.weights * ~self._in_pool
        if design.unknown is not None:
            self._counted *= ~design.unknown[pairs.samples, pairs.classes]
        truth = design.targets[pairs.samples, pairs.classes] * self._counted
        self._true = np.flatnonzero(truth)
        self._truth = truth[self._true]

    def chances(self, parameters: Floats) -> Floats:
        return self._fitted(parameters)[1]

    def _fitted(self, parameters: Floats) -> tuple[Floats, Floats, float]:
        """Per pair, its logit and its probability; and the summed logarithms of the normalisers."""
        pairs, size = self._pairs, len(self._design.training)
        logits = np.empty(len(pairs.classes), np.float32)
        for own, cut in zip(parameters.astype(np.float32), self._cuts, strict=True):
            logits[cut] = own[:-1] @ pairs.terms[:, cut] + own[-1]
        if not self._design.exclusive:
            return logits, expit(logits), (np.logaddexp(0, logits) * self._counted).sum(dtype=float)
        largest = np.full(size, -np.inf, np.float32)
        np.maximum.at(largest, pairs.samples, logits)
        logits -= largest[pairs.samples]
        # Smaller ones would be subnormal, which is slow.
        chances = np.exp(np.maximum(logits, -50))
        totals = np.bincount(pairs.samples, chances * pairs.weights, size)
        chances /= totals.astype(np.float32)[pairs.samples]
        return logits, chances, np.log(totals[~self._design.pooled]).sum()

    def loss(self, parameters: Floats, rates: Floats) -> tuple[float, Floats, Floats]:
        """The negative log likelihood, and its derivatives by the parameters and by the rates."""
        logits, chances, loss = self._fitted(parameters)
        loss -= self._truth @ logits[self._true]
        errors = chances * self._counted
        errors[self._true] -= self._truth
        by_rates: Floats = np.zeros(2)
        if len(self._pool.classes):
            more, errors[self._in_pool], by_rates = selection.selection_loss(
                chances[self._in_pool].astype(float), self._pool, rates, self._design, self._counts
            )
            loss += more
        slopes = np.empty(parameters.shape)
        for own, cut in zip(slopes, self._cuts, strict=True):
            own[:-1], own[-1] = self._pairs.terms[:, cut] @ errors[cut], errors[cut].sum()
        return float(loss), slopes, by_rates

    def curvature(self, chances: Floats) -> Floats:
        """Per class, the second derivatives where the pairs have these probabilities."""
        variances, found = chances * (1 - chances) * self._pairs.weights, []
        for cut in self._cuts:
            inputs = np.vstack([self._pairs.terms[:, cut], np.ones(cut.stop - cut.start)])
            found.append((inputs * variances[cut]) @ inputs.T)
        return np.array(found)


def _shared_weights(weights: Floats, expected: Floats) -> Floats:
    """Give the likeliest common weights, given those of the classes."""
    sums = weights.sum(axis=0) / CLASS_DEVIATION**2 + expected / SHARED_DEVIATION**2
    return sums / (len(weights) / CLASS_DEVIATION**2 + SHARED_DEVIATION**-2)


def prevalence_shift(known: Floats, truth: Floats, pool: Floats) -> float:
    """By how much the log odds of being positive differ between a pool and the labelled samples.

    `known` and `pool` are out-of-fold probabilities. The pool's mean lies between the means of
    the labelled positives and negatives, at a place that gives its prevalence.
    """
    sizes = np.array([truth.sum(), (1 - truth).sum()])
    if len(pool) < 2 or sizes.min() < 2:
        return 0.0
    shares = np.stack([truth, 1 - truth]) / sizes[:, None]
    means = shares @ known
    variances = (shares * np.square(known - means[:, None])).sum(axis=1)
    prevalence = np.append(PREVALENCES, truth.mean())
    mixtures = np.stack([prevalence, 1 - prevalence], axis=1)
    error = np.square(mixtures) @ (variances / sizes) + max(pool.var(), known.var()) / len(pool)
    if not error.all():
        return 0.0
    misfit = np.square(pool.mean() - mixtures @ means) / error
    if misfit[-1] - misfit.min() < SHIFT_THRESHOLD**2:
        return 0.0
    return float(logit(softmax(-misfit[:-1] / 2) @ PREVALENCES) - logit(truth.mean()))
