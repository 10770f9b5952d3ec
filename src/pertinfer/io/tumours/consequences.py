"""What a call does to the protein, and whether it passed its caller's filters."""

import re

import pandas as pd

from pertinfer.data.mutations import CLASSES, NON_CODING, SILENT, class_of_change
from pertinfer.io.tables.layout import header_key
from pertinfer.io.tables.meanings import read_column
from pertinfer.io.tables.vocabularies import MUTATION_CLASS, NO_VALUE, Meaning, key_of

_BETWEEN_TERMS = "[;,&+|]"
_GRAVEST_FIRST = (*CLASSES, SILENT, NON_CODING, "")
_CHANGE_AS_CLASS = MUTATION_CLASS._replace(
    name="a protein change",
    remedy="Add a column Variant_Classification, or write changes like p.R175H",
)
# MC3 flags these for how a sample was prepared, paired or captured, not for doubt of the call.
_HARMLESS = {
    *("", "pass", "passed", "keep", "wga", "nativewgamix"),
    *("nonpreferredpair", "gapfiller", "bitgt", "nonexonic"),
}


def names_class(cell: str) -> bool:
    """Say whether any term of a cell is a class of mutation."""
    (read,) = MUTATION_CLASS.codings
    return any(read(key_of(term)) for term in re.split(_BETWEEN_TERMS, cell))


def read_classes(
    effects: list[pd.Series], changes: pd.Series | None, origin: object
) -> pd.DataFrame:
    """Return each call's gravest `class`, which may be empty, and whether it is `synonymous`.

    Each column of `effects`, and then the protein change, is read where those before gave no
    class. So ANNOVAR's region says `splicing` of a call that has no exonic function.
    """
    found = pd.Series(dtype=object)
    calls = (effects[0] if changes is None else changes).index

    def with_classes_of(terms: pd.Series, meaning: Meaning) -> pd.Series:
        read = read_column(terms, meaning, origin)
        return pd.concat([found, read[read.isin(_GRAVEST_FIRST[:-1])].astype(object)])

    for cells in effects:
        cells = cells.drop(found.index)
        terms = cells.map({c: re.split(_BETWEEN_TERMS, c) for c in cells.unique()}).explode()
        found = with_classes_of(terms, MUTATION_CLASS)
    if changes is not None:
        cells = changes.drop(found.index)
        # Beside a column of classes, a change that shows no class adds nothing.
        shown = {c: class_of_change(c) or ("" if effects else c) for c in cells.unique()}
        found = with_classes_of(cells.map(shown), _CHANGE_AS_CLASS)
    ranks = found.map(_GRAVEST_FIRST.index).astype(int).groupby(level=0).min()
    gravest = ranks.reindex(calls, fill_value=-1).map(_GRAVEST_FIRST.__getitem__)
    synonymous = calls.isin(found.index[found == SILENT])
    return pd.DataFrame({"class": gravest.astype(object), "synonymous": synonymous})


def is_rejected(flags: str) -> bool:
    """Say whether a call failed its `FILTER`. By VCF's rule any flag means that it did."""
    keys = map(header_key, re.split(_BETWEEN_TERMS, flags))
    return not _HARMLESS.issuperset(keys) and key_of(flags) not in NO_VALUE
