"""Run methods on one task and score them all against the same truth."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from pertinfer.studies import metrics
from pertinfer.studies.methods import Prediction, Task, check_methods, run_method


class Truth(NamedTuple):
    """The true perturbations, network and attachments that predictions are scored against."""

    # P-genes by the samples to score, 0, 1 or NaN; and those whose labels were not visible.
    perturbed: pd.DataFrame
    hidden: pd.Index
    phi: pd.DataFrame | None = None
    theta: pd.Series | None = None


def compare(
    methods: Sequence[str],
    task: Task,
    truth: Truth,
    seed: int,
    options: Mapping[str, Mapping[str, Any]] | None = None,
) -> pd.DataFrame:
    """Run and `score` each method, giving a row for each. `options` are keyed by method."""
    check_methods(methods)
    predictions = (
        run_method(name, task, seed, **(options or {}).get(name, {})) for name in methods
    )
    table = pd.DataFrame(score(prediction, truth) for prediction in predictions)
    table.insert(0, "method", methods)
    return table


def score(prediction: Prediction, truth: Truth) -> dict[str, float]:
    """The paper's score, average precision four ways, and the accuracy of what else is known."""
    scores = {"paper_score": metrics.paper_area(truth.perturbed, prediction.as_in_paper)}
    for samples, expected in (("all", truth.perturbed), ("hidden", truth.perturbed[truth.hidden])):
        for kind in ("direct", "propagated"):
            precision = metrics.average_precision(expected, getattr(prediction, kind))
            scores[f"ap_{samples}_{kind}"] = precision
    if truth.phi is not None:
        scores["network_accuracy"] = metrics.network_accuracy(truth.phi, prediction.phi)
    if truth.theta is not None:
        scores["attachment_accuracy"] = metrics.attachment_accuracy(
            truth.theta, prediction.theta, truth.perturbed.index
        )
    return scores | {"cpu_seconds": prediction.cpu_seconds}
