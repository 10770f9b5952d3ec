"""Stages are smaller on disk, the same when read, and as large as ever to the scheduler."""

from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest

from pertinfer.data.inputs import Inputs
from pertinfer.preprocess.stages import Stages
from pertinfer.results import h5ad
from pertinfer.workflow.sizes import megabytes
from tests.preprocess.cohorts import named


@pytest.fixture
def stages():
    rng = np.random.default_rng(0)
    segments = rng.normal(0, 0.4, (10, 200)).round(3).repeat(100, axis=0)
    expression = named(rng.normal(8, size=(1000, 200)).round(2))
    return Stages(Inputs(expression, "log", copy_number=named(segments)))


def test_a_cohort(stages, tmp_path, monkeypatch):
    h5ad.write_cohort(stages.cohort, plain := tmp_path / "plain.h5ad")
    monkeypatch.setattr(h5ad, "COMPRESSED_BYTES", range(1000, 1 << 29))
    h5ad.write_cohort(stages.cohort, small := tmp_path / "small.h5ad")
    assert small.stat().st_size < plain.stat().st_size / 4
    assert megabytes([small]) == pytest.approx(megabytes([plain]), rel=0.02)
    assert np.array_equal(anndata.read_h5ad(small).X, stages.cohort.expression)
    found, given = (one.measurements for one in (h5ad.read_cohort(small), stages.cohort))
    pd.testing.assert_frame_equal(found["copy_number"], given["copy_number"], check_exact=True)


@pytest.mark.parametrize(("odd", "stored"), [(7, "i"), (0.5, "f"), (np.nan, "f"), (2**31, "f")])
def test_counts_come_back_exactly_to_us_and_to_anndata(stages, tmp_path, monkeypatch, odd, stored):
    counts = np.random.default_rng(0).negative_binomial(1, 0.001, (200, 1000)).astype(float)
    counts[-1, -1] = odd
    monkeypatch.setattr(h5ad, "COMPRESSED_BYTES", range(1000, 1 << 29))
    h5ad.write_cohort(replace(stages.cohort, expression=counts), path := tmp_path / "cohort.h5ad")
    theirs = anndata.read_h5ad(path).X
    assert theirs.dtype.kind == stored
    np.testing.assert_array_equal(theirs, counts)
    for cohort in (h5ad.read_cohort(path), h5ad.read_cohort(path, lazily=True)):
        np.testing.assert_array_equal(np.asarray(cohort.expression), counts, strict=True)
        np.testing.assert_array_equal(cohort.expression_frame().T, counts, strict=True)
    assert megabytes([path]) * 2**20 > counts.nbytes
