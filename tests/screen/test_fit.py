import numpy as np
import pandas as pd
import pytest

from pertinfer import screen
from pertinfer.errors import InputError
from tests.cli.commands import pertinfer
from tests.screen import cases
from tests.screen.cases import GENES, moving

GUIDES = {
    "A_g1": (moving(0, 20), 0.8),
    "A_g2": (moving(0, 20), 0.8),
    "A_g3": (moving(0, 20), 0.0),
    "LIKE_g1": (moving(1, 20, -1), 1.0),
    "LIKE_g2": (moving(1, 20, -1) + moving(120, 124, 2), 1.0),
    "UP_g1": (moving(40, 60, 1), 1.0),
    "UP_g2": (moving(40, 60, 1), 1.0),
    "IDLE_g1": (moving(0, 0), 0.0),
    "IDLE_g2": (moving(0, 0), 0.0),
    "NT_g1": (moving(90, 100), 1.0),
}
DATA = cases.screen(GUIDES)
FOOTPRINTS = pd.DataFrame(
    {"source": np.repeat(["up", "calm"], 10), "target": [*GENES[45:55], *GENES[70:80]]}
)


@pytest.fixture(scope="module")
def result():
    return screen.fit(DATA, footprints=FOOTPRINTS)


def test_effects_are_unbiased_and_their_tests_calibrated(result):
    effects = result.effects.set_index(["gene", "e_gene"])
    up, idle = effects.loc["UP"].loc[GENES[40:60]], effects.loc["IDLE"]
    assert up["log2_fold_change"].mean() == pytest.approx(1, abs=0.05)
    assert ((up["log2_fold_change"] - 1) / up["standard_error"]).std() == pytest.approx(1, abs=0.4)
    assert (up["q_value"] < 0.01).all()
    assert (idle["p_value"] < 0.05).mean() < 0.1
    assert result.facts()["control_p_values_below_0.05"] == pytest.approx(0.05, abs=0.02)


def test_escapers_are_told_from_responders(result):
    cells = result.cells.join(DATA.obs["responds"], on="sample").query("gene == 'A'")
    assert ((cells["probability"] > 0.5) == cells["responds"]).mean() > 0.95
    assert cells.query("responds")["strength"].mean() == pytest.approx(1, abs=0.15)
    assert result.targets.loc["A", "share_responding"] == pytest.approx(
        cells["responds"].mean(), abs=0.04
    )


def test_a_target_without_effects_gets_none(result):
    assert not result.cells.query("gene == 'IDLE'")["probability"].any()
    assert not result.targets.loc["IDLE", "has_effects"]


def test_knock_down_and_phenotypes(result):
    assert "its transcript falls" in result.targets.loc["A", "verdict"]
    groups = result.targets["group"]
    assert groups["A"] == groups["LIKE"] != groups["UP"] != groups["IDLE"] == ""


def test_guides_that_stand_out_are_flagged(result):
    flags = result.guides.query("flag != ''").set_index("guide")["flag"]
    assert flags.str.split().str[:3].str.join(" ").to_dict() == {
        "A_g3": "much weaker than",
        "LIKE_g2": "has effects that",
        "NT_g1": "has effects of",
    }
    of_the_control = result.effects[result.effects["e_gene"].isin(GENES[90:100])]
    assert abs(of_the_control["log2_fold_change"].mean()) < 0.05


def test_an_off_target_effect_of_one_guide_is_less_sure(result):
    errors = result.effects.query("gene == 'LIKE'").set_index("e_gene")["standard_error"]
    assert errors[GENES[120:124]].min() > 2 * errors[GENES[130:]].median()


def test_activities_follow_the_effects(result):
    assert result.activities.query("q_value < 1e-12 and activity > 15")[
        ["gene", "name"]
    ].to_numpy().tolist() == [["UP", "up"]]
    assert result.activities.query("gene == 'IDLE'")["p_value"].min() > 0.001


def test_neither_order_nor_threads_change_the_result(result):
    again = screen.fit(DATA[::-1].copy(), threads=2)
    np.testing.assert_allclose(again.effects["p_value"], result.effects["p_value"], atol=1e-3)
    first, second = (
        one.cells.set_index("sample")["probability"].sort_index() for one in (result, again)
    )
    np.testing.assert_allclose(first, second, atol=0.02)


