"""How right `drivers` is on real cohorts: python -m benchmarks.drivers [PART...] [--cohorts A,B].

roles: against the published roles of known drivers.
variants: copies of real calls are given to wild types, and must be told from the real ones.
assays: the calls' probabilities against TP53's measured variants and the known hotspots.
phenocopies: a quarter of a driver's mutants are booked under another gene; and shuffled lesions.
weights: whether NEMπ ranks held-out mutants better once it weighs its labels by `variants`.
"""

import argparse
import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.driver_cohorts import CANCERS, KNOWN_MIMICS, TUNED_ON, cohort_inputs
from benchmarks.inputs import DATA
from pertinfer import drivers
from pertinfer.data.genotypes import MUTANT, WILD_TYPE
from pertinfer.data.labels import MUTATION, make_labels
from pertinfer.data.p_genes import PGene
from pertinfer.drivers.analysis import analyse, scan_for, standard_scores
from pertinfer.drivers.lesions import cohort_lesions
from pertinfer.drivers.roles import gene_roles
from pertinfer.drivers.spectrum import LEAST_MUTANTS
from pertinfer.drivers.tumours import LEVEL, Tumours, likely_drivers
from pertinfer.drivers.variants import EVEN_ODDS
from pertinfer.drivers.verdicts import is_telling
from pertinfer.nempi.analysis import analyse as fit_nempi
from pertinfer.nempi.ranking import area_under_roc, average_precision
from pertinfer.paradigm.shifts.fitting import collection_for, fit_shifts
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import (
    ActivitySettings,
    DriverSettings,
    EvidenceSettings,
    NempiSettings,
    ShiftSettings,
)

PASSENGERS = ["TTN", "MUC16"]
COPIED_SHARE = 0.25  # copies per real mutant
LEAST_PLANTED = 20  # mutants of a gene in which anything is planted
SHUFFLES = 20
_ROLES = {"tsg": "loss", "oncogene": "gain"}


class Study:
    """One cohort, with the result of a user who names no genes."""

    def __init__(self, name: str, stages: Stages, data: Path, seed: int) -> None:
        self.name, self.stages, self.data, self.seed = name, stages.as_tumours(), data, seed
        self.rng = np.random.default_rng(seed)

    def fit(self, genes: list[str] | None, **changes) -> drivers.Result:
        """Judge the cohort, or one with other `labels` and `mutations` and the same expression."""
        stages = self.stages.with_cohort(replace(self.stages.cohort, **changes))
        stages._normalised["default"] = self.stages.normalised()
        return analyse(stages, DriverSettings(genes), ActivitySettings(), None)

    def roles(self, genes: list[str], are_chosen: bool) -> pd.DataFrame:
        """Find the roles as `drivers` does with CollecTRI and OmniPath. They need no NEMπ."""
        settings = ShiftSettings(genes=genes, regulons=self.data / "activity/collectri.tsv.gz")
        network = collection_for([self.data / "activity/omnipath_signalling.tsv.gz"], settings)
        shifts = [fit_shifts(network, self.stages, EvidenceSettings(), settings)]
        status = {gene: self.status(gene) for gene in genes}
        return gene_roles(self.tumours, list(map(PGene.parse, genes)), status, shifts, are_chosen)

    @cached_property
    def result(self) -> drivers.Result:
        return self.fit(None)

    @cached_property
    def tumours(self) -> Tumours:
        return Tumours.of(self.stages)

    def status(self, gene: str) -> np.ndarray:
        return self.tumours.genotypes(self.stages.cohort).status(gene)

    @property
    def well_recognised(self) -> list[str]:
        genes = self.result.genes[is_telling(self.result.genes)]
        return genes.index[
            (genes["trust"] == "good") & (genes["mutants"] >= LEAST_PLANTED)
        ].tolist()

    def drawn(self, gene: str, status: str, count: int) -> pd.Index:
        return pd.Index(
            self.rng.choice(self.tumours.samples[self.status(gene) == status], count, False)
        )


def known_roles(data: Path) -> pd.Series:
    """The roles on which the two published lists do not disagree."""
    table = pd.read_csv(data / "activity/driver_roles.tsv", sep="\t", index_col="gene")
    table = table.apply(lambda column: column.map(_ROLES))
    return table[table.nunique(axis=1) == 1].apply(lambda row: row.dropna().iat[0], axis=1)


