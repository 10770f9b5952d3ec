"""PARADIGM-SHIFT: power on planted lesions, and calibration on real tumours.

Run from the repository, with any of these parts:
    python -m benchmarks.shift power calibration tissues confounded batches drivers
The method was developed on seeds below 100.
"""

import logging
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.inputs import BRCA, DATA, GBM_MUTATED, GLOBAL_V1, LUSC_COUNTS, SYMBOLS
from benchmarks.planted_shifts import scorable_genes, score_planted
from benchmarks.robustness import sequenced
from pertinfer.bundled import workflow_folder
from pertinfer.data.cohort import Cohort
from pertinfer.data.genotypes import genotypes_of
from pertinfer.data.inputs import Inputs
from pertinfer.data.labels import make_labels
from pertinfer.data.pathway import Pathway
from pertinfer.io.data_sets import read_data_set
from pertinfer.io.pathways import read_pathways
from pertinfer.paradigm.evidence import Evidence, discretise
from pertinfer.paradigm.reading import Collection
from pertinfer.paradigm.shifts.analysis import ShiftTables, score_genes
from pertinfer.paradigm.shifts.fitting import by_regulons
from pertinfer.paradigm.shifts.neighbourhood import find_neighbourhood, merge_pathways
from pertinfer.paradigm.shifts.published import PublishedShifts, expression_variance
from pertinfer.paradigm.significance import LEVEL
from pertinfer.preprocess.confounders import Confounders, shared_confounders
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import LEAST_DRAWS, EvidenceSettings, ShiftSettings
from pertinfer.studies.simulate_tumours import DRIVERS, TumourDesign, simulate_tumours

FIRST_SEED = 1000
STATED_SIZE = 0.5  # the median target's log2 change
SHUFFLES = 200
NULL_LABELS, BATCHED_COHORTS = 100, 12
LEAST_MUTANTS, DRIVER_SHUFFLES = 8, 10
POOLED = ("kirc", "thca", "brca")
# Per network: its file, and the cohorts, drivers per cohort and passengers per cohort.
NETWORKS = {
    "simulated pathways": (workflow_folder() / "resources/simulated_pathways", 24, 3, 1),
    "shift_example": (DATA / "pathways/superpathway/shift_example_pathway.tab", 25, 4, 2),
}


def analyse_shifts(
    pathways: Sequence[Pathway],
    evidence: Evidence,
    labels: pd.DataFrame,
    settings: ShiftSettings,
    threads: int = 1,
    confounders: Confounders | None = None,
) -> ShiftTables:
    """The published method, on evidence that is at hand."""
    method = PublishedShifts(pathways, evidence, settings.params, threads)
    return score_genes(method, labels, settings, confounders)


def power() -> None:
    for name, (path, cohorts, planted, idle) in NETWORKS.items():
        pathways = read_pathways(path)
        scorable, tables = scorable_genes(pathways), []
        for seed in range(FIRST_SEED, FIRST_SEED + cohorts):
            rng = np.random.default_rng(seed)
            genes = rng.choice(scorable, planted + idle, replace=False).tolist()
            drivers = dict(zip(genes[idle:], rng.choice([-1, 1], planted).tolist(), strict=True))
            tables.append(score_planted(pathways, drivers, genes[:idle], TumourDesign(), seed))
        print(f"{name}, {cohorts} cohorts:\n{_calls_by_size(pd.concat(tables))}", flush=True)


def _calls_by_size(table: pd.DataFrame) -> pd.DataFrame:
    size = pd.cut(table["log2_change"], [0, STATED_SIZE / 2, STATED_SIZE, np.inf], right=False)
    group = size.astype(str).where(table["truth"] != "passenger", "passenger")
    right = table["call"] == table["truth"]
    counts = {"genes": 1, "right": right, "wrong": ~right & (table["call"] != "none")}
    return pd.DataFrame(counts).groupby(group.to_numpy()).sum()


