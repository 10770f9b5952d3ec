"""`activity` on real tumours and perturbation experiments, beside decoupler's ULM.

python -m benchmarks.activity DATA [--peers PYTHON] [--parts tumours perturbations ...]

DATA holds the folders `tcga`, `cptac` and `activity`; see `python_peers` for the peer. The
truths are model-labelled; the README of `activity` defines the scores.
"""

import argparse
import resource
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import python_peers
from benchmarks.parts import print_parts
from pertinfer import activity
from pertinfer.activity.associations import associate
from pertinfer.data.cohort import Cohort
from pertinfer.data.inputs import Inputs
from pertinfer.nempi.ranking import area_under_roc
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import AssociationSettings

SEED = 40_000
Rows = Iterator[dict[str, object]]
_PAIRS = {"expression": "expr_rsem_log2_pairs.tsv.gz", "copy_number": "cn_gene_log2ratio.tsv.gz"}
COHORTS = {
    "gbm": _PAIRS
    | {
        "expression": "expr_htseq_counts.tsv.gz",
        "gene_map": "../reference/gencode_v22.probemap.tsv.gz",
        "clinical": "clinical_cdr.tsv.gz",
    },
    "brca": {
        "expression": "expr_rsem_log2_tumours.tsv.gz",
        "copy_number": "Gistic2_CopyNumber_Gistic2_all_data_by_genes.gz",
        "clinical": "BRCA_clinicalMatrix.tsv.gz",
    },
    "kirc": _PAIRS,
    "thca": _PAIRS,
    "lusc": _PAIRS
    | {
        "expression": "expr_htseq_counts.tsv.gz",
        "gene_map": "../reference/gencode_v22.probemap.tsv.gz",
        "mutations": "mutations_firehose.maf.tsv.gz",
    },
    "colon": {
        "expression": "../../cptac/colon_expr_log2.tsv.gz",
        "mutations": "../../cptac/colon_mutations.tsv.gz",
    },
}
# Model-labelled textbook consequences of lesions, in the form of `tumour_truth.tsv`.
FURTHER_TRUTHS = [
    ("lusc", "mutation", "TP53", None, "TP53", -1),
    ("lusc", "mutation", "NFE2L2", None, "NFE2L2", 1),
    ("lusc", "mutation", "KEAP1", None, "NFE2L2", 1),
    ("lusc", "mutation", "RB1", None, "E2F1", 1),
    ("lusc", "copy_number", "SOX2", 1, "SOX2", 1),
    ("lusc", "copy_number", "MYC", 1, "MYC", 1),
    ("lusc", "copy_number", "CDKN2A", -0.5, "E2F1", 1),
    ("colon", "mutation", "TP53", None, "TP53", -1),
    ("colon", "mutation", "APC", None, "TCF7L2", 1),
    ("colon", "mutation", "KRAS", None, "AP1", 1),
    ("colon", "mutation", "SMAD4", None, "SMAD4", -1),
]


@cache
def cohort(name: str, data: Path) -> tuple[Cohort, pd.DataFrame]:
    """With its tumours' normalised expression."""
    files = {
        "mutations": "mutations_mc3.maf.tsv.gz",
        "symbols": "../reference/hgnc_symbols.tsv.gz",
    } | COHORTS[name]
    paths = {key: (data / "tcga" / name / file).resolve() for key, file in files.items()}
    stages = Stages(Inputs(**paths, scale=None if "gene_map" in files else "log"))
    return stages.cohort, stages.normalised()[0].loc[:, ~stages.cohort.is_control]


def prior(data: Path, name: str = "collectri") -> pd.DataFrame:
    return pd.read_table(data / f"activity/{name}.tsv.gz")


@cache
def fitted(name: str, data: Path) -> activity.Result:
    priors = {"regulons": prior(data), "footprints": prior(data, "progeny_top500")}
    return activity.fit(cohort(name, data)[0], **priors, seed=SEED)


def standard(expression: pd.DataFrame) -> pd.DataFrame:
    return (
        expression.sub(expression.mean(axis=1), axis=0)
        .div(expression.std(axis=1), axis=0)
        .fillna(0)
    )


