"""The tables of targets and guides, with what was found of each in words."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import ndtri

from pertinfer.data.cohort import CONTROL
from pertinfer.errors import counted
from pertinfer.nempi.effects.responses import Responses
from pertinfer.preprocess.matrices import Floats
from pertinfer.screen.design import Design
from pertinfer.screen.effects import Effects
from pertinfer.screen.expectation import thin_batches
from pertinfer.screen.testing import Q_LEVEL, Baseline, Tests, q_values

TOO_FEW_CELLS = "too few cells"  # a guide's flag
KNOCK_DOWN_LEVEL, EFFECT_LEVEL = 0.01, 0.01
# A guide barely acts if its cells' mean strength is under this share of its strongest sibling's.
WEAK_GUIDE, LEAST_OWN_GENES = 0.5, 2
SAME_PHENOTYPE = 0.8  # the correlation of effects, beyond noise
LEAST_CHANGED = 3  # genes, for a phenotype
MOST_ABSORBED = 0.25  # of a target's effects by the levels of its batches, before that is said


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


def target_table(
    tests: Tests, responses: Responses, genes: pd.Index, confounded: list[str]
) -> pd.DataFrame:
    table, effects = tests.targets.set_index("gene"), tests.effects
    rows, own = np.arange(len(table)), genes.get_indexer(table.index)
    parts = pd.Series(table.index).str.split("+", regex=False).explode()
    parts = parts[parts.isin(genes)]
    is_other = np.ones(tests.q.shape, bool)
    is_other[parts.index, genes.get_indexer(parts)] = False
    measured = np.where(own >= 0, 1, np.nan)
    p_own = Effects(*(part[rows, own] for part in effects)).p_value * measured
    is_changed = (tests.q < Q_LEVEL) & is_other
    changed = is_changed.sum(axis=1)
    has_effects = ((tests.q < EFFECT_LEVEL) & is_other).any(axis=1) | (
        (responses.share > 0) & (changed >= LEAST_CHANGED)
    )
    table = table.assign(
        guides=tests.guides[tests.guides["guide"] != ""]
        .groupby("gene")
        .size()
        .reindex(table.index, fill_value=0),
        knock_down=effects.log2_fold_change[rows, own] * measured,
        knock_down_error=effects.standard_error[rows, own] * measured,
        knock_down_p_value=p_own,
        share_responding=responses.share,
        changed_genes=changed,
        has_effects=has_effects,
        group=phenotype_groups(
            table.index, np.nan_to_num(effects.z) * is_other, is_changed & has_effects[:, None]
        ),
    )
    caution = " Its batches have too few other cells to compare with, which hides effects."
    return table.assign(
        verdict=[_verdict(row) + caution * (row.Index in confounded) for row in table.itertuples()]
    )


def _verdict(row: pd.Series) -> str:
    is_combination = "+" in row.Index.strip("+")
    transcript = (
        "its transcripts are among the effects, if measured"
        if is_combination
        else "its transcript is not measured"
    )
    if row.knock_down_p_value < KNOCK_DOWN_LEVEL:
        change = (
            f"falls by {1 - 2**row.knock_down:.0%}"
            if row.knock_down < 0
            else f"rises {2**row.knock_down:.1f}-fold"
        )
        transcript = f"its transcript {change}"
    elif not np.isnan(row.knock_down):
        transcript = "its transcript shows no change"
    if row.has_effects:
        cells = (
            f", and {row.share_responding:.0%} of its cells respond"
            if row.share_responding
            else ", too weakly to show in single cells"
        )
        return f"It changes {counted(row.changed_genes, 'gene')}{cells}; {transcript}."
    if row.knock_down_p_value < KNOCK_DOWN_LEVEL:
        return f"No other gene clearly changes, though {transcript}."
    if row.share_responding:
        return f"Its cells differ from the controls, in no single gene clearly; {transcript}."
    return (
        f"No {'sure ' * bool(row.changed_genes)}effect shows in {row.cells:,} cells; {transcript}."
    )


def phenotype_groups(names: pd.Index, z: Floats, changed: np.ndarray) -> list[str]:
    """Targets with one phenotype are named after the strongest of them; empty for one without.

    Two are compared on the genes that either changes, and a group takes those that match its first.
    """
    groups, energy = np.full(len(names), "", dtype=object), (changed * np.square(z)).sum(axis=1)
    order = np.argsort(-energy, kind="stable")
    free = order[changed[order].sum(axis=1) >= LEAST_CHANGED]
    names_of_free, z, changed = names[free], z[free], changed[free]
    # A sum over the genes that either changes is one over the first's and one over the other's own.
    marks, own, rest = csr_matrix(changed, dtype=z.dtype), z * changed, z * ~changed
    products = csr_matrix(own) @ z.T + (csr_matrix(own) @ rest.T).T
    squares = np.maximum(marks @ (rest**2 - ~changed).T + (own**2 - changed).sum(axis=1), 1)
    is_alike = products >= SAME_PHENOTYPE * np.sqrt(squares * squares.T)
    np.fill_diagonal(is_alike, True)
    is_left = np.ones(len(free), bool)
    while is_left.any():
        first = is_left.argmax()
        groups[free[is_left & is_alike[first]]] = names_of_free[first]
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


def control_table(baseline: Baseline, acting: list[str]) -> pd.DataFrame:
    changed = (q_values(baseline.test_controls()) < Q_LEVEL).sum(axis=1)
    table = baseline.controls.table.assign(changed_genes=changed)
    flags = np.where(
        table["guide"].isin(acting), "has effects of its own, and is left out of the controls", ""
    )
    return table.assign(flag=flags)


def calibration_table(baseline: Baseline) -> pd.DataFrame:
    """How often the control guides' tests fall below each level. It should be that often."""
    p_values = baseline.test_controls().p_value
    p_values = np.sort(p_values[~np.isnan(p_values)])
    levels = np.outer(10.0 ** -np.arange(7), [1, 0.5, 0.2]).ravel()[1:]
    levels = levels[levels * len(p_values) >= 1]
    shares = np.searchsorted(p_values, levels) / max(len(p_values), 1)
    return pd.DataFrame({"level": levels, "share_below": shares, "tests": len(p_values)})
