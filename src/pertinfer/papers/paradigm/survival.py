"""Survival of clusters of patients: Kaplan-Meier curves, Cox tests and the log-rank test."""

import numpy as np
import pandas as pd
from scipy import stats

from pertinfer.data.cohort import Cohort
from pertinfer.errors import InputError
from pertinfer.io.samples.follow_up import follow_up
from pertinfer.papers.paradigm.subtypes import UNASSIGNED
from pertinfer.stats.cox import fit_cox
from pertinfer.stats.kaplan_meier import kaplan_meier


def clustered_follow_up(cohort: Cohort, clusters: pd.Series, time: str, event: str) -> pd.DataFrame:
    """Time, event and cluster of the clustered samples that have both clinical values."""
    times = follow_up(cohort.samples.loc[clusters.index], (time, event))
    assert times is not None
    table = times.set_axis(["time", "event"], axis=1).dropna().assign(cluster=clusters)
    if not table["event"].any() or table["cluster"].nunique() < 2:
        raise InputError(
            f"Survival in {cohort.name!r} cannot be compared: it takes an event in {event!r}, and "
            "follow-up in two clusters. Give more patients."
        )
    return table


def cox_tests(patients: pd.DataFrame) -> pd.DataFrame:
    """Each cluster against all other patients, by the likelihood ratio of a Cox model.

    To pick the best cluster is to pick the best of several tests, which `p_adjusted` allows for
    (Bonferroni). `p_any_difference` is one log-rank test over all groups, and needs no adjustment.
    """
    groups = patients[patients["cluster"] != UNASSIGNED].groupby("cluster")
    table = groups["event"].agg(patients="size", events="sum")
    # The last row, which is constant, gives the null model.
    members = patients["cluster"].to_numpy() == table.index.to_numpy()[:, None]
    members = np.vstack([members, np.zeros(len(patients))])
    time, event = patients[["time", "event"]].to_numpy(float).T
    estimates, log_likelihoods = fit_cox(members, time, event, np.empty((len(time), 0)))
    logs = pd.DataFrame(estimates.columns())[["effect", "lower_95", "upper_95"]].to_numpy()
    table[["hazard_ratio", "lower_95", "upper_95"]] = np.exp(logs[:-1])
    table["p_value"] = stats.chi2.sf(2 * (log_likelihoods[:-1] - log_likelihoods[-1]), 1)
    return table.assign(
        p_adjusted=(table["p_value"] * len(table)).clip(upper=1),
        p_any_difference=_log_rank(time, event, patients["cluster"].to_numpy()),
    )


def survival_curves(patients: pd.DataFrame) -> pd.DataFrame:
    """Estimate each cluster's survival over time, with the numbers at risk and censored."""
    curves = {
        label: kaplan_meier(*group[["time", "event"]].to_numpy(float).T).set_index("time")
        for label, group in patients.groupby("cluster")
    }
    return pd.concat(curves, names=["cluster", "time"]).reset_index()


def _log_rank(time: np.ndarray, event: np.ndarray, clusters: np.ndarray) -> float:
    """The p-value for any difference between the clusters."""
    times, members = np.unique(time)[:, None], 1.0 * (clusters[:, None] == np.unique(clusters))
    at_risk, events = (time >= times) @ members, (time == times) * event @ members
    everyone, tied = at_risk.sum(axis=1), events.sum(axis=1)
    shares = at_risk / everyone[:, None]
    excess = events.sum(axis=0) - tied @ shares
    weights = tied * (everyone - tied) / np.maximum(everyone - 1, 1)
    covariance = np.diag(weights @ shares) - (shares.T * weights) @ shares
    statistic = excess[1:] @ np.linalg.pinv(covariance[1:, 1:]) @ excess[1:]
    return float(stats.chi2.sf(statistic, len(excess) - 1))
