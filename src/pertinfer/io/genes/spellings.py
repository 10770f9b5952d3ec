"""Gene symbols as tools and spreadsheets spell them: joined to an id, or turned into a date."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

_ENSEMBL = r"ENS[A-Z]*G\d+(?:\.\d+)?"
_WITH_ID = [
    re.compile(pattern)
    for pattern in (
        r"([^|?]+)\|\d+",
        rf"(\S+) ?\((?:\d+|{_ENSEMBL})\)",
        rf"(\S+)\.\.(?:\d+|{_ENSEMBL})\.",  # the same, after R's make.names
        rf"(\S+)[_|:]{_ENSEMBL}",
        rf"{_ENSEMBL}[_|:](?!PAR_Y$)(\S+)",
    )
]
# Samples are named so too, so this counts only among well-known genes.
_WITH_NUMBER = re.compile(r"(\S+)_(\d+)")
_WELL_KNOWN = frozenset(
    (
        *("ACTB", "GAPDH", "B2M", "TP53", "KRAS", "MYC", "EGFR", "PTEN", "RB1", "MDM2", "BRAF"),
        *("CDKN1A", "CDKN2A", "PIK3CA", "ERBB2", "ESR1", "BRCA1", "A1BG", "TSPAN6", "DPM1"),
    )
)
_MONTHS = {"mar": 3, "mär": 3, "mrz": 3, "sep": 9, "oct": 10, "okt": 10, "dec": 12, "dez": 12}
_FAMILIES = {3: ("MARCH", 11), 9: ("SEPT", 15), 10: ("OCT", 11), 12: ("DEC", 2)}  # and their sizes
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[ts]?\.?"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<day>\d\d?)(-|\. ?| ){_MONTH}([- ]\d\d(\d\d)?)?",
        rf"{_MONTH}[- ](?P<day>\d\d)",
        rf"(?-i:(?=.[a-z])){_MONTH}-(?P<day>\d)",
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)([ T]00:00(:00)?)?",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
        r"(?P<month>\d\d?)(?P<either>/)(?P<day>\d\d?)/(?P<year>\d\d(\d\d)?)",
    )
]
_MAY_BE_DATE = re.compile(rf"\d+\W|{_MONTH}[- ]\d", re.IGNORECASE)


def without_ids(names: Sequence[str]) -> list[str]:
    """Reduce names such as `TP53|7157`, `TP53 (7157)` and `TP53_ENSG00000141510` to the symbol."""
    numbered = [match for name in names if (match := _WITH_NUMBER.fullmatch(name))]
    are_ids = (
        2 * len(numbered) > len(names)
        and all(_mostly_distinct([match[part] for match in numbered]) for part in (1, 2))
        and _well_known([match[1] for match in numbered]) > 0
    )
    patterns = [*_WITH_ID, _WITH_NUMBER] if are_ids else _WITH_ID

    def symbol(name: str) -> str:
        return next((match[1] for form in patterns if (match := form.fullmatch(name))), name)

    return [name if name.isalnum() else symbol(name) for name in names]


def without_dates(names: Sequence[str]) -> list[str]:
    """Restore symbols from dates, as SEPT2 from `2-Sep`. An ambiguous date gets the empty name."""
    dates = {name: date for name in names if _MAY_BE_DATE.match(name) and (date := _date(name))}
    # Excel may also take SEPT2 for September 2002; then every day is the first.
    by_year = all(int(date["day"]) == 1 for date in dates.values())
    genes = {name: _gene_of(date, by_year) for name, date in dates.items()}
    # MARC1 and MARCH1 become the same date.
    times = Counter(name for name in names if name in genes)
    return [name if name not in genes else genes[name] * (times[name] == 1) for name in names]


def genes_are_columns(rows: Sequence[str], columns: Sequence[str]) -> bool:
    """Say whether the names show that the columns are genes, and the rows are not."""
    symbols = without_ids(columns)
    joined = 2 * sum(a != b for a, b in zip(columns, symbols, strict=True)) > len(columns)
    plain = _well_known(symbols) >= 3 and len(columns) > len(rows)
    if not ((joined and _mostly_distinct(symbols)) or plain):
        return False
    return not _well_known(without_ids(rows)) and not any(re.match(_ENSEMBL, row) for row in rows)


def _well_known(names: Collection[str]) -> int:
    return len(_WELL_KNOWN.intersection(map(str.upper, names)))


def _mostly_distinct(names: Collection[str]) -> bool:
    return len(set(names)) >= 0.9 * len(names)


def _date(name: str) -> dict[str, str] | None:
    return next((match.groupdict() for form in _DATES if (match := form.fullmatch(name))), None)


def _gene_of(date: dict[str, str], by_year: bool) -> str:
    month, day = _MONTHS.get(date["month"].lower()) or int(date["month"]), int(date["day"])
    if by_year and 1 <= (year := int(date.get("year", 0)) % 100) <= 15:
        day = year
    readings = {(month, day), (day, month)} if "either" in date else {(month, day)}
    genes = [
        f"{_FAMILIES[family][0]}{number}".replace("SEPT15", "SEP15")
        for family, number in readings
        if family in _FAMILIES and 1 <= number <= _FAMILIES[family][1]
    ]
    return genes[0] if len(genes) == 1 else ""
