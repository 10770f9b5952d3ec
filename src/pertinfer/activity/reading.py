"""How samples reach a model of activities: those of a fit, and new ones."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.activity.model import ActivityModel
from pertinfer.activity.scores import Scores
from pertinfer.activity.spelling import cohort_for
from pertinfer.data.blocks import sample_columns
from pertinfer.data.cohort import Cohort
from pertinfer.data.types import COPY_NUMBER, FOLD_CHANGE
from pertinfer.errors import InputError
from pertinfer.preprocess.confounders import is_experiment
from pertinfer.preprocess.discretise import centred_measurement
from pertinfer.preprocess.matrices import gene_positions
from pertinfer.preprocess.stages import Stages, with_shallow_noted
from pertinfer.preprocess.transfer import Comparison, adapt_expression


def copies_of(cohort: Cohort) -> pd.DataFrame | None:
    return centred_measurement(cohort, COPY_NUMBER) if COPY_NUMBER in cohort.measurements else None


def cases_among(
    cohort: Cohort, expression: pd.DataFrame, genes: Collection[str] = ()
) -> NDArray[np.bool_]:
    """Which samples get activities: all of an experiment, and no normal tissue beside tumours."""
    return ~cohort.is_control | is_experiment(expression, cohort.labels, genes)


def new_scores(model: ActivityModel, stages: Stages) -> tuple[Scores, list[Comparison], Stages]:
    """Score all samples but normal tissue. Data unlike the fitted ones are matched or refused.

    The stages that come back are those by which the samples were read.
    """
    stages = stages.as_tumours()
    if model.normaliser is None:
        if stages.inputs.scale not in (None, FOLD_CHANGE):
            raise InputError("The model was fitted on contrasts. Give contrasts, or fit a new one.")
        stages = stages.with_inputs(scale=FOLD_CHANGE)
        stages = stages.with_cohort(cohort_for(model.standardiser.genes, stages.cohort))
        expression, comparisons = stages.cohort.expression_frame(), []
        gene_positions(model.standardiser.genes, expression.index, "table of contrasts")
    elif stages.inputs.scale == FOLD_CHANGE:
        raise InputError(
            "The model was fitted on expression. Give expression, or fit the contrasts."
        )
    else:
        stages = replace(stages, fitted_scale=model.normaliser.scale)
        stages = stages.with_cohort(cohort_for(model.normaliser.genes, stages.cohort))
        expression, comparison = adapt_expression(stages, model.normaliser, model.reference)
        comparisons = [comparison]
        stages = stages.with_cohort(
            with_shallow_noted(stages.cohort, expression, comparison.outliers)
        )
    cases = sample_columns(expression, cases_among(stages.cohort, expression))
    return model.standardiser.transform(cases, copies_of(stages.cohort)), comparisons, stages