def test_the_command_writes_what_python_returns(result, tmp_path):
    DATA.write_h5ad(tmp_path / "screen.h5ad")
    pertinfer("screen", expression=tmp_path / "screen.h5ad", out=tmp_path / "out")
    loaded = screen.load(tmp_path / "out")
    for name in ("effects", "cells", "targets"):
        pd.testing.assert_frame_equal(
            getattr(loaded, name),
            getattr(result, name),
            check_dtype=False,
            check_index_type=False,
            check_categorical=False,
        )


def test_doubles_are_held_against_the_sum_of_their_singles():
    first, second = moving(10, 30, -1), moving(20, 40, -0.8)
    changes = {
        "B_g1": first,
        "C_g1": second,
        "D_g1": first,
        "B_g1+C_g1": first + second,
        "B_g1+D_g1": first,
    }
    data = cases.screen({name: (change, 1) for name, change in changes.items()}, cells=150)
    del data.obs["guide"]
    doubles = screen.fit(data).doubles.set_index("gene")
    assert doubles["verdict"].to_dict() == {
        "B+C": "cannot be told from the sum",
        "B+D": "less than the sum",
    }
    assert doubles.loc["B+D", ["scale", "departure"]].tolist() == pytest.approx(
        [0.5, 0.5], abs=0.06
    )


def test_with_many_guides_a_cell_the_contrast_is_the_other_cells():
    rng = np.random.default_rng(0)
    carried = pd.DataFrame(rng.random((1500, 30)) < 0.1).add_prefix("T").rename("c{}".format)
    data = cases.counts(np.outer(carried["T0"], moving(10, 20, -1)), rng)
    result = screen.fit(data, carried, controls=["none"])
    assert result.contrast == "others"
    effects = (
        result.effects[result.effects["e_gene"].isin(GENES[10:20])]
        .groupby("gene", observed=True)["log2_fold_change"]
        .mean()
    )
    assert effects["T0"] == pytest.approx(-1, abs=0.06)
    assert effects.drop("T0").abs().max() < 0.15


def test_a_batch_that_holds_most_of_a_target_is_held_fixed():
    data = cases.screen({"IDLE_g1": (moving(0, 0), 0)}, cells=200)
    data = data[(data.obs["perturbation"] == "control") | (data.obs["batch"] == 1)].copy()
    assert screen.fit(data).targets.loc["IDLE", "changed_genes"] <= 3
    del data.obs["batch"]
    assert screen.fit(data).targets.loc["IDLE", "changed_genes"] > 20


def test_values_that_are_no_counts_are_refused():
    data = DATA.copy()
    data.X = data.X.multiply(0.37).log1p().tocsr()
    with pytest.raises(InputError, match="holds no counts"):
        screen.fit(data, scale="log")


SMALL = cases.screen({"A_g1": (moving(0, 35), 1), "A_g1+E1_g1": (moving(0, 35), 1)}, cells=40)


@pytest.mark.parametrize("contrast", ["controls", "others"])
def test_a_target_alone_in_its_batch_is_not_just_called_idle(contrast, caplog):
    data = SMALL.copy()
    data.obs.loc[data.obs["perturbation"] == "A+E1", "batch"] = 2
    verdicts = screen.fit(data, contrast=contrast).targets["verdict"]
    assert verdicts.str.contains("hides effects").tolist() == [contrast == "others", True]
    assert "too few other cells" in caplog.text


def test_a_strong_target_leaves_an_unrelated_pathway_alone():
    found = screen.fit(SMALL, footprints=pd.DataFrame({"source": "calm", "target": GENES[60:75]}))
    assert found.activities["activity"].abs().max() < 3
    assert "not measured" not in found.targets.loc["A+E1", "verdict"]


def test_what_is_missing_is_named(caplog):
    data = SMALL.copy()
    data.X = data.X.toarray().astype(float)
    data.X[0, 100] = np.nan
    data.obs.loc[data.obs["guide"].str.match("NT_g[3-8]"), "guide"] = np.nan
    data.obs.loc[data.obs_names[:3], ["guide", "perturbation"]] = "E2_g1", "E2"
    del data.obs["depth"]
    found = screen.fit(data)
    assert {"NT_g1", "random controls 1"} <= set(found.guides["guide"]) - {""}
    assert "missing counts are not tested: 'E100'" in caplog.text
    assert "depths are estimated" in caplog.text
    assert "targets with too few cells: 'E2'" in str(found.run.cohort.notes)


def test_a_panel_without_depths_is_not_scaled_by_its_totals():
    data = DATA.copy()
    del data.obs["depth"]
    effects = screen.fit(data).effects.query("gene == 'UP'").set_index("e_gene")
    assert abs(effects.loc[GENES[60:], "log2_fold_change"].mean()) < 0.1
