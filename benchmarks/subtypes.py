"""Whether a subtype passes for a gene, and whether real drivers still show beyond the subtypes.

python -m benchmarks.subtypes DATA [--parts idle drivers founders] [--cases brca ...] [--repeats N]

Expression and subtypes are real. Each repeat plants twelve simulated idle genes, each in 40% of one
subtype or of the least pure third of the tumours. The product is told neither subtypes nor purity.
Its settings were chosen on `brca`, `gbm` and `lusc`, with other seeds, and on no other cohort.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.activity import cohort as read_cohort
from benchmarks.activity import prior
from benchmarks.parts import print_parts
from benchmarks.robustness import part_of
from pertinfer import activity, nempi
from pertinfer.activity.associations import ASSOCIATION_LEVEL, associate
from pertinfer.data.cohort import Cohort
from pertinfer.data.labels import MUTATION, make_labels
from pertinfer.nempi.accuracy import TRUSTED, has_calls
from pertinfer.settings import AssociationSettings

FIRST_SEED = 80_000
IDLE_GENES, MUTATED_SHARE = 12, 0.4
FOUNDER_SHARE = 0.9  # of its subtype's tumours
LEAST_IN_SUBTYPE = 13  # which gives five mutants
Rows = Iterator[dict[str, object]]
# The cohort, and how many of its sequenced tumours are drawn.
CASES: dict[str, tuple[str, int | None]] = {
    **{name: (name, None) for name in ("brca", "gbm", "lusc", "colon", "kirc", "thca")},
    "brca_150": ("brca", 150),
    "lusc_70": ("lusc", 70),
}
DRIVERS = {
    "brca": ["TP53", "CDH1", "GATA3", "PIK3CA", "MAP3K1", "TTN"],
    "gbm": ["TP53", "IDH1", "NF1", "RB1", "EGFR", "TTN"],
    "lusc": ["NFE2L2", "KEAP1", "TP53", "RB1", "TTN"],
    "colon": ["TP53", "KRAS", "APC", "BRAF", "TTN"],
    "thca": ["BRAF"],
}


@cache
def tumours(name: str, data: Path) -> tuple[Cohort, pd.DataFrame]:
    """Read a cohort, without its clinical columns, and its tumours' normalised expression."""
    cohort, expression = read_cohort(name, data)
    return replace(cohort, samples=cohort.samples[[]]), expression


@cache
def regulators_of(name: str, data: Path) -> pd.DataFrame:
    return activity.fit(tumours(name, data)[0], regulons=prior(data), seed=FIRST_SEED).regulators


def sequenced(name: str, data: Path) -> pd.Index:
    cohort, expression = tumours(name, data)
    return expression.columns[expression.columns.isin(cohort.labels["sample"])]


def subtypes_of(name: str, data: Path) -> pd.DataFrame:
    """Say which of the sequenced tumours are of each published subtype, and which are impure."""
    cohort, samples = tumours(name, data)[0], sequenced(name, data)
    barcodes, groups = samples.str.replace(".", "-"), {}
    if name == "colon":  # its hypermutated tumours
        burden = cohort.labels["sample"].value_counts()[samples].to_numpy()
        return pd.DataFrame({"hypermutated": burden > 5 * np.median(burden)}, samples)
    if (path := data / "tcga" / name / "subtypes.tsv").exists():
        table = pd.read_table(path, index_col=0)
        table = table[table.index.str[13:15].isin(["", "01"])]
        table = table.groupby(table.index.str[:12]).first().reindex(barcodes.str[:12])
        for _, column in table.filter(["Subtype_mRNA", "Subtype_other"]).items():
            groups |= {one: (column == one).to_numpy() for one in column.dropna().unique()}
    purity = pd.read_table(data / "tcga/reference/purity.tsv").groupby("sample")["CPE"].first()
    purity = purity.reindex(barcodes.str[:15])
    return pd.DataFrame(groups | {"impure": (purity < purity.quantile(1 / 3)).to_numpy()}, samples)


def with_idle_genes(case: str, data: Path, seed: int) -> tuple[Cohort, list[str]]:
    (name, size), rng = CASES[case], np.random.default_rng(seed)
    groups = subtypes_of(name, data)
    groups = groups.iloc[np.sort(rng.permutation(len(groups))[:size])]
    groups = groups.loc[:, groups.sum() >= LEAST_IN_SUBTYPE]
    cohort = tumours(name, data)[0]
    cohort = part_of(cohort, groups.index) if size else cohort
    genes, labels = [f"simIDLE{number}" for number in range(IDLE_GENES)], [cohort.labels]
    for number, gene in enumerate(genes):
        members = groups.index[groups.iloc[:, (seed + number) % groups.shape[1]]]
        mutants = rng.choice(members, round(MUTATED_SHARE * len(members)), replace=False)
        labels.append(make_labels(mutants, gene, MUTATION))
    return replace(cohort, labels=pd.concat(labels, ignore_index=True)), genes


