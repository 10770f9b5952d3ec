"""The statistics of `drivers`, against slow and obvious twins."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import CensoredData, ecdf

from pertinfer.data.mutations import Panel
from pertinfer.drivers.lesions import Lesions
from pertinfer.drivers.phenocopies import Scan, chance_of_few
from pertinfer.drivers.spectrum import chance_of_few_codons, genome_wide_q_values, spectra_of
from pertinfer.stats.kaplan_meier import kaplan_meier


def test_the_chance_of_few_mutants_is_that_of_all_outcomes():
    rng = np.random.default_rng(0)
    carried, chances, seen = rng.random((5, 8)) < 0.6, rng.random(8), np.arange(5)
    outcomes = np.array(list(product([0, 1], repeat=8)))
    weights = np.where(outcomes, chances, 1 - chances).prod(axis=1)
    counts = outcomes @ carried.T
    expected = weights @ ((counts < seen) + (counts == seen) / 2)
    np.testing.assert_allclose(chance_of_few(carried, chances, seen), expected)


def test_the_chance_of_few_codons_is_that_of_drawn_calls():
    rng = np.random.default_rng(0)
    counts = rng.multinomial(12, rng.dirichlet(np.full(30, 0.5), 20_000))
    expected = ((counts > 0).sum(axis=1) <= 7).mean()
    assert chance_of_few_codons(12, 7, 30, 0.5) == pytest.approx(expected, abs=0.01)


def test_the_survival_curve_is_scipys():
    rng = np.random.default_rng(0)
    time, event = rng.integers(1, 15, 40).astype(float), rng.integers(2, size=40).astype(float)
    curve = kaplan_meier(time, event)
    expected = ecdf(CensoredData.right_censored(time, event == 0)).sf.evaluate(curve["time"])
    np.testing.assert_allclose(curve["survival"], expected)


def test_hypermutated_tumours_and_their_recurrent_frameshift_make_no_driver():
    rng = np.random.default_rng(0)
    samples = np.repeat(np.arange(100), np.where(np.arange(100) < 12, 600, 30))
    genes, codons = rng.integers(1500, size=len(samples)), rng.integers(1, 800, len(samples))
    truncates = rng.random(len(samples)) < np.where(samples < 12, 0.3, 0.1)
    rows = [
        (f"s{sample}", f"g{gene}", "frameshift" if stops else "missense", f"p.A{codon}T")
        for sample, gene, codon, stops in zip(samples, genes, codons, truncates, strict=True)
    ]
    rows += [(f"s{at}", "REPEAT", "frameshift", "p.K7fs") for at in range(12)]
    rows += [(f"s{at}", "LOST", "frameshift", f"p.K{at}fs") for at in range(20, 32)]
    calls = pd.DataFrame(rows, columns=["sample", "gene", "class", "protein_change"])
    patients = pd.Series(range(100), [f"s{at}" for at in range(100)])
    q_values = genome_wide_q_values(spectra_of(calls, patients).genes)
    assert q_values.index[q_values < 0.1].tolist() == ["LOST"]


def test_lesions_that_fall_at_random_get_no_more_small_p_values_than_chance():
    rng = np.random.default_rng(0)
    is_mutant = rng.random(300) < 0.3
    scores = rng.normal(size=300) + 2.5 * is_mutant
    carried = rng.random((40_000, 300)) < 0.05
    lesions = Lesions(pd.DataFrame({"family": ["mutated"] * len(carried)}), carried)
    scan = Scan(scores, is_mutant, np.ones((300, 1)), np.empty((300, 0)))
    p_values = scan.tests(lesions, np.ones(300, bool))["p_value"]
    assert 0 < (p_values < 0.001).mean() < 0.001


def spectra_beside_passengers(rows, listed=(0,)):
    """In 100 tumours. Each call is `listed` on transcripts that begin so many codons earlier."""
    rng = np.random.default_rng(0)
    drawn = rng.integers([100, 1500, 800], size=(4000, 3))
    rows = [*((at, f"g{gene}", "missense", "p.A{}T", codon) for at, gene, codon in drawn), *rows]
    calls = [
        (f"s{at}", gene, kind, form.format(codon + offset))
        for at, gene, kind, form, codon in rows
        for offset in listed
    ]
    calls = pd.DataFrame(calls, columns=["sample", "gene", "class", "protein_change"])
    return spectra_of(calls, pd.Series(range(100), [f"s{at}" for at in range(100)]))


@pytest.mark.parametrize(("repeats", "expected"), [(0, {"HOT", "INDEL"}), (200, {"HOT"})])
def test_a_recurrent_indel_counts_only_where_indels_seldom_recur(repeats, expected):
    rows = [(at, "HOT", "missense", "p.V{}E", 600) for at in range(7)]
    rows += [(at, "INDEL", "inframe", "p.Q{}del", 600) for at in range(7)]
    rows += [
        (at, f"r{gene}", "inframe", "p.Q{}del", 600)
        for gene in range(repeats)
        for at in (gene % 50, 50 + gene % 50)
    ]
    q_values = genome_wide_q_values(spectra_beside_passengers(rows).genes)
    assert set(q_values.index[q_values < 0.1]) == expected


def test_a_call_that_is_listed_on_every_transcript_counts_once():
    rows = [(at, "HOT", "missense", "p.E{}K", 545) for at in range(3)]
    once, thrice = (spectra_beside_passengers(rows, one) for one in ((90,), (0, 40, 90)))
    for spectra in (once, thrice):
        assert spectra.calls.query("gene == 'HOT'")["protein_change"].tolist() == ["p.E635K"] * 3
    alike = spectra_beside_passengers([*rows, (0, "HOT", "missense", "p.E{}K", 726)])
    assert (alike.calls["gene"] == "HOT").sum() == 4


def test_an_exome_beside_small_panels_is_not_taken_as_hypermutated():
    sizes = {f"s{at}": 3 if at < 20 else 60 for at in range(30)}
    rows = [(name, f"g{at}", "missense", "") for name, size in sizes.items() for at in range(size)]
    calls = pd.DataFrame(rows, columns=["sample", "gene", "class", "protein_change"])
    patients, panel = pd.Series(range(30), sizes), Panel(["g0", "g1", "g2"], list(sizes)[:20])
    assert spectra_of(calls, patients).calls["weight"].min() < 0.2
    assert spectra_of(calls, patients, [panel]).calls["weight"].min() == 1
