"""From the names of guides and perturbations to the genes that they target."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import cache
from operator import itemgetter

import pandas as pd

from pertinfer.data.cohort import CONTROL, NOTHING_FOUND
from pertinfer.data.guides import GUIDE_COLUMNS
from pertinfer.data.labels import make_labels

GUIDE_SEPARATOR = "|"
# By name, of a guide or a target: the genes that the user or the file declares for it.
Declared = Mapping[str, list[str]]

_NO_GUIDE = (
    *("", "*", "nan", "unassigned", "multiplet", "doublet", "multiple", "negative", "ambiguous"),
    *("unknown", "ignore", "no_guide", "no guide", "no_sgrna", "no_grna", "n/a", "<na>"),
)
_NUMBER = r"(s?g(rna)?)?\d+[a-z]?"
_CONTROL = re.compile(
    r"(?!(.*[-_ ])?pos(itive)?[-_ ]?(control|ctrl))(.*[-_ ])?(sg|mouse|human)?"
    r"((neg(ative)?)?(control|ctrl)s?|non?[-_ ]?target(ing|ed)?(control[a-z]*)?|ntc?(?!\d[a-z])"
    r"|scrambled?|safe[-_ ]?(harbou?r|target(ing)?)|intergenic|no[-_]site|non[-_]gene[-_]site"
    rf"|aavs1|rosa26|lacz|luciferase)({_NUMBER})?([-_ .].*)?|.*\(mod\).*"
    # Words that mean a control only where they start the name.
    rf"|(sg[-_]?)?(0?safe|neg|nc|scr|random|luc|e?gfp)((s?g)?\d+)?([-_ .].*)?",
    re.IGNORECASE,
)
_PLASMID = re.compile(r"(.+?)(_only)?_p(DS|BA|MJ)\d+(-\d+)?")
_PLASMID_ALIASES = {"PERK": "EIF2AK3", "IRE1": "ERN1"}
# As in sgTP53, Dixit's p_sgIRF1_2 and m_Egr1_3, and Datlinger's Tcrlibrary_JUND_2.
_PREFIX = re.compile(r"^([pmc]_|[A-Za-z]*_?library_)?((sg|sgRNA|gRNA)[-_]?(?=[A-Z](?!NA[-_\d])))?")
# The Weissman libraries name strand and position: RPL3_+_39715645.23-P1P2.
_POSITION = re.compile(r"(.+?)_[-+]_\d+.*")
_GUIDE_WORD = r"(?i:s?g(?:rna)?|guide)"
_GUIDE_NUMBER = re.compile(
    rf"(.+?)([-_.#]({_GUIDE_WORD}[-_]?)?|(?<![a-z])s?g(RNA)?)\d+(_[A-Za-z]+)?"
)
_NUMBERED = re.compile(rf"(.+?)(?:_|[-_.]{_GUIDE_WORD}[-_]?|(?<![a-z])s?g)\d+")
# A plus at the end of a name belongs to it, as does a strand.
_JOINED = re.compile(r"(?<=[^_])\+(?=[^+])|[|;,]")


def is_control_name(name: str) -> bool:
    return _CONTROL.fullmatch(name) is not None


def guide_rows(calls: pd.Series, genes: Collection[str], declared: Declared) -> pd.DataFrame:
    """Make a row per cell, guide and target from each cell's guides. `genes` are those measured."""

    @cache
    def of_guide(guide: str) -> list[tuple[str, str]]:
        targets = declared[guide] if guide in declared else _of_guide(guide, genes)
        return [(guide, gene) for gene in targets]

    def rows(call: str) -> list[tuple[str, str]]:
        guides = [call] if call in declared else split_call(call)
        return [row for guide in guides for row in of_guide(guide)]

    return _rows(calls, rows)


def split_call(call: str) -> list[str]:
    return [guide.strip() for guide in _JOINED.split(call)]


