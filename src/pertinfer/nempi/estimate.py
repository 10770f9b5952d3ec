"""What every estimator returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pertinfer.data.cohort import NOTHING_FOUND
from pertinfer.nempi.network.closure import propagate
from pertinfer.nempi.screened import EffectTests
from pertinfer.preprocess.confounders import Confounders

# No P-gene can have this name, since it is reserved in label tables.
NULL_PARENT = NOTHING_FOUND


class Model(Protocol):
    """What an estimator keeps of a fit, to apply it to new samples."""

    @property
    def p_genes(self) -> list[str]: ...

    def predict_both(
        self, values: pd.DataFrame, covariates: pd.DataFrame | None = None, /
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Γ and Ω for new samples, whose E-genes are matched by name."""


class Nem(NamedTuple):
    """A plain nested effects model: network, attachments and the log odds of the data."""

    phi: pd.DataFrame
    theta: pd.Series
    score: float


class Checks(NamedTuple):
    """What `validation` needs, for the samples in the order of their names."""

    samples: pd.Index
    confounders: Confounders
    # The samples to test on; and which of those had no label, and stand in for unperturbed ones.
    tested: NDArray[np.intp]
    pooled: NDArray[np.bool_]
    effects: EffectTests
    # Computes P-genes by samples: Γ from expression, without the label of the sample or its unit.
    out_of_fold: Callable[[], NDArray[np.floating]]


@dataclass(frozen=True, repr=False, eq=False)
class Fit:
    """The tables of a fit."""

    estimator: str
    # P-genes by samples: direct perturbations, and those propagated through φ, within [0, 1].
    gamma: pd.DataFrame
    omega: pd.DataFrame
    # P-genes by P-genes, the row being the ancestor: the closed 0/1 network with unit diagonal,
    # and edge probabilities or bootstrap frequencies (φ itself where there are neither).
    phi: pd.DataFrame
    edges: pd.DataFrame
    # Each E-gene's parent, or NULL_PARENT.
    theta: pd.Series
    # A row per iteration: `iteration`, `log_likelihood`, and from the paper's estimator
    # `gamma_change`, `pi_change`, `theta_change` and `phi_change`.
    trace: pd.DataFrame
    converged: bool

    @property
    def omega_unclipped(self) -> pd.DataFrame:
        """Ω for the paper's score: its estimator's φᵀΓ, which rounding can lift above one.

        Other estimators' Ω is a probability that was never clipped.
        """
        return propagate(self.phi, self.gamma) if self.estimator == "paper" else self.omega


def trace_table(log_likelihoods: ArrayLike) -> pd.DataFrame:
    iterations = np.arange(np.size(log_likelihoods)) + 1
    return pd.DataFrame({"iteration": iterations, "log_likelihood": log_likelihoods})


@dataclass(frozen=True, repr=False, eq=False)
class Estimate(Fit):
    """What an estimator returns."""

    model: Model
    # From an estimator that holds samples out by itself.
    checks: Checks | None = field(default=None, kw_only=True)
