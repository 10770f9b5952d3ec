"""Which columns of a matrix name its rows, which hold samples, and which are neither."""

import logging
import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd

from pertinfer.data.notes import Note
from pertinfer.errors import InputError, examples
from pertinfer.io.tables.layout import header_key, position_of

_SYMBOLS = (
    *("Hugo_Symbol", "Gene Symbol", "gene_name", "symbol", "hgnc_symbol", "external_gene_name"),
    *("mgi_symbol", "gene_short_name"),
)
_IDS = ("gene_id", "Ensembl_ID", "ensembl_gene_id", "Gene stable ID", "Hybridization REF")
ENTREZ_COLUMNS = (
    *("Entrez_Gene_Id", "Entrez_Id", "entrezgene_id", "entrezgene", "Entrez", "NCBI Gene ID"),
    "NCBI gene (formerly Entrezgene) ID",
)
NAME_COLUMNS = (*_SYMBOLS, "gene", *_IDS)
# With samples in rows.
_SAMPLE_IDS = ("ModelID", "DepMap_ID", "sample", "sample_id")
_OTHER_CORNERS = ("", "id", "genes", "probe", "feature", "E-gene", "index", *_SAMPLE_IDS)
_ANNOTATIONS = (
    *NAME_COLUMNS,
    *(*ENTREZ_COLUMNS, "Locus ID", "Cytoband", "gene_type"),
    *("Name", "Description", "Transcript_ID", "Chr", "Chrom", "Chromosome", "chromosome_name"),
    *("seqnames", "Strand", "Length", "gene_length", "effective_length", "width", "gc_content"),
    *("start_position", "end_position", "gene_start", "gene_end", "gene_chr", "chromStart"),
    "chromEnd",
)
# These describe the gene only beside a chromosome; otherwise they are samples.
_COORDINATES = ("start", "end", "stop")
_CHROMOSOMES = ("chr", "chrom", "chromosome", "chromosomename", "seqnames")
# Spreadsheets' margins, and the statistics of DESeq2, edgeR and limma; as `header_key` gives them.
_SUMMARY = re.compile(
    r"(grand|row)?(totals?|sums?|means?|average|avg|median)(counts?|reads|expression|tpm)?"
    r"|min|max|sd|std|stdev|var|variance|stat|logfc|log2fc|foldchange|logcpm|aveexpr"
    r"|pval|fdr|qval(ue)?|svalue|adjpval|pvalue|padj"
    r"|.*(basemean|log2foldchange|lfcse).*"
)
_OF_A_CONTRAST = re.compile(r"(?<![a-z])(padj|pvalue|logFC|FDR)(?![a-z])", re.IGNORECASE)
# These are statistics only beside `logFC`.
_SHORT_STATISTICS = ("t", "b", "f", "lr")


class Roles(NamedTuple):
    """Positions of columns. A row without a name in the first of `names` goes by the last."""

    names: list[int]
    samples: list[int]


def is_corner(name: str) -> bool:
    return position_of([name], *_ANNOTATIONS, *_OTHER_CORNERS) is not None


def named_and_unknown(header: Sequence[str], texts: Sequence[bool]) -> tuple[list[int], list[int]]:
    """Return the columns that name the rows, and those that neither name nor describe them."""
    keys = list(map(header_key, header))
    others = set(map(header_key, _ANNOTATIONS))
    others.update(_COORDINATES if set(_CHROMOSOMES).intersection(keys) else ())
    others.update(_SHORT_STATISTICS if "logfc" in keys else ())
    names = _name_columns(keys, texts)
    # A first column before the names numbers the rows, unless samples follow it.
    first = int(names[0] < 2 or is_corner(header[0]) or texts[1] or keys[1] in others)
    unknown = [at for at in range(first, len(keys)) if at not in names and keys[at] not in others]
    return names, unknown


def roles_of(origin: object, header: Sequence[str], texts: Sequence[bool]) -> Roles:
    """Choose the columns of names and of samples. `texts` says which columns hold words."""
    names, unknown = named_and_unknown(header, texts)
    candidates = [at for at in unknown if not is_summary(header[at])]
    if not candidates:
        raise InputError(
            f"{origin} has no column of a sample among {examples(header, 8)}. "
            "Give genes by samples, not a table of statistics. Only `activity` reads such a "
            "table, with the scale 'fold-change'."
        )
    # If all are text, the reader names the first cell that is no number.
    samples = [at for at in candidates if not texts[at]] or candidates
    if ignored := [header[at] for at in sorted(set(unknown).difference(samples))]:
        logging.getLogger(__name__).warning(
            "%s: ignored as text or statistics, not samples: %s.", origin, examples(ignored, 12)
        )
    return Roles(names, samples)


def is_summary(name: str) -> bool:
    """Say whether a heading is that of a total or a statistic. In capitals, MAX is a gene."""
    return name != "MAX" and bool(
        _SUMMARY.fullmatch(header_key(name)) or _OF_A_CONTRAST.search(name)
    )


def ignored_columns(header: Sequence[str], roles: Roles, data: str) -> Note:
    used = {*roles.names, *roles.samples}
    names = [name for at, name in enumerate(header) if name and at not in used]
    return Note(data, "ignored", len(names), f"columns that are not samples: {examples(names, 12)}")


def _name_columns(keys: list[str], texts: Sequence[bool]) -> list[int]:
    """Return the column of symbols, if there is one, and that of ids."""
    find = partial(position_of, keys)
    # cBioPortal's methylation tables name a probe's gene under NAME.
    generic = {"entitystableid": ("Name",)}.get(keys[0], ())
    symbols, ids = find(*_SYMBOLS, *generic, "gene"), find(*ENTREZ_COLUMNS, *_IDS)
    if symbols is not None:
        fallback = ids if ids is not None else 0 if texts[0] or keys[0] == "id" else symbols
        return list(dict.fromkeys([symbols, fallback]))
    if texts[0]:
        return [find("ModelID") or 0]
    if (named := find(*_IDS, *_SAMPLE_IDS)) is not None:
        return [named]
    # The first column numbers the rows, or is a sample.
    return [texts.index(True) if any(texts) and ids != 0 else 0]


def named_column(
    frame: pd.DataFrame, name: str, origin: object = "The table of samples and clinical data"
) -> pd.Series:
    """Return the column that the user named, or stop and list those that there are."""
    column = frame[name] if name in frame else find_column(frame, (name,))
    if column is None:
        raise InputError(
            f"{origin} has no column {name!r}. "
            f"Choose from: {examples(frame.columns, 12) or 'none'}."
        )
    return column


def find_column(frame: pd.DataFrame, names: tuple[str, ...]) -> pd.Series | None:
    """Return the first of `names` that is a column with a value, in any case or punctuation."""
    columns = {header_key(str(name)): cells for name, cells in frame.items() if cells.notna().any()}
    return next((columns[key] for key in map(header_key, names) if key in columns), None)