def calibration() -> None:
    """The whole analysis, once per shuffle of the sequenced tumours' names."""
    cohort = read_data_set(Inputs(**GBM_MUTATED), "GBM")
    evidence = discretise(cohort)
    pathways = read_pathways(GLOBAL_V1, SYMBOLS)
    labels = cohort.labels[cohort.labels["sample"].isin(evidence.samples)]
    sequenced, tables = labels["sample"].unique(), []
    for seed in range(FIRST_SEED, FIRST_SEED + SHUFFLES):
        renamed = pd.Series(np.random.default_rng(seed).permutation(sequenced), sequenced)
        shuffled = labels.assign(sample=labels["sample"].map(renamed))
        # The background has no part in the p-value.
        settings = ShiftSettings(["TP53"], backgrounds=LEAST_DRAWS, permutations=999, seed=seed)
        tables.append(analyse_shifts(pathways, evidence, shuffled, settings).shift)
    below = (pd.concat(tables)["p_value"] < LEVEL).mean()
    print(f"Share of {SHUFFLES} shuffles of TP53 with p < {LEVEL}: {below:.1%}", flush=True)


def pooled(*projects: str) -> Cohort:
    """The sequenced tumours on their shared genes, with no column that tells the projects apart."""
    folders = [DATA / "tcga" / project for project in projects]
    parts = [pd.read_table(path / "expr_rsem_log2_pairs.tsv.gz", index_col=0) for path in folders]
    calls = [folder / "mutations_mc3.maf.tsv.gz" for folder in folders]
    expression = pd.concat(parts, axis=1, join="inner")
    return sequenced(read_data_set(Inputs(expression, "log", mutations=calls, symbols=SYMBOLS)))


def tissues() -> None:
    """Real mutations in pooled tissues."""
    pathways = read_pathways(GLOBAL_V1, SYMBOLS)
    for projects in (("kirc", "thca"), POOLED):
        cohort = pooled(*projects)
        evidence, settings = discretise(cohort), ShiftSettings(seed=FIRST_SEED)
        held = shared_confounders(cohort, evidence.centred_expression(cohort))
        for confounders in (None, held):
            found = analyse_shifts(pathways, evidence, cohort.labels, settings, 1, confounders)
            table = found.shift[
                found.shift["p_value"].notna() | found.shift["reason"].str.match("confounded")
            ]
            shown = table[["m_separation", "q_value", "background_p", "call", "mutants", "reason"]]
            print(f"{projects}, holding {found.held_fixed}:\n{shown.to_string()}", flush=True)


def _with_batches(cohort: Cohort, rng: np.random.Generator, batch: np.ndarray) -> Cohort:
    """A simulated effect of each batch on every gene's counts."""
    factors = np.exp(rng.normal(0, 0.3, (batch.max() + 1, len(cohort.genes))))
    counts = np.round(cohort.expression * factors[batch])
    return replace(cohort, expression=counts, samples=cohort.samples.assign(batch=batch))


def _null_cases() -> Iterator[tuple[str, Cohort, np.ndarray]]:
    """Real tumours, and each one's chance of a label. Any further samples are copies of those."""
    rng = np.random.default_rng(FIRST_SEED)
    tumours = pooled(*POOLED)
    thyroid = pd.read_table(DATA / "tcga/thca/clinical.tsv.gz")["patient"]
    in_thyroid = tumours.samples.index.str[:12].str.replace(".", "-").isin(thyroid)
    yield "tissue", tumours, np.where(in_thyroid, 0.7, 0.1)

    files = {key: path for key, path in GBM_MUTATED.items() if key != "copy_number"}
    gbm = sequenced(read_data_set(Inputs(**files)))
    batch = rng.integers(3, size=len(gbm.samples))
    yield "batch", _with_batches(gbm, rng, batch), np.array([0.7, 0.2, 0.05])[batch]

    files = {"expression": "expr_rsem_log2_tumours.tsv.gz", "mutations": "mutations_mc3.maf.tsv.gz"}
    files = {key: DATA / "tcga/brca" / name for key, name in files.items()}
    brca = sequenced(read_data_set(Inputs(**files, scale="log", symbols=SYMBOLS)))
    others = brca.labels[brca.labels["gene"] != "TP53"]
    burden = others["sample"].value_counts().reindex(brca.samples.index, fill_value=0)
    yield "burden", brca, 1 - np.exp(-burden.to_numpy() / 150)

    first, second = (gbm.renamed([f"{c}{n}" for n in range(len(gbm.samples))]) for c in "ab")
    twice = replace(
        gbm,
        expression=np.vstack([gbm.expression, rng.poisson(gbm.expression)]),
        samples=pd.concat([first.samples, second.samples]),
        labels=pd.concat([first.labels, second.labels], ignore_index=True),
    )
    yield "patient", twice, np.full(len(gbm.samples), 0.3)


