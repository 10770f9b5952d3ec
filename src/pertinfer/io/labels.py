"""The labels that a user gives: a row per perturbation, a 0/1 matrix, or a name per sample."""

import math
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from pertinfer.data import barcodes
from pertinfer.data.cohort import CONTROL, LABEL_COLUMNS, NOTHING_FOUND
from pertinfer.data.inputs import InMemory, Source
from pertinfer.data.labels import DEFAULT_SOURCE, NOT_GENES, Label, label_rows
from pertinfer.data.notes import Note
from pertinfer.errors import InputError, examples
from pertinfer.io.screens.guides import perturbation_labels
from pertinfer.io.symbols import GeneNamer
from pertinfer.io.tables.layout import decimal_mark, header_key, is_number
from pertinfer.io.tables.sources import FrameTable, rows_of, table_of
from pertinfer.io.tables.table import MISSING, Table

_SAMPLE_COLUMNS = ("sample", "sample_id", "cell")
_GENE_COLUMNS = ("gene", "perturbation", "genes", "mutated_gene", "mutated_genes", "genotype")
_STATE_COLUMNS = ("status", "mutated", "mutation_status")
# In any case and punctuation.
_WILD_TYPE = ("wt", "wildtype", "unmutated", "notmutated", "nomutation")
_CONTROLS = ("ctrl", "normal", "nontargeting")
_STATES = dict.fromkeys(("1", "true", "yes", "mut", "mutant", "mutated"), 1.0)
_STATES |= dict.fromkeys(("0", "false", "no", *_WILD_TYPE), 0.0)
_SEPARATOR = re.compile(r"\s*(?:[;,]|\+(?=\s*\w)|\|(?!\d+\b))\s*")
_NUMBERS = "biuf"  # kinds of dtype


def read_labels(
    source: Source,
    samples: list[str],
    namer: GeneNamer,
    notes: list[Note],
    genes: Collection[str] = (),
    wild_type: str = NOTHING_FOUND,
) -> list[Label]:
    """The labels of these samples, under their names. `genes` are the measured ones.

    wild_type: what `WT` stands for.
    """
    if isinstance(source, InMemory) and isinstance(source.value, pd.Series):
        rows = list(label_rows(perturbation_labels(source.value.rename(str), genes)))
    else:
        table = table_of(source, (*_SAMPLE_COLUMNS, *_GENE_COLUMNS))
        matrix = _numbers(source) if _is_matrix(table) else _words(table)
        rows = _of_table(table, notes) if matrix is None else _of_matrix(matrix, source, samples)
    rows = _as_meant(rows, set(genes), wild_type, notes)
    if not rows:
        raise InputError(f"{source} has no labels. Add a row per sample and perturbed gene.")
    notes.append(Note("labels", "read", len(rows), f"labels from {source.name}", "labels"))
    joined = barcodes.join_names({row[0] for row in rows}, samples)
    matched = [name for given, found in joined.items() for name in found or [given]]
    notes += barcodes.match_samples(matched, samples, source, "labels")
    strangers = sorted(given for given, found in joined.items() if not found)
    if 2 * (len(joined) - len(strangers)) < min(len(joined), len(samples)):
        unmatched = sorted(set(samples) - set(matched))
        raise InputError(
            f"{source}: {len(strangers):,} of {len(joined):,} samples are not in the data, such as "
            f"{examples(strangers)}; the data have {examples(unmatched)}. "
            "Use the same names in both, or remove the rows of other samples."
        )
    rows = [(sample, *row[1:]) for row in rows for sample in joined[row[0]]]
    return with_current_genes(rows, namer)


def _as_meant(rows: list[Label], genes: set[str], wild_type: str, notes: list[Note]) -> list[Label]:
    """A label per gene of a cell, spelled as the measured gene, or else as most labels spell it."""
    cells = {cell: _names_in(cell, genes) for cell in dict.fromkeys(row[1] for row in rows)}
    written = Counter(name for row in rows for name in cells[row[1]])
    spelling = {
        name.upper(): name for name in sorted(written, key=lambda n: (written[n], n.isupper()))
    }
    spelling |= {name.upper(): name for name in sorted(genes)}
    words = dict.fromkeys(_WILD_TYPE, wild_type) | dict.fromkeys(_CONTROLS, CONTROL)
    meant = {
        name: name if name in genes else words.get(header_key(name), spelling[name.upper()])
        for name in written
    }
    if not genes.isdisjoint(meant.values()):
        # Beside real genes, `NA` is none.
        meant |= {name: "" for name in (*MISSING, "-") if name in meant.keys() - genes - {"None"}}
    if changed := [f"{old} as {new or 'missing'}" for old, new in meant.items() if old != new]:
        notes.append(Note("labels", "merged", len(changed), f"names read: {examples(changed, 6)}"))
    return [
        (sample, meant[name], weight, source)
        for sample, cell, weight, source in rows
        for name in cells[cell]
        if meant[name]
    ]


def _names_in(cell: str, genes: set[str]) -> list[str]:
    """Spaces and slashes separate only measured genes, since other names may hold them."""
    if cell in genes:
        return [cell]
    if genes.issuperset(names := re.split(r"[\s/]+", cell)):
        return names
    return [name for name in _SEPARATOR.split(cell) if name]


def with_current_genes(rows: list[Label], namer: GeneNamer) -> list[Label]:
    """Genes get their current names, and `Control` and `NONE` are written in small letters."""
    names = namer.names({row[1] for row in rows})
    names |= {name: name.lower() for name in names if name.lower() in NOT_GENES}
    return [(sample, names[gene], weight, source) for sample, gene, weight, source in rows]


