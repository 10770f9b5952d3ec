"""The real cohorts on which `drivers` is measured."""

from pathlib import Path

from pertinfer.data.inputs import Inputs

# Settings were chosen on these. The others were only measured.
TUNED_ON = ("brca", "gbm", "thca")
# Each cohort's name in the list of drivers of Bailey et al. (2018).
CANCERS = {
    **{name: name.upper() for name in ("brca", "gbm", "thca", "lusc", "kirc")},
    "colon": "COADREAD",
}
KNOWN_MIMICS = {
    "PIK3CA": ("AKT1", "mutated"),
    "TP53": ("MDM2", "amplified"),
    "RB1": ("CDK4", "amplified"),
    "NFE2L2": ("KEAP1", "mutated"),
}


def cohort_inputs(data: Path) -> dict[str, Inputs]:
    tcga, reference = data / "tcga", data / "tcga/reference"
    counts = {
        "expression": "expr_htseq_counts",
        "copy_number": "cn_gene_log2ratio",
        "clinical": "clinical_cdr",
    }
    pairs = {"expression": "expr_rsem_log2_pairs", "copy_number": "cn_gene_log2ratio"}
    files = {
        "brca": {
            "expression": "expr_rsem_log2_tumours",
            "copy_number": "gistic_thresholded",
            "methylation": "meth_beta_gene_mean",
            "clinical": "clinical_cdr",
        },
        "gbm": counts,
        "thca": pairs | {"clinical": "clinical"},
        "lusc": counts | {"mutations": "mutations_firehose.maf"},
        "kirc": pairs | {"clinical": "clinical"},
    }
    cohorts = {}
    for name, own in files.items():
        own = {"mutations": "mutations_mc3.maf"} | own
        paths = {key: tcga / name / f"{stem}.tsv.gz" for key, stem in own.items()}
        reading = {"scale": "log"}
        if "counts" in own["expression"]:
            reading = {"gene_map": reference / "gencode_v22.probemap.tsv.gz"}
        cohorts[name] = Inputs(
            **paths,
            **reading,
            symbols=reference / "hgnc_symbols.tsv.gz",
            samples=reference / "purity.tsv",
        )
    cohorts["colon"] = Inputs(
        data / "cptac/colon_expr_log2.tsv.gz",
        scale="log",
        mutations=data / "cptac/colon_mutations.tsv.gz",
    )
    return cohorts
