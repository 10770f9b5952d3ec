"""The estimator `paper`: a mixture of nested effects models, fitted by EM.

A sample has one directly perturbed P-gene i, with probability πᵢ, or none. The closed network φ
spreads the perturbation, and E-gene k shows an effect if its parent θₖ is reached. Given the log
odds R of an effect, sample j's log likelihood ratio for i against none is Σₖ φ[i, θₖ] Rₖⱼ.
The responsibilities Γ start from the labels, which have no further part.
"""

import numpy as np
import pandas as pd

from pertinfer.nempi.data import Data
from pertinfer.nempi.estimate import Estimate, Nem
from pertinfer.nempi.inputs import Problem, names_of
from pertinfer.nempi.network.closure import sum_over_ancestors
from pertinfer.nempi.paper.em import Run, run_em
from pertinfer.nempi.paper.model import PaperModel
from pertinfer.nempi.paper.search import attach, best_network, check_search
from pertinfer.nempi.sums import Matrix, sum_over_samples
from pertinfer.settings import NempiSettings
from pertinfer.threads import in_threads

NAME = "paper"


def fit(data: Data, options: NempiSettings, threads: int) -> Estimate:
    """Fit all the data. A bootstrap then replaces Γ and the edges by its means."""
    problem = data.problem(options)
    check_search(options.search, len(problem.p_genes))
    run = run_em(problem, options, threads)
    gamma, _, parents, phi = run.state
    edges = phi.astype(float)
    if options.bootstrap:
        gamma, edges = _bootstrap(problem, options, threads)
    omega = np.minimum(sum_over_ancestors(phi, gamma), 1)
    e_genes = names_of(problem.e_genes).tolist()
    return Estimate(
        estimator=NAME,
        gamma=problem.by_sample(gamma),
        omega=problem.by_sample(omega),
        phi=problem.by_p_gene(phi.astype(int)),
        edges=problem.by_p_gene(edges),
        theta=problem.named_parents(parents),
        trace=pd.DataFrame(run.trace),
        converged=run.converged,
        model=PaperModel(problem.p_genes.tolist(), e_genes, phi, parents, run.weights_used),
    )


def estimate_nem(problem: Problem, search: str, threads: int) -> Nem:
    """One M-step, with the label weights as Γ."""
    size = len(problem.p_genes)
    check_search(search, size)
    evidence = sum_over_samples(problem.log_odds, problem.label_weights, threads)
    phi = best_network(evidence, np.eye(size, dtype=bool), search, threads)
    parents, score = attach(evidence, phi)
    return Nem(problem.by_p_gene(phi.astype(int)), problem.named_parents(parents), score)


def _bootstrap(problem: Problem, options: NempiSettings, threads: int) -> tuple[Matrix, Matrix]:
    """The means of Γ and φ over fits to half as many E-genes, drawn with replacement."""
    count = len(problem.e_genes)

    def refit(stream: np.random.Generator) -> Run:
        rows = np.sort(stream.integers(count, size=(count + 1) // 2))
        drawn = problem._replace(e_genes=problem.e_genes[rows], log_odds=problem.log_odds[rows])
        return run_em(drawn, options, threads=1)

    gamma, edges = np.zeros_like(problem.label_weights), np.zeros((len(problem.p_genes),) * 2)
    streams = np.random.default_rng(options.seed).spawn(options.bootstrap)
    for run in in_threads(refit, streams, threads):
        gamma += run.state.gamma
        edges += run.state.phi
    return gamma / options.bootstrap, edges / options.bootstrap