def associations_of(name: str, cohort: Cohort, genes: list[str], data: Path) -> pd.DataFrame:
    """Test the genes' mutations against the regulators that were fitted on the whole cohort."""
    expression = tumours(name, data)[1]
    samples = expression.columns.intersection(cohort.samples.index)
    regulators = {"regulator": regulators_of(name, data)[samples]}
    table = associate(regulators, cohort, expression[samples], AssociationSettings(genes)).table
    return table[table["lesion"] == "labelled"]


def idle(options: argparse.Namespace) -> Rows:
    for case in options.cases:
        fits, tables = [], []
        for seed in range(FIRST_SEED, FIRST_SEED + options.repeats):
            cohort, genes = with_idle_genes(case, options.data, seed)
            fits.append(nempi.cross_validate(expression=cohort, genes=genes, seed=seed))
            tables.append(associations_of(CASES[case][0], cohort, genes, options.data))
        accuracy = pd.concat(fit.accuracy for fit in fits)
        q_values = pd.concat(tables).dropna(subset="p_value")[["q_value", "specific_q_value"]]
        plain, specific = 100 * (q_values < ASSOCIATION_LEVEL).mean()
        yield {
            "case": case,
            "idle_genes": len(accuracy),
            "trusted": accuracy["trust"].isin(TRUSTED).sum(),
            "specific": (accuracy["specific"] == "yes").sum(),
            "defining": accuracy["defines_subtype"].sum(),
            "suspects": sum(len(fit.suspects) for fit in fits),
            "associations_%": plain,
            "specific_associations_%": specific,
            "at_q_0.1_%": 100 * (q_values["specific_q_value"] < 0.1).mean(),
        }


def drivers(options: argparse.Namespace) -> Rows:
    for name in (case for case in options.cases if case in DRIVERS):
        cohort, genes = tumours(name, options.data)[0], DRIVERS[name]
        fit = nempi.cross_validate(expression=cohort, genes=genes, seed=FIRST_SEED)
        table = associations_of(name, cohort, genes, options.data)
        counts = (table[["q_value", "specific_q_value"]] < ASSOCIATION_LEVEL).groupby("variable")
        shown = fit.accuracy.filter(regex="labelled|trust|specific|subtype")
        shown = shown.join(counts.sum().set_axis(["associations", "specific_associations"], axis=1))
        yield from shown.reset_index().assign(case=name).to_dict("records")


def founders(options: argparse.Namespace) -> Rows:
    """Genes that do define a subtype: simulated ones, and IDH1 where its mutants are common."""
    rng, cohorts = np.random.default_rng(FIRST_SEED), {}
    for name in (case for case in options.cases if case in ("brca", "gbm", "lusc")):
        cohort, groups = tumours(name, options.data)[0], subtypes_of(name, options.data)
        groups = groups.loc[:, groups.sum() >= LEAST_IN_SUBTYPE].drop(columns="impure")
        is_mutant = groups & (rng.random(groups.shape) < FOUNDER_SHARE)
        genes = [f"sim{subtype}" for subtype in groups]
        labels = [
            make_labels(groups.index[chosen], gene, MUTATION)
            for gene, (_, chosen) in zip(genes, is_mutant.items(), strict=True)
        ]
        labels = pd.concat([cohort.labels, *labels], ignore_index=True)
        cohorts[name] = replace(cohort, labels=labels), genes
        if name == "gbm":
            mutants = pd.Index(cohort.labels.query("gene == 'IDH1'")["sample"])
            others = rng.choice(groups.index.difference(mutants), 3 * len(mutants), replace=False)
            cohorts["gbm, a quarter mutant"] = part_of(cohort, mutants.union(others)), ["IDH1"]
    for case, (cohort, genes) in cohorts.items():
        accuracy = nempi.cross_validate(expression=cohort, genes=genes, seed=FIRST_SEED).accuracy
        shown = accuracy.filter(regex="labelled|trust|specific$|subtype")
        shown = shown.assign(has_calls=has_calls(accuracy), case=case)
        yield from shown.reset_index().to_dict("records")


PARTS = {part.__name__: part for part in (idle, drivers, founders)}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.subtypes", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--repeats", type=int, default=5)
    print_parts(PARTS, parser.parse_args())


if __name__ == "__main__":
    main()
