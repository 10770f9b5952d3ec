"""What can be downloaded, and which downloads make up a data set. Nothing here uses the network."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Entry = dict[str, Any]
Recipe = Literal["file", "string", "drivers", "pathways", "gdc", "columns", "rows", "projects"]
JOINS = ("columns", "rows", "projects")


@dataclass(frozen=True)
class Download:
    """A file or folder below the download folder, and what it is made from."""

    target: str
    # Each is server/path; for the GDC, projects and a data type.
    parts: tuple[str, ...]
    # Other than `file` and `gdc`, a function of convert.py or joins.py.
    recipe: Recipe = "file"

    @property
    def is_folder(self) -> bool:
        return self.recipe in ("pathways", "gdc")


def _file(name: str) -> Download:
    return Download(name, (name,))


SERVERS = (
    *("gdc", "xena_gdc", "xena_tcga", "geo", "paradigm", "shift"),
    *("string", "msigdb", "hgnc", "bailey", "zenodo", "omnipath"),
)
TCGA_PROJECTS = (
    *("ACC", "BLCA", "BRCA", "CESC", "CHOL", "COAD", "DLBC", "ESCA", "GBM", "HNSC", "KICH"),
    *("KIRC", "KIRP", "LAML", "LGG", "LIHC", "LUAD", "LUSC", "MESO", "OV", "PAAD", "PCPG"),
    *("PRAD", "READ", "SARC", "SKCM", "STAD", "TGCT", "THCA", "THYM", "UCEC", "UCS", "UVM"),
)
# As the value of a data type, this asks for its download.
DOWNLOAD = "download"

REFERENCES = {
    "gencode": _file("xena_gdc/gencode.v36.annotation.gtf.gene.probemap"),
    "hgnc": _file("hgnc/hgnc_complete_set_2024-12-03.txt"),
    "go": _file("msigdb/2023.2.Hs/c5.go.bp.v2023.2.Hs.symbols.gmt"),
    "collectri": _file("zenodo/CollecTRI_regulons.csv"),
    "progeny": _file("omnipath/progeny.tsv"),
    "omnipath": _file("omnipath/interactions.tsv"),
    "string": Download(
        "string/human_v12.0.tsv",
        tuple(
            f"string/protein.{part}.v12.0/9606.protein.{part}.v12.0.txt.gz"
            for part in ("links", "info")
        ),
        "string",
    ),
    "drivers": Download(
        "bailey/drivers.tsv", ("bailey/1-s2.0-S009286741830237X-mmc1.xlsx",), "drivers"
    ),
}

# What the header of each of these files must name. A live query has no checksum to go by.
HEADERS = {
    "CollecTRI_regulons.csv": ("source", "target", "weight"),
    "progeny.tsv": ("genesymbol", "label", "value", "record_id"),
    "interactions.tsv": (
        *("source_genesymbol", "target_genesymbol"),
        *("consensus_stimulation", "consensus_inhibition"),
    ),
}

# Its names.tab lists four pathways that have no file.
_PID_V1 = [f"pid_{n}_pathway.tab" for n in range(1, 136) if n not in (8, 99, 121, 132)]
COLLECTIONS = {
    "pid_v1": Download(
        "pathways/pid_v1",
        tuple(f"paradigm/pathways/pathways_v1/{name}" for name in ("names.tab", *_PID_V1)),
        "pathways",
    ),
    "pid_v2": Download(
        "pathways/pid_v2",
        ("paradigm/pathways/pathways_v2/names.tab", "paradigm/bin/pathway_constitutive_v2.zip"),
        "pathways",
    ),
    "global_v1": Download(
        "pathways/global_v1_pathway.tab", ("paradigm/pathways/global_v1/pid_500_pathway.tab",)
    ),
    "shift_example": Download(
        "pathways/shift_example_pathway.tab",
        ("shift/examples/data/paradigm/clusterFiles/tcgaLU_pathway.tab",),
    ),
}

_CLINICAL_MATRIX = "xena_tcga/TCGA.{0}.sampleMap/{0}_clinicalMatrix"
_GISTIC = "xena_tcga/TCGA.{0}.sampleMap/Gistic2_CopyNumber_Gistic2_all_thresholded.by_genes.gz"

_ADAMSON_RUNS = {
    "pilot": "GSM2406675_10X001",
    "epistasis": "GSM2406677_10X005",
    "main": "GSM2406681_10X010",
}
_ADAMSON_FILES = {
    "expression": "matrix.mtx.txt.gz",
    "features": "genes.tsv.gz",
    "barcodes": "barcodes.tsv.gz",
    "guides": "cell_identities.csv.gz",
}


def address_of(name: str, addresses: Mapping[str, str]) -> str:
    """Return the URL or local path of server/path, by the longest address that begins it."""
    known = {key.rstrip("/"): value for key, value in addresses.items()}
    start = max((key for key in known if f"{name}/".startswith(f"{key}/")), key=len)
    return known[start].rstrip("/") + name.removeprefix(start)


def projects_in(entry: Entry) -> list[str]:
    """Return the codes of a data set's TCGA projects."""
    codes = entry.get("tcga") or []
    return sorted(set(codes)) if isinstance(codes, list) else [codes]


