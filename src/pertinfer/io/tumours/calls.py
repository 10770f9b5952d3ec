"""Tables of mutation calls, in the layouts of the common annotators and portals."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pertinfer.data import barcodes
from pertinfer.data.inputs import Source
from pertinfer.errors import InputError, examples
from pertinfer.io.tables.sources import FrameTable, table_of
from pertinfer.io.tables.table import Table
from pertinfer.io.tumours import gdc
from pertinfer.io.tumours.allele_fractions import fraction_columns, read_fractions
from pertinfer.io.tumours.consequences import names_class, read_classes

# Of MAF, Xena, DepMap, COSMIC, VEP, ANNOVAR and SnpSift; the first that is present counts.
_SAMPLE_COLUMNS = (
    *("Tumor_Sample_Barcode", "Sample_ID", "sample", "ModelID", "DepMap_ID", "Sample name", "IND"),
)
_GENE_COLUMNS = (
    *("Hugo_Symbol", "SYMBOL", "GENE_SYMBOL", "Gene name", "Gene.refGene", "Gene.refGeneWithVer"),
    *("ANN[0].GENE", "ANN[*].GENE", "gene", "Entrez_Gene_Id"),
)
_EFFECT_COLUMNS = (
    *("Variant_Classification", "effect", "Consequence", "VariantInfo", "Mutation Description"),
    *("ExonicFunc.refGene", "ExonicFunc.refGeneWithVer", "ANN[0].EFFECT", "ANN[*].EFFECT"),
    "Mutation_Type",
)
# Read where the first names no class.
_SECOND_EFFECT_COLUMNS = ("Func.refGene", "Func.refGeneWithVer", "Consequence")
_CHANGE_COLUMNS = (
    *("HGVSp_Short", "Protein_Change", "Amino_Acid_Change", "HGVSp", "Mutation AA", "AAChange"),
    *("AAChange.refGene", "AAChange.refGeneWithVer", "ANN[0].HGVS_P", "ANN[*].HGVS_P"),
)
_EXTRA_FIELDS = ("IND", "SYMBOL", "HGVSp", "ZYG")
_KNOWN = (*_SAMPLE_COLUMNS, *_GENE_COLUMNS)
_SEQUENCED_LINE = "#sequenced_samples:"


class Calls(NamedTuple):
    """What one file or folder reports."""

    path: Source
    # `sample`, `gene`, `effect`, `change`, `filter`, `status`, `genotype` and `callers`, as they
    # are written; `allele_fraction`; and what `read_classes` gives.
    rows: pd.DataFrame
    # Also the samples in which nothing was found.
    sequenced: set[str]


def is_maf(source: Source) -> bool:
    """Say whether a table holds calls and not labels: it has a MAF's columns, or classes."""
    if not isinstance(source, Path) and not isinstance(source.value, pd.DataFrame):
        return False
    table = table_of(source, _KNOWN)
    if None not in (table.find(_SAMPLE_COLUMNS[0]), table.find(_GENE_COLUMNS[0])):
        return True
    effects = {*map(table.find, _EFFECT_COLUMNS)}
    return any(
        names_class(cell) for at in effects if at is not None for cell in table.first_cells(at)
    )


def read_calls(
    path: Source, sheet: gdc.SampleSheet | None = None, samples: Collection[str] = ()
) -> Calls:
    """Read a table or a folder of MAFs. Of several columns of names, `samples` choose one."""
    if isinstance(path, Path) and path.is_dir():
        sheet = gdc.sheet_of(path, sheet or {})
        files = gdc.files_in(path, gdc.MAF_FILE, sheet, "MAF")
        parts = [read_calls(file, sheet, samples) for file in files]
        rows = pd.concat([part.rows for part in parts], ignore_index=True)
        return Calls(path, rows, set().union(*(part.sequenced for part in parts)))
    table = _with_extra_columns(table_of(path, known=_KNOWN))
    table.require(*_SAMPLE_COLUMNS)
    change = table.find(*_CHANGE_COLUMNS)
    # Without a column of classes, the protein changes show them.
    find_effect = table.require if change is None else table.find
    names = {name: at for name in _SAMPLE_COLUMNS if (at := table.find(name)) is not None}
    columns = {
        "gene": table.require(*_GENE_COLUMNS),
        "effect": find_effect(*_EFFECT_COLUMNS),
        "second": table.find(*_SECOND_EFFECT_COLUMNS),
        "change": change,
        "filter": table.find("FILTER"),
        "status": table.find("Mutation_Status"),
        "genotype": table.find("ZYG", "Zygosity", "GT"),
        "callers": table.find("callers", "CENTERS"),
    }
    reads = fraction_columns(table)
    rows = table.text(columns | names | reads)
    of_reads = {key: rows[key].rename(table.columns[at]) for key, at in reads.items()}
    rows = rows.assign(sample=_sample_names(rows[list(names)], samples))[["sample", *columns]]
    rows = rows.assign(allele_fraction=read_fractions(of_reads, path))
    is_described = (rows["effect"] != "") | (rows["change"] != "")
    if (unnamed := (rows["sample"] == "") & is_described).any():
        raise InputError(
            f"{path}: a call in {examples(rows.gene[unnamed])} has no sample. Name it."
        )
    rows = rows[rows["sample"] != ""]
    sequenced = set(rows["sample"])
    # Xena lists a tumour without calls in a row that has only its name.
    rows = rows[(rows["gene"] != "") | (rows["effect"] != "")]
    if len(rows) and (rows["gene"] == "").all():
        raise InputError(f"{path}: no call names a gene. Annotate the calls with gene symbols.")
    headed = {
        key: rows[key].rename(table.columns[at]) for key, at in columns.items() if at is not None
    }
    effects = [headed[key] for key in ("effect", "second") if key in headed]
    rows = rows.drop(columns="second").join(read_classes(effects, headed.get("change"), path))
    entry = (sheet or {}).get(gdc.file_key(path.name))
    if entry and len(sequenced) <= 1:
        return Calls(path, rows.assign(sample=entry.sample), {entry.sample})
    listed = [line for line in table.preamble if line.startswith(_SEQUENCED_LINE)]
    sequenced |= {name for line in listed for name in line.removeprefix(_SEQUENCED_LINE).split()}
    return Calls(path, rows, sequenced)


def _sample_names(columns: pd.DataFrame, samples: Collection[str]) -> pd.Series:
    """Return the first column that names any of the samples, its gaps filled from the others."""

    def is_foreign(name: str) -> bool:
        return not any(barcodes.join_names(set(columns[name]), list(samples)).values())

    first, *others = sorted(columns, key=is_foreign) if columns.shape[1] > 1 else columns
    names = columns[first]
    for other in others:
        names = names.where(names != "", columns[other])
    return names


def _with_extra_columns(table: Table) -> Table:
    """Unpack the fields that VEP's default output has in `Extra`, as in `IND=S1;SYMBOL=TP53`."""
    extra = table.find("Extra")
    if extra is None or table.find("Uploaded_variation") is None:
        return table
    frame = table.all_text()
    packed = frame.pop(table.columns[extra])
    for key in _EXTRA_FIELDS:
        values = packed.str.extract(f"(?:^|;){key}=([^;]*)", expand=False)
        if values.notna().any() and table.find(key) is None:
            frame[key] = values
    unpacked = FrameTable.of(table.path, frame, with_index=False)
    if unpacked.find(*_SAMPLE_COLUMNS) is None:
        raise InputError(
            f"{table.path} names no samples. Run VEP with `--individual all --symbol`, or add a "
            "column 'sample'."
        )
    return unpacked
