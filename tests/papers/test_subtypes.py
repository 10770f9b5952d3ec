from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from pertinfer.data.inputs import Inputs
from pertinfer.errors import InputError
from pertinfer.io.data_sets import read_data_set
from pertinfer.papers.paradigm.subtypes import (
    UNASSIGNED,
    centroid_merges,
    cluster_samples,
    filter_ipa,
)
from pertinfer.papers.paradigm.survival import clustered_follow_up, cox_tests, survival_curves


def slow_merges(points):
    members = {row: [row] for row in range(len(points))}

    def correlation(pair):
        x, y = (points[members[row]].mean(axis=0) for row in pair)
        return x @ y / np.sqrt((x @ x) * (y @ y))

    while len(members) > 1:
        kept, joined = max(combinations(sorted(members), 2), key=correlation)
        members[kept] += members.pop(joined)
        yield kept, joined


def test_merges_are_those_of_recomputed_centroids():
    points = np.random.default_rng(0).normal(0.3, 1, (25, 6))
    assert centroid_merges(points) == list(slow_merges(points))


def test_planted_clusters_are_found_beside_an_outlier():
    rng = np.random.default_rng(0)
    truth = np.arange(60) % 3
    ipa = pd.DataFrame(1 + rng.normal(size=(80, 3))[:, truth] + rng.normal(0, 0.5, (80, 60)))
    ipa[60] = -1.0
    labels = cluster_samples(ipa, 3).sort_index()
    assert labels[60] == UNASSIGNED
    assert len(set(zip(labels[:60], truth, strict=True))) == labels[:60].nunique() == 3


def test_the_filter_counts_both_signs_and_an_empty_result_is_refused():
    ipa = pd.DataFrame([[0.3, -0.3, 0, 0], [2, 0.25, 0, 0]])
    assert filter_ipa(ipa, 0.25, 0.5).index.tolist() == [0]
    with pytest.raises(InputError, match="0 entities pass"):
        cluster_samples(filter_ipa(ipa, 5), 2)


def test_a_cluster_with_a_quarter_of_the_hazard_is_found():
    cluster = np.arange(300) % 3 + 1
    time = np.random.default_rng(0).exponential(np.where(cluster == 2, 4, 1))
    patients = pd.DataFrame({"time": time.clip(max=5), "event": 1 * (time < 5), "cluster": cluster})
    best = cox_tests(patients).loc[2]
    assert best["lower_95"] < 0.25 < best["upper_95"] < 0.5
    assert best["p_adjusted"] / best["p_value"] == pytest.approx(3)
    last = survival_curves(patients).groupby("cluster")["survival"].last()
    assert last[2] == pytest.approx((time[cluster == 2] >= 5).mean())


def test_clinical_columns_are_checked():
    cohort = read_data_set(Inputs(pd.DataFrame([[1, 2, 3]], ["A"], list("abc"))))
    cohort.samples[["months", "status"]] = [[1, "1:DECEASED"], [2, "0:LIVING"], [3, None]]
    clusters = pd.Series([2, 2, 1], list("cba"))
    patients = clustered_follow_up(cohort, clusters, "months", "status")
    assert patients.loc["a"].tolist() == [1, 1, 1]
    assert len(patients) == 2
    with pytest.raises(InputError, match=r"no column 'month'.*'months'"):
        clustered_follow_up(cohort, clusters, "month", "status")
    cohort.samples["status"] = "unwell"
    with pytest.raises(InputError, match="cannot be read as an event"):
        clustered_follow_up(cohort, clusters, "months", "status")
