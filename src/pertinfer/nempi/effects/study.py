"""The samples of a fit, made ready: in the order of their names, standardised and classed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.blocks import has_values
from pertinfer.data.cohort import LEAST_CONTROLS
from pertinfer.data.p_genes import own_transcripts
from pertinfer.data.types import Assay
from pertinfer.errors import InputError
from pertinfer.nempi.effects.design import Design, make_design, with_means
from pertinfer.nempi.effects.features import Matrix, all_scores
from pertinfer.nempi.effects.signatures import Regression, Signatures, fit_signatures
from pertinfer.nempi.estimate import Checks
from pertinfer.nempi.inputs import Problem, names_of
from pertinfer.nempi.screened import Screened
from pertinfer.preprocess.confounders import (
    Confounders,
    confounders_of,
    is_experiment,
    is_whole_maf,
)
from pertinfer.preprocess.matrices import Floats
from pertinfer.stats.scaling import Scaling, fit_scaling


class Study(NamedTuple):
    order: NDArray[np.intp]  # where each sample stood in the data
    problem: Problem
    confounders: Confounders
    design: Design
    cohort: NDArray[np.intp]  # the samples that set the scales
    scaling: Scaling
    scores: Matrix
    own: NDArray[np.intp]  # each P-gene's transcript among the E-genes, or -1
    contrasted: NDArray[np.intp]  # the samples that effects are measured on

    def signatures(self, screen: Screened | None = None) -> tuple[Regression, Signatures]:
        """Which P-genes have effects is left to the `screen`, if there is one."""
        weights = self.problem.memberships[self.contrasted]
        if (unknown := self.problem.unknown) is not None:
            weights = with_means(weights, unknown[:, self.contrasted].T)
        held = self.confounders.take(self.contrasted)
        regression = Regression(self.scores, self.contrasted, weights, held)
        found = fit_signatures(regression, self.own)
        tests = screen.judging(found.tests, self.problem.p_genes) if screen else found.tests
        return regression, found._replace(tests=tests)

    def checks(self, signatures: Signatures, out_of_fold: Callable[[], Floats]) -> Checks:
        samples, design = self.problem.samples, self.design
        return Checks(
            samples,
            self.confounders,
            design.training,
            design.pooled,
            signatures.tests,
            out_of_fold,
        )


def make_study(
    problem: Problem,
    labels: pd.DataFrame,
    covariates: pd.DataFrame | None,
    assay: Assay,
    adjust_for: Sequence[str],
) -> Study:
    values, genes = problem.log_odds, problem.p_genes
    order = np.argsort(names_of(problem.samples).to_numpy(str), kind="stable")
    frame = pd.DataFrame(values, columns=problem.samples, copy=False)
    confounders = confounders_of(frame, labels, covariates, assay, genes, adjust_for).take(order)
    problem = problem.reordered(order)
    whole_maf = assay == "bulk" and is_whole_maf(labels, genes)
    experiment = assay == "bulk" and is_experiment(frame, labels, genes)
    design = make_design(problem, assay, confounders.units, whole_maf, experiment)
    measured = has_values(values)[order]
    design = design.part(measured[design.training])
    cohort = np.union1d(np.flatnonzero(measured & ~design.labelled), design.training)
    scaling = fit_scaling(values, order[cohort])
    if not scaling.deviation.any():
        raise InputError("expression: no gene varies between the samples. Check the matrix.")
    scores = all_scores(scaling, values, order)
    own = own_transcripts(genes, names_of(problem.e_genes))
    contrasted = design.training
    # Other guides are no baseline beside enough controls.
    if assay != "bulk" and problem.is_control.sum() >= LEAST_CONTROLS:
        contrasted = np.flatnonzero(
            measured & (problem.is_control | (problem.memberships.sum(axis=1) > 0))
        )
    return Study(order, problem, confounders, design, cohort, scaling, scores, own, contrasted)
