"""Every method that a comparison can list, by name, and how it is run."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pertinfer import baselines, nempi
from pertinfer.data.genotypes import unknown_matrix
from pertinfer.errors import InputError
from pertinfer.nempi.data import Data
from pertinfer.nempi.estimators import fit_data
from pertinfer.nempi.inputs import align_network
from pertinfer.settings import NempiSettings
from pertinfer.stats.folds import label_matrix

NEMPI = "nempi_"
METHODS = (*(NEMPI + method for method in nempi.METHODS), *baselines.METHODS)

_NEARLY_ONE = np.nextafter(1, 0)  # keeps log(1 - p) finite


@dataclass(frozen=True)
class Task:
    """All that the methods may see."""

    # Genes by the same samples: for the baselines, and for NEMπ. The paper gives both log odds.
    features: pd.DataFrame
    log_odds: pd.DataFrame
    # The visible labels: `sample`, `gene` and optionally `weight`. To the baselines, a sample
    # listed only with other genes or `none` is a negative example.
    labels: pd.DataFrame
    genes: list[str]
    # A network to use instead of searching for one.
    network: pd.DataFrame | None = None
    # For the posterior estimator, in place of the log odds. Its labels are not used.
    # The baselines then get its depths too, and know the P-genes' transcripts.
    expression: Data | None = None
    # For NEMπ. `cpu_seconds` counts only the calling thread.
    threads: int = 1
    # Of bulk samples, a code per patient. Samples with the same code and labels count once.
    units: pd.Series | None = None


class Prediction(NamedTuple):
    """One method's answer. The first three are P-genes by samples."""

    direct: pd.DataFrame
    propagated: pd.DataFrame
    # What the paper scores: NEMπ's unclipped Ω, but the baselines' scaled direct scores.
    as_in_paper: pd.DataFrame
    # A baseline's network and attachments are those of a plain NEM fitted to its scores.
    phi: pd.DataFrame
    theta: pd.Series
    cpu_seconds: float


def check_methods(methods: Iterable[str]) -> None:
    for method in methods:
        if method not in METHODS:
            raise InputError(f"Unknown method {method!r}. Choose from {', '.join(METHODS)}.")


def run_method(method: str, task: Task, seed: int, **options: Any) -> Prediction:
    """Fit one method. `options` are those of `nempi.fit` or `baselines.predict`."""
    check_methods([method])
    run = _run_nempi if method.startswith(NEMPI) else _run_baseline
    return run(method.removeprefix(NEMPI), task, seed, options)


def _run_nempi(estimator: str, task: Task, seed: int, options: dict[str, Any]) -> Prediction:
    start = time.thread_time()
    data = Data(task.log_odds, task.labels)
    if task.expression and estimator == "posterior":
        data = replace(task.expression, labels=task.labels)
    given: dict[str, Any] = options | {"method": estimator, "network": task.network}
    result = fit_data(data, NempiSettings(task.genes, seed=seed, **given), task.threads)
    seconds = time.thread_time() - start
    return Prediction(
        result.gamma, result.omega, result.omega_unclipped, result.phi, result.theta, seconds
    )


def direct_scores(method: str, task: Task, seed: int, **options: Any) -> pd.DataFrame:
    """A baseline's own scores, P-genes by samples. They need no log odds."""
    labels = label_matrix(
        task.labels, task.genes, task.features.columns[task.features.notna().any()]
    )
    if task.units is not None:
        # Or a copy in another inner fold would reward overfitting.
        kinds = np.column_stack([task.units[labels.columns], labels.T])
        labels = labels.loc[:, ~pd.DataFrame(kinds).duplicated().to_numpy()]
    if task.expression and task.expression.cohort:
        depths = task.expression.cohort.samples.get("depth")
        options = {"depths": depths, "transcripts": True} | options
    # P-genes that are known in the same samples are learned together, from those samples.
    unknown = unknown_matrix(task.labels, task.genes, labels.columns)
    parts = (
        labels.loc[(unknown == pattern).all(axis=1), ~pattern]
        for pattern in np.unique(unknown, axis=0)
    )
    scores = [baselines.predict(method, task.features.T, part.T, seed, **options) for part in parts]
    return pd.concat(scores, axis=1).T.loc[labels.index]


def _run_baseline(method: str, task: Task, seed: int, options: dict[str, Any]) -> Prediction:
    if method not in ("logistic", "lda", "random"):
        import sklearn.linear_model
        import sklearn.neural_network
        import sklearn.tree  # noqa: F401  (or the first method's CPU time would include loading)

    start = time.thread_time()
    direct = direct_scores(method, task, seed, **options)
    seconds = time.thread_time() - start
    shares = direct / direct.sum().clip(lower=1)
    phi, theta, _ = nempi.fit_nem(task.log_odds, shares)
    if task.network is not None:
        given = align_network(task.network, phi.index).astype(int)
        phi = pd.DataFrame(given, phi.index, phi.columns)
    # The models of the P-genes are separate, so this is the chance that any ancestor is hit.
    propagated = -np.expm1(nempi.propagate(phi, np.log1p(-direct.clip(upper=_NEARLY_ONE))))
    as_in_paper = shares if method in baselines.HARD_LABELS else direct / len(direct)
    return Prediction(direct, propagated, as_in_paper, phi, theta, seconds)