def confounded() -> None:
    """Simulated labels without any effect, in place of TP53's."""
    pathways = read_pathways(GLOBAL_V1, SYMBOLS)
    for name, cohort, chance in _null_cases():
        evidence, samples = discretise(cohort), cohort.samples.index
        held = shared_confounders(cohort, evidence.centred_expression(cohort))
        # No label has a say in the neighbourhood or the tables, so they are found once.
        first = ShiftSettings(["TP53"], LEAST_DRAWS, LEAST_DRAWS, min_mutants=2)
        params = analyse_shifts(pathways, evidence, cohort.labels, first).params.reset_index()
        near = _around("TP53", pathways, evidence)
        others, rows = cohort.labels[cohort.labels["gene"] != "TP53"], []
        for seed in range(FIRST_SEED, FIRST_SEED + NULL_LABELS):
            drawn = np.random.default_rng(seed).random(len(chance)) < chance
            own = make_labels(samples[np.resize(drawn, len(samples))], "TP53", "mutation")
            labels = pd.concat([others, own], ignore_index=True)
            settings = ShiftSettings(["TP53"], 39, 999, params=params, seed=seed)
            for way, confounders in (("nothing", None), ("confounders", held)):
                found = analyse_shifts(near, evidence, labels, settings, 1, confounders)
                rows.append(found.shift.assign(held=way))
        table = pd.concat(rows)
        counts = {
            "scored": table["p_value"].notna(),
            **{f"p < {level}": table["p_value"] < level for level in (0.01, LEVEL, 0.5)},
            "called": table["call"] != "none",
        }
        print(
            f"Tied to {name}:\n{table.assign(**counts).groupby('held')[[*counts]].sum()}",
            flush=True,
        )


def _around(gene: str, pathways: list[Pathway], evidence: Evidence) -> list[Pathway]:
    """The gene's two graphs, which are quicker to merge than the whole network."""
    found = find_neighbourhood(merge_pathways(pathways), gene, expression_variance(evidence))
    return [found.regulators, found.targets]


def batches() -> None:
    """Planted lesions in simulated cohorts whose mutants crowd in one batch."""
    pathways, tables = read_pathways(NETWORKS["simulated pathways"][0]), []
    for seed in range(FIRST_SEED, FIRST_SEED + BATCHED_COHORTS):
        tumours, rng = (
            simulate_tumours(pathways, DRIVERS, TumourDesign(), seed),
            np.random.default_rng(seed),
        )
        inputs = Inputs(tumours.expression, labels=tumours.labels, mutations=tumours.mutations)
        cohort = sequenced(read_data_set(inputs))
        for gene, sign in DRIVERS.items():
            has_lesion = tumours.truth.loc[gene, cohort.samples.index].to_numpy(bool)
            batch = rng.random(len(has_lesion)) < np.where(has_lesion, 0.75, 0.25)
            settings = ShiftSettings([gene], 199, 999, seed=seed)
            batched = _with_batches(cohort, rng, batch.astype(int))
            for way, data, holds in (
                ("no batches", cohort, False),
                ("batches ignored", batched, False),
                ("batches held fixed", batched, True),
            ):
                evidence = discretise(data)
                held = (
                    shared_confounders(data, evidence.centred_expression(data)) if holds else None
                )
                call = (
                    analyse_shifts(pathways, evidence, data.labels, settings, 1, held)
                    .shift["call"]
                    .item()
                )
                right = call == ("gain" if sign > 0 else "loss")
                tables.append(
                    {"way": way, "genes": 1, "right": right, "wrong": call != "none" and not right}
                )
    print(pd.DataFrame(tables).groupby("way").sum(), flush=True)


