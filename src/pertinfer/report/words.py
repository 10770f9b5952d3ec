"""The summary's sentences: their standing, and the links in them. Names in them stay text."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import NamedTuple
from urllib.parse import quote, urlencode

import pandas as pd
from markupsafe import Markup

from pertinfer.errors import counted

Tables = Mapping[str, pd.DataFrame]  # as in assets/tables.yaml
_MOST_NAMED = 10
_SECTIONS = {"shifts": "shift", "support": "activities"}  # other tables have their own name


class Standing(Enum):
    BELIEVED = "What can be believed"
    UNCERTAIN = "Leads to check"
    UNKNOWN = "What these data do not show"


class Sentence(NamedTuple):
    standing: Standing
    section: str  # of the page, which backs it
    text: Markup


def say(standing: Standing, section: str, text: str, *parts: object, **named: object) -> Sentence:
    """`text` is our own, with braces for the parts."""
    return Sentence(standing, section, Markup(text).format(*parts, **named))


def page_link(name: str, kind: str = "gene") -> Markup:
    return Markup('<a href="#{}/{}">{}</a>').format(kind, quote(name, safe=""), name)


def rows_of(tables: Tables, table: str, **filters: str | bool) -> pd.DataFrame:
    rows = tables[table]
    for column, value in filters.items():
        rows = rows[rows[column] == value]
    return rows


def stacked(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Their rows, under all their columns. What is empty does not decide a column's type."""
    parts = list(parts)
    filled = [part.dropna(axis=1, how="all") for part in parts if len(part)] or parts[:1]
    columns = list(dict.fromkeys(name for part in parts for name in part))
    return pd.concat(filled, ignore_index=True).reindex(columns=columns)


def count_link(tables: Tables, table: str, noun: str = "", **filters: str | bool) -> Markup:
    """The number of a table's rows that pass the filters, as a link to exactly those."""
    number = len(rows_of(tables, table, **filters))
    words: dict[str | bool, str] = {True: "yes", False: "no"}
    query = urlencode({f"{table}.{key}": words.get(value, value) for key, value in filters.items()})
    return Markup('<a href="#{}?{}" data-count="{}">{}</a>').format(
        _SECTIONS.get(table, table), query, number, counted(number, noun) if noun else f"{number:,}"
    )


def named(names: Iterable[str], most: int = _MOST_NAMED) -> Markup:
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return Markup(", ").join(names[:most]) + more


def gene_links(genes: Iterable[str]) -> Markup:
    return named(map(page_link, genes))


def listed(names: Sequence[str]) -> str:
    """As in `a, b and c`."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
