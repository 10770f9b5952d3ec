"""Pairs, conditions, states, depletion, quality and effects per guide, on simulated screens."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import kl_div, ndtr, ndtri

from benchmarks import designs
from benchmarks.dealt_designs import Enhancers
from benchmarks.dealt_screens import unperturbed
from pertinfer import plots, report, screen
from pertinfer.errors import InputError
from pertinfer.screen import plan
from pertinfer.screen.conditions import _two_by_two
from pertinfer.screen.pairs import detectable_changes
from pertinfer.screen.quality import MEASURES
from tests.cli.commands import pertinfer
from tests.screen import cases
from tests.screen.cases import GENES, moving

GUIDES = {
    f"{target}_g{number}": (changes, 1)
    for target, changes in {
        "enh1": moving(5, 6, -0.6),
        "enh2": moving(12, 13, 0.8),
        "idle": moving(0, 0),
    }.items()
    for number in (1, 2)
}
DATA = cases.screen(GUIDES)
PAIRS = pd.DataFrame(
    [(target, gene) for target in ("enh1", "enh2", "idle") for gene in GENES[3:15]],
    columns=["gene", "e_gene"],
)


def changed(rows):
    rows = rows[rows["q_value"] < 0.1]
    return set(zip(rows["gene"], rows["e_gene"], strict=True))


@pytest.mark.parametrize("contrast", ["controls", "others"])
@pytest.mark.parametrize("has_depths", [True, False])
def test_a_pair_has_the_effect_that_the_whole_table_gives_it(contrast, has_depths):
    data = AnnData(DATA.X, DATA.obs.drop(columns=[] if has_depths else "depth"), DATA.var)
    listed = screen.fit(data, pairs=PAIRS[::2], contrast=contrast).pairs
    whole = screen.fit(data, contrast=contrast).effects.astype({"gene": str, "e_gene": str})
    whole = PAIRS[::2].merge(whole)
    np.testing.assert_allclose(listed["log2_fold_change"], whole["log2_fold_change"], atol=1e-4)
    # Only on all genes is an error widened where guides disagree.
    assert np.isclose(listed["p_value"], whole["p_value"], rtol=1e-3).mean() > 0.85


@pytest.mark.parametrize(
    ("side", "found"), [("both", {"enh1", "enh2"}), ("down", {"enh1"}), ("up", {"enh2"})]
)
def test_the_verdicts_follow_the_pairs_on_the_chosen_side(side, found):
    result = screen.fit(DATA, pairs=PAIRS, side=side)
    strong = result.pairs[result.pairs["q_value"] < 0.01]
    assert set(strong["gene"]) == found
    assert changed(result.effects) == changed(result.pairs)
    assert set(result.targets.index[result.targets["has_effects"]]) == {
        g for g, _ in changed(result.pairs)
    }
    assert result.targets["verdict"]["enh1"].startswith("It lowers E5") == (side != "up")
    assert result.calibration["tests"].iloc[0] == 8 * 12


def test_every_listed_pair_has_a_row_and_says_why_it_is_not_tested():
    given = pd.DataFrame(
        {"target": ["ENH1", "enh1", "enh9", "enh1"], "gene": ["e5", "X", "E5", "E5"]}
    )
    rows = screen.fit(DATA, pairs=given).pairs
    assert rows["verdict"].tolist() == [
        "lowers it",
        "not tested: the gene is not measured",
        "not tested: no cell has the target",
    ]
    assert rows["lower_95"][0] < -0.6 < rows["upper_95"][0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pairs": PAIRS.set_axis(["a", "b"], axis=1)}, "Name that of the targets"),
        ({"pairs": PAIRS.set_axis(["e_gene", "gene"], axis=1)}, "No pair can be tested"),
        ({"pairs": PAIRS.replace("E5", "")}, "has no partner"),
        ({"side": "down"}, "Only pairs are tested on one side"),
        ({"side": "left", "pairs": PAIRS}, "Choose one of"),
        ({"positions": PAIRS}, "--gene-map"),
        ({"distance": 5}, "needs the targets' `positions`"),
        ({"condition": "drug"}, "no column 'drug'"),
        ({"condition": "depth"}, "0 conditions"),
        ({"state": "depth"}, "Name a column with 2 to 100"),
        ({"library": pd.DataFrame({"guide": ["x"], "count": [1]})}, "Use the same names"),
        ({"library": pd.DataFrame({"guide": ["enh1_g1"], "count": ["many"]})}, "'many'"),
    ],
)
def test_bad_designs_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        screen.fit(DATA, **options)


def test_pairs_follow_from_a_bed_file_and_the_genes_starts(tmp_path):
    (tmp_path / "t.bed").write_text("track name=x\nchr1\t10000\t10100\tenh1\nchr2\t5\t6\tidle\n")
    genes = pd.DataFrame(
        [
            ("E5", "1", 10_500, 90_000, "+"),
            ("E6", "1", 10_500, 90_000, "-"),
            ("E7", "1", 100, 9_300, "-"),
            ("E8", "3", 10_000, 10_100, "+"),
            ("unmeasured", "1", 10_000, 10_100, "+"),
        ],
        columns=["gene", "chrom", "chromStart", "chromEnd", "strand"],
    )
    found = screen.fit(DATA, positions=tmp_path / "t.bed", gene_map=genes, distance=1000).pairs
    assert found[["gene", "e_gene", "distance"]].values.tolist() == [
        ["enh1", "E5", 400],
        ["enh1", "E7", 700],
    ]


@pytest.mark.parametrize("side", ["both", "down", "up"])
def test_a_poisson_count_shows_its_detectable_change_four_times_in_five(side):
    mean, level = 150, 0.005
    size = detectable_changes(np.array([mean**-0.5]), np.array([level]), side)
    counts = np.random.default_rng(0).poisson(mean * 2 ** (size if side == "up" else -size), 9999)
    z = np.sqrt(2 * (counts * np.log(counts / mean) - counts + mean))
    assert (z > -ndtri(level / (1 + (side == "both")))).mean() == pytest.approx(0.8, abs=0.03)
    assert np.isnan(detectable_changes(np.array([1.0]), np.array([ndtr(-3)]), "down"))


def with_conditions(seed=0):
    """The drug silences some genes. OPP acts in opposite ways, ALIKE in one way, and ONE in one."""
    rng = np.random.default_rng(seed)
    targets = np.repeat(["OPP", "ALIKE", "ONE", "idle", *["control"] * 3], 240)
    drug = np.arange(len(targets)) % 2
    sizes = np.select(
        [targets == "OPP", targets == "ALIKE", targets == "ONE"], [1 - 2 * drug, 1.5, drug]
    )
    data = cases.counts(
        np.outer(sizes, moving(10, 20, -0.5)) + np.outer(drug, moving(18, 30, -6)), rng
    )
    data.obs = data.obs.assign(perturbation=targets, time=np.where(drug, "10h", "2h"))
    return data


TREATED = with_conditions()


def test_effects_that_differ_between_conditions_are_told_from_those_that_do_not():
    result = screen.fit(TREATED, condition="time")
    rows = result.interactions
    assert set(zip(rows["condition"], rows["reference"], strict=True)) == {("10h", "2h")}
    assert result.targets["differing_genes"].gt(0).to_dict() == {
        "ALIKE": False,
        "ONE": True,
        "OPP": True,
        "idle": False,
    }
    assert changed(rows) >= {("OPP", gene) for gene in GENES[10:18]}
    own = rows[(rows["gene"] == "OPP") & rows["e_gene"].isin(GENES[10:18])]
    assert own["difference"].mean() == pytest.approx(1, abs=0.15)
    within = result.condition_effects
    within = within[(within["gene"] == "ONE") & within["e_gene"].isin(GENES[10:18])]
    means = within.groupby("condition", observed=True)["log2_fold_change"].mean()
    assert means.to_dict() == pytest.approx({"2h": 0, "10h": -0.5}, abs=0.15)
    assert result.targets["has_effects"]["OPP"]
    assert "differ between conditions" in result.targets["verdict"]["OPP"]


def test_pairs_are_compared_between_conditions_too():
    pairs = pd.DataFrame({"gene": ["OPP", "OPP", "ALIKE"], "e_gene": ["E12", "E50", "E12"]})
    result = screen.fit(TREATED, condition="time", pairs=pairs, side="down")
    assert (len(result.interactions), len(result.condition_effects)) == (3, 6)
    assert changed(result.interactions) == {("OPP", "E12")}
    assert result.targets["has_effects"].all()
    assert result.pairs["verdict"][::2].tolist() == ["depends on the condition", "lowers it"]


def test_a_gene_that_few_controls_happen_to_lack_differs_for_no_target():
    rng = np.random.default_rng(0)
    targets = np.repeat([*"ABCDEFGH", "control"], [400] * 8 + [60])
    data = cases.counts(np.outer(np.ones(len(targets)), moving(0, 60, -5)), rng)
    data.obs = data.obs.assign(perturbation=targets, drug=np.arange(len(targets)) % 2)
    assert not changed(screen.fit(data, condition="drug").interactions)


def test_the_two_by_two_test_is_that_of_a_poisson_regression():
    rng = np.random.default_rng(0)
    counts, exposures = rng.poisson(4, (4, 20)) + 1.0, rng.uniform(1, 9, (4, 20))
    design = np.array([[1, 1, 0], [1, 0, 0], [1, 1, 1], [1, 0, 1]])
    for column, found in enumerate(_two_by_two(*zip(counts, exposures, strict=True))):

        def deviance(slopes, y=counts[:, column], exposure=exposures[:, column]):
            return 2 * kl_div(y, exposure * np.exp(design @ slopes)).sum()

        assert found**2 == pytest.approx(minimize(deviance, np.zeros(3)).fun, abs=1e-5)


def test_few_targets_without_controls_count_from_the_median_one():
    rng, targets = np.random.default_rng(0), np.repeat([*"ABCDE"], 200)
    data = cases.counts(np.outer(targets == "A", moving(10, 20, -2)), rng)
    data.obs["perturbation"] = targets
    found = screen.fit(data, controls=["none"]).targets
    assert found.index[found["has_effects"]].tolist() == ["A"]
    assert "only a difference from the few other targets" in found["verdict"]["A"]


def test_pairs_may_name_genes_by_the_ensembl_ids_of_the_file():
    ids = [f"ENSG{number:011}" for number in range(DATA.n_vars)]
    data = AnnData(DATA.X, DATA.obs, DATA.var.assign(gene_ids=ids))
    pairs = pd.DataFrame({"grna_target": ["enh1"], "response_id": f"{ids[5]}.2"})
    assert changed(screen.fit(data, pairs=pairs).pairs) == {("enh1", "E5")}


def with_states(seed=0):
    rng = np.random.default_rng(seed)
    targets = pd.Series(np.repeat(["SHIFT", "GENES", "CLONE", *["control"] * 4], 240))
    guides = (
        targets
        + "_g"
        + (np.arange(len(targets)) % np.where(targets == "control", 8, 3)).astype(str)
    )
    is_arrested = rng.random(len(targets)) < np.where(targets == "SHIFT", 0.6, 0.3)
    changes = np.outer(is_arrested, moving(50, 80)) + np.outer(targets == "GENES", moving(10, 20))
    data = cases.counts(changes, rng)
    phase = np.where(is_arrested, "arrested", "cycling")
    data.obs = data.obs.assign(perturbation=targets.values, guide=guides.values, phase=phase)
    return data


def test_a_shift_of_states_is_told_from_effects_within_them():
    data = with_states()
    assert screen.fit(data).targets["changed_genes"]["SHIFT"] > 15
    result = screen.fit(data, state="phase")
    assert result.targets.index[result.targets["shifts_states"]].tolist() == ["SHIFT"]
    assert result.targets.index[result.targets["has_effects"]].tolist() == ["GENES"]
    row = result.states.query("gene == 'SHIFT' and state == 'arrested'").iloc[0]
    assert [row["share"], row["expected_share"]] == pytest.approx([0.6, 0.3], abs=0.07)
    assert result.targets["verdict"]["SHIFT"].startswith("It shifts the mix of states")


def test_guides_that_differ_as_much_as_targets_do_make_no_shift():
    data, rng = with_states(), np.random.default_rng(1)
    shares = rng.beta(2, 3, 17)[pd.factorize(data.obs["guide"])[0]]
    data.obs["phase"] = rng.random(data.n_obs) < shares
    assert screen.fit(data, state="phase").states["q_value"].min() > 0.05
    del data.obs["guide"]  # without replicates, the same cells seem shifted
    assert screen.fit(data, state="phase").states["q_value"].min() < 0.05


LIBRARY = pd.DataFrame({"sgRNA": [*DATA.obs["guide"].unique(), "GONE_g1", "GONE_g2"]})
LIBRARY["plasmid"] = np.where(LIBRARY["sgRNA"].str.startswith("enh1"), 3000, 1000)


def test_depleted_targets_are_found_even_without_a_cell():
    total = pd.DataFrame({"sgRNA": ["Total"], "plasmid": LIBRARY["plasmid"].sum()})
    rows = screen.fit(DATA, library=pd.concat([LIBRARY, total])).abundance.set_index("gene")
    assert rows.index[rows["verdict"] == "depleted"].tolist() == ["GONE", "enh1"]
    assert rows.loc["enh1", ["cells", "expected_cells"]].tolist() == pytest.approx([160, 480])


def test_a_guide_that_the_library_spells_otherwise_is_not_taken_as_lost():
    with pytest.raises(InputError, match="lacks the cells' guides 'idle_g1'"):
        screen.fit(DATA, library=LIBRARY.replace("idle_g1", "idle-1"))


def broken():
    """Ten of enh1's cells lose most counts, and ten controls have many mitochondrial ones."""
    counts = DATA.X.toarray()
    counts[:10] = np.random.default_rng(0).binomial(counts[:10], 0.03)
    counts[-10:, -3:] *= 40
    names = [*GENES[:-3], "MT-CO1", "MT-ND1", "MT-CYB"]
    return AnnData(csr_matrix(counts), DATA.obs.drop(columns="depth"), pd.DataFrame(index=names))


