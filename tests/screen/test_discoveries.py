"""Whether what a screen reports is true, and whether it says no more than the data show."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

from benchmarks.dealt_screens import DESIGNS, deal, unperturbed, with_pairs
from benchmarks.discoveries import analysed, matrix
from pertinfer import nempi, screen
from pertinfer.screen import shrinkage
from pertinfer.screen.doubles import DEPARTURES
from pertinfer.studies.simulate_screen import DESCENDANTS, GUIDED, simulate_screen
from tests.screen import cases
from tests.screen.cases import GENES, moving

IDLE = moving(0, 0), 0


@pytest.mark.full
@pytest.mark.parametrize("design", DESIGNS)
def test_few_discoveries_in_real_cells_are_false(shared_data, design):
    pool, found = unperturbed(shared_data, "papalexi2021"), []
    for seed in range(2000, 2012 if design == "rare hits" else 2003):
        data, truth = deal(pool, DESIGNS[design], seed)
        found += list(truth.to_numpy()[matrix(analysed(data, seed), "q_value", truth) < 0.1] != 0)
    assert len(found) > 100
    assert np.mean(found) >= 0.88


@pytest.mark.full
@pytest.mark.parametrize(("droplets", "scale"), [(1, 1), (1 / 3, 1), (0, 0.5)])
def test_droplets_with_two_cells_are_told_from_doubles(shared_data, droplets, scale):
    result = screen.fit(with_pairs(unperturbed(shared_data, "papalexi2021"), droplets, scale, 2000))
    assert result.facts()["targets"] == 6
    assert len(result.doubles) == (0 if droplets == 1 else 15)
    assert result.doubles["verdict"].isin(DEPARTURES).sum() == (15 if scale < 1 else 0)


def test_one_stray_cell_changes_no_gene():
    data = cases.screen({"IDLE_g1": IDLE, "IDLE_g2": IDLE}, cells=100)
    counts = data.X.toarray()
    counts[:, 100:120], counts[0, 100:120] = counts[:, 100:120] > 12, 400
    data.X = csr_matrix(counts)
    row = screen.fit(data).targets.loc["IDLE"]
    assert (row["changed_genes"], row["has_effects"], row["share_responding"]) == (0, False, 0)


def test_noise_of_single_guides_is_no_effect():
    rng = np.random.default_rng(0)
    names = [*(f"T{n}_g1" for n in range(30)), *(f"NT_g{n}" for n in range(1, 9))]
    guides = {name: (rng.normal(0, 0.15, len(GENES)), 1) for name in names}
    guides["T0_g1"] = guides["T0_g1"][0] + moving(0, 20), 1
    targets = screen.fit(cases.screen(guides, cells=100)).targets
    assert targets.loc["T0", "has_effects"]
    assert targets["has_effects"].sum() <= 3
    assert (targets["p_value"] < 0.05).sum() <= 6


def test_a_cell_with_two_guides_of_one_target_makes_no_further_guide():
    data = cases.screen({"A_g1": (moving(0, 20), 1), "A_g2": (moving(0, 20), 1)})
    clean = screen.fit(data)
    rows = [0, *range(160, 172)]
    more = ["A_g2", *(f"NT_g{2 + row % 7}" for row in rows[1:])]
    data.obs.iloc[rows, data.obs.columns.get_loc("guide")] += "+" + np.array(more, object)
    mixed = screen.fit(data)
    assert set(mixed.guides["guide"]) == set(clean.guides["guide"])
    errors = mixed.effects["standard_error"] / clean.effects["standard_error"]
    assert errors.median() == pytest.approx(1, abs=0.05)


@pytest.fixture(scope="module")
def data():
    guides = {f"A_g{n}": (moving(0, 1, -2.7), 1) for n in (1, 2)}
    guides |= {f"LIKE{n}_g1": (moving(10, 40, -1 / n), 0.8) for n in (1, 2, 3)}
    guides |= {f"E14{n}_g1": IDLE for n in range(7)} | {"LONE_g1": (moving(60, 70, 1), 1)}
    return cases.screen(guides, cells=120)


@pytest.fixture(scope="module")
def result(data):
    return screen.fit(data, footprints=pd.DataFrame({"source": "own", "target": GENES[:8]}))


def test_a_knock_down_bounds_the_responding_share(result):
    row = result.targets.loc["A"]
    assert 0.8 < row["share_lower_95"] <= row["share_responding"] <= row["share_upper_95"]
    assert (
        result.targets.loc["LIKE1", "share_lower_95"]
        < 0.8
        < result.targets.loc["LIKE1", "share_upper_95"]
    )


def test_a_targets_own_transcript_is_no_effect_on_others(result):
    assert not result.targets.loc["A", "has_effects"]
    assert result.guides.query("gene == 'A'")["changed_genes"].tolist() == [0, 0]
    assert result.activities.query("gene == 'A'")["p_value"].item() > 0.01


def test_no_effect_is_said_only_where_one_would_have_shown(data, result):
    verdict = result.targets.loc["E140", "verdict"]
    assert verdict.startswith("No effect shows")
    assert "transcript shows no change" in verdict
    few = data[(data.obs["perturbation"] != "E140") | (np.arange(len(data)) % 24 == 0)].copy()
    verdict = screen.fit(few).targets.loc["E140", "verdict"]
    assert "5 cells cannot tell" in verdict
    assert "would have had to fall by" in verdict


def test_like_targets_share_a_programme_and_lend_each_other_their_genes(result):
    assert result.programme_targets["gene"].tolist() == ["LIKE1", "LIKE2", "LIKE3"]
    genes = result.programme_genes.set_index("e_gene")["log2_fold_change"]
    assert genes.reindex(GENES[10:40]).mean() == pytest.approx(-0.75, abs=0.15)
    weak = result.effects.query("gene == 'LIKE3'").set_index("e_gene")
    truth = np.log2(0.2 + 0.8 * 2 ** moving(10, 40, -1 / 3))
    raw, shrunk = (np.square(weak[name] - truth).sum() for name in weak.filter(like="fold_change"))
    assert shrunk < raw / 4
    assert (weak["false_sign_rate"][GENES[10:40]] < 0.05).mean() > 0.9


def test_programmes_are_the_modules_that_nested_targets_share():
    data = simulate_screen(GUIDED, seed=11)
    result = screen.fit(data)
    parents = data.var["parent"][result.programme_genes["e_gene"]].to_numpy()
    counts = pd.crosstab(result.programme_genes["programme"].to_numpy(), parents)
    assert sorted(counts.idxmax(axis=1)) == ["simKINASE", "simSOLO", "simTF1", "simTF2"]
    assert counts.max(axis=1).min() >= 27
    for number, parent in counts.idxmax(axis=1).items():
        own = result.programme_targets.query(f"programme == {number}")
        above = {target for target, below in DESCENDANTS.items() if parent in below}
        assert set(own["gene"]) - {"simSOLO+simTF1"} == above


def test_the_controls_go_through_the_whole_procedure(result):
    row = result.calibration.set_index("level").loc[0.1]
    assert row["discoveries"] == result.targets["changed_genes"].sum() > 60
    assert row["groups"] == 8
    assert row["control_discoveries"] <= 2


@pytest.mark.parametrize("method", ["posterior", "paper"])
def test_nempi_gives_the_screens_answers(data, result, method):
    fitted = nempi.fit(expression=data, method=method)
    says_yes = fitted.accuracy["has_effects"] == "yes"
    assert says_yes.to_dict() == result.targets["has_effects"].to_dict()
    if method == "posterior":
        cells = result.cells[result.cells["gene"].map(result.targets["share_responding"]) > 0]
        gamma = fitted.gamma.stack()[list(zip(cells["gene"], cells["sample"], strict=True))]
        np.testing.assert_allclose(gamma, cells["probability"], atol=1e-6)
        assert fitted.edges.loc["A"].sum() == fitted.edges["A"].sum() == 1


def test_the_controls_error_is_taken_out_and_an_effect_of_all_targets_is_kept():
    rng, errors = np.random.default_rng(0), np.full((40, 1000), 0.2, np.float32)
    common = rng.normal(0, 0.5**0.5, 1000)
    common[:2] = 2.4, -10  # the largest of so many errors, and a true fall
    z = (common + rng.normal(0, 0.5**0.5, errors.shape)).astype(np.float32)
    changes, _ = shrinkage.without_common_error(z, errors, np.full(1000, 0.02))
    assert changes.mean(axis=0)[:2] == pytest.approx([0, -2], abs=0.15)