def _driver_cohorts() -> dict[str, dict[str, Any]]:
    cohorts: dict[str, dict[str, Any]] = {"gbm": GBM_MUTATED, "brca": BRCA}
    for name in ("kirc", "thca"):
        cohorts[name] = {
            "expression": DATA / "tcga" / name / "expr_rsem_log2_pairs.tsv.gz",
            "scale": "log",
            "copy_number": DATA / "tcga" / name / "cn_gene_log2ratio.tsv.gz",
        }
    cohorts["lusc"] = LUSC_COUNTS | {"mutations": DATA / "tcga/lusc/mutations_firehose.maf.tsv.gz"}
    return {
        name: {"mutations": DATA / "tcga" / name / "mutations_mc3.maf.tsv.gz", "symbols": SYMBOLS}
        | files
        for name, files in cohorts.items()
    }


def _driver_roles() -> pd.Series:
    """The call that each role implies; `either` where the lists disagree or leave it open."""
    table = pd.read_table(DATA / "activity/driver_roles.tsv", index_col="gene")
    stated = [set(row) & {"tsg", "oncogene"} for row in table.to_numpy()]
    words = {("tsg",): "loss", ("oncogene",): "gain"}
    return pd.Series([words.get(tuple(roles), "either") for roles in stated], table.index)


def drivers() -> None:
    """SHIFT on regulons for known drivers, and again with the tumours' mutations shuffled."""
    roles, network = _driver_roles(), DATA / "activity/omnipath_signalling.tsv.gz"
    regulons, real, null = DATA / "activity/collectri.tsv.gz", {}, []
    for name, files in _driver_cohorts().items():
        stages = Stages(Inputs(**files)).as_tumours()
        cohort = stages.cohort
        tumours = cohort.samples.index[~cohort.is_control]
        mutated = genotypes_of(cohort.labels, tumours).mutated_genes(LEAST_MUTANTS)
        if not (genes := [gene for gene in mutated if gene in roles]):
            continue
        settings = ShiftSettings(genes, regulons=regulons)
        method, expression, _ = by_regulons(
            Collection.of(network), stages, EvidenceSettings(), settings
        )
        held = shared_confounders(cohort, expression)
        real[name] = score_genes(
            method, cohort.labels, settings, held, None, cohort.mutations
        ).shift
        labels = cohort.labels[cohort.labels["sample"].isin(tumours)]
        assayed = labels["sample"].unique()
        for seed in range(FIRST_SEED, FIRST_SEED + DRIVER_SHUFFLES):
            renamed = pd.Series(np.random.default_rng(seed).permutation(assayed), assayed)
            shuffled = labels.assign(sample=labels["sample"].map(renamed))
            quick = replace(settings, backgrounds=199, permutations=999, seed=seed)
            null.append(score_genes(method, shuffled, quick, held).shift)
    table = pd.concat(real, names=["cohort"])
    table["role"] = roles[table.index.get_level_values("gene")].to_numpy()
    scored, called = table["p_value"].notna(), table[table["call"] != "none"]
    shown = ["role", "call", "mutants", "m_separation", "q_value", "background_p", "by_targets"]
    shown += ["targets_p", "by_regulators", "targets", "truncating_share", "hotspot"]
    print(table.loc[scored, shown].to_string(float_format="{:.3g}".format))
    print(table.loc[~scored, "reason"].value_counts().to_string())
    print(f"Scored: {scored.sum()} of {len(table)} ({scored.mean():.0%})")
    print(scored.groupby("cohort").agg(["sum", "size"]).to_string())
    agrees, is_open = called["call"] == called["role"], called["role"] == "either"
    print(
        f"Calls: {agrees.sum()} agree, {(~agrees & ~is_open).sum()} disagree, {is_open.sum()} open"
    )
    chance = pd.concat(null).dropna(subset="p_value")
    print(
        f"Shuffled: of {len(chance)} scored, {(chance['p_value'] < LEVEL).mean():.1%} have "
        f"p < {LEVEL}, and {(chance['call'] != 'none').sum()} are called",
        flush=True,
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = {
        part.__name__: part for part in (power, calibration, tissues, confounded, batches, drivers)
    }
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
