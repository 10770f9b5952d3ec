"""The estimator's parts against slow, obvious versions."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.sparse import csr_array
from scipy.special import expit, softmax
from scipy.stats import norm

from pertinfer.nempi import inputs
from pertinfer.nempi.effects import pairs, selection, shrinkage, stack
from pertinfer.nempi.effects.design import Design, make_design


def test_shrunken_effects_are_the_posterior_means_of_a_fitted_mixture():
    estimates, variances = np.random.default_rng(0).standard_t(2, 50) / 4, shrinkage.VARIANCES
    densities, weights = norm.pdf(estimates[:, None], scale=np.sqrt(variances + 0.2**2)), 1
    for _ in range(shrinkage.EM_STEPS + 1):
        shares = densities * weights / (densities * weights).sum(axis=1, keepdims=True)
        weights = shares.sum(axis=0) + shrinkage.PSEUDO_COUNTS
    expected = shares @ (variances / (variances + 0.2**2)) * estimates
    np.testing.assert_allclose(shrinkage.shrunken_effects(estimates / 0.2, 0.2), expected)


def test_shrinkage_removes_noise_and_keeps_large_effects():
    truth = np.repeat([1.0, -1.0, 0.0], [10, 10, 980])
    z = truth * 8 + np.random.default_rng(0).standard_normal(1000)
    found = shrinkage.shrunken_effects(z, 1 / 8)
    assert np.square(found - truth).mean() < 0.2 * np.square(z / 8 - truth).mean()
    assert np.abs(found[:20]).mean() > 0.9


def plain_design(targets, exclusive, pooled=0):
    """The first `pooled` samples are unlabelled. Of exclusive classes, the last is unperturbed."""
    samples, classes = map(np.arange, targets.shape)
    perturbed = classes < len(classes) - exclusive
    pool = samples < pooled
    return Design(
        exclusive, np.eye(len(classes)), perturbed, samples, csr_array(targets * 1.0), pool, ~pool
    )


@pytest.mark.parametrize("exclusive", [False, True])
def test_the_derivatives_of_selection_are_those_of_its_loss(exclusive):
    rng = np.random.default_rng(3)
    design = plain_design(rng.multinomial(1, [0.4, 0.4, 0.2], 30), exclusive, pooled=4)

    pool, counts = (
        pairs.pairs_of(np.zeros((1, 3, 4)), np.arange(4)),
        selection.labelled_counts(design),
    )

    def loss(point):
        logits = point[:-2].reshape(3, 4)
        chances = softmax(logits, axis=0) if exclusive else expit(logits)
        return selection.selection_loss(chances.ravel(), pool, point[-2:], design, counts)

    point = rng.normal(size=14)
    expected = approx_fprime(point, lambda point: loss(point)[0])
    np.testing.assert_allclose(np.append(*loss(point)[1:]), expected, atol=1e-5)


@pytest.mark.parametrize("exclusive", [False, True])
def test_stack_recovers_known_weights(exclusive):
    rng = np.random.default_rng(1)
    terms = rng.standard_normal((2, 3, 5000)).astype(np.float32)
    logits = 0.6 * terms[0] + terms[1]
    if exclusive:
        targets = rng.multinomial(1, softmax(logits.astype(float), axis=0).T)
    else:
        targets = rng.random((5000, 3)) < expit(logits.T)
    found = stack.fit_stack(
        pairs.pairs_of(terms, np.arange(5000)), plain_design(targets, exclusive), views=2
    )
    assert found.converged
    np.testing.assert_allclose(found.stack.weights, [[0.6] * 3, [1] * 3], atol=0.1)


@pytest.mark.parametrize(
    ("separation", "share", "found"), [(3, 0.1, 0.1), (3, 0.5, 0.5), (0, 0.1, 0.5)]
)
def test_prevalence_moves_only_on_evidence(separation, share, found):
    rng = np.random.default_rng(2)
    truth, hidden = np.arange(2000) % 2 * 1.0, np.arange(2000) < share * 2000
    known, pool = (expit(separation * (y - 0.5) + rng.normal(size=2000)) for y in (truth, hidden))
    assert expit(stack.prevalence_shift(known, truth, pool)) == pytest.approx(found, abs=0.04)


def design_of(guides):
    rows = [(cell, gene) for cell, found in enumerate(guides) for gene in found.split("+")]
    labels = pd.DataFrame(rows, columns=["sample", "gene"])
    problem = inputs.align(pd.DataFrame([np.arange(len(guides)) + 0.5]), labels, list("ABC"), None)
    return make_design(problem, "single-cell", np.arange(len(guides)), whole_maf=False)


def test_recurring_guides_are_classes_and_a_rare_pair_counts_for_both():
    design = design_of(["A", "B", "C", "A+B", "X", "control"] * 5 + ["Y", "Z", "B+C"])
    # The pooled class of Y and Z, then A, A+B, B, C, X and the controls.
    assert design.members.sum(axis=1).tolist() == [0, 1, 2, 1, 1, 0, 0]
    assert design.targets.toarray()[-1].tolist() == [0, 0, 0, 0.5, 0.5, 0, 0]


def test_a_screen_of_rare_combinations_is_taken_gene_by_gene():
    assert not design_of(["A+B", "B+C", "A+C", "A", "control"] * 2).exclusive
