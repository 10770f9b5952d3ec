"""The labels that a user gives: a row per perturbation, a 0/1 matrix, or a name per sample."""

import logging
import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data import barcodes
from pertinfer.data.cohort import CONTROL, NOTHING_FOUND
from pertinfer.data.inputs import InMemory, Source
from pertinfer.data.labels import DEFAULT_SOURCE, NOT_GENES, Label, label_rows
from pertinfer.data.notes import Note
from pertinfer.errors import InputError, examples
from pertinfer.io.genes.symbols import GeneNamer
from pertinfer.io.screens.guides import perturbation_labels
from pertinfer.io.tables.layout import header_key, is_number
from pertinfer.io.tables.matrix import (
    check_cells,
    read_rows,
)
from pertinfer.io.tables.meanings import may_hold, read_column, value_of
from pertinfer.io.tables.sources import table_of
from pertinfer.io.tables.table import MISSING, Table
from pertinfer.io.tables.vocabularies import (
    AMOUNT,
    CONTROLS,
    NO_VALUE,
    STATUS,
    WILD_TYPE,
    Meaning,
    key_of,
)

_SAMPLE_COLUMNS = ("sample", "sample_id", "cell")
_GENE_COLUMNS = ("gene", "perturbation", "genes", "mutated_gene", "mutated_genes", "genotype")
_STATE_COLUMNS = ("status", "mutated", "mutation_status")
_SEPARATOR = re.compile(r"\s*(?:[;,]|\+(?=\s*\w)|\|(?!\d+\b))\s*")


def read_labels(
    source: Source,
    samples: list[str],
    namer: GeneNamer,
    notes: list[Note],
    genes: Collection[str] = (),
    wild_type: str = NOTHING_FOUND,
) -> list[Label]:
    """Return the labels of these samples, under their names. `genes` are the measured ones.

    wild_type: what `WT` stands for.
    """
    if isinstance(source, InMemory) and isinstance(source.value, pd.Series):
        rows = list(label_rows(perturbation_labels(source.value.rename(str), genes)))
    else:
        table = table_of(source, (*_SAMPLE_COLUMNS, *_GENE_COLUMNS))
        is_long = None not in (table.find(*_SAMPLE_COLUMNS), table.find(*_GENE_COLUMNS))
        matrix = None if is_long else _statuses(table, source)
        rows = _of_table(table, notes) if matrix is None else _of_matrix(matrix, source, samples)
    rows = _as_meant(rows, set(genes), wild_type, notes)
    if not rows:
        raise InputError(f"{source} has no labels. Add a row per sample and perturbed gene.")
    notes.append(Note("labels", "read", len(rows), f"labels from {source.name}", "labels"))
    joined = barcodes.join_names({row[0] for row in rows}, samples)
    matched = [name for given, found in joined.items() for name in found or [given]]
    notes += barcodes.match_samples(matched, samples, source, "labels")
    absent = sorted(given for given, found in joined.items() if not found)
    if 2 * (len(joined) - len(absent)) < min(len(joined), len(samples)):
        unmatched = sorted(set(samples) - set(matched))
        raise InputError(
            f"{source}: {len(absent):,} of {len(joined):,} samples are not in the data, such as "
            f"{examples(absent)}; the data have {examples(unmatched)}. "
            "Use the same names in both, or remove the rows of other samples."
        )
    rows = [(sample, *row[1:]) for row in rows for sample in joined[row[0]]]
    return with_current_genes(rows, namer)


def _as_meant(rows: list[Label], genes: set[str], wild_type: str, notes: list[Note]) -> list[Label]:
    """Make a label for each gene in a cell, spelled as the measured gene or as most labels are."""
    cells = {cell: _names_in(cell, genes) for cell in dict.fromkeys(row[1] for row in rows)}
    written = Counter(name for row in rows for name in cells[row[1]])
    spelling = {
        name.upper(): name for name in sorted(written, key=lambda n: (written[n], n.isupper()))
    }
    spelling |= {name.upper(): name for name in sorted(genes)}
    words = dict.fromkeys(WILD_TYPE.split(), wild_type) | dict.fromkeys(CONTROLS.split(), CONTROL)
    meant = {
        name: name if name in genes else words.get(header_key(name), spelling[name.upper()])
        for name in written
    }
    if not genes.isdisjoint(meant.values()):
        # Beside real genes, `NA` and `not tested` are none.
        unknown = (name for name in meant.keys() - genes if key_of(name) in NO_VALUE)
        meant |= {name: "" for name in unknown if name.lower() != NOTHING_FOUND}
    if changed := [f"{old} as {new or 'missing'}" for old, new in meant.items() if old != new]:
        notes.append(Note("labels", "merged", len(changed), f"names read: {examples(changed, 6)}"))
    return [
        (sample, meant[name], weight, source)
        for sample, cell, weight, source in rows
        for name in cells[cell]
        if meant[name]
    ]


def _names_in(cell: str, genes: set[str]) -> list[str]:
    """Split a cell into names. Spaces and slashes separate only measured genes."""
    if cell in genes:
        return [cell]
    if genes.issuperset(names := re.split(r"[\s/]+", cell)):
        return names
    return [name for name in _SEPARATOR.split(cell) if name]


def with_current_genes(rows: list[Label], namer: GeneNamer) -> list[Label]:
    """Give genes their current names, and write `Control` and `NONE` in small letters."""
    names = namer.names({row[1] for row in rows})
    names |= {name: name.lower() for name in names if name.lower() in NOT_GENES}
    return [(sample, names[gene], weight, source) for sample, gene, weight, source in rows]


