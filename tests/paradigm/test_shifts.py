from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from benchmarks.planted_shifts import score_planted
from pertinfer.data.genotypes import genotypes_of
from pertinfer.errors import InputError
from pertinfer.paradigm import fit, shift
from pertinfer.paradigm.evidence import Evidence
from pertinfer.paradigm.shifts.calls import make_calls
from pertinfer.paradigm.shifts.comparison import cases_of
from pertinfer.paradigm.shifts.neighbourhood import (
    MOST_PER_SIDE,
    UnscorableError,
    find_neighbourhood,
    merge_pathways,
)
from pertinfer.paradigm.shifts.runs import background_shifts, draw_backgrounds, prepare_runs
from pertinfer.studies.simulate_tumours import TumourDesign
from tests.paradigm.reference import pathway

REGULATORS, TARGETS = [f"R{n}" for n in range(4)], [f"T{n}" for n in range(6)]
OTHERS = [f"X{n}" for n in range(60)]
SAMPLES = [f"s{n:03}" for n in range(120)]
MUTANTS, UNSEQUENCED = SAMPLES[:30], SAMPLES[110:]
LABELS = pd.DataFrame({"sample": SAMPLES[:110], "gene": ["F"] * 30 + ["none"] * 80})
UPSTREAM = [f"{name} F -a>" for name in REGULATORS]
DOWNSTREAM = [f"F {name} -t>" for name in TARGETS]


def edges_around(lines, **types):
    network = merge_pathways([pathway(UPSTREAM + DOWNSTREAM + lines, **types)])
    found = find_neighbourhood(network, "F", dict.fromkeys(network.entities, 1.0))
    sides = (found.regulators, found.targets)
    return [{" ".join(e) for e in side.interactions} - {*UPSTREAM, *DOWNSTREAM} for side in sides]


def states(**in_mutants):
    genes = ["F", *REGULATORS, *TARGETS, *OTHERS]
    table = pd.DataFrame(
        np.random.default_rng(0).integers(-1, 2, (len(genes), 120)), genes, SAMPLES
    )
    groups = {"own": ["F"], "regulators": REGULATORS, "targets": TARGETS}
    for group, state in in_mutants.items():
        table.loc[groups.get(group, genes), MUTANTS] = state
    return table


def run(table, pathways=(), **options):
    defaults = {"labels": LABELS, "genes": ["F"], "backgrounds": 99, "permutations": 199}
    halves = [pathway(UPSTREAM, "up"), pathway(DOWNSTREAM, "down")]
    return shift(pathways or halves, table, discrete=True, **defaults | options)


def test_complexes_are_merged_into_the_focus_and_partners_activate():
    lines = ["F C component>", "P C component>", "C D component>", "D A -t|", "K D -a|"]
    lines += ["Q D component>", "Q F -a|", "N K -a>", "FAR N -a>"]
    regulators, targets = edges_around(lines, C="complex", D="complex")
    assert regulators == {"P F -a>", "K F -a|", "Q F -a|", "N K -a>"}
    assert targets == {"F A -t|"}


def test_targets_end_in_transcription_and_are_no_regulators():
    lines = ["F TF -a>", "TF A -t>", "TF B -a>", "A FAR -t>", "F LOOP -t>", "LOOP F -a|"]
    lines += ["F P -ap>", "P HIDDEN -t>", "F BOTH -t>", "F BOTH -t|"]
    assert edges_around(lines, P="abstract") == [set(), {"F TF -a>", "TF A -t>", "F LOOP -t>"}]


def test_the_most_variable_genes_are_chosen_and_too_few_are_a_reason():
    network = merge_pathways([pathway(UPSTREAM + [f"F {name} -t>" for name in OTHERS])])
    variance = {name: rank for rank, name in enumerate(REGULATORS + OTHERS)}
    chosen = find_neighbourhood(network, "F", variance).targets.proteins
    assert set(chosen) == {"F", *OTHERS[-MOST_PER_SIDE:]}
    del variance["R0"]
    with pytest.raises(UnscorableError, match="3 measured regulators"):
        find_neighbourhood(network, "F", variance)


