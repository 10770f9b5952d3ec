"""Whether what was read as a screen's targets can be that."""

import re
from collections.abc import Collection

import pandas as pd

from pertinfer.data.cohort import CONTROL
from pertinfer.data.labels import NOT_GENES
from pertinfer.errors import examples

# Fewer labelled cells show nothing of a screen's design.
MIN_CELLS = 20
_MOST_GUIDES_OF_ONE_GENE = 10  # a lone, unmeasured target of more guides is a library's prefix
_STATES = re.compile(
    r"(non?[-_ ]?|un)?(perturbed|target(ed|ing)?|treated|stimulated|assigned)|knock[-_ ]?(out|down)"
    r"|ko|kd|np|oe|true|false|yes|no|singlet|guide|s?g(rna)?|crispr[ia]?|gene",
    re.IGNORECASE,
)
_SYMBOL = re.compile(r"[A-Z][A-Za-z0-9-]{0,11}|ENS[A-Z]*G\d+")
_CLEAR_SYMBOL = re.compile(r"[A-Z][A-Z0-9-]+|[A-Z][A-Za-z0-9]*\d[a-z]?")
_GUIDE_ID = re.compile(
    r"[ACGT]{17,}.*|(?i:s?g(rna)?|guide)[-_.]?\d+|(?!ENS|LINC|LOC|Gm|chr).*\d{5}|.*[-_.]s?g\d+"
)
_NAME_TARGETS = "Name each guide's target with `guide_targets`, or each cell's with `labels`"


def fault(rows: pd.DataFrame, genes: Collection[str], is_declared: bool, controls: bool) -> str:
    """Say what is wrong with the cells' targets and what settles it, or return empty text.

    Names that are declared as targets may be anything but numbers and states.
    """
    if rows["sample"].nunique() < MIN_CELLS:
        return ""
    aimed = rows[~rows["gene"].isin(NOT_GENES)]
    targets = list(aimed["gene"].value_counts().index)
    unmeasured = [name for name in targets if name not in genes]
    guides = set(aimed["guide"]) - {""}
    shown = examples(targets, 8)

    def most(names: list[str]) -> bool:
        return 2 * len(names) > len(targets)

    if most([name for name in unmeasured if re.fullmatch(r"-?\d+(\.0)?", name)]):
        return f"the targets are numbers: {shown}. {_NAME_TARGETS}"
    is_word = (len(targets), len(unmeasured), is_declared) == (1, 1, False) and (
        not _CLEAR_SYMBOL.fullmatch(targets[0]) or len(guides) > _MOST_GUIDES_OF_ONE_GENE
    )
    if is_word or most([name for name in unmeasured if _STATES.fullmatch(name)]):
        return f"the targets are no genes, but only {shown}. {_NAME_TARGETS}"
    own = [
        name
        for name in unmeasured
        if _GUIDE_ID.fullmatch(name) or (name in guides and not _SYMBOL.fullmatch(name))
    ]
    if not is_declared and most(own):
        return f"each guide would be a target of its own: {examples(own)}. {_NAME_TARGETS}"
    if controls and targets and not (rows["gene"] == CONTROL).any():
        shown = examples(sorted(targets, key=lambda name: name in genes), 12)
        return (
            f"there is no control among {shown}. Name the controls with `controls` "
            "(--controls A,B), or set that to 'none' if the screen has none"
        )
    return ""