def with_downloads(entry: Entry) -> Entry:
    """Return a data set's keys, with a `Download` for each public file that it does not replace."""
    offered = _tcga(entry) if entry.get("tcga") else _adamson(entry) if entry.get("adamson") else {}
    given = {key: value for key, value in entry.items() if value != DOWNLOAD or key not in offered}
    merged = offered | given
    if merged.get("genome_build") == "hg38":
        merged.setdefault("gene_map", "gencode")
    if len(codes := projects_in(entry)) > 1:
        own = merged.get("clinical") or []
        table = _joined(codes, _CLINICAL_MATRIX, "projects", "projects.tsv")
        merged["clinical"] = [table, *(own if isinstance(own, list) else [own])]
    for key, name in (("gene_map", "gencode"), ("symbols", "hgnc")):
        if merged.get(key) == name:
            merged[key] = REFERENCES[name]
    return {key: value for key, value in merged.items() if value is not None}


def _tcga(entry: Entry) -> Entry:
    """List TCGA's downloads with the settings to read them, which never apply to a user's file."""
    codes, harmonised = projects_in(entry), "xena_gdc/TCGA-{0}"
    expression = {
        "expression": _joined(
            codes, f"{harmonised}.star_counts.tsv.gz", "columns", "counts.tsv.gz"
        ),
        "scale": "log-counts",
        "gene_map": "gencode",
    }
    mutations = _joined(codes, f"{harmonised}.somaticmutation_wxs.tsv.gz", "rows", "calls.tsv")
    if entry.get("source") == "gdc":
        expression = {"expression": _gdc(codes, "expression"), "scale": "counts"}
        mutations = _gdc(codes, "mutations")
    gistic = _joined(codes, _GISTIC, "columns", "gistic.tsv.gz")
    clinical = [
        _joined(codes, _CLINICAL_MATRIX, "rows", "clinical.tsv"),
        _joined(codes, "xena_tcga/survival/{0}_survival.txt", "rows", "survival.tsv"),
    ]
    betas = _joined(codes, f"{harmonised}.methylation450.tsv.gz", "columns", "betas.tsv.gz")
    groups: dict[str, Entry] = {
        "expression": {**expression, "symbols": "hgnc"},
        "mutations": {"mutations": mutations, "symbols": "hgnc"},
        "copy_number": {"copy_number": gistic, "copy_number_kind": "calls", "symbols": "hgnc"},
        "clinical": {"clinical": clinical},
        "methylation": {
            "methylation": betas,
            "probe_map": _file("xena_gdc/HM450.hg38.manifest.gencode.v36.probeMap"),
        },
    }
    # Methylation is gigabytes, so it must be asked for.
    chosen = {"methylation": None} | entry
    wanted = [group for key, group in groups.items() if chosen.get(key, DOWNLOAD) == DOWNLOAD]
    return {key: value for group in wanted for key, value in group.items()}


def _joined(codes: list[str], pattern: str, recipe: Recipe, name: str) -> Download:
    """Return one project's file as it is, or those of several as one file of this name."""
    parts = tuple(map(pattern.format, codes))
    return Download(f"tcga/{'_'.join(codes)}/{name}", parts, recipe) if codes[1:] else _file(*parts)


def _gdc(codes: list[str], data_type: str) -> Download:
    projects = [f"TCGA-{code}" for code in codes]
    return Download(f"gdc/TCGA-{'_'.join(codes)}/{data_type}", (*projects, data_type), "gdc")


def _adamson(entry: Entry) -> Entry:
    experiment, _, treatment = entry["adamson"].partition("_")
    run = _ADAMSON_RUNS[experiment]
    offered: Entry = {"assay": "single-cell"}
    if treatment:
        offered["subset"] = {"gem_group": int(treatment)}
    # The three tables describe the rows and columns of the bare matrix, and of no other file.
    expression = entry.get("expression", DOWNLOAD) or ""
    if expression == DOWNLOAD or ".mtx" in expression.rpartition("/")[2]:
        stem = f"geo/{run.partition('_')[0]}/suppl/{run}"
        offered |= {key: _file(f"{stem}_{part}") for key, part in _ADAMSON_FILES.items()}
    return offered
