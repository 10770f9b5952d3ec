"""Whether the default estimator's answers survive confounders, cut MAFs, seeds and other cells.

python -m benchmarks.robustness DATA [--parts nulls cut ...]

DATA holds the folders `perturbseq` and `tcga`. Expression is real; null labels, planted trees and
marker genes are simulated. Seeds below 1,000 are for development.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from sklearn.metrics import average_precision_score

from benchmarks.calibration import calibration_error
from benchmarks.parts import print_parts
from benchmarks.posterior_real import FILES, GENES
from pertinfer import baselines, nempi
from pertinfer.data.cohort import CONTROL, Cohort
from pertinfer.data.inputs import Inputs
from pertinfer.data.labels import make_labels
from pertinfer.io.data_sets import read_data_set

FIRST_SEED = 20_000
Rows = Iterator[dict[str, object]]


@cache
def cohort(name: str, data: Path) -> Cohort:
    """One of `FILES`, or `pooled`: KIRC and THCA together, with no column that tells them apart."""
    if name != "pooled":
        files = {key: data / path for key, path in FILES[name].items() if key != "copy_number"}
        return read_data_set(Inputs(**files, scale="log" if name == "brca_rsem" else None), name)
    folders = [data / "tcga" / project for project in ("kirc", "thca")]
    parts = [pd.read_table(path / "expr_rsem_log2_pairs.tsv.gz", index_col=0) for path in folders]
    calls = [path / "mutations_mc3.maf.tsv.gz" for path in folders]
    expression = pd.concat(parts, axis=1, join="inner")
    return read_data_set(Inputs(expression=expression, scale="log", mutations=calls), name)


def samples_with(whole: Cohort, *genes: str) -> pd.Index:
    samples = whole.samples.index
    return samples[samples.isin(whole.labels["sample"][whole.labels["gene"].isin(genes)])]


def part_of(whole: Cohort, samples: pd.Index) -> Cohort:
    return replace(
        whole,
        expression=whole.expression[whole.samples.index.get_indexer(samples)],
        samples=whole.samples.loc[samples],
        labels=whole.labels[whole.labels["sample"].isin(samples)],
    )


def sequenced(whole: Cohort) -> Cohort:
    samples = whole.samples.index
    return part_of(whole, samples[samples.isin(whole.labels["sample"]) & ~whole.is_control])


def with_null_labels(tumours: Cohort, chance: np.ndarray, rng: np.random.Generator) -> Cohort:
    """Five simulated genes without any effect, each with a frequency of its own."""
    samples, parts = tumours.samples.index, [tumours.labels]
    for number in range(5):
        drawn = rng.random(len(samples)) < chance * rng.uniform(0.5, 1)
        parts.append(make_labels(samples[drawn], f"simNULL{number}", "mutation"))
    return replace(tumours, labels=pd.concat(parts, ignore_index=True))


def tied_to_tissue(data: Path, rng: np.random.Generator) -> Cohort:
    tumours = sequenced(cohort("pooled", data))
    kidney = pd.read_table(data / "tcga/kirc/clinical.tsv.gz")["patient"]
    in_kidney = tumours.samples.index.str[:12].str.replace(".", "-").isin(kidney)
    return with_null_labels(tumours, np.where(in_kidney, 0.6, 0.05), rng)


def tied_to_batch(data: Path, rng: np.random.Generator) -> Cohort:
    """A simulated batch effect on real tumours."""
    tumours = sequenced(cohort("gbm", data))
    batch = rng.integers(3, size=len(tumours.samples))
    factors = np.exp(rng.normal(0, 0.3, (3, len(tumours.genes))))
    expression = np.round(tumours.expression * factors[batch])
    tumours = replace(tumours, expression=expression, samples=tumours.samples.assign(batch=batch))
    return with_null_labels(tumours, np.array([0.6, 0.2, 0.05])[batch], rng)


def tied_to_burden(data: Path, rng: np.random.Generator) -> Cohort:
    tumours = sequenced(cohort("brca_counts", data))
    burden = tumours.labels["sample"].value_counts()[tumours.samples.index].to_numpy()
    return with_null_labels(tumours, 1 - np.exp(-burden / 150), rng)


def tied_to_patient(data: Path, rng: np.random.Generator) -> Cohort:
    """Each tumour twice, with simulated counting noise, under names that do not show it."""
    tumours = with_null_labels(sequenced(cohort("gbm", data)), np.array(0.4), rng)
    first, second = (
        tumours.renamed([f"{c}{n}" for n in range(len(tumours.samples))]) for c in "ab"
    )
    return replace(
        tumours,
        expression=np.vstack([tumours.expression, rng.poisson(tumours.expression)]),
        samples=pd.concat([first.samples, second.samples]),
        labels=pd.concat([first.labels, second.labels], ignore_index=True),
    )


def off_diagonal(edges: pd.DataFrame) -> np.ndarray:
    return edges.to_numpy()[~np.eye(len(edges), dtype=bool)]


def nulls(options: argparse.Namespace) -> Rows:
    genes = [f"simNULL{number}" for number in range(5)]
    for make in (tied_to_tissue, tied_to_batch, tied_to_burden, tied_to_patient):
        cases = ((seed, make(options.data, np.random.default_rng(seed))) for seed in options.seeds)
        fits = [nempi.cross_validate(expression=c, genes=genes, seed=seed) for seed, c in cases]
        accuracy = pd.concat(fit.accuracy for fit in fits)
        yield {
            "labels": make.__name__,
            "number": len(accuracy),
            "mean_auc": accuracy["auc"].mean(),
            "trusted": accuracy["trust"].isin(["good", "weak"]).sum(),
            "p_below_0.1": (accuracy["p_value"] < 0.1).sum(),
            "with_effects": (accuracy["has_effects"] == "yes").sum(),
            "edges": sum((off_diagonal(fit.edges) > 0.5).sum() for fit in fits),
            "possible_edges": 20 * len(fits),
        }


def drivers(options: argparse.Namespace) -> Rows:
    for name, genes in (("pooled", ["BRAF", "VHL"]), ("brca_rsem", ["TP53", "TTN", "USH2A"])):
        data = cohort(name, options.data)
        fit = nempi.cross_validate(expression=data, genes=genes, seed=options.seeds[0])
        shown = fit.accuracy[["auc", "confounders_auc", "p_value", "trust", "has_effects"]]
        yield from shown.reset_index().assign(data=name).to_dict("records")


def cut(options: argparse.Namespace) -> Rows:
    """Calls in wild types when only mutants have a label, and with half of those hidden too."""
    seed = options.seeds[0]
    for name, genes in options.cut_cases:
        whole = sequenced(cohort(name, options.data))
        mutants = samples_with(whole, *genes)
        wild = whole.samples.index.difference(mutants)
        usual = nempi.cross_validate(expression=whole, genes=genes, seed=seed).out_of_fold
        own = whole.labels[whole.labels["gene"].isin(genes)]
        hidden = mutants[np.random.default_rng(seed).random(len(mutants)) < 0.5]
        for form, labels in {
            "cut": own,
            "cut, 3 none": pd.concat([own, make_labels(wild[:3], "none", "label")]),
            "cut, half hidden": own[~own["sample"].isin(hidden)],
        }.items():
            fit = nempi.cross_validate(expression=replace(whole, labels=labels), seed=seed)
            pool = whole.samples.index.difference(labels["sample"])
            truth = np.array([pool.isin(samples_with(whole, gene)) for gene in fit.gamma.index])
            yield {
                "data": f"{name} {'+'.join(genes)}",
                "labels": form,
                "wild_types": len(wild),
                "called_whole": (usual[wild] > 0.5).any().sum(),
                "called": (fit.gamma[wild] > 0.5).any().sum(),
                "called_out_of_fold": (fit.out_of_fold[wild] > 0.5).any().sum(),
                "true_share": truth.mean(),
                "mean_gamma": fit.gamma[pool].mean(axis=None),
                "ece": calibration_error(truth.ravel(), fit.gamma[pool].to_numpy().ravel()),
            }


def uncontrolled(options: argparse.Namespace) -> Rows:
    """Papalexi's eight strongest targets, with its controls present but unlabelled."""
    whole, genes, seed = cohort("papalexi", options.data), GENES["papalexi"], options.seeds[0]
    cells, controls = samples_with(whole, *genes), samples_with(whole, CONTROL)
    for share, with_controls in ((0, True), (0.5, True), (0.5, False)):
        hidden = cells[np.random.default_rng(seed).random(len(cells)) < share]
        screen = part_of(whole, cells.union(controls) if with_controls else cells)
        labels = screen.labels[screen.labels["sample"].isin(cells.difference(hidden))]
        guides = screen.guides[screen.guides["sample"].isin(labels["sample"])]
        known = replace(screen, labels=labels, guides=guides)
        total = nempi.fit(expression=known, seed=seed).gamma.sum()
        pool = total.index.difference(labels["sample"])
        yield {
            "targets_hidden": share,
            "true_share": pool.isin(cells).mean(),
            "mean_gamma": total[pool].mean(),
            "controls_called": (total.reindex(controls).dropna() > 0.5).mean(),
            "hidden_called": (total[hidden] > 0.5).mean(),
        }