def roles(study: Study) -> Iterator[dict]:
    """The known drivers with ten mutants are named together, and then the ten commonest.

    Of those ten, a gene with under five mutants here is left out.
    """
    truth, mutants = known_roles(study.data), study.tumours.spectra.genes["mutants"]
    frequent = truth.index.intersection(mutants.index[mutants >= 10]).tolist()
    listed = pd.read_table(study.data / "tcga/reference/bailey2018_drivers.tsv")
    listed = listed[(listed["Cancer"] == CANCERS[study.name]) & listed["Gene"].isin(truth.index)]
    best = listed.nlargest(10, "Tissue Frequency")["Gene"]
    best = [gene for gene in best if mutants.get(gene, 0) >= LEAST_MUTANTS]
    long_genes = [gene for gene in PASSENGERS if gene in mutants.index]
    for named, genes in (
        ("ten mutants", frequent + long_genes),
        ("best known", best + long_genes),
        ("chosen", likely_drivers(study.tumours)),
    ):
        found = study.roles(genes, are_chosen=named == "chosen")
        judged = found["role"][found.index.isin(truth.index)]
        is_right = judged == truth[judged.index]
        is_wrong = judged.isin(_ROLES.values()) & ~is_right
        others = found["role"].drop(judged.index)
        yield {
            "genes": named,
            "known": len(judged),
            "with a role or conflict": (judged != "none").sum(),
            "right": is_right.sum(),
            "wrong": is_wrong.sum(),
            "conflict": (judged == "conflict").sum(),
            "not right": " ".join(f"{gene}:{role}" for gene, role in judged[~is_right].items()),
            "others with a role": " ".join(others.index[others != "none"]),
        }


