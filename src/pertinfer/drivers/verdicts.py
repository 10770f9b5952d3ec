"""Each gene's verdict, in words."""

import numpy as np
import pandas as pd

from pertinfer.drivers.roles import CONFLICT, GAIN, LINES, LOSS, LOWER, NONE
from pertinfer.drivers.tumours import LEVEL
from pertinfer.nempi.accuracy import TRUSTED, may_be_subtype

# What expression says of a gene's mutants, and the sentence for it.
SPECIFIC, DEFINES, MARKS = "recognised", "defines a subtype", "may only mark a subtype"
UNRECOGNISED, UNTESTED = "not recognised", "untested"
_EXPRESSION = {
    SPECIFIC: "Expression recognises its mutants {how}.",
    DEFINES: "Expression recognises its mutants {how}, as a subtype that it defines.",
    MARKS: "Expression may recognise its mutants only by the subtype that they share.",
    UNRECOGNISED: "Expression does not recognise single mutants.",
    UNTESTED: "Whether expression recognises its mutants could not be tested.",
}


def expression_verdicts(accuracy: pd.DataFrame) -> pd.Series:
    """Put NEMπ's table of trust into a word or two per gene."""
    cases = {
        UNRECOGNISED: accuracy["trust"] == "none",
        UNTESTED: ~accuracy["trust"].isin(TRUSTED),
        MARKS: may_be_subtype(accuracy),
        DEFINES: accuracy["defines_subtype"] & (accuracy["specific"] != "yes"),
    }
    return pd.Series(np.select(list(cases.values()), list(cases), SPECIFIC), accuracy.index)


def is_telling(genes: pd.DataFrame) -> pd.Series:
    """Tell the genes of whose mutations a tumour's expression says something.

    A passenger can only borrow its subtype's look, but a gene with a role may have made it.
    """
    is_driver = (genes["expression"] == MARKS) & (genes["role"] != NONE)
    return genes["expression"].isin([SPECIFIC, DEFINES]) | is_driver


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