def test_broken_cells_are_left_out_whatever_their_guides():
    result = screen.fit(data := broken())
    assert np.flatnonzero(result.quality["is_broken"]).tolist() == [*range(10), *range(1110, 1120)]
    assert result.targets["broken_cells"].to_dict() == {"enh1": 10, "enh2": 0, "idle": 0}
    assert result.targets["cells"]["enh1"] == 150
    data.obs[["guide", "perturbation"]] = data.obs[["guide", "perturbation"]].to_numpy()[::-1]
    pd.testing.assert_frame_equal(screen.fit(data).quality, result.quality)
    assert not screen.fit(data, keep_broken=True).quality["is_broken"].any()


@pytest.mark.full
def test_the_measures_of_quality_are_scanpys():
    import scanpy

    data = broken()
    found = screen.fit(data).quality
    data.var["mt"] = data.var_names.str.startswith("MT-")
    theirs = scanpy.pp.calculate_qc_metrics(data, qc_vars=["mt"], percent_top=None)[0]
    np.testing.assert_allclose(found[MEASURES], theirs[MEASURES], rtol=1e-6)


@pytest.mark.parametrize(("column", "usual"), [("percent.mt", 0.5), ("mito_fraction", 0.005)])
def test_given_mitochondrial_shares_become_percentages(column, usual):
    data = AnnData(DATA.X, DATA.obs.assign(**{column: usual}), DATA.var)
    assert screen.fit(data).quality["pct_counts_mt"].unique().tolist() == [0.5]


