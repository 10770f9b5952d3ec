"""Blocks, disk, pieces and shards, on a small screen with small limits."""

from functools import partial

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest

from pertinfer import screen
from pertinfer.data import disk_rows, scratch
from pertinfer.data.blocks import gene_rows
from pertinfer.data.disk_rows import DiskRows
from pertinfer.data.inputs import Inputs
from pertinfer.errors import InputError
from pertinfer.io.data_sets import read_data_set
from pertinfer.io.screens import reading
from pertinfer.preprocess.stages import Stages
from pertinfer.results.h5ad import read_cohort, read_frame, write_cohort, write_frame
from pertinfer.screen import plan
from pertinfer.settings import ScreenSettings
from pertinfer.steps import screen_shards as shards
from pertinfer.steps.screen import run_screen
from tests.screen import cases

TABLES = ("effects", "cells", "targets", "guides", "calibration", "control_strengths")
pytestmark = pytest.mark.filterwarnings("ignore:.*[Zz]arr")


@pytest.fixture(scope="module")
def data():
    changes = [cases.moving(0, 20), cases.moving(0, 30), cases.moving(40, 60), cases.moving(0, 0)]
    guides = {
        f"{target}_g{guide}": (change, 0.7)
        for target, change in zip("ABCD", changes, strict=True)
        for guide in (1, 2)
    }
    return cases.screen(guides, cells=40)


@pytest.fixture(scope="module")
def whole(data):
    return screen.fit(data)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(disk_rows, "MOST_ENTRIES_IN_MEMORY", 20_000)
    monkeypatch.setattr("pertinfer.data.blocks.VALUES_PER_BLOCK", 5000)


def assert_alike(found, expected, **tolerance):
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(found, name), getattr(expected, name), **tolerance)


def saved(data, folder, layout, ending):
    data, path = data.copy(), folder / f"screen.{ending}"
    data.X = {"csr": data.X, "csc": data.X.tocsc(), "dense": data.X.toarray()}[layout]
    with anndata.settings.override(allow_write_nullable_strings=True):
        data.write_zarr(path) if ending == "zarr" else data.write_h5ad(path, compression="gzip")
    return path


@pytest.mark.parametrize("ending", ["h5ad", "zarr"])
@pytest.mark.parametrize("layout", ["csr", "csc", "dense"])
@pytest.mark.usefixtures("small_blocks")
def test_a_store_is_read_in_blocks_and_stays_on_disk(data, tmp_path, layout, ending):
    cohort = read_data_set(Inputs(expression=saved(data, tmp_path, layout, ending)))
    write_cohort(cohort, tmp_path / "cohort.h5ad")
    for matrix in (cohort.expression, read_cohort(tmp_path / "cohort.h5ad").expression):
        assert isinstance(matrix, DiskRows)
        assert (matrix[:] != data.X).nnz == 0
    assert (anndata.read_h5ad(tmp_path / "cohort.h5ad").X != data.X).nnz == 0


@pytest.mark.usefixtures("small_blocks")
def test_a_backed_screen_gives_the_results_of_one_in_memory(data, whole, tmp_path):
    backed = anndata.read_h5ad(saved(data, tmp_path, "csr", "h5ad"), backed="r")
    assert_alike(screen.fit(backed), whole, rtol=1e-3, atol=1e-4)


def test_a_column_out_of_range_is_named_as_damage(data, tmp_path):
    path = saved(data, tmp_path, "csr", "h5ad")
    with h5py.File(path, "r+") as file:
        file["X/indices"][5] = 10**6
    with pytest.raises(InputError, match="damaged"):
        screen.fit(path)


@pytest.mark.parametrize("part", ["data", "indices"])
def test_a_missing_chunk_is_named_as_damage(data, tmp_path, part):
    path = saved(data, tmp_path, "csr", "zarr")
    max(file for file in (path / "X" / part).rglob("[0-9]*") if file.is_file()).unlink()
    with pytest.raises(InputError, match=f"files of its {part} are missing"):
        screen.fit(path)


def test_pieces_change_only_the_rounding_and_threads_nothing(data, whole, monkeypatch):
    monkeypatch.setattr(plan, "CELLS_PER_PIECE", 50)
    in_pieces = screen.fit(data)
    assert_alike(in_pieces, whole, rtol=1e-2, atol=1e-3)
    assert_alike(screen.fit(data, threads=3), in_pieces, check_exact=True)


@pytest.mark.parametrize("count", [3, 6])
def test_shards_give_the_result_of_one_job(data, tmp_path, monkeypatch, count):
    """There are four pieces, so that some of six shards are empty."""
    monkeypatch.setattr(plan, "CELLS_PER_PIECE", 50)
    monkeypatch.chdir(tmp_path)
    stages, settings = (
        Stages(Inputs(expression=saved(data, tmp_path, "csr", "h5ad"))),
        ScreenSettings(),
    )
    each = {shards.Shard(number + 1, count): f"{number}" for number in range(count)}
    shards.write_plan(stages, settings, "plan")
    for shard, name in each.items():
        shards.measure_shard(stages, "plan", shard, f"m{name}")
    shards.pool_shards("plan", [f"m{name}" for name in each.values()], "findings", "expected")
    for shard, name in each.items():
        shards.score_shard(stages, "plan", shard, "expected", name)
    join = partial(shards.join_shards, "plan", "findings", each.values())
    joined = run_screen(stages, settings, tmp_path / "out", analysis=join)
    assert_alike(joined, screen.fit(data), check_exact=True)
    assert np.array_equal(joined.targets["has_effects"], [True, True, True, False])


@pytest.mark.parametrize(
    ("module", "limit", "words"),
    [
        (reading, "MOST_CELLS", "cells"),
        (reading, "MOST_TARGETS", "targets"),
        (plan, "MOST_TESTS", "tests"),
    ],
)
def test_a_screen_past_a_limit_is_refused(data, monkeypatch, module, limit, words):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(InputError, match=f"{words}, (and the limit is 3|which is the limit)"):
        screen.fit(data)


def test_a_large_normalised_matrix_is_stored_and_read_in_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(scratch, "MOST_VALUES_IN_MEMORY", 100)
    monkeypatch.setattr("pertinfer.data.blocks.VALUES_PER_BLOCK", 30)
    frame = pd.DataFrame(np.random.default_rng(0).random((7, 50), np.float32), list("ABCDEFG"))
    write_frame(frame := frame.rename(columns=str), tmp_path / "frame.h5ad")
    np.testing.assert_array_equal(anndata.read_h5ad(tmp_path / "frame.h5ad").X.T, frame)
    found = gene_rows(read_frame(tmp_path / "frame.h5ad"), ["F", "absent", "B"])
    np.testing.assert_array_equal(found, frame.reindex(["F", "absent", "B"]))