def steady(options: argparse.Namespace) -> Rows:
    """Out-of-fold calls. The share is of the calls of either seed that the other makes too."""
    for name in ("gbm", "brca_rsem", "papalexi"):
        whole, genes = cohort(name, options.data), GENES[name]
        fits = [
            nempi.cross_validate(expression=whole, genes=genes, seed=s) for s in options.seeds[:3]
        ]
        calls = [fit.out_of_fold.to_numpy() > 0.5 for fit in fits]
        pairs = [(calls[a], calls[b]) for a in range(len(calls)) for b in range(a)]
        order = np.random.default_rng(options.seeds[0]).permutation(whole.samples.index)
        shuffled = part_of(whole, pd.Index(order))
        again = nempi.cross_validate(expression=shuffled, genes=genes, seed=options.seeds[0])
        yield {
            "data": name,
            "calls": np.mean([each.sum() for each in calls]),
            "shared": np.mean([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in pairs]),
            "of_union": np.mean([(a & b).sum() / (a | b).sum() for a, b in pairs]),
            "trust_flips": (
                pd.concat([f.accuracy["trust"] for f in fits], axis=1).nunique(axis=1) > 1
            ).sum(),
            "change_by_order": (again.out_of_fold - fits[0].out_of_fold).abs().max(axis=None),
        }


