"""The one reader of columns with a meaning, such as a sign, an event, a status or a group.

Each cell is understood, or is a known word for a missing value, or stops the run.
"""

import logging
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from pertinfer.errors import InputError, examples
from pertinfer.io.tables.layout import THOUSANDS, is_number
from pertinfer.io.tables.vocabularies import (
    AMOUNT,
    NO_VALUE,
    NUMBER,
    SIGN,
    UNKNOWN,
    Meaning,
    either,
    key_of,
)

MOST_CODES = 6  # a column with no more different numbers than this holds codes of groups


def read_column(cells: pd.Series, meaning: Meaning, origin: object = None) -> pd.Series:
    """Return what each cell means, or NaN where it is missing. Messages give the Series' name."""
    codes, distinct = pd.factorize(cells)
    texts = [as_text(cell) for cell in distinct]
    keys = list(map(key_of, texts))
    place = f"{f'{origin}: the' if origin else 'The'} column {cells.name!r}"
    if cells.dtype.kind != "f" and (doubtful := _may_be_thousands(texts)):
        raise InputError(
            f"{place} has {doubtful!r}, which may hold a decimal mark or a thousands separator. "
            "Save the table with decimal points and no thousands separators."
        )
    sizes = np.bincount(codes[codes >= 0], minlength=len(keys))
    readings = [[read(key) for key in keys] for read in meaning.codings]

    def unread(values: list[Any]) -> list[int]:
        return [at for at, value in enumerate(values) if value is None and keys[at] not in NO_VALUE]

    # Of codings that leave equally many cells unread, the one that takes fewest for missing.
    values = min(readings, key=lambda found: (sizes[unread(found)].sum(), found.count(None)))
    if wrong := unread(values):
        rows = cells.index[np.isin(codes, wrong)]
        first = f", as for {rows[0]!r}" if rows.dtype.kind not in "iu" else ""
        raise InputError(
            f"{place} has "
            f"{examples((texts[at][:60] for at in wrong), 6)} ({len(rows):,} of {len(cells):,} "
            f"cells{first}), which cannot be read as {meaning.name}. {meaning.remedy}, or NA where "
            "it is not known."
        )
    known = pd.Series([np.nan if value is None else value for value in (*values, None)])
    return pd.Series(known.to_numpy()[codes], cells.index, name=cells.name)


def read_numbers(cells: pd.Series, origin: object = None, meaning: Meaning = AMOUNT) -> pd.Series:
    """Read measurements, which seldom repeat, as `read_column` does but much faster."""
    numbers = pd.to_numeric(cells.astype(object), errors="coerce").astype(float)
    is_plain = np.isfinite(numbers) & ((numbers >= 0) | (meaning is NUMBER))
    others = read_column(cells.mask(is_plain), meaning, origin)
    return numbers.where(is_plain, others.to_numpy(float))


def _may_be_thousands(texts: list[str]) -> str | None:
    """Find a number such as 1,234 that no other explains, or 1.234 beside larger whole numbers."""
    numbers = list(filter(is_number, texts))
    marked = [text for text in numbers if "," in text or "." in text]
    if not marked or not all(map(THOUSANDS.fullmatch, marked)):
        return None
    largest = max(numbers, key=lambda text: abs(float(key_of(text))))
    return marked[0] if "," in marked[0] or largest not in marked else None


def value_of(cell: str, meaning: Meaning) -> Any:
    """Return what one cell means in the first coding that knows it, or None."""
    return either(*meaning.codings)(key_of(cell))


def may_hold(cells: pd.Series, meaning: Meaning, values: tuple[int, ...]) -> bool:
    """Say whether most known cells of a column have this meaning, with values of these signs."""
    sizes = cells.value_counts()
    gaps = NO_VALUE - {"-"} if "+" in sizes else NO_VALUE
    sizes = sizes[[key_of(cell) not in gaps for cell in sizes.index]]
    found = pd.Series([value_of(cell, meaning) for cell in sizes.index], sizes.index, float)
    return set(values) <= set(np.sign(found)) and 2 * sizes[found.notna()].sum() > sizes.sum()


def unread_signs(columns: list[pd.Series], origin: object) -> pd.Series | None:
    """Read the one column of signs under any heading, for sizes that have none of their own.

    Other numbers of both signs may be anything, and stop the run.
    """
    found = [cells for cells in columns if may_hold(cells, SIGN, (-1,))]
    if not found:
        return None
    signs = read_column(found[0], SIGN, origin)
    if len(found) > 1 or not signs.dropna().isin([-1, 0, 1]).all():
        raise InputError(
            f"{origin}: the signs may stand in {examples(cells.name for cells in found)}. Name the "
            "column of signed weights 'weight', or remove those that hold none."
        )
    logging.getLogger(__name__).warning(
        "%s: the signs are read from the column %r.", origin, signs.name
    )
    return signs


def groups_of(cells: pd.Series) -> pd.Series:
    """Return each cell's group as text, or NaN where it is not known.

    Spellings that differ only in case, spaces or underscores are one group, under the commonest.
    """
    codes, distinct = pd.factorize(cells)
    texts = [as_text(cell).strip() for cell in distinct]
    sizes: Counter[str] = Counter()
    for text, size in zip(texts, np.bincount(codes[codes >= 0]), strict=True):
        sizes[text] += size
    commonest_last = sorted(sorted(sizes, reverse=True), key=sizes.__getitem__)
    spelling = {group_key(text): text for text in commonest_last}
    names = [np.nan if key_of(text) in UNKNOWN else spelling[group_key(text)] for text in texts]
    return pd.Series(np.array([*names, np.nan], object)[codes], cells.index, object, cells.name)


def variable_of(cells: pd.Series, origin: object = None) -> pd.Series:
    """Return floats if the column holds numbers, or else its groups.

    A word among many different numbers is refused. Among a few it is one more code, as `3a` is.
    """
    if cells.dtype.kind in "iuf":
        return cells.astype(float)
    sizes = groups_of(cells).value_counts()
    sizes = sizes[[key_of(text) not in NO_VALUE for text in sizes.index]]
    numbers = sizes[[is_plain_number(text) for text in sizes.index]]
    is_measured = len(numbers) > MOST_CODES and 2 * numbers.sum() > sizes.sum()
    if is_measured or 0 < len(numbers) == len(sizes):
        return read_column(cells, NUMBER, origin).astype(float)
    return groups_of(cells)


def is_plain_number(text: str) -> bool:
    """Say whether text is a number, and no code such as 007."""
    return is_number(key_of(text)) and not (text[0] == "0" and text[1:2].isdigit())


def as_text(cell: object) -> str:
    """Return a value as a file would hold it, so that 1 and 1.0 are one."""
    is_whole = isinstance(cell, float | np.floating) and float(cell).is_integer()
    return str(int(cell)) if is_whole else str(cell)  # type: ignore[call-overload]


def group_key(text: str) -> str:
    """Return what all spellings of a group share. Signs stay, since `ER+` is not `ER-`."""
    return " ".join(text.replace("_", " ").casefold().split())
