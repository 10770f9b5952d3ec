"""Cross-validation: which calls can be trusted, and which labels cannot."""

import logging
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit
from threadpoolctl import threadpool_limits

from pertinfer.data.cohort import CONTROL, NOTHING_FOUND
from pertinfer.data.genotypes import unknown_matrix
from pertinfer.errors import examples
from pertinfer.nempi.accuracy import (
    TRUSTED,
    UNTESTED,
    accuracy_table,
    has_calls,
    may_be_subtype,
    usual_log_odds,
)
from pertinfer.nempi.data import Data
from pertinfer.nempi.effects.study import make_study
from pertinfer.nempi.estimate import Checks, Estimate
from pertinfer.nempi.estimators import fit_data
from pertinfer.nempi.inputs import align
from pertinfer.preprocess.confounders import is_experiment
from pertinfer.preprocess.matrices import Floats
from pertinfer.preprocess.overlooked import warn_beside
from pertinfer.preprocess.subtypes import subtype_covariates
from pertinfer.progress import with_progress
from pertinfer.settings import NempiSettings
from pertinfer.stats.folds import hidden_samples, label_matrix
from pertinfer.threads import in_threads

CALL = 0.5  # a sample looks perturbed above this probability
# The data contradict the label of a sample that does not look perturbed if they cut the odds that
# the confounders give it to this share.
CONTRADICTION = 0.2
# A suspect's odds are also this many times those that the confounders alone give it.
SUSPICION = 2.0
Mask = NDArray[np.bool_]


@dataclass(frozen=True, repr=False)
class Validation:
    # P-genes by samples: Γ from fits that did not see that sample's label, or its patient's.
    out_of_fold: pd.DataFrame
    # `sample`, `gene`, `probability`, for P-genes with calls: labels that the data speak against;
    # and samples that look perturbed without that label, with `assayed` true for those that have
    # any other and whose genotype is known.
    contradicted: pd.DataFrame
    suspects: pd.DataFrame


@dataclass(frozen=True, repr=False)
class Verdict:
    accuracy: pd.DataFrame
    held_fixed: list[str]
    confounders: pd.DataFrame | None
    validation: Validation | None  # None without cross-validation


def judge(data: Data, settings: NempiSettings, result: Estimate, threads: int = 1) -> Verdict:
    """Test each P-gene's effects and, unless `settings.folds` is 0, its hidden labels."""
    genes = result.gamma.index.tolist()
    labels = data.labels.dropna(subset="gene").astype({"sample": str, "gene": str})
    with threadpool_limits(1):  # so that no fold restores BLAS's threads under another
        checks = result.checks or _checks_by_refitting(data, labels, settings, result, threads)
        scores = checks.out_of_fold() if settings.folds else None
        samples, tested, held = checks.samples.map(str), checks.tested, checks.confounders
        observed, assayed = _observed(labels, genes, samples)
        unknown = unknown_matrix(labels, genes, samples)
        is_control = samples.isin(labels["sample"][labels["gene"] == CONTROL])

        def of_tested(row: Floats, is_unknown: Mask) -> Floats:
            return np.where(is_unknown, np.nan, row)[tested]

        values = data.values if data.normalised is None else data.normalised
        is_controlled, subtypes = _is_controlled(data, genes), None
        if scores is not None and not is_controlled:
            tumours = values.rename(columns=str)[samples[tested]]
            table = None if data.cohort is None else data.cohort.samples
            subtypes = subtype_covariates(tumours, table, held.design[tested])
        accuracy = accuracy_table(
            pd.DataFrame(observed[:, tested], genes, copy=False),
            checks.effects,
            None if scores is None else map(of_tested, scores, unknown),
            held.take(tested),
            is_control[tested] if is_controlled else None,
            subtypes,
        )
        accuracy["labelled"] = observed.sum(axis=1)
        _warn(accuracy, validated=scores is not None)
        if data.cohort is not None:
            warn_beside(held.take(tested), replace(data.cohort, labels=labels), values, genes)
        if scores is None:
            return Verdict(accuracy, held.names, held.by_sample(), None)
        # For a sample without any label, that lack is all the evidence beside its expression.
        given = result.gamma.columns.map(str)
        order = samples.get_indexer(given)
        scores[:, order[~assayed[order]]] = result.gamma.to_numpy()[:, ~assayed[order]]
        contradicted, suspects = _disagreements(observed, unknown, scores, accuracy, checks)
    places = accuracy.index.get_indexer(suspects["gene"]), samples.get_indexer(suspects["sample"])
    suspects["assayed"] = assayed[places[1]] & ~unknown[places]
    out_of_fold = pd.DataFrame(scores.take(order, axis=1), result.gamma.index, given, copy=False)
    candidates = given.difference(samples[is_control])
    suspects = suspects[suspects["sample"].isin(candidates)].reset_index(drop=True)
    validation = Validation(out_of_fold, contradicted, suspects)
    return Verdict(accuracy, held.names, held.by_sample(), validation)


def _observed(labels: pd.DataFrame, genes: list[str], samples: pd.Index) -> tuple[Mask, Mask]:
    """P-genes by samples: the labels. And per sample: it has any, as a control or of any gene."""
    if "weight" in labels:
        labels = labels[pd.to_numeric(labels["weight"]) > 0]
    rows = pd.Index(genes).get_indexer(labels["gene"])
    columns = samples.get_indexer(labels["sample"])
    observed, kept = np.zeros((len(genes), len(samples)), bool), (rows >= 0) & (columns >= 0)
    observed[rows[kept], columns[kept]] = True
    return observed, samples.isin(labels["sample"])


