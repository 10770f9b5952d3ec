"""The estimator `effects`: calibrated linear discriminants of each perturbation.

A perturbation c shifts the mean of the genes' standard scores x by δ_c, and leaves their
covariance as it is. Each of several regularised estimates of δ_c gives a linear score s_cv(x),
for a labelled sample without its own patient's labels (`views`). A logistic model (`stack`),

    logit P(c | x) = a_c + Σ_v w_cv · s_cv(x) + terms for curvature and depth,

turns those into probabilities; in a screen it is multinomial. Bayes' rule then adds the sample's
own label, as a noisy report. The effects that are reported come from a regression on all labels
and confounders (`signatures`), and the network from comparing their shapes (`nesting`).
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit
from threadpoolctl import threadpool_limits

from pertinfer.data.blocks import BlockedMatrix
from pertinfer.data.types import Assay
from pertinfer.errors import InputError, check_count
from pertinfer.nempi import inputs
from pertinfer.nempi.data import Data as Given
from pertinfer.nempi.data import given_network
from pertinfer.nempi.effects.escapers import responses_in_values
from pertinfer.nempi.effects.features import TINY
from pertinfer.nempi.effects.learning import Data, Learned, learn
from pertinfer.nempi.effects.model import (
    EffectsModel,
    finite_logit,
    log_depth,
    reached,
    standard_depth,
)
from pertinfer.nempi.effects.nesting import attach, edge_probabilities
from pertinfer.nempi.effects.selection import given_no_label
from pertinfer.nempi.effects.study import Study, make_study
from pertinfer.nempi.estimate import Estimate, trace_table
from pertinfer.nempi.limits import FROM_EXPRESSION
from pertinfer.nempi.network.consensus import consensus
from pertinfer.nempi.screened import Screened
from pertinfer.preprocess.matrices import Floats
from pertinfer.results.matrices import result_matrix
from pertinfer.settings import SEED, NempiSettings
from pertinfer.stats.scaling import fit_scaling

NAME = "effects"
# The chance that a label says nothing of its sample. A tumour's lack of one says less, since
# genes are also silenced in ways that no assay at hand shows.
LABEL_NOISE = 0.05
ABSENCE_NOISE = {"single-cell": LABEL_NOISE, "bulk": 0.25}


def fit(data: Given, settings: NempiSettings, threads: int) -> Estimate:
    assert data.cohort is not None
    return estimate(
        data.values,
        data.labels,
        assay=data.cohort.assay,
        covariates=data.cohort.samples,
        adjust_for=data.adjust_for,
        genes=settings.genes,
        folds=settings.folds or NempiSettings.folds,
        network=given_network(settings),
        screen=data.screen(),
        seed=settings.seed,
        threads=threads,
    )


def estimate(
    normalised: pd.DataFrame,
    labels: pd.DataFrame,
    *,
    assay: Assay,
    genes: Iterable[str] | None = None,
    covariates: pd.DataFrame | None = None,
    adjust_for: Sequence[str] = (),
    network: pd.DataFrame | None = None,
    screen: Screened | None = None,
    folds: int = NempiSettings.folds,
    seed: int = SEED,
    threads: int = 1,
) -> Estimate:
    """Infer the perturbations of all samples from the labels of some.

    normalised: genes by samples, controls included; NaN is no evidence.
    labels: a row per observation, with `sample`, `gene` and optionally `weight`. Give those of
        other genes too, and `control` and `none`: they are the contrast.
    covariates: by sample. Its `depth` lets deeply sequenced samples count for more. Its `batch`,
        `patient`, `guide` and the columns `adjust_for` are held fixed.
    network: a 0/1 matrix, the row being upstream, to use instead of inferring one.
    screen: it decides which P-genes have effects, and which of their cells responded.
    """
    if assay not in ABSENCE_NOISE:
        raise InputError(f"Unknown assay {assay!r}. Choose 'bulk' or 'single-cell'.")
    check_count("folds", folds, 2)
    check_count("seed", seed, 0)
    check_count("threads", threads, 1)
    problem = inputs.align(normalised, labels, genes, network, "expression")
    FROM_EXPRESSION.check(len(problem.samples), len(problem.p_genes))
    # BLAS's own threads could change the last bits.
    with threadpool_limits(1):
        study = make_study(problem, labels, covariates, assay, adjust_for)
        depth = log_depth(covariates, study.problem.samples)
        return _estimate(study, assay, screen, depth, folds, seed, threads)


def _estimate(
    study: Study,
    assay: Assay,
    screen: Screened | None,
    depth: NDArray,
    folds: int,
    seed: int,
    threads: int,
) -> Estimate:
    problem, design, scores, scaling = study.problem, study.design, study.scores, study.scaling
    regression, signatures = study.signatures(screen)
    if (phi := problem.network) is None:
        edges = edge_probabilities(regression, signatures, study.own, seed, threads)
        phi = consensus(edges)
    else:
        edges = phi.astype(float)

    depth_scaling = fit_scaling(depth, study.cohort)
    if screen is None and assay == "single-cell":
        log_depths = np.nan_to_num(depth[0] - depth_scaling.mean[0])
        screen = responses_in_values(study, signatures.tests, log_depths, seed)
    depth = standard_depth(depth, depth_scaling)
    data = Data(scores, depth, scaling.deviation, study.own, study.confounders.units)
    learned = learn(data, design, folds, seed, threads)
    classes, cross_fitted = learned.held_out, learned.cross_fitted

    # Samples that no scorer has seen need not be held out.
    has_scores = np.concatenate(
        [part.any(axis=0) for _, part in BlockedMatrix(scores, axis=1).blocks()]
    )
    new = np.flatnonzero(~(np.isin(data.units, data.units[design.training]) & has_scores))
    alone = np.empty((len(edges), len(new)), classes.dtype)
    for block, part in BlockedMatrix(scores, axis=1).blocks(new, "Scoring unlabelled samples"):
        classes[:, new[block]] = found = learned.for_pool.probabilities(part, depth[new[block]])
        alone[:, block] = np.minimum(design.members.T @ found, 1)
    gamma, omega = _perturbations(learned, study, assay, screen, edges)

    def out_of_fold() -> Floats:
        with threadpool_limits(1):
            found = cross_fitted()
        found[:, new] = alone
        return found

    responding = screen.shares(problem.p_genes) if screen else np.ones(len(edges))
    model = EffectsModel(
        problem.p_genes.tolist(),
        inputs.names_of(problem.e_genes).tolist(),
        scaling,
        depth_scaling,
        learned.classifier,
        design.members,
        signatures.effects * scaling.deviation / responding[:, None],
        edges,
        design.exclusive,
    )
    as_given = problem._replace(samples=problem.samples[np.argsort(study.order)])
    return Estimate(
        estimator=NAME,
        gamma=as_given.by_sample(gamma),
        omega=as_given.by_sample(omega),
        phi=problem.by_p_gene(phi.astype(int)),
        edges=problem.by_p_gene(edges),
        theta=problem.named_parents(attach(signatures, phi)),
        trace=trace_table(learned.calibration.trace),
        converged=learned.calibration.converged,
        model=model,
        checks=study.checks(signatures, out_of_fold),
    )


def _perturbations(
    learned: Learned, study: Study, assay: Assay, screen: Screened | None, edges: Floats
) -> tuple[Floats, Floats]:
    """Γ and Ω, with the samples in the given order.

    Ω is the chance that a P-gene or an ancestor is perturbed, over the uncertain edges.
    """
    problem, design = study.problem, study.design
    memberships, reach = problem.memberships, reached(design.members.T, edges)
    responses = screen.responses(problem.p_genes, problem.samples).tocsc() if screen else None
    frequency = (design.targets.mean(axis=0) @ design.members).clip(TINY, 1 - TINY)[:, None]
    in_favour = np.log1p((1 / LABEL_NOISE - 1) / frequency)
    against = np.log1p((1 / ABSENCE_NOISE[assay] - 1) / (1 - frequency))
    gamma, omega = (result_matrix(len(edges), len(study.order)) for _ in range(2))
    for block in BlockedMatrix(learned.held_out, axis=1).slices(
        step="Joining labels and expression"
    ):
        classes, labelled = learned.held_out[:, block].astype(float), design.labelled[block]
        if design.pooled.any():
            rates = learned.calibration.rates
            classes[:, ~labelled] = given_no_label(classes[:, ~labelled], rates, design)
        direct, weights = np.minimum(design.members.T @ classes, 1), memberships[block].T.toarray()
        # Bayes' rule, for a label that is either true or drawn at random by the labels' frequency.
        speaks = 1 if problem.unknown is None else ~problem.unknown[:, block]
        evidence = weights * in_favour - (1 - weights) * against * speaks
        direct = np.where(labelled, expit(finite_logit(direct) + evidence), direct)
        direct[:, problem.is_control[block] & ~weights.any(axis=0)] = 0
        if responses is not None:  # a cell that escaped its guide is not perturbed
            own = responses[:, block].tocoo()
            direct[own.coords] = own.data
        found = reached(direct, edges)
        if design.exclusive:
            found[:, ~labelled] = reach @ classes[:, ~labelled]
        gamma[:, study.order[block]], omega[:, study.order[block]] = direct, found.clip(direct, 1)
    return gamma, omega
