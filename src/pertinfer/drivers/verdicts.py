"""Each gene's verdict, in words."""

import pandas as pd

from pertinfer.drivers.roles import CONFLICT, GAIN, LINES, LOSS, LOWER, NONE
from pertinfer.drivers.tumours import LEVEL

# What expression says of a gene's mutants, and the sentence for it.
SPECIFIC, DEFINES, MARKS = "recognised", "recognised as a subtype", "only marks a subtype"
UNRECOGNISED, UNTESTED = "not recognised", "untested"
TELLING = (SPECIFIC, DEFINES)  # where a tumour's expression says something of the gene itself
_EXPRESSION = {
    SPECIFIC: "Expression recognises its mutants {how}.",
    DEFINES: "Expression recognises its mutants {how}, but only as a subtype, which it may define.",
    MARKS: "Expression recognises the subtype of its mutants, and nothing beyond it.",
    UNRECOGNISED: "Expression does not recognise its mutants.",
    UNTESTED: "Whether expression recognises its mutants could not be tested.",
}


def expression_verdict(gene: pd.Series) -> str:
    """Only a gene that is otherwise shown to be a driver is credited with its mutants' subtype."""
    if gene["trust"] not in ("good", "weak"):
        return UNRECOGNISED if gene["trust"] == "none" else UNTESTED
    if gene["specific"] != "no":
        return SPECIFIC
    return DEFINES if gene["role"] != NONE or gene["spectrum_q_value"] < LEVEL else MARKS


def verdict(gene: pd.Series) -> str:
    how = "well" if gene["trust"] == "good" else "weakly"
    return f"{_role(gene)} {_EXPRESSION[gene['expression']].format(how=how)}"


def _role(gene: pd.Series) -> str:
    points = gene[list(LINES)].replace({LOWER: LOSS})

    def lines(direction: str) -> str:
        names = [words for line, words in LINES.items() if points[line] == direction]
        return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

    if gene["role"] in (LOSS, GAIN):
        return f"A {gene['role']} of function, by {lines(gene['role'])}."
    if gene["role"] == CONFLICT:
        return f"The evidence conflicts: a loss by {lines(LOSS)}, but a gain by {lines(GAIN)}."
    if gene["spectrum_q_value"] < LEVEL:
        return "Its mutations look selected, but nothing shows whether as a loss or as a gain."
    return "These data show neither a loss nor a gain of function."