def _is_controlled(data: Data, genes: list[str]) -> bool:
    """Whether perturbed samples are held against controls, as in a screen."""
    if data.cohort and data.cohort.assay == "single-cell":
        return True
    values = data.values if data.normalised is None else data.normalised
    return is_experiment(values, data.labels, genes)


def _checks_by_refitting(
    data: Data, labels: pd.DataFrame, settings: NempiSettings, result: Estimate, threads: int
) -> Checks:
    """For estimators that read log odds. Effects are tested on the expression, if there is any."""
    values = data.values if data.normalised is None else data.normalised
    genes, cohort = result.gamma.index.tolist(), data.cohort
    assert cohort is not None
    problem = align(values, labels, genes, None, "expression")
    study = make_study(problem, labels, cohort.samples, cohort.assay, data.adjust_for)
    samples = study.problem.samples.map(str)
    units = pd.Series(study.confounders.units, samples)
    settings = replace(settings, genes=genes, bootstrap=0)
    refit = partial(_refitted, replace(data, labels=labels), settings, result, units, threads)
    return study.checks(study.signatures(data.screen())[1], refit)


def _refitted(
    data: Data, settings: NempiSettings, result: Estimate, units: pd.Series, threads: int
) -> Floats:
    """Γ with each fold of the labels hidden; NaN for a P-gene's only unit, which cannot be."""
    labels, out_of_fold = data.labels, result.gamma.rename(columns=str)
    genes = out_of_fold.index.tolist()
    # Controls are hidden too where they are the contrast. Otherwise their Γ is no test.
    stated = (
        labels.replace({"gene": {CONTROL: NOTHING_FOUND}})
        if _is_controlled(data, genes)
        else labels
    )
    observed = label_matrix(stated, genes, out_of_fold.columns)
    side_by_side = data.fits_at_once(threads)

    def refit(hidden: pd.Index) -> pd.DataFrame:
        visible = replace(data, labels=labels[~labels["sample"].isin(hidden)])
        gamma = fit_data(visible, settings, threads // side_by_side).gamma
        return gamma.rename(columns=str)[hidden]

    splits = [
        part for *_, part in hidden_samples(observed, settings.folds, 1, settings.seed, units)
    ]
    fits = with_progress(in_threads(refit, splits, side_by_side), len(splits), "Cross-validating")
    held_out = pd.concat(list(fits), axis=1)
    out_of_fold.loc[:, observed.columns] = held_out.reindex(columns=observed.columns)
    never_hidden = stated["sample"][stated["gene"] == CONTROL]
    out_of_fold.loc[:, out_of_fold.columns.isin(never_hidden)] = np.nan
    return out_of_fold.reindex(columns=units.index).to_numpy(copy=True)


def _warn(accuracy: pd.DataFrame, validated: bool) -> None:
    trust, effects = accuracy["trust"], accuracy["has_effects"]
    findings = {
        "NEMπ finds no effect of %s on expression. Do not rely on its probabilities for them.": (
            effects == "no"
        )
        & ~trust.isin(TRUSTED),
        "Samples with %s cannot be recognised, though effects show. Do not rely on their "
        "probabilities.": (effects == "yes") & (trust == "none"),
        "Samples with %s were not shown to differ from others of their own subtype, so none is "
        "listed as a suspect or as contradicted.": may_be_subtype(accuracy),
        "The calls for %s cannot be checked. That takes about five samples with the label, and "
        "others without it in the same batch and tissue.": (trust == UNTESTED)
        & (effects != "no")
        & validated,
    }
    for message, chosen in findings.items():
        if chosen.any():
            logging.getLogger(__name__).warning(message, examples(accuracy.index[chosen], 20))


def _disagreements(
    observed: Mask, unknown: Mask, out_of_fold: Floats, accuracy: pd.DataFrame, checks: Checks
) -> tuple[pd.DataFrame, pd.DataFrame]:
    design, tested = checks.confounders.design, checks.tested
    contradicted, suspected = np.zeros((2, *observed.shape), bool)
    for row in np.flatnonzero(has_calls(accuracy)):
        known = tested[~unknown[row, tested]]
        probability, labelled = out_of_fold[row], observed[row]
        usual = expit(usual_log_odds(design[known], labelled[known], design))
        odds, usual_odds = probability * (1 - usual), usual * (1 - probability)
        contradicted[row] = labelled & (probability < CALL) & (odds < CONTRADICTION * usual_odds)
        suspected[row] = ~labelled & (probability > CALL) & (odds > SUSPICION * usual_odds)

    def listed(chosen: Mask, ascending: bool) -> pd.DataFrame:
        rows, columns = np.nonzero(chosen)
        table = pd.DataFrame(
            {
                "sample": checks.samples.map(str)[columns],
                "gene": accuracy.index[rows],
                "probability": out_of_fold[rows, columns],
            }
        )
        return table.sort_values(
            "probability", ascending=ascending, kind="stable", ignore_index=True
        )

    return listed(contradicted, ascending=True), listed(suspected, ascending=False)
