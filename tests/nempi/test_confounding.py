"""Simulated cases in which something other than a gene could pass for its effect."""

import numpy as np
import pandas as pd
import pytest

from pertinfer import nempi
from pertinfer.errors import InputError
from pertinfer.preprocess.confounders import confounders_of
from pertinfer.stats.regression import (
    label_log_odds,
)

SIZE = 200
NAMES = pd.Index([f"S{number}" for number in range(SIZE)])
GROUP = np.arange(SIZE) % 2


def cohort(seed, cause, names=NAMES):
    """REAL moves 15 genes. NULL moves none, but follows `cause`, which moves 40."""
    rng = np.random.default_rng(seed)
    labels = pd.DataFrame(
        {"REAL": rng.random(SIZE) < 0.3, "NULL": rng.random(SIZE) < 0.1 + 0.7 * cause}, names
    )
    values = rng.normal(8, 1, (100, SIZE))
    values[:15] += np.outer(rng.choice([-1.2, 1.2], 15), labels["REAL"])
    values[15:55] += np.outer(rng.choice([-2, 2], 40), cause)
    return {
        "expression": pd.DataFrame(values, columns=names).rename("G{}".format),
        "labels": labels,
        "scale": "log",
    }


def assert_only_real_is_believed(result, held):
    assert result.held_fixed == [held]
    assert result.accuracy["trust"].to_dict() == {"NULL": "none", "REAL": "good"}
    assert result.accuracy["has_effects"].to_dict() == {"NULL": "no", "REAL": "yes"}
    assert result.accuracy.loc["NULL", "confounders_auc"] > 0.65
    assert "NULL" not in set(result.suspects["gene"])
    assert "NULL" not in set(result.theta)


def test_an_undeclared_cause_passes_for_signal():
    assert nempi.cross_validate(**cohort(0, GROUP)).accuracy.loc["NULL", "trust"] == "good"


def test_batch_is_held_fixed():
    samples = pd.DataFrame({"batch": GROUP}, NAMES)
    assert_only_real_is_believed(nempi.cross_validate(**cohort(0, GROUP), samples=samples), "batch")


def test_a_chosen_number_is_held_fixed():
    purity = np.linspace(0, 1, SIZE) ** 2
    samples = pd.DataFrame({"purity": purity}, NAMES)
    result = nempi.cross_validate(**cohort(1, purity), samples=samples, adjust_for=["purity"])
    assert_only_real_is_believed(result, "purity")


