"""A simulated cohort in which a subtype could pass for a gene, from the fits to the report."""

import numpy as np
import pandas as pd
import pytest

from pertinfer import activity, nempi
from pertinfer.activity.associations import with_verdicts
from pertinfer.plots.results import figures_of
from pertinfer.report.findings import findings_of
from pertinfer.report.patients import patient_table
from pertinfer.report.summary import sentences_of
from pertinfer.report.tables import report_tables
from pertinfer.report.words import Standing

SIZE = 240
IDLE = [f"IDLE{number}" for number in range(12)]
GENES = [*IDLE, "REAL", "FOUNDER", "COMMON", "NOISE"]


@pytest.fixture(scope="module")
def given():
    """Three subtypes, purity and four further programmes each move all genes.

    REAL favours a subtype and moves the targets of R0. FOUNDER is in nearly all of a subtype.
    COMMON is in 85% of the tumours, and moves the targets of R1.
    """
    rng = np.random.default_rng(0)
    subtype, purity = rng.integers(3, size=SIZE), rng.random(SIZE)
    groups = [subtype == 0, subtype == 1, subtype == 2, purity < 1 / 3]
    chances = {gene: 0.4 * groups[number % 4] for number, gene in enumerate(IDLE)}
    chances |= {"REAL": 0.1 + 0.3 * groups[0], "FOUNDER": 0.95 * groups[1]}
    chances |= {"COMMON": 0.85, "NOISE": 0.3}
    names = pd.Index([f"S{number}" for number in range(SIZE)])
    labels = pd.DataFrame({gene: rng.random(SIZE) < one for gene, one in chances.items()}, names)
    hidden = np.vstack([*groups[:3], 2 * purity, rng.normal(0, 0.5, (4, SIZE))])
    values = rng.normal(8, 0.7, (400, SIZE)) + rng.normal(0, 0.5, (400, 8)) @ hidden
    values[:10] += 1.0 * labels["REAL"].to_numpy()
    values[10:20] += 1.0 * labels["COMMON"].to_numpy()
    expression = pd.DataFrame(values, columns=names).rename("G{}".format)
    return {"expression": expression, "labels": labels, "scale": "log", "genes": GENES}


@pytest.fixture(scope="module")
def fit(given):
    return nempi.cross_validate(**given)


@pytest.fixture(scope="module")
def activities(given):
    sources = [f"R{number // 10}" for number in range(400)]
    regulons = pd.DataFrame({"source": sources, "target": given["expression"].index, "weight": 1})
    return activity.fit(**given, regulons=regulons)


def test_idle_genes_are_trusted_but_not_specific_and_have_no_suspects(fit):
    idle = fit.accuracy.loc[IDLE]
    assert idle["trust"].isin(["good", "weak"]).sum() >= 10
    assert (idle["specific"] == "yes").sum() <= 1
    assert not idle["defines_subtype"].any()
    assert not fit.suspects["gene"].isin(idle.index[idle["specific"] != "yes"]).any()
    assert fit.accuracy.loc[["REAL", "NOISE"], "specific"].tolist() == ["yes", "no"]
    assert "specific beyond subtypes: 'COMMON'" in fit.describe()


def test_a_gene_that_defines_a_subtype_keeps_its_calls(fit):
    assert fit.accuracy.index[fit.accuracy["defines_subtype"]].tolist() == ["FOUNDER"]
    assert fit.accuracy.loc["FOUNDER", "specific"] == "untested"
    assert "FOUNDER" in set(fit.suspects["gene"])


def test_a_sample_that_looks_perturbed_is_never_contradicted(given):
    labels = given["labels"][["COMMON", "REAL"]].copy()
    labels.loc[labels.index[~labels["COMMON"]][:20], "COMMON"] = True
    found = nempi.cross_validate(**given | {"labels": labels, "genes": list(labels)})
    against = found.out_of_fold.loc["COMMON", labels["COMMON"]]
    odds, usual = against / (1 - against), labels["COMMON"].sum() / (~labels["COMMON"]).sum()
    assert ((against > 0.5) & (odds < usual / 5)).any()
    assert (found.contradicted["probability"] < 0.5).all()


def test_the_map_of_gamma_does_not_repeat_meaningless_labels(fit):
    table = figures_of(fit)["gamma"].table
    means = table.groupby(["gene", "labelled"])["probability"].mean()
    assert abs(means["NOISE", True] - means["NOISE", False]) < 0.05
    assert means["REAL", True] - means["REAL", False] > 0.4
    assert set(table["gene"].unique()[:3]) == {"REAL", "FOUNDER", "COMMON"}


def test_only_real_associations_are_specific(activities):
    table = with_verdicts(activities.associations).droplevel("kind")
    idle = table.loc[IDLE]
    assert (idle["q_value"] < 0.05).mean() > 0.3
    assert idle["significant"].mean() <= 0.02
    assert set(table.index[:2]) == {("REAL", "R0"), ("COMMON", "R1")}
    assert table["significant"].iloc[:2].all()


def test_the_report_believes_no_idle_gene(fit, activities):
    findings = findings_of({"nempi": fit, "activity": activities})
    tables = report_tables(findings, patient_table(findings))
    sentences = sentences_of(findings, tables)
    believed = " ".join(one.text for one in sentences if one.standing == Standing.BELIEVED)
    assert "REAL" in believed
    assert "defines a subtype" in believed
    assert sum(f">{gene}<" in believed or f"{gene} " in believed for gene in IDLE) <= 1
    calls = tables["calls"].query("gene == 'IDLE0'")["call"]
    assert set(calls) == {"no call: the gene may only mark a subtype"}