def network(screen: Cohort, seed: int, genes: list[str] | None = None) -> pd.DataFrame:
    """The edges of a fit, without its classifier."""
    from pertinfer.nempi.effects.nesting import edge_probabilities
    from pertinfer.nempi.effects.study import make_study
    from pertinfer.nempi.inputs import align
    from pertinfer.preprocess.normalise import fit_normaliser

    values = fit_normaliser(screen).transform(screen)
    problem = align(values, screen.labels, genes, None, "expression")
    study = make_study(problem, screen.labels, screen.samples, screen.assay, ())
    return problem.by_p_gene(edge_probabilities(*study.signatures(), study.own, seed, 1))


def halves(options: argparse.Namespace) -> Rows:
    whole = cohort("papalexi", options.data)
    cells, strong, again = whole.samples.index, 0, 0
    for seed in options.seeds:
        first = np.random.default_rng(seed).random(len(cells)) < 0.5
        a, b = (off_diagonal(network(part_of(whole, cells[h]), seed)) for h in (first, ~first))
        strong += (a > 0.8).sum() + (b > 0.8).sum()
        again += ((a > 0.8) & (b >= 0.5)).sum() + ((b > 0.8) & (a >= 0.5)).sum()
    yield {"question": f"share of {strong} edges above 0.8 that recur", "answer": again / strong}
    edges = network(whole, options.seeds[0])
    for above, below in (("JAK2", "IRF1"), ("IRF1", "JAK2"), ("JAK2", "SPI1"), ("SMAD4", "IRF1")):
        yield {"question": f"P({above} above {below})", "answer": edges.loc[above, below]}


def diluted(options: argparse.Namespace) -> Rows:
    """A simulated target: some of JAK2's cells, mixed with 600 controls."""
    whole = cohort("papalexi", options.data)
    for taken in (100, 200, 400):
        found = []
        for seed in options.seeds:
            rng = np.random.default_rng(seed)
            cells = [
                *rng.choice(samples_with(whole, "JAK2"), taken, replace=False),
                *rng.choice(samples_with(whole, CONTROL), 600, replace=False),
            ]
            genes = whole.labels["gene"].mask(whole.labels["sample"].isin(cells), "simMIX")
            guides = whole.samples["guide"].astype(str).mask(whole.samples.index.isin(cells), "mix")
            screen = replace(
                whole,
                labels=whole.labels.assign(gene=genes),
                samples=whole.samples.assign(guide=guides),
            )
            edges = network(screen, seed)
            found.append([edges.loc["JAK2", "simMIX"], edges.loc["simMIX", "JAK2"]])
        down, up = np.transpose(found)
        yield {
            "jak2_cells": taken,
            "below": down.mean(),
            "above": up.mean(),
            "grouped": (np.minimum(down, up) > 0.5).mean(),
        }


