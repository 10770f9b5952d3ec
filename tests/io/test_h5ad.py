from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

from pertinfer.data.cohort import Cohort
from pertinfer.data.labels import make_labels
from pertinfer.data.notes import Note
from pertinfer.errors import InputError
from pertinfer.results import h5ad

NAMES = pd.Index(["NA", "a/b", "é 1"], name="sample")
FRAME = pd.DataFrame([[1.0, np.nan, 0.0], [0.1, 2, 3]], ["HLA-A+", "_index"], NAMES)
SAMPLES = pd.DataFrame(
    {
        "ER/PR": ["NA", np.nan, ""],
        "_index": [1, "1", np.nan],
        "sample": [1.5, np.nan, 2],
        "empty": np.full(3, np.nan, dtype=object),
        "batch": pd.Categorical(["b", "a", "b"], ["b", "a"], ordered=True),
        "count": pd.array([1, None, 3], "Int64"),
        "flag": [True, False, True],
        "seen": pd.to_datetime(["2020-01-02", None, "2021-03-04"]),
    },
    NAMES,
)


@pytest.mark.parametrize("sparse", [False, True])
def test_a_cohort_survives_and_is_anndata(tmp_path, sparse):
    values = FRAME.to_numpy().T
    cohort = Cohort(
        name="a/b",
        assay="bulk",
        scale="log",
        expression=csr_matrix(values) if sparse else values,
        samples=SAMPLES[[]] if sparse else SAMPLES,
        genes=FRAME.index,
        labels=make_labels([] if sparse else NAMES, "NA", "label"),
        measurements={"copy_number": FRAME} | ({} if sparse else {"methylation": FRAME[:1]}),
        copy_number_kind="log-ratio",
        simulated=True,
        notes=[Note("expression", "read", 3, "samples")],
    )
    h5ad.write_cohort(cohort, tmp_path / "c.h5ad")
    restored = h5ad.read_cohort(tmp_path / "c.h5ad")
    for name, expected in vars(cohort).items():
        found = getattr(restored, name)
        assert type(found) is type(expected)
        if isinstance(expected, pd.DataFrame):
            pd.testing.assert_frame_equal(found, expected, check_exact=True)
        elif name == "measurements":
            assert found.keys() == expected.keys()
            for data_type, frame in expected.items():
                pd.testing.assert_frame_equal(found[data_type], frame, check_exact=True)
        elif name == "expression":
            np.testing.assert_equal(found.toarray() if sparse else found, values)
        else:
            assert np.all(found == expected)
    assert anndata.read_h5ad(tmp_path / "c.h5ad").shape == (3, 2)


@pytest.mark.parametrize("writer", ["pandas2", "pandas3"])
def test_samples_read_the_same_whichever_pandas_wrote_them(writer):
    samples = h5ad.read_cohort(Path(__file__).with_name("data") / f"{writer}.h5ad").samples
    samples = samples.astype({"seen": SAMPLES["seen"].dtype})  # the unit is the writer's
    pd.testing.assert_frame_equal(samples, SAMPLES, check_dtype=False)
    assert samples["ER/PR"].isna().tolist() == [False, True, False]


def test_a_frame_survives_and_other_files_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "f.h5ad"
    h5ad.write_frame(FRAME, path)
    pd.testing.assert_frame_equal(h5ad.read_frame(path), FRAME, check_exact=True)
    with pytest.raises(InputError, match="not a cohort"):
        h5ad.read_cohort(path)
    monkeypatch.setattr(h5ad, "FORMAT_VERSION", 2)
    with pytest.raises(InputError, match="format version 1"):
        h5ad.read_frame(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        h5ad.read_frame(path)
