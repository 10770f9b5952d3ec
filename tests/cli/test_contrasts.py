"""Simulated tables of contrasts, in the layouts of the tools that write them."""

import json

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

from pertinfer import activity
from pertinfer.errors import InputError
from tests.cli.commands import pertinfer

GENES = pd.Index([f"G{number}" for number in range(200)], name="gene")
REGULONS = pd.DataFrame(
    {"source": np.repeat(["TP53", "MYC"], 20), "target": GENES[:40], "weight": 1}
)
WIDE = pd.DataFrame(np.random.default_rng(0).normal(0, 0.4, (200, 2)), GENES, ["KO", "OE"])
WIDE.iloc[:20] += [-1.5, 1.5]
ONE = WIDE[["OE"]]
LONG = WIDE.melt(ignore_index=False, var_name="contrast", value_name="logFC").reset_index()
TESTS = {"AveExpr": 7.0, "P.Value": 0.01, "adj.P.Val": 0.1}
SEURAT = LONG.set_axis(["gene", "cluster", "avg_log2FC"], axis=1).assign(
    **{"p_val": 0.1, "pct.1": 0.5, "pct.2": 0.4, "p_val_adj": 1}
)
SCANPY = LONG.iloc[:, [1, 0, 2]].set_axis(["group", "names", "logfoldchanges"], axis=1)
RATIOS = 2**WIDE
SIGNED_RATIOS = np.sign(WIDE) * 2 ** WIDE.abs()
PROBES = pd.concat([ONE, ONE[:30]]).rename(columns={"OE": "logFC"})


def named(frame, *names):
    return frame.set_axis(list(names), axis=1)


LAYOUTS = {
    "Seurat": (SEURAT.set_axis([*GENES, *(GENES + ".1")]), WIDE),
    "Seurat's numbers": (SEURAT.assign(cluster=np.repeat([0, 1], 200)), named(WIDE, "0", "1")),
    "scanpy": (SCANPY.assign(scores=1.0, pvals=0.1, pvals_adj=0.2), WIDE),
    "scanpy's scores": (named(SCANPY, "group", "names", "scores").assign(pvals=0.1), WIDE),
    "long": (LONG, WIDE),
    "sizes and directions": (
        named(ONE.abs(), "log2FC").assign(change=np.where(ONE["OE"] > 0, "up", "down")),
        named(ONE, "log2FC"),
    ),
    "long by index": (LONG.set_index(["contrast", "gene"]), WIDE),
    "comparison": (named(LONG, "symbol", "Comparison", "value"), WIDE),
    "two keys": (
        pd.concat([LONG.assign(cell_type="B"), LONG.assign(cell_type="T")]),
        named(pd.concat([WIDE, WIDE], axis=1), "KO / B", "OE / B", "KO / T", "OE / T"),
    ),
    "long with probes": (pd.concat([LONG, LONG[:30]]), WIDE),
    "limma's F": (named(WIDE, "B", "T").assign(F=9.0, **TESTS), named(WIDE, "B", "T")),
    "contrasts called T and F": (named(WIDE, "T", "F"), named(WIDE, "T", "F")),
    "a contrast called treatment": (named(ONE, "treatment"), named(ONE, "treatment")),
    "stat": (named(ONE, "stat"), named(ONE, "stat")),
    "t": (named(ONE, "t").assign(B=2.0, **TESTS), named(ONE, "t")),
    "logFC before t": (named(WIDE, "t", "logFC").assign(**TESTS), named(ONE, "logFC")),
    "ratios": (RATIOS, WIDE),
    "ratios beside logarithms": (named(WIDE, "FC", "log2FC"), named(ONE, "log2FC")),
    "signed ratios": (named(SIGNED_RATIOS, "KO FC", "OE FC"), named(WIDE, "KO FC", "OE FC")),
    "up and down": (
        PROBES.assign(group=np.where(PROBES["logFC"] > 0, "up", "down")),
        named(ONE, "logFC"),
    ),
}
REFUSED = {
    "'tissue'.*heading 'contrast'": LONG.rename(columns={"contrast": "tissue"}),
    "'hours'.*heading": named(LONG, "gene", "hours", "x").assign(hours=np.repeat([2, 8], 200)),
    "'donor'.*heading": pd.concat([LONG.assign(donor="a"), LONG.assign(donor="b")]),
    "nearly all genes": LONG.drop(columns="contrast"),
    "names no contrast for 'G3'": LONG.assign(contrast=LONG["contrast"].mask(LONG.index == 3)),
    "no column of fold changes": pd.DataFrame({"F": 3.0, **TESTS}, GENES),
    "Give a signed statistic": named(ONE.abs(), "stat"),
    "no value between -1 and 1.*log2FC": SIGNED_RATIOS,
    "no negative value.*log2FC": WIDE + 8,
}


def by_command(table, folder):
    table.to_csv(folder / "table.csv")
    REGULONS.to_csv(folder / "regulons.csv", index=False)
    files = {"expression": folder / "table.csv", "regulons": folder / "regulons.csv"}
    pertinfer("activity", **files, scale="fold-change", out=folder / "out")
    return activity.load(folder / "out").regulators


def in_python(table, folder=None):
    return activity.fit(table, regulons=REGULONS, scale="fold-change").regulators


@pytest.mark.parametrize("run", [by_command, in_python])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_the_activities_of_its_matrix(layout, run, tmp_path):
    table, matrix = LAYOUTS[layout]
    found = run(table, tmp_path)
    pd.testing.assert_frame_equal(found, in_python(matrix), atol=1e-3)
    assert found.loc["TP53"].iloc[-1] > 2


@pytest.mark.parametrize("run", [by_command, in_python])
@pytest.mark.parametrize("message", REFUSED)
def test_an_ambiguous_table_is_refused(message, run, tmp_path):
    with pytest.raises(InputError, match=message):
        run(REFUSED[message], tmp_path)


def test_the_values_may_stand_before_the_genes(tmp_path):
    found = by_command(named(ONE, "stat").reset_index().set_index("stat"), tmp_path)
    pd.testing.assert_frame_equal(found, in_python(named(ONE, "stat")), atol=1e-3)


def test_logarithms_that_were_taken_are_announced_and_recorded(tmp_path, caplog):
    by_command(RATIOS, tmp_path)
    assert "'KO' holds ratios" in caplog.text
    assert "of ratios in 'KO'" in json.dumps(json.loads((tmp_path / "out/run.json").read_text()))


def test_a_regulator_without_genes_in_one_cluster_has_no_value_there(tmp_path):
    found = by_command(SEURAT.drop(range(20, 40)), tmp_path)
    assert found.isna().to_numpy().tolist() == [[True, False], [False, False]]


def test_a_misspelled_contrast_is_named(tmp_path, caplog):
    by_command(LONG.assign(contrast=LONG["contrast"].mask(LONG.index == 3, "KO.")), tmp_path)
    assert "'KO.' have too few genes" in caplog.text


def test_an_unused_column_is_named_but_never_quoted(tmp_path, caplog):
    by_command(SEURAT.assign(remark="MARKED"), tmp_path)
    assert "'remark'" in caplog.text
    assert "MARKED" not in caplog.text
    assert not [path for path in tmp_path.glob("out/**/*.*") if b"MARKED" in path.read_bytes()]


def test_ratios_in_an_h5ad_are_logged_too(tmp_path):
    AnnData(RATIOS.T).write_h5ad(path := tmp_path / "ratios.h5ad")
    found, expected = (
        activity.fit(expression=given, regulons=REGULONS, scale="fold-change").regulators
        for given in (path, WIDE)
    )
    np.testing.assert_allclose(found, expected)