def planted_tree(
    whole: Cohort, rng: np.random.Generator, nodes: int = 8
) -> tuple[Cohort, np.ndarray]:
    """Each node halves or doubles ten well-detected genes, in 30 to 100% of its cells."""
    screen = part_of(whole, samples_with(whole, CONTROL))
    counts, phi = screen.expression.toarray().astype(int), np.eye(nodes + 1, dtype=bool)
    for child in range(2, nodes):
        phi[:, child] |= phi[:, rng.integers(child)]
    genes = rng.permutation(np.argsort(-counts.mean(axis=0))[: 10 * nodes]).reshape(nodes, 10)
    node = np.minimum(rng.integers(nodes + 3, size=len(counts)), nodes)
    responds = rng.random(len(counts)) < rng.uniform(0.3, 1, nodes + 1)[node]
    depth = screen.samples["depth"].to_numpy()
    for parent, columns in enumerate(genes):
        cells = phi[node, parent] & responds
        for column in columns:
            rate = counts[:, column].sum() / depth.sum()
            if rng.random() < 0.5:
                counts[cells, column] = rng.binomial(counts[cells, column], 0.5)
            else:
                counts[cells, column] += rng.poisson(rate * depth[cells])
    names = np.array([*(f"simP{number}" for number in range(nodes)), CONTROL])[node]
    labels = make_labels(screen.samples.index, names, "guide")
    samples = screen.samples.drop(columns="guide")
    return replace(screen, expression=csr_matrix(counts), labels=labels, samples=samples), phi[
        :-1, :-1
    ]


def trees(options: argparse.Namespace) -> Rows:
    scores = []
    for seed in options.seeds:
        screen, phi = planted_tree(cohort("papalexi", options.data), np.random.default_rng(seed))
        found, truth = off_diagonal(network(screen, seed)), off_diagonal(pd.DataFrame(phi))
        scores.append(
            [
                average_precision_score(truth, found),
                (found[truth] > 0.5).mean(),
                (found[~truth] > 0.5).mean(),
            ]
        )
    yield dict(zip(("average_precision", "found", "false"), np.mean(scores, axis=0), strict=True))


def markers(options: argparse.Namespace) -> Rows:
    """Twelve labelled mutants among 300 real tumours, and a few genes shifted in them."""
    tumours = sequenced(cohort("brca_rsem", options.data))
    for number, shift in ((2, 3.0), (3, 2.0), (5, 2.0), (10, 1.5)):
        scores = []
        for seed in options.seeds:
            rng = np.random.default_rng(seed)
            values = tumours.expression_frame().iloc[:, rng.permutation(len(tumours.samples))]
            mutant, rows = np.arange(values.shape[1]) % 25 == 0, rng.choice(len(values), number)
            values.iloc[rows] += np.outer(shift * values.iloc[rows].std(axis=1), mutant)
            known = pd.DataFrame({"simGENE": mutant[:300]}, values.columns[:300])
            ours = nempi.fit(expression=values, labels=known, scale="log", seed=seed).gamma.T
            theirs = [baselines.predict(name, values.T, known, seed) for name in options.baselines]
            scores.append([average_precision_score(mutant[300:], s[300:]) for s in (ours, *theirs)])
        means = dict(zip(("effects", *options.baselines), np.mean(scores, axis=0), strict=True))
        yield {"markers": number, "shift": shift, **means}


PARTS = {
    part.__name__: part
    for part in (nulls, drivers, cut, uncontrolled, steady, halves, diluted, trees, markers)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--baselines", nargs="*", default=["elastic_net"])
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    options.seeds = range(options.first_seed, options.first_seed + options.runs)
    options.cut_cases = [
        ("brca_counts", ["TP53", "PIK3CA", "GATA3"]),
        ("brca_counts", ["CDH1", "MAP3K1"]),
        ("gbm", ["TP53", "EGFR", "PTEN"]),
    ]
    print_parts(PARTS, options)


if __name__ == "__main__":
    main()
