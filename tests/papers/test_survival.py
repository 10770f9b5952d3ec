"""The expected values are those of lifelines 0.30, whose Cox fit stops about 1e-4 short.

Ours has a slight ridge, which moves a hazard ratio by up to 0.1%.
"""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pertinfer.papers.paradigm.survival import cox_tests, survival_curves

COX = ["hazard_ratio", "lower_95", "upper_95", "p_value"]


@pytest.fixture
def patients():
    """With tied events, and events at time 0."""
    rows = np.arange(24)
    times = rows * 5 % 7 + rows % 3 * 2
    return pd.DataFrame({"time": times, "event": 1 * (rows % 4 > 0), "cluster": rows % 3 + 1})


def test_cox_and_log_rank_tests_with_ties(patients):
    expected = [
        [4.770444, 1.472063, 15.459346, 0.011939],
        [1.013011, 0.373790, 2.745365, 0.979690],
        [0.364687, 0.124742, 1.066175, 0.053360],
    ]
    tests = cox_tests(patients)
    assert_allclose(tests[COX], expected, rtol=1e-3)
    assert_allclose(tests["p_any_difference"], 0.012893, rtol=1e-4)


def test_a_curve_starts_at_time_zero(patients):
    curve = survival_curves(patients).query("cluster == 2")
    assert curve["time"].tolist() == [0, 2, 3, 4, 5, 6, 7, 8]
    assert_allclose(curve["survival"], [1, 0.875, 0.75, 0.625, 0.625, 0.46875, 0.15625, 0.15625])
    assert curve["at_risk"].tolist() == [8, 8, 7, 6, 5, 4, 3, 1]
    assert curve["censored"].tolist() == [0, 0, 0, 0, 1, 0, 0, 1]


def test_a_cluster_without_events_has_a_ratio_near_zero_and_a_vast_interval(patients):
    patients.loc[patients["cluster"] == 3, "event"] = 0
    found = cox_tests(patients).loc[3]
    assert found["hazard_ratio"] < 0.01
    assert found["upper_95"] > 1000
    assert found["p_value"] == pytest.approx(0.000049, abs=1e-6)


def test_a_cluster_that_leaves_before_the_first_event_shows_no_difference(patients):
    patients["time"] += 1
    patients.loc[patients["cluster"] == 3, ["time", "event"]] = 0
    tests = cox_tests(patients)
    assert_allclose(tests.loc[3, ["hazard_ratio", "p_value"]], 1, atol=1e-6)
    assert tests.drop(3).notna().all(axis=None)