def test_m_separation_is_welchs_t():
    scores, mutant = np.random.default_rng(1).normal(50, 1, (7, 40)), np.arange(40) < 9
    expected = ttest_ind(scores[:, mutant], scores[:, ~mutant], axis=1, equal_var=False)
    np.testing.assert_allclose(cases(mutant).separation(scores), expected.statistic)


def cases(mutant):
    return cases_of(np.where(mutant, "mutant", "wild type"), np.arange(len(mutant)))


def test_the_p_value_is_that_of_every_relabelling():
    rng = np.random.default_rng(2)
    scores, places = rng.normal(size=10) + (np.arange(10) < 4), np.arange(10)
    every = np.abs([cases(np.isin(places, c)).separation(scores) for c in combinations(places, 4)])
    drawn = cases(places < 4).p_value(scores, 20_000, rng)
    assert drawn == pytest.approx((every >= every[0]).mean(), abs=0.01)
    assert cases(places < 4).p_value(np.full(10, 0.1), 99, rng) == 1


def test_only_sequenced_samples_are_wild_type():
    rows = [("a", "F", 1, "mutation"), ("b", "G", 1, "mutation"), ("c", "none", 1, "mutation")]
    rows += [("d", "G", 1, "label"), ("e", "F", 0, "mutation")]
    labels = pd.DataFrame(rows, columns=["sample", "gene", "weight", "source"])
    status = genotypes_of(labels, pd.Index(list("abcdef"))).status("F")
    assert list(status) == ["mutant", *["wild type"] * 2, *["unknown"] * 3]


@pytest.mark.parametrize(("state", "call"), [(-1, "loss"), (1, "gain")])
def test_moved_targets_are_called_across_merged_pathways(state, call):
    result = run(states(targets=state))
    assert result.shift.loc["F", ["call", "mutants", "wild_types"]].tolist() == [call, 30, 80]
    scores = result.scores.loc["F"]
    assert (scores.loc[UNSEQUENCED, "status"] == "unknown").all()
    assert scores["z_score"].notna().all()
    assert state * scores.loc[MUTANTS, "z_score"].mean() > 1


def test_a_mutants_lower_mrna_alone_is_never_a_gain():
    plain, lowered = run(states()).shift.loc["F"], run(states(own=-1)).shift.loc["F"]
    assert lowered["by_own_expression"] < -5
    assert lowered["published_m_separation"] > plain["published_m_separation"]  # towards gain
    assert lowered["call"] == "none"
    own = ["by_own_expression", "published_m_separation"]
    pd.testing.assert_series_equal(lowered.drop(own), plain.drop(own))


def test_a_change_of_the_whole_transcriptome_fails_the_background():
    # Mutants that were all alike would count as one patient.
    is_moved = np.random.default_rng(1).random(states().shape) < 0.6
    row = run(states().mask(is_moved, states(everything=-1))).shift.loc["F"]
    assert row["q_value"] < 0.05 < row["background_p"]
    assert row["call"] == "none"


@pytest.mark.parametrize(
    "veto",
    [
        {"q_value": 0.06},
        {"background_p": 0.06},
        {"background_z": -3},
        {"by_targets": -1},
        {"by_regulators": -3},
    ],
)
def test_every_condition_of_a_call_is_needed(veto):
    gain = {"m_separation": 4, "background_z": 3, "by_targets": 2, "by_regulators": 1}
    gain |= {"measured": 0.5, "q_value": 0.01, "background_p": 0.01}
    calls = make_calls(pd.DataFrame([gain, gain | veto]))
    assert list(calls["call"]) == ["gain", "none"]
    assert list(calls["reason"] != "") == [False, True]


@pytest.mark.parametrize(("unmeasured", "call"), [(6, "loss"), (7, "none")])
def test_a_neighbourhood_that_is_under_half_measured_gives_no_call(unmeasured, call):
    lines = UPSTREAM + DOWNSTREAM + [f"F U{n} -t>" for n in range(unmeasured)]
    row = run(states(targets=-1), [pathway(lines)]).shift.loc["F"]
    assert row["measured"] == 6 / (6 + unmeasured)
    assert row["call"] == call
    assert ("under half" in row["reason"]) == (call == "none")