def _is_matrix(table: Table) -> bool:
    """Beside one column of names, all holds numbers."""
    if table.find(*_SAMPLE_COLUMNS) is not None and table.find(*_GENE_COLUMNS) is not None:
        return False
    if isinstance(table, FrameTable):
        numeric = [dtype.kind in _NUMBERS for dtype in table.frame.dtypes]
        return any(numeric) and all(numeric[1:]) and not table.frame.empty
    cells = [cell for row in table.first_rows for cell in row.cells[1:] if cell not in MISSING]
    return bool(cells) and all(map(is_number, cells))


def _of_table(table: Table, notes: list[Note]) -> list[Label]:
    """A row without a gene leaves its sample unlabelled."""
    if table.find(*_GENE_COLUMNS) is None:
        raise InputError(
            f"{table.path} has no column 'gene' among {examples(table.columns, 6)}. Name one so, "
            "or give a matrix with names in its first column and only 0 and 1 in the others."
        )
    required = table.require(*_SAMPLE_COLUMNS), table.require(*_GENE_COLUMNS)
    positions = (*required, table.find("weight"), table.find("source"), table.find(*_STATE_COLUMNS))
    if isinstance(table, FrameTable):
        blank = [""] * len(table.frame)
        columns = [blank if at is None else table.cells(at) for at in positions]
    else:
        if positions[2] is not None:
            decimal_mark(table.path, table.first_rows, [positions[2]], table.delimiter)
        text = table.text(dict(zip([*LABEL_COLUMNS, "state"], positions, strict=True)))
        columns = [column.tolist() for _, column in text.items()]
    rows = [row for row in zip(*columns, strict=True) if row[1]]
    if unnamed := [gene for sample, gene, *_ in rows if not sample]:
        raise InputError(f"{table.path}: {examples(unnamed)} has no sample. Name it.")
    states = {cell: _STATES.get(_state_key(cell)) for cell in set(columns[-1])}
    # A column of states, as in a melted matrix, also lists genes that are not perturbed.
    is_melted = 0 in states.values()
    if negative := sum(states[row[-1]] == 0 for row in rows):
        detail = f"labels whose column {table.columns[positions[-1] or 0]!r} says wild type or 0"
        notes.append(Note("labels", "dropped", negative, detail, "labels"))
    return [
        (
            sample,
            NOTHING_FOUND if states[state] == 0 else gene,
            0.0 if is_melted and state in MISSING else _weight(weight, table.path, sample, gene),
            source or DEFAULT_SOURCE,
        )
        for sample, gene, weight, source, state in rows
    ]


def _weight(cell: str, path: Path, sample: str, gene: str) -> float:
    try:
        weight = 1.0 if cell in MISSING else float(cell.replace(",", "."))
    except ValueError:
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise InputError(
            f"{path}, sample {sample!r}, gene {gene!r}: the weight is {cell!r}. "
            "Write a number that is not negative."
        )
    return weight


def _state_key(cell: str) -> str:
    """A number keeps its sign and its point, so that -1 is not 1."""
    return cell.removesuffix(".0") if is_number(cell) else header_key(cell)


def _numbers(source: Source) -> pd.DataFrame:
    if isinstance(source, InMemory):
        first, dtype = next(source.value.dtypes.items())
        if dtype.kind not in _NUMBERS or first in _SAMPLE_COLUMNS:
            source = InMemory(source.name, source.value.set_index(first))
    return rows_of(source)


def _words(table: Table) -> pd.DataFrame | None:
    """A matrix of words such as `MUT` and `WT`, or `TRUE` and `FALSE`, as numbers."""
    if table.find(*_SAMPLE_COLUMNS) is not None and table.find(*_GENE_COLUMNS) is not None:
        return None
    names = str(table.find(*_SAMPLE_COLUMNS) or 0)
    text = table.text({str(at): at for at in range(len(table.columns))}).set_index(names)
    text.columns = [table.columns[int(at)] for at in text.columns]
    cells = set(text.to_numpy().ravel()) - {*MISSING}
    states = {cell: _STATES[key] for cell in cells if (key := _state_key(cell)) in _STATES}
    if not states:
        return None
    if others := sorted(cells - set(states)):
        raise InputError(
            f"{table.path} has no column 'gene', and as a matrix it has {examples(others)} in "
            f"{examples(text.columns[text.isin(others).any()])}. Name a column 'gene', or give "
            "names in one column and only 0 and 1 in the others."
        )
    return text.map(states.get).astype(float)


def _of_matrix(matrix: pd.DataFrame, source: Source, samples: list[str]) -> list[Label]:
    """Samples may be rows or columns. One without a 1 has nothing found; a gap is unknown."""
    in_rows, in_columns = (
        sum(map(bool, barcodes.join_names(axis, samples).values())) for axis in matrix.axes
    )
    matrix = matrix.T if in_columns > in_rows else matrix
    values = matrix.to_numpy()
    missing = np.isnan(values)
    if (wrong := ~(missing | (values == 0) | (values == 1))).any():
        row, column = np.unravel_index(wrong.argmax(), wrong.shape)
        raise InputError(
            f"{source}, {matrix.index[row]!r} and {matrix.columns[column]!r}: "
            f"{values[row, column]:g} is not 0 or 1. Give a 0/1 matrix of samples and genes, or a "
            "table with the columns 'sample' and 'gene'."
        )
    assayed = ~missing.all(axis=1)
    rows, columns = np.nonzero((values != 0) & assayed[:, None])
    weights = (values[rows, columns] == 1).astype(float).tolist()
    found = [*zip(matrix.index[rows], matrix.columns[columns], weights, strict=True)]
    found += [
        (name, NOTHING_FOUND, 1.0) for name in matrix.index[assayed & ~(values == 1).any(axis=1)]
    ]
    return [(*label, DEFAULT_SOURCE) for label in found]