def perturbation_rows(names: pd.Series, genes: Collection[str], declared: Declared) -> pd.DataFrame:
    """Make a row per cell and target from labels such as `A+B`, `A+ctrl`, `A_B` and `A_1`.

    `guide` is empty where a name is only that of its targets.
    """
    parts = {part for name in names.dropna().astype(str).unique() for part in split_call(name)}
    stems = Counter(match[1] for part in parts if (match := _NUMBERED.fullmatch(part)))
    known = {*genes, *parts, *(stem for stem, guides in stems.items() if guides > 1)}

    def of_part(part: str) -> list[str]:
        if part in declared:
            return declared[part]
        if (targets := _unambiguous(part, genes, known)) is not None:
            return targets
        bare = _PREFIX.sub("", part)
        if match := _POSITION.fullmatch(bare):
            return [match[1]]
        if (match := _NUMBERED.fullmatch(part)) and match[1] in known:
            return [_PREFIX.sub("", match[1]) or part]
        if (stem := match[1] if (match := _GUIDE_NUMBER.fullmatch(bare)) else bare) in genes:
            return [stem]
        return [NOTHING_FOUND if part.lower() == NOTHING_FOUND else part]

    @cache
    def rows_of_part(part: str) -> list[tuple[str, str]]:
        targets = of_part(part)
        is_guide = len(targets) == 1 and targets != [part] and re.search(r"\d", part)
        return [(part if is_guide else "", gene) for gene in targets]

    def rows(name: str) -> list[tuple[str, str]]:
        parts = [name] if name in genes or name in declared else split_call(name)
        return [row for part in parts for row in rows_of_part(part)]

    return _rows(names, rows)


def labels_of(rows: pd.DataFrame, source: str) -> pd.DataFrame:
    """Label cells with their targets. A cell is a control only if it has no other target."""
    is_control = rows["gene"] == CONTROL
    rows = rows[~(is_control & rows["sample"].isin(rows["sample"][~is_control]))]
    rows = rows.drop_duplicates(["sample", "gene"])
    return make_labels(rows["sample"], rows["gene"], source)


def perturbation_labels(names: pd.Series, genes: Collection[str]) -> pd.DataFrame:
    return labels_of(perturbation_rows(names, genes, {}), "label")


def _rows(names: pd.Series, rows: Callable[[str], list[tuple[str, str]]]) -> pd.DataFrame:
    names = names.dropna().astype(str)
    found = {name: sorted(set(rows(name)), key=itemgetter(1, 0)) for name in names.unique()}
    listed = [(cell, *row) for cell, name in names.items() for row in found[name]]
    table = pd.DataFrame(listed, columns=GUIDE_COLUMNS, dtype=object)
    if not (table["gene"] == CONTROL).any():
        # Without other controls, CTRL is not chymotrypsin-like protease.
        table.loc[table["gene"].isin(["CTRL", "Ctrl"]), "gene"] = CONTROL
    return table


def _unambiguous(name: str, genes: Collection[str], known: Collection[str]) -> list[str] | None:
    """Return the targets of a gene, of `known` names joined by `_`, of a control or a plasmid."""
    if name in genes:
        return [name]
    if name.lower() in _NO_GUIDE:
        return []
    pieces = [piece for piece in name.split("_") if piece and not is_control_name(piece)]
    is_joined = "_" in name and not _NUMBERED.fullmatch(name)
    if is_joined and pieces and all(piece in known for piece in pieces):
        return pieces
    # A reporter that is measured is a target.
    if is_control_name(name) and not (name.upper().find("GFP") >= 0 and _measured(name, genes)):
        return [CONTROL]
    if match := _PLASMID.fullmatch(name):
        return [_PLASMID_ALIASES.get(gene, gene) for gene in match[1].split("_")]
    return None


def _of_guide(guide: str, genes: Collection[str]) -> list[str]:
    """Return the longest start of a name that is a measured gene, or else drop its number."""
    if (targets := _unambiguous(guide, genes, genes)) is not None:
        return targets
    if guide in ("None", "none", "NA"):
        return []
    guide = _PREFIX.sub("", guide)
    if match := _POSITION.fullmatch(guide):
        return [match[1]]
    inner = [piece for piece in guide.split("_") if len(piece) > 2 and piece in genes]
    if measured := _measured(guide, genes) or inner:
        return measured
    return [match[1] if (match := _GUIDE_NUMBER.fullmatch(guide)) else guide]


def _measured(guide: str, genes: Collection[str]) -> list[str]:
    ends = re.finditer(r"[-_.# ]|(?<![a-z])s?g(RNA)?\d|$", guide)
    return [start for end in ends if (start := guide[: end.start()]) in genes][-1:]
