"""The one table of the words that columns with a meaning are written in.

Case, spaces and punctuation do not count, except in numbers and in cells without a letter.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from pertinfer.io.tables.layout import header_key, is_number
from pertinfer.io.tables.table import MISSING

# Reads a cell's key, and gives None if it is no word of this coding.
Coding = Callable[[str], Any]


class Meaning(NamedTuple):
    """What a column says. All of its cells must be written in one of the `codings`."""

    name: str  # as in "'x' is not a sign"
    codings: tuple[Coding, ...]
    remedy: str


def key_of(cell: str) -> str:
    """`Wild-type` is `wildtype` and `+1,0` is `1`; `-|` and `>89` stay as they are."""
    cell = cell.strip().replace("\N{MINUS SIGN}", "-")
    if is_number(cell):
        return repr(float(cell.replace(",", ".")) + 0.0).removesuffix(".0")
    if re.match(r"[01] ?:\s*[^\W\d]", cell):  # cBioPortal's code and word, as in 1:DECEASED
        return f"{cell[0]}:"
    return header_key(cell) if re.search(r"[^\W\d_]", cell) else cell


def words(*entries: tuple[Any, str]) -> Coding:
    """A coding from values, each with its words separated by spaces."""
    return {key_of(word): value for value, listed in entries for word in listed.split()}.get


def either(*codings: Coding) -> Coding:
    """One coding of all these, which may be mixed within a column."""
    return lambda key: next((found for read in codings if (found := read(key)) is not None), None)


def _number(key: str) -> float | None:
    return float(key) if is_number(key) else None


def _amount(key: str) -> float | None:
    return float(key) if is_number(key) and float(key) >= 0 else None


# A value that is not known. `none` and `-` can be groups, so `NO_VALUE` has them apart.
UNKNOWN = frozenset(map(key_of, MISSING)) - {"none"} | frozenset(
    """? -- '-- --- unknown unk missing nd notavailable unavailable notapplicable notevaluated
    notevaluable notreported unreported notrecorded notspecified unspecified notstated notprovided
    notcollected notallowedtocollect notknown nottested untested notdone notperformed notassessed
    notassayed notmeasured notprofiled notsequenced notdetermined undetermined nodata nocall nat
    discrepancy""".split()  # noqa: SIM905
)
NO_VALUE = UNKNOWN | {"none", "-"}

_YES, _NO = "1 true t yes y", "0 false f no n"
WILD_TYPE = "wt wild wildtype unmutated nonmutated notmutated nonmutant nomutation"
CONTROLS = "ctrl normal nontargeting"
# Of a protein, such as V600E or p.K382fs.
_CHANGE = re.compile(r"p?[ac-ik-np-tvwy]\d+([ac-ik-np-tvwy]|[a-z]?(fs|del|ins|dup)\w*)")

NUMBER = Meaning("a number", (_number,), "Write a number")
AMOUNT = Meaning("a number of 0 or more", (_amount,), "Write such a number")
TIME = Meaning("a time", (_amount,), "Write a number of 0 or more, without a unit")
FLAG = Meaning("yes or no", (words((1.0, _YES), (0.0, _NO)),), "Write 1 or 0")
EVENT = Meaning(
    "an event or its absence",
    (
        words(
            (1.0, f"{_YES} 1: dead deceased died death event progressed progression relapse"),
            (1.0, "relapsed recurred recurrence recurred/progressed"),
            (0.0, f"{_NO} 0: alive living censored censor noevent diseasefree progressionfree"),
            (0.0, "norelapse norecurrence noprogression"),
        ),
        words((0.0, "1"), (1.0, "2")),  # as in R's package survival
    ),
    "Write 1 for an event and 0 for none",
)
STATUS = Meaning(
    "a gene's status",
    (
        either(
            words(
                (1.0, f"{_YES} mut mutant mutated mutation somatic altered positive pos present"),
                (1.0, "detected perturbed knockout ko knockdown kd amplified amp deleted del"),
                (1.0, "missense nonsense frameshift truncating splice"),
                (0.0, f"{_NO} {WILD_TYPE} unaltered notaltered negative neg absent notdetected"),
            ),
            lambda key: 1.0 if _CHANGE.fullmatch(key) else None,
        ),
        words((1.0, "+"), (0.0, "-")),
    ),
    "Write 1 for perturbed and 0 for wild type",
)
_SIGNS = {
    1.0: r"-+>|up|activat(e|es|ed|ion|or|ing)|stimulat(e|es|ion|or|ory|ing)|positive|pos"
    r"|induc(e|es|tion)|increases?|promotes?|upregulat(e|es|ed|ion)(activity|quantity.*)?",
    -1.0: r"-+\||down|inhibit(s|ed|ion|or|ory|ing)?|(re|sup)press(es|ed|ion|or|ing)?|negative|neg"
    r"|inactivat(e|es|ion)|decreases?|downregulat(e|es|ed|ion)(activity|quantity.*)?",
}
# Of Pathway Commons, Cytoscape, KEGG and SIGNOR.
_UNSIGNED = """controls-state-change-of controls-transport-of controls-phosphorylation-of
    controls-expression-of controls-production-of controls-transport-of-chemical catalysis-precedes
    consumption-controlled-by chemical-affects in-complex-with interacts-with neighbor-of
    reacts-with used-to-produce pp pd pr rc cr gl pm mp binds binding binding/association
    association dissociation phosphorylation phosphorylates dephosphorylation ubiquitination
    glycosylation methylation expression indirect-effect state-change compound interacts
    interaction regulates regulation form-complex complex undirected unsigned both dual ambiguous"""
_RELATIONS = either(
    lambda key: next((sign for sign, form in _SIGNS.items() if re.fullmatch(form, key)), None),
    words((0.0, _UNSIGNED)),
)
SIGN = Meaning(
    "a sign",
    # A number is a weight. Among numbers, `-` is a gap.
    (either(_number, _RELATIONS), either(words((1.0, "+"), (-1.0, "-")), _RELATIONS)),
    "Write 1 where the source raises the target, -1 where it lowers it, and 0 for no sign",
)
