"""Rows on disk against the same matrix in memory."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix, random_array, vstack

from pertinfer.data import disk_rows
from pertinfer.data.blocks import BlockedMatrix
from pertinfer.data.disk_rows import DiskRows, stack_rows, to_disk


@pytest.fixture
def matrix():
    """Some of its rows are empty."""
    return csr_matrix(random_array((200, 30), density=0.06, dtype=np.float32, rng=0))


@pytest.mark.parametrize("seed", range(5))
def test_any_rows_are_those_of_the_matrix(matrix, seed):
    rng, stored = np.random.default_rng(seed), to_disk([matrix[:70], matrix[70:70], matrix[70:]])
    kept = rng.random(200) < 0.7
    for rows in (slice(3, 150), slice(0), kept, rng.integers(200, size=90), np.array([], int)):
        np.testing.assert_array_equal(stored[rows].toarray(), matrix[rows].toarray())
    np.testing.assert_array_equal(stored.take(kept)[5:].toarray(), matrix[kept][5:].toarray())


def test_only_a_large_matrix_goes_to_disk(matrix, monkeypatch):
    parts = [matrix[:80], matrix[80:160], matrix[160:]]
    assert isinstance(stack_rows(parts), csr_matrix)
    monkeypatch.setattr(disk_rows, "MOST_ENTRIES_IN_MEMORY", 200)
    monkeypatch.setattr("pertinfer.data.blocks.VALUES_PER_BLOCK", 50)
    stored = stack_rows(parts)
    assert isinstance(stored, DiskRows)
    assert (vstack([part for _, part in BlockedMatrix(stored).blocks()]) != matrix).nnz == 0


def test_a_file_that_was_cut_short_is_an_error(matrix):
    stored = to_disk([matrix])
    stored.values.file.truncate(40)
    with pytest.raises(OSError, match="cut short"):
        stored[:]
