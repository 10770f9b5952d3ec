"""`drivers` finds what was planted in a simulated cohort."""

import logging
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from pertinfer import drivers
from pertinfer.data.p_genes import PGene, with_p_genes
from pertinfer.drivers import suspects, variants
from pertinfer.drivers.roles import gene_roles, member_spectra, selected_calls
from pertinfer.drivers.survival import survival_of
from pertinfer.drivers.tumours import Tumours, likely_drivers
from pertinfer.drivers.verdicts import verdict
from pertinfer.errors import InputError
from pertinfer.io.frames import inputs_of
from pertinfer.preprocess.stages import Stages
from pertinfer.studies.simulate_tumours import DRIVERS
from tests.drivers.cases import IDLE, MIMIC, calls, planted


def tumours_of(**changes):
    return Tumours.of(Stages(inputs_of(**planted().given | changes), 1))


def test_each_driver_has_its_role_and_the_idle_gene_none():
    expected = {gene: "gain" if sign > 0 else "loss" for gene, sign in DRIVERS.items()}
    assert planted().result.genes["role"].to_dict() == expected | {IDLE: "none"}


def test_lines_that_disagree_are_a_conflict():
    tumours, gene = tumours_of(), "simGUARD"
    shift = pd.DataFrame(
        {"call": "gain", "m_separation": 5.0, "p_value": 1e-4, "q_value": 1e-4}, [gene]
    )
    status = {gene: tumours.genotypes(tumours.cohort).status(gene)}
    shifts = [SimpleNamespace(shift=shift, collection="made")]
    table = gene_roles(tumours, [PGene.parse(gene)], status, shifts, are_chosen=False)
    row = table.assign(trust="none", expression="not recognised").loc[gene]
    assert row["role"] == "conflict"
    assert "a loss by its spectrum, but a gain by SHIFT" in verdict(row)


def roles_with(genes, *added, **changes):
    mutations = pd.concat([planted().given["mutations"], *added], ignore_index=True)
    tumours = tumours_of(mutations=mutations, **changes)
    genotypes = tumours.genotypes(with_p_genes(tumours.cohort, genes))
    status = {gene: genotypes.status(gene) for gene in genes}
    return gene_roles(tumours, list(map(PGene.parse, genes)), status, [], are_chosen=False)


def test_stray_truncations_neither_turn_a_hotspots_role_nor_share_it():
    samples = planted().given["expression"].columns
    hot = calls("HOT", samples[:120], "p.R132H")
    stops = calls("HOT", samples[120:123], ["p.Q5*", "p.Q50*", "p.Q90*"], "Nonsense_Mutation")
    table = roles_with(["HOT", "HOT:p.R132H", "HOT:truncating"], hot, stops)
    assert table.at["HOT", "truncation_p_value"] < 0.1
    assert table["role"].tolist() == ["gain", "gain", "none"]


def test_copies_that_fall_independently_of_the_mutations_point_nowhere():
    copies = planted().given["copy_number"].copy()
    copies.loc["simGUARD"] = np.random.default_rng(0).normal(0, 0.1, copies.shape[1])
    copies.loc["simGUARD", copies.columns[::3]] += 2
    assert roles_with(["simGUARD"], copy_number=copies).at["simGUARD", "copy_number"] == "none"


def test_no_call_of_an_unselected_gene_is_said_to_act_by_its_dna():
    tumours = tumours_of()
    genes = tumours.spectra.genes.index.difference(list(DRIVERS))
    spectra = member_spectra(tumours, list(map(PGene.parse, genes)), are_chosen=False)
    own = tumours.spectra.calls.query("gene in @genes")
    assert (own["unexplained"] > 0.5).any()
    judged = variants.judge_calls(selected_calls(own, spectra), "none", None)
    assert set(judged["verdict"]) == {variants.CANNOT_TELL}


def test_a_members_own_role_decides_which_of_its_lesions_explain_a_suspect():
    rows = pd.DataFrame({"sample": ["a", "b"], "assayed": True})
    known = pd.DataFrame(
        {"gene": "BRAKE", "sample": ["a", "b"], "lesion": ["deleted", "amplified"]}
    )
    found = suspects.explained(rows, {"BRAKE": "loss", "TF": "gain"}, pd.DataFrame(), known)
    assert found["cause"].tolist() == ["BRAKE deleted", ""]


def test_the_likely_drivers_are_chosen_and_named(caplog):
    with caplog.at_level(logging.WARNING):
        assert set(likely_drivers(tumours_of())) == set(DRIVERS)
    assert "No genes were named" in caplog.text


def test_copied_calls_are_doubted_and_real_ones_are_not():
    calls = planted().result.variants.query("gene == 'simGUARD'")
    is_copy = calls["sample"].isin(planted().copies)
    assert (calls["verdict"][is_copy] == variants.PASSENGER).mean() >= 0.75
    assert (calls["verdict"][~is_copy] == variants.ACTS).mean() >= 0.9


def test_a_subclonal_hotspot_that_does_not_show_is_no_passenger():
    calls = planted().result.variants.set_index(["gene", "sample"])
    call = calls.loc["simRTK", planted().subclonal]
    assert call["expression_probability"] < 0.2
    assert call["verdict"] == variants.ACTS


def test_the_calls_of_an_idle_gene_cannot_be_told():
    calls = planted().result.variants.query("gene == @IDLE and `class` == 'missense'")
    assert set(calls["verdict"]) == {variants.CANNOT_TELL}
    assert calls["probability"].isna().all()


def test_mutants_that_are_booked_under_another_gene_are_found_and_explain_their_suspects():
    result = planted().result
    hits = result.phenocopies[["gene", "other_gene", "lesion"]].to_numpy().tolist()
    assert hits == [["simKIN", MIMIC, "mutated"]]
    found = result.suspects.query("gene == 'simKIN' and sample in @planted().mimics")
    assert len(found) > len(planted().mimics) / 2
    assert set(found["explanation"]) == {suspects.OTHER_LESION}
    assert set(found["cause"]) == {f"{MIMIC} mutated"}


def test_a_difference_in_survival_that_stage_explains_goes_once_stage_is_given():
    rng = np.random.default_rng(0)
    clinical = planted().given["clinical"]
    is_late = np.arange(len(clinical)) % 2 == 1
    is_mutant = is_late ^ (rng.random(len(is_late)) < 0.2)
    groups = {PGene.parse("A"): np.where(is_mutant, "mutant", "wild type")}
    days = np.ceil(rng.exponential(np.where(is_late, 200, 2000)))
    clinical = clinical.assign(**{"OS": 1, "OS.time": days})
    staged = clinical.assign(stage=np.where(is_late, "Stage IIIA", "Stage I"))
    plain, held = (
        survival_of(tumours_of(clinical=table), groups, None).table.iloc[0]
        for table in (clinical, staged)
    )
    assert plain["lower_95"] > 1.5
    assert held["lower_95"] < 1 < held["upper_95"]


def test_a_saved_result_is_read_whole(tmp_path):
    result = planted().result
    result.save(tmp_path / "out")
    again = drivers.load(tmp_path / "out")
    assert list(again.methods) == ["nempi"]
    pd.testing.assert_series_equal(again.genes["verdict"], result.genes["verdict"])
    np.testing.assert_allclose(again.variants["probability"], result.variants["probability"])


def test_without_mutations_it_says_what_to_give():
    with pytest.raises(InputError, match="Give a MAF"):
        drivers.fit(planted().given["expression"])