def test_tcga_projects_are_found_from_their_source_sites():
    names = pd.Index([f"TCGA-A{number % 8}-{number:04}-01" for number in range(SIZE)])
    assert_only_real_is_believed(nempi.cross_validate(**cohort(2, GROUP, names)), "project")
    assert nempi.fit(**cohort(2, np.arange(SIZE) // 8 % 2, names)).held_fixed == []


def test_the_burden_of_a_whole_maf_is_held_fixed():
    burden = np.linspace(0, 1, SIZE)
    case = cohort(3, burden)
    passengers = np.random.default_rng(0).random((SIZE, 300)) < 0.02 * 40 ** burden[:, None]
    case["labels"] = case["labels"].join(pd.DataFrame(passengers, NAMES).add_prefix("X"))
    result = nempi.cross_validate(**case, genes=["REAL", "NULL"])
    assert_only_real_is_believed(result, "mutation burden")


def test_a_label_that_is_the_batch_cannot_be_tested():
    case = cohort(0, GROUP)
    case["labels"]["NULL"] = GROUP == 1
    accuracy = nempi.cross_validate(**case, samples=pd.DataFrame({"batch": GROUP}, NAMES)).accuracy
    assert accuracy.loc["NULL", ["trust", "has_effects"]].tolist() == ["untested"] * 2


@pytest.mark.parametrize("known_by", ["expression", "patient", "barcode"])
def test_a_patients_samples_share_a_fold(known_by):
    case, rng = cohort(4, np.zeros(SIZE)), np.random.default_rng(0)
    case["labels"]["NULL"] = rng.random(SIZE) < 0.4
    noise = 0.1 if known_by == "expression" else 0.8
    first, second = (NAMES + suffix for suffix in "ab")
    if known_by == "barcode":
        first, second = ([f"TCGA-AA-{n:04}-{kind}" for n in range(SIZE)] for kind in ("01", "03"))
    elif known_by == "patient":
        case["samples"] = pd.DataFrame({"patient": [*NAMES, *NAMES]}, [*first, *second])
    copies = [case["expression"].set_axis(names, axis=1) for names in (first, second)]
    case["expression"] = pd.concat(copies, axis=1) + rng.normal(0, noise, (100, 2 * SIZE))
    case["labels"] = pd.concat([case["labels"].set_axis(names) for names in (first, second)])
    accuracy = nempi.cross_validate(**case).accuracy
    assert accuracy.loc["NULL", "auc"] < 0.6
    assert accuracy.loc["NULL", ["trust", "has_effects"]].tolist() == ["none", "no"]
    assert accuracy.loc["REAL", "trust"] != "none"


def test_the_order_of_the_samples_changes_nothing():
    case = cohort(5, GROUP)
    shuffled = case | {"expression": case["expression"].sample(frac=1, axis=1, random_state=0)}
    first, second = (nempi.cross_validate(**given) for given in (case, shuffled))
    assert second.gamma.columns.equals(shuffled["expression"].columns)
    for table in ("gamma", "out_of_fold", "edges"):
        expected = getattr(first, table)
        np.testing.assert_allclose(getattr(second, table)[expected.columns], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("column", "message"), [("age", "no column 'age'"), ("note", "nothing is left to compare")]
)
def test_a_column_that_cannot_be_held_fixed_is_refused(column, message):
    samples = pd.DataFrame({"note": NAMES}, NAMES)
    with pytest.raises(InputError, match=message):
        nempi.fit(**cohort(0, GROUP), samples=samples, adjust_for=[column])


def test_the_odds_from_groups_are_their_frequencies():
    label = cohort(0, GROUP)["labels"]["NULL"]
    table, rows = (
        pd.DataFrame({"batch": GROUP}, NAMES),
        pd.DataFrame({"sample": NAMES, "gene": "A"}),
    )
    held = confounders_of(
        pd.DataFrame([np.arange(SIZE)], columns=NAMES), rows, table, "bulk", ["A"]
    )
    chance = 1 / (1 + np.exp(-label_log_odds(held.design, label.to_numpy())))
    np.testing.assert_allclose(chance, label.groupby(GROUP).transform("mean"), atol=1e-3)


def test_the_sampler_does_not_relate_labels_that_share_a_batch():
    rng = np.random.default_rng(0)
    chances = {"A": 0.05 + 0.5 * GROUP, "B": 0.05 + 0.5 * GROUP, "TOP": 0.15, "LOW": 0.15}
    labels = pd.DataFrame({gene: rng.random(SIZE) < p for gene, p in chances.items()}, NAMES)
    states = [labels["A"], labels["B"], labels["TOP"], labels["TOP"] | labels["LOW"], GROUP, GROUP]
    values = rng.normal(2 * np.repeat(states, 10, axis=0) - 1, 1)
    case = pd.DataFrame(values, columns=NAMES).rename("G{}".format), labels
    plain = nempi.fit(*case, hidden=0)
    held = nempi.fit(*case, hidden=0, samples=pd.DataFrame({"batch": GROUP}, NAMES))
    assert plain.theta[40:].isin(["A", "B"]).any()
    assert not held.theta[40:].isin(["A", "B"]).any()
    assert plain.edges.loc["A", "B"] + plain.edges.loc["B", "A"] > 0.5
    assert held.phi.sum(axis=1).to_dict() == {"A": 1, "B": 1, "LOW": 1, "TOP": 2}
    assert held.gamma.equals(plain.gamma)


def test_burdens_are_compared_within_a_gene_panel():
    burden, rng = np.linspace(0, 1, SIZE), np.random.default_rng(0)
    passengers = rng.random((SIZE, 2000)) < 0.01 * 40 ** burden[:, None]
    passengers[GROUP == 1, 200:] = False
    samples, genes = np.nonzero(passengers)
    calls = pd.DataFrame({"sample": NAMES[samples], "gene": genes.astype(str)})

    def explained(table):
        design = confounders_of(cohort(0, burden)["expression"], calls, table, "bulk", []).design
        return 1 - np.var(burden - design @ np.linalg.lstsq(design, burden)[0]) / burden.var()

    assert explained(None) < 0.6
    assert explained(pd.DataFrame({"gene_panel": GROUP}, NAMES)) > 0.85
