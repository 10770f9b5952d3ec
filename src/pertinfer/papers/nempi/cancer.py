"""The NEMπ paper's breast-cancer study, on any cohort: learn from mutations, predict the rest."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pertinfer import nempi
from pertinfer.data.cohort import Cohort
from pertinfer.errors import InputError, examples
from pertinfer.papers.nempi import dawnrank
from pertinfer.papers.nempi.simulation_studies import cell_seed
from pertinfer.preprocess.discretise import centred_measurement
from pertinfer.settings import Method
from pertinfer.stats.folds import label_matrix
from pertinfer.studies.compare import Truth, score
from pertinfer.studies.methods import NEMPI, Prediction, Task, run_method

# In the column `truth`: the two rows of Table 1.
MEASURED = "As measured"
PROPAGATED = "Propagated by NEMπ's network"
METHYLATED_BETA = 0.5  # above this beta value a gene counts as methylated

_OPTIONS: dict[str, dict[str, Any]] = {"nempi_paper": {"tolerance": 10}}
_LEAVE_ONE_OUT_OPTIONS: dict[str, dict[str, Any]] = {
    "nempi_paper": {"tolerance": 1},
    "neural_net": {"units": 1},
}


@dataclass(frozen=True)
class Study:
    """A cohort, the log odds of its tumours, and the P-genes."""

    cohort: Cohort
    log_odds: pd.DataFrame
    genes: list[str]
    seed: int

    def task(self) -> Task:
        """What the methods see. As in the paper, a tumour with no mutated P-gene is unlabelled."""
        labels = self.cohort.labels[self.cohort.labels["weight"] > 0]
        labels = labels[labels["gene"].isin(self.genes) & labels["sample"].isin(self.log_odds)]
        if absent := sorted(set(self.genes) - set(labels["gene"])):
            raise InputError(
                f"No tumour of {self.cohort.name!r} is mutated in {examples(absent)}. "
                "Check the spelling, or leave them out of its `genes`."
            )
        return Task(self.log_odds, self.log_odds, labels, self.genes)

    def mutations(self) -> pd.DataFrame:
        """P-genes by the tumours with a mutation in any: 0 or 1."""
        return label_matrix(self.task().labels, self.genes, self.log_odds.columns)


def fit(study: Study, estimator: Method) -> nempi.Result:
    options = _OPTIONS.get(NEMPI + estimator, {})
    labels = study.task().labels
    return nempi.fit(study.log_odds, labels, method=estimator, seed=study.seed, **options)


def measured(study: Study, copy_number_cut: float) -> pd.DataFrame:
    """P-genes by tumours: 1 if mutated, gained, lost or methylated. Unmeasured counts as 0."""
    tumours = study.log_odds.columns
    found = study.mutations().reindex(columns=tumours) > 0
    given, changed = study.cohort.measurements, []
    if "copy_number" in given:
        changed.append(centred_measurement(study.cohort, "copy_number").abs() > copy_number_cut)
    if "methylation" in given:
        changed.append(given["methylation"] > METHYLATED_BETA)
    for is_changed in changed:
        found |= is_changed.reindex(index=study.genes, columns=tumours, fill_value=False)
    return found.astype(int)


def compare_with_measurements(
    study: Study, methods: Sequence[str], estimator: Method, copy_number_cut: float
) -> pd.DataFrame:
    """Score each method against both truths. The tumours without a label count as hidden."""
    task, found = study.task(), measured(study, copy_number_cut)
    unlabelled = found.columns.difference(task.labels["sample"])
    propagated = nempi.propagate(fit(study, estimator).phi, found).clip(upper=1)
    rows = []
    for method in methods:
        prediction = _predict(method, task, study.seed, _OPTIONS)
        for name, truth in ((MEASURED, found), (PROPAGATED, propagated)):
            chance = {
                "chance_all": truth.mean(axis=None),
                "chance_hidden": truth[unlabelled].mean().mean(),
            }
            scores = score(prediction, Truth(truth, unlabelled))
            rows.append({"truth": name, "method": method} | scores | chance)
    return pd.DataFrame(rows)


def draw_genes(
    cohort: Cohort, candidates: Iterable[str], count: int, run: int, seed: int
) -> list[str]:
    """`count` of the candidates that are mutated in some tumour."""
    mutated = sorted(set(candidates) & set(cohort.labels["gene"][cohort.labels["weight"] > 0]))
    if len(mutated) < count:
        raise InputError(
            f"Config, nempi_paper.cancer.pan_cancer: {len(mutated)} of its genes are mutated in "
            f"{cohort.name!r}, too few to draw {count}. List other `genes`, or lower `p_genes`."
        )
    rng = np.random.default_rng(cell_seed({}, run, seed))
    return sorted(rng.choice(mutated, count, replace=False).tolist())


def rank_sum_tests(runs: pd.DataFrame, measure: str, reference: str) -> pd.DataFrame:
    """Test, one-sided and unpaired, whether `reference` scores higher than each other method."""
    from scipy.stats import mannwhitneyu

    scores = dict(iter(runs.groupby(["truth", "method"], sort=False)[measure]))
    rows = [
        (truth, method, mannwhitneyu(scores[truth, reference], own, alternative="greater").pvalue)
        for (truth, method), own in scores.items()
        if method != reference and (truth, reference) in scores
    ]
    return pd.DataFrame(rows, columns=["truth", "method", "p_value"])


def leave_one_out(study: Study, methods: Sequence[str], batch: int, batches: int) -> pd.DataFrame:
    """A row per mutated tumour of this batch and method: how well its mutations are recovered."""
    mutations, labels = study.mutations(), study.task().labels
    log_odds = study.log_odds[mutations.columns]
    log_odds = log_odds[log_odds.median(axis=1) != 0]
    rows = []
    for number in range(batch, mutations.shape[1], batches):
        sample = mutations.columns[[number]]
        visible = labels[~labels["sample"].isin(sample)]
        # A gene whose only mutant is left out cannot be learned, and scores 0.
        task = Task(log_odds, log_odds, visible, sorted(set(visible["gene"])))
        for method in methods:
            seed = cell_seed({}, number, study.seed)
            prediction = _predict(method, task, seed, _LEAVE_ONE_OUT_OPTIONS)
            direct, propagated, as_in_paper = (
                matrix.reindex(study.genes, fill_value=0) for matrix in prediction[:3]
            )
            filled = Prediction(direct, propagated, as_in_paper, *prediction[3:])
            scores = score(filled, Truth(mutations[sample], sample))
            rows.append({"sample": sample[0], "method": method} | scores)
    kept = ["paper_score", "ap_hidden_direct", "ap_hidden_propagated", "cpu_seconds"]
    return pd.DataFrame(rows, columns=["sample", "method", *kept])


def dawnrank_percentiles(study: Study, edges: pd.DataFrame) -> pd.DataFrame:
    """The P-genes and the network's measured genes, by the mutated tumours."""
    cohort = study.cohort
    if not cohort.is_control.any():
        raise InputError(f"DawnRank needs normal samples, and {cohort.name!r} has none. Add some.")
    values = pd.DataFrame(np.asarray(cohort.expression).T, cohort.genes, cohort.samples.index)
    logs = values if cohort.scale == "log" else np.log2(values + 1)
    differential = dawnrank.differential_expression(
        logs[study.mutations().columns], logs.loc[:, cohort.is_control]
    )
    linked = cohort.genes.intersection(pd.concat([edges["source"], edges["target"]]).unique())
    scores = dawnrank.dawnrank(differential.reindex(linked.union(study.genes), fill_value=0), edges)
    return dawnrank.percentiles(scores).rename_axis(index="gene", columns=None)


def _predict(method: str, task: Task, seed: int, options: dict[str, dict[str, Any]]) -> Prediction:
    prediction = run_method(method, task, seed, **options.get(method, {}))
    if method != "random":
        return prediction
    # In this study the paper guesses shares, with one more for no perturbation, and not labels.
    genes, samples = prediction.direct.shape
    draws = np.random.default_rng(seed).random((genes + 1, samples))
    return prediction._replace(as_in_paper=prediction.direct * 0 + draws[1:] / draws.sum(axis=0))