def _of_table(table: Table, notes: list[Note]) -> list[Label]:
    """Read a row per sample and gene. A row without a gene leaves its sample unlabelled."""
    if table.find(*_GENE_COLUMNS) is None:
        raise InputError(
            f"{table.path} has no column 'gene' among {examples(table.columns, 6)}. Name one so, "
            "or give a matrix with names in its first column and only 0 and 1 in the others."
        )
    columns = {
        "sample": table.require(*_SAMPLE_COLUMNS),
        "gene": table.require(*_GENE_COLUMNS),
        "weight": table.find("weight"),
        "source": table.find("source"),
        "status": table.find(*_STATE_COLUMNS),
    }
    cells = table.cells(columns)
    rows = {key: column[cells["gene"] != ""] for key, column in cells.items()}
    samples, genes = rows["sample"], rows["gene"]
    if len(unnamed := genes[samples == ""]):
        raise InputError(f"{table.path}: {examples(unnamed)} has no sample. Name it.")

    def meant(key: str, meaning: Meaning) -> NDArray[np.float64]:
        if (at := columns[key]) is None or set(rows[key]) in ({""}, {"1"}):
            return np.ones(len(genes))
        named = pd.Series(rows[key], samples, name=table.columns[at])
        return read_column(named, meaning, table.path).to_numpy(float)

    weights, states = np.nan_to_num(meant("weight", AMOUNT), nan=1.0), meant("status", STATUS)
    if columns["status"] is None:
        _name_unread_status(table, columns.values(), set(zip(samples, genes, strict=True)))
    elif negative := int((states == 0).sum()):
        notes.append(Note("labels", "read", negative, "rows whose status is wild type"))
    is_gene = np.array([gene.lower() not in NOT_GENES for gene in genes], bool)
    # A weight of 0 says that the gene's status is not known.
    weights[np.isnan(states) & is_gene] = 0
    genes = np.where((states == 0) & is_gene, NOTHING_FOUND, genes)
    sources = [source or DEFAULT_SOURCE for source in rows["source"]]
    return list(zip(samples, genes, weights.tolist(), sources, strict=True))


def _name_unread_status(
    table: Table, read: Collection[int | None], pairs: set[tuple[str, str]]
) -> None:
    """Warn of an unread column of yes and no, which may say which rows are perturbations.

    It surely matters if most samples are listed with most genes, as in a melted matrix.
    """
    for at in (at for at in range(len(table.columns)) if at not in read):
        if may_hold(table.text({"": at})[""], STATUS, (0, 1)):
            message = (
                f"{table.path}: the column {table.columns[at]!r} may say which rows are perturbed, "
                "but is not read. Name it 'status' if it does, or else remove it."
            )
            samples, genes = (set(names) for names in zip(*pairs, strict=True))
            if 2 * len(pairs) > len(samples) * len(genes):
                raise InputError(message)
            logging.getLogger(__name__).warning("%s", message)


def _statuses(table: Table, source: Source) -> pd.DataFrame | None:
    """Read a matrix of numbers, or of words such as `MUT` and `WT`; None if it holds neither."""
    names = table.find(*_SAMPLE_COLUMNS) or 0
    others = [at for at in range(len(table.columns)) if at != names]
    first = {cell for at in others for cell in table.first_cells(at)}.difference(MISSING)
    is_boolean = first <= {"True", "False"} and not any(map(table.holds_words, others))
    if first and (is_boolean or all(map(is_number, first))):
        return read_rows(source)
    text = table.all_text()
    text = text.iloc[:, others].set_axis(list(text.iloc[:, names]))
    cells = {cell for cell in set(text.to_numpy().ravel()) if key_of(cell) not in NO_VALUE}
    if not (states := {cell for cell in cells if value_of(cell, STATUS) is not None}):
        return None
    if (is_wrong := text.isin(cells - states)).any(axis=None):
        # A column without any status is no gene's, and its cells may be private.
        shown = sorted(set(text.to_numpy()[is_wrong & text.isin(states).any().to_numpy()]))
        raise InputError(
            f"{table.path} has no column 'gene', and as a matrix it has "
            f"{examples(shown) or 'text'} in {examples(text.columns[is_wrong.any()])}. Name a "
            "column 'gene', or give names in one column and only 0 and 1 in the others."
        )
    meant = read_column(pd.Series(text.to_numpy().ravel(), name="any"), STATUS, table.path)
    return pd.DataFrame(meant.to_numpy(float).reshape(text.shape), text.index, text.columns)


def _of_matrix(matrix: pd.DataFrame, source: Source, samples: list[str]) -> list[Label]:
    """Label from a 0/1 matrix. A sample without a 1 has nothing found, and a gap is unknown."""
    in_rows, in_columns = (
        sum(map(bool, barcodes.join_names(axis, samples).values())) for axis in matrix.axes
    )
    matrix = matrix.T if in_columns > in_rows else matrix
    values = matrix.to_numpy()
    missing = np.isnan(values)
    fault = "not 0 or 1. Give a 0/1 matrix, or a table with the columns 'sample' and 'gene'."
    check_cells(source, matrix, ~(missing | (values == 0) | (values == 1)), fault)
    assayed = ~missing.all(axis=1)
    rows, columns = np.nonzero((values != 0) & assayed[:, None])
    weights = (values[rows, columns] == 1).astype(float).tolist()
    found = [*zip(matrix.index[rows], matrix.columns[columns], weights, strict=True)]
    found += [
        (name, NOTHING_FOUND, 1.0) for name in matrix.index[assayed & ~(values == 1).any(axis=1)]
    ]
    return [(*label, DEFAULT_SOURCE) for label in found]
