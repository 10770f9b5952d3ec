"""Gene names: ids to symbols, and old symbols to current ones."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pertinfer.data.inputs import Source
from pertinfer.data.notes import Note
from pertinfer.errors import InputError, examples
from pertinfer.io.genes.spellings import without_dates, without_ids
from pertinfer.io.tables.columns import ENTREZ_COLUMNS
from pertinfer.io.tables.sources import table_of
from pertinfer.io.tables.table import MISSING

ENSEMBL_ID = re.compile(r"(ENS[A-Z]*GR?\d+)(\.\d+)?(_PAR_Y)?")
SUMMARY_ROW = re.compile(
    r"(grand |column )?(totals?|sums?|mean|average|median)([ _](counts?|reads))?:?|library[ _]size"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
    r"|(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)",
    re.IGNORECASE,
)
_FRACTION = re.compile(r"-?\d+[.,]\d*[1-9]\d*")
# If it knows a smaller share of the rows' names, a table of symbols is taken to be the wrong one.
MIN_SHARE_OF_SYMBOLS = 0.1
_ID_COLUMNS = ("id", "gene_id", "ensembl_gene_id", "Gene stable ID", "SiteID", "IlmnID", "probe")
GENE_COLUMNS = (
    *("symbol", "gene_name", "hgnc_symbol", "Gene Symbol", "UCSC_RefGene_Name", "Approved symbol"),
    "gene",
)


@dataclass(frozen=True)
class SymbolTable:
    """Approved symbols, and the older names that stand for exactly one of them."""

    approved: frozenset[str]
    # Keys are in upper case.
    replacements: dict[str, str]
    # Entrez ids to approved symbols.
    ids: dict[str, str] = field(default_factory=dict)

    def __contains__(self, name: str) -> bool:
        return name in self.approved or name.upper() in self.replacements

    def current(self, names: Iterable[str]) -> list[str]:
        """Return each name's approved symbol. Unknown and ambiguous names stay as they are."""
        return [
            name if name in self.approved else self.replacements.get(name.upper(), name)
            for name in names
        ]


def read_symbol_table(path: Source) -> SymbolTable:
    """Read HGNC's complete set, or a table with columns `Symbol` and `Approved.Symbol`."""
    table = table_of(path, known=("symbol", "Approved.Symbol"))
    approved = table.require("Approved.Symbol", "symbol")
    previous = ("prev_symbol", "Previous symbols", "symbol")
    columns = {
        "approved": approved,
        "previous": table.require(*previous),
        "alias": table.find("alias_symbol", "Alias symbols"),
        "entrez": table.find(*ENTREZ_COLUMNS),
    }
    rows = table.text(columns)
    rows = rows[rows["approved"] != ""]
    symbols = rows["approved"].tolist()
    meanings: dict[str, set[str]] = {}
    # Later kinds override earlier ones: approved beats previous, which beats alias.
    for kind in ("alias", "previous", "approved"):
        found: dict[str, set[str]] = {}
        for cell, symbol in zip(rows[kind].tolist(), symbols, strict=True):
            for name in cell.upper().replace(",", "|").split("|") if cell else ():
                found.setdefault(name.strip(), set()).add(symbol)
        meanings |= found
    replacements = {name: min(own) for name, own in meanings.items() if len(own) == 1}
    ids = _symbols_by_id(rows["entrez"], rows["approved"])
    return SymbolTable(frozenset(symbols), replacements, ids)


def read_gene_map(path: Source) -> dict[str, str]:
    """Map the ids of genes or probes to symbols, and Entrez ids too if the table has both."""
    table = table_of(path, known=(*_ID_COLUMNS, *ENTREZ_COLUMNS, *GENE_COLUMNS))
    symbols = table.require(*GENE_COLUMNS)
    ids, entrez = table.find(*_ID_COLUMNS), table.find(*ENTREZ_COLUMNS)
    ids = int(symbols == 0) if ids is None else ids
    rows = table.text({"id": ids, "entrez": entrez, "gene": symbols})
    return _symbols_by_id(rows["entrez"], rows["gene"]) | _symbols_by_id(rows["id"], rows["gene"])


def _symbols_by_id(ids: pd.Series, symbols: pd.Series) -> dict[str, str]:
    """Map each id to its first symbol. In a column with gaps, an id may be saved as `7157.0`."""
    pairs = zip(ids.tolist()[::-1], symbols.tolist()[::-1], strict=True)
    return {
        _unversioned(name).removesuffix(".0"): gene
        for name, cell in pairs
        if name not in MISSING and (gene := first_symbol(cell)) not in ("", ".", "NA")
    }