def variants(study: Study) -> Iterator[dict]:
    cohort, copies = study.stages.cohort, []
    for gene in study.well_recognised:
        count = round(COPIED_SHARE * study.result.genes.at[gene, "mutants"])
        takers = study.drawn(
            gene, WILD_TYPE, min(count, (study.status(gene) == WILD_TYPE).sum() // 2)
        )
        real = cohort.mutations[cohort.mutations["gene"] == gene]
        copies.append(real.sample(len(takers), random_state=study.rng).assign(sample=takers))
    if not copies:
        return
    fake = pd.concat(copies)
    labels = pd.concat([cohort.labels, make_labels(fake["sample"], fake["gene"], MUTATION)])
    mutations = pd.concat([cohort.mutations, fake], ignore_index=True)
    found = study.fit(study.result.genes.index.tolist(), labels=labels, mutations=mutations)
    for gene, planted in fake.groupby("gene"):
        calls = found.variants[found.variants["gene"] == gene]
        is_copy, acts = calls["sample"].isin(planted["sample"]).to_numpy(), calls["probability"]
        yield {
            "gene": gene,
            "trust": found.genes.at[gene, "trust"],
            "real": (~is_copy).sum(),
            "copies": is_copy.sum(),
            "auc": area_under_roc(~is_copy, acts.fillna(EVEN_ODDS).to_numpy()),
            "copies doubted": (acts[is_copy] < EVEN_ODDS).mean(),
            "real doubted": (acts[~is_copy] < EVEN_ODDS).mean(),
        }


def assays(study: Study) -> Iterator[dict]:
    calls = study.result.variants.dropna(subset="probability").query("`class` == 'missense'")
    assay = pd.read_csv(study.data / "variants/tp53_function.tsv", sep="\t", index_col="mutant")
    own = calls[calls["gene"] == "TP53"]
    works_normally = own["protein_change"].str[2:].map(assay["DMS_score_bin"]).dropna()
    known = pd.read_csv(study.data / "variants/hotspots.tsv", sep="\t")
    places = {*zip(known["gene"], pd.to_numeric(known["position"], errors="coerce"), strict=True)}
    others = calls[calls["gene"].isin(known["gene"])]
    is_hotspot = [place in places for place in zip(others["gene"], others["position"], strict=True)]
    for truth, acts, is_true in (
        (
            "TP53 impaired in the assay",
            own["probability"][works_normally.index],
            works_normally == 0,
        ),
        ("at a known hotspot", others["probability"], is_hotspot),
    ):
        is_true, acts = np.array(is_true, bool), acts.to_numpy()
        if is_true.any() and not is_true.all():
            yield {
                "truth": truth,
                "with it": is_true.sum(),
                "without": (~is_true).sum(),
                "auc": area_under_roc(is_true, acts),
                "doubted with it": (acts[is_true] < EVEN_ODDS).mean(),
                "doubted without": (acts[~is_true] < EVEN_ODDS).mean(),
            }


def phenocopies(study: Study) -> Iterator[dict]:
    result, cohort, tumours = study.result, study.stages.cohort, study.tumours
    labels, mutations = cohort.labels.copy(), cohort.mutations.copy()
    telling = result.genes[is_telling(result.genes)]
    booked = telling.index[telling["mutants"] >= LEAST_PLANTED]
    for gene in booked:
        moved = study.drawn(gene, MUTANT, round(telling.at[gene, "mutants"] / 4))
        for table in (labels, mutations):
            table.loc[(table["gene"] == gene) & table["sample"].isin(moved), "gene"] = f"x{gene}"
    # The new gene's calls look like passengers, so that only expression can give it away.
    is_moved = mutations["gene"].isin([f"x{gene}" for gene in booked])
    mutations.loc[is_moved, ["class", "protein_change"]] = "missense", ""
    found = study.fit(result.genes.index.tolist(), labels=labels, mutations=mutations).phenocopies

    lesions, scores = cohort_lesions(tumours), result.methods["nempi"].out_of_fold
    for gene in telling.index:
        status = study.status(gene)
        own = standard_scores(scores.loc[gene].reindex(tumours.samples), status)
        scan, others = scan_for(tumours, PGene.parse(gene), status, own, lesions)
        orders = (study.rng.permutation(len(scan.scores)) for _ in range(SHUFFLES))
        shuffled = [scan.hits(others._replace(carried=others.carried[:, one])) for one in orders]
        hits = result.phenocopies.query("gene == @gene")
        tests = scan.tests(others, np.ones(len(scan.scores), bool))
        mimic = KNOWN_MIMICS.get(gene)
        rows = [
            row
            for row in tests.itertuples()
            if mimic and row.lesion == mimic[1] and mimic[0] in (row.other_gene, *row.neighbours)
        ]
        yield {
            "gene": gene,
            "trust": telling.at[gene, "trust"],
            "booked found": f"x{gene}" in {*found["other_gene"][found["gene"] == gene]}
            if gene in booked
            else None,
            "shuffled scans with a hit": np.mean([len(one) > 0 for one in shuffled]),
            "hits": "; ".join(hits["other_gene"] + " " + hits["lesion"]) if len(hits) else "",
            "known": " ".join(
                f"{mimic[0]}: {row.carriers} carriers, likeness {row.likeness:.2f}, "
                f"p {row.p_value:.1g}, q {row.q_value:.1g}{'*' * (row.q_value < LEVEL)}"
                for row in rows
            ),
        }


def weights(study: Study) -> Iterator[dict]:
    """Half the tumours lose their labels and calls. The weights come from the other half."""
    cohort, genes = study.stages.cohort, study.result.genes.query("mutants >= 20").index.tolist()
    hidden = study.tumours.samples[study.rng.random(len(study.tumours.samples)) < 0.5]
    labels, mutations = (
        one[~one["sample"].isin(hidden)] for one in (cohort.labels, cohort.mutations)
    )
    plain = study.fit(genes, labels=labels, mutations=mutations)
    acts = plain.variants.groupby(["sample", "gene"])["probability"].max()
    weight = acts.reindex(pd.MultiIndex.from_frame(labels[["sample", "gene"]])).fillna(1)
    stages = study.stages.with_cohort(
        replace(cohort, labels=labels.assign(weight=weight.to_numpy()))
    )
    stages._normalised["default"] = study.stages.normalised()
    fits = {"plain": plain.methods["nempi"], "weighted": fit_nempi(stages, NempiSettings(genes))}
    for gene in genes:
        status = pd.Series(study.status(gene), study.tumours.samples)[hidden]
        is_mutant = status[status.isin([MUTANT, WILD_TYPE])] == MUTANT
        yield {"gene": gene} | {
            name: average_precision(
                is_mutant.to_numpy(), fit.gamma.loc[gene, is_mutant.index].to_numpy()
            )
            for name, fit in fits.items()
        }


PARTS = {part.__name__: part for part in (roles, variants, assays, phenocopies, weights)}


def show(studies: list[Study], parts: list[str]) -> None:
    for part in parts:
        rows = [
            {"cohort": study.name + "*" * (study.name in TUNED_ON), **row}
            for study in studies
            for row in PARTS[part](study)
        ]
        print(f"\n{part} (* settings were chosen on this cohort)")
        print(pd.DataFrame(rows).to_string(index=False, float_format="{:.2f}".format), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--cohorts", default=",".join(CANCERS))
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    logging.disable(logging.WARNING)
    inputs = cohort_inputs(asked.data)
    names = asked.cohorts.split(",")
    show([Study(one, Stages(inputs[one]), asked.data, asked.seed) for one in names], asked.parts)


if __name__ == "__main__":
    main()