def test_a_gene_and_its_inhibitor_do_not_cancel_in_a_group():
    lines = UPSTREAM + DOWNSTREAM + [f"A {name} -t|" for name in TARGETS] + ["X0 A -a>"]
    labels = LABELS.assign(gene=["A"] * 15 + list(LABELS["gene"][15:]))
    result = run(states(targets=1), [pathway(lines)], labels=labels, genes=["A|F"])
    assert result.shift.loc["A|F", ["call", "reversed_members"]].tolist() == ["gain", "A"]
    assert result.neighbourhoods.set_index("source").loc["X0", "symbol"] == "-a|"


def test_each_run_is_paradigm_on_one_side_without_the_focus_genes_data():
    result = run(states())
    params = result.params.loc["F"].reset_index()
    for column, lines in (("regulator_run", UPSTREAM), ("target_run", DOWNSTREAM)):
        alone = fit([pathway(lines)], states().drop("F"), discrete=True, params=params, nulls=0)
        np.testing.assert_allclose(result.scores[column], alone.ipa.loc["test", "F"], atol=1e-5)


def test_a_background_model_is_the_cohort_with_other_genes_data():
    table = states()
    cohort = Evidence(["expression"], list(table.index), SAMPLES, table.to_numpy(np.int8)[None])
    network = merge_pathways([pathway(UPSTREAM + DOWNSTREAM)])
    runs = prepare_runs(
        find_neighbourhood(network, "F", dict.fromkeys(table.index, 1)), cohort, None
    )
    stand_ins = draw_backgrounds(runs, cohort, OTHERS, 20, np.random.default_rng(0))
    assert all(len(set(table.index[rows]) & set(OTHERS)) == len(rows) for rows in stand_ins)
    table.loc[runs.evidence.genes] = table.to_numpy()[stand_ins[-1]]
    expected = run(table, params=run(states()).params.loc["F"].reset_index()).scores["shift"]
    np.testing.assert_allclose(background_shifts(runs, cohort, stand_ins, 2)[-1], expected)


def test_labels_change_no_score():
    table = states(targets=-1)
    relabelled = run(table, labels=LABELS.assign(sample=SAMPLES[:9:-1]))
    pd.testing.assert_frame_equal(relabelled.activities, run(table).activities)


def test_threads_and_other_genes_change_nothing_and_unscored_genes_have_reasons():
    more = pd.DataFrame({"sample": SAMPLES[:8] * 2, "gene": ["R0"] * 8 + ["X0"] * 8})
    labels = pd.concat([LABELS, more])
    result = run(states(), labels=labels, genes=["X0", "R0", "T0", "F", "F"], threads=2)
    alone = run(states())
    pd.testing.assert_frame_equal(result.background, alone.background)
    assert result.shift.loc["F", "q_value"] == alone.shift.loc["F", "p_value"]
    assert result.shift["reason"].to_dict() == {
        "F": "its shift is not significant (q is 0.05 or more)",
        "X0": "not a protein of the network",
        "R0": "0 measured regulators within two steps; 4 are needed",
        "T0": "0 mutants; 5 are needed",
    }
    assert set(run(states(), labels=labels, genes=None).shift.index) == {"F", "R0", "X0"}


def test_missing_wild_types_or_outsiders_are_reasons():
    assert "0 sequenced wild types" in run(states(), labels=LABELS[:30]).shift.loc["F", "reason"]
    assert "outside the neighbourhood" in run(states().drop(OTHERS)).shift.loc["F", "reason"]


@pytest.mark.parametrize("options", [{"labels": None}, {"genes": []}, {"backgrounds": 3}])
def test_what_cannot_give_a_result_is_refused(options):
    with pytest.raises(InputError):
        run(states(), **options)


def test_a_planted_loss_and_gain_are_found_and_a_passenger_is_not(simulated_pathways):
    drivers = {"simGUARD": -1, "simKIN": 1}
    table = score_planted(simulated_pathways, drivers, ["simRTK"], TumourDesign(), seed=0)
    assert table["call"].to_dict() == {"simGUARD": "loss", "simKIN": "gain", "simRTK": "none"}
    assert table.loc["simGUARD", "log2_change"] == pytest.approx(1, abs=0.15)
