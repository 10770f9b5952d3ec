"""A fit with its preprocessing, applied to new samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pertinfer.data.blocks import BlockedMatrix
from pertinfer.data.cohort import Cohort
from pertinfer.data.inputs import Inputs
from pertinfer.data.schema import stored
from pertinfer.errors import InputError
from pertinfer.io.data_sets import read_log_odds
from pertinfer.nempi.data import Data, Preparation
from pertinfer.nempi.effects.model import EffectsModel
from pertinfer.nempi.estimate import Model
from pertinfer.nempi.inputs import names_of
from pertinfer.preprocess.normalise import Normaliser
from pertinfer.preprocess.reference import Reference, by_name, fit_reference
from pertinfer.preprocess.stages import Stages, with_shallow_noted
from pertinfer.preprocess.transfer import (
    Comparison,
    adapt,
    adapt_expression,
    check_log_odds,
    comparable,
)

# Given log odds are only checked, for which so many genes and samples are enough.
_PANEL = 300
_MOST_COMPARED_CELLS = 10_000


class Prediction(NamedTuple):
    gamma: pd.DataFrame
    omega: pd.DataFrame
    cohort: Cohort
    comparison: Comparison


@stored("nempi", "estimator preparation", added={"reference": None})
@dataclass(frozen=True, repr=False)
class NempiModel:
    """What `model/` holds: the estimator's model, and the preprocessing that was fitted with it."""

    estimator: Model
    preparation: Preparation | None
    # Of the normalised expression, or of the given log odds.
    reference: Reference | None = None

    @classmethod
    def deferred(cls, estimator: Model, data: Data) -> Callable[[], "NempiModel"]:
        """What makes the model, with a summary of the data that the estimator was fitted on.

        From log odds the summary costs as much as a small fit, so it waits to be asked for.
        """
        assert data.cohort is not None
        is_control = data.cohort.is_control
        if data.preparation is None or data.normalised is None:
            rows, columns = (by_name(axis, _PANEL) for axis in data.values.axes)
            copied = data.values.to_numpy()[np.ix_(rows, columns)]
            panel = pd.DataFrame(copied, data.values.index[rows], data.values.columns[columns])
            return lambda: cls(estimator, None, fit_reference(panel, is_control[columns]))
        values = comparable(data.normalised, data.preparation.normaliser)
        model = cls(estimator, data.preparation, fit_reference(values, is_control))
        return lambda: model

    def predict(self, data: Any, scale: Any = None) -> pd.DataFrame:
        """Γ for new samples, given as those of the fit were: log odds, or expression."""
        return self.predict_both(data, scale)[0]

    def predict_both(self, data: Any, scale: Any = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Γ and Ω. No perturbation label of the new samples is used."""
        return self.apply(Stages(Inputs(**{self.reads: data}, scale=scale)))[:2]

    @property
    def reads(self) -> str:
        """The input that new samples come as."""
        return "expression" if self.preparation else "log_odds"

    def apply(self, stages: Stages) -> Prediction:
        """Compare new samples with the fitted ones, and score them or refuse."""
        values, covariates, cohort, comparison = self.prepare(stages)
        reference = self.reference
        if isinstance(self.estimator, EffectsModel) and reference and reference.loadings.size:
            found = self.estimator.predict_incomplete(values, covariates, reference)
        else:
            found = self.estimator.predict_both(values, covariates)
        return Prediction(*found, cohort, comparison)

    def prepare(
        self, stages: Stages
    ) -> tuple[pd.DataFrame, pd.DataFrame | None, Cohort, Comparison]:
        """The values and covariates that the estimator reads, and how the samples compare."""
        if not stages.inputs.given(self.reads):
            kind = self.reads.replace("_", " ")
            raise InputError(f"The model was fitted on {kind}. Give the new samples as {kind}.")
        if stages.inputs.measurements:
            raise InputError("NEMπ predicts from expression alone. Leave out the other data types.")
        if self.preparation is None:
            log_odds, cohort = read_log_odds(stages.inputs, stages.reading)
            named = log_odds.copy(deep=False)  # `set_axis` would copy the values
            named.index = names_of(log_odds.index)
            return log_odds, None, cohort, check_log_odds(named, cohort, self.reference)
        assay, normaliser = self.preparation.assay, self.preparation.normaliser
        stages = replace(stages.with_inputs(assay=assay), fitted_scale=normaliser.scale)
        values, comparison = _adapted(stages, normaliser, self.reference)
        cohort = with_shallow_noted(stages.cohort, values, comparison.outliers)
        if self.preparation.log_odds:
            values = self.preparation.log_odds.transform(values)
        # Depths of another platform are not in the fitted unit.
        covariates = None if comparison.action == "matched" else cohort.samples
        return values, covariates, cohort, comparison

    def __repr__(self) -> str:
        genes = len(self.estimator.p_genes)
        return f"<NEMπ model of {genes:,} P-genes, for {self.reads.replace('_', ' ')}>"


def _adapted(
    stages: Stages, normaliser: Normaliser, reference: Reference | None
) -> tuple[pd.DataFrame, Comparison]:
    """Cells are judged only as a whole, so some of them show that all can be used as given."""
    cohort = stages.cohort
    is_many = cohort.assay == "single-cell" and len(cohort.samples) > _MOST_COMPARED_CELLS
    if is_many and cohort.scale == normaliser.scale:
        values = stages.transformed(normaliser)
        cells = by_name(values.columns, _MOST_COMPARED_CELLS)
        some = pd.DataFrame(
            BlockedMatrix(values.to_numpy(), axis=1).read(cells),
            values.index,
            values.columns[cells],
        )
        of_some = replace(cohort, samples=cohort.samples.iloc[cells])
        comparison = adapt(some, of_some, reference, "expression")[1]
        if not comparison.changes_values:
            return values, comparison
    return adapt_expression(stages, normaliser, reference)
