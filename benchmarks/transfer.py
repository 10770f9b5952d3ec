"""`predict` on data unlike the fitted ones: what is used, matched or refused, and how well.

Run from the repository, with any of these parts:
    python -m benchmarks.transfer platforms decisions tissues cells pathways
The limits were chosen on other splits of these cohorts.
"""

import logging
import sys
from collections import Counter
from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.inputs import DATA, PID_V1
from pertinfer import nempi, paradigm
from pertinfer.data.inputs import Inputs
from pertinfer.errors import InputError
from pertinfer.io.frames import inputs_of
from pertinfer.io.pathways import read_pathways
from pertinfer.nempi.model import NempiModel
from pertinfer.preprocess.reference import Reference, fit_reference
from pertinfer.preprocess.stages import Stages
from pertinfer.preprocess.transfer import adapt

SEED = 1000
GENES = ["TP53", "CDH1", "PIK3CA", "GATA3"]
MAF = DATA / "tcga/brca/mutations_mc3.maf.tsv.gz"
LN2 = np.log(2)


@cache
def matrix(name: str, kind: str = "01") -> pd.DataFrame:
    """The tumours (01) or normals (11) of a file, under 15-character barcodes."""
    frame = pd.read_table(DATA / f"tcga/{name}.tsv.gz", index_col=0)
    frame.columns = [
        f"{name[:12]}-{name[13:15] if len(name) > 14 else kind}".replace(".", "-")
        for name in frame.columns
    ]
    kept = ~frame.columns.duplicated() & frame.columns.str.endswith(kind)
    return frame.loc[~frame.index.duplicated(), kept]


@cache
def mutated() -> pd.DataFrame:
    """Sequenced tumours by genes, as a fit reads them."""
    counts = DATA / "tcga/brca/expr_counts_1354genes.tsv.gz"
    labels = Stages(Inputs(expression=counts, mutations=(MAF,))).cohort.labels
    labels = labels[labels["gene"] != "control"]
    table = pd.crosstab(
        labels["sample"].str[:15], labels["gene"].where(labels["gene"].isin(GENES), "")
    )
    return table[GENES] > 0