def test_each_guide_gets_its_effects_on_request():
    data = cases.screen({"A_g1": (moving(10, 20), 1), "A_g2": (moving(0, 0), 1)})
    assert screen.fit(data).guide_effects is None
    rows = screen.fit(data, per_guide=True).guide_effects
    assert rows["guide"][rows["q_value"] < 0.01].tolist() == ["A_g1"] * 10
    with pytest.raises(InputError, match="No named guide"):
        screen.fit(TREATED, per_guide=True)


def test_pieces_of_work_do_not_change_a_table(monkeypatch):
    whole = screen.fit(TREATED, condition="time")
    monkeypatch.setattr(plan, "CELLS_PER_PIECE", 200)
    cut = screen.fit(TREATED, condition="time", threads=2)
    for name in ("interactions", "condition_effects"):
        pd.testing.assert_frame_equal(getattr(cut, name), getattr(whole, name), atol=1e-4)


@pytest.mark.full
def test_the_command_saves_draws_and_reports_every_design(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = DATA.copy()
    data.obs = data.obs.assign(drug=np.arange(data.n_obs) % 2, phase=np.arange(data.n_obs) % 3)
    data.write_h5ad("screen.h5ad")
    PAIRS.to_csv("pairs.csv", index=False)
    LIBRARY.to_csv("library.csv", index=False)
    options = {
        "pairs": "pairs.csv",
        "library": "library.csv",
        "condition": "drug",
        "state": "phase",
    }
    pertinfer("screen", "--per-guide", expression="screen.h5ad", side="down", out="out", **options)
    loaded, fitted = screen.load("out"), screen.fit(data, side="down", per_guide=True, **options)
    for name in (
        "pairs",
        "interactions",
        "condition_effects",
        "guide_effects",
        "states",
        "quality",
    ):
        pd.testing.assert_frame_equal(
            getattr(loaded, name), getattr(fitted, name), check_dtype=False, check_categorical=False
        )
    plots.save_figures(loaded, "figures")
    report.write_report("out", "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(f'id="{name}"' in page for name in ("pairs", "differences", "states", "abundance"))
    assert "only for a fall" in page


@pytest.mark.full
def test_pairs_planted_in_real_cells_are_found_and_true(shared_data):
    pool, tables = unperturbed(shared_data, "gasperini2019"), []
    for seed in range(2000, 2004):
        case = Enhancers.dealt(pool, seed)
        tables.append(designs.tested_pairs(case, 0.75, seed).pairs.join(case.pairs["is_true"]))
    table = pd.concat(tables)
    assert (~table["is_true"][table["q_value"] < 0.1]).mean() < 0.15
    assert (table["q_value"][table["is_true"]] < 0.1).mean() > 0.6
