"""SHIFT holds confounders fixed, and counts a patient once."""

import json

import numpy as np
import pandas as pd
import pytest

from pertinfer import paradigm
from pertinfer.paradigm.shifts import comparison, separation
from pertinfer.paradigm.shifts.comparison import cases_of, held_fixed
from pertinfer.preprocess.confounders import Confounders
from tests.paradigm.test_shifts import MUTANTS, REGULATORS, SAMPLES, TARGETS, run, states

FIRST = SAMPLES[:24] + SAMPLES[30:42]  # 24 of the 30 mutants, and 12 of the 80 wild types


def groups(column, first=FIRST):
    return pd.DataFrame({"sample": SAMPLES, column: np.where(np.isin(SAMPLES, first), "a", "b")})


def with_targets(samples, state, table=None):
    table = states() if table is None else table
    table.loc[TARGETS, samples] = state
    return table


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("batch", {"samples": groups("Batch")}),
        ("project", {"clinical": groups("project_id")}),
        ("site", {"clinical": groups("site"), "adjust_for": "site"}),
    ],
)
def test_a_mutation_that_is_commoner_in_one_group_gets_no_call(name, options, tmp_path):
    table = with_targets(FIRST, 1)
    assert run(table).shift.loc["F", "call"] == "gain"
    result = run(table, **options)
    assert result.shift.loc["F", "call"] == "none"
    assert result.shift.loc["F", "p_value"] > 0.05
    result.save(tmp_path)
    assert json.loads((tmp_path / "run.json").read_text())["held_fixed"] == [name]
    assert paradigm.load(tmp_path).held_fixed == [name]


def test_a_loss_is_found_though_its_batch_makes_it_look_like_a_gain():
    table = with_targets(FIRST, 1, with_targets(sorted(set(SAMPLES) - set(FIRST)), 0))
    table.loc[TARGETS[:3], MUTANTS] -= 1
    table.loc[REGULATORS, SAMPLES[:110]] = 0  # their noise would drown so small a loss
    assert run(table).shift.loc["F", "call"] == "gain"
    assert run(table, samples=groups("batch")).shift.loc["F", "call"] == "loss"


def test_the_scores_of_samples_lose_their_batch_and_keep_the_mutation():
    table = with_targets(FIRST, 1, with_targets(sorted(set(SAMPLES) - set(FIRST)), 0))
    table.loc[TARGETS[:3], MUTANTS] -= 1
    table.loc[REGULATORS, SAMPLES[:110]] = 0
    gaps = []
    for options in ({}, {"samples": groups("batch")}):
        scores = run(table, **options).scores.loc["F"]
        np.testing.assert_allclose(scores["shift"], scores["target_run"] - scores["regulator_run"])
        wild, mutant = (scores["shift"][scores["status"] == one] for one in ("wild type", "mutant"))
        by_batch = wild.groupby(wild.index.isin(FIRST)).mean()
        gaps.append((by_batch[True] - by_batch[False], mutant.mean() - wild.mean()))
    (batch, mutation), (batch_left, mutation_left) = gaps
    assert abs(batch_left) < batch / 3
    assert mutation_left < 0 < mutation


def test_draws_stop_only_once_they_cannot_give_significance(monkeypatch):
    def rows():
        return [run(states(targets=state), backgrounds=400) for state in (None, 1)]

    idle, gain = rows()
    for module in (comparison, separation):
        monkeypatch.setattr(module, "is_settled", lambda *_: False)
    all_idle, all_gain = rows()
    pd.testing.assert_frame_equal(gain.shift, all_gain.shift)
    assert len(idle.background) < len(all_idle.background) == 400
    columns = ["p_value", "background_p"]
    np.testing.assert_allclose(idle.shift[columns], all_idle.shift[columns], atol=0.15)


def test_a_wholly_confounded_gene_has_a_reason_and_no_call():
    row = run(states(targets=1), samples=groups("batch", MUTANTS)).shift.loc["F"]
    assert row["call"] == "none"
    assert np.isnan(row["p_value"])
    assert row["reason"] == "confounded: too few mutants have wild types that are alike in batch"


def test_a_mutation_that_follows_the_burden_gets_no_call_whichever_genes_are_scored():
    rng = np.random.default_rng(0)
    burden = np.where(np.isin(SAMPLES, FIRST), 100, 10) + rng.integers(10, size=len(SAMPLES))
    rows = [
        (name, f"G{n}") for name, size in zip(SAMPLES, burden, strict=True) for n in range(size)
    ]
    labels = pd.DataFrame(rows + [(name, "F") for name in MUTANTS], columns=["sample", "gene"])
    alone, among = (run(with_targets(FIRST, 1), labels=labels, genes=g) for g in (["F"], None))
    assert alone.held_fixed == ["mutation burden"]
    assert alone.shift.loc["F", "p_value"] == among.shift.loc["F", "p_value"] > 0.05


@pytest.mark.parametrize("is_declared", [False, True])
def test_a_patient_counts_once(is_declared):
    table = states()
    labels = pd.DataFrame({"sample": SAMPLES, "gene": ["F"] * 30 + ["none"] * 90})
    once = run(table, labels=labels)
    twice = pd.concat([table, table.add_suffix("b")], axis=1)
    labels = pd.concat([labels, labels.assign(sample=labels["sample"] + "b")])
    options = {"params": once.params.loc["F"].reset_index()}
    if is_declared:  # and nothing else shows it
        others = twice.index.str.startswith("X")
        twice.loc[others] = np.random.default_rng(1).integers(-1, 2, twice[others].shape)
        options["samples"] = pd.DataFrame(
            {"PATIENT": [f"p{n}" for n in SAMPLES] * 2}, twice.columns
        )
    result = run(twice, labels=labels, **options)
    assert result.repeated_samples == len(SAMPLES)
    columns = ["m_separation", "p_value", "mutants", "wild_types"]
    pd.testing.assert_frame_equal(result.shift[columns], once.shift[columns])


def test_p_values_are_calibrated_where_groups_differ_in_level_spread_and_frequency():
    rng, units, p_values = np.random.default_rng(0), np.arange(90), []
    for _ in range(300):
        group, number = units < 30, rng.normal(size=90)
        scores = np.where(group, 3, 0.5) * rng.normal(size=90) + 5 * group + number
        mutant = rng.random(90) < 1 / (1 + np.exp(2 - 2 * group - number))
        held = Confounders(["both"], np.column_stack([group, ~group, number]), units, units)
        cases = cases_of(np.where(mutant, "mutant", "wild type"), units)
        p_values.append(held_fixed(cases, held).p_value(scores, 99, rng))
    assert 0.02 < np.mean(np.array(p_values) <= 0.05) < 0.08
