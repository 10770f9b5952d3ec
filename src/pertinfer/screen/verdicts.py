"""The tables of targets and guides, with what was found of each in words."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from pertinfer.data.cohort import CONTROL
from pertinfer.errors import counted
from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.design import Design, parts_of
from pertinfer.screen.discoveries import Q_LEVEL
from pertinfer.screen.expectation import thin_batches
from pertinfer.screen.findings import KNOCK_DOWN_LEVEL, POWER, Findings
from pertinfer.screen.programmes import LEAST_GENES
from pertinfer.screen.responses import Responses
from pertinfer.screen.testing import Tests

TOO_FEW_CELLS = "too few cells"  # a guide's flag
# A guide barely acts if its cells' mean strength is under this share of its strongest sibling's.
WEAK_GUIDE = 0.5
LEAST_OWN_GENES = 2  # that a guide alone changes, before it is flagged
SAME_PHENOTYPE = 0.8  # the correlation of shrunken effects
MOST_ABSORBED = 0.25  # of a target's effects by the levels of its batches, before that is said
WIDEST_INTERVAL = 0.5  # of a responding share that is stated
# "No change" is said only if a change of this size in log2 would have shown.
NOTABLE_CHANGE = 1.0
SHARES = ["share_responding", "share_lower_95", "share_upper_95"]


def confounded_targets(design: Design, batches: NDArray[np.intp]) -> list[str]:
    """Those whose cells do much to set their batches' levels, which takes their effects away."""
    rows = design.members.drop_duplicates(["cell", "gene"])
    rows = rows.assign(batch=batches[rows["cell"]])
    of_batch = rows["batch"].to_numpy()
    shares = (
        rows.groupby(["gene", "batch"])["cell"].transform("size") / np.bincount(batches)[of_batch]
    )
    if design.contrast == "controls":
        shares *= thin_batches(batches, design.reference)[of_batch]
    else:
        overall = rows.groupby("gene")["cell"].transform("size") / len(batches)
        shares = (shares - overall) / (1 - overall)
    absorbed = shares.groupby(rows["gene"]).mean()
    return absorbed.index[absorbed > MOST_ABSORBED].tolist()


def target_table(findings: Findings, responses: Responses, confounded: list[str]) -> pd.DataFrame:
    table, guides = findings.targets.copy(), findings.tests.guides
    named = guides["gene"][guides["guide"] != ""].value_counts()
    table.insert(1, "guides", named.reindex(table.index, fill_value=0))
    table.insert(5, SHARES[0], responses.shares[:, 0])
    table[SHARES[1:]] = responses.shares[:, 1:]
    is_changed = (findings.discoveries.q < Q_LEVEL) & ~findings.is_own
    is_changed &= table[["has_effects"]].to_numpy()
    table["group"] = phenotype_groups(table.index, findings.shrunk_z * ~findings.is_own, is_changed)
    caution = " Its batches have too few other cells to compare with, which hides effects."
    return table.assign(
        verdict=[_verdict(row) + caution * (row.Index in confounded) for row in table.itertuples()]
    )


def shows_no_change(knock_down: Floats, error: Floats) -> Floats:
    """Whether a transcript's 99% interval excludes half of a notable change, in both directions."""
    return np.abs(knock_down) - ndtri(KNOCK_DOWN_LEVEL / 2) * error < NOTABLE_CHANGE / 2


def _verdict(row: pd.Series) -> str:
    cells = ""
    if row.share_responding:
        low, high = row.share_lower_95, row.share_upper_95
        cells = (
            f" Of its cells, {row.share_responding:.0%} respond ({low:.0%} to {high:.0%})."
            if high - low <= WIDEST_INTERVAL
            else " The data cannot tell how many of its cells respond."
        )
    smallest = f"a {2**row.detectable_change:.1f}-fold change of a well-measured gene"
    if row.has_effects and row.changed_genes:
        others = f"It changes {counted(row.changed_genes, 'gene')}"
    elif row.has_effects:
        others = "It moves other genes, though no single one clearly"
    elif row.changed_genes:
        others = f"It may change {counted(row.changed_genes, 'gene')}, but that is not sure"
    elif row.detectable_change <= NOTABLE_CHANGE:
        others = f"No effect shows on other genes in {row.cells:,} cells, where {smallest} would"
    else:
        others = f"Its {row.cells:,} cells cannot tell, since it would take {smallest}"
    return f"{others}; {_of_transcript(row)}.{cells}"


def _of_transcript(row: pd.Series) -> str:
    if np.isnan(row.knock_down):
        is_combination = len(parts_of(row.Index)) > 1
        return (
            "its transcripts are among the effects, if measured"
            if is_combination
            else "its transcript is not measured"
        )
    if row.knock_down_p_value < KNOCK_DOWN_LEVEL:
        return (
            f"its transcript falls by {1 - 2**row.knock_down:.0%}"
            if row.knock_down < 0
            else f"its transcript rises {2**row.knock_down:.1f}-fold"
        )
    if shows_no_change(row.knock_down, row.knock_down_error):
        return "its transcript shows no change"
    fall = 1 - 2 ** ((ndtri(KNOCK_DOWN_LEVEL / 2) - ndtri(POWER)) * row.knock_down_error)
    return f"its transcript would have had to fall by {fall:.0%} to show"


def phenotype_groups(names: pd.Index, effects: Floats, changed: np.ndarray) -> list[str]:
    """Targets with one phenotype are named after the strongest of them; empty for one without.

    effects: shrunken, in standard errors. A group takes the targets that match its first.
    """
    groups, lengths = np.full(len(names), "", dtype=object), np.linalg.norm(effects, axis=1)
    order = np.argsort(-lengths, kind="stable")
    free = order[changed[order].sum(axis=1) >= LEAST_GENES]
    directions = effects[free] / lengths[free, None]
    is_alike, is_left = directions @ directions.T >= SAME_PHENOTYPE, np.ones(len(free), bool)
    while is_left.any():
        first = is_left.argmax()
        groups[free[is_left & is_alike[first]]] = names[free[first]]
        is_left &= ~is_alike[first]
    return groups.tolist()


def guide_table(tests: Tests, cells: pd.DataFrame, controls: pd.DataFrame) -> pd.DataFrame:
    """cells: a row per cell and guide, with its `probability` and `strength`."""
    by_guide = cells.groupby(["gene", "guide"])
    table = tests.guides.set_index(["gene", "guide"]).assign(
        share_responding=by_guide["probability"].mean(), strength=by_guide["strength"].mean()
    )
    error = by_guide["strength"].sem().reindex(table.index).where(table["changed_genes"].notna())
    is_off_target = table["own_genes"] >= LEAST_OWN_GENES
    best = (table["strength"] - error).mask(is_off_target).groupby("gene").transform("max")
    is_weak = (table["strength"] < WEAK_GUIDE * best) & (
        table["strength"] + ndtri(0.999) * error < best
    )
    flags = np.select(
        [table["changed_genes"].isna(), is_off_target, is_weak],
        [
            TOO_FEW_CELLS,
            "has effects that its siblings lack",
            "much weaker than its strongest sibling",
        ],
        "",
    )
    table = table.drop(columns="own_genes").assign(flag=flags).reset_index()
    return pd.concat(
        [table[table["guide"] != ""], controls.assign(gene=CONTROL)], ignore_index=True
    )