def ulm(
    options: argparse.Namespace, cases: list[tuple[pd.DataFrame, pd.DataFrame]]
) -> list[tuple[pd.DataFrame, float]]:
    """Of each matrix, genes by samples, and prior. Without the peer, tables without rows."""
    if not options.peers:
        return [(values[:0], np.nan) for values, _ in cases]
    calls = [
        (
            "ulm",
            {
                "values": values.to_numpy().T,
                "genes": values.index.tolist(),
                "edges": edges.iloc[:, :3].to_dict("list"),
            },
        )
        for values, edges in cases
    ]
    return [
        (pd.DataFrame(scores.T, names, values.columns), seconds)
        for ((scores, names), seconds), (values, _) in zip(
            python_peers.run(options.peers, calls), cases, strict=True
        )
    ]


def carriers(tumours: Cohort, truth: pd.Series) -> pd.Series:
    """By sample, where it is known."""
    if truth["condition"] == "mutation":
        labels = tumours.labels
        return (labels["gene"] == truth["what"]).groupby(labels["sample"]).any()
    if truth["condition"] == "clinical":
        return tumours.samples[truth["what"]].map({"Positive": True, "Negative": False}).dropna()
    copies = tumours.measurements["copy_number"].loc[truth["what"]].dropna()
    return copies / truth["cut"] > 1


def auc(table: pd.DataFrame, name: str, positive: pd.Series, sign: int) -> float:
    positive = positive[positive.index.isin(table.columns)].astype(bool)
    return (
        area_under_roc(positive.to_numpy(), sign * table.loc[name, positive.index].to_numpy())
        if name in table.index
        else np.nan
    )


def tumours(options: argparse.Namespace) -> Rows:
    data, rows = options.data, []
    priors = prior(data), prior(data, "progeny_top500")
    theirs = iter(
        ulm(
            options,
            [(standard(cohort(name, data)[1]), edges) for name in COHORTS for edges in priors],
        )
    )
    truths, antibodies = (
        pd.read_table(data / f"activity/{name}.tsv") for name in ("tumour_truth", "antibodies")
    )
    further = pd.DataFrame(FURTHER_TRUTHS, columns=truths.columns)
    truths = pd.concat([truths.assign(test="AUC"), further.assign(test="AUC, further")])
    for name in COHORTS:
        (whole, expression), result = cohort(name, data), fitted(name, data)
        methods = {"activity": result.regulators, "ulm": next(theirs)[0], "own_mrna": expression}
        footprints = {"activity": result.footprints, "ulm": next(theirs)[0]}
        for _, truth in truths[truths["cohort"] == name].iterrows():
            positive, what = (
                carriers(whole, truth),
                f"{name}: {truth['regulator']} by {truth['what'][:22]} {truth['condition']}",
            )
            rows.append(
                {
                    "test": truth["test"],
                    "what": what,
                    **{
                        m: auc(t, truth["regulator"], positive, truth["sign"])
                        for m, t in methods.items()
                    },
                }
            )
            if truth["regulator"] == "TP53":
                rows.append(
                    {
                        "test": "p53 footprint",
                        "what": name,
                        **{m: auc(t, "p53", positive, -1) for m, t in footprints.items()},
                    }
                )
        if (path := data / f"tcga/{name}/rppa.tsv.gz").exists():
            levels = pd.read_table(path, index_col=0)
            for antibody, regulator in antibodies[
                antibodies["antibody"].isin(levels.index)
            ].to_numpy():
                found = {
                    m: t.loc[regulator].corr(levels.loc[antibody], "spearman")
                    for m, t in methods.items()
                    if regulator in t.index
                }
                rows.append({"test": "Spearman", "what": f"{name}: {antibody}", **found})
    table = pd.DataFrame(rows).sort_values("test", kind="stable")
    yield from table.to_dict("records")
    yield from (
        table.groupby("test")
        .mean(numeric_only=True)
        .reset_index()
        .assign(what="mean")
        .to_dict("records")
    )