def mostly(names: Collection[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(name)) for name in names) > len(names)


def is_gene_id(name: str) -> bool:
    """Say whether a name is an id of Entrez or Ensembl."""
    return name.isdigit() or ENSEMBL_ID.fullmatch(name) is not None


def first_symbol(cell: str) -> str:
    return cell.partition(";")[0].partition(",")[0].strip()


def _unversioned(name: str) -> str:
    match = ENSEMBL_ID.fullmatch(name)
    return match[1] if match else name


@dataclass
class GeneNamer:
    """Gives every data type the same gene names. What cannot be mapped keeps its name."""

    ids: dict[str, str] | None = None
    symbols: SymbolTable | None = None
    # Asked for a gene map when there is none and names turn out to be Ensembl ids.
    find_gene_map: Callable[[], Path] | None = None

    def names(self, mentioned: Iterable[str]) -> dict[str, str]:
        """Return the current names of genes that are mentioned, as in labels."""
        distinct = list(dict.fromkeys(mentioned))
        repaired = zip(without_dates(without_ids(distinct)), distinct, strict=True)
        renamed = self._current(self._mapped([new or old for new, old in repaired]))
        return dict(zip(distinct, renamed, strict=True))

    def rename(self, names: pd.Series) -> pd.Series:
        return names.map(self.names(names.unique())).astype(object)

    def genes_of_rows(
        self, names: Sequence[str], path: object, data: str, rule: str, notes: list[Note]
    ) -> tuple[NDArray[np.intp], pd.Index]:
        """Return the position of each row's gene, or -1 if it has none, and the distinct genes.

        `rule` tells the notes how the rows of one gene will be merged.
        """
        repaired = without_dates(without_ids(names))
        mapped = self._mapped(repaired)
        updated = self._current(mapped)
        # Two genes never merge through an alias: the row with the approved symbol keeps it.
        present, claims = set(mapped), Counter(dict(zip(mapped, updated, strict=True)).values())
        current = [
            old if new in present or claims[new] > 1 else new
            for old, new in zip(mapped, updated, strict=True)
        ]
        self._check_matches(repaired, mapped, path)
        steps = [
            (names, repaired, "names restored from dates or pairs of symbol and id"),
            (repaired, mapped, "ids mapped to symbols"),
            (mapped, current, "old symbols updated"),
        ]
        notes += [
            Note(data, "matched", sum(a != b != "" for a, b in zip(old, new, strict=True)), detail)
            for old, new, detail in steps
        ]
        unmapped = sum(bool(ENSEMBL_ID.fullmatch(name)) for name in current)
        codes, genes = pd.factorize(pd.Index([name or None for name in current]))
        if genes.empty:
            raise InputError(f"{path}: no row has a gene's name. Put names in the first column.")
        merged = genes[np.bincount(codes[codes >= 0]) > 1]
        notes += [
            Note(data, "kept", unmapped, "Ensembl ids without a symbol"),
            Note(
                data,
                "dropped",
                int((codes < 0).sum()),
                "rows without a gene, or with an ambiguous date",
            ),
            Note(
                data,
                "merged",
                len(merged),
                f"genes on several rows, by their {rule}: {examples(merged)}",
            ),
        ]
        return codes, genes

    def _mapped(self, names: list[str]) -> list[str]:
        if self.ids is None and self.find_gene_map and mostly(names, ENSEMBL_ID.fullmatch):
            self.ids = read_gene_map(self.find_gene_map())
        ids = (self.symbols.ids if self.symbols else {}) | (self.ids or {})
        return [ids.get(_unversioned(name), name) for name in names] if ids else names

    def _current(self, names: list[str]) -> list[str]:
        return self.symbols.current(names) if self.symbols else names

    def _check_matches(self, names: list[str], mapped: list[str], path: object) -> None:
        if mostly(names, _FRACTION.fullmatch):
            raise InputError(
                f"{path}: the rows are named {examples(names)}, which are values and not genes. "
                "Put the genes' names in the first column."
            )
        left = [name for name in mapped if is_gene_id(name)]
        if self.ids is not None and mostly(mapped, is_gene_id):
            raise InputError(
                f"{path}: the gene map lacks {len(left):,} of {len(names):,} ids, such as "
                f"{examples(left)}; it has {examples(self.ids)}. Give the map of this annotation."
            )
        if self.symbols is not None:
            known = sum(name in self.symbols for name in mapped)
            if known < MIN_SHARE_OF_SYMBOLS * len(names):
                raise InputError(
                    f"{path}: only {known:,} of the {len(names):,} rows {examples(names)} are in "
                    "the symbol table. Put genes in rows, and give a gene map if these are ids."
                )
