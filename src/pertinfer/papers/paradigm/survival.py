"""Survival of clusters of patients: Kaplan-Meier curves, Cox tests and the log-rank test."""

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from pertinfer.data.cohort import Cohort
from pertinfer.errors import InputError
from pertinfer.io.samples.follow_up import follow_up
from pertinfer.papers.paradigm.subtypes import UNASSIGNED

_LARGEST_LOG_RATIO = 30.0  # a hazard ratio beyond this counts as zero or infinite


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
    at_risk, events, _ = _life_tables(patients)
    fits = [_cox(at_risk, events, label) for label in table.index]
    table[["hazard_ratio", "lower_95", "upper_95", "p_value"]] = fits
    return table.assign(
        p_adjusted=(table["p_value"] * len(table)).clip(upper=1),
        p_any_difference=_log_rank(at_risk.to_numpy(), events.to_numpy()),
    )


def kaplan_meier(patients: pd.DataFrame) -> pd.DataFrame:
    """Per cluster and time: the estimated survival, and the numbers at risk and censored."""
    curves = {}
    for label, group in patients.groupby("cluster"):
        at_risk, events, censored = (table[label] for table in _life_tables(group))
        survival = (1 - events / at_risk).cumprod()
        curves[label] = pd.DataFrame(
            {"survival": survival, "at_risk": at_risk, "censored": censored}
        )
    return pd.concat(curves, names=["cluster", "time"]).reset_index()


def _life_tables(patients: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The numbers at risk, of events and of censored patients: times, from 0, by clusters."""
    groups = patients.astype({"time": float, "event": int}).groupby(["time", "cluster"])["event"]
    times = np.union1d(patients["time"], 0.0)
    leaving, events = (
        counts.unstack(fill_value=0).reindex(times, fill_value=0)
        for counts in (groups.size(), groups.sum())
    )
    return leaving.iloc[::-1].cumsum().iloc[::-1], events, leaving - events


def _cox(at_risk: pd.DataFrame, events: pd.DataFrame, cluster: int) -> list[float]:
    """A cluster's hazard ratio, its 95% Wald interval and the likelihood ratio's p-value.

    Ties follow Efron (1977): tied patients leave the risk set in equal fractions, event by event.
    A cluster without events has a ratio of 0 and an unbounded interval.
    """
    tied = events.sum(axis=1).to_numpy()
    rows = np.repeat(np.arange(len(tied)), tied)  # one per event
    gone = np.concatenate([np.arange(count) / count for count in tied[tied > 0]])
    remaining = at_risk.iloc[rows] - events.iloc[rows].mul(gone, axis=0)
    share = (remaining[cluster] / remaining.sum(axis=1)).to_numpy()
    # An event says nothing if all at risk are inside the cluster, or all outside.
    observed = events[cluster].sum() - (share == 1).sum()
    share = share[(share > 0) & (share < 1)]
    if not len(share):
        return [np.nan] * 4

    def chances(log_ratio: float) -> np.ndarray:
        """Of each event, to befall the cluster."""
        return special.expit(log_ratio + special.logit(share))

    if 0 < observed < len(share):
        log_ratio = optimize.brentq(
            lambda value: chances(value).sum() - observed, -_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO
        )
        fitted = chances(log_ratio)
        margin = stats.norm.ppf(0.975) / np.sqrt(fitted @ (1 - fitted))
        ratios = list(np.exp([log_ratio, log_ratio - margin, log_ratio + margin]))
    else:
        log_ratio = _LARGEST_LOG_RATIO if observed else -_LARGEST_LOG_RATIO
        ratios = [np.inf if observed else 0.0, 0.0, np.inf]
    gain = observed * log_ratio - np.log(1 - share + share * np.exp(log_ratio)).sum()
    return [*ratios, stats.chi2.sf(2 * gain, 1)]


def _log_rank(at_risk: np.ndarray, events: np.ndarray) -> float:
    """The p-value for any difference between the columns."""
    everyone, tied = at_risk.sum(axis=1), events.sum(axis=1)
    shares = at_risk / everyone[:, None]
    excess = events.sum(axis=0) - tied @ shares
    weights = tied * (everyone - tied) / np.maximum(everyone - 1, 1)
    covariance = np.diag(weights @ shares) - (shares.T * weights) @ shares
    statistic = excess[1:] @ np.linalg.pinv(covariance[1:, 1:]) @ excess[1:]
    return float(stats.chi2.sf(statistic, len(excess) - 1))