def perturbations(options: argparse.Namespace) -> Rows:
    """Settings were chosen on every other regulator, in the order of their names."""
    signs = np.sign(
        pd.read_table(options.data / "activity/perturbations_signed_ranks.tsv.gz", index_col=0)
    ).astype(float)
    truth, hidden = pd.read_table(options.data / "activity/perturbations_truth.tsv"), signs.copy()
    for experiment, target in truth[truth["target"].isin(signs.index)][
        ["experiment", "target"]
    ].to_numpy():
        hidden.loc[target, experiment] = 0
    theirs = ulm(options, [(values, prior(options.data)) for values in (signs, hidden)])
    for form, values, (of_ulm, _) in zip(("seen", "hidden"), (signs, hidden), theirs, strict=True):
        ours = activity.fit(
            values, regulons=prior(options.data), scale="fold-change", seed=SEED
        ).regulators
        names = sorted(set(truth["target"]))
        for part, chosen in (("all", names), ("not tuned on", names[1::2])):
            known = truth[truth["target"].isin(chosen) & truth["target"].isin(ours.index)]
            regulators = known["target"].unique()
            is_own = (regulators[:, None] == known["target"].to_numpy()).ravel()
            yield {"own transcript": form, "regulators": part, "experiments": len(known)} | {
                method: area_under_roc(
                    is_own,
                    (
                        table.reindex(regulators).fillna(0)[known["experiment"]].to_numpy()
                        * known["sign"].to_numpy()
                    ).ravel(),
                )
                for method, table in (("activity", ours), ("ulm", of_ulm))
            }


def nulls(options: argparse.Namespace) -> Rows:
    """Shares of p-values below 0.05, with regulons' targets or samples' records shuffled."""
    rng, edges = np.random.default_rng(SEED), prior(options.data)
    genes = edges["target"].unique()
    shuffles = {
        "renamed_targets": edges.assign(
            target=edges["target"].map(dict(zip(genes, rng.permutation(genes), strict=True)))
        ),
        "shuffled_edges": edges.assign(target=rng.permutation(edges["target"].to_numpy())),
    }
    for name in COHORTS:
        (whole, expression), result = cohort(name, options.data), fitted(name, options.data)
        row = {
            "data": name,
            "real": (result.p_values["regulators"] < 0.05).mean(axis=None),
            "supported": result.summary["regulators"]["supported"].mean(),
        }
        for form, shuffled in shuffles.items():
            null = activity.fit(whole, regulons=shuffled, seed=SEED)
            row[form] = (null.p_values["regulators"] < 0.05).mean(axis=None)
            row[f"support_{form}"] = (null.summary["regulators"]["p_value"] < 0.05).mean()
        asked, tables = (
            AssociationSettings(
                whole.labels["gene"]
                .value_counts()
                .drop("control", errors="ignore")
                .index[:4]
                .tolist()
            ),
            [],
        )
        for _ in range(10):
            values = result.regulators.set_axis(rng.permutation(result.regulators.columns), axis=1)
            tables.append(
                associate({"regulator": values}, whole, expression, asked).table.dropna(
                    subset="p_value"
                )
            )
        table = pd.concat(tables)
        yield row | (table["p_value"] < 0.05).groupby(table["type"]).mean().to_dict()


def speed(options: argparse.Namespace) -> Rows:
    """1,000 simulated tumours by 20,000 genes, with CollecTRI's. It runs first, for memory."""
    rng, edges = np.random.default_rng(SEED), prior(options.data)
    genes = pd.Index(edges["target"]).union(edges["source"]).unique()
    genes = genes.append(pd.Index([f"simG{number}" for number in range(20_000 - len(genes))]))
    values = rng.normal(8, 1, (20_000, 1000)) + rng.normal(0, 0.2, (20_000, 10)) @ rng.normal(
        size=(10, 1000)
    )
    expression = pd.DataFrame(values, genes, copy=False).add_prefix("simS")
    start = time.process_time()
    result = activity.fit(expression, regulons=edges, scale="log")
    fit, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    result.model.activities(result.model.standardiser.transform(expression))
    scoring = time.process_time()
    result.predict(expression)
    yield {
        "fit_s": fit - start,
        "peak_gb": peak,
        "scoring_s": scoring - fit,
        "predict_s": time.process_time() - scoring,
        "ulm_s": ulm(options, [(expression[:2000], edges), (expression, edges)])[1][1],
    }


PARTS = {part.__name__: part for part in (speed, tumours, perturbations, nulls)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    print_parts(PARTS, options)


if __name__ == "__main__":
    main()