def subtype(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    clinical = pd.read_table(DATA / "tcga/brca/BRCA_clinicalMatrix.tsv.gz", index_col=0)
    return frame.loc[:, clinical["PAM50Call_RNAseq"].reindex(frame.columns).to_numpy() == name]


def mutants(frame: pd.DataFrame, are: bool = True) -> pd.DataFrame:
    return frame.loc[:, mutated()["TP53"].reindex(frame.columns).to_numpy() == are]


def split() -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """RNA-seq to fit on; and RNA-seq and arrays of other patients."""
    rna, arrays = matrix("brca/expr_rsem_log2_tumours"), matrix("brca/expr_agilent_tumours")
    fitted = rna.sample(frac=0.5, axis=1, random_state=SEED)
    others = (frame.drop(columns=fitted.columns, errors="ignore") for frame in (rna, arrays))
    return fitted, *others  # type: ignore[return-value]


@cache
def brca_model() -> NempiModel:
    return nempi.fit(expression=split()[0], mutations=MAF, genes=GENES, scale="log").model


def outcome(model: NempiModel, data: object, scale: str | None = None) -> tuple[str, pd.DataFrame]:
    """What was done, and Γ."""
    try:
        found = model.apply(Stages(inputs_of(expression=data, scale=scale)))
    except InputError:
        return "refused", pd.DataFrame()
    outliers = len(found.comparison.outliers)
    return found.comparison.action + f", {outliers} outliers" * bool(outliers), found.gamma


def _accuracy(gamma: pd.DataFrame) -> dict[str, str]:
    """Per gene: AUC, mean Γ and the share of mutants; and the Brier score over all."""
    truth = mutated().reindex(gamma.columns).dropna().astype(bool)
    gamma = gamma.loc[GENES, truth.index].T
    return {
        gene: f"{roc_auc_score(truth[gene], gamma[gene]):.2f} "
        f"{gamma[gene].mean():.2f}/{truth[gene].mean():.2f}"
        for gene in GENES
    } | {"brier": f"{np.square(gamma - truth).mean(axis=None):.3f}"}


def platforms() -> None:
    """Accuracy, beside that of the estimator on the values as they come."""
    (fitted, rna, arrays), model, rows = split(), brca_model(), {}
    counts = matrix("brca/expr_counts_1354genes").drop(columns=fitted.columns, errors="ignore")
    for name, (data, scale) in {
        "RNA-seq": (rna, "log"),
        "natural logs": (rna * LN2, "log"),
        "linear": (2**rna, "linear"),
        "arrays": (arrays, "log"),
        "counts": (counts, "counts"),
        "the arrays' genes": (rna[rna.index.isin(arrays.index)], "log"),
        "250 genes": (rna.sample(250, random_state=SEED), "log"),
    }.items():
        action, gamma = outcome(model, data, scale)
        rows[name, action] = _accuracy(gamma) if len(gamma) else {}
        if scale == "log":
            rows[name, "unchecked"] = _accuracy(model.estimator.predict_both(data)[0])
    print(f"AUC, mean Γ/share mutated\n{pd.DataFrame(rows).T.to_string()}", flush=True)


def _draws(frame: pd.DataFrame, size: int, count: int) -> Iterable[pd.DataFrame]:
    if size == 1:
        return (frame[[sample]] for sample in frame.columns[:count])
    return (frame.sample(size, axis=1, random_state=SEED + draw) for draw in range(count))


def _normalised_tumours(project: str) -> pd.DataFrame:
    counts = DATA / "tcga" / project / "expr_htseq_counts.tsv.gz"
    stages = Stages(Inputs(counts, gene_map=DATA / "tcga/reference/gencode_v22.probemap.tsv.gz"))
    return stages.normalised()[0].loc[:, ~stages.cohort.is_control]


def _print_actions(cases: dict[str, pd.DataFrame], reference: Reference | None) -> None:
    """What is done with each cohort, and with draws of 40, 5 and 1 of its samples."""

    def action(frame: pd.DataFrame) -> str:
        cohort = Stages(inputs_of(expression=frame.iloc[:2], scale="log")).cohort
        try:
            found = adapt(frame, cohort, reference, "expression")[1]
        except InputError:
            return "refused"
        return (
            found.action + " with outliers" * bool(found.outliers) + ", doubtful" * found.doubtful
        )

    for name, frame in cases.items():
        # Other names keep normals from being known as such.
        frame = frame.set_axis([f"s{number}" for number in range(frame.shape[1])], axis=1)
        print(f"{name}: all {frame.shape[1]} {action(frame)}", end="")
        for size, count in ((40, 20), (5, 20), (1, 400 if name == "RNA-seq" else 50)):
            if size < frame.shape[1]:
                print(f"; {size}: {dict(Counter(map(action, _draws(frame, size, count))))}", end="")
        print(flush=True)


def decisions() -> None:
    _, rna, arrays = split()
    cases = {
        "RNA-seq": rna,
        "basal": subtype(rna, "Basal"),
        "TP53 mutants": mutants(rna),
        "normals": matrix("brca/expr_rsem_log2_pairs", "11"),
        "natural logs": rna * LN2,
        "arrays": arrays,
        "arrays, basal": subtype(arrays, "Basal"),
        "arrays, luminal A": subtype(arrays, "LumA"),
        "arrays, TP53 mutants": mutants(arrays),
        "arrays, TP53 wild types": mutants(arrays, False),
        "arrays, normals": matrix("brca/expr_agilent_normals", "11"),
        **{name: matrix(f"{name}/expr_rsem_log2_pairs") for name in ("kirc", "thca", "lusc")},
        "gbm": _normalised_tumours("gbm"),
        "shuffled names": rna.set_axis(np.random.default_rng(SEED).permutation(rna.index)),
    }
    _print_actions(cases, brca_model().reference)


def tissues() -> None:
    """Half of LUSC and half of CPTAC's colon cohort as the fit."""
    colon = pd.read_table(DATA / "cptac/colon_expr_log2.tsv.gz", index_col=0)
    cohorts = {"lusc": _normalised_tumours("lusc"), "colon": colon[~colon.index.duplicated()]}
    for name, other in (("lusc", "colon"), ("colon", "lusc")):
        fitted = cohorts[name].sample(frac=0.5, axis=1, random_state=SEED)
        new = cohorts[name].drop(columns=fitted.columns)
        cases = {
            f"{name}, other tumours": new,
            "natural logs": new * LN2,
            other: cohorts[other],
            "brca": split()[1],
            "shuffled names": new.set_axis(np.random.default_rng(SEED).permutation(new.index)),
        }
        _print_actions(cases, fit_reference(fitted, np.zeros(fitted.shape[1], dtype=bool)))


def cells() -> None:
    from anndata import read_h5ad

    screen = read_h5ad(DATA / "perturbseq/norman2019.h5ad")
    rng = np.random.default_rng(SEED)
    kept = rng.random(len(screen)) < 0.5
    genes = ["KLF1", "MAP2K3", "MAP2K6", "MAPK1", "SLC38A2", "TGFBR2"]
    model, new = nempi.fit(expression=screen[kept].copy(), genes=genes).model, screen[~kept].copy()
    targets = new.obs["perturbation"]
    shuffled, logged = new.copy(), new.copy()
    shuffled.var_names = rng.permutation(new.var_names)
    logged.X = new.X.multiply(1e4 / new.obs["total_umis"].to_numpy()[:, None]).log1p().tocsr()
    for name, data, scale in (
        ("counts", new, None),
        ("logs", logged, "log"),
        ("shuffled", shuffled, None),
    ):
        action, gamma = outcome(model, data, scale)
        areas = [
            roc_auc_score(targets == gene, row)
            for gene, row in gamma.iterrows()
            if (targets == gene).any()
        ]
        print(f"Norman, {name}: {action}" + (f", mean AUC {np.mean(areas):.3f}" if areas else ""))
    groups = (new[targets == target].copy() for target in targets.unique())
    print("Each target alone:", dict(Counter(outcome(model, group)[0] for group in groups)))
    alone = (new[[cell]].copy() for cell in range(100))
    print("Each cell alone:", dict(Counter(outcome(model, cell)[0] for cell in alone)), flush=True)


def pathways() -> None:
    """The share of each state, and how the IPAs agree with those from the patients' RNA-seq."""
    fitted, rna, arrays = split()
    result = paradigm.fit(read_pathways(PID_V1)[:10], fitted, scale="log", nulls=0)
    truth = result.predict(rna[rna.index.isin(arrays.index)]).ipa
    for name, data in {
        "natural logs": rna[rna.index.isin(arrays.index)] * LN2,
        "arrays": arrays,
    }.items():
        found = result.predict(data)
        both = truth.columns.intersection(found.ipa.columns)
        agreement = np.corrcoef(*(ipa[both].to_numpy().ravel() for ipa in (truth, found.ipa)))[0, 1]
        shares = found.evidence[["down", "neutral", "up"]].iloc[0].round(2).to_dict()
        print(f"PARADIGM, {name}: {found.comparisons[0].action}, {shares}, r = {agreement:.2f}")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = {part.__name__: part for part in (platforms, decisions, tissues, cells, pathways)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
