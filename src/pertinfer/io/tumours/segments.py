"""Copy-number segments, as genes by samples."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.inputs import Inputs, Source
from pertinfer.data.notes import Note
from pertinfer.errors import InputError, examples
from pertinfer.io.genes.positions import PLACE, placed, placed_genes
from pertinfer.io.tables.meanings import read_numbers
from pertinfer.io.tables.sources import table_of
from pertinfer.io.tables.vocabularies import NUMBER

_DATA = "copy number"
_FILE = re.compile(r"(\.call|\.called|\.cr)?\.(cns|seg)(\.txt|\.v\d+\.txt)?(\.gz)?$")
_VALUES = (
    *("Segment_Mean", "seg.mean", "log2", "Seg.CN", "MEAN_LOG2_COPY_RATIO", "log2_ratio", "logR"),
    *("Copy_Number", "total_cn", "Modal_Total_CN", "cn", "value"),
)
_SAMPLES = (
    *("Sample", "Sample_ID", "ID", "Tumor_Sample_Barcode", "ModelID", "DepMap_ID"),
    *("GDC_Aliquot", "GDC_Aliquot_ID"),
)
# Per build: the middles of genes that tell it, and the lengths of chromosomes 1 to 22 and X, in Mb.
_LANDMARKS = {
    "hg19": {"TP53": 7.58, "MYC": 128.75, "PTEN": 89.68, "ERBB2": 37.87, "KRAS": 25.38},
    "hg38": {"TP53": 7.67, "MYC": 127.74, "PTEN": 87.92, "ERBB2": 39.71, "KRAS": 25.23},
}
_LENGTHS = {
    "hg19": "249.3 243.2 198.1 191.2 181.0 171.2 159.2 146.4 141.3 135.6 135.1 133.9 115.2 107.4 "
    "102.6 90.4 81.2 78.1 59.2 63.1 48.2 51.4 155.3",
    "hg38": "249.0 242.2 198.3 190.3 181.6 170.9 159.4 145.2 138.4 133.8 135.1 133.3 114.4 107.1 "
    "102.0 90.4 83.3 80.4 58.7 64.5 46.8 50.9 156.1",
}
_CHROMOSOMES = (*map(str, range(1, 23)), "X")


def are_segments(source: Source) -> bool:
    if source.is_dir():
        return True
    table = table_of(source, _VALUES)
    return all(table.find(*names) is not None for names in (*PLACE.values(), _VALUES))


def read_segments(source: Source, inputs: Inputs, notes: list[Note]) -> pd.DataFrame:
    """Give each gene the value of the segment that covers most of it, or NaN if none does."""
    build = inputs.genome_build
    if not build or not inputs.gene_map:
        raise InputError(
            f"{source} holds segments. Declare their --genome-build, hg19 or hg38, and give a "
            "--gene-map of that build with the columns gene, chrom, chromStart and chromEnd. "
            "GENCODE's for hg38 is the default."
        )
    genes = _gene_positions(inputs.gene_map, build)
    segments = pd.concat(map(_segments, _files(source)), ignore_index=True)
    _check_ends(segments, source, build)
    segments = segments.dropna(subset="value")
    codes, samples = pd.factorize(segments["sample"])
    values = np.full((len(genes), len(samples)), np.nan)
    for chromosome, part in segments.assign(code=codes).groupby("chromosome"):
        rows = np.flatnonzero(genes["chromosome"] == chromosome)
        places = genes[["start", "end"]].to_numpy()[rows]
        for code, own in part.groupby("code"):
            values[rows, code] = _covering(places, own[["start", "end", "value"]].to_numpy())
    covered = ~np.isnan(values).all(axis=1)
    if not covered.any():
        raise InputError(
            f"{source}: no segment covers a gene of {inputs.gene_map}. The segments are on "
            f"{examples(segments['chromosome'].unique())}, the genes on "
            f"{examples(genes['chromosome'].unique())}. Give the map of this genome."
        )
    notes.append(Note(_DATA, "merged", len(segments), f"segments into genes of {build}"))
    return pd.DataFrame(values[covered], pd.Index(genes["gene"][covered].tolist()), samples)


def _covering(genes: NDArray, segments: NDArray) -> NDArray:
    ends = np.minimum(genes[:, 1, None], segments[:, 1])
    overlap = ends - np.maximum(genes[:, 0, None], segments[:, 0])
    return np.where(overlap.max(axis=1) >= 0, segments[overlap.argmax(axis=1), 2], np.nan)


def _files(source: Source) -> list[Source]:
    if not (isinstance(source, Path) and source.is_dir()):
        return [source]
    found: dict[str, Source] = {}
    # CNVkit writes a.cns and a.call.cns; the calls sort first. Its bintest files hold no segments.
    for path in sorted(source.rglob("[!.]*")):
        if _FILE.search(path.name) and ".bintest." not in path.name:
            found.setdefault(_FILE.sub("", str(path)), path)
    if not found:
        raise InputError(f"{source} holds no .seg or .cns files. Give those, or one table.")
    return list(found.values())


def _segments(source: Source) -> pd.DataFrame:
    table = table_of(source, _VALUES)
    sample = table.find(*_SAMPLES)
    if sample is None and table.find(*PLACE["chromosome"]) == 1:
        sample = 0
    rows = placed(table, sample=sample, value=table.require(*_VALUES))
    rows["value"] = read_numbers(rows["value"], table.path, NUMBER)
    return rows.assign(sample=_FILE.sub("", source.name)) if sample is None else rows


def _gene_positions(source: Source, build: str) -> pd.DataFrame:
    genes = placed_genes(source)
    hits = {
        name: (genes["gene"].map(marks) * 1e6).between(genes["start"], genes["end"]).sum()
        for name, marks in _LANDMARKS.items()
    }
    if hits[found := max(hits, key=hits.__getitem__)] > hits[build]:
        raise InputError(
            f"{source} places genes as in {found}, but the genome build is declared as {build}. "
            "Give a gene map of the segments' build."
        )
    return genes


def _check_ends(segments: pd.DataFrame, source: Source, build: str) -> None:
    lengths = dict(zip(_CHROMOSOMES, map(float, _LENGTHS[build].split()), strict=True))
    beyond = segments[segments["end"] / 1e6 > segments["chromosome"].map(lengths)]
    if len(beyond):
        first = beyond.iloc[0]
        raise InputError(
            f"{source}: a segment ends at {first['end']:,.0f}, beyond the end of chromosome "
            f"{first['chromosome']} in {build}. Declare the --genome-build that the segments have."
        )
